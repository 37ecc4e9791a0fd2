package feed

import (
	"slices"
	"time"

	"freshet/internal/mirror/outlet"
	"freshet/internal/segment"
	"freshet/internal/table"
)

const (
	// maxHistory bounds the changes, by their size in memory, that are searched for unchanged cells.
	maxHistory = 512 << 20
	// anchorEvery is the least time between a table's anchors, each of which is stored.
	anchorEvery = 5 * time.Second
)

// history is the entries between a topic's anchor and its cursor. With the
// anchor's rows, they tell exactly what a cell held when an update left it out.
type history struct {
	past  []*pastEntry
	bytes int64
	// window is the most rows to mend at once.
	window int
}

type pastEntry struct {
	segment.Entry
	// keys holds sorted hashes of the block's keys, once it has been searched.
	keys []uint32
}

// anchor returns the rows that the history starts from, if there are any.
func (t *topic) anchor() *anchor {
	if a := t.pump.anchors[t.table.Name]; a != nil && a.Stream == t.Stream {
		return a
	}
	return nil
}

func (t *topic) remember(e segment.Entry) {
	if a := t.anchor(); a != nil && e.Segment >= a.Next {
		t.past, t.bytes = append(t.past, &pastEntry{Entry: e}), t.bytes+e.Bytes
	}
}

func (t *topic) dropHistory() {
	t.pump.setAnchor(t.table.Name, nil)
	t.past, t.bytes = nil, 0
}

// needs returns the oldest segment that the topic may read.
func (t *topic) needs() uint64 {
	if a := t.anchor(); a != nil {
		return min(a.Next, t.Segment)
	}
	return t.Segment
}

// followMirror moves the anchor up to the published rows once the cursor has passed them.
// Without one, it takes rows that are ahead of the cursor too: their values are real, if newer.
func (t *topic) followMirror(m *table.Manifest) {
	old := t.anchor()
	switch {
	case t.pump.next < t.Segment && t.from < t.Segment || t.sent > 0: // the scan is still finding the past
		return
	case !t.plan.Table.Partial || t.bytes > maxHistory || old == nil && t.pump.anchors[t.table.Name] != nil:
		t.dropHistory()
		return
	case old != nil && len(t.past) == 0:
		old.Next = max(old.Next, t.Segment) // nothing has changed in between
	}
	if !outlet.Streaming(m) || old != nil && (old.Rows == m.Published || !t.committedPast(m.Stream.Applied) || time.Since(old.taken) < anchorEvery) {
		return
	}
	a, pending := t.pump.published(t.table)
	if a == nil {
		return
	}
	if !t.pump.Journal.HoldAlso(a.Next) || a.Stream != t.Stream {
		a.release()
		return
	}
	t.dropHistory()
	t.pump.setAnchor(t.table.Name, a)
	inSegment := 0
	for _, e := range pending {
		if e.Segment == t.Segment {
			inSegment++
		}
		if e.Segment < t.Segment || e.Segment == t.Segment && inSegment <= t.Entries {
			t.remember(e)
		}
	}
}

// committedPast reports that no pump will send the changes of a segment again.
func (t *topic) committedPast(n uint64) bool {
	return t.committed.Stream == t.Stream && (t.committed.Segment > n || t.committed.Idle && t.pump.mark.Next > n)
}

// searchable returns the part of the past that is in the present columns, and whether that is all of it.
func (h *history) searchable() (past []*pastEntry, whole bool) {
	for i, e := range slices.Backward(h.past) {
		if e.Event != nil {
			return slices.Clone(h.past[i+1:]), false
		}
	}
	return slices.Clone(h.past), true
}
