package load

import "freshet/internal/record"

// Column is a field, with the limits that its vector's type does not tell and that a server may enforce in silence.
// The zero value of each is no limit.
type Column struct {
	record.Field
	// Length is the most characters of a text, and Bytes the most bytes of a text or a binary value.
	Length, Bytes int
	// NoZero is set if text cannot hold the character U+0000.
	NoZero bool
	// Bits is the size of a signed integer that is smaller than its vector's.
	Bits int
	// Padded is set if a binary value of fewer than Bytes would be filled up.
	Padded bool
	// Fraction points at the most digits after the point of a number or a time. Below zero it rounds to tens, and so on.
	Fraction *int
	// Labels are the values of an ENUM, or with Many the members of a SET.
	Labels []string
	Many   bool
	Probes []Probe
	// Doubles is set for JSON whose numbers the server keeps as doubles, unless they are integers of 64 bits.
	Doubles bool
	// Year is MySQL's type, which takes 24 for 2024.
	Year bool
	// Instant is set if a column that sessions show on their wall clock also takes a vector of instants.
	Instant bool
	// Required is set if the server would put a value in the place of NULL.
	Required bool
	// Generated is set if the server computes the column. Its field is read, and not sent.
	Generated bool
}

// A Probe is a part of a value that only the server can check against its type's modifier.
type Probe struct {
	// Path leads to it, through the fields of composites, from 0, and the Elements of arrays.
	Path []int
	// Modified and Plain spell its type with the modifier, and without.
	Modified, Plain string
}

// Elements is the step of a Path into an array.
const Elements = -1

// Fields returns the fields of columns.
func Fields(columns []Column) []record.Field {
	fields := make([]record.Field, len(columns))
	for i, c := range columns {
		fields[i] = c.Field
	}
	return fields
}
