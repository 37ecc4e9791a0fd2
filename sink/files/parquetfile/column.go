package parquetfile

import (
	"encoding/binary"
	"hash/crc32"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"freshet/internal/parquet"
	"freshet/internal/row"
	"freshet/sink/files/codec"
	"freshet/sink/files/layout"
)

var errPage = layout.Damaged("a page does not hold the values that it claims")

// A column reads one column, chunk after chunk.
type column struct {
	file    *Reader
	element *format.SchemaElement
	leaf    int
	add     adder

	// The open chunk.
	chunk      *format.ColumnMetaData
	at, end    int64
	dictionary row.Vector

	// The open page.
	page   []byte
	left   int32
	levels *runs // nil if no value can be NULL
	values values
}

func (c *column) start(chunk *format.ColumnMetaData) {
	if c.at = chunk.DataPageOffset; chunk.DictionaryPageOffset > 0 && (chunk.DictionaryPageOffset < c.at || c.at == 0) {
		c.at = chunk.DictionaryPageOffset
	}
	c.chunk, c.end, c.left = chunk, c.at+chunk.TotalCompressedSize, 0
	c.dictionary.Reset()
}

// next adds the next value to v.
func (c *column) next(v *row.Vector) error {
	for c.left <= 0 {
		if err := c.readPage(); err != nil {
			return err
		}
	}
	if c.left--; c.levels != nil {
		if level, ok := c.levels.next(); !ok || level > 1 {
			return errPage
		} else if level == 0 {
			v.AppendEmpty(row.Null)
			return nil
		}
	}
	value, ok := c.values()
	if !ok {
		return errPage
	}
	return c.add(v, value)
}

// readHeader reads more until it has the whole header, which may hold a page's largest value.
func (c *column) readHeader() (*format.PageHeader, error) {
	for size := int64(512); ; size *= 32 {
		data, err := layout.ReadAt(c.file.src, c.at, min(size, c.end-c.at))
		if err != nil {
			return nil, err
		}
		h := new(format.PageHeader)
		if n, err := parquet.DecodeThrift(data, h); err == nil {
			c.at += int64(n)
			return h, nil
		}
		if size >= c.end-c.at || size >= 16<<20 {
			return nil, layout.Damaged("a page has no valid header")
		}
	}
}

func (c *column) readPage() error {
	h, err := c.readHeader()
	if err != nil {
		return err
	}
	r := c.file
	if r.stored, err = layout.ReadInto(r.stored, r.src, c.at, int64(h.CompressedPageSize)); err != nil {
		return err
	}
	if c.at += int64(len(r.stored)); h.CRC != 0 && uint32(h.CRC) != crc32.ChecksumIEEE(r.stored) {
		return layout.Damaged("a page fails its checksum")
	}
	switch {
	case h.Type == format.DataPageV2:
		return c.startV2(&h.DataPageHeaderV2.V, r.stored, int(h.UncompressedPageSize))
	case h.Type != format.DataPage && h.Type != format.DictionaryPage:
		return nil
	}
	if err := c.unpack(r.stored, int(h.UncompressedPageSize), c.chunk.Codec); err != nil {
		return err
	}
	if h.Type == format.DictionaryPage {
		return c.readDictionary(int(h.DictionaryPageHeader.V.NumValues))
	}
	return c.startV1(&h.DataPageHeader.V)
}

// unpack sets page to size bytes.
func (c *column) unpack(stored []byte, size int, id format.CompressionCodec) (err error) {
	known, ok := codecs[id]
	switch {
	case !ok:
		return layout.Unsupported("Parquet's codec %s", id)
	case size > layout.MaxBlock:
		return layout.ErrTooLarge
	case size <= 0 || id == format.Uncompressed:
		c.page = append(c.page[:0], stored[:max(0, min(size, len(stored)))]...)
	default:
		if c.file.packer.Codec != known.bytes {
			c.file.packer = codec.Packer{Codec: known.bytes}
		}
		c.page, err = c.file.packer.Unpack(c.page, stored, size)
	}
	if err != nil || len(c.page) != size {
		return layout.Damaged("a page does not decompress")
	}
	return nil
}

func (c *column) readDictionary(entries int) error {
	if entries > len(c.page)+1 { // two booleans share a byte
		return errPage
	}
	c.dictionary.Reset()
	next := c.plain(c.page)
	for range entries {
		value, ok := next()
		if !ok {
			return errPage
		}
		c.dictionary.AppendBytes(value)
	}
	return nil
}

// cutSized cuts off the bytes behind a length of four bytes.
func cutSized(data []byte) (sized, rest []byte, ok bool) {
	if len(data) < 4 || uint64(binary.LittleEndian.Uint32(data)) > uint64(len(data)-4) {
		return nil, nil, false
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:], true
}

func (c *column) optional() bool { return c.element.RepetitionType.V == format.Optional }

func (c *column) startV1(h *format.DataPageHeader) error {
	data := c.page
	if c.optional() {
		if h.DefinitionLevelEncoding != format.RLE {
			return layout.Unsupported("the encoding %s for Parquet's levels", h.DefinitionLevelEncoding)
		}
		var levels []byte
		levels, data, _ = cutSized(data) // without them, the first value fails
		c.levels = &runs{data: levels, width: 1}
	}
	return c.startValues(h.Encoding, data, h.NumValues)
}

func (c *column) startV2(h *format.DataPageHeaderV2, stored []byte, size int) error {
	from, length := int(h.RepetitionLevelsByteLength), int(h.DefinitionLevelsByteLength)
	if from < 0 || length < 0 || from+length > len(stored) {
		return errPage
	}
	if c.optional() {
		c.levels = &runs{data: slices.Clone(stored[from : from+length]), width: 1}
	}
	id := c.chunk.Codec
	if h.IsCompressed.Valid && !h.IsCompressed.V {
		id = format.Uncompressed
	}
	if err := c.unpack(stored[from+length:], size-from-length, id); err != nil {
		return err
	}
	return c.startValues(h.Encoding, c.page, h.NumValues)
}
