package parquet

import (
	"bytes"
	"errors"
	"math"

	"github.com/parquet-go/parquet-go/format"

	"freshet/internal/row"
)

const (
	// maxPageBytes leaves room, within a header's 32 bits, for lengths and for data that compression enlarges.
	maxPageBytes = math.MaxInt32 - 16<<20
	// pageOverhead is about what a page's place and bounds take, which is more than a tiny page itself.
	pageOverhead = 80
)

// dictionaryEncoding labels both a dictionary and the pages that use it, as in version 1 of the format.
const dictionaryEncoding = format.PlainDictionary //nolint:staticcheck // Impala before 4.0 knows no other name

var (
	plainEncodings      = []format.Encoding{format.Plain, format.RLE}
	dictionaryEncodings = []format.Encoding{dictionaryEncoding, format.RLE}
	mixedEncodings      = []format.Encoding{dictionaryEncoding, format.Plain, format.RLE}
)

// A columnWriter turns vectors into the pages of one column, chunk after chunk.
type columnWriter struct {
	form
	path []string

	// The open chunk.
	pages []page
	trial trial
	stats statistics

	// What has been learned of the column's data.
	trials                        backoff
	levelGain, plainGain, runGain backoff // of compressing each part of a page
}

func (c *columnWriter) startChunk() {
	c.stats.reset(c.width)
	if c.physical() != format.Boolean && c.trials.due() {
		c.trial = trial{dictionary: newDictionary(c.width), open: true}
	}
}

func (c *columnWriter) writePage(e *encoder, vector *row.Vector) error {
	v := &e.values
	var err error
	if *v, err = c.storedValues(e, vector); err != nil {
		return err
	}
	if len(c.pages) == 0 {
		c.startChunk()
	}
	e.levels = appendLevels(e.levels[:0], vector.Cells, v.n)
	h := pageHeader{kind: format.DataPage, count: int32(vector.Len()), encoding: format.Plain}
	extreme := v
	if c.trial.encode(e, v) {
		h.encoding = dictionaryEncoding
		err = c.addIndexes(e)
		// Numbers are compared faster than they are ticked off.
		if v.width != 4 && v.width != 8 && c.trial.entries.n < v.n/2 {
			extreme = c.trial.distinctOf(e)
		}
	} else {
		c.addPlain(e, *v)
	}
	c.pages = append(c.pages, e.end(h))
	c.stats.addPage(vector.Len()-v.n, extreme)
	return err
}

// storedValues returns a vector's values without its NULLs, in the column's form.
func (c *columnWriter) storedValues(e *encoder, vector *row.Vector) (values, error) {
	n := bytes.Count(vector.Cells, []byte{row.Value})
	if n < vector.Len() && bytes.IndexByte(vector.Cells, row.Unchanged) >= 0 {
		return values{}, errors.New("a value that the log left out was never filled in")
	}
	if len(vector.Data) > maxPageBytes {
		return values{}, errors.New("one batch holds more than a Parquet page's 2 GiB")
	}
	v := withoutNulls(vector, n, &e.dense)
	if c.store == nil {
		return v, nil
	}
	e.stored = resize(e.stored, n*c.width)
	return values{n: n, width: c.width, data: e.stored}, c.store(e.stored, v.data, c.width)
}

func (c *columnWriter) addIndexes(e *encoder) error {
	runs, width, err := encodeIndexes(e.packed, e.indexes, c.trial.entries.n)
	e.packed, e.levels = runs, append(e.levels, width)
	e.begin(len(e.levels) + len(runs))
	e.add(e.levels, &c.levelGain)
	e.add(runs, &c.runGain)
	return err
}

func (c *columnWriter) addPlain(e *encoder, v values) {
	if c.physical() == format.Boolean {
		e.packed = appendBits(e.packed[:0], v.data, 0)
		v = values{n: len(e.packed), width: 1, data: e.packed}
	}
	e.begin(len(e.levels) + plainSize(&v))
	e.add(e.levels, &c.levelGain)
	e.addPlain(&v, &c.plainGain)
}

// buffered returns the bytes held outside the arena.
func (c *columnWriter) buffered() int {
	size := pageOverhead * len(c.pages)
	if c.trial.dictionary != nil {
		size += c.trial.size()
	}
	return size
}

// endTrial returns the chunk's dictionary page, which is empty if no page uses
// it, and how many pages do.
func (c *columnWriter) endTrial(e *encoder) (dictionary page, users int) {
	t := c.trial
	if t.dictionary == nil {
		return page{}, 0
	}
	if t.pages > 0 {
		if t.entries.n == 0 {
			t.entries.add(c.zero()) // Hive 3's vectorized reader looks up entry 0 for every NULL
		}
		e.begin(plainSize(&t.entries))
		e.addPlain(&t.entries, &backoff{})
		dictionary = e.end(pageHeader{kind: format.DictionaryPage, count: int32(t.entries.n), encoding: dictionaryEncoding})
	}
	size := dictionary.size()
	for _, p := range c.pages[:t.pages] {
		size += p.size()
	}
	c.trials.record(t.paid(size))
	dictionaries.put(t.dictionary)
	c.trial = trial{}
	return dictionary, t.pages
}

// describe returns the metadata of the open chunk, as it will lie from offset on.
func (c *columnWriter) describe(offset int64, dictionary page, users int) format.ColumnMetaData {
	m := format.ColumnMetaData{
		Type: c.physical(), PathInSchema: c.path, Codec: format.Snappy, Statistics: c.stats.ofChunk(),
		Encoding: plainEncodings, DataPageOffset: offset + int64(dictionary.size()),
		TotalUncompressedSize: int64(dictionary.raw), TotalCompressedSize: int64(dictionary.size()),
	}
	if users > 0 {
		m.DictionaryPageOffset, m.Encoding = offset, mixedEncodings
	}
	if users == len(c.pages) {
		m.Encoding = dictionaryEncodings
	}
	for _, p := range c.pages {
		m.NumValues += int64(p.rows)
		m.TotalUncompressedSize += int64(p.raw)
		m.TotalCompressedSize += int64(p.size())
	}
	return m
}

// locate fills in the offset index of the open chunk, whose first data page lies at offset.
func (c *columnWriter) locate(index *format.OffsetIndex, offset int64) {
	index.PageLocations = index.PageLocations[:0]
	first := int64(0)
	for _, p := range c.pages {
		index.PageLocations = append(index.PageLocations,
			format.PageLocation{Offset: offset, CompressedPageSize: int32(p.size()), FirstRowIndex: first})
		offset += int64(p.size())
		first += int64(p.rows)
	}
}
