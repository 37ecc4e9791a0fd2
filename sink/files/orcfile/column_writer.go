package orcfile

import (
	"bytes"
	"fmt"
	"slices"
	"unicode/utf8"

	"freshet/internal/record"
	"freshet/internal/row"
	"freshet/sink/files/layout"
)

var plainTypes = map[row.Kind]uint64{
	row.Bool: typeBoolean, row.Int32: typeInt, row.Int64: typeLong, row.Float32: typeFloat, row.Float64: typeDouble,
	row.Text: typeString, row.Binary: typeBinary, row.Decimal: typeDecimal, row.Date: typeDate, row.Timestamp: typeTimestamp,
}

// A columnWriter holds a column's streams for the open stripe.
type columnWriter struct {
	row.Type
	hiveType string
	kind     uint64
	length   int // of a char or varchar

	cells        []row.Cell
	data, second []byte // a boolean's data are bytes until the stripe ends
	stripe, file statistics
}

func newColumnWriter(t row.Type, hiveType string) columnWriter {
	c := columnWriter{Type: t, hiveType: hiveType, kind: plainTypes[t.Kind]}
	text, length := layout.TextType(hiveType)
	switch c.length = length; {
	case t.Kind == row.Int32 && hiveType == "tinyint":
		c.kind = typeByte
	case t.Kind == row.Int32 && hiveType == "smallint":
		c.kind = typeShort
	case t.Kind == row.Text && text == "char":
		c.kind = typeChar
	case t.Kind == row.Text && text == "varchar":
		c.kind = typeVarchar
	}
	return c
}

func (c *columnWriter) typeMessage() message {
	m := message{}.number(typeKind, c.kind)
	switch c.kind {
	case typeChar, typeVarchar:
		return m.number(typeLength, uint64(c.length))
	case typeDecimal:
		return m.number(typeDigits, uint64(c.Precision)).number(typeScale, uint64(c.Scale))
	}
	return m
}

// check refuses a value that Hive would cut.
func (c *columnWriter) check(v *row.Vector, column int) error {
	var fits func(i int) bool
	switch c.kind {
	case typeByte:
		fits = func(i int) bool { return v.Int32(i) == int32(int8(v.Int32(i))) }
	case typeShort:
		fits = func(i int) bool { return v.Int32(i) == int32(int16(v.Int32(i))) }
	case typeChar, typeVarchar:
		fits = func(i int) bool { return len(v.Bytes(i)) <= c.length || utf8.RuneCount(v.Bytes(i)) <= c.length }
	default:
		return nil
	}
	for i := range v.Len() {
		if !fits(i) {
			err := layout.Refuse(row.AppendText(nil, c.Type, v, i), fmt.Errorf("does not fit %s", c.hiveType), "give the column a wider type")
			return &layout.BadValue{Row: i, Column: column, Err: err}
		}
	}
	return nil
}

// scratch is the working memory that a writer's columns share.
type scratch struct {
	dense           row.Vector
	rows            []int32
	numbers, others []int64
}

// valuesOf returns a vector without its NULLs, and a char's padded as Hive stores them.
func (c *columnWriter) valuesOf(v *row.Vector, s *scratch) *row.Vector {
	if c.kind != typeChar && bytes.Count(v.Cells, []byte{row.Value}) == v.Len() {
		return v
	}
	s.rows = s.rows[:0]
	for i, cell := range v.Cells {
		if cell == row.Value {
			s.rows = append(s.rows, int32(i))
		}
	}
	s.dense.Reset()
	if s.dense.Width = v.Width; c.kind != typeChar {
		s.dense.Gather(v, s.rows)
		return &s.dense
	}
	for _, i := range s.rows {
		s.dense.Data = append(s.dense.Data, v.Bytes(int(i))...)
		for range c.length - utf8.RuneCount(v.Bytes(int(i))) {
			s.dense.Data = append(s.dense.Data, ' ')
		}
		s.dense.EndValue()
	}
	return &s.dense
}

// write adds a vector. Its timestamps are written in the zone that is so many seconds ahead of UTC.
func (c *columnWriter) write(all *row.Vector, s *scratch, ahead int64) {
	v := c.valuesOf(all, s)
	c.cells, c.stripe.nulls = append(c.cells, all.Cells...), c.stripe.nulls || v.Len() < all.Len()
	c.stripe.add(c.Kind, v)
	s.numbers = slices.Grow(s.numbers[:0], v.Len())[:v.Len()]
	switch numbers := s.numbers; c.kind {
	case typeBoolean, typeFloat, typeDouble:
		c.data = append(c.data, v.Data...)
	case typeByte:
		narrow := make([]byte, v.Len())
		for i := range narrow {
			narrow[i] = byte(v.Int32(i))
		}
		c.data = appendByteRuns(c.data, narrow)
	case typeShort, typeInt, typeLong, typeDate:
		for i := range numbers {
			numbers[i] = row.Signed(v.Data[i*v.Width:][:v.Width])
		}
		c.data = appendIntegers(c.data, numbers, true)
	case typeDecimal:
		for i := range numbers {
			high, low := record.Unscaled(v, i)
			c.data, numbers[i] = appendWide(c.data, high, low), int64(c.Scale)
		}
		c.second = appendIntegers(c.second, numbers, true)
	case typeTimestamp:
		c.writeTimestamps(v, s, ahead)
	default:
		for i := range numbers {
			numbers[i] = int64(v.Offset(i+1) - v.Offset(i))
		}
		c.data, c.second = append(c.data, v.Data...), appendIntegers(c.second, numbers, false)
	}
}

func (c *columnWriter) writeTimestamps(v *row.Vector, s *scratch, ahead int64) {
	s.others = s.others[:0]
	for i := range s.numbers {
		seconds, micros := record.Floor(v.Int64(i), 1e6)
		if seconds < ahead && micros >= 1000 {
			seconds++ // before 1970, readers take one away
		}
		s.numbers[i], s.others = seconds-epoch, append(s.others, packNanos(1000*micros))
	}
	c.data, c.second = appendIntegers(c.data, s.numbers, true), appendIntegers(c.second, s.others, false)
}

// streams gives each of the open stripe's streams to emit.
func (c *columnWriter) streams(emit func(kind uint64, raw []byte)) {
	if c.stripe.nulls {
		emit(streamPresent, appendBits(nil, c.cells, row.Value))
	}
	if c.kind == typeBoolean {
		emit(streamData, appendBits(nil, c.data, 1))
		return
	}
	emit(streamData, c.data)
	if c.kind == typeDecimal || c.kind == typeTimestamp {
		emit(streamSecondary, c.second)
	} else if c.Width() == 0 {
		emit(streamLength, c.second)
	}
}

func (c *columnWriter) endStripe() {
	c.file.merge(c.Kind, &c.stripe)
	c.cells, c.data, c.second, c.stripe = c.cells[:0], c.data[:0], c.second[:0], statistics{}
}
