package follow

import (
	"strings"
	"testing"
	"time"

	"freshet/internal/record"
	"freshet/internal/sqoop/database"
	"freshet/internal/sqoop/line"
)

type onlyRules struct{ database.DB }

func (onlyRules) Rules() record.Rules { return record.Rules{Driver: "mysql"} }

// The digest is stored. A new field in what it sums up would make every incremental line refuse its own directory.
func TestALinesDigestStaysTheSame(t *testing.T) {
	defer func(zone *time.Location) { time.Local = zone }(time.Local)
	time.Local = time.UTC
	o, err := line.Parse(strings.Fields("import --connect jdbc:mysql://h/d --table t --incremental append --check-column id --follow"))
	if err != nil {
		t.Fatal(err)
	}
	j := &job{Options: o, choice: choice{table: o.Table}, db: onlyRules{}}
	if got, want := j.lineDigest(), "9ab21f20753fe56c1ab3e950"; got != want {
		t.Errorf("the digest is %s, want %s", got, want)
	}
}
