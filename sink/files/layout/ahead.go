package layout

import (
	"cmp"
	"slices"
	"sort"
)

// aheadBytes holds a whole row group or stripe of Freshet's own.
const aheadBytes = 16 << 20

// A Span is the bytes [From, To) of a file.
type Span struct{ From, To int64 }

// Ahead is a Source for reading columns side by side. They are read a page or
// a header at a time, and on HDFS and S3 each such read would be a round trip.
// It is not safe for concurrent use.
type Ahead struct {
	Source
	memory  []byte
	windows []window // in order of place
}

// A window holds what was last read of a span.
type window struct {
	Span
	at   int64
	held []byte
}

// Expect names the spans that are read next, each forwards. They share the memory by their sizes.
func (a *Ahead) Expect(spans []Span) {
	spans = slices.DeleteFunc(spans, func(s Span) bool { return s.From < 0 || s.From >= s.To || s.To > a.Size() })
	slices.SortFunc(spans, func(s, t Span) int { return cmp.Compare(s.From, t.From) })
	if last := len(spans) - 1; last > 0 && spans[last].To-spans[0].From <= aheadBytes {
		spans = []Span{{spans[0].From, spans[last].To}}
	}
	var total int64
	for _, s := range spans {
		total += s.To - s.From
	}
	size := int(min(total, aheadBytes))
	a.memory, a.windows = slices.Grow(a.memory[:0], size), a.windows[:0]
	free := a.memory[:size]
	for _, s := range spans {
		share := (s.To - s.From) * int64(size) / total
		a.windows, free = append(a.windows, window{Span: s, held: free[:0:share]}), free[share:]
	}
}

// ReadAt serves what it can from memory.
func (a *Ahead) ReadAt(p []byte, offset int64) (n int, err error) {
	end := offset + int64(len(p))
	i := sort.Search(len(a.windows), func(i int) bool { return a.windows[i].From > offset }) - 1
	if i < 0 || end > a.windows[i].To {
		return a.Source.ReadAt(p, offset)
	}
	w := &a.windows[i]
	if offset >= w.at && offset < w.at+int64(len(w.held)) {
		n = copy(p, w.held[offset-w.at:])
	}
	switch offset += int64(n); {
	case n == len(p):
		return n, nil
	case len(p)-n > cap(w.held):
		more, err := a.Source.ReadAt(p[n:], offset)
		return n + more, err
	}
	// The window always ends within its span, so one that can hold all of it is filled once.
	w.at = min(offset, w.To-int64(cap(w.held)))
	got, err := a.Source.ReadAt(w.held[:cap(w.held)], w.at)
	if w.held = w.held[:got]; got < cap(w.held) {
		return n, err
	}
	return n + copy(p[n:], w.held[offset-w.at:]), nil
}
