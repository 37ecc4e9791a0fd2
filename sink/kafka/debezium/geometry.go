package debezium

import (
	"bytes"
	"encoding/binary"
	"math"
	"strconv"

	"freshet/internal/row"
)

var (
	point = named("struct", "data.geometry.Point").holding("Geometry (POINT)",
		required("x", "double"), required("y", "double"), optional("wkb", "bytes"), optional("srid", "int32"))
	geometry = schema{kind: "struct", name: "io.debezium.data.geometry.Geometry", version: 2}.holding("Geometry",
		required("wkb", "bytes"), optional("srid", "int32"),
		optional("extensions", "map").holding("", schema{kind: "string"}, schema{kind: "string"}))
)

// A MySQL geometry is a reference system's id, and then well-known binary.
const (
	sridBytes  = 4
	pointStart = "\x01\x01\x00\x00\x00" // little-endian, and of type 1
	pointBytes = len(pointStart) + 16
)

func writeGeometry(w *writer, b []byte) bool {
	if len(b) < sridBytes {
		return false
	}
	w.mark(`{"wkb":`)
	w.bytes(b[sridBytes:])
	writeSRID(w, row.Signed(b[:sridBytes]))
	w.either(`,"extensions":null}`, 0)
	return true
}

func writeSRID(w *writer, srid int64) {
	w.mark(`,"srid":`)
	w.optionalLong(srid, srid != 0)
}

func writeStoredPoint(w *writer, b []byte) bool {
	if len(b) != sridBytes+pointBytes {
		return false
	}
	writePoint(w, b[sridBytes:], row.Signed(b[:sridBytes]))
	return true
}

// writePrintedPoint reads "(x,y)".
func writePrintedPoint(w *writer, b []byte) bool {
	w.scratch = append(w.scratch[:0], pointStart...)
	for printed := range bytes.SplitSeq(bytes.Trim(b, "()"), []byte(",")) {
		x, err := strconv.ParseFloat(string(printed), 64)
		if err != nil {
			return false
		}
		w.scratch = binary.LittleEndian.AppendUint64(w.scratch, math.Float64bits(x))
	}
	if len(w.scratch) != pointBytes {
		return false
	}
	writePoint(w, w.scratch, 0)
	return true
}

func writePoint(w *writer, wkb []byte, srid int64) {
	w.mark(`{"x":`)
	w.float(double(wkb[len(pointStart):]), 64)
	w.mark(`,"y":`)
	w.float(double(wkb[len(pointStart)+8:]), 64)
	w.mark(`,"wkb":`)
	w.present()
	w.bytes(wkb)
	writeSRID(w, srid)
	w.mark("}")
}
