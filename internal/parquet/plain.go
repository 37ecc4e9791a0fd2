package parquet

import (
	"encoding/binary"
	"slices"

	"freshet/internal/row"
)

// plainSize returns the bytes of v in the PLAIN encoding.
func plainSize(v *values) int {
	if v.width == 0 {
		return len(v.data) + 4*v.n
	}
	return len(v.data)
}

// emitPlain passes v to emit in the PLAIN encoding, part by part, so that a
// huge value is never copied. The parts that it builds go in buffer.
func emitPlain(v *values, buffer *[pieceBytes + row.Slack]byte, emit func([]byte)) {
	if v.width > 0 {
		emit(v.data)
		return
	}
	used, start := 0, 0
	for _, end := range v.ends {
		size := int(end) - start
		if used+4+size > pieceBytes {
			emit(buffer[:used])
			used = 0
		}
		binary.LittleEndian.PutUint32(buffer[used:], uint32(size))
		used += 4
		if used+size > pieceBytes {
			emit(buffer[:used])
			emit(v.data[start:end])
			used = 0
		} else {
			row.CopyShort(buffer[used:], v.data[start:], size)
			used += size
		}
		start = int(end)
	}
	emit(buffer[:used])
}

// readPlainBytes decodes len(ends) values of varying size, and returns them back to back in dst's memory.
func readPlainBytes(dst []byte, ends []uint32, src []byte) ([]byte, error) {
	total := len(src) - 4*len(ends)
	if total < 0 {
		return dst, corrupt("a page is too short for its values")
	}
	dst = resize(dst, total+row.Slack)
	used := 0
	for i := range ends {
		size := uint(binary.LittleEndian.Uint32(src))
		if size > uint(total-used) {
			return dst, corrupt("a value overruns its page")
		}
		row.CopyShort(dst[used:], src[4:], int(size))
		src = src[4+size:]
		used += int(size)
		ends[i] = uint32(used)
	}
	if used != total {
		return dst, corrupt("a page is longer than its values")
	}
	return dst[:total], nil
}

// withSlack returns b, extended so that row.CopyShort is fast up to its end.
func withSlack(b []byte) []byte { return slices.Grow(b, row.Slack)[:len(b)+row.Slack] }
