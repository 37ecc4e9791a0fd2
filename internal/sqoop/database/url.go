package database

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"freshet/internal/fault"
	"freshet/internal/postgres"
	"freshet/internal/sqoop/line"
)

// Product names a database that Freshet speaks to itself.
type Product string

// The products. MariaDB is MySQL here.
const (
	MySQL    Product = "mysql"
	Postgres Product = "postgres"
)

var (
	nativeURL = regexp.MustCompile(`(?is)^(?:jdbc:)?(mysql|mariadb|postgresql|postgres):(?:(?:loadbalance|replication|failover|sequential|aurora):)?(.*)$`)
	hostPort  = regexp.MustCompile(`^(\[[\w:.%]+\]|[\w.-]*)(:\d{0,5})?$`)
	// credentials stand before the host, in the forms that Connector/J 8 and libpq take.
	credentials = regexp.MustCompile(`^([^:/?@]+)(?::([^?]*))?@`)
)

// A locator is a parsed URL, with what the line's other flags add to it.
type locator struct {
	product                  Product
	hosts                    []string
	database, user, password string
	parameters               map[string]string
	// role is the kind of PostgreSQL server that is wanted, in libpq's words.
	role string
}

// locate returns a locator without a product for another database's URL. Its errors never quote the URL.
func locate(c line.Connection) (l locator, err error) {
	match := nativeURL.FindStringSubmatch(strings.TrimSpace(c.Connect))
	if match == nil {
		return l, nil
	}
	l = locator{product: MySQL, hosts: []string{""}, parameters: map[string]string{}}
	if strings.HasPrefix(strings.ToLower(match[1]), "p") {
		l.product = Postgres
	}
	rest, hasHost := strings.CutPrefix(match[2], "//")
	if given := credentials.FindStringSubmatch(rest); given != nil {
		l.user, l.password, rest = unescape(given[1]), unescape(given[2]), rest[len(given[0]):]
	}
	rest, query, _ := strings.Cut(rest, "?")
	if hasHost {
		var authority string
		authority, rest, _ = strings.Cut(rest, "/")
		l.hosts = strings.Split(authority, ",")
	}
	l.database = unescape(rest)
	maps.Copy(l.parameters, c.Params)
	for pair := range strings.SplitSeq(strings.ReplaceAll(query, "&amp;", "&"), "&") {
		if name, value, _ := strings.Cut(pair, "="); name != "" {
			l.parameters[strings.TrimSpace(name)] = unescape(value)
		}
	}
	l.user, l.password = cmp.Or(c.Username, l.user, l.parameters["user"]), cmp.Or(c.Password, l.password, l.parameters["password"])
	l.role = postgres.SessionAttrs(l.get("targetServerType"))
	return l, l.check(hasHost)
}

// unescape takes a text that has a stray % as typed, and likewise the + of a zone's offset.
func unescape(s string) string {
	if decoded, err := url.PathUnescape(s); err == nil {
		return decoded
	}
	return s
}

func (l locator) check(hasHost bool) error {
	form := "jdbc:mysql://host:3306/database"
	if l.product == Postgres {
		form = "jdbc:postgresql://host:5432/database"
	}
	for _, host := range l.hosts {
		if !hostPort.MatchString(host) || !hasHost && l.product == MySQL {
			return fault.New("the URL of --connect has no valid host and port: only a number may follow the colon, and a slash goes before the database",
				"write it as "+form)
		}
	}
	if !slices.Contains([]string{"", "any", "primary", "standby", "prefer-standby"}, l.role) {
		return fault.New("the URL of --connect has an unknown targetServerType", "give any, primary, secondary, preferPrimary or preferSecondary")
	}
	return l.checkTLS()
}

// get returns a parameter, in whatever case it is spelt.
func (l locator) get(name string) string {
	value, _ := l.lookUp(name)
	return value
}

func (l locator) lookUp(name string) (value string, found bool) {
	for given, value := range l.parameters {
		if strings.EqualFold(given, name) {
			return strings.TrimSpace(value), true
		}
	}
	return "", false
}

func (l locator) is(name string, byDefault bool) bool {
	switch strings.ToLower(l.get(name)) {
	case "true", "yes":
		return true
	case "false", "no":
		return false
	}
	return byDefault
}

// duration returns a parameter that counts units, or zero.
func (l locator) duration(name string, unit time.Duration) time.Duration {
	n, _ := strconv.ParseUint(l.get(name), 10, 31)
	return time.Duration(n) * unit
}

// address returns the address of some of the hosts, with only the parameters that concern reaching them.
func (l locator) address(hosts ...string) string {
	query := url.Values{}
	set := func(name, value string) {
		if value != "" {
			query.Set(name, value)
		}
	}
	if l.product == MySQL {
		for _, name := range []string{"sslMode", "sslCa", "sslCert", "sslKey", "ssl-mode", "ssl-ca", "ssl-cert", "ssl-key", "tls"} {
			set(name, l.get(name))
		}
		set("sslCa", l.get("serverSslCert"))
		for _, name := range tlsSwitches {
			if _, given := l.lookUp(name); given {
				set(name, strconv.FormatBool(l.is(name, true)))
			}
		}
	} else {
		for _, name := range []string{"sslrootcert", "sslcert", "sslkey", "sslpassword", "options"} {
			set(name, l.get(name))
		}
		set("sslmode", l.sslMode())
		set("target_session_attrs", l.role)
		set("channel_binding", strings.ToLower(l.get("channelBinding")))
		set("application_name", l.get("ApplicationName"))
		if wait := cmp.Or(l.duration("loginTimeout", time.Second), l.duration("connectTimeout", time.Second)); wait > 0 {
			set("connect_timeout", fmt.Sprint(wait.Seconds()))
		}
	}
	var named []string
	for _, host := range hosts {
		if host == "" || host[0] == ':' {
			host = "localhost" + host
		}
		if host = strings.TrimSuffix(host, ":"); len(hosts) > 1 && hostPort.FindStringSubmatch(host)[2] == "" {
			host += ":5432" // a list in which only some have a port is no URL
		}
		named = append(named, host)
	}
	u := url.URL{Scheme: string(l.product), Host: strings.Join(named, ","), Path: "/" + l.database, RawQuery: query.Encode()}
	if l.user != "" {
		u.User = url.User(l.user)
	}
	return u.String()
}
