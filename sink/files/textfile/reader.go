package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"freshet/internal/fault"
	"freshet/internal/row"
	"freshet/sink/files/layout"
)

const (
	readBytes = 256 << 10
	// maxRecord is the longest record that is read.
	maxRecord = 64 << 20
)

var (
	bom        = []byte("\xef\xbb\xbf")
	errTooLong = fault.New(fmt.Sprintf("the record does not end within the limit of %d MiB", maxRecord>>20),
		"close its quote, or name the file's record delimiter with --input-lines-terminated-by")
	errEmptyLine = fault.New("the line is empty, which with one column could be a value or nothing",
		`remove it, or write it as "" and add --input-optionally-enclosed-by '"'`)
)

// A Reader reads one file.
type Reader struct {
	*Decoder
	// Lines has the line on which each row of the last batch starts, and after an error that of the next row too.
	Lines []int64

	src          io.Reader
	buffer, rest []byte // rest is the part of buffer that is still to be parsed
	eof          bool
	line         int64
	emptyLine    func() (isRow bool, err error)
	// generated is set if a program has written the file, so that no editor's habits explain what is in it.
	generated bool
}

// NewReader starts to read text that is no longer compressed.
func NewReader(name string, src io.Reader, l layout.Layout) (*Reader, error) {
	r := &Reader{Decoder: NewDecoder(l), src: src, line: 1}
	r.generated = l.Verbatim || l.Hive || strings.HasPrefix(path.Base(name), "part-")
	r.emptyLine = r.emptyLineRule()
	if err := r.fill(); err != nil || l.Verbatim {
		return r, err
	}
	if err := r.decodeUTF16(); err != nil {
		return r, err
	}
	// A file with none of the record delimiter has its lines for records, however they end.
	if end := bytes.IndexAny(r.rest, "\r\n"); end >= 0 && !holds(r.rest, r.record) && r.endsRecord(end) {
		if r.record = cr; holds(r.rest, lf) {
			r.record = lf
		}
	}
	return r, nil
}

// endsRecord reports whether the first record could end at an offset, with another behind it or with the file.
func (r *Reader) endsRecord(end int) bool {
	return r.eof || bytes.Count(r.rest[end:], r.field) >= len(r.columns)-1 && bytes.Count(r.rest[:end], r.field) >= len(r.columns)-1
}

// emptyLineRule says what an empty line is. With one column, a program writes that for an empty value.
func (r *Reader) emptyLineRule() func() (bool, error) {
	c := r.columns[0]
	switch {
	case len(r.columns) > 1 || r.layout.Delimiters.EncloseAll || !c.emptyIsValue && len(c.null) > 0:
		return func() (bool, error) { return false, nil }
	case r.generated:
		return func() (bool, error) { return true, nil }
	case r.enclose != nil:
		return func() (bool, error) { return false, nil }
	}
	return func() (bool, error) {
		if r.rest = bytes.TrimLeft(r.rest, "\r\n"); r.eof && len(r.rest) == 0 {
			return false, nil
		}
		return false, errEmptyLine
	}
}

func (r *Reader) decodeUTF16() error {
	head := string(r.rest[:min(len(r.rest), 4)])
	switch {
	case head == "\xff\xfe\x00\x00" || head == "\x00\x00\xfe\xff":
		return fault.New("the text is in UTF-32", "save it as UTF-8")
	case strings.HasPrefix(head, "\xff\xfe") || strings.HasPrefix(head, "\xfe\xff"):
		whole := io.MultiReader(bytes.NewReader(r.rest), r.src)
		r.src, r.buffer, r.rest, r.eof = unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewDecoder().Reader(whole), nil, nil, false
		return r.fill()
	case len(head) == 4 && r.field[0] != 0 && r.record[0] != 0 && (head[0]|head[2] == 0) != (head[1]|head[3] == 0):
		return fault.New("the text looks like UTF-16 without a byte-order mark", "save it as UTF-8")
	}
	return nil
}

// fill reads more behind the rest. The buffer doubles for a long record, so that none is parsed more than a few times.
func (r *Reader) fill() error {
	if len(r.rest) >= maxRecord {
		return errTooLong
	}
	if size := min(max(readBytes, 2*len(r.rest)), maxRecord); size > len(r.buffer) {
		r.buffer = make([]byte, size)
	}
	n := copy(r.buffer, r.rest)
	for n < len(r.buffer) && !r.eof {
		more, err := r.src.Read(r.buffer[n:])
		if n, r.eof = n+more, errors.Is(err, io.EOF); err != nil && !r.eof {
			return layout.NoEOF(err)
		}
	}
	r.rest = r.buffer[:n]
	return nil
}

// Read appends the next rows to b, which is empty, or returns io.EOF.
func (r *Reader) Read(b *row.Batch) error {
	r.Lines = r.Lines[:0]
	for size := 0; size < layout.BatchBytes && (len(r.rest) > 0 || !r.eof); {
		line := r.line
		n, isRow, err := r.next()
		if isRow || err != nil {
			r.Lines = append(r.Lines, line)
		}
		if err != nil {
			return &layout.BadValue{Row: b.Len(), Column: -1, Err: err}
		}
		if isRow {
			if err := r.decode(b); err != nil {
				return err
			}
			size += n + 4*len(r.columns)
		}
	}
	if b.Len() == 0 {
		return io.EOF
	}
	return nil
}

// isEmpty reports whether the record is nothing, or spaces where it should have several fields.
func (r *Reader) isEmpty() bool {
	return len(r.raw) == 0 || r.tolerant && len(r.cells) == 1 && len(r.columns) > 1 && len(bytes.TrimSpace(r.raw)) == 0
}

// stray returns the size of what an editor has put before a record: a byte-order mark, or a line end among other delimiters.
// Files that were joined have marks within, but in a program's file such a one is the start of a string.
func (r *Reader) stray() int {
	switch {
	case r.tolerant && starts(r.rest, bom) && (r.line == 1 || !r.generated || !isString(r.layout.Fields[0])):
		return len(bom)
	case r.tolerant && !r.lines() && !starts(r.rest, r.record) && (starts(r.rest, lf) || starts(r.rest, cr)):
		return 1
	}
	return 0
}

// next splits the next record, which takes n bytes, unless it has to read more or to skip something first.
func (r *Reader) next() (n int, isRow bool, err error) {
	if len(r.rest) <= len(bom) && !r.eof {
		return 0, false, r.fill()
	}
	if size := r.stray(); size > 0 {
		r.rest = r.rest[size:]
		return 0, false, nil
	}
	if r.line <= int64(r.layout.SkipLines) {
		_, rest, found := bytes.Cut(r.rest, r.record)
		if !found && !r.eof {
			return 0, false, r.fill()
		}
		r.rest, r.line = rest, r.line+1
		return 0, false, nil
	}
	n, breaks, err := r.split(r.rest, r.eof)
	if errors.Is(err, errMore) {
		return 0, false, r.fill()
	}
	r.rest, r.line = r.rest[n:], r.line+1+int64(breaks)
	if isRow = err == nil; isRow && r.isEmpty() {
		isRow, err = r.emptyLine()
	}
	return n, isRow, err
}
