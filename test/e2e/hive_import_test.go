package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"freshet/sink/hive"
	"freshet/test/servers"
)

// A hiveJob runs Sqoop's tools between a database and one of Hive's.
type hiveJob struct {
	*database
	uri       string
	metastore *hive.Client
}

func newHiveJob(db *database, uri string) hiveJob {
	client, err := hive.New(uri)
	check(db.t, err)
	db.t.Cleanup(client.Close)
	check(db.t, client.EnsureDatabase(db.t.Context(), db.Name))
	db.exec(`CREATE TABLE src (id int PRIMARY KEY, note varchar(20), price decimal(25,2), day date)`)
	db.MustExec(db.t, db.pick("INSERT INTO src VALUES (1, ?, ?, '2020-01-02'), (2, 'null', 1.5, '2020-01-03'), (3, NULL, NULL, NULL)",
		"INSERT INTO src VALUES (1, $1, $2, '2020-01-02'), (2, 'null', 1.5, '2020-01-03'), (3, NULL, NULL, NULL)"), awkward, "12345678901234567890.25")
	return hiveJob{db, uri, client}
}

const awkward = "a\nb\x01c\\,\r\x1b"

// sourceRows are those of src, as Hive prints them.
var sourceRows = []string{fmt.Sprintf("[1 %s 12345678901234567890.25 2020-01-02]", awkward), "[2 null 1.50 2020-01-03]", "[3 <nil> <nil> <nil>]"}

func (j hiveJob) flags(group, table string, more []string) []string {
	return slices.Concat([]string{"-D", "hive.metastore.uris=" + j.uri, group + "-database", j.Name, group + "-table", table}, more)
}

func (j hiveJob) hiveImport(table string, flags ...string) *process {
	return j.tool("import", j.flags("--hive", table, append(flags, "--hive-import", "--table", "src"))...).start()
}

func (j hiveJob) catalogImport(table string, flags ...string) *process {
	return j.tool("import", j.flags("--hcatalog", table, append(flags, "--table", "src"))...).start()
}

// exportsBack requires that a Hive table holds src.
func (j hiveJob) exportsBack(table string, flags ...string) {
	j.t.Helper()
	j.exec("DROP TABLE IF EXISTS back; CREATE TABLE back AS SELECT day, price, note, id FROM src WHERE 1 = 0")
	j.tool("export", j.flags("--hcatalog", table, append(flags, "--table", "back"))...).start().exits(0)
	j.requireSame("the export of "+table, j.dump("id, note, price, day", "back"), j.dump("*", "src"))
}

// shows runs a query in Hive, in which $ is the database.
func (j hiveJob) shows(query string, want ...string) {
	j.t.Helper()
	var got []string
	for _, cells := range servers.Hive3(j.t).Query(j.t, strings.ReplaceAll(query, "$", j.Name)) {
		got = append(got, fmt.Sprint(cells))
	}
	slices.Sort(got)
	j.requireSame(query, got, want)
}

func (j hiveJob) inHive(statement string) {
	servers.Hive3(j.t).Exec(j.t, strings.ReplaceAll(statement, "$", j.Name))
}

func TestHiveReadsWhatIsImported(t *testing.T) {
	t.Parallel()
	j := newHiveJob(newDatabase(t, anyServer), servers.Hive3(t).URI)
	j.hiveImport("text").says(0, "Hive import complete.", "will be read as NULL")
	j.shows("SELECT * FROM $.text", sourceRows[0], "[2 <nil> 1.50 2020-01-03]", sourceRows[2])
	j.shows("SELECT count(*), max(note) FROM $.text", "[3 "+awkward+"]")
	j.hiveImport("text", "--create-hive-table").says(1, "already exists")
	j.hiveImport("text", "--incremental", "append", "--check-column", "id", "--last-value", "2").exits(0)
	j.hiveImport("text", "--incremental", "append", "--check-column", "id", "--hive-overwrite").exits(1)
	j.shows("SELECT id FROM $.text", "[1]", "[2]", "[3]", "[3]")
	j.hiveImport("text", "--hive-overwrite", "--where", "id = 2").exits(0)
	j.shows("SELECT id FROM $.text", "[2]")
	j.inHive("DROP TABLE $.text")
	j.hiveImport("text", "--fields-terminated-by", ",", "--escaped-by", `\`, "--null-string", `\\N`, "--null-non-string", `\\N`, "-z").exits(0)
	j.shows("SELECT * FROM $.text", sourceRows...)
	j.exportsBack("text")

	daily := []string{"--as-parquetfile", "--map-column-hive", "day=DATE", "--hive-overwrite", "--hive-partition-key", "at", "--hive-partition-value"}
	j.hiveImport("daily", append(daily, "10:00")...).exits(0)
	j.hiveImport("daily", append(daily, "11:00")...).exits(0)
	j.hiveImport("daily", append(daily, "11:00", "--where", "id = 1")...).exits(0)
	j.shows("SELECT id, `at` FROM $.daily", "[1 10:00]", "[1 11:00]", "[2 10:00]", "[3 10:00]")
	j.exportsBack("daily", "--hcatalog-partition-keys", "at", "--hcatalog-partition-values", "10:00")

	for table, stanza := range map[string]string{
		"orc": `stored as orc tblproperties ("orc.compress"="ZLIB")`, "avro": "STORED AS AVRO", "seq": "stored as sequencefile", "pq": "stored as parquet",
		"tabs": `row format delimited fields terminated by '\t' stored as textfile`, "days": "partitioned by (day date) stored as orc",
	} {
		j.catalogImport(table, "--create-hcatalog-table", "--hcatalog-storage-stanza", stanza).exits(0)
		j.shows("SELECT * FROM $."+table, sourceRows...)
		j.exportsBack(table)
	}
	j.catalogImport("days", "--where", "id = 2").exits(0)
	j.shows("SELECT id FROM $.days", "[1]", "[2]", "[2]", "[3]")
	j.catalogImport("days", "--drop-and-create-hcatalog-table", "--hive-partition-key", "k", "--hive-partition-value", "v").says(0, "as ORC")
	j.shows("SELECT id, k FROM $.days", "[1 v]", "[2 v]", "[3 v]")
}

func TestImportFitsHivesOwnTables(t *testing.T) {
	t.Parallel()
	j := newHiveJob(newDatabase(t, anyServer), servers.Hive3(t).URI)
	j.inHive(`CREATE TABLE $.own (day date, extra int, price decimal(30,4), note string, id tinyint) ROW FORMAT DELIMITED FIELDS TERMINATED BY '|'`)
	j.hiveImport("own", "--where", "id > 1").exits(0)
	j.hiveImport("own", "--hive-overwrite").says(1, "note")
	j.exec("INSERT INTO src (id) VALUES (128)")
	j.hiveImport("own", "--where", "id > 1").says(1, "column id", "out of the column's range")
	j.shows("SELECT * FROM $.own", "[2020-01-03 <nil> 1.5000 null 2]", "[<nil> <nil> <nil> <nil> 3]")
	if own, err := j.metastore.Table(t.Context(), hive.Name{Database: j.Name, Table: "own"}); err != nil || own.Parameters["COLUMN_STATS_ACCURATE"] != "" {
		t.Errorf("Hive would count the rows from its old statistics: %v, %v", own, err)
	}

	j.inHive(`CREATE TABLE $.escaped (id int, note string, price double, day string) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' ESCAPED BY '\\'`)
	j.hiveImport("escaped").says(1, "note", "--hive-drop-import-delims")
	j.inHive("CREATE TABLE $.narrow (id int) STORED AS ORC")
	j.catalogImport("narrow").says(1, "has no column note")
	j.inHive("CREATE TABLE $.rc (id int) STORED AS RCFILE")
	j.catalogImport("rc").says(1, "RCFileInputFormat")
	j.catalogImport("fresh", "--create-hcatalog-table", "--hcatalog-storage-stanza", "stored as orc tblproperties ('transactional'='true')").says(1, "transactional")
	j.catalogImport("fresh", "--create-hcatalog-table", "--map-column-hive", "id=tinyint").exits(1)
	j.catalogImport("fresh").says(1, "has no table")

	dir := t.TempDir()
	j.tool("codegen", j.flags("--hive", "scripted", []string{"--table", "src", "--hive-import", "--outdir", dir})...).start().exits(0)
	j.inHive(readFile(t, dir+"/scripted.q"))
	j.hiveImport("scripted", "--where", "id IN (1, 3)").exits(0)
	j.shows("SELECT * FROM $.scripted", sourceRows[0], sourceRows[2])
}

func TestExportReadsWhatHiveWrote(t *testing.T) {
	t.Parallel()
	j := newHiveJob(newDatabase(t, anyServer), servers.Hive3(t).URI)
	onCluster := []string{"--external-table-dir", servers.HDFS(t), "--hive-partition-key", "at", "--hive-partition-value", "10:00 %"}
	j.hiveImport("loaded", append(onCluster, escapedText...)...).exits(0)
	j.exportsBack("loaded")
	j.inHive("CREATE TABLE $.written (id int, tags array<string>, note string, price decimal(25,2)) PARTITIONED BY (day date) STORED AS ORC")
	j.inHive("INSERT INTO $.written PARTITION (day = '2020-01-02') SELECT id, array('a'), note, price FROM $.loaded WHERE id = 1")
	j.catalogImport("csv", "--create-hcatalog-table", "--hcatalog-storage-stanza", "stored as rcfile").says(1, "rcfile")
	j.exec("DELETE FROM src WHERE id > 1")
	j.exportsBack("written")

	file := writeFile(t, "rows", "id,note,price,day\r\n1,\"a,b\",1.50,2020-01-02\r\n")
	j.inHive(`CREATE EXTERNAL TABLE $.csv (id string, note string, price string, day string) ROW FORMAT SERDE
		'org.apache.hadoop.hive.serde2.OpenCSVSerde' LOCATION 'file:` + filepath.Dir(file) + `' TBLPROPERTIES ('skip.header.line.count' = '1')`)
	j.exec("UPDATE src SET note = 'a,b', price = 1.5")
	j.exportsBack("csv")

	newTarget(j.database, "--tables", "src", "--hive", j.uri, "--hive-database", j.Name).once()
	j.exportsBack("src")
	j.hiveImport("src").says(1, "shows a mirror")
}

func TestSavedJobAddsToHiveOnce(t *testing.T) {
	t.Parallel()
	j, home := newHiveJob(newDatabase(t, anyServer), servers.Hive3(t).URI), "HOME="+t.TempDir()
	line := j.tool("import", "--table", "src", "--hive-import", "--hive-table", j.Name+".log", "--incremental", "append", "--check-column", "id").cmd.Args[1:]
	job := func(args ...string) {
		p := command(t, slices.Concat([]string{"job", "-Dhive.metastore.uris=" + j.uri, "-Dsqoop.metastore.client.record.password=true"}, args)...)
		p.cmd.Dir = t.TempDir()
		p.with(home).start().exits(0)
	}
	job(append([]string{"--create", "log", "--"}, line...)...)
	job("--exec", "log")
	j.exec("INSERT INTO src (id) VALUES (4)")
	job("--exec", "log")
	job("--exec", "log")
	j.shows("SELECT id FROM $.log", "[1]", "[2]", "[3]", "[4]")
}

func TestImportIntoHive4(t *testing.T) {
	t.Parallel()
	j := newHiveJob(newDatabase(t, anyServer), servers.Hive4(t).URI)
	j.tool("create-hive-table", j.flags("--hive", "made", slices.Concat([]string{"--table", "src"}, escapedText))...).start().exits(0)
	j.hiveImport("made", escapedText...).exits(0)
	j.exportsBack("made")
	j.catalogImport("days", "--create-hcatalog-table", "--hcatalog-storage-stanza", "partitioned by (day string) stored as orc").exits(0)
	j.exportsBack("days")
	outside := t.TempDir() + "/outside"
	j.hiveImport("outside", "--external-table-dir", outside, "-m", "1", "--null-string", "none", "--null-non-string", "none").exits(0)
	if _, err := os.Stat(outside + "/part-m-00000"); err != nil {
		t.Error(err)
	}
	j.exportsBack("outside")
}
