package orcfile

import (
	"time"

	"freshet/internal/record"
	"freshet/internal/row"
	"freshet/sink/files/layout"
)

// A column reads one column, stripe after stripe. Its errors go to the file.
type column struct {
	id    int64
	kind  uint64
	field record.Field

	present *byteRuns // nil if the stripe has no NULLs
	next    func(v *row.Vector)
}

func (c *column) start(d *directory, rows int64) {
	if c.id >= int64(len(d.encodings)) {
		d.file.fail(layout.Damaged("a column has no encoding"))
		return
	}
	encoding := d.file.parse(d.encodings[c.id])
	const dictionary, version2 = 1, 2 // bits of an encoding's kind
	numbers := func(kind int64, signed bool) *integers {
		return &integers{stream: d.stream(c, kind), signed: signed, v2: encoding.number(encodingKind)&version2 != 0}
	}
	if c.present = nil; d.stream(c, streamPresent).more() {
		c.present = &byteRuns{stream: d.stream(c, streamPresent)}
	}
	switch data := d.stream(c, streamData); c.kind {
	case typeBoolean:
		runs := &byteRuns{stream: data}
		c.next = func(v *row.Vector) { v.AppendBool(runs.bit()) }
	case typeByte:
		runs := &byteRuns{stream: data}
		c.next = func(v *row.Vector) { v.Append32(uint32(int8(runs.next()))) }
	case typeShort, typeInt, typeLong, typeDate:
		c.next = wholeNumbers(numbers(streamData, true), c.kind == typeDate && d.file.julian)
	case typeFloat, typeDouble:
		c.next = func(v *row.Vector) {
			v.Data, v.Cells = data.appendTo(v.Data, int64(v.Width)), append(v.Cells, row.Value)
		}
	case typeDecimal:
		c.next = decimals(c.field, data, numbers(streamSecondary, true))
	case typeTimestamp, typeInstant:
		c.next = c.timestamps(d, numbers(streamData, true), numbers(streamSecondary, false))
	default:
		if lengths := numbers(streamLength, false); encoding.number(encodingKind)&dictionary == 0 {
			c.next = texts(data, lengths)
		} else {
			entries := min(encoding.number(encodingEntries), rows)
			c.next = indexed(numbers(streamData, false), entries, texts(d.stream(c, streamDictionary), lengths))
		}
	}
}

func wholeNumbers(numbers *integers, julian bool) func(*row.Vector) {
	return func(v *row.Vector) {
		switch x := numbers.next(); {
		case v.Width == 8:
			v.Append64(uint64(x))
		case x != int64(int32(x)):
			numbers.file.fail(errStream)
		case julian:
			v.Append32(uint32(record.FromJulian(x)))
		default:
			v.Append32(uint32(x))
		}
	}
}

func texts(data *stream, lengths *integers) func(*row.Vector) {
	return func(v *row.Vector) {
		v.Data = data.appendTo(v.Data, lengths.next())
		v.EndValue()
	}
}

func indexed(indexes *integers, entries int64, entry func(*row.Vector)) func(*row.Vector) {
	var dictionary row.Vector
	for r := indexes.file; int64(dictionary.Len()) < entries && r.err == nil; {
		// Entries differ, so only one can be empty.
		if entry(&dictionary); dictionary.Len() > len(dictionary.Data)+1 {
			r.fail(errStream)
		}
	}
	return func(v *row.Vector) {
		if i := indexes.next(); i >= 0 && i < int64(dictionary.Len()) {
			v.AppendBytes(dictionary.Bytes(int(i)))
		} else {
			indexes.file.fail(errStream)
		}
	}
}

// decimals reads values that each have their own scale, as Hive drops trailing zeros.
func decimals(f record.Field, data *stream, scales *integers) func(*row.Vector) {
	parse, digits := record.NewParser(f, nil), row.Vector{Width: 16}
	var text []byte
	return func(v *row.Vector) {
		high, low := data.wide()
		sign := -(low & 1)
		high, low = high>>1^sign, (low>>1|high<<63)^sign
		scale := scales.next()
		if scale == int64(f.Type.Scale) && (v.Width == 16 || int64(high) == int64(low)>>63) {
			record.AppendUnscaled(v, high, low)
			return
		}
		digits.Reset()
		digits.Append128(high, low)
		if text = record.AppendInt(append(record.AppendDecimal(text[:0], &digits, 0, 0), 'E'), -scale); parse(v, text) != nil {
			data.file.fail(layout.Damaged("the decimal %s does not fit %s", text, f.Type))
		}
	}
}

// timestamps reads the seconds since 2015 began in the writer's zone, and gives that zone's wall-clock time.
func (c *column) timestamps(d *directory, seconds, fractions *integers) func(*row.Vector) {
	r, zone := d.file, time.Local
	if c.kind == typeInstant {
		zone = time.UTC
	} else if d.zone != "" {
		var err error
		zone, err = layout.Zone(d.zone)
		r.fail(err)
	}
	clock := record.NewClock(zone)
	start, _ := clock.Instant(epoch * 1e6)
	return func(v *row.Vector) {
		whole, packed := seconds.next()+start/1e6, fractions.next()
		nanos := packed >> 3
		for zeros := packed & 7; zeros > 0; zeros-- {
			nanos *= 10
		}
		if packed&7 != 0 {
			nanos *= 10
		}
		if whole < 0 && nanos >= 1e6 {
			whole--
		}
		micros, err := layout.Micros(whole, 1e9)
		r.fail(err)
		fraction, err := layout.Micros(nanos, 1)
		r.fail(err)
		if micros = clock.Wall(micros + fraction); r.julian {
			micros = record.FromJulianMicros(micros)
		}
		v.Append64(uint64(micros))
	}
}
