package verify

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"freshet/cdc"
	"freshet/internal/fault"
	"freshet/internal/row"
	"freshet/internal/segment"
	"freshet/internal/source"
	"freshet/internal/table"
	"freshet/internal/target"
)

// watcher learns what has happened to each table since its mirror was
// published: from the segments, and then from the source's log. It is a cdc.Recorder.
type watcher struct {
	state   *target.State
	tables  []*watched
	log     cdc.Log
	streams cdc.Streams
	stop    func()

	// The reader's own: its transaction, and the batch that it was last given.
	point   source.Point
	filling *watched

	mu       sync.Mutex
	byStream map[uint64]*watched
	reached  source.Point
	moved    chan struct{} // closed when reached next rises, if someone waits
	err      error         // that ended the reading
}

// watch starts to follow the tables that have no result yet.
func (v *verifier) watch(ctx context.Context) (*watcher, error) {
	newest, err := target.Newest(ctx, v.Target)
	if err != nil {
		return nil, err
	}
	if newest.Position == nil {
		return nil, fault.New(v.Target.URL("")+" has not begun to follow its source", "let `freshet run` catch up first")
	}
	w := &watcher{log: v.Source.Observer(newest.Writer.Target), byStream: map[uint64]*watched{}, stop: func() {}}
	// The log is held first, so that the state that is loaded next is not behind it.
	from, err := w.log.Open(ctx, *newest.Position)
	lost := err
	if errors.Is(err, cdc.ErrLost) {
		from, err = w.log.Reset(ctx) // the writer may just have moved on
	}
	if err != nil && !errors.Is(lost, cdc.ErrLost) {
		return nil, err
	}
	held := err == nil
	if w.state, err = target.Load(ctx, v.Target); err != nil {
		return nil, err
	}
	if err := w.gather(ctx, v); err != nil {
		return nil, err
	}
	stored := cmp.Or(w.state.Footer.Position, newest.Position)
	if !held || lost != nil && (from.Timeline != stored.Timeline || from.Point > stored.Point) {
		w.lose(lost)
		return w, nil
	}
	for _, t := range w.byStream {
		after := from.Point
		if from.Timeline == stored.Timeline {
			if after = max(stored.Point, t.manifest.Stream.From); t.manifest.Stream.Applied > w.state.Footer.Number {
				after = max(after, t.manifest.Stream.Reached)
			}
		}
		w.streams.Follow(&cdc.Stream{ID: t.manifest.Stream.ID, After: after, Table: t.table})
	}
	return w, w.read(ctx, from)
}

// gather lists the tables, and reads what the segments hold for them.
func (w *watcher) gather(ctx context.Context, v *verifier) error {
	listings, err := v.Source.Tables(ctx)
	if err != nil {
		return err
	}
	var settings source.Selection
	if err := json.Unmarshal(w.state.Footer.Writer.Settings, &settings); err != nil {
		return err
	}
	manifests := map[row.Name]*table.Manifest{}
	for _, m := range w.state.Tables {
		manifests[m.Name] = m
	}
	reader, room := segment.NewReader(v.Target), new(v.Memory/4/changeBytes)
	for _, l := range listings {
		m := cmp.Or(manifests[l.Name], &table.Manifest{Name: l.Name})
		if delete(manifests, l.Name); !v.Tables.Has(l.Name) || !settings.Has(l.Name) || m.State == table.Excluded || v.results[l.Name] != nil {
			continue
		}
		t := &watched{manifest: m, bytes: l.Bytes, room: room, overflow: segment.End}
		if w.tables = append(w.tables, t); t.manifest.State == table.Streaming {
			t.err = t.recall(ctx, reader, w.state.Unapplied(t.manifest))
			w.byStream[t.manifest.Stream.ID] = t
		}
	}
	for name, m := range manifests {
		if m.State == table.Streaming && v.Tables.Has(name) && v.results[name] == nil {
			unseen := fault.New("the source does not show it to this user", "if it was dropped, let `freshet run` notice; else GRANT SELECT on it")
			w.tables = append(w.tables, &watched{manifest: m, err: fmt.Errorf("%w: %w", errUnsettled, unseen)})
		}
	}
	return nil
}

// lose gives up on the log. The tables are compared as they are.
func (w *watcher) lose(cause error) {
	w.reached = segment.End
	for _, t := range w.byStream {
		t.note(0, source.Event{Kind: source.Broken, Reason: cause.Error()})
	}
}

// read starts the reader, and returns when it has caught up with the source.
func (w *watcher) read(ctx context.Context, from source.Position) error {
	ctx, cancel := context.WithCancel(ctx)
	var reading sync.WaitGroup
	w.reached, w.stop = from.Point, func() {
		cancel()
		reading.Wait()
	}
	reading.Go(func() {
		err := w.log.Read(ctx, from, &w.streams, w)
		w.update(func() { w.err = err })
	})
	end, err := w.log.Sync(ctx)
	if err == nil {
		err = w.await(ctx, end)
	}
	if err != nil {
		w.stop()
	}
	return err
}

func (w *watcher) update(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if change(); w.moved != nil {
		close(w.moved)
		w.moved = nil
	}
}

func (w *watcher) await(ctx context.Context, p source.Point) error {
	for {
		moved := make(chan struct{})
		w.mu.Lock()
		reached, err := w.reached, w.err
		w.moved = moved
		w.mu.Unlock()
		if reached >= p {
			return nil
		} else if err != nil {
			return err
		}
		select {
		case <-moved:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (w *watcher) definition(t *watched) source.Table {
	w.mu.Lock()
	defer w.mu.Unlock()
	return t.table
}

// between returns what happened to a table from its mirror's point up to p, and stops following it.
func (w *watcher) between(ctx context.Context, t *watched, definition source.Table, p source.Point) (*between, error) {
	if err := w.await(ctx, p); err != nil {
		return nil, err
	}
	w.streams.Unfollow(t.manifest.Name, t.manifest.Stream.ID)
	w.mu.Lock()
	defer w.mu.Unlock()
	return t.until(p, definition.Schema)
}

func (w *watcher) Begin(t cdc.Transaction) error {
	w.point = t.Point
	return nil
}

func (w *watcher) Changes(s *cdc.Stream, _ int) (*row.Changes, error) {
	w.drain()
	if w.filling = w.byStream[s.ID]; w.filling.batch == nil {
		w.filling.batch = row.NewChanges(s.Table.Schema.Columns)
	}
	return w.filling.batch, nil
}

func (w *watcher) Note(s *cdc.Stream, e source.Event) error {
	w.drain()
	t := w.byStream[s.ID]
	if t.batch = nil; e.Kind == source.Altered {
		s.Table = e.Table
	}
	w.update(func() { t.note(w.point, e) })
	return nil
}

func (w *watcher) Commit(end source.Point, _ func() string) error {
	w.drain()
	w.update(func() { w.reached = end })
	return nil
}

func (w *watcher) drain() {
	if t := w.filling; t != nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		t.add(w.point, t.batch)
		t.batch.Reset()
		w.filling = nil
	}
}
