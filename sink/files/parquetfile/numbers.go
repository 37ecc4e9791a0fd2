package parquetfile

import "encoding/binary"

// bitsAt returns the number of so many bits at an offset in bits, if data has them.
func bitsAt(data []byte, at, width uint64) (x uint64, ok bool) {
	if at+width > 8*uint64(len(data)) {
		return 0, false
	}
	if word := data[at/8:]; len(word) >= 8 && width <= 56 {
		return binary.LittleEndian.Uint64(word) >> (at % 8) & (1<<width - 1), true
	}
	for got := uint64(0); got < width; got += 8 - (at+got)%8 {
		x |= uint64(data[(at+got)/8]>>((at+got)%8)) << got
	}
	return x & (1<<width - 1), true
}

// runs decodes the hybrid of repeats and packed bits.
type runs struct {
	data  []byte
	width uint64

	// The open run.
	left     uint64
	packed   []byte // nil for a repeat
	at       uint64
	repeated uint64
}

func (r *runs) next() (uint64, bool) {
	for r.left == 0 {
		header, n := binary.Uvarint(r.data)
		if n <= 0 || header>>33 != 0 {
			return 0, false
		}
		r.data, r.left, r.packed, r.at = r.data[n:], header>>1, nil, 0
		size := (r.width + 7) / 8
		if header&1 == 1 {
			size, r.left, r.packed = r.left*r.width, 8*r.left, r.data
		} else if repeated, ok := bitsAt(r.data, 0, 8*size); ok {
			r.repeated = repeated
		} else {
			return 0, false
		}
		r.data = r.data[min(size, uint64(len(r.data))):]
	}
	if r.left--; r.packed == nil {
		return r.repeated, true
	}
	r.at += r.width
	return bitsAt(r.packed, r.at-r.width, r.width)
}

// deltas decodes DELTA_BINARY_PACKED.
type deltas struct {
	data             []byte
	bad, started     bool
	miniblocks, each uint64 // in a block, and the values in each of them
	left             uint64
	last, least      int64

	// The open block and miniblock.
	widths        []byte
	packed        []byte
	width, within uint64
}

func newDeltas(data []byte) *deltas {
	d := &deltas{data: data}
	block := d.uvarint()
	d.miniblocks, d.left, d.last = d.uvarint(), d.uvarint(), d.varint()
	if d.bad = d.bad || d.miniblocks == 0 || d.miniblocks > block || block > 1<<20; !d.bad {
		d.each = block / d.miniblocks
		d.within = d.each
	}
	return d
}

func (d *deltas) uvarint() uint64 {
	x, n := binary.Uvarint(d.data)
	d.data, d.bad = d.data[max(n, 0):], d.bad || n <= 0
	return x
}

func (d *deltas) varint() int64 {
	x := d.uvarint()
	return int64(x>>1) ^ -int64(x&1)
}

func (d *deltas) take(n uint64) (taken []byte) {
	n = min(n, uint64(len(d.data)))
	taken, d.data = d.data[:n], d.data[n:]
	return taken
}

func (d *deltas) openMiniblock() {
	if len(d.widths) == 0 {
		d.least = d.varint()
		d.widths = d.take(d.miniblocks)
	}
	if d.bad = d.bad || len(d.widths) == 0 || d.widths[0] > 64; !d.bad {
		d.width, d.widths, d.within = uint64(d.widths[0]), d.widths[1:], 0
		d.packed = d.take(d.each * d.width / 8)
	}
}

func (d *deltas) next() (int64, bool) {
	if d.started && d.within == d.each && d.left > 0 {
		d.openMiniblock()
	}
	if d.bad || d.left == 0 {
		return 0, false
	}
	if d.left--; !d.started {
		d.started = true
		return d.last, true
	}
	delta, ok := bitsAt(d.packed, d.within*d.width, d.width)
	d.within, d.last = d.within+1, d.last+d.least+int64(delta)
	return d.last, ok
}

// behind returns what follows the numbers, of which none has been read yet.
func (d deltas) behind() []byte {
	for passed := uint64(1); passed < d.left && !d.bad; passed += d.each {
		d.openMiniblock()
	}
	return d.data
}
