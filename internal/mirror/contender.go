package mirror

import (
	"context"
	"encoding/json"

	"freshet/internal/connect"
	"freshet/internal/segment"
	"freshet/internal/shape"
	"freshet/internal/source"
	"freshet/internal/table"
	"freshet/internal/target"
)

// contender is a process that wants to write the target.
type contender struct {
	*process
	source   *connect.Source
	shaper   *shape.Shaper // that lies within source
	identity source.Identity
	mirrored []*table.Manifest
	newest   *segment.Footer // nil in a new target
	newID    string          // for such a one
	// passing is set for one that makes a single change, and mirrors nothing.
	passing bool
}

// dial connects to the source, as the settings have it seen.
func (c *contender) dial(ctx context.Context) (err error) {
	if c.shaper, err = c.dialShaper(ctx); err != nil {
		return err
	}
	c.source = c.shardRules().Source(c.shaper.Source())
	c.identity, err = c.source.Identity(ctx)
	return err
}

func (c *contender) hangUp() {
	if c.source != nil {
		c.source.Close()
	}
}

// reach is dial for a source that must be fit to mirror.
func (c *contender) reach(ctx context.Context) error {
	if err := c.dial(ctx); err != nil {
		return err
	}
	c.Monitor.reach(c.source.Address, c.Progress)
	return c.source.Check(ctx)
}

// read finds what the target holds. A process that has checked the tables need not see them again.
func (c *contender) read(ctx context.Context) (err error) {
	if c.newest, err = segment.Newest(ctx, c.Target); c.newest == nil || err != nil || c.checked {
		return err
	}
	state, err := target.LoadFrom(ctx, c.Target, c.newest)
	if err == nil {
		c.newest, c.mirrored = state.Footer, state.Tables
	}
	return err
}

// look reads the newest segment, and checks that the target is this source's to write.
func (c *contender) look(ctx context.Context) (err error) {
	if c.newest, err = segment.Newest(ctx, c.Target); err != nil {
		return err
	}
	return c.checkOurs(ctx)
}

func (c *contender) checkOurs(ctx context.Context) (err error) {
	if c.newest == nil {
		foreign := target.CheckEmpty(ctx, c.Target)
		if foreign == nil || c.Renderer != nil { // whose target is a folder of our own
			return nil
		}
		// The files may be those of a writer that has only just begun.
		if c.newest, err = segment.Newest(ctx, c.Target); err != nil || c.newest == nil {
			return foreign
		}
	}
	return target.CheckSource(c.Target, c.newest, c.identity)
}

// formerSettings returns those of the target's last writer, if it has had one.
func (c *contender) formerSettings() (former Settings, err error) {
	if c.newest != nil {
		err = json.Unmarshal(c.newest.Writer.Settings, &former)
	}
	return former, err
}
