package parquetfile

import (
	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"freshet/internal/record"
	"freshet/internal/row"
	"freshet/sink/files/layout"
)

// An adder adds a value, given in its physical type's plain form, to v.
type adder func(v *row.Vector, value []byte) error

var (
	millis, micros = format.TimeUnit{Value: &format.MilliSeconds{}}, format.TimeUnit{Value: &format.MicroSeconds{}}
	// converted has the logical type that each of the older annotations stands for.
	converted = map[deprecated.ConvertedType]format.LogicalTypeValue{
		deprecated.UTF8: &format.StringType{}, deprecated.Enum: &format.StringType{}, deprecated.Json: &format.StringType{},
		deprecated.Date:            &format.DateType{},
		deprecated.TimeMillis:      &format.TimeType{Unit: millis},
		deprecated.TimeMicros:      &format.TimeType{Unit: micros},
		deprecated.TimestampMillis: &format.TimestampType{IsAdjustedToUTC: true, Unit: millis},
		deprecated.TimestampMicros: &format.TimestampType{IsAdjustedToUTC: true, Unit: micros},
		deprecated.Uint32:          &format.IntType{BitWidth: 32},
		deprecated.Uint64:          &format.IntType{BitWidth: 64},
		deprecated.Interval:        &format.ListType{}, // which no vector holds either
	}
	physicalKinds = map[format.Type]row.Kind{
		format.Boolean: row.Bool, format.Int32: row.Int32, format.Int64: row.Int64, format.Float: row.Float32,
		format.Double: row.Float64, format.ByteArray: row.Binary, format.FixedLenByteArray: row.Binary,
	}
)

func logicalOf(e *format.SchemaElement) format.LogicalTypeValue {
	switch {
	case e.LogicalType.Value != nil || !e.ConvertedType.Valid:
		return e.LogicalType.Value
	case e.ConvertedType.V == deprecated.Decimal:
		return &format.DecimalType{Precision: e.Precision.V, Scale: e.Scale.V}
	default:
		return converted[e.ConvertedType.V]
	}
}

// fieldOf returns the field that holds a column. Its dates may be in Java's old calendar.
func fieldOf(e *format.SchemaElement, julian bool) (record.Field, adder) {
	of := func(kind row.Kind) record.Field { return layout.Field(e.Name, row.Type{Kind: kind}) }
	kind := physicalKinds[e.Type.V]
	integer := kind == row.Int32 || kind == row.Int64
	if !e.Type.Valid || e.NumChildren.V != 0 || e.RepetitionType.V == format.Repeated {
		return of(""), nil
	}
	if e.Type.V == format.Int96 {
		return of(row.Instant), timeAdder(int96, julian)
	}
	switch t := logicalOf(e).(type) {
	case nil, *format.NullType, *format.BsonType:
		return of(kind), addAsIs
	case *format.StringType, *format.EnumType, *format.JsonType:
		if kind == row.Binary {
			return of(row.Text), addAsIs
		}
	case *format.UUIDType:
		if e.Type.V == format.FixedLenByteArray && e.TypeLength.V == 16 {
			return of(row.Text), addUUID
		}
	case *format.IntType:
		if !t.IsSigned && t.BitWidth == 32 && kind == row.Int32 {
			return of(row.Int64), addUnsigned
		} else if !t.IsSigned && kind == row.Int64 {
			return layout.DecimalField(e.Name, 20, 0), addUnsigned
		}
		return of(kind), addAsIs
	case *format.DecimalType:
		if f := layout.DecimalField(e.Name, int(t.Precision), int(t.Scale)); integer {
			return f, addShortDecimal
		} else if kind == row.Binary {
			return f, record.AppendBigEndian
		}
	case *format.DateType:
		if kind == row.Int32 && julian {
			return of(row.Date), addJulianDate
		} else if kind == row.Int32 {
			return of(row.Date), addAsIs
		}
	case *format.TimeType:
		if integer {
			return layout.TimeField(e.Name), timeAdder(counted(t.Unit), false)
		}
	case *format.TimestampType:
		if integer && t.IsAdjustedToUTC {
			return of(row.Instant), timeAdder(counted(t.Unit), julian)
		} else if integer {
			return of(row.Timestamp), timeAdder(counted(t.Unit), false)
		}
	}
	return of(""), nil
}

func addAsIs(v *row.Vector, value []byte) error {
	if v.Data = append(v.Data, value...); v.Width == 0 {
		v.EndValue()
	} else {
		v.Cells = append(v.Cells, row.Value)
	}
	return nil
}

func addUUID(v *row.Vector, value []byte) error { return addAsIs(v, []byte(uuid.UUID(value).String())) }

// addUnsigned adds a number to a vector that is twice as wide.
func addUnsigned(v *row.Vector, value []byte) error {
	v.Data = append(v.Data, value...)
	return addAsIs(v, make([]byte, len(value), 8))
}

func addShortDecimal(v *row.Vector, value []byte) error {
	record.AppendUnscaled(v, uint64(row.Signed(value)>>63), uint64(row.Signed(value)))
	return nil
}

func addJulianDate(v *row.Vector, value []byte) error {
	v.Append32(uint32(record.FromJulian(row.Signed(value))))
	return nil
}

func counted(unit format.TimeUnit) func([]byte) (int64, error) {
	nanos := int64(1)
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		nanos = 1e6
	case *format.MicroSeconds:
		nanos = 1e3
	}
	return func(value []byte) (int64, error) { return layout.Micros(row.Signed(value), nanos) }
}

// int96 returns the microseconds of the nanoseconds within a day, and that day's Julian number.
func int96(value []byte) (int64, error) {
	const julianEpoch, microsPerDay = 2440588, 86_400_000_000
	within, err := layout.Micros(row.Signed(value[:8]), 1)
	return (row.Signed(value[8:])-julianEpoch)*microsPerDay + within, err
}

func timeAdder(microsOf func([]byte) (int64, error), julian bool) adder {
	return func(v *row.Vector, value []byte) error {
		micros, err := microsOf(value)
		switch {
		case err != nil:
			return err
		case v.Width == 0:
			return record.AppendTimeValue(v, micros)
		case julian:
			micros = record.FromJulianMicros(micros)
		}
		v.Append64(uint64(micros))
		return nil
	}
}
