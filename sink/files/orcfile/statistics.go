package orcfile

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"

	"google.golang.org/protobuf/encoding/protowire"

	"freshet/internal/record"
	"freshet/internal/row"
)

// maxBound is the longest text that is kept as a bound, as in Java's writer.
const maxBound = 1024

// statistics describe a column in a stripe or a file.
type statistics struct {
	values      uint64
	nulls       bool
	least, most []byte // in a vector's form, and a text's cut behind maxBound
	bounded     bool
	total       int64 // the trues, or the bytes
	sum         float64
}

func float(value []byte) float64 {
	if len(value) == 4 {
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(value)))
	}
	return math.Float64frombits(binary.LittleEndian.Uint64(value))
}

func compare(kind row.Kind, a, b []byte) int {
	switch {
	case kind == row.Text:
		return bytes.Compare(a, b)
	case kind == row.Float32 || kind == row.Float64:
		return cmp.Compare(float(a), float(b))
	case len(a) == 16:
		return cmp.Or(cmp.Compare(row.Signed(a[8:]), row.Signed(b[8:])), cmp.Compare(uint64(row.Signed(a)), uint64(row.Signed(b))))
	default:
		return cmp.Compare(row.Signed(a), row.Signed(b))
	}
}

func (s *statistics) bound(kind row.Kind, value []byte) {
	if !s.bounded || compare(kind, value, s.least) < 0 {
		s.least = append(s.least[:0], value[:min(len(value), maxBound+1)]...)
	}
	if !s.bounded || compare(kind, value, s.most) > 0 {
		s.most = append(s.most[:0], value[:min(len(value), maxBound+1)]...)
	}
	s.bounded = true
}

// add counts a vector that has no NULLs.
func (s *statistics) add(kind row.Kind, v *row.Vector) {
	s.values += uint64(v.Len())
	switch {
	case v.Len() == 0:
	case kind == row.Bool:
		s.total += int64(bytes.Count(v.Data, []byte{1}))
	case kind == row.Binary:
		s.total += int64(len(v.Data))
	default:
		s.total += int64(len(v.Data))
		least, most := s.extremes(kind, v)
		s.bound(kind, v.Bytes(least))
		s.bound(kind, v.Bytes(most))
	}
}

func (s *statistics) extremes(kind row.Kind, v *row.Vector) (least, most int) {
	switch {
	case kind == row.Float32 || kind == row.Float64:
		return extremes(v.Len(), func(i int) float64 {
			x := float(v.Bytes(i))
			s.sum += x
			return x
		})
	case v.Width == 4:
		return extremes(v.Len(), v.Int32)
	case v.Width == 8:
		return extremes(v.Len(), v.Int64)
	}
	low, high := v.Bytes(0), v.Bytes(0)
	for i := range v.Len() {
		switch value := v.Bytes(i); {
		case kind == row.Text && len(value) > 0 && len(low) > 0 && value[0] > low[0] && value[0] < high[0]:
		case compare(kind, value, low) < 0:
			least, low = i, value
		case compare(kind, value, high) > 0:
			most, high = i, value
		}
	}
	return least, most
}

func extremes[T cmp.Ordered](n int, value func(int) T) (least, most int) {
	var low, high T
	for i := range n {
		x := value(i)
		if i == 0 || x < low {
			least, low = i, x
		}
		if i == 0 || x > high {
			most, high = i, x
		}
	}
	return least, most
}

func (s *statistics) merge(kind row.Kind, part *statistics) {
	s.values, s.nulls, s.total, s.sum = s.values+part.values, s.nulls || part.nulls, s.total+part.total, s.sum+part.sum
	if part.bounded {
		s.bound(kind, part.least)
		s.bound(kind, part.most)
	}
}

// message returns the ColumnStatistics. Bounds that could mislead a reader are left out.
func (s *statistics) message(t row.Type) message {
	m := message{}.number(1, s.values)
	switch t.Kind {
	case row.Bool:
		m = m.bytes(5, message{}.bytes(1, protowire.AppendVarint(nil, uint64(s.total))))
	case row.Binary:
		m = m.bytes(8, message{}.signed(1, s.total))
	default:
		if s.bounded && len(s.least) <= maxBound && len(s.most) <= maxBound && !math.IsNaN(s.sum) {
			m = m.bytes(s.bounds(t))
		}
	}
	return m.number(10, protowire.EncodeBool(s.nulls))
}

func (s *statistics) bounds(t row.Type) (field protowire.Number, m message) {
	switch t.Kind {
	case row.Float32, row.Float64:
		for i, x := range []float64{float(s.least), float(s.most), s.sum} {
			m = protowire.AppendFixed64(protowire.AppendTag(m, protowire.Number(i+1), protowire.Fixed64Type), math.Float64bits(x))
		}
		return 3, m
	case row.Text:
		return 4, m.bytes(1, s.least).bytes(2, s.most).signed(3, s.total)
	case row.Decimal:
		text := func(value []byte) []byte {
			return record.AppendDecimal(nil, &row.Vector{Width: len(value), Data: value}, 0, t.Scale)
		}
		return 6, m.bytes(1, text(s.least)).bytes(2, text(s.most))
	case row.Date:
		return 7, m.signed(1, row.Signed(s.least)).signed(2, row.Signed(s.most))
	case row.Timestamp:
		least, leastMicros := record.Floor(row.Signed(s.least), 1000)
		most, mostMicros := record.Floor(row.Signed(s.most), 1000)
		return 9, m.signed(3, least).signed(4, most).number(5, uint64(1000*leastMicros+1)).number(6, uint64(1000*mostMicros+1))
	default:
		return 2, m.signed(1, row.Signed(s.least)).signed(2, row.Signed(s.most))
	}
}
