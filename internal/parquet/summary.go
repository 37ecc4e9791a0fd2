package parquet

import (
	"bytes"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"freshet/internal/row"
)

// A Summary is what a file's footer says of one column, over all row groups.
type Summary struct {
	ID           int
	Bytes, Nulls int64
	// Float is set for floating-point numbers, which have bounds only if none is NaN.
	Float bool
	// No value is below Lower or above Upper. Both are nil where that is not
	// known. They are PLAIN values with no length before them, except that a
	// decimal is big-endian two's complement in the fewest bytes.
	Lower, Upper []byte
}

// Summaries describes each of the file's columns.
func (f *File) Summaries() []Summary {
	summaries := make([]Summary, len(f.meta.Schema)-1)
	for i := range summaries {
		summaries[i] = f.summary(i)
	}
	return summaries
}

// GroupOffsets returns where each row group starts.
func (f *File) GroupOffsets() []int64 {
	offsets := make([]int64, f.Groups())
	for i, g := range f.meta.RowGroups {
		offsets[i] = g.FileOffset
	}
	return offsets
}

func (f *File) summary(column int) Summary {
	e := f.element(column)
	s := Summary{ID: int(e.FieldID), Float: e.Type.V == format.Float || e.Type.V == format.Double}
	compare, bounded := comparisons[e.Type.V]
	var limits [][]byte
	for _, g := range f.meta.RowGroups {
		chunk := &g.Columns[column].MetaData
		s.Bytes, s.Nulls = s.Bytes+chunk.TotalCompressedSize, s.Nulls+chunk.Statistics.NullCount
		if chunk.Statistics.NullCount < g.NumRows {
			bounded = bounded && chunk.Statistics.MinValue != nil && chunk.Statistics.MaxValue != nil
			limits = append(limits, chunk.Statistics.MinValue, chunk.Statistics.MaxValue)
		}
	}
	if bounded && len(limits) > 0 {
		s.Lower, s.Upper = portable(e, slices.MinFunc(limits, compare)), portable(e, slices.MaxFunc(limits, compare))
	}
	return s
}

// comparisons order the values of each physical type that has bounds.
var comparisons = map[format.Type]func(a, b []byte) int{
	format.Boolean: boolOrder.compare, format.Int32: int32Order.compare, format.Int64: int64Order.compare,
	format.Float: float32Order.compare, format.Double: float64Order.compare, format.ByteArray: binaryOrder.compare,
	format.FixedLenByteArray: compareSigned,
}

// compareSigned compares big-endian two's complement numbers of one size.
func compareSigned(a, b []byte) int {
	if a[0] != b[0] {
		return int(int8(a[0])) - int(int8(b[0]))
	}
	return bytes.Compare(a, b)
}

// portable returns a bound in the form that Summary describes.
func portable(e *format.SchemaElement, bound []byte) []byte {
	bound = bytes.Clone(bound)
	if _, decimal := e.LogicalType.Value.(*format.DecimalType); !decimal {
		return bound
	}
	if e.Type.V != format.FixedLenByteArray {
		slices.Reverse(bound)
	}
	return row.Shortest(bound)
}
