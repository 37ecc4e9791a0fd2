package debezium

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strconv"

	"freshet/internal/row"
)

const decimalName = "org.apache.kafka.connect.data.Decimal"

var variableDecimal = named("struct", "data.VariableScaleDecimal").
	holding("Variable scaled decimal", required("scale", "int32"), required("value", "bytes"))

// decimal takes a precision of 0 for none.
func decimal(precision, scale int) schema {
	s := schema{kind: "bytes", name: decimalName, version: 1, parameters: []string{"scale", strconv.Itoa(scale)}}
	if precision > 0 {
		s.parameters = append(s.parameters, "connect.decimal.precision", strconv.Itoa(precision))
	}
	return s
}

func writeDecimal(w *writer, littleEndian []byte) bool {
	w.scratch = append(w.scratch[:0], littleEndian...)
	slices.Reverse(w.scratch)
	w.bytes(row.Shortest(w.scratch))
	return true
}

// printedDecimal is for numbers that the mirror holds as text, with all the digits of their scale.
func printedDecimal(precision, scale int) codec {
	return codec{decimal(precision, scale), writeUnscaled}
}

func writeVariableDecimal(w *writer, b []byte) bool {
	scale := 0
	if point := bytes.IndexByte(b, '.'); point >= 0 {
		b = bytes.TrimRight(b, "0")
		scale = len(b) - point - 1
	}
	w.mark(`{"scale":`)
	w.long(int64(scale))
	w.mark(`,"value":`)
	finite := writeUnscaled(w, b)
	w.mark("}")
	return finite
}

// writeUnscaled writes the integer that b's digits make, whatever stands between them. NaN and the infinities have none.
func writeUnscaled(w *writer, b []byte) (finite bool) {
	n, negative := w.number.SetInt64(0), false
	last, unit := int64(0), int64(1) // the digits that are not yet in n, and ten to the power of their count
	for _, c := range b {
		if c-'0' > 9 {
			negative = negative || c == '-' || c == '(' // money may show its sign by brackets
			continue
		}
		if unit == 1e18 {
			w.carry(last, unit)
			last, unit = 0, 1
		}
		last, unit = 10*last+int64(c-'0'), 10*unit
	}
	if n.Sign() == 0 {
		if negative {
			last = -last
		}
		w.scratch = binary.BigEndian.AppendUint64(w.scratch[:0], uint64(last))
		w.bytes(row.Shortest(w.scratch))
		return unit > 1
	}
	if negative {
		last-- // the complement of one less
	}
	w.carry(last, unit)
	size := n.BitLen()/8 + 1
	w.scratch = n.FillBytes(slices.Grow(w.scratch[:0], size)[:size])
	for i := 0; negative && i < size; i++ {
		w.scratch[i] = ^w.scratch[i]
	}
	w.bytes(w.scratch)
	return true
}

// carry appends digits to w.number.
func (w *writer) carry(digits, unit int64) {
	w.product.Mul(&w.number, w.step.SetInt64(unit))
	w.number.Add(&w.product, w.step.SetInt64(digits))
}
