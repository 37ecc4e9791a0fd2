package textfile

import (
	"bytes"
	"encoding/base64"
	"fmt"

	"freshet/internal/fault"
	"freshet/internal/record"
	"freshet/internal/row"
	"freshet/sink/files/layout"
)

// A Decoder turns records into rows.
type Decoder struct {
	marks
	layout   layout.Layout
	tolerant bool   // of what editors do to a file
	doubled  []byte // what stands for one encloser, if that is its own escape
	columns  []columnDecoder
	records  int64

	// The record under way.
	raw       []byte
	cells     []cell
	unescaped []byte
}

type columnDecoder struct {
	parse        record.Parser
	null         []byte
	emptyIsValue bool
}

// NewDecoder returns the decoder of a layout.
func NewDecoder(l layout.Layout) *Decoder {
	d := &Decoder{marks: marksOf(l), layout: l, tolerant: !l.Verbatim}
	if d.escape != nil && bytes.Equal(d.escape, d.enclose) {
		if d.doubled = bytes.Repeat(d.escape, 2); l.Verbatim {
			d.doubled = bytes.Repeat(d.escape, 4)
		}
	}
	for i, f := range l.Fields {
		c := columnDecoder{parse: record.NewParser(f, l.Zone), null: nullText(l, f)}
		if c.emptyIsValue = isString(f) || f.Type.Kind == row.Binary; isBase64(l, i) {
			c.parse = parseBase64
		}
		d.columns = append(d.columns, c)
	}
	return d
}

// parseBase64 reads binary as Hive does, which takes any other text for the bytes themselves.
func parseBase64(v *row.Vector, text []byte) error {
	if decoded, err := base64.StdEncoding.AppendDecode(v.Data, text); err == nil {
		v.Data = decoded
		v.EndValue()
	} else {
		v.AppendBytes(text)
	}
	return nil
}

// never is a delimiter that no UTF-8 holds.
var never = []byte{0xff}

// Append adds the row of a record that something other than a delimiter has cut out.
func (d *Decoder) Append(b *row.Batch, text []byte) error {
	d.record, d.tolerant = never, false
	if n, _, err := d.split(text, true); err != nil || n < len(text) {
		return &layout.BadValue{Row: b.Len(), Column: -1, Err: layout.Damaged("a record is not delimited text")}
	}
	return d.decode(b)
}

// decode adds the row of the cells.
func (d *Decoder) decode(b *row.Batch) error {
	at := b.Len()
	if d.records++; d.records == 1 && d.tolerant && !d.layout.Hive && d.isHeader() {
		return &layout.BadValue{Row: at, Column: -1, Err: errHeader}
	}
	if len(d.cells) > len(d.columns) || len(d.cells) < len(d.columns) && !d.layout.Hive {
		return &layout.BadValue{Row: at, Column: -1, Err: d.miscount()}
	}
	if len(d.raw) == (len(d.cells)-1)*len(d.field) && d.tolerant && !d.layout.Hive && d.isNoRow() {
		return &layout.BadValue{Row: at, Column: -1, Err: errOnlyDelimiters}
	}
	encloseAll := d.layout.Delimiters.EncloseAll && d.enclose != nil
	for i := range d.cells {
		c, column, v := &d.cells[i], &d.columns[i], &b.Vectors[i]
		var err error
		switch {
		case encloseAll && !c.enclosed && len(c.value) > 0:
			err = fault.New(fmt.Sprintf("%.80q is not enclosed in %s", c.value, d.enclose), "use --input-optionally-enclosed-by")
		case d.isNull(c, column):
			v.AppendEmpty(row.Null)
		default:
			if err = column.parse(v, c.value); err != nil {
				err = d.misread(c.value, err)
			}
		}
		if err != nil {
			return &layout.BadValue{Row: at, Column: i, Err: err}
		}
	}
	for i := len(d.cells); i < len(d.columns); i++ {
		b.Vectors[i].AppendEmpty(row.Null)
	}
	return nil
}

// isNull also takes NULL's text as it is written, since \N with a backslash for the escape never means N.
func (d *Decoder) isNull(c *cell, column *columnDecoder) bool {
	return len(c.value) == 0 && !column.emptyIsValue || string(c.written) == string(column.null) ||
		string(c.value) == string(column.null) && !d.layout.Hive
}
