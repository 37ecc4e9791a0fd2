package e2e

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"freshet/internal/store"
	stored "freshet/internal/target"
	"freshet/test/servers"
)

var newSample = flag.String("sample", "", "make the sample of the release with this `version`")

const (
	sampleTables = `
		CREATE TABLE kinds (id int PRIMARY KEY, tiny tinyint, big bigint, huge bigint unsigned, flag bit(1), f float, d double,
			price decimal(9, 2), wide decimal(30, 10), words text CHARSET utf8mb4, latin char(8) CHARSET latin1, bytes varbinary(8), doc json,
			size enum('s', 'm'), tags set('a', 'b'), day date, wall datetime(6), at timestamp(3) NULL, span time, y year);
		INSERT INTO kinds SELECT n, -n, n * -10000000000, 18446744073709551615 - n, n % 2, n / 4, n / -8, (n - 50) * 1.28,
			(n - 60) * 1234567890123.0123456789, CONCAT('"é", 😀', n), 'ü', UNHEX(HEX(n)), JSON_OBJECT('n', n), 1 + n % 2, n % 4,
			'1969-12-01' + INTERVAL n DAY, '1969-11-20 00:00:00.000001' + INTERVAL 13 * n HOUR, FROM_UNIXTIME(1700000000.5 + n),
			SEC_TO_TIME(-100 * n), 1950 + n FROM ${series 100};
		INSERT INTO kinds (id) VALUES (0);
		CREATE TABLE keyless (n int, v text);
		INSERT INTO keyless SELECT n % 5, 'same' FROM ${series 20};
		CREATE TABLE visits (page varchar(20), n int, day date, PRIMARY KEY (page, n));
		INSERT INTO visits SELECT CONCAT('/', n % 3), n, '2024-01-01' + INTERVAL n DAY FROM ${series 50}`
	// Too few for a compaction, so Iceberg has position deletes.
	sampleChanges = `
		UPDATE kinds SET words = '' WHERE id = 3; DELETE FROM kinds WHERE id = 4;
		DELETE FROM keyless WHERE n = 1 LIMIT 1;
		UPDATE visits SET day = '2024-03-01' WHERE n = 1`
	sampleBacklog = `
		UPDATE kinds SET tiny = 0 WHERE id % 9 = 1; UPDATE kinds SET id = 500 WHERE id = 5; DELETE FROM kinds WHERE id > 95 AND id < 500;
		ALTER TABLE kinds ADD later int DEFAULT 7; INSERT INTO kinds (id, later) VALUES (501, 8);
		TRUNCATE keyless; INSERT INTO keyless VALUES (1, 'a'), (1, 'a'), (1, 'a'), (NULL, NULL); DELETE FROM keyless WHERE n = 1 LIMIT 1;
		UPDATE visits SET day = NULL WHERE n = 2`
)

func TestMakeSample(t *testing.T) {
	if *newSample == "" {
		t.Skip("`make sample` runs it")
	}
	s, db := sample{t, t.TempDir()}, sampleSource(t, servers.MySQL84)
	s.makeMirrors(db)
	eventually(t, func() error { return s.makeJob(db) })
	check(t, filepath.WalkDir(s.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if content := readFile(t, path); strings.Contains(content, servers.Password) || strings.Contains(content, s.dir) {
				t.Errorf("%s holds the password, or the path at which it was made", path)
			}
		}
		return err
	}))
	if t.Failed() {
		return
	}
	// With an old time, the killed import counts as dead on every machine.
	runTool(t, "tar", "-czf", filepath.Join(samples, *newSample+".tar.gz"), "--mtime=2020-01-01", "--owner=0", "--group=0", "--numeric-owner",
		"--exclude=*.java", "-C", s.dir, ".")
}

func (s sample) makeMirrors(db *database) {
	db.exec("%s", sampleTables)
	var writers []*process
	for _, format := range sampleFormats {
		s.mirror(db, format, "--once").exits(0)
		writers = append(writers, s.mirror(db, format, "--every", "1h"))
	}
	// A writer publishes each table's first change at once, and the next after an hour.
	db.exec("BEGIN; %s; COMMIT", sampleChanges)
	for _, format := range sampleFormats {
		s.start("wait", format, "--timeout", patience.String()).exits(0)
	}
	s.record(db, "published")
	db.exec("%s", sampleBacklog)
	for i, format := range sampleFormats {
		writers[i].await(func() error { return s.holdsBacklog(format) })
		writers[i].kill()
	}
	s.record(db, "merged")
}

// record takes the rows from a new mirror, which DuckDB has found equal to the source.
func (s sample) record(db *database, state string) {
	tg := newTarget(db)
	tg.once()
	tg.requireEqual()
	check(s.t, os.Mkdir(filepath.Join(s.dir, state), 0o755))
	for _, table := range []string{"kinds", "keyless", "visits"} {
		check(s.t, os.WriteFile(filepath.Join(s.dir, state, table), []byte(s.rows(tg.address, table)), 0o644))
	}
}

func (s sample) holdsBacklog(format string) error {
	st, err := store.Open(s.t.Context(), filepath.Join(s.dir, format))
	check(s.t, err)
	defer st.Close()
	state, err := stored.Load(s.t.Context(), st)
	if err != nil {
		return err
	}
	for _, m := range state.Tables {
		if len(state.Unapplied(m)) == 0 {
			return errors.New("no segment waits for " + m.Name.String())
		}
	}
	return nil
}

// makeJob runs a job once, and kills its second run once it has begun to append files. It fails if it misses that moment.
func (s sample) makeJob(db *database) error {
	check(s.t, errors.Join(os.RemoveAll(filepath.Join(s.dir, "jobs")), os.RemoveAll(filepath.Join(s.dir, "imported"))))
	db.exec("TRUNCATE events; INSERT INTO events SELECT n FROM ${series 10}")
	s.job(db, "--create", "import", "--username", servers.User, "--table", "events", "--target-dir", "imported", "-m", "2",
		"--incremental", "append", "--check-column", "id").exits(0)
	s.job(db, "--exec", "--password", servers.Password).exits(0)
	db.exec("INSERT INTO events SELECT 10 + n FROM ${series 10}")
	p := s.job(db, "--exec", "--password", servers.Password)
	for p.running() {
		if _, err := os.Stat(filepath.Join(s.dir, "imported/part-m-00002")); err == nil {
			p.kill()
		}
	}
	return unless(strings.Contains(readFile(s.t, filepath.Join(s.dir, "imported/_freshet/import.json")), `"journal"`), "the import had committed")
}
