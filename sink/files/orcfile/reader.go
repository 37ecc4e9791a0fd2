package orcfile

import (
	"cmp"
	"fmt"
	"io"

	"freshet/internal/record"
	"freshet/internal/row"
	"freshet/sink/files/codec"
	"freshet/sink/files/layout"
)

// maxMetadata is the most that the footer of a file or a stripe may hold.
const maxMetadata = 32 << 20

// A Reader reads one file, as a layout.Table.
type Reader struct {
	src    *layout.Ahead
	err    error // the first that a stream met
	packer codec.Packer
	chunk  int // the most bytes that one decompresses to
	stored []byte

	layout  layout.Layout
	columns []column // one for each field
	julian  bool
	stripes [][]byte // those that are still to be read
	left    int64    // rows of the open one
}

// NewReader reads a file's footer.
func NewReader(src layout.Source) (*Reader, error) {
	r := &Reader{src: &layout.Ahead{Source: src}, layout: layout.Layout{Format: record.ORC, Logical: true}}
	last, err := layout.ReadAt(src, src.Size()-1, 1)
	if err != nil {
		return nil, err
	}
	end := src.Size() - 1 - int64(last[0])
	data, err := layout.ReadAt(src, end, int64(last[0]))
	if err != nil {
		return nil, err
	}
	script, err := parse(data)
	if err != nil || script.number(scriptFooter) == 0 {
		return nil, layout.ErrCutShort
	}
	if r.layout.Codec = codecs[uint64(script.number(scriptCodec))]; r.layout.Codec == "" {
		return nil, layout.Unsupported("ORC's codec number %d (3 is LZO)", script.number(scriptCodec))
	}
	r.packer.Codec, r.chunk = r.layout.Codec.Bare(), int(min(cmp.Or(script.number(scriptChunk), chunkBytes), 8<<20))
	footer := r.readMessage(end-script.number(scriptFooter), end)
	r.stripes, r.julian = footer.bytes[footerStripes], footer.number(footerCalendar) == calendarJulian
	rows := int64(0)
	for _, stripe := range r.stripes {
		rows += r.parse(stripe).number(stripeRows)
	}
	if rows != footer.number(footerRows) {
		r.fail(layout.Damaged("its footer does not add up"))
	}
	r.findColumns(footer.bytes[footerTypes])
	return r, r.err
}

// Layout returns what the file says of itself.
func (r *Reader) Layout() layout.Layout { return r.layout }

func (r *Reader) fail(err error) { r.err = cmp.Or(r.err, err) }

func (r *Reader) parse(data []byte) fields {
	f, err := parse(data)
	r.fail(err)
	return f
}

func (r *Reader) readMessage(from, to int64) fields {
	s := stream{file: r, at: from, end: to}
	var data []byte
	for s.more() && s.fill() {
		if data = s.appendTo(data, int64(len(s.unread))); len(data) > maxMetadata {
			r.fail(layout.Unsupported("a footer of more than %d MiB", maxMetadata>>20))
		}
	}
	return r.parse(data)
}

func (r *Reader) findColumns(types [][]byte) {
	var root fields
	if len(types) > 0 {
		root = r.parse(types[0])
	}
	children, names := root.list(typeChildren), root.bytes[typeNames]
	if root.number(typeKind) != typeStruct || len(children) == 0 || len(children) != len(names) {
		r.fail(layout.Unsupported("an ORC file whose rows are not structs with fields"))
		return
	}
	for i, id := range children {
		if id >= uint64(len(types)) {
			r.fail(layout.Damaged("a column has no type"))
			return
		}
		t := r.parse(types[id])
		kind := uint64(t.number(typeKind))
		f := layout.Field(string(names[i]), row.Type{Kind: kinds[kind]})
		if kind == typeDecimal {
			f = layout.DecimalField(f.Name, int(t.number(typeDigits)), int(t.number(typeScale)))
		}
		hiveType := map[uint64]string{typeByte: "tinyint", typeShort: "smallint", typeChar: "char", typeVarchar: "varchar"}[kind]
		if kind == typeChar || kind == typeVarchar {
			hiveType += fmt.Sprintf("(%d)", t.number(typeLength))
		}
		r.layout.Fields, r.layout.HiveTypes = append(r.layout.Fields, f), append(r.layout.HiveTypes, hiveType)
		r.columns = append(r.columns, column{id: int64(id), kind: kind, field: f})
	}
}

// A directory says where a stripe's streams lie.
type directory struct {
	file      *Reader
	streams   map[[2]int64]*stream // by column and kind
	encodings [][]byte
	zone      string
}

func (r *Reader) readDirectory(stripe fields) *directory {
	at := stripe.number(stripeOffset)
	end := at + stripe.number(stripeIndex) + stripe.number(stripeData)
	footer := r.readMessage(end, end+stripe.number(stripeFooter))
	d := &directory{file: r, streams: map[[2]int64]*stream{}, encodings: footer.bytes[directoryEncodings]}
	for _, zone := range footer.bytes[directoryZone] {
		d.zone = string(zone)
	}
	for _, data := range footer.bytes[directoryStreams] {
		s := r.parse(data)
		d.streams[[2]int64{s.number(streamColumn), s.number(streamKind)}] = &stream{file: r, at: at, end: at + s.number(streamSize)}
		if at += s.number(streamSize); at > end {
			r.fail(layout.Damaged("a stream lies outside its stripe"))
		}
	}
	return d
}

// stream returns a column's stream, which is empty if the stripe has none.
func (d *directory) stream(c *column, kind int64) *stream {
	return cmp.Or(d.streams[[2]int64{c.id, kind}], &stream{file: d.file})
}

// spans returns where a column's values lie.
func (d *directory) spans(c *column) (spans []layout.Span) {
	for _, kind := range []int64{streamPresent, streamData, streamLength, streamDictionary, streamSecondary} {
		s := d.stream(c, kind)
		spans = append(spans, layout.Span{From: s.at, To: s.end})
	}
	return spans
}

func (r *Reader) openStripe(stripe fields, columns []int) {
	d := r.readDirectory(stripe)
	var spans []layout.Span
	for _, i := range columns {
		spans = append(spans, d.spans(&r.columns[i])...)
	}
	r.src.Expect(spans)
	r.left = stripe.number(stripeRows)
	for _, i := range columns {
		r.columns[i].start(d, r.left)
	}
}

// Read appends the next rows of some fields, or returns io.EOF.
func (r *Reader) Read(b *row.Batch, columns []int) error {
	for ; r.left == 0 && r.err == nil; r.stripes = r.stripes[1:] {
		if len(r.stripes) == 0 {
			return io.EOF
		}
		r.openStripe(r.parse(r.stripes[0]), columns)
	}
	if r.err != nil {
		return r.err
	}
	rows, err := layout.Fill(b, r.left, func(place int, v *row.Vector) error {
		if c := &r.columns[columns[place]]; c.present != nil && !c.present.bit() {
			v.AppendEmpty(row.Null)
		} else {
			c.next(v)
		}
		return r.err
	})
	r.left -= int64(rows)
	return err
}
