package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"freshet/test/servers"
)

// A reader must see the bank whole at all times, through kills, with a standby beside the writer.
func TestFollowedDirectoryIsWholeThroughKills(t *testing.T) {
	onEach(t, newest, func(t *testing.T, kind servers.Kind) {
		for _, on := range []string{"local", "hdfs"} {
			inParallel(t, on, func(t *testing.T) { followBank(t, newDatabase(t, kind), newParts(t, on)) })
		}
	})
}

func followBank(t *testing.T, db *database, dir *folderOfParts) {
	b := openBank(db)
	line := importing(db, "--table", "accounts", "--columns", "n,id")
	want := fmt.Sprint(accounts, " ", db.value("SELECT sum(n) FROM accounts"))
	var states atomic.Int64
	var last []string
	stop := repeat(t, 5*time.Millisecond, func() error {
		lines, err := dir.lines()
		if err != nil || last != nil && slices.Equal(lines, last) {
			return nil // a reader may fail as the files are switched, but not be misled
		}
		total := 0
		for _, l := range lines {
			n, _ := strconv.Atoi(l[:strings.IndexByte(l, ',')])
			total += n
		}
		if last = lines; fmt.Sprint(len(lines), " ", total) != want {
			return fmt.Errorf("a reader saw %d rows with a total of %d, want %s", len(lines), total, want)
		}
		states.Add(1)
		return nil
	})
	writer := line.follow("--target-dir", dir.address)
	for range 3 {
		goal := states.Load() + 2
		writer.await(func() error {
			if states.Load() < goal {
				return fmt.Errorf("the reader has seen %d states", states.Load())
			}
			return nil
		})
		standby := line.follow("--target-dir", dir.address)
		standby.awaitLog("standing by")
		time.Sleep(rand.N(100 * time.Millisecond))
		writer.kill()
		writer = standby
	}
	b.close()
	freshet(t, "wait", dir.address).exits(0)
	dir.require(line.fresh().mustLines()...)
	stop()
	if status := freshet(t, "status", dir.address).exits(0); !strings.Contains(status, "accounts") || !strings.Contains(status, "streaming") {
		t.Errorf("the status is\n%s", status)
	}
	writer.stop()
}

// allKinds makes a table "kinds", and returns what inserts a row of it.
func allKinds(db *database) (insert func(id int)) {
	db.exec("CREATE TABLE kinds (id int PRIMARY KEY, txt text, price decimal(12,3), day date, f8 double precision, flag boolean, %s)", db.pick(
		"wall datetime(6), at timestamp(3) NULL, clock time, bin varbinary(9), f4 float, big int unsigned, doc json, y year, e enum('a','b'), c char(3)",
		"wall timestamp, at timestamptz, clock time, bin bytea, f4 real, big numeric, doc jsonb, u uuid, list int[], c char(3)"))
	if db.postgres() {
		db.exec(`ALTER TABLE kinds ADD times timestamptz[] DEFAULT '{"2020-01-01 00:00:00.5+00",NULL,"1880-01-01 00:00+00",infinity}',
			ADD spans tstzrange[] DEFAULT ARRAY[tstzrange('2020-01-01 00:00+00', '2020-07-01 15:00+00')]`)
		db.exec(`CREATE DOMAIN moment AS timestamptz; CREATE TYPE period AS RANGE (subtype = timestamptz);
			CREATE TYPE visit AS (note text, lacking timestamptz, at moment, places regclass[], stay period);
			ALTER TABLE kinds ADD place regclass DEFAULT 'kinds', ADD shape regtype DEFAULT 'visit',
			ADD periods period_multirange DEFAULT '{["0005-02-29 20:00+00 BC","0001-12-31 23:00+00 BC"),["12000-01-01 00:00+00",)}',
			ADD visits visit[] DEFAULT ARRAY[('2020-01-01 00:00:00+00', NULL, '2020-01-01 00:00+00', '[2:4]={kinds,NULL,pg_class}', '[2020-07-01 15:00+00,)'),
				(E'"\\,', NULL, NULL, '{}', 'empty')]::visit[]`)
	}
	return func(id int) {
		db.exec(`INSERT INTO kinds VALUES (%d, 'é, "x"', 1.5, '2020-02-29', 1e10, true, '2021-03-04 05:06:07.123', '2021-07-04 05:06:07.5%s',
			'09:05:00', 'ab', 1234567, 4000000000, '{"a": [1, 2]}', %s, 'c')`, id, db.pick("", "+00"), db.pick("2020, 'b'", "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '{1,2}'"))
		db.exec("INSERT INTO kinds (id) VALUES (%d)", id+1)
	}
}

func TestFollowWritesWhatAnImportWould(t *testing.T) {
	onEach(t, newest, func(t *testing.T, kind servers.Kind) {
		db := newDatabase(t, kind)
		insert := allKinds(db)
		insert(1)
		for name, flags := range map[string][]string{
			"text":     {"--null-string", `\\N`, "--escaped-by", `\`, "--optionally-enclosed-by", `"`, "--map-column-java", "flag=String"},
			"gzip":     {"-z", "--where", "id <> '2' AND at = '2021-07-04 " + db.pick("05:06:07.5' AND e = \"b\"", "14:06:07.5' -- in Tokyo")},
			"parquet":  {"--as-parquetfile"},
			"avro":     {"--as-avrodatafile"},
			"sequence": {"--as-sequencefile"},
			"orc":      {"--as-orcfile"},
		} {
			line, dir := importing(db, "--table", "kinds").with(flags...), newParts(t, "local")
			line.once("--target-dir", dir.address)
			insert(10 * (1 + len(db.column("SELECT id FROM kinds")))) // these come by the log
			line.once("--target-dir", dir.address)
			if got, want := onlyFile(dir), onlyFile(line.fresh()); got != want || len(got) < 50 {
				t.Errorf("%s: got\n%q, want\n%q", name, got, want)
			}
			freshet(t, "drop", db.URL, dir.address).exits(0)
		}
	})
}

// onlyFile returns the bytes of a directory's one file, without the random marker that ends it in some formats.
func onlyFile(dir *folderOfParts) string {
	files, err := dir.files()
	if check(dir.t, err); len(files) != 1 {
		dir.t.Fatalf("%s has %d files", dir.address, len(files))
	}
	text := slices.Collect(maps.Values(files))[0]
	if strings.HasPrefix(text, "Obj") {
		return strings.ReplaceAll(text, text[len(text)-16:], "")
	}
	if strings.HasPrefix(text, "SEQ") {
		marker := strings.Index(text, "\x00\x00\x00\x00\x00\x00") + 6
		return strings.ReplaceAll(text, text[marker:marker+16], "")
	}
	return text
}

func TestFollowAllTablesThroughARandomWorkload(t *testing.T) {
	onEach(t, newest, func(t *testing.T, kind servers.Kind) {
		db, seed := newDatabase(t, kind), rand.Uint64()
		if given, err := strconv.ParseUint(os.Getenv("FRESHET_SEED"), 10, 64); err == nil {
			seed = given
		}
		t.Logf("FRESHET_SEED=%d", seed)
		db.fill("skipped", 1)
		w, followed, fresh := newWorkload(db, seed), t.TempDir(), t.TempDir()
		line := sqoopLine{t: t, db: db, args: []string{"import-all-tables", "--exclude-tables", "skipped"}}
		conn := db.session()
		play := func(steps int) {
			for range steps {
				for _, statement := range w.next() {
					_, err := conn.ExecContext(t.Context(), db.expand(statement))
					check(t, err)
				}
			}
		}
		play(10)
		for range 3 {
			writer := line.follow("--warehouse-dir", followed)
			writer.awaitLog("following")
			play(15)
			writer.kill()
		}
		line.once("--warehouse-dir", followed)
		line.start("--warehouse-dir", fresh, "-m", "1").exits(0)
		for _, name := range db.tables() {
			if dir := partsAt(t, filepath.Join(followed, name.Table)); name.Table != "skipped" {
				dir.require(partsAt(t, filepath.Join(fresh, name.Table)).mustLines()...)
			} else if _, err := dir.files(); err == nil {
				t.Error("the excluded table was imported")
			}
		}
	})
}

func TestFollowRendersOnlyWhatChanges(t *testing.T) {
	t.Parallel()
	db, dir := newDatabase(t, anyServer), newParts(t, "local")
	db.exec("CREATE TABLE t (id int PRIMARY KEY, v text, secret text)")
	noise := "''" // enough of it for several files
	for i := range 32 {
		noise += fmt.Sprintf(", md5(concat(n, '-%d'))", i)
	}
	db.exec("INSERT INTO t SELECT n, concat(%s), 'hush hush' FROM ${series 30000}", noise)
	db.analyze("t")
	line := importing(db, "--query", "SELECT o.v FROM t o WHERE 1=1 AND o.id > 1 AND $CONDITIONS", "--split-by", "v", "--target-dir", dir.address)
	line.once()
	before, err := dir.files()
	check(t, err)
	db.exec("DELETE FROM t WHERE id = 2")
	line.once()
	after, err := dir.files()
	check(t, err)
	maps.DeleteFunc(after, func(name, _ string) bool { return before[name] == "" })
	if len(after) == 0 || len(dir.mustLines()) != 29998 {
		t.Errorf("%d of %d files have stayed, and there are %d rows", len(after), len(before), len(dir.mustLines()))
	}
	stored, err := location{localDisk{}, dir.address, dir.address}.files()
	for _, file := range stored {
		if data, _ := os.ReadFile(file); err != nil || strings.Contains(string(data), "hush hush") {
			t.Fatalf("%s holds a column that was left out (%v)", file, err)
		}
	}
	// Another layout is taken up, and so is an empty table.
	db.exec("DELETE FROM t WHERE id > 3")
	line.once("--enclosed-by", "'")
	dir.require("'" + db.value("SELECT v FROM t WHERE id = 3") + "'")
	db.exec("TRUNCATE t")
	line.once("--enclosed-by", "'")
	dir.require()
}

func TestFollowShowsNoLessThanAnImportWould(t *testing.T) {
	onEach(t, newest, func(t *testing.T, kind servers.Kind) {
		if !kind.IsPostgres() {
			t.Skip("MySQL's log has all that an import reads")
		}
		db, dir := newDatabase(t, kind), newParts(t, "local")
		db.exec("CREATE TABLE t (id int PRIMARY KEY, n numeric(5,2), twice int GENERATED ALWAYS AS (2 * id) VIRTUAL); INSERT INTO t VALUES (1, 'NaN')")
		line := importing(db, "--table", "t", "--target-dir", dir.address)
		line.follow().says(1, `"twice" is generated`, "--columns")
		line = line.with("--columns", "id,n")
		line.follow("--once").says(1, "decimal NaN")
		if _, err := os.Stat(dir.address); err == nil {
			t.Error("the directory is there before its rows are")
		}
		db.exec("UPDATE t SET n = 1")
		line.once()
		dir.require("1,1.00")
		db.exec("INSERT INTO t VALUES (2, 'NaN')")
		line.follow("--once").says(1, "decimal NaN")
		dir.require("1,1.00")
		db.exec("UPDATE t SET n = 2")
		line.once()
		dir.require("1,2.00", "2,2.00")
		db.exec("CREATE TABLE heir () INHERITS (t)")
		line.follow().says(1, "rows of heir too")
		db.exec("CREATE TABLE keyless (n int)")
		for _, c := range []struct {
			line sqoopLine
			cure string
		}{
			{importing(db, "--table", "keyless", "-m", "1"), "REPLICA IDENTITY FULL"},
			{sqoopLine{t: t, db: db, args: []string{"import-all-tables", "--exclude-tables", "t,heir"}}, "with --exclude-tables"},
		} {
			p := c.line.follow("--once")
			if p.says(1, c.cure); regexp.MustCompile(`with --exclude[^-]`).MatchString(p.String()) {
				t.Error("a cure names a flag that the line cannot have")
			}
		}
	})
}

func TestWhatCannotBeFollowedIsExplained(t *testing.T) {
	t.Parallel()
	db, dir := newDatabase(t, anyServer), newParts(t, "local")
	db.fill("t", 3)
	db.exec("CREATE VIEW v AS SELECT * FROM t")
	line := importing(db, "--target-dir", dir.address, "--follow", "--once", "-m", "1")
	for text, flags := range map[string][]string{
		"tests each change":        {"--table", "t", "--where", "n + 1 > 2"},
		"missing":                  {"--table", "t", "--where", "missing > 2"},
		"make the query a view":    {"--query", "SELECT count(*) FROM t WHERE $CONDITIONS"},
		"add --incremental":        {"--table", "v"},
		"polling sees no deletes":  {"--table", "v", "--incremental", "append", "--check-column", "id", "--deletes", "apply"},
		"is not a number":          {"--table", "t", "--incremental", "append", "--check-column", "id", "--last-value", "1 OR 1"},
		"neither timestamp nor da": {"--table", "t", "--incremental", "lastmodified", "--check-column", "id"},
	} {
		line.start(flags...).says(1, text)
	}
	if _, err := os.Stat(dir.address); err == nil {
		t.Error("a refused line has made its directory")
	}
	dir.put("part-m-00000", "old\n")
	line.start("--table", "t").says(1, "already exists", "--delete-target-dir")
	dir.require("old")
	line.start("--table", "t", "--columns", "id", "--delete-target-dir").exits(0)
	dir.require("1", "2", "3")
	line.start("--table", "t", "--incremental", "append", "--check-column", "id").says(1, "run that line unchanged")
	importing(db, "--table", "t", "--target-dir", dir.address, "--append").start().says(1, "is kept by")
	freshet(t, "run", "--once", db.URL, dir.address).says(1, "import --follow")
	dir.require("1", "2", "3")

	writer := importing(db, "--table", "t", "--columns", "id", "--target-dir", dir.address).follow()
	db.exec("DELETE FROM t WHERE id = 1")
	freshet(t, "wait", dir.address).exits(0)
	dir.require("2", "3")
	check(t, os.Rename(dir.address, dir.address+".trash"))
	db.exec("DELETE FROM t")
	writer.says(1, "has been removed")
}
