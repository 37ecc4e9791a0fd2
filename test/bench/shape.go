package main

import (
	"context"
	"crypto/md5"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"freshet/test/servers"
)

// table is the one table of every trial.
const table = "li"

// A shape is a kind of table. Each has the columns id, which is unique, and
// part_id, which the backlog's updates change.
type shape struct {
	name    string
	rows    int
	fixed   bool // -rows does not change them
	columns []column
	keyless bool // id has a plain index instead of a primary key
	// literal spells the id of row i in SQL, where that is not i.
	literal func(i int) string
	// backlog, if not nil, writes other changes than the usual mix.
	backlog func(*trial, context.Context) error
}

type column struct {
	name    string
	sqlType string // as PostgreSQL and DuckDB spell it
	value   string // a DuckDB expression of the row number i
}

var mainColumns = []column{
	{"id", "bigint", "i"},
	{"order_id", "bigint", "(i/4)::bigint"},
	{"part_id", "int", "hash(i)%200000"},
	{"supp_id", "int", "hash(i+1)%10000"},
	{"line_no", "int", "i%7+1"},
	{"quantity", "decimal(15,2)", "hash(i+2)%50+1"},
	{"price", "decimal(15,2)", "(hash(i+3)%10000000)/100"},
	{"discount", "decimal(15,2)", "(hash(i+4)%11)/100"},
	{"tax", "decimal(15,2)", "(hash(i+5)%9)/100"},
	{"flag", "char(1)", "['A','N','R'][(hash(i+6)%3+1)::int]"},
	{"status", "varchar(45)", "['CLOSED','COMPLETE','PENDING','PENDING_PAYMENT','PROCESSING'][(hash(i+7)%5+1)::int]"},
	{"ship_date", "date", "date '2020-01-01' + (hash(i+8)%2500)::int"},
	{"updated_at", "timestamp", "timestamp '2020-01-01' + to_seconds((hash(i+9)%200000000)::bigint)"},
	{"weight", "double precision", "(hash(i+10)%1000000)/1000.0"},
	{"mode", "varchar(10)", "['AIR','MAIL','SHIP','TRUCK','RAIL','FOB'][(hash(i+11)%6+1)::int]"},
	{"note", "varchar(100)", "if(hash(i+12)%10=0, null, left(md5(i::text)||' '||md5((i+1)::text), (10+hash(i+13)%34)::int))"},
}

var (
	uuidKey = column{"id", "uuid", "md5(i::text)"}
	// Upper and lower case sort together in the server, and apart in the mirror.
	textKey = column{"id", "varchar(40)", "if(i%2=0, upper(md5(i::text)), md5(i::text))"}
	// One id in a hundred lies far above the rest.
	skewedKey = column{"id", "bigint", "if(i%100=0, i*1000000000, i)"}
	document  = column{"body", "json", "to_json({id: i, tags: list_transform(range((5+hash(i)%20)::int), lambda j: {k: md5(i||'-'||j), v: j})})"}
	// From 0.7 to 6.6 kB, so that PostgreSQL stores most values out of line.
	longText = column{"body", "text",
		"array_to_string(list_transform(range((20+hash(i)%180)::int), lambda j: md5(i||'-'||j)), ' ')"}
)

var shapes = []shape{
	{name: "main", rows: 4_000_000, columns: mainColumns},
	{name: "narrow", rows: 4_000_000, columns: mainColumns[:3]},
	{name: "wide", rows: 200_000, columns: widened(19)[:300]},
	{name: "longtext", rows: 200_000, columns: slices.Concat(mainColumns[:3], []column{longText})},
	{name: "json", rows: 600_000, columns: slices.Concat(mainColumns[:3], []column{document})},
	keyedBy("uuid", uuidKey, func(i int) string {
		sum := md5.Sum([]byte(strconv.Itoa(i)))
		return fmt.Sprintf("'%x-%x-%x-%x-%x'", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:])
	}),
	keyedBy("collated", textKey, func(i int) string {
		return fmt.Sprintf([]string{"'%X'", "'%x'"}[i%2], md5.Sum([]byte(strconv.Itoa(i))))
	}),
	keyedBy("skewed", skewedKey, func(i int) string {
		if i%100 == 0 {
			i *= 1_000_000_000
		}
		return strconv.Itoa(i)
	}),
	{name: "keyless", rows: 4_000_000, columns: mainColumns, keyless: true},
	{name: "hot-row", rows: 4_000_000, columns: mainColumns, backlog: (*trial).writeHotRow},
	{name: "one-row-transactions", rows: 4_000_000, columns: mainColumns, backlog: (*trial).writeSingleRows},
	{name: "one-transaction", rows: 4_000_000, columns: mainColumns, backlog: (*trial).writeOneTransaction},
}

// sized returns the shape with so many rows, unless -rows is given.
func (s shape) sized(rows int) shape {
	s.rows = rows
	return s
}

// exactly returns the shape with so many rows, whatever -rows says.
func (s shape) exactly(rows int) shape {
	s.rows, s.fixed = rows, true
	return s
}

func keyedBy(name string, key column, literal func(int) string) shape {
	return shape{name: name, rows: 4_000_000, columns: slices.Concat([]column{key}, mainColumns[1:]), literal: literal}
}

// widened adds copies of the main columns, each with other values.
func widened(copies int) []column {
	columns := slices.Clone(mainColumns)
	for n := 1; n <= copies; n++ {
		for _, c := range mainColumns[1:] {
			value := strings.ReplaceAll(c.value, "hash(", fmt.Sprintf("hash(%d, ", n))
			columns = append(columns, column{c.name + strconv.Itoa(n), c.sqlType, value})
		}
	}
	return columns
}

func shapeNames() []string {
	var names []string
	for _, s := range shapes {
		names = append(names, s.name)
	}
	return names
}

func parseShapes(list string) ([]shape, error) {
	if list == "all" {
		return shapes, nil
	}
	var chosen []shape
	for name := range strings.SplitSeq(list, ",") {
		i := slices.Index(shapeNames(), name)
		if i < 0 {
			return nil, fmt.Errorf("unknown shape %q: choose from %v", name, shapeNames())
		}
		chosen = append(chosen, shapes[i])
	}
	return chosen, nil
}

func (s shape) hasRandomKey() bool { return s.columns[0] == uuidKey || s.columns[0] == textKey }

// key returns the id of row i as an SQL literal.
func (s shape) key(i int) string {
	if s.literal == nil {
		return strconv.Itoa(i)
	}
	return s.literal(i)
}

func (s shape) join(format func(column) string) string {
	parts := make([]string, len(s.columns))
	for i, c := range s.columns {
		parts[i] = format(c)
	}
	return strings.Join(parts, ", ")
}

// definitions lists the columns for CREATE TABLE in PostgreSQL or DuckDB.
func (s shape) definitions() string {
	return s.join(func(c column) string { return c.name + " " + c.sqlType })
}

// query generates the rows numbered first to last. For InnoDB, which keeps them by id anyway, the first load
// comes in that order. A heap keeps them as they come, so that random keys are copied out of order.
func (s shape) query(kind servers.Kind, first, last int) string {
	values := s.join(func(c column) string { return fmt.Sprintf("(%s)::%s AS %s", c.value, c.sqlType, c.name) })
	query := fmt.Sprintf("SELECT %s FROM range(%d, %d) t(i)", values, first, last+1)
	if s.hasRandomKey() && first == 1 && !kind.IsPostgres() {
		query += " ORDER BY lower(id::text)"
	}
	return query
}

// load returns the statements that create the table and fill it from a TSV file on the server.
func (s shape) load(kind servers.Kind, file string) []string {
	index := "PRIMARY KEY (id)"
	if !kind.IsPostgres() {
		if s.keyless {
			index = "KEY (id)"
		}
		definitions := strings.NewReplacer(" timestamp", " datetime", " uuid", " char(36)").Replace(s.definitions())
		return []string{
			fmt.Sprintf("CREATE TABLE %s (%s, %s)", table, definitions, index),
			fmt.Sprintf("LOAD DATA INFILE '%s' INTO TABLE %s", file, table),
			"ANALYZE TABLE " + table,
		}
	}
	index = fmt.Sprintf("ALTER TABLE %s ADD %s", table, index)
	if s.keyless {
		index = fmt.Sprintf("CREATE INDEX ON %s (id); ALTER TABLE %[1]s REPLICA IDENTITY FULL", table)
	}
	definitions := strings.NewReplacer("id "+textKey.sqlType, "id "+textKey.sqlType+` COLLATE "und-x-icu"`, " json", " jsonb").Replace(s.definitions())
	return []string{
		fmt.Sprintf("CREATE TABLE %s (%s); COPY %[1]s FROM '%[3]s' (FREEZE)", table, definitions, file),
		index,
		"VACUUM ANALYZE " + table,
	}
}
