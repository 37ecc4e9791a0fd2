package mirror

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"freshet/internal/fault"
	"freshet/internal/mirror/journal"
	"freshet/internal/mirror/wait"
	"freshet/internal/row"
	"freshet/internal/segment"
	"freshet/internal/source"
	"freshet/internal/table"
	"freshet/merge"
)

// advance waits until the table is due, and then brings it up to date.
func (f *follower) advance(ctx context.Context) error {
	if err := f.awaitChanges(ctx); err != nil {
		return err
	}
	if err := f.update(ctx); err != nil {
		return err
	}
	// A table that broke after this run's own copy of it has reached the goal all the same.
	if f.Once && (f.m.Stream != nil || f.published) {
		return f.finish(ctx)
	}
	return nil
}

// awaitLog returns when the log is stored as far as the table's next generation must reach.
func (f *follower) awaitLog(ctx context.Context) error {
	due := max(f.goal, f.due, f.m.Stream.From)
	if f.m.Copy != nil {
		due = max(due, f.m.Copy.Until)
	}
	return f.await(ctx, f.m.Stream.ID, due)
}

// awaitChanges returns when the table is due to be published.
func (f *follower) awaitChanges(ctx context.Context) error {
	if err := f.awaitLog(ctx); err != nil || f.m.Copy != nil {
		return err
	}
	for f.Storage == table.None && !f.m.Published.Discarded && !f.feed.Filled(f.m) {
		if err := wait.Sleep(ctx, lockPoll); err != nil {
			return err
		}
	}
	if f.Once || f.outdated() {
		return nil
	}
	err := f.wait(ctx, func() time.Time {
		switch q, last := f.journal.Pending(f.m.Stream.ID); {
		case f.cutDue(last) != nil || f.sorting.finished():
			return time.Time{}
		case q.Broken || f.Hive.Live && q.Eventful(): // a live view cannot show those
			return time.Time{}
		case len(q.Entries) == 0:
			f.gauge.Explain(segment.Mirror, fault.Fault{})
			return f.purgeDue()
		default:
			return f.nextMerge()
		}
	})
	if err != nil {
		return err
	}
	return f.turns.Wait(ctx)
}

// nextMerge returns when the table may be published again, and says why if that is later than Every.
func (f *follower) nextMerge() time.Time {
	pause := f.sink.Pause(f.m)
	if pause > f.Every+time.Second && f.failures == 0 {
		f.gauge.Remark(fmt.Sprintf("published every %s, to bound the files that --retain keeps", pause.Round(time.Second)))
	}
	return f.merged.Add(pause)
}

// outdated reports that the published table needs work even without changes.
func (f *follower) outdated() bool {
	g := f.m.Published
	form, err := f.form(g.Table, g.Form)
	return err != nil || form != g.Form || f.Storage == table.None && !g.Discarded || time.Now().After(f.purgeDue()) ||
		f.sorting.finished()
}

// update merges the stream's changes into the table and publishes it.
func (f *follower) update(ctx context.Context) error {
	q, last, ok, err := f.makeCuts(ctx)
	if !ok {
		return err
	}
	if q, err = f.callRoll(ctx, q, last.Position.Point); err != nil {
		return err
	}
	m := f.amended()
	f.missCuts(m, last)
	return f.applyThrough(ctx, m, q, last.Number, last.Position.Point)
}

// applyThrough publishes the table with a queue's entries, which are all up to a segment that ends at a point.
func (f *follower) applyThrough(ctx context.Context, m *table.Manifest, q journal.Queue, number uint64, point source.Point) error {
	if m.Copy == nil && len(q.Entries) == 0 && !f.outdated() {
		return nil
	}
	f.merged = time.Now()
	span := segment.NewSpan(m.Head().Table, q.Entries, m.Stream.From, segment.End)
	if early := f.overtaken(q.Entries); early != nil {
		if m.Copy.Until != m.Stream.From {
			return f.recopy(ctx, reason(early), table.Needs{Exact: early.Event.Exact})
		}
		// An exact copy is the table at one commit, with no help from the log.
		span = segment.Span{Table: m.Copy.Table, Broken: early}
	}
	next, err := f.apply(ctx, m, span)
	if t := span.Table; errors.Is(err, merge.ErrDiverged) && t.Filtered && t.Schema.Unique && !q.Eventful() {
		return f.refetch(ctx, err)
	} else if err != nil {
		return err
	}
	if span.Truncated {
		m.Mends++
	}
	m.Stream = &table.Stream{ID: m.Stream.ID, Applied: number, Reached: point}
	return f.publish(ctx, m, next, span.Broken)
}

// overtaken returns the event, if any, that changed the table's definition while it was being copied.
func (f *follower) overtaken(entries []segment.Entry) *segment.Entry {
	for i, e := range entries {
		if f.m.Copy != nil && e.Event != nil && e.Event.Kind != source.Truncated && e.Point < f.m.Copy.Until {
			return &entries[i]
		}
	}
	return nil
}

func reason(e *segment.Entry) string {
	if e.Event.Kind == source.Broken {
		return e.Event.Reason
	}
	return "it was altered during its copy"
}

// publish commits m with next as its generation, and shows that to readers:
// files first, then the manifest that names them, then the pointer.
func (f *follower) publish(ctx context.Context, m *table.Manifest, next *table.Generation, broken *segment.Entry) error {
	copied := m.Copy != nil
	purging := !copied && time.Now().After(f.purgeDue())
	changed := copied || !same(m.Published, next)
	if copied {
		f.gauge.Hold(segment.Kafka, time.Now(), fault.Fault{})
	}
	if changed {
		defer f.gauge.Revise()()
		if err := f.sink.Assemble(ctx, m, next); err != nil {
			return err
		}
	} else {
		m.Published = new(*m.Published)
		m.Published.Table = next.Table
	}
	for _, c := range next.Table.Schema.Columns {
		m.LastField = max(m.LastField, next.Form.FieldBase+c.ID)
	}
	m.State, m.Cause, m.Copy, m.Needs.Now = table.Streaming, "", nil, false
	if broken != nil {
		f.needCopy(m, reason(broken), table.Needs{Exact: broken.Event.Exact})
	}
	if err := f.save(ctx, m); err != nil {
		return err
	}
	f.outage.End(f.logger, "resumed")
	f.failures, f.retry, f.published = 0, wait.Backoff{}, f.copied
	if !changed {
		return nil
	}
	if err := f.show(ctx, purging); err != nil {
		return err
	}
	if copied {
		f.logger.Info("published", "rows", next.Rows(), "path", f.store.URL(f.sink.Location(m)))
	}
	_, err := f.collect(ctx, false)
	return err
}

// show switches readers to the committed manifest.
func (f *follower) show(ctx context.Context, purged bool) error {
	if err := f.showing(f.sink.Show(uninterrupted(ctx), f.m)); err != nil || !purged {
		return err
	}
	// The manifest before this one has the least and greatest keys of the files that are gone.
	return f.save(ctx, f.amended())
}

func (f *follower) collect(ctx context.Context, idle bool) (time.Time, error) {
	return f.sink.Collect(ctx, f.m, f.board.Pinned(), idle)
}

// same reports that readers could not tell next from the published generation.
func same(published, next *table.Generation) bool {
	files := func(g *table.Generation) map[string]int64 {
		dead := map[string]int64{}
		for _, f := range slices.Concat(g.Files, g.Deletes) {
			if f.Rows > 0 {
				dead[f.ID()] = f.Dead
			}
		}
		return dead
	}
	return maps.Equal(files(published), files(next)) && published.Form == next.Form && published.Discarded == next.Discarded &&
		row.SameColumns(published.Table.Schema.Columns, next.Table.Schema.Columns)
}
