package e2e

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"freshet/test/servers"
)

// A sampled column has a type, and makes literals of it.
type sampled struct {
	sqlType string
	literal func(r *rand.Rand) string
	// beyondJava is set if Sqoop's binary formats, which hold milliseconds, cannot keep its values.
	beyondJava bool
}

func among(literals ...string) func(*rand.Rand) string {
	return func(r *rand.Rand) string { return literals[r.IntN(len(literals))] }
}

func randomInteger(bits int) func(*rand.Rand) string {
	return func(r *rand.Rand) string {
		return strconv.FormatInt(int64(r.Uint64())>>(64-bits+r.IntN(2)*r.IntN(bits)), 10)
	}
}

func randomDecimal(whole, fraction int) func(*rand.Rand) string {
	return func(r *rand.Rand) string {
		digits := func(n int) (text string) {
			for range 1 + r.IntN(n) {
				text += strconv.Itoa(r.IntN(10))
			}
			return text
		}
		return among("", "-")(r) + digits(whole) + "." + digits(fraction)
	}
}

func randomTime(layout string) func(*rand.Rand) string {
	return func(r *rand.Rand) string {
		return time.UnixMicro(r.Int64N(1e15) + 1e15).UTC().Format("'" + layout + "'")
	}
}

func allColumns(db *database) []sampled {
	bytes := func(r *rand.Rand) string {
		value := make([]byte, r.IntN(6))
		for i := range value {
			value[i] = byte(r.Uint32())
		}
		return fmt.Sprintf(db.pick("X'%x'", `'\x%x'`), value)
	}
	text := func(r *rand.Rand) (value string) {
		for range r.IntN(6) {
			value += among(",", "\n", "\r", "\r\n", "\t", "\x01", "\x1b", `\`, `\N`, `"`, "'", "~", ":", " ", "é", "😀", "n", "NULL")(r)
		}
		return fmt.Sprintf(db.pick("_utf8mb4 X'%x'", `convert_from('\x%x', 'UTF8')`), value)
	}
	float := func(bits func(*rand.Rand) float64) func(*rand.Rand) string {
		return func(r *rand.Rand) string { return "'" + strconv.FormatFloat(bits(r), 'e', -1, 64) + "'" }
	}
	columns := []sampled{
		{sqlType: "varchar(30)", literal: text}, {sqlType: "text", literal: text}, {sqlType: "char(4)", literal: among("''", "'a'", "' é'")},
		{sqlType: db.pick("varbinary(9)", "bytea"), literal: bytes}, {sqlType: "boolean", literal: among("true", "false")},
		{sqlType: "smallint", literal: randomInteger(16)}, {sqlType: "int", literal: randomInteger(32)}, {sqlType: "bigint", literal: randomInteger(64)},
		{sqlType: "decimal(10,2)", literal: randomDecimal(8, 2)}, {sqlType: "decimal(38,10)", literal: randomDecimal(28, 10)},
		{sqlType: "decimal(65,20)", literal: randomDecimal(45, 20)}, {sqlType: "decimal(18,13)", literal: randomDecimal(5, 13)},
		{sqlType: "decimal(18,0)", literal: randomInteger(60)},
		{sqlType: "float4", literal: float(func(r *rand.Rand) float64 { return float64(math.Float32frombits(r.Uint32() &^ (1 << 23))) })},
		{sqlType: "float8", literal: float(func(r *rand.Rand) float64 { return math.Float64frombits(r.Uint64() &^ (1 << 52)) })},
		{sqlType: "date", literal: randomTime(time.DateOnly)}, {sqlType: "date", literal: among("'1000-01-01'", "'9999-12-31'", "'1969-12-31'")},
		{sqlType: "time(3)", literal: randomTime("15:04:05.000")}, {sqlType: "json", literal: among(`'{"a": [1, "é,"]}'`, "'1'")},
		{sqlType: db.pick("datetime(3)", "timestamp(3)"), literal: randomTime("2006-01-02 15:04:05.000")},
		{sqlType: db.pick("timestamp(3) NULL", "timestamptz(3)"), literal: randomTime("2006-01-02 15:04:05.000")},
		{db.pick("datetime(6)", "timestamp"), randomTime("2006-01-02 15:04:05.000000"), true},
	}
	if db.postgres() {
		return append(columns,
			sampled{sqlType: "uuid", literal: among("gen_random_uuid()")}, sampled{sqlType: "text[]", literal: among(`'{a,"b,c",NULL}'`, "'{}'")},
			sampled{sqlType: "interval(3)", literal: among("'1 year -2 days 0.5 s'")}, sampled{sqlType: "inet", literal: among("'10.0.0.0/8'")},
			sampled{sqlType: "numeric", literal: randomDecimal(50, 50)}, sampled{sqlType: "bit(1)", literal: among("'0'", "'1'")},
			sampled{sqlType: "money", literal: among("12.5", "-0.01", "123456789.25")}, sampled{sqlType: "float8", literal: among("'NaN'", "'-Infinity'", "'-0'")},
			sampled{"date", among("'infinity'", "'0044-03-15 BC'", "'12345-01-01'"), true},
			sampled{"timestamp", among("'-infinity'", "'0001-03-15 10:00 BC'"), true})
	}
	return append(columns,
		sampled{sqlType: "tinyint unsigned", literal: among("0", "255")}, sampled{sqlType: "int unsigned", literal: among("0", "4294967295")},
		sampled{sqlType: "year", literal: among("0", "1901", "2155")}, sampled{sqlType: "bit(1)", literal: among("0", "1")},
		sampled{sqlType: "enum('1','a,b','it''s')", literal: among("1", "2", "3")}, sampled{sqlType: "set('a','b')", literal: among("0", "1", "3")},
		sampled{sqlType: "blob", literal: bytes}, sampled{sqlType: "binary(5)", literal: bytes}, sampled{sqlType: "point", literal: among("POINT(1, 2)")},
		sampled{"bigint unsigned", among("0", "18446744073709551615"), true}, sampled{"time", among("'-838:59:59'", "'100:00:00'"), true})
}

// A roundTrip has a table of random rows, and an empty one like it.
type roundTrip struct {
	*database
	from, into string
	// compared is the list that shows every bit of each value.
	compared string
}

func newRoundTrip(db *database, columns []sampled) *roundTrip {
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("FRESHET_SEED"), "1"), 10, 64)
	check(db.t, err)
	r, from := rand.New(rand.NewPCG(seed, 0)), fmt.Sprint("sample", len(columns))
	trip, definitions, rows := &roundTrip{db, from, from + "_copy", "id"}, "", make([]string, 60)
	for i, c := range columns {
		definitions += fmt.Sprintf(", c%d %s", i, c.sqlType)
		trip.compared += fmt.Sprintf(db.pick(cmp.Or(map[string]string{"float4": ", c%d + 0e0"}[c.sqlType], ", c%d"), ", c%d::text"), i)
	}
	for n := range rows {
		values := []string{strconv.Itoa(n)}
		for _, c := range columns {
			values = append(values, among("NULL", c.literal(r), c.literal(r), c.literal(r))(r))
		}
		rows[n] = "(" + strings.Join(values, ", ") + ")"
	}
	for _, table := range []string{trip.from, trip.into} {
		db.exec("CREATE TABLE %s (id int %s PRIMARY KEY%s) %s", table,
			db.pick("AUTO_INCREMENT", "GENERATED ALWAYS AS IDENTITY"), definitions, db.pick("CHARACTER SET utf8mb4", ""))
	}
	db.exec(db.pick("SET @mode = @@sql_mode, sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO'; INSERT INTO %s VALUES %s; SET sql_mode = @mode",
		"INSERT INTO %s OVERRIDING SYSTEM VALUE VALUES %s"), from, strings.Join(rows, ", "))
	return trip
}

func (trip *roundTrip) run(dir string, importFlags, exportFlags []string) {
	trip.t.Helper()
	trip.tool("import", append([]string{"--table", trip.from, "--target-dir", dir, "-m", "2"}, importFlags...)...).start().exits(0)
	trip.back(append([]string{"--export-dir", dir}, exportFlags...)...)
}

// back exports into the empty table, compares, and empties it again.
func (trip *roundTrip) back(flags ...string) {
	trip.t.Helper()
	trip.tool("export", append([]string{"--table", trip.into}, flags...)...).start().exits(0)
	trip.requireSame(fmt.Sprint("the export with ", flags), trip.dump(trip.compared, trip.into), trip.dump(trip.compared, trip.from))
	trip.exec("DELETE FROM %s", trip.into)
}

func withinJava(columns []sampled) []sampled {
	return slices.DeleteFunc(columns, func(c sampled) bool { return c.beyondJava })
}

var (
	escapedText     = []string{"--escaped-by", `\`}
	binaryCopyTypes = regexp.MustCompile(`char|text$|bytea|bool|int$|float|date|stamp|decimal\(1`)
)

func TestImportThenExportGivesTheSameTable(t *testing.T) {
	onEach(t, eachProduct, func(t *testing.T, kind servers.Kind) {
		db := newDatabase(t, kind)
		all, java := newRoundTrip(db, allColumns(db)), newRoundTrip(db, withinJava(allColumns(db)))
		for _, flags := range [][]string{
			escapedText, {"--mysql-delimiters"}, {"--enclosed-by", `"`, "--escaped-by", `\`, "--fields-terminated-by", `\t`},
			{"--fields-terminated-by", "~", "--lines-terminated-by", ":", "--enclosed-by", "'", "--escaped-by", `\`},
			{"--fields-terminated-by", `\001`, "--optionally-enclosed-by", `"`, "--escaped-by", "n"},
		} {
			all.run(t.TempDir()+"/out", flags, flags)
		}
		if kind.IsPostgres() { // which takes these types in binary
			plain := slices.DeleteFunc(allColumns(db), func(c sampled) bool { return !binaryCopyTypes.MatchString(c.sqlType) })
			newRoundTrip(db, plain).run(t.TempDir()+"/out", escapedText, escapedText)
		}
		for _, codec := range []string{"gzip", "bzip2", "snappy", "zstd", "deflate"} {
			all.run(t.TempDir()+"/out", append([]string{"--compression-codec", codec, "--null-string", "none", "--null-non-string", `\\N`}, escapedText...),
				append([]string{"--input-null-string", "none", "--input-null-non-string", `\\N`}, escapedText...))
		}
		for _, format := range []string{"--as-sequencefile", "--as-avrodatafile", "--as-parquetfile", "--as-orcfile"} {
			java.run(t.TempDir()+"/out", []string{format}, nil)
			java.run(t.TempDir()+"/out", []string{format, "--compression-codec", "deflate"}, []string{"--update-key", "id", "--update-mode", "allowinsert"})
		}
	})
}

func TestExportFromEveryStoreAndMirror(t *testing.T) {
	onEach(t, newest, func(t *testing.T, kind servers.Kind) {
		db := newDatabase(t, kind)
		trip := newRoundTrip(db, allColumns(db))
		remote := map[bool]func(testing.TB) location{false: onHDFS, true: onS3}[kind.IsPostgres()]
		files := remote(t).address + "/rows"
		trip.run(files, escapedText, escapedText)
		trip.back(append([]string{"--export-dir", files + "/part-m-*"}, escapedText...)...)

		plain, iceberg := newTarget(db, "--tables", trip.from), newTargetAt(remote(t), db, "--tables", trip.from, "--format", "iceberg")
		folder := "/" + db.Namespace + "/" + trip.from
		plain.once()
		iceberg.once()
		trip.back("--export-dir", plain.address+folder+"/current")
		db.tool("export", "--table", trip.into, "--export-dir", plain.address+folder+"/*").start().says(1, "generations of a mirror")
		db.exec("DELETE FROM %s WHERE id = 7", trip.from)
		iceberg.once()
		trip.back("--export-dir", iceberg.address+folder)
	})
}
