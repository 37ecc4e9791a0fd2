package mirror

import (
	"context"
	"errors"
	"slices"

	"freshet/internal/row"
	"freshet/internal/segment"
	"freshet/internal/source"
	"freshet/internal/table"
	"freshet/merge"
	"freshet/snapshot"
)

// spanTo returns what m's stream holds below the view's point, and moves the
// stream there. It fails with snapshot.ErrChanged if that is more than rows.
func (f *follower) spanTo(ctx context.Context, view snapshot.View, m *table.Manifest) (segment.Span, error) {
	if err := f.await(ctx, m.Stream.ID, view.From()); err != nil {
		return segment.Span{}, err
	}
	q, _ := f.journal.Pending(m.Stream.ID)
	// An earlier session's entry can only lie beyond the view if it is of another timeline.
	foreign := func(e segment.Entry) bool { return e.Segment < f.footer.Number && e.Point >= view.From() }
	if q.Eventful() || slices.ContainsFunc(q.Entries, foreign) {
		return segment.Span{}, snapshot.ErrChanged
	}
	span := segment.NewSpan(m.Head().Table, q.Entries, m.Stream.From, view.From())
	m.Stream.From = view.From()
	return span, nil
}

// reread returns, for the keys that some changes have, a delete and then the
// row that the view has, if any. That brings them to the view's point without
// replaying the log, which cannot say what its unchanged cells held.
func (f *follower) reread(ctx context.Context, view snapshot.View, t source.Table, changes merge.Changes) merge.Changes {
	return func(add func(*segment.Block) error) error {
		return changes(func(b *segment.Block) error {
			if err := add(&segment.Block{Changes: row.Uniform(row.Delete, b.Batch), Transactions: b.Transactions}); err != nil {
				return err
			}
			keys := distinctKeys(t.Schema, b.Changes)
			return snapshot.Drain(func(emit snapshot.Emit) error { return view.Fetch(ctx, keys, emit) }, func(rows *row.Batch) error {
				if err := f.pace(ctx, rows); err != nil {
					return err
				}
				return add(&segment.Block{Changes: row.Uniform(row.Insert, rows)})
			})
		})
	}
}

func distinctKeys(schema row.Schema, c *row.Changes) *row.Batch {
	var keys row.Vector
	row.NewKeyer(schema).Keys(&keys, c.Batch)
	seen := map[string]bool{}
	return (&row.Changes{Batch: c.Project(schema.Key), Ops: c.Ops}).Filter(func(i int) bool {
		repeated := seen[string(keys.Bytes(i))]
		seen[string(keys.Bytes(i))] = true
		return !repeated
	}).Batch
}

// errMoved means that a copy cannot be resumed.
var errMoved = errors.New("it has no unique key by which to tell what changed while its copy was interrupted")

// reconcile brings a copy that was read in several views exactly to the last one's point.
func (f *follower) reconcile(ctx context.Context, view snapshot.View, m *table.Manifest) error {
	span, err := f.spanTo(ctx, view, m)
	if err != nil {
		return err
	}
	if !m.Copy.Table.Schema.Unique {
		return f.logged(ctx, span)(func(*segment.Block) error { return errMoved })
	}
	if span.Empty() {
		return nil
	}
	g := m.Copy.Generation
	changes := f.reread(ctx, view, g.Table, f.logged(ctx, span))
	next, err := f.engine.Merge(ctx, merge.Job{Base: &g, Next: g, Changes: changes, Bytes: span.Bytes(), Replay: true})
	if err == nil {
		m.Copy.Generation = *next
	}
	return err
}

// mend publishes the table at a new view's point. changes says how to get there from the span below it.
func (f *follower) mend(ctx context.Context, m *table.Manifest, changes func(snapshot.View, merge.Changes) merge.Changes) error {
	t, s := m.Published.Table, f.succeed(m.Published)
	exact := t
	exact.Exact = true
	err := f.rounds.read(ctx, exact, func(view snapshot.View) error {
		span, err := f.spanTo(ctx, view, m)
		if err != nil {
			return err
		}
		if err := s.merge(ctx, t, merge.Job{Changes: changes(view, f.logged(ctx, span)), Bytes: span.Bytes(), Replay: true}); err != nil {
			return err
		}
		_, err = view.Finish(ctx)
		return snapshot.Reading(err)
	})
	if err != nil {
		return err
	}
	return f.publish(ctx, m, s.latest, nil)
}

// refetch serves a filtered table in which a row has come in by an update that
// left some of its values out. A history would lose changes that way.
func (f *follower) refetch(ctx context.Context, cause error) error {
	if f.m.Copy != nil || f.m.Published.Form.Mode == table.History {
		return cause
	}
	return f.mend(ctx, f.amended(), func(view snapshot.View, logged merge.Changes) merge.Changes {
		return f.reread(ctx, view, f.m.Published.Table, logged)
	})
}
