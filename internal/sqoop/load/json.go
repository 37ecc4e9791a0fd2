package load

import (
	"bytes"
	"strconv"

	"freshet/internal/record"
	"freshet/internal/row"
)

// jsonNumberRule finds a number in a JSON text that is neither an integer of 64 bits nor a double.
func jsonNumberRule() rule {
	double := row.Vector{Width: 8}
	parse := record.NewParser(record.Field{Column: row.Column{Type: row.Type{Kind: row.Float64}}}, nil)
	return func(v *row.Vector, i int) string {
		for number, rest := nextNumber(v.Bytes(i)); number != nil; number, rest = nextNumber(rest) {
			if double.Reset(); parse(&double, number) != nil && !fits64(string(number)) {
				return "has the number " + string(number) + ", which the column cannot hold as it is; a string in its place would keep it"
			}
		}
		return ""
	}
}

func fits64(integer string) bool {
	_, signed := strconv.ParseInt(integer, 10, 64)
	_, unsigned := strconv.ParseUint(integer, 10, 64)
	return signed == nil || unsigned == nil
}

// nextNumber returns the first number outside the strings of a JSON text, or nil.
func nextNumber(text []byte) (number, rest []byte) {
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case c == '\\':
			i++
		case !quoted && (c == '-' || c >= '0' && c <= '9'):
			rest = bytes.TrimLeft(text[i:], "0123456789+-.eE")
			return text[i : len(text)-len(rest)], rest
		}
	}
	return nil, nil
}
