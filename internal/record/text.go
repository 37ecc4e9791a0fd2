package record

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"time"

	"freshet/internal/row"
)

// A Printer appends Sqoop's text of row i of v, which must be a Value. It is not safe for concurrent use.
type Printer func(dst []byte, v *row.Vector, i int) []byte

// NewPrinter returns the printer of a type. It shows instants in the zone.
func NewPrinter(t row.Type, zone *time.Location) Printer {
	switch t.Kind {
	case row.Bool:
		return func(dst []byte, v *row.Vector, i int) []byte { return strconv.AppendBool(dst, v.Data[i] != 0) }
	case row.Int32:
		return func(dst []byte, v *row.Vector, i int) []byte { return AppendInt(dst, int64(v.Int32(i))) }
	case row.Int64:
		return func(dst []byte, v *row.Vector, i int) []byte { return AppendInt(dst, v.Int64(i)) }
	case row.Float32:
		return func(dst []byte, v *row.Vector, i int) []byte {
			return AppendFloat(dst, float64(math.Float32frombits(uint32(v.Int32(i)))), 32)
		}
	case row.Float64:
		return func(dst []byte, v *row.Vector, i int) []byte {
			return AppendFloat(dst, math.Float64frombits(uint64(v.Int64(i))), 64)
		}
	case row.Decimal:
		return func(dst []byte, v *row.Vector, i int) []byte { return AppendDecimal(dst, v, i, t.Scale) }
	case row.Binary:
		return func(dst []byte, v *row.Vector, i int) []byte { return appendHex(dst, v.Bytes(i)) }
	case row.Date:
		return func(dst []byte, v *row.Vector, i int) []byte { return AppendDate(dst, v.Int32(i)) }
	case row.Timestamp:
		return func(dst []byte, v *row.Vector, i int) []byte { return AppendTimestamp(dst, v.Int64(i)) }
	case row.Instant:
		clock := NewClock(zone)
		return func(dst []byte, v *row.Vector, i int) []byte { return AppendTimestamp(dst, clock.Wall(v.Int64(i))) }
	default:
		return func(dst []byte, v *row.Vector, i int) []byte { return append(dst, v.Bytes(i)...) }
	}
}

// AppendInt is strconv's, in base 10 and twice as fast.
func AppendInt(dst []byte, x int64) []byte {
	if x < 0 {
		return appendUint(append(dst, '-'), -uint64(x))
	}
	return appendUint(dst, uint64(x))
}

func appendUint(dst []byte, x uint64) []byte {
	const zeros = 0x3030303030303030
	if x >= 1e8 {
		return binary.LittleEndian.AppendUint64(appendUint(dst, x/1e8), eightDigits(uint32(x%1e8)))
	}
	digits := eightDigits(uint32(x))
	leading := bits.TrailingZeros64(digits^zeros|1<<56) / 8
	return binary.LittleEndian.AppendUint64(dst, digits>>(8*leading))[:len(dst)+8-leading]
}

func eightDigits(x uint32) uint64 {
	high, low := x/10_000, x%10_000
	return pair(high/100) | pair(high%100)<<16 | pair(low/100)<<32 | pair(low%100)<<48
}

// AppendFloat appends a number of 32 or 64 bits as Java prints it.
func AppendFloat(dst []byte, x float64, size int) []byte {
	start := len(dst)
	switch abs := math.Abs(x); {
	case math.IsNaN(x):
		return append(dst, "NaN"...)
	case math.IsInf(x, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(x, -1):
		return append(dst, "-Infinity"...)
	case abs == 0 || abs >= 1e-3 && abs < 1e7:
		if dst = strconv.AppendFloat(dst, x, 'f', -1, size); x == math.Trunc(x) {
			dst = append(dst, ".0"...)
		}
		return dst
	}
	dst = strconv.AppendFloat(dst, x, 'e', -1, size)
	if bytes.IndexByte(dst[start:], '.') < 0 {
		dst = strconv.AppendFloat(dst[:start], x, 'e', 1, size)
	}
	e := bytes.LastIndexByte(dst, 'e')
	exponent, _ := strconv.Atoi(string(dst[e+1:]))
	return strconv.AppendInt(append(dst[:e], 'E'), int64(exponent), 10)
}

// AppendDecimal appends row i of a vector of decimals, with a point before its last scale digits.
func AppendDecimal(dst []byte, v *row.Vector, i, scale int) []byte {
	high, low := Unscaled(v, i)
	if int64(high) < 0 {
		high, low = Negate(high, low)
		dst = append(dst, '-')
	}
	start := len(dst)
	if high == 0 {
		dst = appendUint(dst, low)
	} else {
		const unit, places = 1e19, 19
		upper, lower := bits.Div64(high, low, unit)
		dst = appendUint(dst, upper)
		middle := len(dst)
		dst = padZeros(appendUint(dst, lower), middle, places)
	}
	if scale == 0 {
		return dst
	}
	dst = append(padZeros(dst, start, scale+1), 0)
	at := len(dst) - 1 - scale
	copy(dst[at+1:], dst[at:])
	dst[at] = '.'
	return dst
}

// padZeros puts zeros before the digits from start on, until they are that many.
func padZeros(dst []byte, start, digits int) []byte {
	missing := digits - (len(dst) - start)
	if missing <= 0 {
		return dst
	}
	dst = slices.Grow(dst, missing)[:start+digits]
	copy(dst[start+missing:], dst[start:])
	for i := range missing {
		dst[start+i] = '0'
	}
	return dst
}

// Unscaled returns row i of a vector of decimals, in 128 bits.
func Unscaled(v *row.Vector, i int) (high, low uint64) {
	if v.Width == 8 {
		x := v.Int64(i)
		return uint64(x >> 63), uint64(x)
	}
	return uint64(v.Int64(2*i + 1)), uint64(v.Int64(2 * i))
}

// Negate changes the sign of a number of 128 bits.
func Negate(high, low uint64) (uint64, uint64) {
	low, borrow := bits.Sub64(0, low, 0)
	return -high - borrow, low
}

func appendHex(dst, value []byte) []byte {
	const digits = "0123456789abcdef"
	if len(value) == 0 {
		return dst
	}
	dst = slices.Grow(dst, 3*len(value))
	for _, b := range value {
		dst = append(dst, digits[b>>4], digits[b&15], ' ')
	}
	return dst[:len(dst)-1]
}

// pairs holds the two digits of each number below 100, as they lie in memory.
var pairs = func() (p [128]uint16) {
	for n := range uint16(100) {
		p[n] = '0' + n/10 | ('0'+n%10)<<8
	}
	return p
}()

func pair(n uint32) uint64 { return uint64(pairs[n&127]) }

func appendInfinity(dst []byte, negative bool) []byte {
	if negative {
		dst = append(dst, '-')
	}
	return append(dst, "infinity"...)
}

// AppendDate appends yyyy-MM-dd. The year before 1 is 0000, and the one before that -0001.
func AppendDate(dst []byte, days int32) []byte {
	if days == math.MaxInt32 || days == -math.MaxInt32 {
		return appendInfinity(dst, days < 0)
	}
	year, month, day := civil(int64(days))
	if year < 0 {
		dst, year = append(dst, '-'), -year
	}
	if year > 9999 {
		dst, year = strconv.AppendInt(dst, year/10_000, 10), year%10_000
	}
	y := uint32(year)
	dst = binary.LittleEndian.AppendUint64(dst, pair(y/100)|pair(y%100)<<16|'-'<<32|pair(month)<<40|'-'<<56)
	return binary.LittleEndian.AppendUint16(dst, uint16(pair(day)))
}

// AppendTimestamp appends a wall-clock time as java.sql.Timestamp prints it, with at least one digit of fraction.
func AppendTimestamp(dst []byte, micros int64) []byte {
	if Infinite(micros) {
		return appendInfinity(dst, micros < 0)
	}
	days, within := Floor(micros, microsPerDay)
	dst = AppendTime(append(AppendDate(dst, int32(days)), ' '), within)
	if within%microsPerSecond == 0 {
		dst = append(dst, ".0"...)
	}
	return dst
}

// AppendTime appends the microseconds within a day as HH:mm:ss, and a fraction unless it is zero.
func AppendTime(dst []byte, micros int64) []byte {
	s, f := uint32(micros/microsPerSecond), uint32(micros%microsPerSecond)
	dst = binary.LittleEndian.AppendUint64(dst, pair(s/3600)|':'<<16|pair(s/60%60)<<24|':'<<40|pair(s%60)<<48)
	if f == 0 {
		return dst
	}
	dst = binary.LittleEndian.AppendUint64(dst, '.'|pair(f/10_000)<<8|pair(f/100%100)<<24|pair(f%100)<<40|'0'<<56)
	for dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	return dst
}
