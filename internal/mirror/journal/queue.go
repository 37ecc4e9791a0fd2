package journal

import (
	"slices"

	"freshet/internal/mirror/wait"
	"freshet/internal/segment"
	"freshet/internal/source"
)

// Queue is one stream's entries that are durable and not yet applied.
type Queue struct {
	Entries []segment.Entry
	// Broken is set if one of them ends the stream.
	Broken bool
	wake   chan struct{}
}

func (q *Queue) add(e segment.Entry) {
	q.Entries = append(q.Entries, e)
	q.Broken = q.Broken || e.Event != nil && e.Event.Kind == source.Broken
	wait.Signal(q.wake)
}

// Eventful reports an event.
func (q Queue) Eventful() bool {
	return slices.ContainsFunc(q.Entries, func(e segment.Entry) bool { return e.Event != nil })
}

// Through returns the part of a queue up to a segment.
func (q Queue) Through(number uint64) (part Queue) {
	for _, e := range q.Entries {
		if e.Segment <= number {
			part.Entries, part.Broken = append(part.Entries, e), part.Broken || e.Event != nil && e.Event.Kind == source.Broken
		}
	}
	return part
}
