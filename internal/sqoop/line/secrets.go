package line

import (
	"regexp"
	"strings"
)

// Hidden is shown in the place of a password.
const Hidden = "********"

const nativeUser = `(?:mysql|mariadb|postgres\w*):(?:\w+:)?//[^:/?@]+`

var (
	// nativePassword may hold a ; or a comma, which would end it in another vendor's URL. The groups are what stays.
	nativePassword = regexp.MustCompile(`(?is)(` + nativeUser + `:)[^?]*(@)|([?&]password=)[^&]*`)
	// passwordText is a password after its name, or before a host. The groups are what stays.
	passwordText = regexp.MustCompile(`(?is)^(\s*\pP+[\w-]*pas\w*[=\s\pZ]|-p).+|((?:password|passwd|pwd|secret|token)[\w.]*\s*=)(?:\{(?:[^}]|}})*}|[^&;]*?([&;]|,\w+=|$))|` +
		`(://[^:/@]*:)[^?;]*(@)|(jdbc:oracle:\w+:[^/@]+/).*(@)`)
	// nextSecret starts one in a list with commas, as Teradata has.
	nextSecret = regexp.MustCompile(`(?i),\w*(?:password|passwd|pwd|secret|token)[\w.]*=`)
)

// Hide blanks the passwords in a word, such as a URL.
func Hide(word string) string {
	word = nativePassword.ReplaceAllString(word, "${1}${3}"+Hidden+"${2}")
	if at := nextSecret.FindStringIndex(word); at != nil && !strings.HasPrefix(word, "-") {
		return Hide(word[:at[0]]) + "," + Hide(word[at[0]+1:])
	}
	return passwordText.ReplaceAllString(word, "${1}${2}${4}${6}"+Hidden+"${3}${5}${7}")
}

// loginPasswords are the places of the user's own password in each vendor's URL. The groups are what stays.
var loginPasswords = []*regexp.Regexp{
	regexp.MustCompile(`(?is)(` + nativeUser + `):[^?]*(@)`),
	regexp.MustCompile(`^([^/]*//[^:/@;?]*):[^?;]*(@)`),
	regexp.MustCompile(`(?is)^(jdbc:oracle:\w+:[^/@]+)/.*(@)`),
	regexp.MustCompile(`(?i)([?&]|&amp;)(?:password|passwd|pwd)=[^&]*(?:&amp;|&|$)`),
	regexp.MustCompile(`(?i)([;:])\s*(?:password|passwd|pwd)\s*=\s*(?:\{(?:[^}]|}})*}|[^;]*)(?:;|$)`),
	regexp.MustCompile(`(?i)([/,])(?:password|passwd|pwd)=[^,]*(?:,|$)`),
}

// CutPassword returns a URL without the user's password, which a flag can give instead, and reports whether it had one.
func CutPassword(url string) (rest string, found bool) {
	rest = url
	for _, place := range loginPasswords {
		rest = place.ReplaceAllString(rest, "${1}${2}")
	}
	if rest == url {
		return url, false
	}
	return strings.TrimRight(rest, "?&,"), true
}
