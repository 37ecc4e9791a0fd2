package feed

import (
	"slices"
	"time"

	"freshet/internal/mirror/outlet"
	"freshet/internal/row"
	"freshet/internal/segment"
	"freshet/internal/table"
	"freshet/sink/kafka/debezium"
)

// An anchor is a table's rows at a known place in its stream. Its files are
// pinned, but may be gone all the same after a long outage.
type anchor struct {
	Rows    *table.Generation `json:"rows"`
	Stream  uint64            `json:"stream"`
	Request string            `json:"request"`
	// Next is the first segment with changes that the rows lack.
	Next   uint64          `json:"next"`
	Origin debezium.Origin `json:"origin"`

	release func()
	taken   time.Time
	// storedNext is Next as the target has it, or 0 if the anchor is not stored.
	storedNext uint64
}

// published returns a table's published rows, and the entries stored since. It returns
// nil while they are not the table at the end of a segment.
func (f *Feed) published(t outlet.Table) (*anchor, []segment.Entry) {
	m, _ := t.Board.Latest()
	if !outlet.Streaming(m) {
		return nil, nil
	}
	release := t.Board.Pin(m.Published.Published)
	pending, last, open := f.Journal.Unapplied(m.Stream.ID)
	// A manifest is posted before its entries are released, so these are all that m lacks.
	still, _ := t.Board.Latest()
	pending = slices.DeleteFunc(pending, func(e segment.Entry) bool { return e.Segment <= m.Stream.Applied })
	repaired := m.Stream.From
	if !open || still != m || last.Position == nil || last.Position.Point < repaired || len(pending) > 0 && pending[0].Point < repaired {
		release()
		return nil, nil
	}
	a := &anchor{
		Rows: m.Published, Stream: m.Stream.ID, Request: m.Request, Next: last.Number + 1, release: release, taken: time.Now(),
		Origin: debezium.Origin{Point: max(m.Stream.Reached, repaired), Time: m.Published.Published.UnixMicro(), File: debezium.FileOf(last.Position)},
	}
	if len(pending) > 0 {
		a.Next = pending[0].Segment
	}
	return a, pending
}

// stored returns the columns of a table's definition as the anchor's files have them:
// under other numbers, and wider if the rows are later than the definition.
func (a *anchor) stored(columns []row.Column) []row.Column {
	columns = slices.Clone(columns)
	for _, later := range a.Rows.Table.Schema.Columns {
		if i := slices.IndexFunc(columns, func(c row.Column) bool { return c.ID == later.ID && c.Type.WidensTo(later.Type) }); i >= 0 {
			columns[i] = later
		}
	}
	return table.Form{FieldBase: a.Rows.Form.FieldBase}.Stored(row.Schema{Columns: columns}).Columns
}

// setAnchor replaces a table's anchor, with none if a is nil.
func (f *Feed) setAnchor(name row.Name, a *anchor) {
	anchors := f.anchors
	if old := anchors[name]; old != nil {
		old.release()
	}
	if anchors[name] = a; a == nil {
		delete(anchors, name)
	} else if f.Storage == table.None {
		a.release() // its rows are to be discarded, so it only says where the history starts
	}
}

func (f *Feed) unpin() {
	for name := range f.anchors {
		f.setAnchor(name, nil)
	}
	for _, a := range f.fills {
		a.release()
	}
}
