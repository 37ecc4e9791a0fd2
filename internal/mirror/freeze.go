package mirror

import (
	"context"
	"slices"

	"freshet/internal/mirror/journal"
	"freshet/internal/segment"
	"freshet/internal/table"
)

// canCut reports that a table has yet to make a cut, and can be brought to just its commit.
func canCut(m *table.Manifest, c segment.Cut) bool {
	return m.Stream != nil && c.Name > m.Cuts.Passed && m.Stream.Applied <= c.Segment && m.Stream.From <= c.Before &&
		(m.Copy == nil || m.Copy.Until <= c.Before)
}

// cutDue returns the oldest cut that the table can make, or nil.
func (f *follower) cutDue(last segment.Footer) *segment.Cut {
	if i := slices.IndexFunc(last.Cuts.Open, func(c segment.Cut) bool { return canCut(f.m, c) }); i >= 0 {
		return &last.Cuts.Open[i]
	}
	return nil
}

// makeCuts takes the table through the cuts that are due. It returns what is
// pending after them, and ok unless the table's stream has ended on the way.
func (f *follower) makeCuts(ctx context.Context) (q journal.Queue, last segment.Footer, ok bool, err error) {
	for err == nil && f.m.Stream != nil {
		_, committed := f.journal.Newest()
		q, last = f.journal.Pending(f.m.Stream.ID)
		switch c := f.cutDue(last); {
		case c == nil:
			return q, last, true, nil
		case c.Sure == 0:
			select {
			case <-committed:
			case <-ctx.Done():
				err = ctx.Err()
			}
		case f.doubts(q, *c):
			return q, last, true, nil
		default:
			err = f.makeCut(ctx, q.Through(c.Segment), *c)
		}
	}
	return q, last, false, err
}

// doubts reports that the table may have been rewritten before a cut. PostgreSQL's
// log holds no DDL, so a break says when that was noticed, and not when it happened.
func (f *follower) doubts(q journal.Queue, c segment.Cut) bool {
	if f.footer.Writer.Identity.Product == "postgres" {
		return q.Through(c.Sure).Broken
	}
	return q.Through(c.Segment).Broken
}

// makeCut publishes the table at a cut, and freezes that generation: files, then the manifest, then the mark.
func (f *follower) makeCut(ctx context.Context, q journal.Queue, c segment.Cut) error {
	if err := f.applyThrough(ctx, f.amended(), q, c.Segment, c.Point); err != nil || !canCut(f.m, c) {
		return err
	}
	defer f.gauge.Revise()()
	m := f.amended()
	if err := f.sink.Freeze(ctx, m, c.Name); err != nil {
		return err
	}
	m.Cuts.Add(c.Name, c.Time, m.Published, f.Cut.Keep)
	if err := f.save(ctx, m); err != nil {
		return err
	}
	return f.showing(f.sink.ShowCuts(uninterrupted(ctx), m))
}

// missCuts notes in m that the table goes past the cuts that it could not make.
func (f *follower) missCuts(m *table.Manifest, last segment.Footer) {
	if last.Cuts.Last > m.Cuts.Passed {
		if m.Cuts.Passed = last.Cuts.Last; m.Published != nil && !m.Cuts.Predates(last.Cuts.Last) {
			f.logger.Warn("the table is left out of a cut: its state at that commit is not known", "cut", last.Cuts.Last)
		}
	}
}
