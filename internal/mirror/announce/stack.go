package announce

import (
	"context"
	"slices"

	"freshet/internal/mirror/outlet"
	"freshet/internal/mirror/wait"
	"freshet/internal/segment"
	"freshet/internal/table"
	"freshet/merge"
	"freshet/sink/hive"
)

// foldAt is how many layers of about one size are rewritten as one. The stack
// so grows with the logarithm of the changes, and so does the work for each.
const foldAt = 4

// A stack is the layers on one base, oldest first.
type stack struct {
	f      *announced
	base   *table.Manifest
	layers []layer
	// stuck is set once the stream holds what only a new base can show.
	stuck bool
	// unshown is set while the metastore fails, during which further layers would only pile up.
	unshown bool
	fold    *fold // under way
}

type layer struct {
	hive.Layer
	entries []segment.Entry
	weight  int64
}

// A fold rewrites layers[from:to] as one. It runs in the background, since a
// large one takes longer than fresh changes may wait.
type fold struct {
	from, to int
	dir      string
	cancel   context.CancelFunc
	done     chan struct{}
	result   *layer // nil if it failed
}

// standsOn reports that m has the stack's base, and leaves it the same entries to add.
func (s *stack) standsOn(m *table.Manifest) bool {
	old, now := s.base.Stream, m.Stream
	return m.Published.Dir == s.base.Published.Dir &&
		(!outlet.Streaming(m) || outlet.Streaming(s.base) && old.ID == now.ID && old.Applied == now.Applied)
}

// unlayered returns the entries that no layer has, and reports false if the base has been replaced.
func (s *stack) unlayered() ([]segment.Entry, bool) {
	if !outlet.Streaming(s.base) {
		return nil, true
	}
	through := s.base.Stream.Applied
	if n := len(s.layers); n > 0 {
		through = s.layers[n-1].Through
	}
	entries := s.f.Journal.After(s.base.Stream.ID, through)
	// A manifest is posted before the entries that it has applied are released.
	m, _ := s.f.board.Latest()
	return entries, s.standsOn(m)
}

// behind reports that grow has something to add.
func (s *stack) behind() bool {
	entries, _ := s.unlayered()
	return len(entries) > 0 && !s.stuck
}

// grow adds a layer for the new entries. It reports false if it had to leave some out.
func (s *stack) grow(ctx context.Context) (complete bool, err error) {
	s.endFold()
	entries, current := s.unlayered()
	if s.stuck || !current || len(entries) == 0 {
		return current && !s.stuck, nil
	}
	top, err := s.write(ctx, s.f.layering, s.layers, entries, s.f.Stamp(layerPrefix))
	if _, current := s.unlayered(); err != nil && !current {
		return false, nil // the new base has let go of the segments
	}
	if top == nil {
		s.stuck = err == nil
		return false, err
	}
	s.layers = append(s.layers, *top)
	s.beginFold(ctx)
	return true, nil
}

// write returns nil if only a new base can show the entries.
func (s *stack) write(ctx context.Context, engine *merge.Engine, below []layer, entries []segment.Entry, dir string) (*layer, error) {
	older := make([]*table.Generation, len(below))
	for i, l := range below {
		older[i] = l.Generation
	}
	g, err := s.f.Overlay(ctx, engine, s.base, older, entries, dir)
	if g == nil || err != nil {
		return nil, err
	}
	l := &layer{Layer: hive.Layer{Generation: g, Through: entries[len(entries)-1].Segment}, entries: entries}
	for _, e := range entries {
		l.weight += e.Bytes
	}
	return l, s.f.Store.Sync(ctx, g.Folder())
}

// foldable returns the oldest layer that weighs at most half as much as those above it, if
// with them it makes foldAt layers; else the number of layers.
func foldable(layers []layer) int {
	from, above := len(layers), int64(0)
	for i, l := range slices.Backward(layers) {
		if len(layers)-i >= foldAt && 2*l.weight <= above {
			from = i
		}
		above += l.weight
	}
	return from
}

func (s *stack) beginFold(ctx context.Context) {
	from := foldable(s.layers)
	if s.fold != nil || from == len(s.layers) {
		return
	}
	var entries []segment.Entry
	for _, l := range s.layers[from:] {
		entries = append(entries, l.entries...)
	}
	ctx, cancel := context.WithCancel(ctx)
	fold := &fold{from: from, to: len(s.layers), dir: s.f.Stamp(layerPrefix), cancel: cancel, done: make(chan struct{})}
	below := slices.Clone(s.layers[:from])
	s.fold = fold
	go func() {
		defer close(fold.done)
		defer cancel()
		// After a failure the layers stay as they are, and the next one tries again.
		if result, err := s.write(ctx, s.f.Merger, below, entries, fold.dir); err == nil {
			fold.result = result
		}
	}()
}

// endFold puts a finished fold in the place of its layers.
func (s *stack) endFold() {
	if s.fold == nil || !wait.Closed(s.fold.done) {
		return
	}
	if s.fold.result != nil {
		s.layers = slices.Replace(s.layers, s.fold.from, s.fold.to, *s.fold.result)
	}
	s.fold = nil
}

// abandon stops the work on a stack, which may be nil.
func (s *stack) abandon() {
	if s != nil && s.fold != nil {
		s.fold.cancel()
		<-s.fold.done
	}
}

func (s *stack) visible() []hive.Layer {
	layers := make([]hive.Layer, len(s.layers))
	for i, l := range s.layers {
		layers[i] = l.Layer
	}
	return layers
}

// folders returns those that are in use, shown or not.
func (s *stack) folders() []string {
	var dirs []string
	for _, l := range s.layers {
		dirs = append(dirs, l.Dir)
	}
	if s.fold != nil {
		dirs = append(dirs, s.fold.dir)
	}
	return dirs
}
