// Package textfile writes and reads delimited text, as Sqoop and Hive lay it out.
package textfile

import (
	"bytes"
	"unicode/utf8"

	"freshet/internal/record"
	"freshet/internal/row"
	"freshet/sink/files/layout"
)

var lf, cr = []byte("\n"), []byte("\r")

// marks are a layout's special characters, in UTF-8. The encloser and the escape may be nil.
type marks struct {
	field, record, enclose, escape []byte
	stops                          [256]bool // the first bytes of these, and of line ends
}

func marksOf(l layout.Layout) marks {
	d := l.Delimiters
	m := marks{field: utf8.AppendRune(nil, d.Field), record: utf8.AppendRune(nil, d.Record)}
	if d.Enclose != 0 && !l.Hive {
		m.enclose = utf8.AppendRune(nil, d.Enclose)
	}
	if d.Escape != 0 {
		m.escape = utf8.AppendRune(nil, d.Escape)
	}
	for _, mark := range [][]byte{m.field, m.record, m.enclose, m.escape, lf, cr} {
		if mark != nil {
			m.stops[mark[0]] = true
		}
	}
	return m
}

// ordinary returns how many bytes of text come before the first that may be special.
func (m *marks) ordinary(text []byte) int {
	for i, b := range text {
		if m.stops[b] {
			return i
		}
	}
	return len(text)
}

func holds(text, mark []byte) bool { return mark != nil && bytes.Contains(text, mark) }

func starts(text, mark []byte) bool {
	return mark != nil && len(text) > 0 && text[0] == mark[0] && bytes.HasPrefix(text, mark)
}

// needsEscape reports whether a sparing escape counts before the rest of a value. At its end a delimiter follows.
func (m *marks) needsEscape(rest []byte) bool {
	return len(rest) == 0 || starts(rest, m.field) || starts(rest, m.record) || starts(rest, m.escape) || starts(rest, m.enclose)
}

// selfEnclosed reports whether a text with no delimiter has enclosers at both ends, which a sparing layout leaves as they are.
func (m *marks) selfEnclosed(text []byte) bool {
	return starts(text, m.enclose) && bytes.HasSuffix(text[len(m.enclose):], m.enclose) && !holds(text, m.escape)
}

// lines reports whether records are lines, which Hadoop also ends at a CR.
func (m *marks) lines() bool { return m.record[0] == '\n' }

func isString(f record.Field) bool { return layout.Class(f) == record.String }

// isBase64 reports whether a field is of Hive's type binary.
func isBase64(l layout.Layout, i int) bool {
	return l.Hive && l.Fields[i].Type.Kind == row.Binary && (l.HiveType(i) == "binary" || l.HiveType(i) == "" && l.Logical)
}

func nullText(l layout.Layout, f record.Field) []byte {
	if isString(f) {
		return []byte(l.Delimiters.NullString)
	}
	return []byte(l.Delimiters.NullNonString)
}
