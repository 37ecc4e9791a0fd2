package mysqlcopy

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	gomysql "github.com/go-mysql-org/go-mysql/mysql"

	"freshet/internal/mysql"
	"freshet/internal/mysql/ddl"
	"freshet/internal/mysql/value"
	"freshet/internal/mysql/wire"
	"freshet/internal/row"
	"freshet/snapshot"
)

// resultTypes names the types of a result that are not strings.
var resultTypes = map[byte]string{
	gomysql.MYSQL_TYPE_TINY: "tinyint", gomysql.MYSQL_TYPE_SHORT: "smallint", gomysql.MYSQL_TYPE_INT24: "mediumint",
	gomysql.MYSQL_TYPE_LONG: "int", gomysql.MYSQL_TYPE_LONGLONG: "bigint",
	gomysql.MYSQL_TYPE_FLOAT: "float", gomysql.MYSQL_TYPE_DOUBLE: "double", gomysql.MYSQL_TYPE_NEWDECIMAL: "decimal",
	gomysql.MYSQL_TYPE_BIT: "bit", gomysql.MYSQL_TYPE_YEAR: "year", gomysql.MYSQL_TYPE_DATE: "date",
	gomysql.MYSQL_TYPE_TIME: "time", gomysql.MYSQL_TYPE_DATETIME: "datetime", gomysql.MYSQL_TYPE_TIMESTAMP: "timestamp",
	gomysql.MYSQL_TYPE_JSON: "json", gomysql.MYSQL_TYPE_GEOMETRY: "geometry", gomysql.MYSQL_TYPE_VECTOR: "vector",
	gomysql.MYSQL_TYPE_NULL: "varchar",
}

// ResultColumn defines a column of a result whose text comes in utf8mb4.
func ResultColumn(f wire.Field) *ddl.Column {
	const maxScale, maxDigits = 30, 65
	c := &ddl.Column{Name: f.Name, Type: resultTypes[f.Type]}
	unsigned := f.Flags&gomysql.UNSIGNED_FLAG != 0
	switch c.Family() {
	case ddl.Unknown:
		defineString(c, f)
	case ddl.Integer:
		c.Length, c.Unsigned, c.Zerofill = f.Length, unsigned, f.Flags&gomysql.ZEROFILL_FLAG != 0
	case ddl.Float:
		if f.Decimals <= maxScale {
			c.Length, c.Scale = f.Length, f.Decimals
		}
	case ddl.Bit:
		c.Length = f.Length
	case ddl.Time, ddl.Datetime, ddl.Timestamp:
		c.Scale = min(f.Decimals, 6)
	case ddl.Decimal:
		if c.Length, c.Scale, c.Unsigned = f.Length-min(f.Decimals, 1), f.Decimals, unsigned; !unsigned {
			c.Length--
		}
		if c.Length = max(c.Length, c.Scale, 1); c.Scale > maxScale { // each value has a scale of its own
			c.Length, c.Scale = maxDigits, maxScale
		}
	}
	return c
}

func defineString(c *ddl.Column, f wire.Field) {
	const binaryCollation = 63
	names := [...]string{"char", "varchar", "text"}
	if c.Charset, c.Length = "utf8mb4", f.Length/4; f.Collation == binaryCollation {
		c.Charset, c.Length, names = ddl.Binary, f.Length, [...]string{"binary", "varbinary", "blob"}
	}
	switch {
	case f.Flags&gomysql.ENUM_FLAG != 0:
		c.Type = "enum"
	case f.Flags&gomysql.SET_FLAG != 0:
		c.Type = "set"
	case f.Type == gomysql.MYSQL_TYPE_STRING:
		c.Type = names[0]
	case f.Type < gomysql.MYSQL_TYPE_TINY_BLOB || f.Type > gomysql.MYSQL_TYPE_BLOB:
		c.Type = names[1]
	default:
		size, _ := slices.BinarySearch([]int{1<<8 - 1, 1<<16 - 1, 1<<24 - 1}, c.Length)
		c.Type, c.Length = []string{"tiny", "", "medium", "long"}[size]+names[2], 0
	}
}

// Query emits the rows of any query, whose text comes in utf8mb4, as the columns that its ResultColumns gave.
func Query(ctx context.Context, c *mysql.Conn, query string, columns []row.Column, emit snapshot.Emit) error {
	out := newBatcher(columns, nil, nil, emit)
	err := c.Stream(ctx, query, func(found []wire.Field) (err error) {
		out.fields, err = resultFields(found, columns)
		return err
	}, out.add)
	if err == nil && out.batch.Len() > 0 {
		err = out.flush()
	}
	return err
}

// resultFields allows for a temporary table, through which a column may come in another width than was described.
func resultFields(found []wire.Field, columns []row.Column) ([]field, error) {
	if len(found) != len(columns) {
		return nil, snapshot.ErrChanged
	}
	fields := make([]field, len(found))
	for i, f := range found {
		c, want := ResultColumn(f), columns[i].Type
		switch have := c.Mirrored(); {
		case c.Family() == ddl.Decimal && want.Kind == row.Decimal:
			fields[i] = field{0, scaled(want.Scale)}
		case have == want, have.Kind == row.Instant && want.Kind == row.Timestamp, c.Family() == ddl.Decimal && want.Kind == row.Text:
			fields[i] = newField(c, value.Unicode(c.Charset), false)
		case c.Family() == ddl.Integer && slices.Contains([]row.Kind{row.Bool, row.Int32, row.Int64}, want.Kind):
			fields[i] = resized(wireSize(f.Type), c.Unsigned)
		default:
			return nil, fmt.Errorf("column %s was described as %s, and came as %s: %w", c.Name, want, have, snapshot.ErrChanged)
		}
	}
	return fields, nil
}

// scaled reads decimals that an expression may give with fewer fractional digits than it declares.
func scaled(scale int) func(*row.Vector, []byte) bool {
	return func(v *row.Vector, b []byte) bool {
		if point := len(b) - 1 - scale; point >= 0 && b[point] == '.' || scale == 0 && bytes.IndexByte(b, '.') < 0 {
			return value.AppendDecimal(v, b)
		}
		_, fraction, _ := bytes.Cut(b, []byte("."))
		return len(fraction) <= scale && value.AppendDecimal(v, slices.Concat(b, bytes.Repeat([]byte("0"), scale-len(fraction))))
	}
}
