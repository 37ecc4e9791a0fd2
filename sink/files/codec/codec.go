// Package codec compresses as Hadoop does: whole streams, and the bare blocks inside Avro, ORC and Parquet files.
package codec

import (
	"fmt"
	"strings"

	"freshet/internal/fault"
)

// Codec is a way to compress. The names are stored.
type Codec string

// The codecs.
const (
	None    Codec = "none"
	Gzip    Codec = "gzip"
	Deflate Codec = "deflate"
	Default Codec = "default" // Deflate, under Hadoop's other name for it
	Snappy  Codec = "snappy"
	Bzip2   Codec = "bzip2"
	Zstd    Codec = "zstd"
	LZ4     Codec = "lz4"
)

const classPrefix = "org.apache.hadoop.io.compress."

var hadoop = map[Codec]struct{ class, suffix string }{
	Gzip:    {"GzipCodec", ".gz"},
	Deflate: {"DeflateCodec", ".deflate"},
	Default: {"DefaultCodec", ".deflate"},
	Snappy:  {"SnappyCodec", ".snappy"},
	Bzip2:   {"BZip2Codec", ".bz2"},
	Zstd:    {"ZStandardCodec", ".zst"},
	LZ4:     {"Lz4Codec", ".lz4"},
}

// Parse returns the codec that a short name or Hadoop's class stands for, in any case.
func Parse(name string) (Codec, error) {
	short := Codec(strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(name), classPrefix), "codec"))
	switch short {
	case None, "uncompressed":
		return None, nil
	case "zstandard":
		return Zstd, nil
	case "zlib":
		return Deflate, nil
	}
	if _, ok := hadoop[short]; ok {
		return short, nil
	}
	return "", Codec(name).unsupported()
}

func (c Codec) unsupported() error {
	return fault.New(fmt.Sprintf("the compression codec %q is not supported", string(c)), "use gzip, deflate, snappy, bzip2, zstd or lz4")
}

// Class returns Hadoop's class for the codec.
func (c Codec) Class() string { return classPrefix + hadoop[c].class }

// Suffix returns the end of a compressed text file's name.
func (c Codec) Suffix() string { return hadoop[c].suffix }
