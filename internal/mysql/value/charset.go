package value

import (
	"encoding/binary"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"freshet/internal/row"
)

// A Charset converts stored text to UTF-8. It is safe for concurrent use.
type Charset struct {
	// next returns the first character of b and its size. It is nil for UTF-8.
	next func(b []byte) (rune, int)
	// ascii is set if the bytes below 128 stand for themselves.
	ascii bool
}

const (
	// invalid is what a Charset's next returns for bytes that are no character.
	invalid rune = -1
	// ambiguous marks a character that the server does not convert back to the same bytes.
	ambiguous rune = 1 << 24
)

// Unicode returns the character sets that need no table, and nil for others.
func Unicode(name string) *Charset {
	switch name {
	case "utf8mb4", "utf8mb3", "ascii":
		return &Charset{}
	case "ucs2", "utf16":
		return &Charset{next: nextUTF16(binary.BigEndian)}
	case "utf16le":
		return &Charset{next: nextUTF16(binary.LittleEndian)}
	case "utf32":
		return &Charset{next: nextUTF32}
	}
	return nil
}

func nextUTF16(order binary.ByteOrder) func([]byte) (rune, int) {
	return func(b []byte) (rune, int) {
		if len(b) < 2 {
			return invalid, len(b)
		}
		first := rune(order.Uint16(b))
		if !utf16.IsSurrogate(first) {
			return first, 2
		}
		if len(b) >= 4 {
			if r := utf16.DecodeRune(first, rune(order.Uint16(b[2:]))); r != utf8.RuneError {
				return r, 4
			}
		}
		return invalid, 2
	}
}

func nextUTF32(b []byte) (rune, int) {
	if len(b) < 4 {
		return invalid, len(b)
	}
	if r := rune(binary.BigEndian.Uint32(b)); utf8.ValidRune(r) {
		return r, 4
	}
	return invalid, 4
}

// Character is one entry of a character set's table.
type Character struct {
	Bytes string
	Rune  rune
	// Reversible is set if Rune converts back to Bytes.
	Reversible bool
}

// codeTable maps characters by their bytes, read as a big-endian number.
type codeTable struct {
	short   []rune // for one and two bytes
	long    map[uint32]rune
	gb18030 bool
}

// Tabled returns the character set that has these characters.
func Tabled(name string, characters []Character) *Charset {
	t := &codeTable{short: slices.Repeat([]rune{invalid}, 1<<16), long: map[uint32]rune{}, gb18030: name == "gb18030"}
	for _, c := range characters {
		var code uint32
		for _, b := range []byte(c.Bytes) {
			code = code<<8 | uint32(b)
		}
		if !c.Reversible {
			c.Rune |= ambiguous
		}
		if len(c.Bytes) <= 2 {
			t.short[code] = c.Rune
		} else {
			t.long[code] = c.Rune
		}
	}
	ascii := true
	for b := range rune(utf8.RuneSelf) {
		ascii = ascii && t.short[b] == b
	}
	return &Charset{next: t.next, ascii: ascii}
}

func (t *codeTable) next(b []byte) (rune, int) {
	var code uint32
	for i, c := range b[:min(len(b), 4)] {
		code = code<<8 | uint32(c)
		if i < 2 {
			if r := t.short[code]; r != invalid {
				return r, i + 1
			}
		} else if r, ok := t.long[code]; ok {
			return r, i + 1
		}
	}
	// GB 18030 numbers the million characters above U+FFFF in order.
	if t.gb18030 && len(b) >= 4 && b[0] >= 0x90 {
		r := ((rune(b[0]-0x90)*10+rune(b[1]-'0'))*126+rune(b[2]-0x81))*10 + rune(b[3]-'0') + 0x10000
		if utf8.ValidRune(r) {
			return r, 4
		}
		return '?' | ambiguous, 4
	}
	return invalid, 1
}

// Append adds stored text to a Text column. Bytes that are no text in the
// character set make a Lost cell. So does, in a key, a character that shares
// its Unicode form with another: two keys would become one.
func (c *Charset) Append(v *row.Vector, b []byte, key bool) {
	if c.next == nil && utf8.Valid(b) || c.ascii && IsASCII(b) {
		v.AppendBytes(b)
		return
	}
	if c.next != nil {
		if data, valid, reversible := c.convert(v.Data, b); valid && (reversible || !key) {
			v.Data = data
			v.EndValue()
			return
		}
	}
	v.AppendEmpty(row.Lost)
}

// String converts as much of b as it can, and reports whether that was all.
func (c *Charset) String(b []byte) (string, bool) {
	if c.next == nil {
		return string(b), utf8.Valid(b)
	}
	text, valid, _ := c.convert(nil, b)
	return string(text), valid
}

func (c *Charset) convert(dst, b []byte) (text []byte, valid, reversible bool) {
	valid, reversible = true, true
	dst = slices.Grow(dst, len(b))
	for len(b) > 0 {
		if c.ascii && b[0] < utf8.RuneSelf {
			dst, b = append(dst, b[0]), b[1:]
			continue
		}
		r, size := c.next(b)
		if r == invalid {
			r, valid = utf8.RuneError, false
		} else if r&ambiguous != 0 {
			r, reversible = r&^ambiguous, false
		}
		dst, b = utf8.AppendRune(dst, r), b[size:]
	}
	return dst, valid, reversible
}

// IsASCII reports whether every byte is below 128.
func IsASCII(b []byte) bool {
	var all uint64
	for ; len(b) >= 8; b = b[8:] {
		all |= binary.LittleEndian.Uint64(b)
	}
	for _, c := range b {
		all |= uint64(c)
	}
	return all&0x8080808080808080 == 0
}
