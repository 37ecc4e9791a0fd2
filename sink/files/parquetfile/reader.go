package parquetfile

import (
	"cmp"
	"encoding/binary"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go/format"

	"freshet/internal/parquet"
	"freshet/internal/record"
	"freshet/internal/row"
	"freshet/sink/files/avrofile"
	"freshet/sink/files/codec"
	"freshet/sink/files/layout"
)

// A Reader reads one file, as a layout.Table. parquet-go gives it the metadata's structs. The pages it decodes
// itself, value by value, as the library allocates whatever a damaged page claims.
type Reader struct {
	src     *layout.Ahead
	meta    format.FileMetaData
	layout  layout.Layout
	columns []column // one for each field
	packer  codec.Packer
	stored  []byte // a page, before it is decompressed

	group int   // the next
	left  int64 // rows of the open one
}

// NewReader reads a file's footer.
func NewReader(src layout.Source) (*Reader, error) {
	r := &Reader{src: &layout.Ahead{Source: src}, layout: layout.Layout{Format: record.Parquet, Logical: true}}
	tail, err := layout.ReadAt(src, src.Size()-8, 8)
	if err != nil {
		return nil, err
	}
	if string(tail[4:]) != Magic {
		return nil, layout.ErrCutShort
	}
	size := int64(binary.LittleEndian.Uint32(tail))
	footer, err := layout.ReadAt(src, src.Size()-8-size, size)
	if err != nil {
		return nil, err
	}
	if _, err := parquet.DecodeThrift(footer, &r.meta); err != nil || len(r.meta.Schema) < 2 {
		return nil, layout.Damaged("its footer has no schema")
	}
	if err := r.findColumns(); err != nil {
		return nil, err
	}
	r.adoptSqoopSchema()
	if groups := r.meta.RowGroups; len(groups) > 0 && len(groups[0].Columns) > 0 {
		r.layout.Codec = codecs[groups[0].Columns[0].MetaData.Codec].name
	}
	return r, r.findZone()
}

// Layout returns what the file says of itself.
func (r *Reader) Layout() layout.Layout { return r.layout }

func (r *Reader) lookUp(key string) (string, bool) {
	i := slices.IndexFunc(r.meta.KeyValueMetadata, func(pair format.KeyValue) bool { return pair.Key == key })
	if i < 0 {
		return "", false
	}
	return r.meta.KeyValueMetadata[i].Value, true
}

// findColumns makes a field of each child of the schema's root.
func (r *Reader) findColumns() error {
	_, legacyDates := r.lookUp("org.apache.spark.legacyDateTime")
	_, legacyInt96 := r.lookUp("org.apache.spark.legacyINT96")
	spark, _ := r.lookUp("org.apache.spark.version")
	proleptic, _ := r.lookUp("writer.date.proleptic")
	old := strings.HasPrefix(spark, "2.") || proleptic == "false"
	leaves, within := 0, 0 // elements that are still to come in a group
	for i := range r.meta.Schema[1:] {
		e := &r.meta.Schema[1+i]
		if within--; within < 0 {
			julian := old || e.Type.V == format.Int96 && legacyInt96 || e.Type.V != format.Int96 && legacyDates
			f, add := fieldOf(e, julian)
			r.layout.Fields, within = append(r.layout.Fields, f), 0
			r.columns = append(r.columns, column{file: r, element: e, leaf: leaves, add: add})
		}
		if within += int(e.NumChildren.V); e.NumChildren.V == 0 {
			leaves++
		}
	}
	rows := int64(0)
	for _, g := range r.meta.RowGroups {
		if rows += g.NumRows; len(g.Columns) != leaves || g.NumRows < 0 {
			return layout.Damaged("a row group does not follow the schema")
		}
	}
	if rows != r.meta.NumRows || within != 0 {
		return layout.Damaged("its footer does not add up")
	}
	return nil
}

// adoptSqoopSchema takes the columns' own names and JDBC types from a file of Sqoop's.
func (r *Reader) adoptSqoopSchema() {
	schema, _ := r.lookUp(schemaKey)
	older, _ := r.lookUp("avro.schema")
	l, err := avrofile.Describe([]byte(cmp.Or(schema, older)))
	if err == nil && !l.Logical && slices.EqualFunc(l.Fields, r.layout.Fields, func(a, b record.Field) bool { return a.Type == b.Type }) {
		r.layout, r.layout.Format = l, record.Parquet
	}
}

// findZone finds the zone in which INT96 instants were wall-clock times. Hive names it. Spark's is the reader's to
// know, and writers outside Java do not shift times at all.
func (r *Reader) findZone() (err error) {
	if !slices.ContainsFunc(r.columns, func(c column) bool { return c.element.Type.V == format.Int96 }) {
		return nil
	}
	r.layout.Hive = true
	if name, ok := r.lookUp("writer.time.zone"); ok {
		r.layout.Zone, err = layout.Zone(name)
	} else if !strings.HasPrefix(r.meta.CreatedBy, "parquet-mr") {
		r.layout.Zone = time.UTC
	}
	return err
}

// Read appends the next rows of some fields, or returns io.EOF.
func (r *Reader) Read(b *row.Batch, columns []int) error {
	for ; r.left == 0; r.group++ {
		if r.group == len(r.meta.RowGroups) {
			return io.EOF
		}
		if err := r.openGroup(&r.meta.RowGroups[r.group], columns); err != nil {
			return err
		}
	}
	rows, err := layout.Fill(b, r.left, func(place int, v *row.Vector) error { return r.columns[columns[place]].next(v) })
	r.left -= int64(rows)
	return err
}

func (r *Reader) openGroup(g *format.RowGroup, columns []int) error {
	var spans []layout.Span
	for _, i := range columns {
		c := &r.columns[i]
		if c.leaf >= len(g.Columns) || g.Columns[c.leaf].MetaData.NumValues != g.NumRows {
			return layout.Damaged("a column is not as long as its row group")
		}
		c.start(&g.Columns[c.leaf].MetaData)
		spans = append(spans, layout.Span{From: c.at, To: c.end})
	}
	r.src.Expect(spans)
	r.left = g.NumRows
	return nil
}
