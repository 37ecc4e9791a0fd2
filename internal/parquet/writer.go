package parquet

import (
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/format"

	"freshet/internal/row"
)

var errClosed = errors.New("the Parquet file is already complete")

// Options adapt a file to its use.
type Options struct {
	// Hive is for a file that Hive 2 or 3 reads. It gets INT96 timestamps,
	// fixed-length decimals and the column names of HiveName. A Reader reads either form.
	Hive bool
	// Record is for a file that only others read, and names its schema. It gets no format version.
	Record string
	// Codec, in such a file, takes the place of Snappy.
	Codec *Codec
}

// A Codec compresses whole pages.
type Codec struct {
	ID   format.CompressionCodec
	Pack func(page []byte) []byte // its result need only last until the next call
}

func (o Options) formOf(c row.Column) form {
	if o.Hive {
		return hiveFormOf(c)
	}
	return formOf(c)
}

// A Writer writes one file. After an error, every further call returns that error.
type Writer struct {
	out     counter
	schema  []row.Column
	options Options
	columns []columnWriter
	arena   arena
	rows    int // in the open row group
	groups  []format.RowGroup
	indexes pageIndexes
	err     error
}

// NewWriter starts a file. It writes to dst a page at a time, so dst should buffer.
func NewWriter(dst io.Writer, columns []row.Column, o Options) *Writer {
	w := &Writer{out: counter{dst: dst}, schema: columns, options: o, columns: make([]columnWriter, len(columns))}
	names := make([]string, len(columns))
	for i, column := range columns {
		c := &w.columns[i]
		c.form, c.path = o.formOf(column), names[i:i+1]
		names[i] = c.element.Name
		c.stats.order = c.order
		if !c.element.Type.Valid {
			w.err = fmt.Errorf("column %s has the unknown type %q", column.Name, column.Type)
		}
	}
	if w.err == nil {
		_, w.err = io.WriteString(&w.out, magic)
	}
	return w
}

// Write adds b's rows to the open row group, as one page of each column unless
// they are over a million. Null and Lost cells become NULL, and an Unchanged
// one is an error.
func (w *Writer) Write(b *row.Batch) error {
	if w.err == nil {
		w.err = w.check(b)
	}
	if w.err != nil || b.Len() == 0 {
		return w.err
	}
	if b.Len() <= maxPageRows {
		w.err = w.writePages(b)
		return w.err
	}
	part := row.NewBatch(w.schema)
	for from := 0; from < b.Len() && w.err == nil; from += maxPageRows {
		part.Reset()
		part.AppendRange(b, from, min(from+maxPageRows, b.Len()))
		w.err = w.writePages(part)
	}
	return w.err
}

// check refuses a batch that would make a file whose columns do not line up.
func (w *Writer) check(b *row.Batch) error {
	if len(b.Vectors) != len(w.schema) {
		return fmt.Errorf("a batch has %d columns, and its file %d", len(b.Vectors), len(w.schema))
	}
	for i, c := range w.schema {
		v := &b.Vectors[i]
		if v.Width != c.Type.Width() || v.Len() != b.Len() ||
			v.Width == 0 && len(v.Ends) != v.Len() || len(v.Data) != v.Offset(v.Len()) {
			return fmt.Errorf("column %s of a batch does not hold %d values of type %s", c.Name, b.Len(), c.Type)
		}
	}
	return nil
}

func (w *Writer) writePages(b *row.Batch) error {
	e := w.borrowEncoder()
	defer returnEncoder(e)
	for i := range w.columns {
		if err := w.columns[i].writePage(e, &b.Vectors[i]); err != nil {
			return fmt.Errorf("column %s: %w", w.schema[i].Name, err)
		}
	}
	w.rows += b.Len()
	return nil
}

func (w *Writer) borrowEncoder() *encoder {
	e := encoders.get()
	e.arena, e.codec = &w.arena, w.options.Codec
	return e
}

func returnEncoder(e *encoder) {
	e.arena, e.codec, e.values, e.whole = nil, nil, values{}, modest(e.whole)
	encoders.put(e)
}

// Buffered returns the bytes held for the open row group: its pages and dictionaries.
func (w *Writer) Buffered() int {
	size := w.arena.size
	for i := range w.columns {
		size += w.columns[i].buffered()
	}
	return size
}

// Size returns the bytes written and buffered. After Close it is the file's size.
func (w *Writer) Size() int64 { return w.out.offset + int64(w.Buffered()) }

// Flush ends the open row group, if it has any rows.
func (w *Writer) Flush() error {
	if w.err == nil && w.rows > 0 {
		w.err = w.writeGroup()
	}
	return w.err
}

func (w *Writer) writeGroup() error {
	e := w.borrowEncoder()
	defer returnEncoder(e)
	chunks := make([]format.ColumnChunk, len(w.columns))
	for i := range w.columns {
		if err := w.writeChunk(e, &w.columns[i], &chunks[i]); err != nil {
			return err
		}
	}
	w.addGroup(chunks, int64(w.rows))
	w.arena.reset()
	w.rows = 0
	return nil
}

func (w *Writer) writeChunk(e *encoder, c *columnWriter, chunk *format.ColumnChunk) error {
	dictionary, users := c.endTrial(e)
	chunk.MetaData = c.describe(w.out.offset, dictionary, users)
	if e.codec != nil {
		chunk.MetaData.Codec = e.codec.ID
	}
	if err := w.indexes.add(chunk, c); err != nil {
		return err
	}
	err := w.writePage(dictionary)
	for i := 0; i < len(c.pages) && err == nil; i++ {
		err = w.writePage(c.pages[i])
	}
	c.pages = c.pages[:0]
	return err
}

func (w *Writer) writePage(p page) error {
	if err := w.arena.writeTo(&w.out, p.header); err != nil {
		return err
	}
	return w.arena.writeTo(&w.out, p.body)
}

func (w *Writer) addGroup(chunks []format.ColumnChunk, rows int64) {
	g := format.RowGroup{Columns: chunks, NumRows: rows, FileOffset: chunkStart(&chunks[0]), Ordinal: int16(len(w.groups))}
	for i := range chunks {
		g.TotalByteSize += chunks[i].MetaData.TotalUncompressedSize
		g.TotalCompressedSize += chunks[i].MetaData.TotalCompressedSize
	}
	w.groups = append(w.groups, g)
}

// Close ends the open row group and writes the footer, with meta as its
// key-value pairs. It leaves the destination open.
func (w *Writer) Close(meta map[string]string) error {
	if err := w.Flush(); err != nil {
		return err
	}
	if w.err = w.writeFooter(meta); w.err != nil {
		return w.err
	}
	w.err = errClosed
	return nil
}

// A counter knows how much has been written through it.
type counter struct {
	dst    io.Writer
	offset int64
}

func (c *counter) Write(p []byte) (int, error) {
	n, err := c.dst.Write(p)
	c.offset += int64(n)
	return n, err
}
