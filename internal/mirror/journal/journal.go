// Package journal is the writer's side of the segments: it commits them, and removes those that no one needs.
package journal

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"freshet/internal/mirror/wait"
	"freshet/internal/segment"
	"freshet/internal/store"
)

// maxRemovals is how many segments are removed at once.
const maxRemovals = 8

// A Journal knows which entries each stream has yet to apply. It is safe for concurrent use.
type Journal struct {
	store  store.Writer
	Reader *segment.Reader

	committing sync.Mutex
	garbage    chan struct{}

	mu      sync.Mutex
	last    segment.Footer
	queues  map[uint64]*Queue
	changed chan struct{} // closed at the next commit
	hold    *hold         // nil without a feed
}

// New returns the journal of a writer that has committed its first segment.
func New(w store.Writer, first *segment.Footer) *Journal {
	return &Journal{
		store: w, Reader: segment.NewReader(w), last: *first,
		queues: map[uint64]*Queue{}, changed: make(chan struct{}), garbage: make(chan struct{}, 1),
	}
}

// Commit stores the next segment. Its footer is the last one's, after amend.
// Without a draft the segment has no entries.
func (j *Journal) Commit(ctx context.Context, d *segment.Draft, amend func(*segment.Footer)) (err error) {
	if d == nil {
		if d, err = segment.NewDraft(ctx, j.store); err != nil {
			return err
		}
	}
	j.committing.Lock()
	defer j.committing.Unlock()
	f := j.next()
	amend(&f)
	if err := d.Commit(ctx, &f); err != nil {
		return err
	}
	j.Reader.Keep(f.Number, d)

	j.mu.Lock()
	defer j.mu.Unlock()
	for _, e := range f.Entries {
		if q := j.queues[e.Stream]; q != nil {
			q.add(e)
		}
	}
	j.hold.remember(f)
	f.Entries, j.last = nil, f
	close(j.changed)
	j.changed = make(chan struct{})
	wait.Signal(j.garbage)
	return nil
}

func (j *Journal) next() segment.Footer {
	j.mu.Lock()
	defer j.mu.Unlock()
	f := j.last
	f.Number++
	f.Floor, f.Since, f.ProbedSince = f.Number, f.Complete, f.Probed
	for _, q := range j.queues {
		if len(q.Entries) > 0 {
			f.Floor = min(f.Floor, q.Entries[0].Segment)
		}
	}
	return f
}

// WakeAll signals every stream, as if each had got an entry.
func (j *Journal) WakeAll() {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, q := range j.queues {
		wait.Signal(q.wake)
	}
}

// Newest returns the last footer, and a channel that is closed when there is another.
func (j *Journal) Newest() (segment.Footer, <-chan struct{}) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.last, j.changed
}

// Open starts to keep a stream's entries, and to signal wake for each. It
// returns the last segment, which has none of them but those given.
func (j *Journal) Open(stream uint64, entries []segment.Entry, wake chan struct{}) uint64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	q := &Queue{wake: wake}
	for _, e := range entries {
		q.add(e)
	}
	j.queues[stream] = q
	return j.last.Number
}

// Close lets go of a stream's entries.
func (j *Journal) Close(stream uint64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	delete(j.queues, stream)
}

// Pending returns a stream's entries up to the last segment, and that segment's footer.
func (j *Journal) Pending(stream uint64) (Queue, segment.Footer) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return *j.queues[stream], j.last
}

// Unapplied is Pending for other goroutines than the follower, who may find the stream closed.
func (j *Journal) Unapplied(stream uint64) (entries []segment.Entry, last segment.Footer, open bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if q := j.queues[stream]; q != nil {
		return slices.Clone(q.Entries), j.last, true
	}
	return nil, j.last, false
}

// Release forgets a stream's entries up to a segment. A committed manifest must say that they are applied.
func (j *Journal) Release(stream, through uint64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	q := j.queues[stream]
	q.Entries = slices.DeleteFunc(slices.Clone(q.Entries), func(e segment.Entry) bool { return e.Segment <= through })
}

// KeepTidy collects segments as the floor rises, a second's worth at a time.
func (j *Journal) KeepTidy(ctx context.Context) error {
	var collected uint64
	for {
		select {
		case <-j.garbage:
		case <-ctx.Done():
			return ctx.Err()
		}
		if bound := j.giveUp(); bound > collected {
			if err := j.Collect(ctx); err != nil {
				return err
			}
			collected = bound
		}
		if err := wait.Sleep(ctx, time.Second); err != nil {
			return err
		}
	}
}

// giveUp returns the segment below which none is needed: not by the stored floor, nor by
// the feed. The one before the last stays, so that a listing that races a commit still finds a segment.
func (j *Journal) giveUp() uint64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.hold.giveUp(min(j.last.Floor, j.last.Number-1))
}

// Collect removes the segments that no one needs.
func (j *Journal) Collect(ctx context.Context) error {
	bound := j.giveUp()
	numbers, err := segment.Series.Numbers(ctx, j.store)
	if err != nil {
		return err
	}
	var removals errgroup.Group
	removals.SetLimit(maxRemovals)
	for _, n := range numbers {
		if n < bound {
			removals.Go(func() error { return j.store.Remove(ctx, segment.Series.Path(n)) })
		}
	}
	return removals.Wait()
}

// Broken reports that an entry has ended the stream.
func (j *Journal) Broken(stream uint64) bool {
	q, _ := j.Pending(stream)
	return q.Broken
}

// After returns a stream's unapplied entries beyond a segment; none if the stream has ended.
func (j *Journal) After(stream, number uint64) []segment.Entry {
	j.mu.Lock()
	defer j.mu.Unlock()
	q := j.queues[stream]
	if q == nil {
		return nil
	}
	first, _ := slices.BinarySearchFunc(q.Entries, number+1, func(e segment.Entry, n uint64) int { return cmp.Compare(e.Segment, n) })
	return slices.Clone(q.Entries[first:])
}
