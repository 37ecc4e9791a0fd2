package debezium

import (
	"encoding/base64"
	"encoding/binary"
	"math"
	"math/big"
	"unicode/utf16"
	"unicode/utf8"

	"freshet/internal/record"
)

// A writer appends values to out, as JSON or as Avro.
type writer struct {
	avro bool
	out  []byte
	// Room to work in, so that no value allocates.
	scratch, item         []byte
	number, product, step big.Int
}

// mark appends punctuation, of which Avro has none.
func (w *writer) mark(json string) {
	if !w.avro {
		w.out = append(w.out, json...)
	}
}

// either appends one format's form of a constant.
func (w *writer) either(json string, avro byte) {
	if w.mark(json); w.avro {
		w.out = append(w.out, avro)
	}
}

func (w *writer) null() { w.either("null", 0) }

// present precedes the value of an optional field.
func (w *writer) present() { w.either("", 2) }

func (w *writer) boolean(x bool) {
	if x {
		w.either("true", 1)
	} else {
		w.either("false", 0)
	}
}

func (w *writer) long(x int64) {
	if w.avro {
		w.out = binary.AppendVarint(w.out, x)
	} else {
		w.out = record.AppendInt(w.out, x)
	}
}

func (w *writer) optionalLong(x int64, known bool) {
	if known {
		w.present()
		w.long(x)
	} else {
		w.null()
	}
}

func (w *writer) float(x float64, bits int) {
	switch {
	case !w.avro && (math.IsNaN(x) || math.IsInf(x, 0)):
		w.out = append(record.AppendFloat(append(w.out, '"'), x, bits), '"')
	case !w.avro:
		w.out = record.AppendFloat(w.out, x, bits)
	case bits == 32:
		w.out = binary.LittleEndian.AppendUint32(w.out, math.Float32bits(float32(x)))
	default:
		w.out = binary.LittleEndian.AppendUint64(w.out, math.Float64bits(x))
	}
}

func (w *writer) text(b []byte) {
	if w.avro {
		w.bytes(b)
	} else {
		w.out = appendQuoted(w.out, b)
	}
}

func (w *writer) bytes(b []byte) {
	if w.avro {
		w.out = append(binary.AppendVarint(w.out, int64(len(b))), b...)
	} else {
		w.out = append(base64.StdEncoding.AppendEncode(append(w.out, '"'), b), '"')
	}
}

// absent writes what Debezium gives a field that has no value: null, or if it must have one, its type's zero.
func (w *writer) absent(s *schema) {
	if s.optional {
		w.null()
		return
	}
	switch s.kind {
	case "boolean":
		w.boolean(false)
	case "float":
		w.float(0, 32)
	case "double":
		w.float(0, 64)
	case "string":
		if w.scratch = w.scratch[:0]; s.name == zonedName {
			w.scratch = appendInstant(w.scratch, 0, 0)
		}
		w.text(w.scratch)
	case "bytes":
		if w.scratch = w.scratch[:0]; s.name == decimalName {
			w.scratch = append(w.scratch, 0)
		}
		w.bytes(w.scratch)
	case "array":
		w.either("[]", 0)
	case "struct":
		if s.name == variableDecimal.name {
			writeVariableDecimal(w, []byte("0"))
			return
		}
		for i := range s.parts {
			w.field(s, i)
			w.absent(&s.parts[i])
		}
		w.mark("}")
	default:
		w.long(0)
	}
}

// field opens field i of a struct whose names need no escaping.
func (w *writer) field(s *schema, i int) {
	if i == 0 {
		w.mark(`{"`)
	} else {
		w.mark(`,"`)
	}
	w.mark(s.parts[i].field)
	w.mark(`":`)
}

// escapes holds the letter that follows the backslash, for each byte that Jackson escapes.
var escapes = func() (e [256]byte) {
	for c := range e {
		if c < ' ' || c >= 0xF0 {
			e[c] = 'u'
		}
	}
	e['\b'], e['\t'], e['\n'], e['\f'], e['\r'], e['"'], e['\\'] = 'b', 't', 'n', 'f', 'r', '"', '\\'
	return e
}()

func appendQuoted(dst, s []byte) []byte {
	dst = append(dst, '"')
	for {
		plain := 0
		for plain < len(s) && escapes[s[plain]] == 0 {
			plain++
		}
		if dst, s = append(dst, s[:plain]...), s[plain:]; len(s) == 0 {
			return append(dst, '"')
		}
		r, size := utf8.DecodeRune(s)
		switch {
		case escapes[s[0]] != 'u':
			dst = append(dst, '\\', escapes[s[0]])
		case r > math.MaxUint16:
			high, low := utf16.EncodeRune(r)
			dst = appendUnit(appendUnit(dst, high), low)
		default:
			dst = appendUnit(dst, r)
		}
		s = s[size:]
	}
}

func appendUnit(dst []byte, r rune) []byte {
	const hex = "0123456789ABCDEF"
	return append(dst, '\\', 'u', hex[r>>12], hex[r>>8&15], hex[r>>4&15], hex[r&15])
}
