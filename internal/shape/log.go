package shape

import (
	"context"
	"sync"

	"freshet/cdc"
	"freshet/internal/row"
	"freshet/internal/source"
)

// log has the source's reader follow streams of its own, with the source's
// definitions, and shapes what it records of them.
type log struct {
	cdc.Log
	shaper *Shaper
	inner  cdc.Streams

	mu    sync.Mutex
	twins cdc.Twins[*stream]
	// outdated holds the streams that are to be broken in the next transaction.
	outdated []*cdc.Stream
}

// stream is one of the mirror's. The reader's twin of it has the same id.
type stream struct {
	outer *cdc.Stream
	plan  *plan
	ended bool
	// batch holds changes that are yet to be shaped.
	batch *row.Changes
}

func (l *log) Enroll(ctx context.Context, t source.Table) error {
	s, err := unwrap(t)
	if err != nil {
		return err
	}
	return l.Log.Enroll(ctx, s.Source)
}

func (l *log) Read(ctx context.Context, from source.Position, streams *cdc.Streams, r cdc.Recorder) error {
	l.mu.Lock()
	l.twins.Outer, l.inner.Arrived = streams, streams.Arrived
	l.mu.Unlock()
	if err := l.refresh(ctx); err != nil {
		return err
	}
	return l.Log.Read(ctx, from, &l.inner, &recorder{Recorder: r, log: l, ctx: ctx})
}

func (l *log) Sync(ctx context.Context) (source.Point, error) {
	if err := l.refresh(ctx); err != nil {
		return 0, err
	}
	return l.Log.Sync(ctx)
}

// refresh brings the reader's streams into line with the mirror's.
func (l *log) refresh(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, err := l.twins.Refresh(&l.inner, func(outer *cdc.Stream) (*stream, error) {
		p, err := l.shaper.resume(ctx, outer.Table)
		if err != nil {
			return nil, err
		}
		if p == nil {
			l.outdated = append(l.outdated, outer)
		} else {
			l.inner.Follow(&cdc.Stream{ID: outer.ID, After: outer.After, Table: p.Source, Befores: outer.Befores})
		}
		return &stream{outer: outer, plan: p}, nil
	})
	return err
}
