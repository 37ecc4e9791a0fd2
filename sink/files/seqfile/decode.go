package seqfile

import (
	"encoding/binary"
	"io"

	"freshet/internal/fault"
	"freshet/internal/record"
	"freshet/internal/row"
	"freshet/sink/files/layout"
)

var errMisfit = fault.New("the record does not fit the columns, and a SequenceFile does not say what its own are",
	"give the --columns and --map-column-java that it was imported with")

// A cursor reads bytes in memory. Past their end it gives zeros, and is bad.
type cursor struct {
	data []byte
	bad  bool
}

func (c *cursor) take(n int64) []byte {
	if n > int64(len(c.data)) {
		c.bad = true
		return make([]byte, 8)
	}
	taken := c.data[:n]
	c.data = c.data[n:]
	return taken
}

func (c *cursor) ReadByte() (byte, error) {
	if b := c.take(1)[0]; !c.bad {
		return b, nil
	}
	return 0, io.EOF
}

func (c *cursor) uint32() uint32 { return binary.BigEndian.Uint32(c.take(4)) }
func (c *cursor) uint64() uint64 { return binary.BigEndian.Uint64(c.take(8)) }

func (c *cursor) bool() bool {
	b := c.take(1)[0]
	c.bad = c.bad || b > 1
	return b == 1
}

func (c *cursor) length() int64 {
	n, err := readVint(c)
	c.bad = c.bad || err != nil
	return n
}

func (c *cursor) text() []byte { return c.take(c.length()) }

// value adds a value of a class to the vector that stores it.
func (c *cursor) value(class record.Java, v *row.Vector) error {
	switch class {
	case record.Boolean:
		v.AppendBool(c.bool())
	case record.Integer, record.Float:
		v.Append32(c.uint32())
	case record.String:
		v.AppendBytes(c.text())
	case record.Timestamp:
		return c.timestamp(v)
	case record.Decimal:
		c.decimal(v)
	case record.Bytes, record.Blob:
		if class == record.Blob && c.bool() {
			return fault.New("the value lies outside the file, under _lob", "import the table again: Freshet keeps large values inline")
		}
		v.AppendBytes(c.take(int64(c.uint32())))
	default:
		v.Append64(c.uint64())
	}
	return nil
}

func (c *cursor) timestamp(v *row.Vector) error {
	seconds, millis := record.Floor(int64(c.uint64()), 1000)
	nanos := int64(c.uint32())
	whole, err := layout.Micros(seconds, 1e9)
	if err != nil || nanos/1e6 != millis {
		return errMisfit
	}
	fraction, err := layout.Micros(nanos, 1)
	v.Append64(uint64(whole + fraction))
	return err
}

// decimal adds the digits and an exponent, which the cast to the field's type checks.
func (c *cursor) decimal(v *row.Vector) {
	scale := int64(int32(c.uint32()))
	if c.bool() {
		v.Data = record.AppendInt(v.Data, int64(c.uint64()))
	} else {
		v.Data = append(v.Data, c.text()...)
	}
	v.Data = record.AppendInt(append(v.Data, 'E'), -scale)
	v.EndValue()
}

// record adds the row of a record of the classes.
func (c *cursor) record(b *row.Batch, classes []record.Java) error {
	at := b.Len()
	for i, class := range classes {
		var err error
		if v := &b.Vectors[i]; c.bool() {
			v.AppendEmpty(row.Null)
		} else {
			err = c.value(class, v)
		}
		if c.bad {
			err = errMisfit
		}
		if err != nil {
			return &layout.BadValue{Row: at, Column: i, Err: err}
		}
	}
	if len(c.data) > 0 {
		return &layout.BadValue{Row: at, Column: -1, Err: errMisfit}
	}
	return nil
}
