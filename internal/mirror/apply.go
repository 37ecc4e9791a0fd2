package mirror

import (
	"context"
	"errors"
	"slices"

	"freshet/internal/mirror/journal"
	"freshet/internal/row"
	"freshet/internal/segment"
	"freshet/internal/source"
	"freshet/internal/table"
	"freshet/merge"
	"freshet/sink/folder"
)

// errInexact means that a copy must be made again, exactly.
var errInexact = errors.New("the log leaves values out, so it cannot be replayed over a copy made while the table was written")

// apply returns the generation that a span leads to from m's head.
func (f *follower) apply(ctx context.Context, m *table.Manifest, span segment.Span) (*table.Generation, error) {
	head := m.Head()
	form, err := f.form(span.Table, head.Form)
	if err != nil {
		return nil, refusal{err}
	}
	if m.Copy != nil && span.Empty() && form == head.Form {
		return new(*head), nil
	}
	s := f.succeed(head)
	if f.Storage == table.None && m.Copy == nil {
		return &table.Generation{Dir: s.dir, Table: span.Table, Form: form, Discarded: true}, nil
	}
	if form.Keeps() && !head.Form.Keeps() {
		old := m.Published
		if old != nil && !old.Form.Keeps() {
			old = nil
		}
		if err := s.rebase(ctx, head, old); err != nil {
			return nil, err
		}
	}
	if err := s.adoptSorted(ctx); err != nil {
		return nil, err
	}
	pieces := []segment.Span{span}
	if form.Keeps() {
		pieces = append(slices.Clip(span.Earlier), span)
	}
	replay := m.Copy != nil && m.Copy.Until != m.Stream.From
	for _, piece := range pieces {
		if piece.Truncated {
			if err := s.truncate(ctx); err != nil {
				return nil, err
			}
		}
		if err := s.merge(ctx, piece.Table, merge.Job{Changes: f.changes(ctx, piece, replay), Bytes: piece.Bytes(), Replay: replay}); err != nil {
			return nil, err
		}
	}
	return s.latest, nil
}

// changes returns a span's, and fails at unchanged cells that the stored rows cannot be trusted to fill.
func (f *follower) changes(ctx context.Context, span segment.Span, replay bool) merge.Changes {
	// A row that was kept when it left a filter has missed what happened to it outside.
	stale := span.Table.Filtered && f.keeping(f.name).OnDelete != ""
	return func(add func(*segment.Block) error) error {
		return f.logged(ctx, span)(func(b *segment.Block) error {
			switch {
			case !replay && !stale || b.CountNew(row.Unchanged) == 0:
				return add(b)
			case replay:
				return errInexact
			default:
				return merge.ErrDiverged
			}
		})
	}
}

func (f *follower) logged(ctx context.Context, span segment.Span) merge.Changes {
	return func(add func(*segment.Block) error) error { return span.Each(ctx, f.journal.Reader, add) }
}

// succession leads from a table's head to its next generation, in one step or several.
type succession struct {
	*follower
	head, latest *table.Generation
	dir          string
}

func (f *follower) succeed(head *table.Generation) *succession {
	return &succession{follower: f, head: head, latest: head, dir: f.sink.Dir(head, f.stamp(folder.Prefix))}
}

// step takes one step, after which the table has the definition t.
func (s *succession) step(ctx context.Context, t source.Table, job merge.Job, take func(merge.Job) (*table.Generation, error)) error {
	form, err := s.form(t, s.latest.Form)
	if err != nil {
		return refusal{err}
	}
	job.Next, job.Purge = table.Generation{Dir: s.dir, Table: t, Form: form}, s.purgeBefore()
	next, err := take(job)
	if errors.Is(err, merge.ErrUnfit) {
		return refusal{err}
	} else if err != nil {
		return err
	}
	err = s.latest.RemoveExcept(ctx, s.store, s.head, next)
	s.latest = next
	return err
}

func (s *succession) merge(ctx context.Context, t source.Table, job merge.Job) error {
	job.Base, job.Sorting = s.latest, s.sortsAside(s.latest)
	return s.step(ctx, t, job, func(job merge.Job) (*table.Generation, error) { return s.engine.Merge(ctx, job) })
}

// rebase makes the table hold the source's rows as base has them, and whatever old keeps beside those.
func (s *succession) rebase(ctx context.Context, base, old *table.Generation) error {
	return s.step(ctx, base.Table, merge.Job{Base: base}, func(job merge.Job) (*table.Generation, error) { return s.engine.Rebase(ctx, job, old) })
}

func (s *succession) truncate(ctx context.Context) error {
	empty := &table.Generation{Table: s.latest.Table, Form: s.latest.Form.Plain(), Lost: s.latest.Lost}
	switch form := s.latest.Form; {
	case form.Mode == table.History || form.OnDelete == table.Mark:
		return s.rebase(ctx, empty, s.latest)
	case !form.Keeps():
		empty.Form = form
		s.latest = empty
	}
	return nil
}

// overlay writes, to the folder dir of the table, the rows by which the table
// after entries differs from base with the older layers (oldest first) on top:
// complete rows and tombstones, in base's stored columns and table.Removed. It
// returns nil if entries hold what only a new base can show.
func (f *follower) overlay(ctx context.Context, engine *merge.Engine, base *table.Manifest, older []*table.Generation, entries []segment.Entry, dir string) (*table.Generation, error) {
	if (journal.Queue{Entries: entries}).Eventful() {
		return nil, nil
	}
	g := base.Published
	span := segment.NewSpan(g.Table, entries, base.Stream.From, segment.End)
	job := merge.Job{Base: g, Next: table.Generation{Dir: dir, Table: g.Table, Form: g.Form}, Changes: f.changes(ctx, span, false), Bytes: span.Bytes()}
	layer, err := engine.Overlay(ctx, job, older)
	if errors.Is(err, merge.ErrDiverged) || errors.Is(err, row.ErrKeyLost) {
		return nil, nil
	}
	return layer, err
}
