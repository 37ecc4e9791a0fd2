package debezium

import (
	"bytes"
	"math"
	"time"

	"freshet/internal/row"
)

const (
	zonedName = "io.debezium.time.ZonedTimestamp"

	// maxMilliDigits is the finest precision that Debezium counts in milliseconds.
	maxMilliDigits = 3
	second         = int64(1e6)
	day            = 86400 * second
	// The infinities in milliseconds are those of PostgreSQL's JDBC driver.
	lastMilli, firstMilli = 9223372036825200000, -9223372036832400000
)

func timestamp(digits int) codec {
	s, unit, first, last := named("int64", "time.MicroTimestamp"), int64(1), int64(math.MinInt64), int64(math.MaxInt64)
	if digits <= maxMilliDigits {
		s, unit, first, last = named("int64", "time.Timestamp"), 1000, firstMilli, lastMilli
	}
	return codec{s, func(w *writer, b []byte) bool {
		switch micros := row.Signed(b); micros {
		case math.MaxInt64:
			w.long(last)
		case -math.MaxInt64:
			w.long(first)
		default:
			w.long(micros / unit)
		}
		return true
	}}
}

func instant(digits int) codec {
	return codec{schema{kind: "string", name: zonedName, version: 1}, func(w *writer, b []byte) bool {
		w.scratch = appendInstant(w.scratch[:0], row.Signed(b), digits)
		w.text(w.scratch)
		return true
	}}
}

func appendInstant(dst []byte, micros int64, digits int) []byte {
	switch micros {
	case math.MaxInt64:
		return append(dst, "infinity"...)
	case -math.MaxInt64:
		return append(dst, "-infinity"...)
	}
	t := time.UnixMicro(micros).UTC()
	if t.Year() > 9999 {
		dst = append(dst, '+')
	}
	// This layout has a fast path. Its Z moves behind the fraction.
	if dst = t.AppendFormat(dst, time.RFC3339); digits > 0 {
		dst[len(dst)-1] = '.'
		for unit := int(1e8); digits > 0; unit, digits = unit/10, digits-1 {
			dst = append(dst, byte('0'+t.Nanosecond()/unit%10))
		}
		dst = append(dst, 'Z')
	}
	return dst
}

// clock reads [-]H:MM[:SS[.ffffff]], or just the hours, as microseconds.
func clock(b []byte) (micros int64, rest []byte) {
	b, negative := bytes.CutPrefix(b, []byte("-"))
	micros, b = leadingNumber(b)
	micros *= 3600 * second
	for unit := 60 * second; len(b) > 0 && b[0] == ':'; unit /= 60 {
		var n int64
		n, b = leadingNumber(b[1:])
		micros += n * unit
	}
	if len(b) > 0 && b[0] == '.' {
		b = b[1:]
		for unit := second / 10; len(b) > 0 && b[0]-'0' <= 9; unit, b = unit/10, b[1:] {
			micros += int64(b[0]-'0') * unit
		}
	}
	if negative {
		micros = -micros
	}
	return micros, b
}

func timeOfDay(digits int) codec {
	s, unit := named("int64", "time.MicroTime"), int64(1)
	if digits <= maxMilliDigits {
		s, unit = named("int32", "time.Time"), 1000
	}
	return codec{s, func(w *writer, b []byte) bool {
		micros, rest := clock(b)
		w.long(micros / unit)
		return len(rest) == 0
	}}
}

func writeZonedTime(w *writer, b []byte) bool {
	local, zone := clock(b)
	offset, _ := clock(zone)
	w.scratch = time.UnixMicro(local-offset).UTC().AppendFormat(w.scratch[:0], "15:04:05.999999Z")
	w.text(w.scratch)
	return true
}

// writeInterval reads "1 year 2 mons -3 days +04:05:06", and takes a month for a twelfth of 365.25 days.
func writeInterval(w *writer, b []byte) bool {
	const month = 2629800 * second
	var micros, count int64
	for word := range bytes.SplitSeq(b, []byte(" ")) {
		switch {
		case bytes.HasSuffix(word, []byte("infinity")):
			return false
		case bytes.HasPrefix(word, []byte("year")):
			micros += count * 12 * month
		case bytes.HasPrefix(word, []byte("mon")):
			micros += count * month
		case bytes.HasPrefix(word, []byte("day")):
			micros += count * day
		case bytes.IndexByte(word, ':') >= 0:
			span, _ := clock(word)
			micros += span
		default:
			count, _ = leadingNumber(word)
		}
	}
	w.long(micros)
	return true
}
