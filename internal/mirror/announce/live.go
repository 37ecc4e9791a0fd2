package announce

import (
	"context"
	"path"
	"time"

	"freshet/internal/mirror/wait"
	"freshet/internal/source"
	"freshet/internal/table"
	"freshet/sink/hive"
)

// layerPrefix starts the name of every layer's folder.
const layerPrefix = "live"

// liveView shows the published generation with the changes since on top. Every
// --every, the stream's new entries become one small layer, whatever the merge
// of the table itself is doing. Layers are made from segments that are still
// needed anyway, so they need no durable state: a restart builds them again.
type liveView struct {
	hive.Live
	f     *announced
	stack *stack // nil before the first show
	began time.Time
	shown time.Time // when the view's base was published
}

func (v *liveView) show(ctx context.Context, m *table.Manifest, comments *source.Comments, recheck bool) (time.Time, error) {
	v.began = time.Now()
	if v.stack == nil || !v.stack.standsOn(m) {
		v.stack.abandon()
		v.stack = &stack{f: v.f, base: m}
	}
	if !v.stack.unshown {
		// Short of its layers, a new base may be older than what the view shows already.
		if complete, err := v.stack.grow(ctx); err != nil || !complete && !v.shown.IsZero() {
			return v.shown, err
		}
	}
	if v.stack.unshown = true; recheck {
		v.Forget()
	}
	if err := v.Show(ctx, m.Published, v.stack.visible(), comments); err != nil {
		return v.shown, err
	}
	v.stack.unshown, v.shown = false, m.Published.Published
	if recheck {
		return v.shown, v.sweep(ctx)
	}
	return v.shown, nil
}

func (v *liveView) await(ctx context.Context, changed <-chan struct{}) {
	if wait.Sleep(ctx, time.Until(v.began.Add(v.f.Every))) != nil {
		return
	}
	for {
		_, committed := v.f.Journal.Newest()
		if v.stack != nil && v.stack.behind() {
			_ = v.f.Turns.Wait(ctx) // it fails only when ctx has ended
			return
		}
		select {
		case <-committed:
		case <-changed:
			return
		case <-ctx.Done():
			return
		}
	}
}

func (v *liveView) sweep(ctx context.Context) error {
	kept, err := v.Sweep(ctx, v.f.Retain)
	if err != nil {
		return err
	}
	for _, dir := range v.stack.folders() {
		kept[dir] = true
	}
	return v.f.removeLayers(ctx, kept)
}

// removeLayers leaves alone the kept folders, and those of a later writer.
func (f *announced) removeLayers(ctx context.Context, kept map[string]bool) error {
	entries, err := f.Store.List(ctx, table.Dir(f.name))
	for _, e := range entries {
		if epoch, ours := table.Stamped(layerPrefix, e.Name); err == nil && ours && epoch <= f.First.Number && !kept[e.Name] {
			err = f.Store.Remove(ctx, path.Join(table.Dir(f.name), e.Name))
		}
	}
	return err
}

// formerView removes the view of an earlier run with --live, which would go stale and then lose its files.
type formerView struct {
	hive.Live
	f *announced
}

func (v *formerView) show(ctx context.Context, _ *table.Manifest, _ *source.Comments, _ bool) (time.Time, error) {
	if err := v.Remove(ctx); err != nil {
		return time.Time{}, err
	}
	if err := v.f.removeLayers(ctx, nil); err != nil {
		return time.Time{}, err
	}
	return time.Time{}, errNever
}

func (*formerView) await(ctx context.Context, changed <-chan struct{}) { awaitManifest(ctx, changed) }
