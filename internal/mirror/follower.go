package mirror

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"time"

	"freshet/cdc"
	"freshet/internal/fault"
	"freshet/internal/mirror/outlet"
	"freshet/internal/mirror/wait"
	"freshet/internal/row"
	"freshet/internal/segment"
	"freshet/internal/source"
	"freshet/internal/store"
	"freshet/internal/table"
	"freshet/internal/target"
	"freshet/merge"
	"freshet/snapshot"
)

// maxFailures is after how many a run with Once gives a table up.
const maxFailures = 8

// follower takes one table through its states, in a goroutine of its own.
type follower struct {
	*session
	name   row.Name
	logger *slog.Logger
	// m is the committed manifest, but for a small copy; see saveCopy.
	m     *table.Manifest
	wake  chan struct{}
	inbox inbox
	board outlet.Board
	gauge outlet.Gauge

	sorting *sorting

	started             bool
	finished, announced chan struct{}

	// copied is set once this session has begun a copy, and published once that is published.
	copied, published bool
	// untidy is set after a failure, and at the start, for the process may have been killed.
	untidy bool
	// due is the point that the log must pass before a copy is published.
	due source.Point
	// rest is the time before which no copy begins, and merged when the last merge did.
	rest, merged time.Time
	retry        wait.Backoff
	failures     int
	outage       wait.Outage
}

// sessionError is a failure after which only the target knows the table's state.
type sessionError struct{ error }

func (e sessionError) Unwrap() error { return e.error }

// refusal is a fault of the table itself, which stops it.
type refusal struct{ error }

func (e refusal) Unwrap() error { return e.error }

func (s *session) newFollower(m *table.Manifest, pending []segment.Entry) *follower {
	f := &follower{
		session: s, name: m.Name, logger: s.Log.With("table", m.Name.String()), m: m, untidy: m.Number > 0,
		wake: make(chan struct{}, 1), finished: make(chan struct{}), announced: make(chan struct{}),
	}
	f.board.Post(m)
	f.watchOutlets()
	s.feed.Add(f.asTable())
	if m.Stream != nil {
		s.journal.Open(m.Stream.ID, pending, f.wake)
	}
	return f
}

// rejoin follows a stored stream again, before the log is read. A table that
// is no longer selected must record first that its stream ends here.
func (f *follower) rejoin(ctx context.Context) error {
	if !f.Has(f.name) {
		return f.halt(ctx, table.Excluded, fault.Fault{Cause: "it is not among the selected tables"})
	}
	if f.m.Stream == nil {
		return nil
	}
	if f.shardRules().Outdated(f.m.Head().Table) {
		return f.recopy(ctx, "--shards has changed", table.Needs{Now: true})
	}
	if !slices.Equal(f.mergeKeyOf(f.m.Head().Table), f.m.MergeKey) {
		// By a request, as a table that keeps past rows must first take in the log.
		f.logger.Info("--merge-key has changed")
		if err := target.Ask(ctx, f.Target, target.Request{Table: f.name}, nil); err != nil {
			return err
		}
	}
	q, _ := f.journal.Pending(f.m.Stream.ID)
	if span := segment.NewSpan(f.m.Head().Table, q.Entries, 0, segment.End); span.Broken == nil {
		f.streams.Follow(&cdc.Stream{ID: f.m.Stream.ID, After: f.m.Stream.After, Table: span.Table})
	}
	return nil
}

// run returns nil when a run with Once has finished with the table.
func (f *follower) run(ctx context.Context) error {
	for {
		stepCtx, cancel := f.inbox.interruptible(ctx)
		err := f.step(ctx, stepCtx)
		interrupted := stepCtx.Err() != nil
		cancel()
		_, fatal := errors.AsType[sessionError](err)
		switch {
		case errors.Is(err, errDone):
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case fatal || errors.Is(err, store.ErrFenced):
			return err
		case err == nil:
			continue
		case interrupted:
			f.untidy = true
			continue
		}
		f.untidy = true
		if err = f.recover(ctx, err); errors.Is(err, errDone) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// step does the next thing that the table needs. A request interrupts stepCtx.
func (f *follower) step(ctx, stepCtx context.Context) error {
	f.tendSorting(ctx)
	switch request := f.inbox.first(); {
	case f.untidy:
		return f.tidy(ctx)
	case request != nil:
		return f.obey(ctx, request)
	case f.m.Stream == nil && f.m.Published != nil && time.Now().After(f.purgeDue()):
		return f.purge(stepCtx)
	case f.m.Stream == nil:
		return f.prepare(stepCtx)
	case f.m.State == table.Copying:
		return f.copy(stepCtx)
	default:
		return f.advance(stepCtx)
	}
}

// recover decides what a failed step means for the table.
func (f *follower) recover(ctx context.Context, cause error) error {
	_, reading := errors.AsType[snapshot.ReadError](cause)
	_, refused := errors.AsType[refusal](cause)
	known := fault.Of(cause)
	f.failures++
	var err error
	switch {
	case errors.Is(cause, row.ErrKeyLost):
		err = f.recopy(ctx, cause.Error(), table.Needs{Multiset: true})
	case errors.Is(cause, errInexact):
		err = f.recopy(ctx, cause.Error(), table.Needs{Exact: true})
	case errors.Is(cause, errMoved):
		err = f.recopy(ctx, cause.Error(), table.Needs{Now: true})
	case errors.Is(cause, snapshot.ErrChanged), errors.Is(cause, merge.ErrDiverged):
		err = f.recopy(ctx, cause.Error(), table.Needs{})
	case (reading || refused) && known != nil:
		err = f.stop(ctx, *known)
	case !reading && f.m.Stream != nil && (table.Damaged(cause) || segment.Damaged(cause)):
		err = f.recopy(ctx, "its files are damaged: "+cause.Error(), table.Needs{})
	case f.Once && known != nil:
		return cause
	default:
		f.gauge.Explain(segment.Mirror, fault.Public(cause))
		if f.outage.Note(f.logger, "failed; trying again", cause); reading && f.m.Stream == nil {
			err = f.list(ctx) // it may just have been dropped
		}
	}
	if err != nil {
		return err
	}
	if f.Once && f.failures >= maxFailures {
		return f.giveUp(fault.Fault{Cause: cause.Error(), Cure: "run again when that has passed"})
	}
	return wait.Sleep(ctx, f.retry.Next(wait.LongestPause))
}

// tidy removes what an unfinished step, or a killed process, has left.
func (f *follower) tidy(ctx context.Context) error {
	err := f.chores.do(ctx, func() error {
		if err := f.m.Prune(ctx, f.store); err != nil {
			return err
		}
		if err := f.showing(f.sink.Recover(ctx, f.m)); err != nil {
			return err
		}
		// The stored manifest still lists what was collected after it.
		_, err := f.collect(ctx, true)
		return err
	})
	f.untidy = err != nil
	return err
}

// amended returns a manifest to change and save, which shares nothing with f.m that changes.
func (f *follower) amended() *table.Manifest {
	m := *f.m
	m.Retired = slices.Clone(m.Retired)
	if m.Stream != nil {
		m.Stream = new(*m.Stream)
	}
	if m.Copy != nil {
		m.Copy = new(*m.Copy)
		m.Copy.Files, m.Copy.Left = slices.Clone(m.Copy.Files), maps.Clone(m.Copy.Left)
	}
	return &m
}

// save commits a manifest. Neither a request nor a signal interrupts that, as the outcome would be unknown.
func (f *follower) save(ctx context.Context, m *table.Manifest) error {
	ctx = uninterrupted(ctx)
	if m.State != table.Streaming && f.m.Stream != nil && (f.m.State == table.Streaming || m.Published != f.m.Published) {
		m.Complete = f.complete()
	}
	if err := f.chores.do(ctx, func() error { return m.Commit(ctx, f.store) }); err != nil {
		return sessionError{err}
	}
	f.gauge.Commit(m.Revised())
	f.gauge.Explain(segment.Mirror, fault.Fault{})
	f.board.Post(m)
	if old := f.m.Stream; old != nil && (m.Stream == nil || m.Stream.ID != old.ID) {
		f.unfollow(old.ID)
	} else if old != nil {
		f.journal.Release(old.ID, m.Stream.Applied)
	}
	// A copy that is given up leaves its files.
	f.untidy = f.untidy || f.m.Copy != nil && m.Copy == nil && m.State != table.Streaming
	f.m = m
	return nil
}

// complete returns a time before which the table, which has a stream, has every commit.
func (f *follower) complete() time.Time {
	q, last := f.journal.Pending(f.m.Stream.ID)
	return last.CompleteWithout(q.Entries)
}

func (f *follower) unfollow(stream uint64) {
	f.streams.Unfollow(f.name, stream)
	f.journal.Close(stream)
}
