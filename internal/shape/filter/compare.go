package filter

import (
	"cmp"
	"context"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"time"

	"freshet/internal/fault"
	"freshet/internal/row"
)

// order compares a vector's value with a literal.
type order func(v *row.Vector, i int) int

// comparison returns the checker for a test with literals.
func (b binder) comparison(ctx context.Context, e *Expr, column int) (checker, error) {
	switch c := b.table.Schema.Columns[column]; c.Type.Kind {
	case row.Text:
		return b.textComparison(ctx, e, column)
	case row.Float32, row.Float64:
		return nil, fault.New("servers round floating-point numbers as they compare them", "filter on an integer or decimal column")
	case row.Binary:
		return nil, errIncomparable
	case row.Date, row.Timestamp, row.Instant:
		return ordered(e, func(l literal) (order, error) { return timeOrder(c.Type, l) })
	default:
		return ordered(e, func(l literal) (order, error) { return numberOrder(c, l) })
	}
}

var errIncomparable = fault.New("only IS NULL can be tested of that type", "filter on another column")

func ordered(e *Expr, bind func(literal) (order, error)) (_ checker, err error) {
	if e.op == like {
		return nil, fault.New("LIKE is for text", "use a comparison or BETWEEN")
	}
	orders := make([]order, len(e.literals))
	for i, l := range e.literals {
		if orders[i], err = bind(l); err != nil {
			return nil, err
		}
	}
	accepts := [3]bool{strings.Contains(e.op, "<"), strings.Contains(e.op, "="), strings.Contains(e.op, ">")}
	return local(func(v *row.Vector, i int) bool {
		return slices.ContainsFunc(orders, func(o order) bool { return accepts[o(v, i)+1] })
	}), nil
}

// maxDigits is the longest literal that MySQL takes as exact.
const maxDigits = 65

func (l literal) number() (*big.Rat, error) {
	if l.quoted || len(l.text) > maxDigits {
		return nil, fault.New(fmt.Sprintf("%s is not an exact number", l), "write a number, TRUE or FALSE, without quotes")
	}
	x, _ := new(big.Rat).SetString(l.text) // the lexer has seen to its form
	return x, nil
}

func numberOrder(c row.Column, l literal) (order, error) {
	x, err := l.number()
	if err != nil {
		return nil, err
	}
	if c.Declared == "year" && (len(l.text) != 4 || strings.Trim(l.text, "0123456789") != "" || l.text[0] == '0') {
		return nil, fault.New(fmt.Sprintf("the server guesses which year %s means", l), "write the year with four digits")
	}
	x.Mul(x, new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(c.Type.Scale)), nil)))
	return integerOrder(c.Type.Width(), x), nil
}

// integerOrder compares integers of a width with any number.
func integerOrder(width int, x *big.Rat) order {
	floor, ifFloor := new(big.Int).Div(x.Num(), x.Denom()), 0
	if !x.IsInt() {
		ifFloor = -1
	}
	high := new(big.Int).Rsh(floor, 64)
	low := new(big.Int).Sub(floor, new(big.Int).Lsh(high, 64)).Uint64()
	switch bound := floor.Int64(); {
	case width == 16 && high.IsInt64():
		return func(v *row.Vector, i int) int {
			return cmp.Or(cmp.Compare(v.Int64(2*i+1), high.Int64()), cmp.Compare(uint64(v.Int64(2*i)), low), ifFloor)
		}
	case !floor.IsInt64():
		return func(*row.Vector, int) int { return -floor.Sign() }
	case width == 8:
		return func(v *row.Vector, i int) int { return cmp.Or(cmp.Compare(v.Int64(i), bound), ifFloor) }
	case width == 4:
		return func(v *row.Vector, i int) int { return cmp.Or(cmp.Compare(int64(v.Int32(i)), bound), ifFloor) }
	default:
		return func(v *row.Vector, i int) int { return cmp.Or(cmp.Compare(int64(v.Data[i]), bound), ifFloor) }
	}
}

// wideOrder compares numbers that are held as text.
func wideOrder(l literal) (order, error) {
	x, err := l.number()
	return func(v *row.Vector, i int) int {
		digits := string(v.Bytes(i))
		if n, finite := new(big.Rat).SetString(digits); finite {
			return n.Cmp(x)
		}
		if digits == "-Infinity" {
			return -1
		}
		return 1 // NaN is above all numbers
	}, err
}

var timeSpelling = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d)(:\d\d(?:\.\d{1,6})?)?(Z|[-+](?:0\d|1[0-4])(?::[0-5]\d)?)?)?$`)

var timeCures = map[row.Kind]string{
	row.Date:      "write a date such as '2024-01-31'",
	row.Timestamp: "write a time without a zone, such as '2024-01-31' or '2024-01-31 08:00:00'",
	row.Instant:   "write a time with its offset from UTC, such as '2024-01-31 00:00:00+00:00'",
}

func timeOrder(t row.Type, l literal) (order, error) {
	refuse := func(why string) (order, error) {
		return nil, fault.New(fmt.Sprintf("%s %s", l, why), timeCures[t.Kind])
	}
	parts := timeSpelling.FindStringSubmatch(l.text)
	if parts == nil {
		return refuse("is not a date or time in ISO form")
	}
	day, minute, second, zone := parts[1], parts[2], parts[3], parts[4]
	switch {
	case t.Kind == row.Instant && zone == "":
		return refuse("depends on the session's time zone")
	case t.Kind != row.Instant && zone != "" || t.Kind == row.Date && minute != "":
		return refuse("says more than the column holds")
	case len(zone) == len("+00"):
		zone += ":00"
	}
	at, err := time.Parse(time.RFC3339, day+"T"+cmp.Or(minute, "00:00")+cmp.Or(second, ":00")+cmp.Or(zone, "Z"))
	if err != nil || at.Year() == 0 {
		return refuse("is not in the calendar")
	}
	count := at.UnixMicro()
	if t.Kind == row.Date {
		count /= 24 * time.Hour.Microseconds()
	}
	return integerOrder(t.Width(), big.NewRat(count, 1)), nil
}
