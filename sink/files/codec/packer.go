package codec

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// The most that one byte can stand for.
const snappyInflation, lz4Inflation = 22, 255

var errTooLarge = errors.New("a block is larger than it may be")

// A Packer compresses and decompresses blocks in memory, and keeps its tables from one to the next.
// It is not safe for concurrent use.
type Packer struct {
	Codec  Codec
	writer Writer
	reader io.Reader
	lz4    *lz4.Compressor
}

// Pack appends src, compressed, to dst.
func (p *Packer) Pack(dst, src []byte) ([]byte, error) {
	switch p.Codec {
	case None, "":
		return append(dst, src...), nil
	case BareSnappy:
		dst = slices.Grow(dst, s2.MaxEncodedLen(len(src)))
		return dst[:len(dst)+len(s2.EncodeSnappy(dst[len(dst):cap(dst)], src))], nil
	case BareLZ4:
		if p.lz4 == nil {
			p.lz4 = new(lz4.Compressor)
		}
		dst = slices.Grow(dst, lz4.CompressBlockBound(len(src)))
		n, err := p.lz4.CompressBlock(src, dst[len(dst):cap(dst)])
		return dst[:len(dst)+n], err
	}
	if p.writer == nil {
		w, err := p.Codec.NewWriter(io.Discard)
		if err != nil {
			return dst, err
		}
		p.writer = w
	}
	out := bytes.NewBuffer(dst)
	p.writer.Reset(out)
	_, err := p.writer.Write(src)
	err = errors.Join(err, p.writer.Close())
	return out.Bytes(), err
}

// Unpack returns src decompressed, in dst's memory, unless that takes more than limit bytes.
func (p *Packer) Unpack(dst, src []byte, limit int) ([]byte, error) {
	switch p.Codec {
	case BareSnappy:
		n, err := s2.DecodedLen(src)
		if err != nil || n > limit || n/snappyInflation > len(src) {
			return dst, errTooLarge
		}
		return s2.Decode(slices.Grow(dst[:0], n)[:n], src)
	case BareLZ4:
		n := min(limit, lz4Inflation*len(src))
		dst = slices.Grow(dst[:0], n)[:n]
		n, err := lz4.UncompressBlock(src, dst)
		return dst[:max(n, 0)], err
	}
	if err := p.start(bytes.NewReader(src)); err != nil {
		return dst, err
	}
	out := bytes.NewBuffer(dst[:0])
	_, err := out.ReadFrom(io.LimitReader(p.reader, int64(limit)+1))
	if err == nil && out.Len() > limit {
		err = errTooLarge
	}
	return out.Bytes(), err
}

func (p *Packer) start(src io.Reader) error {
	switch r := p.reader.(type) {
	case *zstd.Decoder:
		return r.Reset(src)
	case *gzip.Reader:
		return r.Reset(src)
	case flate.Resetter:
		return r.Reset(src, nil)
	}
	r, err := p.Codec.NewReader(src)
	if err == nil {
		p.reader = r
	}
	return err
}
