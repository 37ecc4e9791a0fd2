package debezium

import (
	"encoding/binary"
	"math"

	"freshet/internal/row"
)

// A codec encodes the values of one column.
type codec struct {
	schema
	// write takes a value in a Vector's form, and reports whether the schema can hold it.
	write func(w *writer, value []byte) bool
}

// put writes a field or an array's item.
func (c *codec) put(w *writer, cell row.Cell, value []byte) {
	if cell == row.Value {
		start := len(w.out)
		if c.optional {
			w.present()
		}
		if c.write(w, value) {
			return
		}
		w.out = w.out[:start]
	}
	w.absent(&c.schema)
}

// byKind returns the codec of a column whose type in the source adds nothing to that in the mirror.
func byKind(t row.Type, c Column) codec {
	switch t.Kind {
	case row.Bool:
		return codec{schema{kind: "boolean"}, func(w *writer, b []byte) bool { w.boolean(b[0] != 0); return true }}
	case row.Int32:
		return integer(schema{kind: "int32"})
	case row.Int64:
		return integer(schema{kind: "int64"})
	case row.Float32:
		return codec{schema{kind: "float"}, func(w *writer, b []byte) bool {
			w.float(float64(math.Float32frombits(binary.LittleEndian.Uint32(b))), 32)
			return true
		}}
	case row.Float64:
		return codec{schema{kind: "double"}, func(w *writer, b []byte) bool { w.float(double(b), 64); return true }}
	case row.Decimal:
		return codec{decimal(t.Precision, t.Scale), writeDecimal}
	case row.Binary:
		return codec{schema{kind: "bytes"}, func(w *writer, b []byte) bool { w.bytes(b); return true }}
	case row.Date:
		return integer(named("int32", "time.Date"))
	case row.Timestamp:
		return timestamp(c.Scale)
	case row.Instant:
		return instant(c.Scale)
	default:
		return text(schema{kind: "string"})
	}
}

func integer(s schema) codec {
	return codec{s, func(w *writer, b []byte) bool { w.long(row.Signed(b)); return true }}
}

func text(s schema) codec {
	return codec{s, func(w *writer, b []byte) bool { w.text(b); return true }}
}

func double(b []byte) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(b)) }

// leadingNumber returns the integer that b starts with, which may have a sign, and what follows it.
func leadingNumber(b []byte) (n int64, rest []byte) {
	sign := int64(1)
	if len(b) > 0 && (b[0] == '-' || b[0] == '+') {
		if b[0] == '-' {
			sign = -1
		}
		b = b[1:]
	}
	for ; len(b) > 0 && b[0]-'0' <= 9; b = b[1:] {
		n = 10*n + int64(b[0]-'0')
	}
	return sign * n, b
}
