package textfile

import (
	"bytes"
	"errors"
	"slices"

	"freshet/sink/files/layout"
)

// ambiguous is an enclosed value that holds what would end it.
const ambiguous layout.Flaw = "ambiguous"

// appendValue appends a value that may need more than its text.
func (e *Encoder) appendValue(dst []byte, c *columnEncoder, i int) ([]byte, error) {
	e.text = c.print(e.text[:0], c.v, i)
	value := e.text
	if e.layout.HiveDelims != nil && c.isString && !c.plain && bytes.ContainsAny(value, "\n\r\x01") {
		value = e.replaceDelims(value)
		e.notes.Add(layout.Replaced, e.row, c.name)
	}
	likeNull := bytes.Equal(value, c.nullText)
	var flaw layout.Flaw
	switch {
	case e.layout.NoLineEnds && !c.plain && bytes.ContainsAny(value, "\n\r"):
		return dst, layout.Refuse(value, errors.New("holds a line end, which would split its row"),
			"give the table an escape.delim and serialization.escape.crlf=true, or add --hive-drop-import-delims")
	case e.layout.Hive && e.escape != nil:
		start := len(dst)
		dst = e.escapeForHive(dst, value, likeNull && c.isString && !e.layout.LikeNullRaw)
		likeNull = bytes.Equal(dst[start:], c.nullText)
	case !c.plain:
		dst, flaw = e.protect(dst, value)
	case e.layout.Delimiters.EncloseAll:
		dst = append(append(append(dst, e.enclose...), value...), e.enclose...)
	default:
		dst = append(dst, value...)
	}
	if likeNull {
		e.notes.Add(layout.LikeNull, e.row, c.name)
	}
	switch {
	case flaw == ambiguous:
		return dst, layout.Refuse(value, errors.New("holds the enclosing character before a delimiter, so no reader could tell where it ends"),
			`add --escaped-by '\\'`)
	case flaw == layout.RawDelimiter && e.layout.Strict:
		_, cure := flaw.Explain()
		return dst, layout.Refuse(value, errors.New("holds a field delimiter or a line end, which would split its row"), cure)
	case flaw != "":
		e.notes.Add(flaw, e.row, c.name)
	}
	return dst, nil
}

func (e *Encoder) replaceDelims(value []byte) []byte {
	e.edit = e.edit[:0]
	for _, b := range value {
		if b == '\n' || b == '\r' || b == 1 {
			e.edit = append(e.edit, *e.layout.HiveDelims...)
		} else {
			e.edit = append(e.edit, b)
		}
	}
	return e.edit
}

// protect escapes and encloses a value as Sqoop does, and says what that leaves wrong.
func (e *Encoder) protect(dst, value []byte) (_ []byte, flaw layout.Flaw) {
	delimited := holds(value, e.field) || holds(value, e.record)
	enclosed := e.enclose != nil && (delimited || e.layout.Delimiters.EncloseAll)
	quoted := holds(value, e.enclose)
	if e.layout.Sparing && !enclosed {
		quoted = starts(value, e.enclose) && !e.selfEnclosed(value)
	}
	switch {
	case quoted && e.escape == nil && enclosed && e.endsEarly(value):
		flaw = ambiguous
	case !enclosed && (delimited && e.escape == nil || e.lines() && holds(value, cr)):
		flaw = layout.RawDelimiter
	case e.layout.Sparing && (quoted || delimited && !enclosed):
		flaw = layout.Escaped
	case quoted && e.escape == nil && (enclosed || starts(value, e.enclose)):
		flaw = layout.BareEncloser
	case quoted && bytes.Equal(e.escape, e.enclose):
		flaw = layout.Quadrupled
	}
	if enclosed {
		dst = append(dst, e.enclose...)
	}
	dst = e.appendEscaped(dst, value, quoted)
	if enclosed {
		dst = append(dst, e.enclose...)
	}
	return dst, flaw
}

func (e *Encoder) endsEarly(value []byte) bool {
	return holds(value, slices.Concat(e.enclose, e.field)) || holds(value, slices.Concat(e.enclose, e.record))
}

// appendEscaped leaves the enclosers alone unless quoted is set.
func (e *Encoder) appendEscaped(dst, value []byte, quoted bool) []byte {
	if e.escape == nil {
		return append(dst, value...)
	}
	for rest := value; ; rest = rest[1:] {
		n := e.ordinary(rest)
		if dst, rest = append(dst, rest[:n]...), rest[n:]; len(rest) == 0 {
			return dst
		}
		escapes := 0
		if starts(rest, e.escape) && (!e.layout.Sparing || e.needsEscape(rest[len(e.escape):])) {
			escapes = 1
		}
		// Sqoop escapes in two passes, and the second meets what the first has doubled.
		if quoted && starts(rest, e.enclose) || e.enclose == nil && (starts(rest, e.field) || starts(rest, e.record)) {
			escapes = 2*escapes + 1
		}
		for range escapes {
			dst = append(dst, e.escape...)
		}
		dst = append(dst, rest[0])
	}
}

// escapeForHive escapes as LazySimpleSerDe reads. To set a value apart from NULL, it escapes a character that needs none.
func (e *Encoder) escapeForHive(dst, value []byte, apart bool) []byte {
	if !apart && e.isPlain(value) {
		return append(dst, value...)
	}
	for rest := value; ; rest = rest[1:] {
		if !apart {
			n := e.ordinary(rest)
			dst, rest = append(dst, rest[:n]...), rest[n:]
		}
		if len(rest) == 0 {
			return dst
		}
		b := rest[0]
		switch {
		case b == '\n':
			dst, b = append(dst, e.escape...), 'n'
		case b == '\r':
			dst, b = append(dst, e.escape...), 'r'
		case starts(rest, e.escape) || starts(rest, e.field) || starts(rest, e.record) || apart && b != 'n' && b != 'r':
			dst, apart = append(dst, e.escape...), false
		}
		dst = append(dst, b)
	}
}
