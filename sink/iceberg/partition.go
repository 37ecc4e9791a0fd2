package iceberg

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/iceberg-go"

	"freshet/internal/row"
)

const (
	secondsPerDay = 86400
	// lastDay is the day of the greatest timestamp, which stands for infinity.
	lastDay = math.MaxInt64 / (secondsPerDay * 1_000_000)
)

// partitionValue turns a table.File's Partition into what Iceberg's transform gives for its rows.
func partitionValue(s row.Schema, value []byte) any {
	if value == nil {
		return nil
	}
	source := s.Columns[s.Partition.Column].Type
	if s.Partition.Unit == row.Whole {
		return literal(source, value)
	}
	day := int32(binary.LittleEndian.Uint32(value))
	if source.Kind != row.Date {
		day = min(max(day, -lastDay-1), lastDay)
	}
	if s.Partition.Unit == row.Day {
		return iceberg.Date(day)
	}
	year, month, _ := time.Unix(int64(day)*secondsPerDay, 0).UTC().Date()
	return int32((year-1970)*12 + int(month-time.January))
}

// literal turns a value in a Vector's form into iceberg-go's.
func literal(t row.Type, value []byte) any {
	v := row.Vector{Data: value}
	switch t.Kind {
	case row.Bool:
		return value[0] != 0
	case row.Int32:
		return v.Int32(0)
	case row.Int64:
		return v.Int64(0)
	case row.Float32:
		return math.Float32frombits(uint32(v.Int32(0)))
	case row.Float64:
		return math.Float64frombits(uint64(v.Int64(0)))
	case row.Decimal:
		if t.Precision <= row.MaxShortDecimal {
			return iceberg.Decimal{Val: decimal128.FromI64(v.Int64(0)), Scale: t.Scale}
		}
		return iceberg.Decimal{Val: decimal128.New(v.Int64(1), uint64(v.Int64(0))), Scale: t.Scale}
	case row.Date:
		return iceberg.Date(v.Int32(0))
	case row.Timestamp, row.Instant:
		return iceberg.Timestamp(v.Int64(0))
	case row.Text:
		return string(value)
	default:
		return value
	}
}
