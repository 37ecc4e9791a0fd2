package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"freshet/test/servers"
)

// A sample is what one release stored, together with the rows that it stands for:
//
//	parquet/, iceberg/          targets whose writer was killed before it had merged its segments
//	published/, merged/         each table as CSV, before and after those segments
//	jobs/, imported/            a saved job and its directory, killed in the middle of a commit
//
// Released samples never change. `make sample` adds one.
type sample struct {
	t   *testing.T
	dir string
}

const (
	samples = "testdata/releases"
	// here is the same path wherever a sample is unpacked. An Iceberg table cannot move, so it is written there.
	here = "/proc/self/cwd"
	// sampleServer is the id of every sample's source.
	sampleServer = "00000000-0000-4000-8000-000000000001"
)

var sampleFormats = []string{"parquet", "iceberg"}

// TestReleasesStillOpen upgrades from each release.
func TestReleasesStillOpen(t *testing.T) {
	onEach(t, available(servers.MySQL84), func(t *testing.T, kind servers.Kind) {
		archives, err := filepath.Glob(samples + "/*.tar.gz")
		if len(archives) == 0 {
			t.Fatalf("there is no sample: %v", err)
		}
		db := sampleSource(t, kind)
		// With the log and the tables gone, a row can come only from the sample.
		db.exec("RESET BINARY LOGS AND GTIDS TO 1000; INSERT INTO events SELECT n FROM ${series 30}")
		for _, archive := range archives {
			t.Run(filepath.Base(archive), func(t *testing.T) {
				s := sample{t, t.TempDir()}
				runTool(t, "tar", "-xzf", archive, "-C", s.dir)
				for _, format := range sampleFormats {
					s.resumeMirror(db, format)
				}
				s.resumeJob(db)
			})
		}
	})
}

// sampleSource returns the database shop, with the job's table, on a server that passes for the samples' source.
func sampleSource(t *testing.T, kind servers.Kind) *database {
	server := servers.Start(t, kind)
	check(t, os.WriteFile(filepath.Join(server.Dir, "data/auto.cnf"), []byte("[auto]\nserver-uuid="+sampleServer+"\n"), 0o600))
	server.Restart(t)
	shop, err := server.CreateDatabase("shop")
	check(t, err)
	t.Cleanup(func() { shop.Close() })
	db := adopt(t, shop)
	db.exec("CREATE TABLE events (id int PRIMARY KEY)")
	return db
}

func (s sample) start(args ...string) *process {
	p := command(s.t, args...).with("PWD=" + here)
	p.cmd.Dir = s.dir
	return p.start()
}

func (s sample) mirror(db *database, format string, flags ...string) *process {
	line := []string{"run", db.URL, format, "--format", format, "--exclude", "events", "--partition-by", "visits=month(day)"}
	return s.start(append(line, flags...)...)
}

// rows returns a table's header, and then its rows in order.
func (s sample) rows(target, table string) string {
	lines := slices.Collect(strings.Lines(s.start("cat", target, table).exits(0)))
	slices.Sort(lines[1:])
	return strings.Join(lines, "")
}

func (s sample) requireRows(format, state string) {
	s.t.Helper()
	tables, err := os.ReadDir(filepath.Join(s.dir, state))
	check(s.t, err)
	for _, table := range tables {
		if got, want := s.rows(format, table.Name()), readFile(s.t, filepath.Join(s.dir, state, table.Name())); got != want {
			s.t.Errorf("%s in %s has\n%s\nwant, as %s,\n%s", table.Name(), format, got, state, want)
		}
	}
}

func (s sample) resumeMirror(db *database, format string) {
	s.start("status", format).exits(0)
	s.requireRows(format, "published")
	// All that can expire has, so the sample's age makes no difference.
	flags := []string{"--once", "--retain", "0s"}
	if format == "iceberg" {
		flags = append(flags, "--purge-within", "1s")
	}
	writer := s.mirror(db, format, flags...)
	if writer.exits(0); writer.logged("Iceberg") || writer.logged("level=ERROR") {
		s.t.Errorf("something did not open for %s", writer)
	}
	s.requireRows(format, "merged")
}

func (s sample) job(db *database, action string, line ...string) *process {
	return s.start(slices.Concat([]string{"job", "--meta-connect", "jobs", action, "nightly", "--"}, line, []string{"--connect", db.JDBC()})...)
}

// resumeJob finds each row once only if the last value is kept and the journal undone.
func (s sample) resumeJob(db *database) {
	s.job(db, "--exec", "--password", servers.Password).exits(0)
	partsAt(s.t, filepath.Join(s.dir, "imported")).require(strings.Fields(numbered("%d", 1, 30))...)
}
