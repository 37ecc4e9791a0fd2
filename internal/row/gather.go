package row

import (
	"encoding/binary"
	"slices"
)

// Gather adds the given rows of src, which has v's width.
func (v *Vector) Gather(src *Vector, rows []int32) {
	cells := extend(&v.Cells, len(rows))
	for i, r := range rows {
		cells[i] = src.Cells[r]
	}
	switch data := extend(&v.Data, len(rows)*v.Width); v.Width {
	case 0:
		v.gatherVarying(src, rows)
	case 8:
		for i, r := range rows {
			binary.LittleEndian.PutUint64(data[8*i:], uint64(src.Int64(int(r))))
		}
	case 4:
		for i, r := range rows {
			binary.LittleEndian.PutUint32(data[4*i:], uint32(src.Int32(int(r))))
		}
	default:
		for i, r := range rows {
			copy(data[v.Width*i:], src.Bytes(int(r)))
		}
	}
}

// gatherVarying finds all sizes first, in a loop whose cache misses overlap.
func (v *Vector) gatherVarying(src *Vector, rows []int32) {
	ends, size := extend(&v.Ends, len(rows)), len(v.Data)
	for i, r := range rows {
		size += int(src.Ends[r]) - src.Offset(int(r))
		ends[i] = uint32(size)
	}
	at := len(v.Data)
	data := withSlack(&v.Data, size-at)
	for i, r := range rows {
		CopyShort(data[at:], src.Data[src.Offset(int(r)):], int(ends[i])-at)
		at = int(ends[i])
	}
}

// Gather adds the given rows of src, which has b's columns.
func (b *Batch) Gather(src *Batch, rows []int32) {
	for i := range b.Vectors {
		b.Vectors[i].Gather(&src.Vectors[i], rows)
	}
}

// Project returns a batch that shares b's vectors at the given indexes.
func (b *Batch) Project(indexes []int) *Batch {
	p := &Batch{Vectors: make([]Vector, len(indexes))}
	for i, c := range indexes {
		p.Vectors[i] = b.Vectors[c]
	}
	return p
}

// Convert returns b, whose columns are from, in the columns to. It shares the
// vectors of those that both have, unless they were widened, and fills the others with their Backfill.
func (b *Batch) Convert(from, to []Column) *Batch {
	converted := NewBatch(to)
	for i, c := range to {
		switch j := slices.IndexFunc(from, func(f Column) bool { return f.ID == c.ID }); {
		case j < 0:
			converted.Vectors[i].AppendRepeated(c.Backfill, b.Len())
		case from[j].Type.WidensTo(c.Type):
			converted.Vectors[i].AppendWidened(&b.Vectors[j], from[j].Type)
		default:
			converted.Vectors[i] = b.Vectors[j]
		}
	}
	return converted
}

// Span is rows [From, To) of a batch.
type Span struct {
	Batch    *Batch
	From, To int
}

// AppendSpans adds the rows of the spans, whose batches have b's columns. It
// goes column by column, which keeps many short spans cheap.
func (b *Batch) AppendSpans(spans []Span) {
	rows := 0
	for _, s := range spans {
		rows += s.To - s.From
	}
	for c := range b.Vectors {
		v := &b.Vectors[c]
		at := v.Len()
		cells := withSlack(&v.Cells, rows)
		if v.Width == 0 {
			v.appendVarying(spans, c, rows)
		}
		data, width := withSlack(&v.Data, rows*v.Width), v.Width
		for _, s := range spans {
			src, n := &s.Batch.Vectors[c], s.To-s.From
			CopyShort(cells[at:], src.Cells[s.From:], n)
			if width > 0 {
				CopyShort(data[at*width:], src.Data[s.From*width:], n*width)
			}
			at += n
		}
	}
}

// appendVarying adds the values, but not the cells, of the spans' column c.
func (v *Vector) appendVarying(spans []Span, c, rows int) {
	ends := extend(&v.Ends, rows)
	for _, s := range spans {
		src, at := &s.Batch.Vectors[c], len(v.Data)
		start := src.Offset(s.From)
		for i, end := range src.Ends[s.From:s.To] {
			ends[i] = end + uint32(at-start)
		}
		ends = ends[s.To-s.From:]
		size := src.Offset(s.To) - start
		CopyShort(withSlack(&v.Data, size)[at:], src.Data[start:], size)
	}
}

// Reserve makes room for as much as like holds, times factor.
func (b *Batch) Reserve(like *Batch, factor float64) {
	scale := func(n int) int { return int(float64(n) * factor) }
	for i := range b.Vectors {
		v, l := &b.Vectors[i], &like.Vectors[i]
		v.Cells = slices.Grow(v.Cells, scale(len(l.Cells)))
		v.Data = slices.Grow(v.Data, scale(len(l.Data)))
		v.Ends = slices.Grow(v.Ends, scale(len(l.Ends)))
	}
}
