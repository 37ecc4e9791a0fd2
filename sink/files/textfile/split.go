package textfile

import (
	"bytes"
	"errors"
	"fmt"

	"freshet/internal/fault"
)

// errMore means that the record may go on behind the text.
var errMore = errors.New("more text is needed")

// maxSurplus is how many fields too many are told apart. The last of them takes the rest of its record.
const maxSurplus = 1000

// A cell is a field of a record.
type cell struct {
	value    []byte
	written  []byte // before its escapes were taken out
	enclosed bool
}

// split sets raw and cells to the first record of text. It returns the record's size with its delimiter, and the
// line ends within it.
func (d *Decoder) split(text []byte, last bool) (n, breaks int, err error) {
	end := bytes.Index(text, d.record)
	switch n = end + len(d.record); {
	case end < 0 && !last:
		return 0, 0, errMore
	case end < 0:
		end, n = len(text), len(text)
	}
	if d.raw = d.trimEnd(text[:end], n == end); !holds(d.raw, d.escape) && !holds(d.raw, d.enclose) {
		d.splitPlain()
		return n, 0, nil
	}
	if n, err = d.splitMarked(text, last); err != nil {
		return 0, 0, err
	}
	if d.lines() {
		breaks = bytes.Count(d.raw, lf)
	}
	return n, breaks, nil
}

// trimEnd takes away the CR of a CR LF, and the line end that an editor has put behind the last record.
func (d *Decoder) trimEnd(text []byte, last bool) []byte {
	if d.tolerant && last {
		text = bytes.TrimSuffix(text, lf)
	}
	if d.tolerant && (last || d.lines()) && len(text) > 0 && text[len(text)-1] == '\r' {
		text = text[:len(text)-1]
	}
	return text
}

func (d *Decoder) splitPlain() {
	d.cells = d.cells[:0]
	for rest := d.raw; ; {
		end := bytes.Index(rest, d.field)
		if end < 0 || len(d.cells) == len(d.columns)+maxSurplus {
			d.cells = append(d.cells, cell{value: rest, written: rest})
			return
		}
		d.cells = append(d.cells, cell{value: rest[:end], written: rest[:end]})
		rest = rest[end+len(d.field):]
	}
}

// ending returns the size of the record's end if text starts with that, and else -1.
func (d *Decoder) ending(text []byte, last bool) int {
	switch {
	case starts(text, d.record):
		return len(d.record)
	case d.tolerant && d.lines() && len(text) > 1 && text[0] == '\r' && text[1] == '\n':
		return 2
	case last && len(text) <= 2 && len(d.trimEnd(text, true)) == 0:
		return len(text)
	}
	return -1
}

// splitMarked is split for a record with escapes or enclosers.
func (d *Decoder) splitMarked(text []byte, last bool) (int, error) {
	d.cells, d.unescaped = d.cells[:0], d.unescaped[:0]
	for at := 0; ; at += len(d.field) {
		c := cell{enclosed: d.opens(text[at:])}
		size, err := d.scanCell(&c, text[at:], last)
		if err != nil {
			return 0, err
		}
		if at += size; len(d.cells) <= len(d.columns)+maxSurplus {
			d.cells = append(d.cells, c)
		}
		switch rest := text[at:]; {
		case starts(rest, d.field):
		case d.ending(rest, last) >= 0:
			d.raw = text[:at]
			return at + d.ending(rest, last), nil
		case !last && len(rest) < 4:
			return 0, errMore
		case starts(rest, d.enclose):
			return 0, fault.New(fmt.Sprintf("field %d has a doubled %s", len(d.cells), d.enclose),
				fmt.Sprintf("if that stands for one, as in CSV, add --input-escaped-by %q", d.enclose))
		default:
			return 0, fault.New(fmt.Sprintf("field %d goes on after its closing %s", len(d.cells), d.enclose),
				`put an escape before each one within a value, and name it with --input-escaped-by`)
		}
	}
}

// opens reports whether the next field, with which text starts, is enclosed.
func (d *Decoder) opens(text []byte) bool {
	l, n := &d.layout, len(d.cells)
	if enclosed := starts(text, d.enclose); !enclosed || !l.Sparing || l.Unquote || l.Delimiters.EncloseAll || n >= len(l.Fields) || !isString(l.Fields[n]) {
		return enclosed
	}
	end := 0
	for end < len(text) && !starts(text[end:], d.field) && !starts(text[end:], d.record) {
		end++
	}
	return !d.selfEnclosed(text[:end])
}

// scanCell reads the field at the start of text, and returns its size.
func (d *Decoder) scanCell(c *cell, text []byte, last bool) (int, error) {
	start, at := len(d.unescaped), 0
	if c.enclosed {
		at = len(d.enclose)
	}
	for {
		from := at
		at += d.ordinary(text[at:])
		d.unescaped = append(d.unescaped, text[from:at]...)
		c.value, c.written = d.unescaped[start:], text[:at]
		rest := text[at:]
		if !last && len(rest) < 16 {
			return 0, errMore // a mark, or what follows one, may be cut off
		}
		switch size, literal := d.escaped(rest); {
		case size > 0:
			d.unescaped, at = append(d.unescaped, literal), at+size
		case c.enclosed && starts(rest, d.enclose):
			return at + len(d.enclose), nil
		case c.enclosed && len(rest) == 0:
			return 0, fault.New(fmt.Sprintf("the %s that opens field %d is never closed", d.enclose, len(d.cells)+1),
				"close it, or escape it and name the escape with --input-escaped-by")
		case !c.enclosed && (starts(rest, d.field) || d.ending(rest, last) >= 0):
			return at, nil
		default:
			d.unescaped, at = append(d.unescaped, rest[0]), at+1
		}
	}
}

// escaped returns the size of the escape sequence that text starts with, or 0, and the byte that it stands for.
func (d *Decoder) escaped(text []byte) (size int, literal byte) {
	if !starts(text, d.escape) || len(text) == len(d.escape) {
		return 0, 0
	}
	next := text[len(d.escape):]
	switch {
	case d.doubled != nil && bytes.HasPrefix(text, d.doubled):
		return len(d.doubled) - len(d.escape) + 1, next[0]
	case d.doubled != nil, d.layout.Sparing && !d.needsEscape(next):
		return 0, 0
	case d.layout.Hive && next[0] == 'n':
		return len(d.escape) + 1, '\n'
	case d.layout.Hive && next[0] == 'r':
		return len(d.escape) + 1, '\r'
	case d.layout.Hive && d.ending(next, false) >= 0:
		return 0, 0 // Hive cuts lines first
	case d.tolerant && d.lines() && bytes.HasPrefix(next, []byte("\r\n")):
		return len(d.escape) + 2, '\n'
	}
	return len(d.escape) + 1, next[0]
}
