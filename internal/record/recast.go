package record

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"freshet/internal/row"
)

// A recast gives a column's values another class. Its zero value leaves them as they are.
type recast struct {
	// value adds row i of src to dst, and reports whether the class can hold it.
	value func(dst, src *row.Vector, i int) bool
	// needed, if not nil, reports whether any value of a vector would change or fail.
	needed func(v *row.Vector) bool
}

// recast has a direct way for what every import meets, and goes through the driver's text for --map-column-java.
func (r Rules) recast(from, to Field) recast {
	same := from.Type == to.Type
	switch {
	case to.Java == Time && from.Java == Time:
		return recast{r.viaText(from, to), func(v *row.Vector) bool { return len(v.Data) != 8*bytes.Count(v.Cells, []byte{row.Value}) }}
	case to.Java == Decimal && from.Java == Decimal && from.Type.Kind == row.Text:
		return recast{r.viaText(from, to), func(v *row.Vector) bool { return bytes.ContainsAny(v.Data, "NI") }}
	case same && (to.Java == String || to.Java == Timestamp || to.Type.Kind != row.Text):
		return recast{}
	case from.Declared == row.DeclaredFineTimestamp && from.Type.Kind == row.Text && to.Java == Timestamp:
		return recast{value: func(dst, src *row.Vector, i int) bool {
			return len(src.Bytes(i)) <= len(time.DateTime+".999999") && getMoment(dst, src.Bytes(i))
		}}
	case from.Type.Kind == row.Int32 && to.Type.Kind == row.Int64:
		return recast{value: func(dst, src *row.Vector, i int) bool { dst.Append64(uint64(src.Int32(i))); return true }}
	case from.Type.Kind == row.Decimal && from.Type.Scale == 0 && to.Type.Kind == row.Int64:
		return recast{value: func(dst, src *row.Vector, i int) bool {
			high, low := Unscaled(src, i)
			dst.Append64(low)
			return int64(high) == int64(low)>>63
		}}
	case from.Type.Kind == row.Int32 && to.Java == Boolean && r.Map[to.Name] == "":
		return recast{value: func(dst, src *row.Vector, i int) bool {
			dst.AppendBool(src.Int32(i) == 1)
			return uint32(src.Int32(i)) <= 1
		}}
	}
	return recast{value: r.viaText(from, to)}
}

func (r Rules) viaText(from, to Field) func(dst, src *row.Vector, i int) bool {
	print := r.driverPrinter(from, to.Java == String)
	if to.Java == String {
		return func(dst, src *row.Vector, i int) bool {
			start := len(dst.Data)
			dst.Data = print(dst.Data, src, i)
			dst.EndValue()
			return from.Type.Kind != row.Binary || utf8.Valid(dst.Data[start:])
		}
	}
	var text []byte
	get := getter(from, to, r.Map[to.Name] != "")
	return func(dst, src *row.Vector, i int) bool {
		text = print(text[:0], src, i)
		return get(dst, text)
	}
}

// driverPrinter returns what a driver's getString does.
func (r Rules) driverPrinter(f Field, shown bool) Printer {
	plain, kind, postgres := NewPrinter(f.Type, nil), f.Type.Kind, r.Driver == "postgres" && shown
	switch mysql := r.Driver == "mysql" && shown; {
	case mysql && f.Padded > 0:
		return func(dst []byte, v *row.Vector, i int) []byte { return padZeros(plain(dst, v, i), len(dst), f.Padded) }
	case mysql && f.SQL == SQLDate && kind == row.Int32: // a YEAR
		return func(dst []byte, v *row.Vector, i int) []byte { return fmt.Appendf(dst, "%04d-01-01", v.Int32(i)) }
	case mysql && (kind == row.Float32 || kind == row.Float64) && strings.Contains(f.Declared, ","):
		return func(dst []byte, v *row.Vector, i int) []byte {
			return strconv.AppendFloat(dst, floatAt(v, i), 'f', f.Scale, 64)
		}
	case kind == row.Bool && postgres:
		return func(dst []byte, v *row.Vector, i int) []byte { return append(dst, "ft"[v.Data[i]&1]) }
	case kind == row.Bool && (r.Driver != "" || !shown):
		return func(dst []byte, v *row.Vector, i int) []byte { return append(dst, '0'+v.Data[i]) }
	case kind == row.Binary && postgres:
		return func(dst []byte, v *row.Vector, i int) []byte { return row.AppendText(dst, f.Type, v, i) }
	case kind == row.Binary && r.Driver == "mysql":
		return func(dst []byte, v *row.Vector, i int) []byte { return append(dst, v.Bytes(i)...) }
	case (kind == row.Float32 || kind == row.Float64) && r.Driver != "":
		return func(dst []byte, v *row.Vector, i int) []byte {
			return appendServerFloat(dst, floatAt(v, i), 8*v.Width, postgres)
		}
	case (kind == row.Timestamp || kind == row.Instant) && postgres:
		return func(dst []byte, v *row.Vector, i int) []byte {
			if dst = bytes.TrimSuffix(plain(dst, v, i), []byte(".0")); kind == row.Instant && !Infinite(v.Int64(i)) {
				dst = bytes.TrimSuffix(time.UnixMicro(v.Int64(i)).AppendFormat(dst, "-07:00"), []byte(":00"))
			}
			return dst
		}
	}
	return plain
}

func floatAt(v *row.Vector, i int) float64 {
	if v.Width == 4 {
		return float64(math.Float32frombits(uint32(v.Int32(i))))
	}
	return math.Float64frombits(uint64(v.Int64(i)))
}

// appendServerFloat prints the shortest digits, with an exponent from where each server starts to use one.
func appendServerFloat(dst []byte, x float64, size int, postgres bool) []byte {
	low, high := 1e-15, 1e15
	if postgres {
		if low = 1e-4; size == 32 {
			low, high = float64(float32(low)), 1e6
		}
	}
	switch abs := math.Abs(x); {
	case math.IsNaN(x) || math.IsInf(x, 0):
		return AppendFloat(dst, x, size)
	case abs == 0 || abs >= low && abs < high:
		return strconv.AppendFloat(dst, x, 'f', -1, size)
	case postgres:
		return strconv.AppendFloat(dst, x, 'e', -1, size)
	default:
		return append(dst, strings.Replace(strconv.FormatFloat(x, 'e', -1, size), "e+", "e", 1)...)
	}
}
