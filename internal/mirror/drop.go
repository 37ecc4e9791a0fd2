package mirror

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"

	"freshet/internal/connect"
	"freshet/internal/fault"
	"freshet/internal/mirror/wait"
	"freshet/internal/row"
	"freshet/internal/source"
	"freshet/internal/store"
	"freshet/internal/table"
	"freshet/internal/target"
)

// Drop removes what the source keeps for a target, and returns a phrase for each thing removed.
func Drop(ctx context.Context, dial connect.Dialer, st store.Store) (removed []string, err error) {
	err = whileVacant(ctx, dial, st, func(c *contender, lock source.Lock) (err error) {
		defer lock.Release()
		removed, err = c.source.Drop(ctx, c.newest.Writer.Target)
		return err
	})
	return removed, err
}

// DropTable ends the stream of the table that a typed name means, and has the source stop logging it for the target.
func DropTable(ctx context.Context, dial connect.Dialer, st store.Store, typed string) (name row.Name, err error) {
	err = whileVacant(ctx, dial, st, func(c *contender, lock source.Lock) error {
		id := c.newest.Writer.Target
		t, err := c.takeOver(ctx, id, lock)
		if err != nil {
			return err
		}
		defer t.end(ctx)
		m, err := table.Find(ctx, st, typed)
		if err != nil {
			return err
		}
		name = m.Name
		m.Halt(table.Excluded, fault.Fault{Cause: "it was given up with `freshet drop`"})
		if err := m.Commit(ctx, t.store); err != nil {
			return err
		}
		return c.shardRules().Source(c.source).Log(id).Withdraw(ctx, name)
	})
	return name, err
}

// whileVacant hands the writer's lock to use, with a contender that has the last writer's settings. It fails if a writer lives.
func whileVacant(ctx context.Context, dial connect.Dialer, st store.Store, use func(*contender, source.Lock) error) (err error) {
	c := &contender{process: &process{Config: Config{Target: st, Log: slog.New(slog.DiscardHandler)}}, passing: true}
	if c.newest, err = target.Newest(ctx, st); err != nil {
		return err
	}
	if c.source, err = dial(ctx); err != nil {
		return err
	}
	defer c.source.Close()
	if c.identity, err = c.source.Identity(ctx); err != nil {
		return err
	}
	if err := target.CheckSource(st, c.newest, c.identity); err != nil {
		return err
	}
	// The server takes a moment to notice that a writer has just left.
	for range 10 {
		lock, err := c.source.TryLock(ctx, c.newest.Writer.Target)
		if lock == nil {
			if err := cmp.Or(err, wait.Sleep(ctx, lockPoll)); err != nil {
				return err
			}
			continue
		}
		if c.newest, err = target.Newest(ctx, st); err == nil {
			err = json.Unmarshal(c.newest.Writer.Settings, &c.Settings)
		}
		if err != nil {
			lock.Release()
			return err
		}
		return use(c, lock)
	}
	return fault.New(fmt.Sprintf("a process on %s is still writing %s", c.newest.Writer.Host, st.URL("")), "stop it first, and any standby")
}
