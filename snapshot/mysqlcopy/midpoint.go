package mysqlcopy

import (
	"bytes"
	"math/big"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"freshet/internal/mysql/ddl"
	"freshet/internal/mysql/value"
)

// midpoint guesses a value that is at least low and below high, or returns nil.
// A poor guess costs time, and nothing else.
func midpoint(c *ddl.Column, low, high []byte) []byte {
	switch family := c.Family(); {
	case family <= ddl.Year || family == ddl.Enum:
		return midNumber(c, low, high)
	case family == ddl.Date:
		return midTime(time.DateOnly, low, high)
	case family == ddl.Datetime || family == ddl.Timestamp:
		return midTime(time.DateTime, low, high)
	case c.Charset == ddl.Binary:
		return midBytes(low, high)
	case family == ddl.Char || family == ddl.Varchar:
		return midText(c, low, high)
	}
	return nil
}

func midNumber(c *ddl.Column, low, high []byte) []byte {
	a, aOK := new(big.Rat).SetString(string(low))
	b, bOK := new(big.Rat).SetString(string(high))
	if !aOK || !bOK {
		return low
	}
	middle := a.Add(a, b).Mul(a, big.NewRat(1, 2))
	if c.Family() == ddl.Float || c.Scale > 0 {
		return []byte(middle.FloatString(max(c.Scale, 9)))
	}
	return []byte(new(big.Int).Div(middle.Num(), middle.Denom()).String())
}

func midTime(layout string, low, high []byte) []byte {
	a, aErr := time.Parse(layout, string(low))
	b, bErr := time.Parse(layout, string(high))
	if aErr != nil || bErr != nil || a.Unix() == b.Unix() {
		return low
	}
	return []byte(time.Unix((a.Unix()+b.Unix())>>1, 0).UTC().Format(layout))
}

func midBytes(low, high []byte) []byte {
	for i := range min(len(low), len(high)) {
		if low[i] != high[i] {
			return append(bytes.Clone(low[:i]), byte((int(low[i])+int(high[i]))/2), 0xff, 0xff)
		}
	}
	return low
}

// alphabet is the characters on whose order nearly all collations agree, case apart.
const alphabet = "0123456789abcdefghijklmnopqrstuvwxyz"

func midText(c *ddl.Column, low, high []byte) []byte {
	if c.Charset == "ucs2" || c.Charset == "utf32" || strings.HasPrefix(c.Charset, "utf16") {
		return nil
	}
	isUTF8, bytewise := strings.HasPrefix(c.Charset, "utf8"), strings.HasSuffix(c.Collation, "bin")
	for at := 0; at < len(low) && len(high) > 0; {
		a, aSize := utf8.DecodeRune(low[at:])
		b, bSize := utf8.DecodeRune(high)
		if !bytewise {
			a, b = unicode.ToLower(a), unicode.ToLower(b)
		}
		if a == b {
			at, high = at+aSize, high[bSize:]
			continue
		}
		middle := (a + b) / 2
		if i, j := strings.IndexRune(alphabet, a), strings.IndexRune(alphabet, b); i >= 0 && j > i && !bytewise {
			middle = rune(alphabet[(i+j)/2])
		}
		switch guess := utf8.AppendRune(bytes.Clone(low[:at]), middle); {
		case !isUTF8 && value.IsASCII(guess):
			return append(guess, "zz"...)
		case isUTF8 && utf8.Valid(guess):
			return append(guess, "\ufffd"...) // which sorts after the letters of every script
		}
		return nil
	}
	return low
}
