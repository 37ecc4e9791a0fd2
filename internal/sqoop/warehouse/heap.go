package warehouse

import (
	"bufio"
	"encoding/binary"
	"os"
	"slices"

	"freshet/internal/row"
)

// heapBytes is how much of a split's rows stays in memory.
const heapBytes = 4 << 20

// A heap keeps rows by the folder of their partition: the latest in memory, and the others in a file without a name.
// There each piece of a folder starts with the extent of the one before, so that memory does not grow with the file.
type heap struct {
	held *row.Batch
	// rows holds each folder's indexes in held, and last its last piece in the file.
	rows map[string][]int32
	last map[string]extent
	file *os.File
	size uint64

	piece  *row.Batch
	buffer []byte
}

// An extent with no length is none.
type extent struct{ start, length uint64 }

const extentBytes = 16

func newHeap(columns []row.Column) *heap {
	return &heap{held: row.NewBatch(columns), piece: row.NewBatch(columns), rows: map[string][]int32{}, last: map[string]extent{}}
}

// add takes a batch, and the folder of each of its rows.
func (h *heap) add(b *row.Batch, folders []string) error {
	for i, folder := range folders {
		h.rows[folder] = append(h.rows[folder], int32(h.held.Len()+i))
	}
	if h.held.AppendRange(b, 0, b.Len()); h.held.Size() < heapBytes {
		return nil
	}
	return h.spill()
}

func (h *heap) spill() (err error) {
	if h.file == nil {
		if h.file, err = os.CreateTemp("", "freshet-"); err != nil {
			return err
		}
		if err := os.Remove(h.file.Name()); err != nil {
			return err
		}
	}
	out := bufio.NewWriterSize(h.file, 64<<10)
	for folder := range h.rows {
		h.buffer = appendPiece(h.buffer[:0], h.last[folder], h.gather(folder))
		_, _ = out.Write(h.buffer) // Flush reports it
		h.last[folder], h.size = extent{h.size, uint64(len(h.buffer))}, h.size+uint64(len(h.buffer))
	}
	h.held.Reset()
	clear(h.rows)
	return out.Flush()
}

// gather returns the rows of a folder that are in memory.
func (h *heap) gather(folder string) *row.Batch {
	h.piece.Reset()
	h.piece.Gather(h.held, h.rows[folder])
	return h.piece
}

func appendPiece(dst []byte, before extent, b *row.Batch) []byte {
	for _, n := range []uint64{before.start, before.length, uint64(b.Len())} {
		dst = binary.LittleEndian.AppendUint64(dst, n)
	}
	for _, v := range b.Vectors {
		dst = append(dst, v.Cells...)
		for _, end := range v.Ends {
			dst = binary.LittleEndian.AppendUint32(dst, end)
		}
		dst = append(dst, v.Data...)
	}
	return dst
}

// decodePiece fills b from what follows a piece's extent.
func decodePiece(b *row.Batch, data []byte) *row.Batch {
	take := func(n int) (taken []byte) {
		taken, data = data[:n], data[n:]
		return taken
	}
	b.Reset()
	rows := int(binary.LittleEndian.Uint64(take(8)))
	for i := range b.Vectors {
		v := &b.Vectors[i]
		v.Cells = append(v.Cells, take(rows)...)
		for v.Width == 0 && len(v.Ends) < rows {
			v.Ends = append(v.Ends, binary.LittleEndian.Uint32(take(4)))
		}
		v.Data = append(v.Data, take(v.Offset(rows))...)
	}
	return b
}

// read returns bytes of the file, which are valid until the next call.
func (h *heap) read(e extent) ([]byte, error) {
	h.buffer = slices.Grow(h.buffer[:0], int(e.length))[:e.length]
	_, err := h.file.ReadAt(h.buffer, int64(e.start))
	return h.buffer, err
}

// each visits a folder's rows in the order in which they came.
func (h *heap) each(folder string, visit func(*row.Batch) error) error {
	var pieces []extent
	for e := h.last[folder]; e.length > 0; {
		before, err := h.read(extent{e.start, extentBytes})
		if err != nil {
			return err
		}
		pieces, e = append(pieces, e), extent{binary.LittleEndian.Uint64(before), binary.LittleEndian.Uint64(before[8:])}
	}
	for _, e := range slices.Backward(pieces) {
		data, err := h.read(e)
		if err == nil {
			err = visit(decodePiece(h.piece, data[extentBytes:]))
		}
		if err != nil {
			return err
		}
	}
	if h.rows[folder] == nil {
		return nil
	}
	return visit(h.gather(folder))
}

func (h *heap) close() {
	if h.file != nil {
		_ = h.file.Close() // nothing in it is needed
	}
	*h = heap{}
}
