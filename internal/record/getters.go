package record

import (
	"bytes"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"freshet/internal/row"
)

// getter returns what a driver's getInt, getDate and so on make of a value's text. As there, a class that the user
// has asked for cuts off a fraction or a time of day.
func getter(from, to Field, asked bool) func(dst *row.Vector, text []byte) bool {
	switch to.Java {
	case Integer, Long:
		return getInteger
	case Float, Double:
		if from.Declared != "money" {
			return getFloat
		}
		var plain []byte
		return func(dst *row.Vector, text []byte) bool {
			plain = appendMoney(plain[:0], text)
			return getFloat(dst, plain)
		}
	case Boolean:
		return func(dst *row.Vector, text []byte) bool { return getBoolean(dst, text, asked) }
	case Decimal:
		return getDecimal
	case Date, Timestamp:
		return getMoment
	case Time:
		return getTime
	default:
		return func(dst *row.Vector, text []byte) bool { dst.AppendBytes(text); return true }
	}
}

func getInteger(dst *row.Vector, text []byte) bool {
	var n numeral
	if n.scan(bytes.TrimSpace(text)) != nil {
		return false
	}
	whole := append(make([]byte, 0, 24), "+0"...)
	if n.negative {
		whole[0] = '-'
	}
	for i := range len(n.whole) + n.exponent {
		whole = append(whole, '0'+n.digit(i))
	}
	return parseInteger(dst, whole) == nil
}

func getFloat(dst *row.Vector, text []byte) bool {
	x, err := strconv.ParseFloat(string(bytes.TrimSpace(text)), 8*dst.Width)
	if dst.Width == 8 {
		dst.Append64(math.Float64bits(x))
	} else {
		dst.Append32(math.Float32bits(float32(x)))
	}
	return err == nil
}

// appendMoney appends as a plain number the money of any locale whose fractions have up to two digits.
func appendMoney(dst, text []byte) []byte {
	if bytes.ContainsAny(text, "-(") {
		dst = append(dst, '-')
	}
	var digits []byte // the last run of them
	separated := false
	for i := 0; i < len(text); i++ {
		if run, _ := cutDigits(text[i:]); len(run) > 0 {
			dst, digits, separated = append(dst, digits...), run, i > 0 && (text[i-1] == '.' || text[i-1] == ',')
			i += len(run)
		}
	}
	if separated && len(digits) <= 2 {
		dst = append(dst, '.')
	}
	return append(dst, digits...)
}

func getBoolean(dst *row.Vector, text []byte, asked bool) bool {
	switch word := strings.ToLower(strings.TrimSpace(string(text))); word {
	case "1", "t", "true", "y", "yes", "on":
		dst.AppendBool(true)
	case "0", "f", "false", "n", "no", "off":
		dst.AppendBool(false)
	default:
		x, err := strconv.ParseFloat(word, 64)
		dst.AppendBool(x > 0 || x == -1)
		return err == nil && asked
	}
	return true
}

func getDecimal(dst *row.Vector, text []byte) bool {
	var n numeral
	if n.scan(bytes.TrimSpace(text)) != nil {
		return false
	}
	n.appendPlain(dst)
	return true
}

// ParseWall reads a date, a year or a timestamp as microseconds on a wall clock.
func ParseWall(text string) (int64, bool) {
	for _, layout := range []string{time.DateTime, time.DateOnly, "2006-1-2 15:4:5", "2006-1-2", "2006-01-02T15:04:05", "2006-01-02 15:04", "2006"} {
		if t, err := time.Parse(layout, strings.TrimSpace(text)); err == nil {
			return t.UnixMicro(), true
		}
	}
	return 0, false
}

func getMoment(dst *row.Vector, text []byte) bool {
	micros, ok := ParseWall(string(text))
	if !ok && string(text) == "0" { // the YEAR 0000
		dst.AppendEmpty(row.Null)
		return true
	}
	if days, _ := Floor(micros, microsPerDay); dst.Width == 4 {
		dst.Append32(uint32(days))
	} else {
		dst.Append64(uint64(micros))
	}
	return ok
}

var timeOfDay = regexp.MustCompile(`^(?:\S+ )?(-?\d+:\d\d:\d\d)(\.\d+)?([-+]\d\d)?(:\d\d)?$`)

// getTime drops a fraction's last zeros, and shows a time that has an offset in the process's zone.
func getTime(dst *row.Vector, text []byte) bool {
	if parseTime(dst, text) == nil {
		return true
	}
	match := timeOfDay.FindStringSubmatch(string(text))
	if match == nil {
		return false
	}
	clock := match[1]
	if match[3] != "" {
		t, err := time.Parse("2006-01-02 15:04:05-07:00", "1970-01-01 "+clock+(match[3] + match[4] + ":00")[:len("+00:00")])
		if err != nil {
			return false
		}
		clock = t.Local().Format(time.TimeOnly)
	}
	dst.AppendBytes([]byte(clock + strings.TrimSuffix(strings.TrimRight(match[2], "0"), ".")))
	return true
}
