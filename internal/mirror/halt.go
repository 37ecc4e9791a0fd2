package mirror

import (
	"context"
	"fmt"
	"time"

	"freshet/internal/fault"
	"freshet/internal/mirror/wait"
	"freshet/internal/table"
	"freshet/snapshot"
)

// halt ends the table's stream, unless it is in that state already.
func (f *follower) halt(ctx context.Context, state table.State, why fault.Fault) error {
	if f.Reword != nil {
		why.Cure = f.Reword(why.Cure)
	}
	shown := fault.Public(&why)
	if f.m.State == state && f.m.Cause == shown.Cause && f.m.Cure == shown.Cure {
		return nil
	}
	m := f.amended()
	m.Halt(state, shown)
	if err := f.save(ctx, m); err != nil {
		return err
	}
	if why.Cure == "" {
		f.logger.Info("table "+string(state), "cause", why.Cause)
	} else {
		f.logger.Error("table "+string(state), "cause", why.Cause, "fix", why.Cure)
	}
	if state == table.Stopped || state == table.Excluded {
		if err := f.log.Withdraw(ctx, f.name); err != nil {
			f.logger.Warn("the source still logs the table for us", wait.Explain(err)...)
		}
	}
	return nil
}

// stop records a fault of the table. It is tried again now and then, so that the cure takes effect by itself.
func (f *follower) stop(ctx context.Context, why fault.Fault) error {
	// The fault may only be that the table has gone since the last survey.
	if f.m.State != table.Stopped {
		if err := f.list(ctx); err != nil {
			return err
		}
	}
	if _, listed := f.listing(f.name); !listed {
		return f.drop(ctx)
	}
	if err := f.halt(ctx, table.Stopped, why); err != nil || !f.Once {
		return err
	}
	return f.giveUp(why)
}

func (f *follower) drop(ctx context.Context) error {
	if f.m.Number == 0 {
		return nil // it came and went
	}
	return f.halt(ctx, table.Dropped, fault.Fault{Cause: "the source no longer has it"})
}

// giveUp ends a run with Once for this table, which makes the run fail.
func (f *follower) giveUp(why fault.Fault) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.left = append(f.left, unmirrored(f.name, why))
	return errDone
}

// recopy has the table copied again. Readers keep what is published until then.
func (f *follower) recopy(ctx context.Context, reason string, needs table.Needs) error {
	m := f.amended()
	f.needCopy(m, reason, needs)
	return f.save(ctx, m)
}

func (f *follower) needCopy(m *table.Manifest, reason string, needs table.Needs) {
	f.logger.Warn("table needs a new copy", "cause", reason)
	m.Halt(table.Waiting, fault.Public(&fault.Fault{Cause: reason}))
	m.Needs.Exact, m.Needs.Multiset = m.Needs.Exact || needs.Exact, m.Needs.Multiset || needs.Multiset
	m.Needs.Now = m.Needs.Now || needs.Now
}

// mayCopy reports whether the table may be copied now. If not, it records why
// and lets a moment pass; a run with Once is then done with the table.
func (f *follower) mayCopy(ctx context.Context) (bool, error) {
	_, listed := f.listing(f.name)
	var err error
	switch {
	case !f.Has(f.name):
	case !listed:
		err = f.drop(ctx)
	case f.m.Published == nil || f.m.Needs.Now:
		return true, nil
	case f.Recopy.Allows(time.Now()):
		return true, f.idle(ctx, f.rest)
	default:
		if f.m.State == table.Stopped { // its own cure comes first
			if _, err := f.Describe(ctx, f.source, f.name); err != nil {
				return false, snapshot.Reading(err)
			}
		}
		why := fault.Fault{Cause: f.m.Cause, Cure: fmt.Sprintf(
			"--recopy is %s; to copy it again now, run `freshet resync %s %s`", f.Recopy, f.store.URL(""), f.name)}
		if err = f.halt(ctx, table.Waiting, why); err == nil && f.Once {
			return false, f.giveUp(why)
		}
	}
	if err != nil {
		return false, err
	}
	if f.Once {
		return false, f.finish(ctx)
	}
	return false, f.idle(ctx, time.Now().Add(surveyEvery))
}

// finish ends a run with Once for this table.
func (f *follower) finish(ctx context.Context) error {
	if f.untidy {
		if err := f.tidy(ctx); err != nil {
			return err
		}
	}
	if _, err := f.collect(ctx, false); err != nil {
		return err
	}
	return errDone
}

// idle waits until a time, and meanwhile removes generations as they expire.
func (f *follower) idle(ctx context.Context, until time.Time) error {
	return f.wait(ctx, func() time.Time { return until })
}

// wait is idle for a time that may change whenever the stream gets an entry.
func (f *follower) wait(ctx context.Context, until func() time.Time) error {
	for {
		expiry, err := f.collect(ctx, true)
		end := until()
		if err != nil || !time.Now().Before(end) {
			return err
		}
		if !expiry.IsZero() && expiry.Before(end) {
			end = expiry
		}
		select {
		case <-time.After(time.Until(end)):
		case <-f.wake:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
