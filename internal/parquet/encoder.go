package parquet

import (
	"encoding/binary"
	"hash/crc32"
	"slices"

	"freshet/internal/row"
)

var encoders pool[encoder]

// An encoder builds one page at a time in an arena. Writers borrow one for the
// length of a call, so its buffers stay in the processor's cache.
type encoder struct {
	arena *arena
	codec *Codec // nil for Snappy
	// The page under way.
	start  int
	raw    int
	crc    uint32
	values values // maybe in the memory of its batch

	whole    []byte // the page, for a codec
	dense    values // a vector less its NULLs
	stored   []byte // the same in its stored form
	distinct values
	used     []byte // for each entry of a dictionary, whether the page has it
	indexes  []int32
	levels   []byte
	packed   []byte // booleans, or runs of indexes
	small    [64]byte
	plain    [pieceBytes + row.Slack]byte
	snappy   [2 * pieceBytes]byte
}

// A page is a header and a body in the arena, where the body comes first as the header describes it.
type page struct {
	header, body span
	raw          int // bytes before compression, with the header
	rows         int
}

func (p *page) size() int { return p.header.size() + p.body.size() }

// begin starts a page that will be given raw bytes.
func (e *encoder) begin(raw int) {
	e.start, e.raw, e.crc = e.arena.size, raw, 0
	if e.whole = e.whole[:0]; e.codec == nil {
		e.emit(binary.AppendUvarint(e.small[:0], uint64(raw)))
	}
}

// add compresses p into the page. Data that shrinks by less than an eighth is
// mostly stored as it is, which is much faster to write and to read.
func (e *encoder) add(p []byte, attempts *backoff) {
	if e.codec != nil {
		e.whole = append(e.whole, p...)
		return
	}
	for piece := range slices.Chunk(p, pieceBytes) {
		if len(piece) < minPieceBytes || !attempts.due() {
			e.emit(appendLiteralTag(e.small[:0], len(piece)))
			e.emit(piece)
			continue
		}
		elements := compressPiece(&e.snappy, piece)
		attempts.record(len(elements) <= len(piece)-len(piece)/8)
		e.emit(elements)
	}
}

func (e *encoder) addPlain(v *values, attempts *backoff) {
	emitPlain(v, &e.plain, func(p []byte) { e.add(p, attempts) })
}

func (e *encoder) emit(p []byte) {
	e.crc = crc32.Update(e.crc, crc32.IEEETable, p)
	e.arena.add(p)
}

// end completes the page. It fills in h's sizes and checksum.
func (e *encoder) end(h pageHeader) page {
	if e.codec != nil {
		e.emit(e.codec.Pack(e.whole))
	}
	body := span{e.start, e.arena.size}
	h.raw, h.stored, h.crc = int32(e.raw), int32(body.size()), int32(e.crc)
	e.arena.add(h.appendTo(e.small[:0]))
	header := span{body.to, e.arena.size}
	return page{header: header, body: body, raw: e.raw + header.size(), rows: int(h.count)}
}

// plainCost returns the bytes that a value like those of v takes when it is plain and compressed.
func (e *encoder) plainCost(v *values) float64 {
	size := 0
	emitPlain(v, &e.plain, func(p []byte) {
		for piece := range slices.Chunk(p, pieceBytes) {
			size += len(compressPiece(&e.snappy, piece))
		}
	})
	return float64(size) / float64(v.n)
}
