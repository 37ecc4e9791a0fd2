package files

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"freshet/internal/parquet"
	"freshet/internal/record"
	"freshet/sink/files/avrofile"
	"freshet/sink/files/codec"
	"freshet/sink/files/layout"
	"freshet/sink/files/orcfile"
	"freshet/sink/files/parquetfile"
	"freshet/sink/files/seqfile"
)

// detect returns a file's format, and for text its codec.
func detect(name string, src Source) (Layout, error) {
	head, err := layout.ReadAt(src, 0, min(src.Size(), 512))
	if err != nil {
		return Layout{}, err
	}
	starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	// Text may start with ORC or PAR1 too, but it has no NUL soon after, and does not end with the same letters.
	binary := func(magic string, spare int64) bool {
		if !starts(magic) {
			return false
		}
		tail, _ := layout.ReadAt(src, src.Size()-spare-int64(len(magic)), int64(len(magic)))
		return bytes.IndexByte(head, 0) >= 0 || string(tail) == magic && src.Size() > 8
	}
	switch {
	case starts(seqfile.Magic):
		return Layout{Format: record.Sequence}, nil
	case starts(avrofile.Magic):
		return Layout{Format: record.Avro}, nil
	case binary(parquetfile.Magic, 0):
		return Layout{Format: record.Parquet}, nil
	case binary(orcfile.Magic, 1):
		return Layout{Format: record.ORC}, nil
	case starts("RCF\x01"):
		return Layout{}, layout.Unsupported("the format RCFile")
	}
	return Layout{Format: record.Text, Codec: codec.Detect(name, head)}, nil
}

// How much one read takes of a file that is read forwards: for its header, and for its rows. On S3 each is a request.
const headerBytes, streamBytes = 64 << 10, 2 << 20

func stream(src Source, ahead int64) *bufio.Reader {
	return bufio.NewReaderSize(io.NewSectionReader(src, 0, src.Size()), int(min(src.Size(), ahead)))
}

func openTable(format record.Format, src Source, ahead int64) (layout.Table, error) {
	switch format {
	case record.Avro:
		return avrofile.NewReader(stream(src, ahead))
	case record.Parquet:
		return parquetfile.NewReader(src)
	default:
		return orcfile.NewReader(src)
	}
}

// Describe returns what a file says of itself. Only Avro, Parquet and ORC have fields, of which a nested one has no kind.
func Describe(name string, src Source) (Layout, error) {
	l, err := describe(name, src)
	if err != nil {
		return Layout{}, fmt.Errorf("%s: %w", name, err)
	}
	return l, nil
}

func describe(name string, src Source) (Layout, error) {
	l, err := detect(name, src)
	if err != nil || l.Format == record.Text {
		return l, err
	}
	if l.Format == record.Sequence {
		r, err := seqfile.NewReader(stream(src, headerBytes), l)
		return r.Layout, err
	}
	table, err := openTable(l.Format, src, headerBytes)
	if err != nil {
		return l, err
	}
	return table.Layout(), nil
}

// Match returns, for each wanted field, which of a file's has its name, or -1. It prefers the exact name, and else
// ignores case and what Sqoop and Hive do to names. The columns that an old Hive has numbered match by position.
func Match(have, want []record.Field) []int {
	matches, taken := slices.Repeat([]int{-1}, len(want)), make([]bool, len(have))
	for _, key := range []func(string) string{
		func(s string) string { return s },
		strings.ToLower,
		func(s string) string { return strings.ToLower(record.AvroName(s)) },
		func(s string) string { return strings.ToLower(parquet.HiveName(s)) },
	} {
		free := map[string]int{}
		for i, f := range slices.Backward(have) {
			if !taken[i] {
				free[key(f.Name)] = i
			}
		}
		for w, f := range want {
			if i, ok := free[key(f.Name)]; ok && matches[w] < 0 && !taken[i] {
				matches[w], taken[i] = i, true
			}
		}
	}
	for i := range min(len(have), len(want)) {
		if matches[i] < 0 && !taken[i] && have[i].Name == fmt.Sprint("_col", i) {
			matches[i] = i
		}
	}
	return matches
}
