package record

import (
	"bytes"
	"fmt"
	"math/bits"
	"strconv"

	"freshet/internal/row"
)

// MaxExponent is the largest power of ten, up or down, that a decimal may be written with. A few bytes must not
// stand for a huge number of zeros.
const MaxExponent = 1000

// A numeral is a decimal in text: its digits before and after the point, times a power of ten.
type numeral struct {
	negative        bool
	whole, fraction []byte
	exponent        int
}

func cutDigits(text []byte) (digits, rest []byte) {
	i := 0
	for i < len(text) && text[i]-'0' <= 9 {
		i++
	}
	return text[:i], text[i:]
}

func (n *numeral) scan(text []byte) error {
	text, n.negative = cutSign(text)
	if n.whole, text = cutDigits(text); len(text) > 0 && text[0] == '.' {
		n.fraction, text = cutDigits(text[1:])
	}
	if len(n.whole)+len(n.fraction) == 0 {
		return errNumber
	}
	if len(text) == 0 {
		return nil
	}
	var err error
	if n.exponent, err = strconv.Atoi(string(text[1:])); err != nil || text[0]|' ' != 'e' {
		return errNumber
	}
	if n.exponent > MaxExponent || n.exponent < -MaxExponent {
		return errRange
	}
	return nil
}

// digit returns one of all the digits, which have zeros without end on both sides.
func (n *numeral) digit(i int) byte {
	if uint(i) < uint(len(n.whole)) {
		return n.whole[i] - '0'
	}
	if i -= len(n.whole); uint(i) < uint(len(n.fraction)) {
		return n.fraction[i] - '0'
	}
	return 0
}

// significant returns the range of the digits without the zeros at both ends. For zero it is empty.
func (n *numeral) significant() (from, to int) {
	for to = len(n.whole) + len(n.fraction); to > 0 && n.digit(to-1) == 0; {
		to--
	}
	for from < to && n.digit(from) == 0 {
		from++
	}
	return from, to
}

func decimalParser(t row.Type) Parser {
	return func(v *row.Vector, text []byte) error {
		var n numeral
		if err := n.scan(text); err != nil {
			return err
		}
		from, to := n.significant()
		end := len(n.whole) + n.exponent + t.Scale
		switch {
		case from == to:
			end = from
		case to > end:
			return fmt.Errorf("has more than %d digits after the point", t.Scale)
		case end-from > t.Precision:
			return fmt.Errorf("has more than %d digits before the point", t.Precision-t.Scale)
		}
		var high, low uint64
		for i := from; i < end; i++ {
			over, product := bits.Mul64(low, 10)
			var carry uint64
			low, carry = bits.Add64(product, uint64(n.digit(i)), 0)
			high = 10*high + over + carry
		}
		if n.negative {
			high, low = Negate(high, low)
		}
		AppendUnscaled(v, high, low)
		return nil
	}
}

// AppendUnscaled is the inverse of Unscaled.
func AppendUnscaled(v *row.Vector, high, low uint64) {
	if v.Width == 8 {
		v.Append64(low)
	} else {
		v.Append128(high, low)
	}
}

// parsePlain adds a decimal with any number of digits, as text in plain notation with the scale that it has.
func parsePlain(v *row.Vector, text []byte) error {
	var n numeral
	if err := n.scan(text); err != nil {
		if s := string(text); s != "NaN" && s != "Infinity" && s != "-Infinity" { // PostgreSQL's
			return err
		}
		v.AppendBytes(text)
		return nil
	}
	n.appendPlain(v)
	return nil
}

func (n *numeral) appendPlain(v *row.Vector) {
	from, to := n.significant()
	point := len(n.whole) + n.exponent
	if from == to {
		from = point
	} else if n.negative {
		v.Data = append(v.Data, '-')
	}
	if from >= point {
		v.Data = append(v.Data, '0')
	}
	for i := min(from, point); i < max(point, len(n.whole)+len(n.fraction)); i++ {
		if i == point {
			v.Data = append(v.Data, '.')
		}
		v.Data = append(v.Data, '0'+n.digit(i))
	}
	v.EndValue()
}

// AppendBigEndian adds a decimal that is given in two's complement, as Avro and Parquet hold them, if it fits.
func AppendBigEndian(v *row.Vector, value []byte) error {
	var full [16]byte
	var sign byte
	if len(value) > 0 {
		sign = byte(int8(value[0]) >> 7)
	}
	spare := max(0, len(value)-v.Width)
	if spare > 0 && (bytes.Count(value[:spare], []byte{sign}) < spare || (value[spare]^sign)&0x80 != 0) {
		return fmt.Errorf("a decimal %w", errRange)
	}
	for i := range full {
		full[i] = sign
	}
	for i, b := range value[spare:] {
		full[len(value)-spare-1-i] = b
	}
	v.Data, v.Cells = append(v.Data, full[:v.Width]...), append(v.Cells, row.Value)
	return nil
}
