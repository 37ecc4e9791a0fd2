package follow

import (
	"regexp"
	"strings"
)

var (
	leaveOut = regexp.MustCompile(`(, (?:or|and) leave [^,;]* with --exclude)(?: and [^;]*)?([^-]|$)`)
	polling  = strings.NewReplacer("--poll TABLE=COLUMN", "--check-column", ", or use --poll", "")
)

// reword gives a cure of the mirror's the flags that a line of Sqoop's has. A line with one table cannot leave it out.
func (j *job) reword(cure string) string {
	instead := "${2}"
	if j.all {
		instead = "${1}-tables${2}"
	}
	return polling.Replace(leaveOut.ReplaceAllString(cure, instead))
}
