package seqfile

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"

	"freshet/internal/record"
	"freshet/internal/row"
	"freshet/sink/files/codec"
	"freshet/sink/files/layout"
	"freshet/sink/files/textfile"
)

// A Reader reads one file.
type Reader struct {
	// Layout is the one that was given, with what the header says.
	Layout layout.Layout

	src     *bufio.Reader
	err     error // the first that reading src met
	blocks  bool
	packer  codec.Packer
	sync    []byte
	classes []record.Java
	text    *textfile.Decoder

	stored []byte
	taken  cursor // over stored
	fields cursor // over the record under way
	raw    [blockParts][]byte
	parts  [blockParts]cursor
	left   int64 // records of the block
}

// NewReader reads a file's header. The layout has the fields, and for values that are text the delimiters.
func NewReader(src *bufio.Reader, l layout.Layout) (*Reader, error) {
	r := &Reader{src: src}
	r.take(int64(len(Magic)))
	keyClass, valueClass := string(r.sized()), string(r.sized())
	compressed, blocks := r.take(1).bool(), r.take(1).bool()
	if l.Codec = codec.None; compressed && r.err == nil {
		var err error
		l.Codec, err = codec.Parse(string(r.sized()))
		r.fail(err)
	}
	for n := 2 * int64(r.take(4).uint32()); n > 0 && r.err == nil; n-- {
		r.sized() // metadata
	}
	r.sync, r.blocks, r.packer.Codec = bytes.Clone(r.take(16).data), blocks, l.Codec
	if l.Format, l.Class, l.RecordAsKey = record.Sequence, valueClass, valueClass == nullClass; l.RecordAsKey {
		l.Class = keyClass
	}
	if l.Class == TextClass {
		r.text = textfile.NewDecoder(l)
	} else if strings.HasPrefix(l.Class, "org.apache.hadoop.") {
		r.fail(layout.Unsupported("a SequenceFile of %q", l.Class))
	}
	for _, f := range l.Fields {
		r.classes = append(r.classes, layout.Class(f))
	}
	r.Layout = l
	return r, r.err
}

func (r *Reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

// take returns the next n bytes, which are valid until the next call.
func (r *Reader) take(n int64) *cursor {
	if r.stored = r.stored[:0]; r.err == nil {
		r.stored, r.err = layout.ReadFull(r.stored, r.src, n)
	}
	r.taken = cursor{data: r.stored}
	return &r.taken
}

// sized returns the bytes behind a length.
func (r *Reader) sized() []byte {
	n, err := readVint(r.src)
	r.fail(err)
	return r.take(n).data
}

func (r *Reader) unpack(part int, stored []byte) []byte {
	if r.err != nil || len(stored) == 0 {
		return nil
	}
	var err error
	if r.raw[part], err = r.packer.Unpack(r.raw[part], stored, layout.MaxBlock); err != nil {
		r.fail(layout.Damaged("a block does not decompress: %v", err))
	}
	return r.raw[part]
}

// next returns the next record's key and value, unless it sets err.
func (r *Reader) next() (key, value []byte) {
	for r.left == 0 && r.err == nil {
		if _, r.err = r.src.Peek(1); r.err != nil {
			break
		}
		switch length := int32(r.take(4).uint32()); {
		case length != -1 && !r.blocks:
			return r.record(int64(length))
		case length != -1 || !bytes.Equal(r.take(16).data, r.sync):
			r.fail(layout.Damaged("a sync marker is missing"))
		case r.blocks:
			r.readBlock()
		}
	}
	p := &r.parts
	r.left--
	key, value = p[keys].take(p[keyLengths].length()), p[values].take(p[valueLengths].length())
	for _, part := range p {
		if part.bad || r.left == 0 && len(part.data) > 0 {
			r.fail(layout.Damaged("a block does not hold the records that it claims"))
		}
	}
	return key, value
}

func (r *Reader) record(length int64) (key, value []byte) {
	keyLength := int64(r.take(4).uint32())
	c := r.take(length)
	if key, value = c.take(keyLength), c.data; c.bad {
		r.fail(layout.Damaged("a key is longer than its record"))
	}
	if r.packer.Codec != codec.None {
		value = r.unpack(values, value)
	}
	return key, value
}

func (r *Reader) readBlock() {
	r.left, r.err = readVint(r.src)
	for i := range r.parts {
		r.parts[i] = cursor{data: r.unpack(i, r.sized())}
	}
}

func (r *Reader) appendText(b *row.Batch) error {
	c := &r.fields
	if text := c.text(); !c.bad && len(c.data) == 0 {
		return r.text.Append(b, text)
	}
	return layout.Damaged("a value is not as long as its text")
}

// Read appends the next rows of the stored fields to b, which is empty, or returns io.EOF.
func (r *Reader) Read(b *row.Batch) error {
	for size := 0; size < layout.BatchBytes && r.err == nil; {
		key, value := r.next()
		if r.Layout.RecordAsKey {
			value = key
		}
		r.fields = cursor{data: value}
		switch size += len(value) + 8*len(r.classes); {
		case r.err != nil:
		case r.text != nil:
			r.err = r.appendText(b)
		default:
			r.err = r.fields.record(b, r.classes)
		}
	}
	if errors.Is(r.err, io.EOF) && b.Len() > 0 {
		return nil
	}
	return r.err
}
