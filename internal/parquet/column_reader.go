package parquet

import (
	"hash/crc32"

	"github.com/parquet-go/parquet-go/format"

	"freshet/internal/row"
)

var decoders pool[decoder]

// A decoder is the working memory for reading a page.
type decoder struct {
	page    []byte
	indexes []uint32
}

func (d *decoder) release() {
	d.page = modest(d.page)
	decoders.put(d)
}

// A columnReader turns the pages of one column into vectors.
type columnReader struct {
	form
	column   row.Column
	stored   row.Type // in the current file: the column's, or a narrower one
	narrow   row.Vector
	found    bool // in the current file
	position int  // there

	chunk      []byte // the pages still to read
	dictionary bool   // the first of them is a dictionary
	// The dictionary, in a Vector's form.
	entries []byte
	starts  []uint32 // of each entry and of the end, where their size varies
}

// takeForm finds which of the column's forms a file has, and reports whether it is any.
func (c *columnReader) takeForm(e *format.SchemaElement) bool {
	if !c.matches(e) {
		was := c.column
		if narrow := narrowType(e); narrow.WidensTo(was.Type) {
			was.Type = narrow
		}
		c.form, c.stored = Options{Hive: e.Type.V != format.Int64}.formOf(was), was.Type
	}
	return c.matches(e)
}

// narrowType returns the type that a file's column has if it is one that can be widened.
func narrowType(e *format.SchemaElement) row.Type {
	switch {
	case e.Precision.V > 0:
		return row.Type{Kind: row.Decimal, Precision: int(e.Precision.V), Scale: int(e.Scale.V)}
	case e.Type.V == format.Int32:
		return row.Type{Kind: row.Int32}
	case e.Type.V == format.Float:
		return row.Type{Kind: row.Float32}
	default:
		return row.Type{}
	}
}

func (c *columnReader) start(chunk []byte, dictionary bool) {
	c.chunk, c.dictionary = chunk, dictionary
	c.entries, c.starts = c.entries[:0], append(c.starts[:0], 0)
}

// nextPage checks and decompresses the next page, which must be of the given kind.
func (c *columnReader) nextPage(d *decoder, kind format.PageType) (pageHeader, error) {
	h, rest, err := readHeader(c.chunk)
	if err != nil {
		return h, err
	}
	block := rest[:h.stored]
	if h.kind != kind {
		return h, corrupt("a %v is missing", kind)
	}
	if crc32.ChecksumIEEE(block) != uint32(h.crc) {
		return h, corrupt("a page fails its checksum")
	}
	c.chunk = rest[h.stored:]
	d.page, err = decompress(d.page, block, int(h.raw))
	return h, err
}

func (c *columnReader) readPage(d *decoder, v *row.Vector) error {
	if c.dictionary {
		if err := c.readDictionary(d); err != nil {
			return err
		}
	}
	h, err := c.nextPage(d, format.DataPage)
	if err != nil {
		return err
	}
	if h.count == 0 {
		return corrupt("a page has no rows")
	}
	if c.narrow.Width = c.stored.Width(); c.narrow.Width == v.Width {
		return c.decodePage(d, v, int(h.count), h.encoding)
	}
	if err = c.decodePage(d, &c.narrow, int(h.count), h.encoding); err == nil {
		v.AppendWidened(&c.narrow, c.stored)
	}
	return err
}

func (c *columnReader) readDictionary(d *decoder) error {
	h, err := c.nextPage(d, format.DictionaryPage)
	if err != nil {
		return err
	}
	if h.encoding != dictionaryEncoding || h.count > maxEntries {
		return corrupt("a dictionary has no valid header")
	}
	c.dictionary = false
	if c.width > 0 {
		c.entries = resize(c.entries, int(h.count)*c.stored.Width())
		return c.readPlainFixed(c.entries, d.page)
	}
	c.starts = resize(c.starts, 1+int(h.count))
	c.starts[0] = 0
	c.entries, err = readPlainBytes(c.entries, c.starts[1:], d.page)
	c.entries = withSlack(c.entries)
	return err
}

// decodePage fills v from the page in d: first its values, back to back, and then the slots of its NULLs.
func (c *columnReader) decodePage(d *decoder, v *row.Vector, rows int, encoding format.Encoding) error {
	v.Cells = resize(v.Cells, rows)
	n, body, err := readLevels(v.Cells, d.page)
	if err != nil {
		return err
	}
	if v.Width == 0 {
		v.Data, v.Ends = modest(v.Data), resize(v.Ends, rows)
	} else {
		v.Data = resize(v.Data, rows*v.Width)
	}
	switch {
	case encoding == dictionaryEncoding:
		err = c.lookUp(d, v, n, body)
	case encoding != format.Plain:
		err = corrupt("a page has the encoding %v", encoding)
	case v.Width == 0:
		v.Data, err = readPlainBytes(v.Data, v.Ends[:n], body)
	default:
		err = c.readPlainFixed(v.Data[:n*v.Width], body)
	}
	switch {
	case err != nil || n == rows:
	case v.Width == 0:
		spreadEnds(v.Ends, v.Cells, n)
	default:
		moversOf(v.Width).spread(v.Data, v.Cells, n)
	}
	return err
}

// readPlainFixed fills dst with values in a Vector's form.
func (c *columnReader) readPlainFixed(dst, src []byte) error {
	n := len(dst) / c.stored.Width()
	boolean := c.physical() == format.Boolean
	switch {
	case boolean && len(src) == bitBytes(n):
		readBits(dst, src, 0)
	case boolean || len(src) != n*c.width:
		return corrupt("a page is not of the size of its values")
	case c.load != nil:
		c.load(dst, src, c.width)
	default:
		copy(dst, src)
	}
	return nil
}

// lookUp decodes n values from their indexes.
func (c *columnReader) lookUp(d *decoder, v *row.Vector, n int, runs []byte) error {
	d.indexes = resize(d.indexes, n)
	if err := readIndexes(d.indexes, runs); err != nil {
		return err
	}
	var valid bool
	if v.Width == 0 {
		v.Data, valid = gatherBytes(v.Data, v.Ends[:n], c.entries, c.starts, d.indexes)
	} else {
		valid = moversOf(v.Width).gather(v.Data, c.entries, d.indexes)
	}
	if !valid {
		return corrupt("a page does not match its dictionary")
	}
	return nil
}

// gatherBytes is gather for values of varying size. It returns them in dst's memory.
func gatherBytes(dst []byte, ends []uint32, entries []byte, starts, indexes []uint32) ([]byte, bool) {
	ends = ends[:len(indexes)]
	total := uint64(0)
	for i, index := range indexes {
		if uint(index) >= uint(len(starts)-1) {
			return dst, false
		}
		total += uint64(starts[index+1] - starts[index])
		ends[i] = uint32(total)
	}
	if total > maxExpandedBytes {
		return dst, false
	}
	dst = resize(dst, int(total)+row.Slack)
	start := uint32(0)
	for i, index := range indexes {
		row.CopyShort(dst[start:], entries[starts[index]:], int(ends[i]-start))
		start = ends[i]
	}
	return dst[:total], true
}
