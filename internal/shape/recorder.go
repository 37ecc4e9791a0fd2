package shape

import (
	"context"

	"freshet/cdc"
	"freshet/internal/fault"
	"freshet/internal/row"
	"freshet/internal/source"
)

// recorder shapes changes on their way to the mirror's Recorder.
type recorder struct {
	cdc.Recorder
	*log
	ctx context.Context // Read's; a Recorder's calls carry none

	streams cdc.Twins[*stream] // as of the last look at the log's
	filling *stream
	bytes   int
}

// shapeBytes is how much of one stream is gathered before it is shaped, and
// spareBytes the most that a stream's batch may have held to be used again.
const (
	shapeBytes = 256 << 10
	spareBytes = 16 << 10
)

// Begin comes before the reader looks at its streams, so it misses none.
func (r *recorder) Begin(t cdc.Transaction) error {
	if err := r.Recorder.Begin(t); err != nil {
		return err
	}
	if err := r.refresh(r.ctx); err != nil {
		return err
	}
	r.mu.Lock()
	outdated := r.outdated
	r.streams, r.outdated = r.twins, nil
	r.mu.Unlock()
	for _, s := range outdated {
		if err := r.Recorder.Note(s, source.Event{Kind: source.Broken, Reason: changedSettings}); err != nil {
			return err
		}
	}
	return nil
}

// stream finds the twin of one of the reader's streams, which may have come or gone since Begin.
func (r *recorder) stream(inner *cdc.Stream) *stream {
	if s := r.streams.Get(inner.ID); s != nil {
		return s
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if s := r.twins.Get(inner.ID); s != nil {
		return s
	}
	return &stream{ended: true}
}

func (r *recorder) Changes(inner *cdc.Stream, size int) (*row.Changes, error) {
	s := r.stream(inner)
	if !s.ended && s.plan.none() {
		return r.Recorder.Changes(s.outer, size)
	}
	if s != r.filling || r.bytes > shapeBytes {
		if err := r.drain(); err != nil {
			return nil, err
		}
	}
	if s.batch == nil {
		s.batch = row.NewChanges(inner.Table.Schema.Columns)
	}
	r.filling, r.bytes = s, r.bytes+size
	return s.batch, nil
}

// drain passes on the changes that have been gathered.
func (r *recorder) drain() error {
	s := r.filling
	if s == nil {
		return nil
	}
	batch := s.batch
	defer batch.Reset()
	if r.bytes > spareBytes {
		s.batch = nil
	}
	if r.filling, r.bytes = nil, 0; s.ended {
		return nil
	}
	shaped, err := s.plan.changes(r.ctx, batch)
	if err != nil || len(shaped.Ops) == 0 {
		return r.endIfFault(s, err)
	}
	out, err := r.Recorder.Changes(s.outer, shaped.Size())
	if err == nil {
		out.AppendRange(shaped.Batch, 0, shaped.Len())
		out.Ops = append(out.Ops, shaped.Ops...)
	}
	return err
}

// endIfFault breaks the stream for a fault of its table, and returns any other error.
func (r *recorder) endIfFault(s *stream, err error) error {
	f := fault.Of(err)
	if f == nil {
		return err
	}
	s.ended = true
	return r.Recorder.Note(s.outer, source.Event{Kind: source.Broken, Reason: f.Cause})
}

func (r *recorder) Note(inner *cdc.Stream, e source.Event) (err error) {
	if err := r.drain(); err != nil {
		return err
	}
	s := r.stream(inner)
	if e.Kind == source.Altered {
		inner.Table, s.batch = e.Table, nil
	}
	if s.ended {
		return nil
	}
	if e.Kind == source.Altered {
		if e.Table, err = r.alter(s, e.Table); err != nil {
			return r.endIfFault(s, err)
		}
	}
	return r.Recorder.Note(s.outer, e)
}

// alter moves a stream to the source's new definition, and returns the shaped one.
func (r *recorder) alter(s *stream, altered source.Table) (source.Table, error) {
	p, err := r.shaper.alter(r.ctx, s.plan, altered)
	if err != nil {
		return altered, err
	}
	s.plan = p
	t, err := r.shaper.shaped(p)
	// The value behind a hashed backfill is not stored, so it cannot be hashed again.
	for i, c := range t.Schema.Columns {
		for _, old := range s.outer.Table.Schema.Columns {
			if old.ID == c.ID && p.Treatments[c.ID] == Hash {
				t.Schema.Columns[i].Backfill = old.Backfill
			}
		}
	}
	return t, err
}

func (r *recorder) Commit(end source.Point, resume func() string) error {
	if err := r.drain(); err != nil {
		return err
	}
	return r.Recorder.Commit(end, resume)
}
