package files

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"freshet/internal/fault"
	"freshet/internal/record"
	"freshet/internal/row"
	"freshet/sink/files/cast"
	"freshet/sink/files/layout"
	"freshet/sink/files/seqfile"
	"freshet/sink/files/textfile"
)

// A Reader reads one file. After an error it is of no use.
type Reader struct {
	name   string
	fields []record.Field
	read   func(b *row.Batch) error
	text   *textfile.Reader // nil for other formats

	stored  *row.Batch // in the file's types
	places  []int      // which field each of its vectors is
	caster  *cast.Caster
	batch   *row.Batch
	earlier int64 // rows before the last batch
}

// Open starts to read a file of any format as the layout's fields. Those of text and of a SequenceFile match by
// position, and the others as in Match.
func Open(name string, src Source, l Layout) (*Reader, error) {
	r := &Reader{name: name, fields: l.Fields, batch: row.NewBatch(record.Columns(l.Fields))}
	if err := checkFields(l.Fields); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if err := r.open(src, l); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return r, nil
}

func (r *Reader) open(src Source, l Layout) error {
	found, err := detect(r.name, src)
	switch {
	case err != nil:
		return err
	case found.Format == record.Text:
		text, err := found.Codec.NewReader(stream(src, streamBytes))
		if err != nil {
			return layout.NoEOF(err)
		}
		if r.text, err = textfile.NewReader(r.name, text, l); err == nil {
			r.start(r.text.Read, l.Fields, l)
		}
		return err
	case found.Format == record.Sequence:
		records, err := seqfile.NewReader(stream(src, streamBytes), l)
		if err == nil {
			r.start(records.Read, seqfile.Stored(records.Layout), l)
		}
		return err
	}
	table, err := openTable(found.Format, src, streamBytes)
	if err != nil {
		return err
	}
	return r.choose(table, l)
}

// start reads batches of the stored fields, which stand for those of l.
func (r *Reader) start(read func(*row.Batch) error, stored []record.Field, l Layout) {
	for i := len(r.places); i < len(stored); i++ {
		r.places = append(r.places, i)
	}
	r.read, r.stored, r.caster = read, row.NewBatch(record.Columns(stored)), cast.New(stored, l.Fields, l.Zone)
}

// choose finds the fields among a table's.
func (r *Reader) choose(table layout.Table, l Layout) error {
	own := table.Layout()
	var columns []int
	var stored, wanted []record.Field
	for place, i := range Match(own.Fields, l.Fields) {
		if i >= 0 {
			columns, stored = append(columns, i), append(stored, own.Fields[i])
			r.places, wanted = append(r.places, place), append(wanted, l.Fields[place])
		} else if !l.Hive || place == len(l.Fields)-1 && len(columns) == 0 {
			return missing(own.Fields, l.Fields[place])
		}
	}
	l.Fields, l.Zone = wanted, cmp.Or(own.Zone, l.Zone)
	r.start(func(b *row.Batch) error { return table.Read(b, columns) }, stored, l)
	return checkFields(stored)
}

func missing(have []record.Field, want record.Field) error {
	var names []string
	for _, f := range have {
		names = append(names, f.Name)
	}
	return fault.New(fmt.Sprintf("it has no column %s, only %.300s", want.Name, strings.Join(names, ", ")),
		"name the columns that it has with --columns")
}

// Read returns the next rows, which are valid until the next call, or io.EOF.
func (r *Reader) Read() (*row.Batch, error) {
	r.earlier += int64(r.stored.Len())
	r.stored.Reset()
	err := r.fill()
	bad, isValue := errors.AsType[*layout.BadValue](err)
	switch {
	case err == nil:
		return r.batch, nil
	case errors.Is(err, io.EOF):
		return nil, io.EOF
	case !isValue:
		return nil, fmt.Errorf("%s: %w", r.Place(r.stored.Len(), -1), err)
	case bad.Column < 0:
		return nil, fmt.Errorf("%s: %w", r.Place(bad.Row, -1), bad.Err)
	}
	return nil, fmt.Errorf("%s: %w", r.Place(bad.Row, r.places[bad.Column]), bad.Err)
}

func (r *Reader) fill() error {
	if err := r.read(r.stored); err != nil {
		return err
	}
	b, err := r.caster.Cast(r.stored)
	if err != nil {
		return err
	}
	for i, place := range r.places {
		r.batch.Vectors[place] = b.Vectors[i]
		if at := firstInvalid(&b.Vectors[i], r.fields[place].Type); at >= 0 {
			err := layout.Refuse(b.Vectors[i].Bytes(at), errors.New("is not UTF-8"), "save the file as UTF-8, as with iconv -f WINDOWS-1252 -t UTF-8")
			return &layout.BadValue{Row: at, Column: i, Err: err}
		}
	}
	for i := range r.batch.Vectors { // those that the file lacks
		if v := &r.batch.Vectors[i]; v.Len() > b.Len() {
			v.Truncate(b.Len())
		} else {
			v.AppendRepeated(nil, b.Len()-v.Len())
		}
	}
	return nil
}

// firstInvalid returns the first row of text that is not UTF-8, or -1.
func firstInvalid(v *row.Vector, t row.Type) int {
	if t.Kind != row.Text {
		return -1
	}
	valid := utf8.Valid(v.Data)
	for i, end := range v.Ends {
		if (!valid || int(end) < len(v.Data) && !utf8.RuneStart(v.Data[end])) && !utf8.Valid(v.Bytes(i)) {
			return i
		}
	}
	return -1
}

// Line returns the line, or in a binary file the record, of row i of the last batch.
func (r *Reader) Line(i int) int64 {
	if r.text != nil {
		return r.text.Lines[i]
	}
	return r.earlier + int64(i) + 1
}

// Place names the file, line and column of a value of the last batch. A negative column names the whole row.
func (r *Reader) Place(i, column int) string {
	unit := "record"
	if r.text != nil {
		unit = "line"
	}
	place := fmt.Sprintf("%s, %s %d", r.name, unit, r.Line(i))
	if column < 0 {
		return place
	}
	return fmt.Sprintf("%s, column %d (%s)", place, column+1, r.fields[column].Name)
}

// Close frees the reader's memory, and leaves its source open.
func (r *Reader) Close() { r.read, r.stored, r.caster, r.batch = nil, nil, nil, nil }
