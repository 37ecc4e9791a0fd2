package jdbc

import (
	"net/url"
	"regexp"
	"strings"

	"freshet/internal/child"
)

var (
	scheme = regexp.MustCompile(`(?i)^jdbc:(\w[\w.-]*):`)
	// via is the parameter that sends a URL through its driver although Freshet speaks the protocol.
	via = regexp.MustCompile(`(?i)([?&])via=jdbc(&|$)`)
	// parameter finds where the parameters begin, in any vendor's style.
	parameter = regexp.MustCompile(`[;?:,/&]\s*\w[\w. -]*=`)
	naming    = regexp.MustCompile(`(?i)[;?:,/&](database|databaseName|instanceName|instance|serverName)=[^;&,]*`)
	password  = regexp.MustCompile(`(?i)(?:password|passwd|pwd|secret|token)\w*\s*=\s*(?:\{((?:[^}]|\}\})*)\}|(([^;&,)]*)[^;&]*))`)
	// Oracle's URL has user/password@ before the server, and some others //user:password@.
	oracleLogin = regexp.MustCompile(`(?i)^(jdbc:oracle:\w+:)([^/@]*)(?:/("[^"]*"|.*?))?(@[^@]*)$`)
	login       = regexp.MustCompile(`^([^/]*//)([^:/@;?]*)(?::([^;?]*))?@`)
	// portAndMore is no password, but what follows the host where a parameter has an @, as in DB2's //db:50000/SHOP:user=a@b.
	portAndMore = regexp.MustCompile(`^\d+/.*=`)
)

// Wanted reports whether an address is to be reached through a JDBC driver.
func Wanted(address string) bool {
	switch schemeOf(address) {
	case "":
		return false
	case "mysql", "mariadb", "postgresql", "postgres":
		return via.MatchString(address)
	}
	return true
}

func schemeOf(address string) string {
	if match := scheme.FindStringSubmatch(strings.TrimSpace(address)); match != nil {
		return strings.ToLower(match[1])
	}
	return ""
}

// address is a JDBC URL, taken apart as far as it can be without its driver.
type address struct {
	// url is what the driver gets, with user and password as properties.
	url, user, password string
	// public may be shown and stored.
	public  string
	secrets child.Secrets
}

func parseAddress(typed string) (a address) {
	a.url = strings.TrimSpace(typed)
	if via.MatchString(a.url) {
		a.url = strings.TrimRight(via.ReplaceAllString(a.url, "$1"), "?&")
	}
	if match := oracleLogin.FindStringSubmatch(a.url); match != nil {
		a.url, a.user, a.password = match[1]+match[4], match[2], strings.Trim(match[3], `"`)
	} else if match := login.FindStringSubmatch(a.url); match != nil && !portAndMore.MatchString(match[3]) {
		a.url, a.user, a.password = match[1]+a.url[len(match[0]):], unescape(match[2]), unescape(match[3])
	}
	a.secrets = child.Secrets{a.password}
	for _, match := range password.FindAllStringSubmatch(a.url, -1) {
		a.secrets = append(a.secrets, match[1], match[2], match[3], unescape(match[2]))
	}
	a.public = a.url
	if at := parameter.FindStringIndex(a.url); at != nil {
		a.public = a.url[:at[0]] + strings.Join(naming.FindAllString(password.ReplaceAllString(a.url[at[0]:], ""), -1), "")
	}
	a.public = password.ReplaceAllString(a.public, "")
	return a
}

func unescape(s string) string {
	if decoded, err := url.PathUnescape(s); err == nil {
		return decoded
	}
	return s
}

// Secrets returns the passwords in a JDBC URL.
func Secrets(typed string) child.Secrets { return parseAddress(typed).secrets }
