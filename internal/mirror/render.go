package mirror

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"freshet/internal/source"
	"freshet/internal/store"
	"freshet/internal/table"
	"freshet/merge"
	"freshet/sink/folder"
)

// A Renderer shows each generation of a table in another form, and the generations themselves have no other reader.
// Calls for one table never overlap, and no generation follows one that has not been shown.
type Renderer interface {
	// Accept returns a fault if a table with this definition cannot follow what m has rendered.
	Accept(ctx context.Context, m *table.Manifest, t source.Table) error
	// Render prepares what follows m, out of sight and durably. What it returns is committed with next, as the
	// manifest's Rendering. An error marked by Refuse stops the table.
	Render(ctx context.Context, m *table.Manifest, next *table.Generation) (json.RawMessage, error)
	// Show switches readers to m's Rendering, and may be repeated. The generation before m's still has its files.
	Show(ctx context.Context, m *table.Manifest) error
	// Tidy removes what m's Rendering does not need, and repairs what cannot be fenced. m has been shown.
	Tidy(ctx context.Context, m *table.Manifest) error
	// Pause returns the least time to leave after m's generation.
	Pause(m *table.Manifest) time.Duration
}

// A Workshop is what a session lends its Renderer.
type Workshop struct {
	Store   store.Writer
	Engine  *merge.Engine
	Dialect source.Dialect
	Epoch   uint64
	// Stamp returns a name that has not been used.
	Stamp func(prefix string) string
}

// Refuse marks a fault as one of the table's own rows or columns.
func Refuse(err error) error { return refusal{err} }

// spareTime is how long the generation before the last is kept for its files, where a clone is a real copy.
const spareTime = time.Hour

// tidyEvery is how soon a renderer repairs what a paused former writer has done.
const tidyEvery = 10 * time.Second

// rendered is the sink of plain tables that have a Renderer. Their pointer moves last, and so tells that all is shown.
type rendered struct {
	*folder.Sink
	renderer Renderer
	every    time.Duration
	tidied   sync.Map // when, by table
}

func (s *session) newRenderedSink(plain *folder.Sink) *rendered {
	plain.Every, plain.Retain = spareTime, 0
	shop := Workshop{Store: s.store, Engine: s.engine, Dialect: s.source.Dialect, Epoch: s.footer.Number, Stamp: s.stamp}
	return &rendered{Sink: plain, renderer: s.Renderer(shop), every: s.Every}
}

func (r *rendered) Assemble(ctx context.Context, m *table.Manifest, next *table.Generation) (err error) {
	former := *m
	if err := r.Sink.Assemble(ctx, m, next); err != nil {
		return err
	}
	m.Rendering, err = r.renderer.Render(ctx, &former, next)
	return err
}

func (r *rendered) Show(ctx context.Context, m *table.Manifest) error {
	if err := r.renderer.Show(ctx, m); err != nil {
		return err
	}
	r.tidied.Delete(m.Name)
	return r.Sink.Show(ctx, m)
}

func (r *rendered) Recover(ctx context.Context, m *table.Manifest) error {
	if r.tidied.Delete(m.Name); m.Published != nil {
		shown, err := folder.Shown(ctx, r.Store, m)
		if err == nil && !shown {
			err = r.Show(ctx, m)
		}
		if err != nil {
			return err
		}
	}
	return r.Sink.Recover(ctx, m)
}

func (r *rendered) Pause(m *table.Manifest) time.Duration { return max(r.every, r.renderer.Pause(m)) }

func (r *rendered) Collect(ctx context.Context, m *table.Manifest, pinned time.Time, _ bool) (time.Time, error) {
	if err := r.tidy(ctx, m); err != nil {
		return time.Time{}, err
	}
	if n := len(m.Retired); n > 1 && m.Retired[n-2].At.Before(pinned) {
		if _, err := r.Sink.Collect(ctx, m, m.Retired[n-2].At, false); err != nil {
			return time.Time{}, err
		}
	}
	_, err := r.Sink.Collect(ctx, m, pinned, true)
	return time.Now().Add(tidyEvery), err
}

// tidy has the renderer tidy after each change, and otherwise now and then.
func (r *rendered) tidy(ctx context.Context, m *table.Manifest) error {
	if at, ok := r.tidied.Load(m.Name); ok && time.Since(at.(time.Time)) < tidyEvery {
		return nil
	}
	began := time.Now()
	err := r.renderer.Tidy(ctx, m)
	if err == nil {
		r.tidied.Store(m.Name, began)
	}
	return err
}

// accept asks the Renderer, if there is one, before a table is copied.
func (f *follower) accept(ctx context.Context, t source.Table) error {
	if r, ok := f.sink.(*rendered); ok {
		return r.renderer.Accept(ctx, f.m, t)
	}
	return nil
}
