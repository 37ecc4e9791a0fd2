package cdc

import (
	"iter"
	"maps"

	"freshet/internal/row"
)

// Twins serves a Log that wraps another, and has that one follow streams of its
// own. It holds a T for each of the outer streams. It is not safe for concurrent
// use, but a copy of it keeps what it held.
type Twins[T any] struct {
	// Outer is nil until the log is read.
	Outer *Streams

	version uint64
	byID    map[uint64]twin[T]
}

type twin[T any] struct {
	name  row.Name // kept apart, as the stream's Table comes to belong to the reader
	value T
}

// Refresh calls came for each outer stream that is new. Then it forgets those that
// have gone, and removes from inner the streams with their ids. It reports whether any had.
func (t *Twins[T]) Refresh(inner *Streams, came func(*Stream) (T, error)) (gone bool, err error) {
	if t.Outer == nil || t.Outer.Version() == t.version {
		return false, nil
	}
	version, present, before := t.Outer.Version(), map[uint64]bool{}, t.byID
	t.byID = make(map[uint64]twin[T], len(before))
	maps.Copy(t.byID, before)
	for _, s := range t.Outer.All() {
		present[s.ID] = true
		if _, known := before[s.ID]; known {
			continue
		}
		added := twin[T]{name: s.Table.Name}
		if added.value, err = came(s); err != nil {
			return false, err
		}
		t.byID[s.ID] = added
	}
	for id, s := range before {
		if !present[id] {
			inner.Unfollow(s.name, id)
			delete(t.byID, id)
			gone = true
		}
	}
	t.version = version
	return gone, nil
}

// Get returns the twin of the outer stream with that id, or the zero T.
func (t *Twins[T]) Get(id uint64) T { return t.byID[id].value }

// All yields the twins, in no order.
func (t *Twins[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, s := range t.byID {
			if !yield(s.value) {
				return
			}
		}
	}
}
