package mirror

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"freshet/internal/mirror/outlet"
	"freshet/internal/mirror/wait"
	"freshet/internal/row"
	"freshet/internal/segment"
	"freshet/internal/source"
	"freshet/internal/store"
	"freshet/internal/table"
	"freshet/internal/target"
)

const (
	lockPoll   = 100 * time.Millisecond
	targetPoll = time.Second
	// exitTimeout bounds the tidying that a writer does as it leaves.
	exitTimeout = 3 * time.Second
)

// term is one process's time as the writer.
type term struct {
	store  store.Writer
	desk   string
	footer *segment.Footer // with which it began
	lock   source.Lock
}

// claim stands by until this process is the writer. With Once it returns no
// term if another writer publishes the data first.
//
// The lock on the source only tells when a writer has died. What makes a writer
// is committing the next segment, so a lock that misleads cannot make two.
func (c *contender) claim(ctx context.Context) (*term, error) {
	watch := standby{contender: c, heard: time.Now(), looked: time.Now(), reaching: map[row.Name]*table.Manifest{}}
	for {
		id := c.newID
		if c.newest != nil {
			id = c.newest.Writer.Target
		}
		lock, err := c.source.TryLock(ctx, id)
		if err != nil {
			return nil, err
		}
		if _, nominal := lock.(source.NominalLock); nominal && !c.served {
			c.deposed = true // as then, only the writer's silence tells of its death
		}
		if watch.vacant(lock != nil) {
			t, err := c.takeOver(ctx, id, lock)
			if !errors.Is(err, store.ErrFenced) {
				return t, err
			}
			watch.heard = time.Now()
			if err := c.look(ctx); err != nil {
				return nil, err
			}
			continue
		}
		if lock != nil {
			lock.Release()
		}
		if done, err := watch.wait(ctx); done || err != nil {
			return nil, err
		}
	}
}

// takeOver commits the next segment, and then fences every earlier writer. It
// fails with ErrFenced if that segment is no longer the next. lock is nil if a
// silent writer still holds it.
func (c *contender) takeOver(ctx context.Context, id string, lock source.Lock) (_ *term, err error) {
	t := &term{lock: lock}
	defer func() {
		if err != nil {
			t.end(ctx)
		}
	}()
	if t.footer, err = c.firstFooter(id); err != nil {
		return nil, err
	}
	t.desk = target.Desk(t.footer.Number)
	if t.store, err = c.Target.Writer(ctx, t.desk); err != nil {
		return nil, err
	}
	draft, err := segment.NewDraft(ctx, t.store)
	if err != nil {
		return nil, err
	}
	if err := draft.Commit(ctx, t.footer); err != nil {
		return nil, err
	}
	// A number that was used and collected is free again.
	var numbers []uint64
	var desks []store.Entry
	err = together(ctx,
		func(ctx context.Context) (err error) { numbers, err = segment.Series.Numbers(ctx, t.store); return err },
		func(ctx context.Context) (err error) { desks, err = t.store.List(ctx, target.DesksDir); return err })
	if err != nil {
		return nil, err
	}
	if len(numbers) == 0 || slices.Max(numbers) != t.footer.Number {
		return nil, store.ErrFenced
	}
	if err := t.fence(ctx, desks); err != nil {
		return nil, err
	}
	if c.newest != nil && !c.newest.Last {
		c.Log.Info("took over", "epoch", t.footer.Number, "from", c.newest.Writer.Host)
	}
	return t, t.seize(ctx, c.source, id)
}

func (c *contender) firstFooter(id string) (*segment.Footer, error) {
	f := &segment.Footer{Number: 1, Floor: 1, Last: c.passing, Complete: time.Now().UTC()}
	if former := c.newest; former != nil {
		f.Number, f.Floor, f.Position, f.Complete = former.Number+1, former.Floor, former.Position, former.Complete
		f.Changed, f.Clock, f.Report, f.Cuts = former.Changed, former.Clock, former.Report, former.Cuts
		f.Probed, f.Report.Interrupted = former.Probed, nil
	}
	host, _ := os.Hostname() // only for people to read
	settings, err := json.Marshal(c.Settings)
	f.Writer = segment.Writer{Epoch: f.Number, Host: host, Target: id, Address: c.source.Address, Identity: c.identity, Settings: settings}
	return f, err
}

// fence removes the desks of earlier writers, after which they can change nothing.
func (t *term) fence(ctx context.Context, desks []store.Entry) (err error) {
	for _, d := range desks {
		number, _, _ := strings.Cut(d.Name, "-")
		epoch, _ := strconv.ParseUint(number, 10, 64)
		if desk := path.Join(target.DesksDir, d.Name); err == nil && epoch <= t.footer.Number && desk != t.desk {
			err = t.store.Remove(ctx, desk)
		}
	}
	return err
}

// seize takes the lock from a silent writer, along with its hold on the log.
func (t *term) seize(ctx context.Context, server source.Server, id string) (err error) {
	for t.lock == nil && err == nil {
		// A contender that won the lock meanwhile has won the target too.
		if err = outlet.CheckFence(ctx, t.store, t.desk); err == nil {
			err = server.Evict(ctx, id)
		}
		for tries := 0; t.lock == nil && err == nil && tries < 100; tries++ {
			if t.lock, err = server.TryLock(ctx, id); t.lock == nil && err == nil {
				err = wait.Sleep(ctx, lockPoll/10)
			}
		}
	}
	return err
}

// end gives up the desk, and with it any unfinished files, and then the lock.
func (t *term) end(ctx context.Context) {
	if t.store != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), exitTimeout)
		defer cancel()
		_ = t.store.Remove(ctx, t.desk) // else the next writer does
	}
	if t.lock != nil {
		t.lock.Release()
	}
}
