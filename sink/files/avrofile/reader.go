package avrofile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"

	"freshet/internal/row"
	"freshet/sink/files/codec"
	"freshet/sink/files/layout"
)

// A Reader reads one file, as a layout.Table.
type Reader struct {
	src    *bufio.Reader
	root   *node
	layout layout.Layout
	packer codec.Packer
	sync   []byte

	decoders []decoder // for each field; nil for one that is skipped
	places   []int     // where each goes in the batch

	stored, raw []byte
	block       cursor
	left        int64 // records of the block
}

// NewReader reads a file's header.
func NewReader(src *bufio.Reader) (*Reader, error) {
	r := &Reader{src: src}
	meta, err := r.readHeader()
	if err != nil {
		return nil, err
	}
	if r.root, err = parseSchema(meta[schemaKey]); err != nil {
		return nil, err
	}
	r.layout = r.root.describe()
	if r.layout.Codec = codecs[string(meta[codecKey])]; r.layout.Codec == "" {
		return nil, layout.Unsupported("Avro's codec %q", meta[codecKey])
	}
	r.packer.Codec = r.layout.Codec.Bare()
	if zone := meta[zoneKey]; zone != nil {
		r.layout.Zone, err = layout.Zone(string(zone))
	}
	return r, err
}

func (r *Reader) long() (int64, error) {
	x, err := binary.ReadVarint(r.src)
	return x, layout.NoEOF(err)
}

func (r *Reader) bytes(dst []byte) ([]byte, error) {
	n, err := r.long()
	if err != nil {
		return dst, err
	}
	return layout.ReadFull(dst[:0], r.src, n)
}

func (r *Reader) readHeader() (map[string][]byte, error) {
	meta := map[string][]byte{codecKey: []byte("null")}
	_, _ = r.src.Discard(len(Magic)) // the next read fails too
	count, err := r.long()
	for ; count != 0 && err == nil; count, err = r.long() {
		if count < 0 {
			count = -count
			_, _ = r.long() // the block's size
		}
		for ; count > 0; count-- {
			key, err := r.bytes(nil)
			if err == nil {
				meta[string(key)], err = r.bytes(nil)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	if err == nil {
		r.sync, err = layout.ReadFull(nil, r.src, syncBytes)
	}
	return meta, err
}

// Layout returns what the file says of itself.
func (r *Reader) Layout() layout.Layout { return r.layout }

func (r *Reader) readBlock() (err error) {
	if len(r.block.data) > 0 {
		return layout.Damaged("a block is longer than its records")
	}
	if _, err = r.src.Peek(1); err != nil {
		return err
	}
	if r.left, err = r.long(); err != nil {
		return err
	}
	if r.stored, err = r.bytes(r.stored); err != nil {
		return err
	}
	sync, err := layout.ReadFull(nil, r.src, syncBytes)
	if err != nil {
		return err
	}
	if !bytes.Equal(sync, r.sync) {
		return layout.Damaged("a sync marker is missing")
	}
	r.block.data, err = r.unpack(r.stored)
	if r.block.empty = emptyPerByte * len(r.block.data); err == nil && (r.left < 0 || r.left > int64(len(r.block.data))) {
		return layout.Damaged("a block is shorter than its records")
	}
	return err
}

func (r *Reader) unpack(stored []byte) (_ []byte, err error) {
	if r.packer.Codec == codec.None {
		return stored, nil
	}
	var checksum []byte
	if r.packer.Codec == codec.BareSnappy && len(stored) >= 4 {
		stored, checksum = stored[:len(stored)-4], stored[len(stored)-4:]
	}
	if r.raw, err = r.packer.Unpack(r.raw, stored, layout.MaxBlock); err != nil {
		return nil, layout.Damaged("a block does not decompress: %v", err)
	}
	if checksum != nil && binary.BigEndian.Uint32(checksum) != crc32.ChecksumIEEE(r.raw) {
		return nil, layout.Damaged("a block fails its checksum")
	}
	return r.raw, nil
}

// Read appends the next rows of some fields, or returns io.EOF.
func (r *Reader) Read(b *row.Batch, columns []int) (err error) {
	for i := len(r.places); i < len(r.root.children); i++ {
		r.places, r.decoders = append(r.places, slices.Index(columns, i)), append(r.decoders, nil)
		if r.places[i] >= 0 {
			r.decoders[i] = decoderOf(r.root.children[i].essence(), r.layout.Fields[i])
		}
	}
	for r.left == 0 {
		if err := r.readBlock(); err != nil {
			return err
		}
	}
	for at, size := 0, 0; r.left > 0 && size < layout.BatchBytes; at, r.left = at+1, r.left-1 {
		if size, err = r.decode(b, at); err != nil {
			return err
		}
	}
	return nil
}

// decode adds the next record as row at, and returns the batch's size.
func (r *Reader) decode(b *row.Batch, at int) (size int, err error) {
	c := &r.block
	for i, n := range r.root.children {
		switch place := r.places[i]; {
		case place < 0:
			c.skip(n, 0)
		case c.branch(n).kind == "null":
			b.Vectors[place].AppendEmpty(row.Null)
		default:
			err = r.decoders[i](c, &b.Vectors[place])
		}
		if c.bad {
			err = errRecord
		}
		if err != nil {
			return 0, &layout.BadValue{Row: at, Column: r.places[i], Err: err}
		}
	}
	return b.Size(), nil
}
