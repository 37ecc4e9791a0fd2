package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"freshet/test/servers"
)

var eachProduct = available(servers.MySQL84, servers.MariaDB, servers.Postgres18)

func TestExportRefusesWhatTheServerWouldChange(t *testing.T) {
	// A type, a value that it holds, and values that it does not.
	common := [][]string{
		{"varchar(3)", "äöü", "abcd", "abc "}, {"char(2)", "ab", "ab "}, {"decimal(5,2)", "1.500", "1.005", "1000", "1e-3"},
		{"decimal(50,2)", "1.5", "1.005"}, {"smallint", "-32768", "32768", "1.5", "1x"}, {"date", "2020-2-29", "2021-02-29", "2020-01-01 00:00:01"},
		{"time(1)", "10:00:00.5", "10:00:00.55"}, {"timestamp(0)", "2020-01-01 00:00:00.0", "2020-01-01 00:00:00.5", "2020-01-01 23:59:60"},
		{"float4", "0.1", "16777217", "1e39"}, {"int NOT NULL", "1", "null"}, {"boolean", "yes", "Y"}, {"json", "{}", "{"},
	}
	own := map[bool][][]string{
		false: {
			{"enum('a','it''s')", "it's", "1", "A", "c"}, {"set('a','b')", "", "3"}, {"year", "2024", "24", "2156"}, {"binary(2)", "00 ff", "00"},
			{"bit(3)", "7", "8", "-1"}, {"double(5,2)", "1.25", "1.255"}, {"varchar(5) CHARACTER SET latin1", "é", "€😀"}, {"int unsigned", "0", "-1"},
			{"tinytext", "a", strings.Repeat("a", 255) + " "}, {"double", "1", "NaN"},
		},
		true: {
			{"numeric(5,-2)", "100", "150"}, {"name", "a", strings.Repeat("a", 64)}, {"numeric(3,1)[]", "{1.5}", "{1.55}"}, {"short", "ab", "ab "},
			{"interval(0)", "1 day", "0.5 s"}, {"money", "1.25", "1.255"}, {"uuid", "null", "x"}, {"text", "a", "a\x00"},
			{"wrap", "(\"(1.5)\")", "(\"(1.55)\")"}, {"wrap[]", "{NULL}", "{\"((1.55))\"}"}, {"short[]", "{ab}", "{\"ab \"}"},
		},
	}
	onEach(t, eachProduct, func(t *testing.T, kind servers.Kind) {
		db := newDatabase(t, kind)
		db.exec("%s", db.pick("DO 0", "CREATE DOMAIN short AS varchar(2); CREATE TYPE tenths AS (n numeric(3,1)); CREATE TYPE wrap AS (t tenths)"))
		for n, c := range slices.Concat(common, own[kind.IsPostgres()]) {
			table := fmt.Sprint("t", n)
			db.exec("CREATE TABLE %s (id int, v %s)", table, c[0])
			for _, bad := range c[2:] {
				db.exportText(table, "1,"+c[1]+"\n\n2,"+bad+"\n3,"+c[1]+"\n").says(1, "rows, line 3, column 2 (v)", "Export job failed!")
			}
			db.requireRows(table)
		}
	})
}

func TestExportNamesTheRowThatBreaksAConstraint(t *testing.T) {
	onEach(t, eachProduct, func(t *testing.T, kind servers.Kind) {
		db := newDatabase(t, kind)
		db.exec(`CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent VALUES (1);
			CREATE TABLE t (id int PRIMARY KEY, p int, n int, FOREIGN KEY (p) REFERENCES parent (id) %s, CONSTRAINT positive CHECK (n > 0));
			INSERT INTO t VALUES (0, 1, 1); CREATE TABLE stage (id int, p int, n int)`, db.pick("", "DEFERRABLE INITIALLY DEFERRED"))
		for bad, column := range map[string]string{"0,1,1": "1 (id)", "7,1,1": "1 (id)", "-1,2,1": "2 (p)", "-1,1,0": "3 (n)"} {
			content := numbered("%d,1,1", 1, 700) + bad + "\n" + numbered("%d,1,1", 701, 1100)
			db.exportText("t", content).says(1, "rows, line 701, column "+column)
			db.exportText("t", content, "--staging-table", "stage").says(1, "rows, line 701, column "+column)
		}
		db.exportText("t", "0,1,2\n0,1,-5\n", "--update-key", "id").says(1, "rows, line 2, column 3 (n)")
		db.exportText("t", "1,1,2\n2,1,-5\n", "--update-key", "id", "--update-mode", "allowinsert").says(1, "rows, line 2, column 3 (n)")
		db.exportText("t", numbered("%d,1,1", 1, 50_000)+"5,1,1").says(1, "rows, line 50001, column 1 (id)")
		db.exec("CREATE TABLE needy (id int, n int NOT NULL)")
		db.exportText("needy", "1\n2\n", "--columns", "id").says(1, "rows, line 1, column n")
		db.requireRows("t", "0|1|1")
		db.requireRows("stage")
	})
}

func TestExportModes(t *testing.T) {
	onEach(t, eachProduct, func(t *testing.T, kind servers.Kind) {
		db := newDatabase(t, kind)
		db.exec(`CREATE TABLE t (id bigint PRIMARY KEY, name varchar(40) UNIQUE, n int DEFAULT 7, twice int GENERATED ALWAYS AS (n * 2) STORED);
			CREATE TABLE stage (id bigint, name varchar(50), n int); INSERT INTO stage VALUES (9, 'stale', 9)`)
		const big, sly = "9007199254740993", `'); DROP TABLE t; -- \`
		db.exportText("t", "9007199254740992,a,1,0\n"+big+",b,2,0\n", "--direct", "--batch", "-m", "8", "--validate").
			says(0, "Exported 2 records.", "Data successfully validated")
		db.exportText("t", "x,"+big+"\nghost,5\n"+sly+","+big+"\n", "--update-key", "ID", "--columns", "name,id").says(0, "Exported 3 records.", "2 of them matched")
		db.exportText("t", "ghost,5\n", "--update-key", "id", "--columns", "name,id", "--validate").says(1, "Error validating row counts")
		db.requireRows("t", "9007199254740992|a|1|2", big+"|"+sly+"|2|4")

		upsert := []string{"--update-mode", "allowinsert", "--columns", "id,name", "--update-key"}
		db.exportText("t", "1,c\n"+big+",d\n1,e\n", append(upsert, "id")...).says(0, "Exported 3 records.")
		db.exportText("t", "2,f\n3,e\n", append(upsert, "id")...).says(1, "line 2, column 2 (name)")
		db.exportText("stage", "1,c\n", append(upsert, "id")...).says(1, "no unique key")

		staged := []string{"--columns", "id,name", "--staging-table", "stage"}
		db.exportText("t", "2,g\n", staged...).says(1, "is not empty")
		db.exportText("t", "2,g\n", append(staged, "--clear-staging-table")...).says(0, "Deleted 1 records", "Migrated 1 records")
		db.requireRows("stage")

		db.exec("%s", db.pick("CREATE PROCEDURE put(k int, v varchar(9)) BEGIN SELECT 1; INSERT INTO t (id, name) VALUES (k, v); END",
			"CREATE PROCEDURE put(k int, v varchar(9)) LANGUAGE sql AS 'INSERT INTO t (id, name) VALUES (k, v)'"))
		db.tool("export", "--call", "put", "--export-dir", writeFile(t, "rows", "4,i\n1,j\n")).start().says(1, "rows, line 2")
		db.tool("export", "--call", "put", "--export-dir", writeFile(t, "rows", "3,h\n")).start().says(0, "Exported 1 records.")
		db.requireRows("t", "1|e|7|14", "2|g|7|14", "3|h|7|14", "9007199254740992|a|1|2", big+"|d|2|4")
	})
}

func TestAnUpsertOverwritesNoOtherRow(t *testing.T) {
	onEach(t, available(servers.MySQL84, servers.MariaDB), func(t *testing.T, kind servers.Kind) {
		db := newDatabase(t, kind)
		upsert := []string{"--update-mode", "allowinsert", "--update-key"}
		for _, engine := range []string{"InnoDB", "MyISAM"} {
			db.exec("CREATE TABLE %s (name varchar(9), n int, UNIQUE (name(3))) ENGINE = %[1]s; INSERT INTO %[1]s VALUES ('abcd', 1)", engine)
			db.exportText(engine, "xyz,2\nabce,3\n", append(upsert, "name")...).says(1, "line 2", "another --update-key")
			db.exportText(engine, "xyz,2\nabcd,3\n", append(upsert, "name")...).exits(0)
			db.requireRows(engine, "abcd|3", "xyz|2")
		}
		db.exec("ALTER TABLE MyISAM ADD UNIQUE (n)")
		db.exportText("MyISAM", "other,3\nabcx,2\n", append(upsert, "n")...).says(1, "takes two exports")
		db.requireRows("MyISAM", "abcd|3", "xyz|2")
		if kind == servers.MySQL84 {
			through := driven{t, db.JDBC() + "&via=jdbc", t.TempDir()}
			through.export("new,4\nabce,5\n", append(upsert, "name", "--table", "InnoDB")...).says(1, "line 2", "another --update-key")
			through.export("new,4\n", "--table", "MyISAM").says(1, "cannot roll back")
			db.requireRows("InnoDB", "abcd|3", "xyz|2")
		}
	})
}

func TestExportRoundsNoNumberInMySQLsJSON(t *testing.T) {
	onEach(t, available(servers.MySQL84), func(t *testing.T, kind servers.Kind) {
		db := newDatabase(t, kind)
		db.exec("CREATE TABLE t (v json)")
		const kept = `[0.1, -9223372036854775807, 18446744073709551615, true, "\"0.12345678901234567890123"]`
		for _, number := range []string{"0.12345678901234567890123", "18446744073709551617", "1e-400"} {
			db.exportText("t", kept+"\n["+number+"]\n", "--input-fields-terminated-by", "|").says(1, "line 2", number)
		}
		db.exportText("t", kept, "--input-fields-terminated-by", "|").exits(0)
		db.requireRows("t", kept)
	})
}

func TestAStagingTableChangesNoValue(t *testing.T) {
	onEach(t, newest, func(t *testing.T, kind servers.Kind) {
		db := newDatabase(t, kind)
		db.exec("CREATE TABLE t (v %s); CREATE TABLE stage (v %s)", db.pick("longtext", "json"), db.pick("json", "jsonb"))
		db.exportText("t", `{"a":1}`, "--staging-table", "stage").exits(0)
		db.requireSame("t", db.dump("concat(v)", "t"), []string{`{"a":1}`})
		if kind.IsPostgres() {
			db.exec("CREATE TABLE coarse (v numeric(3,1)[]); CREATE TABLE fine (v numeric(5,3)[])")
			db.exportText("coarse", "{1.55}", "--staging-table", "fine").says(1, "line 1, column 1 (v)")
		}
	})
}

func TestExportDropsNoColumnThatALaterFileHas(t *testing.T) {
	t.Parallel()
	db, dir := newDatabase(t, anyServer), t.TempDir()+"/rows"
	db.exec("CREATE TABLE src (id int, n int); INSERT INTO src VALUES (1, 2); CREATE TABLE t (id int, n int DEFAULT 7)")
	add := func(columns string) {
		db.tool("import", "--table", "src", "--columns", columns, "-m", "1", "--as-avrodatafile", "--append", "--target-dir", dir).start().exits(0)
	}
	add("id")
	db.tool("export", "--table", "t", "--export-dir", dir).start().says(0, "left to the table: n")
	add("id,n")
	db.tool("export", "--table", "t", "--export-dir", dir).start().says(1, "part-m-00000.avro", "has no column n")
	db.requireRows("t", "1|7")
}

// withoutBulkPath returns a database, and what makes one of its tables closed to LOAD DATA LOCAL or COPY.
func withoutBulkPath(t *testing.T, kind servers.Kind) (db *database, closed func(table string) string) {
	if !kind.IsPostgres() {
		return privateDatabase(t, kind, "--local-infile=0"), func(table string) string { return table }
	}
	db = newDatabase(t, kind)
	return db, func(table string) string {
		db.exec("CREATE VIEW %s_view AS TABLE %[1]s", table)
		return table + "_view"
	}
}

func TestExportFallsBackToStatements(t *testing.T) {
	onEach(t, eachProduct, func(t *testing.T, kind servers.Kind) {
		db, closed := withoutBulkPath(t, kind)
		db.exec("CREATE TABLE t (id int PRIMARY KEY, n smallint)")
		table := closed("t")
		db.exportText(table, numbered("%d,1", 1, 1500)+"3,1\n").says(1, "line 1501, column 1 (id)")
		db.exportText(table, "1,1\n2,99999\n").says(1, "line 2, column 2 (n)")
		db.exportText(table, numbered("%d,%[1]d", 1, 2500)).says(0, "multi-row INSERT")
		db.awaitValue("2500", "SELECT count(*) FROM t WHERE id = n")

		trip := newRoundTrip(db, allColumns(db))
		trip.into = closed(trip.into)
		trip.run(t.TempDir()+"/all", escapedText, escapedText)
	})
}

// holdRow makes the insertion of the row with id 40000 wait, until release is called.
func (db *database) holdRow() (waiting string, release func()) {
	holder := db.session()
	run := func(statement string) {
		_, err := holder.ExecContext(db.t.Context(), db.expand(statement))
		check(db.t, err)
	}
	db.exec("%s", db.pick("CREATE TRIGGER hold BEFORE INSERT ON t FOR EACH ROW IF NEW.id = 40000 THEN DO GET_LOCK('${db}', 3600); END IF",
		`CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_lock(1); RETURN NEW; END';
		CREATE TRIGGER hold BEFORE INSERT ON t FOR EACH ROW WHEN (NEW.id = 40000) EXECUTE FUNCTION hold()`))
	run(db.pick("DO GET_LOCK('${db}', 0)", "SELECT pg_advisory_lock(1)"))
	return db.pick("SELECT count(*) FROM information_schema.processlist WHERE db = '${db}' AND state = 'User lock'",
			"SELECT count(*) FROM pg_stat_activity WHERE datname = '${db}' AND wait_event = 'advisory'"),
		func() { run(db.pick("DO RELEASE_LOCK('${db}')", "SELECT pg_advisory_unlock(1)")) }
}

func TestKilledExportIsAllOrNothing(t *testing.T) {
	onEach(t, newest, func(t *testing.T, kind servers.Kind) {
		cases := map[string][]string{"plain": {"", "0"}, "staged": {"", "0", "--staging-table", "stage"}}
		if !kind.IsPostgres() {
			cases["MyISAM"] = []string{"ENGINE = MyISAM", "40010"}
		}
		server := servers.Start(t, kind) // MySQL cannot list its processes while another test's statement holds an emoji
		for name, c := range cases {
			t.Run(name, func(t *testing.T) {
				db := adopt(t, server.NewDatabase(t))
				db.exec("CREATE TABLE t (id int PRIMARY KEY) %s; CREATE TABLE stage (id int)", c[0])
				waiting, release := db.holdRow()
				p := db.exportText("t", numbered("%d", 1, 40_010), c[2:]...)
				db.awaitValue("1", "%s", waiting)
				p.kill()
				release()
				db.exec("ALTER TABLE t ADD later int") // which waits for the session to end
				if got := db.value("SELECT count(*) FROM t"); got != c[1] {
					t.Errorf("the table has %s rows, want %s", got, c[1])
				}
				db.requireRows("stage")
			})
		}
	})
}

func TestExportToMyISAM(t *testing.T) {
	onEach(t, available(servers.MySQL84, servers.MariaDB), func(t *testing.T, kind servers.Kind) {
		db := newDatabase(t, kind)
		db.exec("CREATE TABLE t (id int PRIMARY KEY, name varchar(9), FULLTEXT (name)) ENGINE = MyISAM; INSERT INTO t VALUES (1, 'a'), (2, 'b')")
		db.exportText("t", "3,c\n1,again\n").says(1, "line 2, column 1 (id)", "cannot roll back")
		db.exportText("t", numbered("%d,x", 1, 40_000)+"1,far too long\n", "--update-key", "id").says(1, "line 40001")
		db.requireRows("t", "1|a", "2|b")
		db.exportText("t", "3,c\n").exits(0)
		db.exportText("t", "1,d\n9,ghost\n", "--update-key", "id").exits(0)
		db.exportText("t", "2,e\n4,f\n", "--update-key", "id", "--update-mode", "allowinsert").exits(0)
		db.requireRows("t", "1|d", "2|e", "3|c", "4|f")

		db.exec("ALTER TABLE t ADD UNIQUE (name)")
		db.exportText("t", "1,x\n3,y\n2,c\n", "--update-key", "id").says(1, "takes two exports")
		db.exportText("t", "3,y\n0,c\n", "--update-key", "id", "--update-mode", "allowinsert").says(1, "takes two exports")
		db.exportText("t", "3,y\n0,z\n", "--update-key", "id", "--update-mode", "allowinsert").exits(0)
		db.requireRows("t", "0|z", "1|d", "2|e", "3|y", "4|f")
	})
}

func TestExportFindsItsFiles(t *testing.T) {
	t.Parallel()
	db, root := newDatabase(t, anyServer), t.TempDir()
	db.exec("CREATE TABLE t (id int)")
	for path, content := range map[string]string{
		"in/d=1/a": "1\n", "in/d=1/b": "\ufeff2\r\n\r\n3", "in/d=1/_SUCCESS": "x", "in/d=1/.a.crc": "x", "in/d=2/a": "4\n", "in/d=3/a": "5\n", "in/d=3/e": "", "none/_x": "",
	} {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(root, path)), 0o777))
		check(t, os.WriteFile(filepath.Join(root, path), []byte(content), 0o600))
	}
	export := func(path string) *process { return db.tool("export", "--table", "t", "--export-dir", path).start() }
	for path, want := range map[string]string{
		root + "/in/d=1/": "1 2 3", "file://" + root + "/in/d=2/a": "4", root + "/in/*": "1 2 3 4 5", root + "/in/d={1,3}/[a]": "1 5", root + "/none": "",
	} {
		export(path).exits(0)
		db.requireRows("t", strings.Fields(want)...)
		db.exec("DELETE FROM t")
	}
	export(root+"/in").says(1, "d=1 is a directory")
	export(root+"/missing").says(1, "Input path does not exist")
	export(root+"/in/*/z*").says(1, "Input path does not exist")
}
