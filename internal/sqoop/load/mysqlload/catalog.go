// Package mysqlload exports to MySQL and MariaDB.
package mysqlload

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"freshet/internal/fault"
	"freshet/internal/mysql/wire"
	"freshet/internal/record"
	"freshet/internal/row"
	"freshet/internal/sqoop/database"
	"freshet/internal/sqoop/load"
)

// Target is a server, reached through one session, which the caller closes.
type Target struct{ conn *wire.Conn }

// strict keeps those of the session's modes that say which dates the owner allows. Without NO_AUTO_VALUE_ON_ZERO a key
// of 0 would become another.
const strict = `SET sql_notes = 1, sql_safe_updates = 0, completion_type = 0, net_read_timeout = 86400, wait_timeout = 86400,
	sql_mode = CONCAT_WS(',', 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,ERROR_FOR_DIVISION_BY_ZERO',
		IF(FIND_IN_SET('NO_ZERO_DATE', @@sql_mode), 'NO_ZERO_DATE', NULL),
		IF(FIND_IN_SET('NO_ZERO_IN_DATE', @@sql_mode), 'NO_ZERO_IN_DATE', NULL))`

// New takes a session over.
func New(ctx context.Context, conn *wire.Conn) (*Target, error) {
	return &Target{conn}, conn.Exec(ctx, strict, "SET autocommit = 0")
}

// typeColumns are what information_schema says alike of a column and of a parameter, before the whole type.
const typeColumns = "DATA_TYPE, CHARACTER_MAXIMUM_LENGTH, NUMERIC_SCALE, DATETIME_PRECISION"

func whereTable(name row.Name) string {
	return fmt.Sprintf("WHERE TABLE_SCHEMA = %s AND TABLE_NAME = %s", wire.Literal(name.Namespace), wire.Literal(name.Table))
}

// Inspect implements load.Target.
func (t *Target) Inspect(ctx context.Context, table database.Table, fields []record.Field) (load.Table, error) {
	return Inspect(ctx, func(ctx context.Context, query string) ([][]string, error) {
		result, err := t.conn.Query(ctx, query)
		return result.Rows, err
	}, table, fields)
}

// Inspect is Target's, for any way to ask the server.
func Inspect(ctx context.Context, ask func(context.Context, string) ([][]string, error), table database.Table, fields []record.Field) (load.Table, error) {
	found := load.Table{Name: table.Name, SQL: table.SQL}
	columns, err := ask(ctx, "SELECT "+typeColumns+", COLUMN_TYPE, COLUMN_NAME, IS_NULLABLE, EXTRA "+
		"FROM information_schema.COLUMNS "+whereTable(table.Name))
	if err != nil {
		return found, err
	}
	for _, f := range fields {
		i := slices.IndexFunc(columns, func(r []string) bool { return r[5] == f.Name })
		if i < 0 {
			return found, fmt.Errorf("the column %s of %s has just been dropped", f.Name, table.SQL)
		}
		r := columns[i]
		c := limited(f, r)
		c.Instant, c.Generated = r[0] == "timestamp", isGenerated(r[7])
		c.Required = c.Instant && r[6] == "NO"
		found.Columns = append(found.Columns, c)
	}
	engine, err := ask(ctx, "SELECT ENGINE FROM information_schema.TABLES "+whereTable(table.Name)+
		" AND ENGINE IN (SELECT ENGINE FROM information_schema.ENGINES WHERE TRANSACTIONS = 'NO')")
	found.NoRollback = strings.Join(slices.Concat(engine...), "")
	return found, err
}

func isGenerated(extra string) bool { return strings.Contains(extra, " GENERATED") }

// limited gives a field the limits in a row that begins with typeColumns.
func limited(f record.Field, r []string) load.Column {
	length, _ := strconv.Atoi(r[1])
	f.Declared = r[4]
	c := load.Column{Field: f}
	switch r[0] {
	case "char", "varchar":
		c.Length = length
	case "binary":
		c.Bytes, c.Padded = length, true
	case "enum", "set":
		c.Labels, c.Many = labels(r[4]), r[0] == "set"
	case "json":
		c.Doubles = true
	case "year":
		c.Year = true
	case "decimal", "float", "double", "time", "datetime", "timestamp":
		if digits, err := strconv.Atoi(cmp.Or(r[3], r[2])); err == nil && f.Type.Kind != row.Decimal {
			c.Fraction = &digits
		}
	}
	return c
}

var (
	labelPattern = regexp.MustCompile(`(?s)'((?:[^']|'')*)'`)
	unescaper    = strings.NewReplacer(`''`, `'`, `\\`, `\`, `\n`, "\n", `\r`, "\r", `\0`, "\x00")
)

// labels returns those of an ENUM or a SET, unless the catalog may have garbled one: it shows an emoji as "?".
func labels(declared string) (list []string) {
	if strings.Contains(declared, "?") {
		return nil
	}
	for _, match := range labelPattern.FindAllStringSubmatch(declared, -1) {
		list = append(list, unescaper.Replace(match[1]))
	}
	return list
}

var classes = map[string]record.Java{
	"tinyint": record.Long, "smallint": record.Long, "mediumint": record.Long, "int": record.Long, "bigint": record.Decimal,
	"year": record.Integer, "decimal": record.Decimal, "float": record.Float, "double": record.Double, "bit": record.Boolean,
	"date": record.Date, "time": record.Time, "datetime": record.Timestamp, "timestamp": record.Timestamp,
	"binary": record.Bytes, "varbinary": record.Bytes, "tinyblob": record.Bytes, "blob": record.Blob, "mediumblob": record.Blob,
	"longblob": record.Blob,
}

// Procedure implements load.Target.
func (t *Target) Procedure(ctx context.Context, name string) (load.Table, error) {
	parts, schema := strings.SplitN(name, ".", 2), "DATABASE()"
	if len(parts) == 2 {
		schema = wire.Literal(parts[0])
	}
	found := load.Table{Name: row.Name{Table: parts[len(parts)-1]}, SQL: wire.Identifier(parts...)}
	parameters, err := t.conn.Query(ctx, fmt.Sprintf("SELECT %s, DTD_IDENTIFIER, PARAMETER_NAME FROM information_schema.PARAMETERS "+
		"WHERE SPECIFIC_SCHEMA = %s AND SPECIFIC_NAME = %s AND ROUTINE_TYPE = 'PROCEDURE' ORDER BY ORDINAL_POSITION",
		typeColumns, schema, wire.Literal(found.Name.Table)))
	if err == nil && len(parameters.Rows) == 0 {
		err = fault.New(fmt.Sprintf("there is no procedure %s with parameters that this user may call", found.SQL),
			"correct --call, or GRANT EXECUTE ON PROCEDURE "+found.SQL)
	}
	if err != nil {
		return found, err
	}
	for _, r := range parameters.Rows {
		found.Columns = append(found.Columns, parameter(r))
	}
	return found, nil
}

func parameter(r []string) load.Column {
	class := classes[r[0]]
	if r[4] == "tinyint(1)" {
		class = record.Boolean
	}
	fields, _ := record.Rules{}.Fields([]record.Field{{Column: row.Column{Name: r[5]}, Java: class}}) // only a Map can fail
	if r[0] == "bigint" {                                                                             // which may be unsigned
		fields[0].Type = row.Type{Kind: row.Decimal, Precision: 20}
	}
	return limited(fields[0], r)
}

// indexes are a table's: the columns of the unique ones by name, and the names of those that are no B-trees.
type indexes struct {
	unique map[string][]string
	// parts spells what each unique one compares, which may be prefixes. It lacks those that have an expression.
	parts   map[string][]string
	special []string
}

func (t *Target) indexes(ctx context.Context, name row.Name) (indexes, error) {
	found := indexes{unique: map[string][]string{}, parts: map[string][]string{}}
	result, err := t.conn.Query(ctx, "SELECT INDEX_NAME, COLUMN_NAME, NON_UNIQUE, INDEX_TYPE, SUB_PART FROM information_schema.STATISTICS "+
		whereTable(name)+" ORDER BY INDEX_NAME, SEQ_IN_INDEX")
	for _, r := range result.Rows {
		if r[2] == "0" {
			part := wire.Identifier(r[1])
			if r[4] != "" {
				part = "LEFT(" + part + ", " + r[4] + ")"
			}
			found.unique[r[0]], found.parts[r[0]] = append(found.unique[r[0]], r[1]), append(found.parts[r[0]], part)
		} else if r[3] == "FULLTEXT" || r[3] == "SPATIAL" {
			found.special = slices.Compact(append(found.special, r[0]))
		}
	}
	maps.DeleteFunc(found.parts, func(index string, _ []string) bool { return slices.Contains(found.unique[index], "") })
	return found, err
}
