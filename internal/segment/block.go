package segment

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"

	"freshet/internal/row"
	"freshet/internal/source"
)

// Block is a batch of one table's changes, with the transactions that made them.
//
// It is stored as an S2 stream, which has checksums, of: the count of rows and
// of transactions; the transactions; the operations; and for each column its
// cells, its values' ends if they vary in size, and its values.
type Block struct {
	*row.Changes
	Transactions []Transaction
}

// Transaction is the part of a source transaction that lies in one block.
type Transaction struct {
	Start int // its first row; it ends where the next starts
	Point source.Point
	Time  int64 // of the commit, in microseconds since 1970
	ID    uint64
}

// NewBlock returns an empty block of the columns.
func NewBlock(columns []row.Column) *Block { return &Block{Changes: row.NewChanges(columns)} }

// Reset empties b and keeps its memory.
func (b *Block) Reset() {
	b.Changes.Reset()
	b.Transactions = b.Transactions[:0]
}

// rowAt returns the first row whose transaction is not below p.
func (b *Block) rowAt(p source.Point) int {
	for _, t := range b.Transactions {
		if t.Point >= p {
			return t.Start
		}
	}
	return b.Len()
}

const (
	frameBytes = 256 << 10
	// readBytes fetches nearly every block in one call to the store.
	readBytes = 1 << 20
)

var errDamagedBlock = errors.New("a block of changes is damaged")

type encoder struct {
	stream  *s2.Writer
	numbers []byte
}

var encoders = sync.Pool{New: func() any {
	return &encoder{stream: s2.NewWriter(nil, s2.WriterConcurrency(1), s2.WriterBlockSize(frameBytes))}
}}

// Encode writes b to w. A large value goes out piece by piece, never copied whole.
func (b *Block) Encode(w io.Writer) error {
	e := encoders.Get().(*encoder)
	defer encoders.Put(e)
	e.stream.Reset(w)
	// The stream keeps its first error, and Close returns it.
	write := func(p []byte) { _, _ = e.stream.Write(p) }

	e.numbers = binary.AppendUvarint(e.numbers[:0], uint64(b.Len()))
	e.numbers = binary.AppendUvarint(e.numbers, uint64(len(b.Transactions)))
	var last Transaction
	for _, t := range b.Transactions {
		for _, step := range [...]int64{int64(t.Start - last.Start), int64(t.Point - last.Point), t.Time - last.Time, int64(t.ID - last.ID)} {
			e.numbers = binary.AppendVarint(e.numbers, step)
		}
		last = t
	}
	write(e.numbers)
	write(b.Ops)
	for i := range b.Vectors {
		v := &b.Vectors[i]
		write(v.Cells)
		e.numbers = e.numbers[:0]
		for _, end := range v.Ends {
			e.numbers = binary.LittleEndian.AppendUint32(e.numbers, end)
		}
		write(e.numbers)
		write(v.Data)
	}
	return e.stream.Close()
}

type decoder struct {
	stored  *bufio.Reader
	stream  *s2.Reader
	numbers []byte
	left    int64 // the most bytes that the block may still claim
	err     error
}

var decoders = sync.Pool{New: func() any {
	return &decoder{stored: bufio.NewReaderSize(nil, readBytes), stream: s2.NewReader(nil, s2.ReaderMaxBlockSize(frameBytes))}
}}

// maxRatio is above what S2 achieves on a frame of zeros, and so bounds what
// damaged counts can make us allocate.
const maxRatio = frameBytes / 8

// Decode replaces b's rows with the block that r holds, which has b's columns.
func (b *Block) Decode(r *io.SectionReader) error {
	d := decoders.Get().(*decoder)
	defer decoders.Put(d)
	d.stored.Reset(r)
	d.stream.Reset(d.stored)
	d.left, d.err = r.Size()*maxRatio, nil
	b.Reset()

	rows, transactions := d.count(), d.count()
	var t Transaction
	for ; transactions > 0 && d.err == nil; transactions-- {
		step := int(d.step())
		d.check(step >= 0 && step <= rows-t.Start)
		t = Transaction{t.Start + step, t.Point + source.Point(d.step()), t.Time + d.step(), t.ID + uint64(d.step())}
		b.Transactions = append(b.Transactions, t)
	}
	b.Ops = d.read(b.Ops, rows)
	for i := range b.Vectors {
		d.vector(&b.Vectors[i], rows)
	}
	if d.err == nil {
		_, err := d.stream.ReadByte()
		d.check(errors.Is(err, io.EOF))
	}
	if d.err != nil {
		return fmt.Errorf("read changes: %w", d.err)
	}
	return nil
}

func (d *decoder) vector(v *row.Vector, rows int) {
	v.Cells = d.read(v.Cells, rows)
	size := rows * v.Width
	if v.Width == 0 {
		d.numbers = d.read(d.numbers, 4*rows)
		for piece := range slices.Chunk(d.numbers, 4) {
			end := binary.LittleEndian.Uint32(piece)
			d.check(int(end) >= size)
			v.Ends, size = append(v.Ends, end), int(end)
		}
	}
	v.Data = d.read(v.Data, size)
}

func (d *decoder) check(ok bool) {
	if !ok && d.err == nil {
		d.err = errDamagedBlock
	}
}

func (d *decoder) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

func (d *decoder) count() int {
	n, err := binary.ReadUvarint(d.stream)
	d.fail(err)
	if d.check(n <= uint64(d.left)); d.err != nil {
		return 0
	}
	return int(n)
}

func (d *decoder) step() int64 {
	n, err := binary.ReadVarint(d.stream)
	d.fail(err)
	return n
}

func (d *decoder) read(buffer []byte, n int) []byte {
	d.left -= int64(n)
	if d.check(d.left >= 0); d.err != nil {
		return buffer[:0]
	}
	buffer = slices.Grow(buffer[:0], n)[:n]
	_, err := io.ReadFull(d.stream, buffer)
	d.fail(err)
	return buffer
}
