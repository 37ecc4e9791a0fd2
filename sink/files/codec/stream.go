package codec

import (
	"bytes"
	"compress/bzip2"
	"io"
	"strings"

	"github.com/andybalholm/brotli"
	bzip2writer "github.com/dsnet/compress/bzip2"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// The codecs that only a file can ask for.
const (
	BareDeflate Codec = "bare deflate"
	BareSnappy  Codec = "bare snappy" // only for a Packer
	BareLZ4     Codec = "bare lz4"    // only for a Packer
	Brotli      Codec = "brotli"      // only read
	snappyFrame Codec = "framed snappy"
	lz4Frame    Codec = "framed lz4"
)

// maxWindow is the most memory that a zstd stream may ask for.
const maxWindow = 128 << 20

// A Writer compresses a stream. Close leaves the destination open, and Reset starts another stream.
type Writer interface {
	io.WriteCloser
	Reset(dst io.Writer)
}

// NewWriter returns a writer of the streams that Hadoop's class for the codec reads.
func (c Codec) NewWriter(dst io.Writer) (Writer, error) {
	switch c {
	case None, "":
		return &plainWriter{dst}, nil
	case Gzip:
		return gzip.NewWriter(dst), nil
	case Deflate, Default:
		return zlib.NewWriter(dst), nil
	case BareDeflate:
		return flate.NewWriter(dst, flate.DefaultCompression)
	case Zstd:
		return zstd.NewWriter(dst, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20), zstd.WithZeroFrames(true))
	case Bzip2:
		w, err := bzip2writer.NewWriter(dst, nil)
		return bzip2Writer{w}, err
	case Snappy, LZ4:
		return &blockWriter{dst: dst, packer: Packer{Codec: c.Bare()}}, nil
	default:
		return nil, c.unsupported()
	}
}

// Bare returns the codec without the framing of its streams, as Avro and ORC use it.
func (c Codec) Bare() Codec {
	switch c {
	case Gzip, Deflate, Default:
		return BareDeflate
	case Snappy:
		return BareSnappy
	case LZ4:
		return BareLZ4
	default:
		return c
	}
}

type plainWriter struct{ io.Writer }

func (w *plainWriter) Close() error        { return nil }
func (w *plainWriter) Reset(dst io.Writer) { w.Writer = dst }

type bzip2Writer struct{ *bzip2writer.Writer }

func (w bzip2Writer) Reset(dst io.Writer) { _ = w.Writer.Reset(dst) } // it never fails

// NewReader decompresses a stream. The reader holds nothing but memory.
func (c Codec) NewReader(src io.Reader) (io.Reader, error) {
	switch c {
	case None, "":
		return src, nil
	case Gzip:
		return gzip.NewReader(src)
	case Deflate, Default:
		return zlib.NewReader(src)
	case BareDeflate:
		return flate.NewReader(src), nil
	case Zstd:
		return zstd.NewReader(src, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
	case Bzip2:
		return bzip2.NewReader(src), nil
	case Brotli:
		return brotli.NewReader(src), nil
	case Snappy, LZ4:
		return &blockReader{src: src, packer: Packer{Codec: c.Bare()}}, nil
	case snappyFrame:
		return s2.NewReader(src), nil
	case lz4Frame:
		return lz4.NewReader(src), nil
	default:
		return nil, c.unsupported()
	}
}

var signatures = []struct {
	start string
	codec Codec
}{
	{"\x1f\x8b", Gzip}, {"\x28\xb5\x2f\xfd", Zstd}, {"\x04\x22\x4d\x18", lz4Frame}, {"\xff\x06\x00\x00sNaPpY", snappyFrame},
	{"\x89LZO", "lzop"}, {"\xfd7zXZ", "xz"}, {"PK\x03\x04", "zip (or a spreadsheet)"},
}

// Detect returns the codec of a whole file, from its first bytes or else its name.
func Detect(name string, head []byte) Codec {
	for _, s := range signatures {
		if bytes.HasPrefix(head, []byte(s.start)) {
			return s.codec
		}
	}
	if len(head) >= 10 && string(head[:3]) == "BZh" && string(head[4:10]) == "1AY&SY" {
		return Bzip2
	}
	for _, c := range []Codec{Gzip, Deflate, Snappy, Bzip2, Zstd, LZ4} {
		if len(head) > 0 && strings.HasSuffix(name, c.Suffix()) {
			return c
		}
	}
	return None
}
