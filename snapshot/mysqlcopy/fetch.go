package mysqlcopy

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"freshet/internal/mysql"
	"freshet/internal/mysql/ddl"
	"freshet/internal/mysql/value"
	"freshet/internal/mysql/wire"
	"freshet/internal/row"
	"freshet/snapshot"
)

// A query asks for at most this many keys, and stops growing at about this size.
const (
	fetchKeys  = 500
	fetchBytes = 1 << 20
)

func (v *view) Fetch(ctx context.Context, keys *row.Batch, emit snapshot.Emit) error {
	columns := v.schema.Identity()[:len(keys.Vectors)]
	for next := 0; next < keys.Len(); {
		var conditions []string
		for size := 0; next < keys.Len() && len(conditions) < fetchKeys && size < fetchBytes; next++ {
			var parts []string
			for k, i := range columns {
				parts = append(parts, equals(&v.table.Columns[i], &keys.Vectors[k], next))
			}
			conditions = append(conditions, strings.Join(parts, " AND "))
			size += len(conditions[len(conditions)-1])
		}
		if err := v.read(ctx, mysql.Quote(v.name)+" WHERE "+strings.Join(conditions, " OR "), emit); err != nil {
			return err
		}
	}
	return nil
}

// equals returns the condition that a column gives the i-th cell.
func equals(c *ddl.Column, v *row.Vector, i int) string {
	name, t := wire.Identifier(c.Name), c.Mirrored()
	switch family := c.Family(); {
	case v.Cells[i] != row.Value && (t.Kind == row.Date || t.Kind == row.Timestamp || t.Kind == row.Instant):
		// A date that is not in the calendar is stored as NULL too.
		return fmt.Sprintf("IFNULL(DAY(%[1]s) NOT BETWEEN 1 AND DAY(LAST_DAY(%[1]s)), TRUE)", name)
	case v.Cells[i] != row.Value:
		return name + " IS NULL"
	case family == ddl.JSON || family == ddl.Geometry || family == ddl.Vector:
		return fmt.Sprintf("CAST(%s AS BINARY) = X'%x'", name, v.Bytes(i))
	case t.Kind == row.Binary:
		return fmt.Sprintf("%s = X'%x'", name, v.Bytes(i))
	case family == ddl.Decimal && t.Kind == row.Text && number.Match(v.Bytes(i)):
		return name + " = " + string(v.Bytes(i))
	case t.Kind == row.Text:
		return name + " = " + wire.Literal(string(v.Bytes(i)))
	}
	return name + " = " + fixedLiteral(t, v, i)
}

func fixedLiteral(t row.Type, v *row.Vector, i int) string {
	const datetime = "'2006-01-02 15:04:05.000000'"
	switch t.Kind {
	case row.Float32:
		return strconv.FormatFloat(float64(math.Float32frombits(uint32(v.Int32(i)))), 'e', -1, 64)
	case row.Float64:
		return strconv.FormatFloat(math.Float64frombits(uint64(v.Int64(i))), 'e', -1, 64)
	case row.Date:
		return time.UnixMicro(int64(v.Int32(i)) * value.Day).UTC().Format("'" + time.DateOnly + "'")
	case row.Timestamp, row.Instant:
		return time.UnixMicro(v.Int64(i)).UTC().Format(datetime)
	}
	return string(row.AppendText(nil, t, v, i))
}
