package line

import (
	"strings"
	"testing"
)

func TestAPasswordIsCutAndHiddenInEachVendorsURL(t *testing.T) {
	for url, want := range map[string]string{
		"jdbc:mysql://h:3306/d?password=hun;ter,a=hunter":       "jdbc:mysql://h:3306/d",
		"jdbc:mysql://h/d?user=u&amp;password=hunter&amp;a=b":   "jdbc:mysql://h/d?user=u&amp;a=b",
		"jdbc:postgresql://u:hun;ter@hunter@h:5432/d?a=b@c":     "jdbc:postgresql://u@h:5432/d?a=b@c",
		"jdbc:postgresql://h/d?password=hunter&sslpassword=k":   "jdbc:postgresql://h/d?sslpassword=k",
		"jdbc:oracle:thin:u/hunter@//h:1521/s":                  "jdbc:oracle:thin:u@//h:1521/s",
		"jdbc:sqlserver://h:1433;user=u@x;password={hun;ter}":   "jdbc:sqlserver://h:1433;user=u@x;",
		"jdbc:db2://h:50000/d:password=hunter;user=u;":          "jdbc:db2://h:50000/d:user=u;",
		"jdbc:teradata://h/USER=u,PASSWORD=hunter,TMODE=ANSI":   "jdbc:teradata://h/USER=u,TMODE=ANSI",
		"jdbc:other://u:hunter@h/d":                             "jdbc:other://u@h/d",
		"jdbc:mysql://u@h:3306/d?trustStorePassword=k&user=a@b": "jdbc:mysql://u@h:3306/d?trustStorePassword=k&user=a@b",
	} {
		if got, found := CutPassword(url); got != want || found != (url != want) {
			t.Errorf("%s is cut to %s, %v; want %s", url, got, found, want)
		}
		if shown := Hide(url); strings.Contains(shown, "hun") || strings.Contains(shown, "ter@") || strings.Contains(shown, ";ter") {
			t.Errorf("%s is shown as %s", url, shown)
		}
	}
}
