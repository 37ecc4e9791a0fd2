package sqoop

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"freshet/test/servers"
)

var nextValue = regexp.MustCompile(`ImportTool:   --last-value (.*)`)

// increments returns a function that runs an incremental import from where the last one has said to go on.
func (r *rig) increments(last string, line []string) func() (log string) {
	return func() string {
		r.t.Helper()
		log := r.must(slices.Concat(line, []string{"--last-value", last})...).stderr
		if next := nextValue.FindStringSubmatch(log); next != nil {
			last = next[1]
		}
		return log
	}
}

func TestALateCommitIsNotLost(t *testing.T) {
	for name, flags := range map[string][]string{
		"append by key":  {"--incremental", "append", "--check-column", "id"},
		"append by time": {"--incremental", "append", "--check-column", "at"},
		"merge":          {"--incremental", "lastmodified", "--check-column", "at", "--merge-key", "id"},
		"modified":       {"--incremental", "lastmodified", "--check-column", "at", "--append"},
	} {
		t.Run(name, func(t *testing.T) {
			onEachProduct(t, func(t *testing.T, r *rig) {
				const insert = "INSERT INTO t VALUES (%d, '2020-01-0%[1]d')"
				r.db.MustExec(t, "CREATE TABLE t (id int PRIMARY KEY, at timestamp NULL); "+fmt.Sprintf(insert, 1))
				first := "2019-01-01"
				if flags[3] == "id" {
					first = "0"
				}
				run := r.increments(first, r.reader()(r.line("import", append([]string{"--table", "t"}, flags...)...)))
				late, err := r.db.Begin()
				check(t, err)
				defer func() { _ = late.Rollback() }()
				_, err = late.Exec(fmt.Sprintf(insert, 2))
				check(t, err)
				r.db.MustExec(t, fmt.Sprintf(insert, 3))
				logs(t, run(), "A later run will go on.")
				check(t, late.Commit())
				run()
				run()
				sameLines(t, "the rows", r.lines("t"), []string{"1,2020-01-01 00:00:00.0", "2,2020-01-02 00:00:00.0", "3,2020-01-03 00:00:00.0"})
			})
		})
	}
}

func TestAFirstRunLosesNoLateFirstKey(t *testing.T) {
	onEach(t, func(t *testing.T, r *rig) {
		r.db.MustExec(t, "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (2)")
		late, err := r.db.Begin()
		check(t, err)
		defer func() { _ = late.Rollback() }()
		_, err = late.Exec("INSERT INTO t VALUES (1)")
		check(t, err)
		r.fails("no last value would be safe", r.line("import", "--table", "t", "--incremental", "append", "--check-column", "id")...)
	})
}

func TestAnInsertThatWaitsForALockIsNotLost(t *testing.T) {
	t.Parallel()
	r := newRig(t, servers.MySQL84)
	r.db.MustExec(t, "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (3)")
	holder, err := r.db.Begin()
	check(t, err)
	defer func() { _ = holder.Rollback() }()
	_, err = holder.Exec("SELECT id FROM t WHERE id = 2 FOR UPDATE")
	check(t, err)
	inserted := make(chan error, 1)
	go func() {
		_, err := r.db.Exec("SET innodb_lock_wait_timeout = 3600; INSERT INTO t VALUES (2)")
		inserted <- err
	}()
	for waiting := 0; waiting == 0 && len(inserted) == 0; time.Sleep(10 * time.Millisecond) {
		check(t, r.db.QueryRow("SELECT COUNT(*) FROM performance_schema.data_locks WHERE OBJECT_SCHEMA = DATABASE() AND LOCK_STATUS = 'WAITING'").Scan(&waiting))
	}
	run := r.increments("0", r.line("import", "--table", "t", "--incremental", "append", "--check-column", "id"))
	logs(t, run(), "--last-value 1\n")
	check(t, holder.Commit())
	check(t, <-inserted)
	run()
	sameLines(t, "the rows", r.lines("t"), []string{"1", "2", "3"})
}

func TestRowsOfTheLastValuesSecondAreNotLost(t *testing.T) {
	onEach(t, func(t *testing.T, r *rig) {
		r.db.MustExec(t, "CREATE TABLE t (id int PRIMARY KEY, at timestamp(0) NULL)")
		run := r.increments("2020-01-01", r.line("import", "--table", "t", "--incremental", "append", "--check-column", "at"))
		for id := range 3 {
			r.db.MustExec(t, fmt.Sprintf("INSERT INTO t VALUES (%d, CURRENT_TIMESTAMP)", id))
			run()
		}
		// The transactions of other tests may hold the last row back for a while.
		for deadline := time.Now().Add(3 * time.Minute); len(r.lines("t")) < 3 && time.Now().Before(deadline); {
			run()
		}
		if got := r.lines("t"); len(got) != 3 {
			t.Errorf("the rows are %q", got)
		}
	})
}

func TestRowsThatAReplicaGetsLateAreNotLost(t *testing.T) {
	t.Parallel()
	r := ownServer(t, servers.MariaDB, "--read-only=ON") // which does not hold for the tests' account
	r.db.MustExec(t, "CREATE TABLE t (id int PRIMARY KEY, at datetime)")
	line := r.line("import", "--table", "t", "--incremental", "lastmodified", "--check-column", "at")
	merge := r.increments("null", slices.Concat(line, []string{"--target-dir", "merged", "--merge-key", "id"}))
	add := r.increments("null", slices.Concat(line, []string{"--target-dir", "added", "--append"}))
	for _, statement := range []string{"DO 0", "INSERT INTO t VALUES (1, '2020-01-01')", "DO 0", "INSERT INTO t VALUES (2, '2020-01-02')"} {
		r.db.MustExec(t, statement)
		merge()
		add()
	}
	for _, dir := range []string{"merged", "added"} {
		sameLines(t, dir, r.lines(dir), []string{"1,2020-01-01 00:00:00.0", "2,2020-01-02 00:00:00.0"})
	}
}

func TestIncrementsAtTheEdges(t *testing.T) {
	onEach(t, func(t *testing.T, r *rig) {
		r.db.MustExec(t, "CREATE TABLE t (id int PRIMARY KEY, s varchar(9), day date)")
		line := func(mode, column string, flags ...string) []string {
			return r.line("import", append([]string{"--table", "t", "--incremental", mode, "--check-column", column}, flags...)...)
		}
		logs(t, r.must(line("append", "id")...).stderr, "--last-value null")
		r.fails("Character column (s) can not be used", line("append", "s")...)
		r.fails("neither timestamp nor date", line("lastmodified", "id")...)
		r.fails("is not a value of column id", line("append", "id", "--last-value", "1 OR 1=1")...)
		r.fails("is not a value of column day", line("append", "day", "--last-value", "28/04/2026")...)
		r.db.MustExec(t, "INSERT INTO t VALUES (1, 'old', '2020-01-01')")
		logs(t, r.must(line("append", "id", "--last-value", "null")...).stderr, "--last-value 1\n")
		logs(t, r.must(line("append", "id", "--last-value", "1")...).stderr, "No new rows")
		r.db.MustExec(t, "UPDATE t SET s = 'same day'")
		logs(t, r.must(line("lastmodified", "day", "--merge-key", "id", "--last-value", "2020-01-01 15:00:00")...).stderr, "sees no deletes")
		sameLines(t, "the rows", r.lines("t"), []string{"1,same day,2020-01-01"})
	})
}

func TestMergesInEveryFormat(t *testing.T) {
	t.Parallel()
	r := newRig(t, servers.Postgres18)
	r.db.MustExec(t, `CREATE TABLE t (a int, b text, s text, x numeric(6,2), bin bytea, at timestamp, PRIMARY KEY (a, b));
		INSERT INTO t VALUES (1, '1x', E'a,b\nc', NULL, '', '2020-01-01'), (11, 'x', NULL, 1.5, 'z', '2020-01-01'), (2, 'x', 'old', 2, NULL, '2020-01-01')`)
	formats := map[string][]string{
		"text": {"--escaped-by", `\`, "--null-non-string", `\\N`, "-z"}, "avro": {"--as-avrodatafile"},
		"sequence": {"--as-sequencefile"}, "parquet": {"--as-parquetfile"}, "orc": {"--as-orcfile"},
	}
	into := func(format, dir string, flags ...string) {
		t.Helper()
		r.must(r.line("import", slices.Concat([]string{"--table", "t", "--target-dir", format + dir, "--bindir", format + "-jar", "--class-name", "T"}, formats[format], flags)...)...)
	}
	merge := func(format, onto, fresh, target string) map[string]string {
		t.Helper()
		r.must("merge", "--onto", format+onto, "--new-data", format+fresh, "--target-dir", format+target, "--merge-key", "a,b", "--class-name", "T", "--jar-file", format+"-jar/T.jar")
		return r.tree(r.path(format + target))
	}
	for format := range formats {
		into(format, "/t_old")
		into(format, "/inc")
	}
	r.db.MustExec(t, "UPDATE t SET s = 'new', at = '2021-01-01' WHERE a = 2; INSERT INTO t VALUES (3, '', 'added', 0, 'q', '2021-01-01')")
	for format := range formats {
		into(format, "/t", "--where", "at > '2020-06-01'")
		into(format, "/all")
		merge(format, "/t_old", "/t", "/merged")
		merge(format, "/all", "/all", "/want")
		dirs := []string{"/merged"}
		if format != "avro" { // which Sqoop refuses with lastmodified
			into(format, "/inc", "--incremental", "lastmodified", "--check-column", "at", "--last-value", "2020-06-01", "--merge-key", "a,b")
			dirs = append(dirs, "/inc")
		}
		want := r.mergedRows(format, "/want")
		for _, dir := range dirs {
			sameLines(t, format+dir, r.mergedRows(format, dir), want)
		}
		if len(want) < 4 {
			t.Errorf("%s: only %q", format, want)
		}
	}
	if got, want := r.read("text/merged/part-r-00000"), "1,1x,a\\,b\\\nc,\\\\N,,2020-01-01 00:00:00.0\n11,x,null,1.50,7a,2020-01-01 00:00:00.0\n"+
		"2,x,new,2.00,\\\\N,2021-01-01 00:00:00.0\n3,,added,0.00,71,2021-01-01 00:00:00.0\n"; got != want {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

// mergedRows reads a merge's file with another reader than ours. ORC's bytes are the same for the same rows.
func (r *rig) mergedRows(format, dir string) []string {
	switch part := format + dir + "/part-r-00000"; format {
	case "text":
		return splitLines(r.read(part))
	case "orc":
		return strings.Split(r.read(part+".orc"), "\x00")
	case "sequence":
		return r.decoded(r.path(part))
	default:
		return r.decoded(r.path(part + "." + format))
	}
}

func TestAMergeThatWouldSpoilRowsChangesNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, servers.MySQL84)
	r.db.MustExec(t, "CREATE TABLE t (id int PRIMARY KEY, k int, s varchar(9), at datetime); INSERT INTO t VALUES (1, NULL, 'a', '2020-01-01')")
	r.must(r.line("import", "--table", "t")...)
	old := r.tree(r.path("t"))
	line := func(key string, flags ...string) []string {
		return r.line("import", append([]string{"--table", "t", "--incremental", "lastmodified", "--check-column", "at", "--merge-key", key}, flags...)...)
	}
	r.fails("Cannot join values on null key", line("nope")...)
	r.fails("would write parquet", line("id", "--as-parquetfile")...)
	r.fails("part-m-00000", line("id", "--columns", "id,at")...)
	if log := r.fails("null key", line("k")...).stderr; strings.Contains(log, "--last-value") {
		t.Errorf("the last value advances:\n%s", log)
	}
	if got := r.tree(r.path("t")); !maps.Equal(got, old) {
		t.Errorf("the directory has %v", got)
	}
}

func TestAMergeKeepsRowsWithDelimitersWhole(t *testing.T) {
	t.Parallel()
	r := newRig(t, servers.Postgres18)
	r.db.MustExec(t, `CREATE TABLE t (id int PRIMARY KEY, s text, day date);
		INSERT INTO t VALUES (1, E'a,b', '2020-01-01'), (2, E'\033[0m \\ \033', '2020-01-01'), (3, 'old', '2020-01-01')`)
	merge := func(last string) string {
		return r.must(r.line("import", "--table", "t", "--incremental", "lastmodified", "--check-column", "day", "--merge-key", "id", "--last-value", last)...).stderr
	}
	logs(t, merge("2019-01-01"), "0x1B", "column s")
	r.db.MustExec(t, `UPDATE t SET s = E'c\r\nd', day = '2021-01-01' WHERE id = 3`)
	for _, last := range []string{"2021-01-01", "2022-01-01"} {
		merge(last)
		if got, want := r.read("t/part-r-00000"), "1,a\x1b,b,2020-01-01\n2,\x1b[0m \\ \x1b\x1b,2020-01-01\n3,c\r\x1b\nd,2021-01-01\n"; got != want {
			t.Errorf("got %q\nwant %q", got, want)
		}
	}
}

func TestAMergeKeepsTheQuotesOfValues(t *testing.T) {
	t.Parallel()
	r := newRig(t, servers.Postgres18)
	r.db.MustExec(t, `CREATE TABLE t (id int PRIMARY KEY, s text, day date DEFAULT '2020-01-01'); INSERT INTO t VALUES (1, '"a"'), (2, '5" b'), (3, 'c,d')`)
	line := r.line("import", "--table", "t", "--columns", "id,s", "--optionally-enclosed-by", `"`)
	r.must(line...)
	r.db.MustExec(t, `INSERT INTO t VALUES (4, '"e', '2021-01-01'), (5, '"f","g"', '2021-01-01'), (6, E'"\033"', '2021-01-01')`)
	want := strings.ReplaceAll(`1,"a"|2,5" b|3,"c,d"|4,^"e|5,"^"f^",^"g^""|6,^"^^^"|`, "^", "\x1b")
	for _, last := range []string{"2021-01-01", "2022-01-01"} {
		r.must(append(line, "--incremental", "lastmodified", "--check-column", "day", "--merge-key", "id", "--last-value", last)...)
		if got := strings.ReplaceAll(r.read("t/part-r-00000"), "\n", "|"); got != want {
			t.Errorf("got %q\nwant %q", got, want)
		}
	}
}

func TestMergeReadsAsItsClassWasToldTo(t *testing.T) {
	t.Parallel()
	r := newRig(t, servers.Postgres18)
	r.db.MustExec(t, "CREATE TABLE t (id int, n int)")
	r.must(r.line("codegen", "--table", "t", "--bindir", ".", "--input-fields-terminated-by", "|", "--null-non-string", "-")...)
	r.write("old/a", "1|-\n2|2\n")
	r.write("new/a", "2|3\n")
	line := []string{"merge", "--onto", "old", "--new-data", "new", "--target-dir", "out", "--merge-key", "id", "--class-name", "t", "--jar-file", "t.jar"}
	r.must(line...)
	sameLines(t, "the rows", r.lines("out"), []string{"1,-", "2,3"})
	r.fails("already exists", line...)
}
