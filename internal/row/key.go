package row

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
)

// keyTextLimit bounds what one value adds to a key. Past it, a hash stands in
// for the rest, so that a multiset's keys stay small whatever its rows hold.
const keyTextLimit = 256

// Keys replaces the rows of dst with one key for each row of b, made of the
// given columns. Equal keys mean equal bytes in those columns, whatever the
// source's collation says, and keys compare as bytes in the values' order.
// A value keeps its key when its type is widened. Manifests store keys, so this
// encoding never changes.
func Keys(dst *Vector, b *Batch, columns []Column, indexes []int) {
	dst.Reset()
	clear(extend(&dst.Cells, b.Len()))
	// The keys are written column by column. at holds their sizes, then where each goes on, and last their ends.
	at := extend(&dst.Ends, b.Len())
	clear(at)
	fixed, varying := 0, false
	for _, c := range indexes {
		if v := &b.Vectors[c]; v.Width == 0 {
			addTextSizes(at, v)
			varying = true
		} else {
			fixed += keyWidth(columns[c].Type)
		}
	}
	total := 0
	for i, size := range at {
		at[i], total = uint32(total), total+fixed+int(size)
	}
	data := extend(&dst.Data, total)
	for _, c := range indexes {
		if v := &b.Vectors[c]; v.Width == 0 {
			putTexts(data, at, v)
		} else {
			putNumbers(data, at, v, columns[c].Type)
		}
	}
	if dst.Width = 0; !varying {
		dst.Width, dst.Ends = fixed, at[:0]
	}
}

func isFloat(t Type) bool { return t.Kind == Float32 || t.Kind == Float64 }

// keyWidth returns what a fixed-width value adds to a key, which is the same for every type that it widens to.
func keyWidth(t Type) int {
	switch t.Kind {
	case Int32, Float32:
		return 1 + 8
	case Decimal:
		return 1 + 16
	default:
		return 1 + t.Width()
	}
}

// putNumbers adds to each key a byte that puts NULL first, and then a fixed-width
// value, big-endian, with its sign turned so that negative numbers come first.
func putNumbers(keys []byte, at []uint32, v *Vector, t Type) {
	width, float := keyWidth(t), isFloat(t)
	for i, cell := range v.Cells {
		dst := keys[at[i]:][:width]
		at[i] += uint32(width)
		if dst[0] = 1; cell != Value {
			clear(dst)
			continue
		}
		switch len(dst) {
		case 1 + 8:
			var x int64
			switch {
			case v.Width == 8:
				x = v.Int64(i)
			case float:
				x = int64(widenFloat(v.Int32(i)))
			default:
				x = int64(v.Int32(i))
			}
			if float {
				x ^= int64(uint64(x>>63) >> 1)
			}
			binary.BigEndian.PutUint64(dst[1:], uint64(x)^1<<63)
		case 1 + 4:
			binary.BigEndian.PutUint32(dst[1:], uint32(v.Int32(i))^1<<31)
		case 1 + 16:
			low := v.Int64(i * v.Width / 8)
			high := low >> 63
			if v.Width == 16 {
				high = v.Int64(2*i + 1)
			}
			binary.BigEndian.PutUint64(dst[1:], uint64(high)^1<<63)
			binary.BigEndian.PutUint64(dst[9:], uint64(low))
		default:
			dst[1] = v.Data[i]
		}
	}
}

// keyHashBytes of a long value's hash stand in for its rest.
const keyHashBytes = 16

// addTextSizes adds to each size what putTexts will write.
func addTextSizes(sizes []uint32, v *Vector) {
	zeros, start := bytes.IndexByte(v.Data, 0) >= 0, uint32(0)
	for i, end := range v.Ends {
		size := min(end-start, keyTextLimit)
		if zeros {
			size += uint32(bytes.Count(v.Data[start:start+size], []byte{0}))
		}
		if end-start > keyTextLimit {
			size += keyHashBytes
		}
		if start = end; v.Cells[i] == Value {
			sizes[i] += 1 + size + 2
		} else {
			sizes[i]++
		}
	}
}

// putTexts escapes zero bytes and ends each value with two, so that
// ("ab", "c") and ("a", "bc") differ and a prefix sorts first.
func putTexts(keys []byte, at []uint32, v *Vector) {
	zeros, start := bytes.IndexByte(v.Data, 0) >= 0, uint32(0)
	for i, end := range v.Ends {
		value, dst := v.Data[start:end], keys[:at[i]]
		if start = end; v.Cells[i] != Value {
			keys[at[i]] = 0
			at[i]++
			continue
		}
		dst = append(dst, 1)
		rest := value[:min(len(value), keyTextLimit)]
		for zeros && bytes.IndexByte(rest, 0) >= 0 {
			before, after, _ := bytes.Cut(rest, []byte{0})
			dst, rest = append(append(dst, before...), 0, 0xff), after
		}
		if dst = append(dst, rest...); len(value) <= keyTextLimit {
			dst = append(dst, 0, 0)
		} else {
			sum := sha256.Sum256(value)
			dst = append(append(dst, 0, 1), sum[:keyHashBytes]...)
		}
		at[i] = uint32(len(dst))
	}
}

// ErrKeyLost means that a key that should be unique has a cell with no value,
// such as a zero date, so that only whole rows can tell the rows apart.
var ErrKeyLost = errors.New("the key has a value that the mirror cannot hold")

// CheckKeys fails with ErrKeyLost if b's rows break what s promises of its key.
func (s Schema) CheckKeys(b *Batch) error {
	for _, c := range s.Key {
		if cells := b.Vectors[c].Cells; s.Unique && bytes.Count(cells, []byte{Value}) < len(cells) {
			return ErrKeyLost
		}
	}
	return nil
}
