package load

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"freshet/internal/record"
	"freshet/internal/row"
)

// A rule says what is wrong with row i of v, which is a Value, or returns "".
type rule func(v *row.Vector, i int) string

// A Checker finds the values that a server would change without a word. It is not safe for concurrent use.
type Checker struct {
	columns []Column
	rules   [][]rule
}

// NewChecker returns the checker of batches of the columns.
func NewChecker(columns []Column) *Checker {
	c := &Checker{columns: columns}
	for _, column := range columns {
		c.rules = append(c.rules, column.rules())
	}
	return c
}

// Check returns the first value that a column cannot hold as it is, or nil.
func (c *Checker) Check(b *row.Batch) (first *Refusal) {
	rows := b.Len()
	refuse := func(column, i int, reason string) {
		first, rows = &Refusal{Reason: reason, Row: i + 1, Columns: []string{c.columns[column].Name}}, i
	}
	for column, rules := range c.rules {
		v := &b.Vectors[column]
		if c.columns[column].Required {
			if i := slices.IndexFunc(v.Cells[:rows], func(cell row.Cell) bool { return cell != row.Value }); i >= 0 {
				refuse(column, i, "the column cannot be NULL")
			}
		}
		for _, broken := range rules {
			for i := 0; i < rows; i++ {
				if v.Cells[i] != row.Value {
					continue
				}
				if reason := broken(v, i); reason != "" {
					refuse(column, i, show(c.columns[column].Type, v, i)+" "+reason)
				}
			}
		}
	}
	return first
}

func show(t row.Type, v *row.Vector, i int) string {
	const most = 60
	text := []rune(string(record.NewPrinter(t, nil)(nil, v, i)))
	if len(text) > most {
		return strconv.Quote(string(text[:most])) + "..."
	}
	return strconv.Quote(string(text))
}

func (c Column) rules() (rules []rule) {
	if c.Length > 0 && c.Type.Kind == row.Text {
		rules = append(rules, c.checkLength)
	}
	if c.Bytes > 0 && c.Type.Width() == 0 {
		rules = append(rules, c.checkBytes)
	}
	if c.NoZero && c.Type.Kind == row.Text {
		rules = append(rules, checkZero)
	}
	if c.Bits > 0 {
		rules = append(rules, c.checkBits)
	}
	if c.Fraction != nil {
		rules = append(rules, c.fractionRule(*c.Fraction))
	}
	if c.Labels != nil && c.Type.Width() == 0 {
		rules = append(rules, c.labelRule())
	}
	if c.Doubles && c.Type.Kind == row.Text {
		rules = append(rules, jsonNumberRule())
	}
	if c.Year && c.Type.Kind == row.Int32 {
		rules = append(rules, checkYear)
	}
	return rules
}

func (c Column) checkLength(v *row.Vector, i int) string {
	if value := v.Bytes(i); len(value) > c.Length && utf8.RuneCount(value) > c.Length {
		return fmt.Sprintf("has %d characters, and the column holds %d", utf8.RuneCount(value), c.Length)
	}
	return ""
}

func (c Column) checkBytes(v *row.Vector, i int) string {
	if n := len(v.Bytes(i)); n > c.Bytes || n < c.Bytes && c.Padded {
		return fmt.Sprintf("has %d bytes, and the column holds %d", n, c.Bytes)
	}
	return ""
}

func (c Column) checkBits(v *row.Vector, i int) string {
	if sign := v.Int32(i) >> (c.Bits - 1); sign != 0 && sign != -1 {
		return "is out of the column's range"
	}
	return ""
}

func checkZero(v *row.Vector, i int) string {
	if bytes.IndexByte(v.Bytes(i), 0) >= 0 {
		return "has the character U+0000, which the server's text cannot hold"
	}
	return ""
}

func checkYear(v *row.Vector, i int) string {
	if year := v.Int32(i); year != 0 && year < 1901 {
		return "is not a year from 1901 on"
	}
	return ""
}

func (c Column) labelRule() rule {
	known := map[string]bool{}
	for _, label := range c.Labels {
		known[label] = true
	}
	reason := "is not among the column's values: " + strings.Join(c.Labels[:min(len(c.Labels), 20)], ", ")
	return func(v *row.Vector, i int) string {
		value := v.Bytes(i)
		switch {
		case known[string(value)], c.Many && len(value) == 0:
			return ""
		case c.Many && !slices.ContainsFunc(bytes.Split(value, []byte(",")), func(member []byte) bool { return !known[string(member)] }):
			return ""
		}
		return reason
	}
}

func (c Column) fractionRule(digits int) rule {
	reason := fmt.Sprintf("would be rounded: the column keeps %d digits after the point", digits)
	if c.Type.Kind == row.Timestamp || c.Type.Kind == row.Instant {
		unit := int64(math.Pow10(max(0, 6-digits)))
		return func(v *row.Vector, i int) string {
			if micros := v.Int64(i); micros%unit != 0 && !record.Infinite(micros) {
				return reason
			}
			return ""
		}
	}
	var text []byte
	printer := record.NewPrinter(c.Type, nil)
	return func(v *row.Vector, i int) string {
		if text = printer(text[:0], v, i); fractionOf(text) > digits {
			return reason
		}
		return ""
	}
}

// fractionOf returns the place of the last digit that is not zero in a number or a time: 2 for 1.25, and -2 for 300.
func fractionOf(text []byte) int {
	const digits = "0123456789"
	text, exponent, _ := bytes.Cut(bytes.ToUpper(text), []byte("E"))
	shift, _ := strconv.Atoi(string(exponent))
	whole, rest, _ := bytes.Cut(text, []byte("."))
	fraction := rest[:len(rest)-len(bytes.TrimLeft(rest, digits))] // a time's zone may follow
	if places := len(bytes.TrimRight(fraction, "0")); places > 0 {
		return places - shift
	}
	if !bytes.ContainsAny(whole, digits[1:]) {
		return math.MinInt
	}
	return len(bytes.TrimRight(whole, "0")) - len(whole) - shift
}
