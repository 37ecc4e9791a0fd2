package sqoop

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"freshet/test/servers"
)

// eventsJob saves the job "events", which appends the table's new rows to a directory.
func eventsJob(r *rig, more ...string) {
	r.db.MustExec(r.t, "CREATE TABLE events (id int PRIMARY KEY)")
	r.must(slices.Concat([]string{"job", "--create", "events", "--", "import", "--connect", r.url(), "--username", servers.User,
		"--password-file", r.write(filepath.Join(r.tmp, "pw"), servers.Password), "--table", "events", "--target-dir", "events",
		"--incremental", "append", "--check-column", "id"}, more)...)
}

// addEvents inserts the ids from one to another, and returns the lines of all up to there, sorted.
func addEvents(r *rig, from, to int) (lines []string) {
	var rows []string
	for id := 1; id <= to; id++ {
		if lines = append(lines, fmt.Sprint(id)); id >= from {
			rows = append(rows, fmt.Sprintf("(%d)", id))
		}
	}
	r.db.MustExec(r.t, "INSERT INTO events VALUES "+strings.Join(rows, ","))
	slices.Sort(lines)
	return lines
}

func shows(r *rig, job string, want ...string) {
	r.t.Helper()
	got := splitLines(r.must("job", "--show", job).stdout)
	for _, line := range want {
		if !slices.Contains(got, line) {
			r.t.Errorf("--show does not print %q:\n%s", line, strings.Join(got, "\n"))
		}
	}
}

func TestAJobsLife(t *testing.T) {
	onEach(t, func(t *testing.T, r *rig) {
		eventsJob(r, "--last-value", "0", "--fields-terminated-by", `\t`)
		r.fails("Cannot create job events: it already exists", slices.Concat([]string{"job", "--create", "events", "--"}, r.line("list-tables"))...)
		r.fails("--table or --query is required", slices.Concat([]string{"job", "--create", "bad", "--"}, r.line("import"))...)
		addEvents(r, 1, 5)
		r.must("job", "--exec", "events")
		shows(r, "events", "Job: events", "Tool: import", "Options:", strings.Repeat("-", 28), "incremental.last.value = 5",
			"incremental.mode = AppendRows", "hdfs.append.dir = true", "codegen.output.delimiters.field = 9", "db.table = events")

		addEvents(r, 6, 7)
		r.fails("Import failed", "job", "--exec", "events", "--", "--table", "missing")
		r.must("job", "--exec", "events", "--", "--target-dir", "elsewhere")
		sameLines(t, "the rows of a run with another target", r.lines("elsewhere"), []string{"6", "7"})
		shows(r, "events", "incremental.last.value = 7", "hdfs.target.dir = events", "db.table = events")

		r.must("job", "--delete", "events")
		if got := r.must("job", "--delete", "events"); !strings.Contains(got.stderr, "No such job: events") {
			t.Errorf("a second --delete logs %s", got.stderr)
		}
		r.fails("Cannot restore job: events", "job", "--show", "events")
		sameLines(t, "--list", splitLines(r.must("job", "--list").stdout), []string{"Available jobs:"})
	})
}

func TestAJobKeepsNoPasswordUnlessTold(t *testing.T) {
	t.Parallel()
	r := newRig(t, servers.Postgres18)
	r.db.MustExec(t, "CREATE SCHEMA other; CREATE TABLE other.found (id int)")
	for i, extra := range [][]string{{"--", "--schema", "other"}, {"--", "--", "--schema", "other"}} {
		name := fmt.Sprint("../odd name/", i)
		r.must(slices.Concat([]string{"job", "--create", name, "--"}, r.line("list-tables"), extra)...)
		r.stdin = servers.Password + "\n"
		sameLines(t, "the tables", splitLines(r.must("job", "--exec", name).stdout), []string{"found"})
	}
	sameLines(t, "--list", splitLines(r.must("job", "--list").stdout), []string{"Available jobs:", "  ../odd name/0", "  ../odd name/1"})
	files, err := filepath.Glob(filepath.Join(r.tmp, ".sqoop/_freshet/jobs/*"))
	if check(t, err); len(files) != 2 || strings.Contains(r.read(files[0]), servers.Password) {
		t.Errorf("the jobs' files are %q, want two without the password", files)
	}
	r.stdin = ""
	r.must(slices.Concat([]string{"job", "-Dsqoop.metastore.client.record.password=true", "--create", "kept", "--"}, r.line("list-tables"))...)
	r.must("job", "--exec", "kept")
	shows(r, "kept", "db.require.password = false")

	logs(t, r.must("job", "--create", "url", "--", "list-tables", "--connect", r.url()+"?password="+servers.Password+"&user="+servers.User).stderr,
		"each run asks for it")
	if saved := r.read(filepath.Join(r.tmp, ".sqoop/_freshet/jobs/url.json")); strings.Contains(saved, servers.Password) {
		t.Errorf("the password within --connect is saved: %s", saved)
	}
	r.stdin = servers.Password
	r.must("job", "--exec", "url")
	folder, err := os.Stat(filepath.Join(r.tmp, ".sqoop/_freshet"))
	if check(t, err); folder.Mode().Perm()&0o077 != 0 {
		t.Errorf("others may read the jobs: %v", folder.Mode())
	}
}

func TestRunsOfAJobAtOnceDoubleNoRow(t *testing.T) {
	t.Parallel()
	r := newRig(t, servers.MySQL84)
	eventsJob(r)
	want := addEvents(r, 1, 500)
	var runs sync.WaitGroup
	for range 4 {
		runs.Go(func() {
			if out, err := r.command("job", "--exec", "events").CombinedOutput(); err != nil {
				t.Errorf("%v:\n%s", err, out)
			}
		})
	}
	runs.Wait()
	sameLines(t, "the rows", r.lines("events"), want)
}

// The job's file is put back as a kill would leave it between the commit of the data and the saving of the last value.
func TestAJobLearnsOfACommitThatItMissed(t *testing.T) {
	t.Parallel()
	r := newRig(t, servers.Postgres18)
	eventsJob(r)
	addEvents(r, 1, 3)
	file := filepath.Join(r.tmp, ".sqoop/_freshet/jobs/events.json")
	lock, err := r.db.Begin()
	check(t, err)
	_, err = lock.Exec("LOCK TABLE events")
	check(t, err)
	first := r.command("job", "--exec", "events", "--", "--target-dir", "monday")
	check(t, first.Start())
	for deadline := time.Now().Add(time.Minute); !strings.Contains(r.read(file), "attempt"); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the attempt is not saved")
		}
	}
	started := r.read(file)
	check(t, lock.Rollback())
	check(t, first.Wait())
	r.write(file, started)

	addEvents(r, 4, 5)
	second := r.command("job", "--exec", "events", "--", "--target-dir", r.path("tuesday"))
	second.Dir = r.tmp
	if got := r.run(second); got.code != 0 {
		t.Fatal(got.stderr)
	}
	sameLines(t, "the first run", r.lines("monday"), []string{"1", "2", "3"})
	sameLines(t, "the second run", r.lines("tuesday"), []string{"4", "5"})
}

func TestAJobMayBeKilledAtAnyTime(t *testing.T) {
	t.Parallel()
	r := newRig(t, servers.Postgres18)
	eventsJob(r)
	want := addEvents(r, 1, 20)
	began := time.Now()
	r.must("job", "--exec", "events")
	took := min(time.Since(began), time.Second)
	for range 30 {
		want = addEvents(r, len(want)+1, len(want)+20)
		run := r.command("job", "--exec", "events")
		check(t, run.Start())
		time.Sleep(rand.N(took))
		check(t, run.Process.Kill())
		_ = run.Wait() // it may have ended first
	}
	r.must("job", "--exec", "events")
	sameLines(t, "the rows", r.lines("events"), want)
}

// Sqoop 1.4.7 wrote testdata/jobs.
func TestSqoopsOwnJobsAreTakenOver(t *testing.T) {
	t.Parallel()
	r := newRig(t, servers.MySQL84)
	r.load("widgets.mysql.sql")
	check(t, os.CopyFS(filepath.Join(r.tmp, ".sqoop"), os.DirFS("testdata/jobs")))
	shows(r, "hive", "codegen.output.delimiters.field = 1", "map.column.hive.p = DECIMAL(10,2)", "tool.arguments.2 = s", "split.limit = 5")
	shows(r, "out", "Tool: export", "export.new.update = AllowInsert", "codegen.input.delimiters.field = 124")
	shows(r, "nightly", `db.where.clause = widget_name <> 'é\x'`, `null.string = \\N`, "db.require.password = true")
	r.stdin = servers.Password
	for range 2 {
		r.must("job", "--exec", "nightly", "--", "--connect", r.url(), "--username", servers.User)
	}
	sameLines(t, "the rows", r.lines("out"), []string{"2\tgizmo\t4.00", "3\tgadget\t99.99"})
	r.must("job", "--delete", "hive")
	sameLines(t, "--list", splitLines(r.must("job", "--list").stdout), []string{"Available jobs:", "  nightly", "  out"})
	r.fails("Freshet keeps jobs in a local folder", "job", "--list", "--meta-connect", "jdbc:hsqldb:hsql://127.0.0.1:16000/sqoop")
}
