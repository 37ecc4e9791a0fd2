package avrofile

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"io"

	"freshet/internal/record"
	"freshet/internal/row"
	"freshet/sink/files/codec"
	"freshet/sink/files/layout"
)

const blockBytes = 256 << 10

// An encoder appends a value.
type encoder func(dst []byte, v *row.Vector, i int) []byte

// A Writer writes one file. The container is a few lines, and a library's would copy each record twice.
type Writer struct {
	dst      io.Writer
	encoders []encoder
	packer   codec.Packer
	sync     [syncBytes]byte
	notes    layout.Notes

	rows          int64
	block, packed []byte
	count         int64 // of the records in block
}

// NewWriter starts a file.
func NewWriter(dst io.Writer, l layout.Layout) (*Writer, error) {
	w := &Writer{dst: dst, packer: codec.Packer{Codec: cmp.Or(l.Codec, codec.None).Bare()}}
	schema, err := CompactSchema(l)
	if err != nil {
		return nil, err
	}
	stored, _ := Stored(l) // as the schema had no error
	for _, f := range stored {
		w.encoders = append(w.encoders, w.encoderOf(l, f))
	}
	meta := []string{schemaKey, schema}
	for name, c := range codecs {
		if c.Bare() == w.packer.Codec {
			meta = append(meta, codecKey, name)
		}
	}
	if len(meta) == 2 {
		return nil, layout.Unsupported("Avro with the codec %s", l.Codec)
	}
	if l.Hive && l.Logical {
		meta = append(meta, zoneKey, "UTC", "writer.proleptic", "true")
	}
	header := binary.AppendVarint([]byte(Magic), int64(len(meta)/2))
	for _, s := range meta {
		header = appendBytes(header, []byte(s))
	}
	rand.Read(w.sync[:])
	_, err = dst.Write(append(append(header, 0), w.sync[:]...))
	return w, err
}

// CompactSchema is Schema without the spacing, as a file holds it.
func CompactSchema(l layout.Layout) (string, error) {
	schema, err := Schema(l)
	if err != nil {
		return "", err
	}
	var compact bytes.Buffer
	err = json.Compact(&compact, schema)
	return compact.String(), err
}

func appendBytes(dst, value []byte) []byte {
	return append(binary.AppendVarint(dst, int64(len(value))), value...)
}

func (w *Writer) encoderOf(l layout.Layout, f record.Field) encoder {
	switch kind := f.Type.Kind; {
	case kind == row.Bool:
		return func(dst []byte, v *row.Vector, i int) []byte { return append(dst, v.Data[i]) }
	case kind == row.Int32 || kind == row.Date:
		return func(dst []byte, v *row.Vector, i int) []byte { return binary.AppendVarint(dst, int64(v.Int32(i))) }
	case kind == row.Float32 || kind == row.Float64:
		return func(dst []byte, v *row.Vector, i int) []byte { return append(dst, v.Bytes(i)...) }
	case kind == row.Text || kind == row.Binary:
		return func(dst []byte, v *row.Vector, i int) []byte { return appendBytes(dst, v.Bytes(i)) }
	case kind == row.Decimal:
		return appendDecimal
	case f.Java == record.Timestamp && l.Hive:
		return func(dst []byte, v *row.Vector, i int) []byte {
			millis, rest := record.Floor(v.Int64(i), 1000)
			if rest != 0 {
				w.notes.Add(layout.CutFraction, w.rows, f.Name)
			}
			return binary.AppendVarint(dst, millis)
		}
	default:
		return func(dst []byte, v *row.Vector, i int) []byte { return binary.AppendVarint(dst, v.Int64(i)) }
	}
}

// appendDecimal writes the fewest bytes that keep the sign, as BigInteger does.
func appendDecimal(dst []byte, v *row.Vector, i int) []byte {
	var buffer [16]byte
	high, low := record.Unscaled(v, i)
	return appendBytes(dst, row.Shortest(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(buffer[:0], high), low)))
}

// Notes returns the flaws of the values so far.
func (w *Writer) Notes() layout.Notes { return w.notes }

// Write adds a batch of the stored fields.
func (w *Writer) Write(b *row.Batch) error {
	const null, notNull = 0, 2 // the union's branches
	for i := range b.Len() {
		w.rows++
		block := w.block
		for c, encode := range w.encoders {
			if v := &b.Vectors[c]; v.Cells[i] == row.Value {
				block = encode(append(block, notNull), v, i)
			} else {
				block = append(block, null)
			}
		}
		if w.block, w.count = block, w.count+1; len(block) >= blockBytes {
			if err := w.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *Writer) flush() (err error) {
	if w.count == 0 {
		return nil
	}
	const room = 2 * binary.MaxVarintLen64 // for the count and the size
	if w.packed, err = w.packer.Pack(append(w.packed[:0], make([]byte, room)...), w.block); err != nil {
		return err
	}
	if w.packer.Codec == codec.BareSnappy {
		w.packed = binary.BigEndian.AppendUint32(w.packed, crc32.ChecksumIEEE(w.block))
	}
	head := binary.AppendVarint(binary.AppendVarint(nil, w.count), int64(len(w.packed)-room))
	copy(w.packed[room-len(head):], head)
	w.packed, w.block, w.count = append(w.packed, w.sync[:]...), w.block[:0], 0
	_, err = w.dst.Write(w.packed[room-len(head):])
	return err
}

// Close completes the file.
func (w *Writer) Close() error { return w.flush() }
