package feed

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"path"
	"slices"

	"freshet/internal/fault"
	"freshet/internal/row"
	"freshet/internal/store"
	"freshet/internal/table"
)

// Anchors are stored because manifests forget a generation's files when it retires.
const (
	fillsDir     = store.StateDir + "/fills"
	historiesDir = store.StateDir + "/histories"
)

type storedAnchor struct {
	Format int     `json:"format"`
	Anchor *anchor `json:"anchor"`
}

// storeAnchor returns the new path under which it stores a.
func (f *Feed) storeAnchor(ctx context.Context, dir string, a *anchor) (string, error) {
	file := path.Join(dir, f.Stamp("anchor"))
	draft, err := f.Store.Draft(ctx)
	if err != nil {
		return file, err
	}
	defer draft.Discard()
	if err := json.NewEncoder(draft).Encode(storedAnchor{feedFormat, a}); err != nil {
		return file, err
	}
	return file, draft.Commit(ctx, file)
}

// loadAnchors pins and returns, by path, those that earlier sessions stored. A damaged one has no Rows.
func (f *Feed) loadAnchors(ctx context.Context, dir string) (map[string]*anchor, error) {
	anchors := map[string]*anchor{}
	entries, err := f.Store.List(ctx, dir)
	for _, e := range entries {
		file := path.Join(dir, e.Name)
		data, err := f.readRecord(ctx, file)
		if err != nil {
			return nil, err
		}
		a := &anchor{release: func() {}}
		stored := storedAnchor{feedFormat, a}
		err = json.Unmarshal(data, &stored)
		if stored.Format != feedFormat {
			return nil, fault.Format(f.Store.URL(file), stored.Format)
		}
		if err != nil || a.Rows == nil || f.boardOf(a.Rows.Table.Name) == nil {
			a.Rows = nil
		} else {
			a.release, a.storedNext = f.boardOf(a.Rows.Table.Name).Pin(a.Rows.Published), a.Next
		}
		anchors[file] = a
	}
	return anchors, err
}

func (f *Feed) readRecord(ctx context.Context, path string) ([]byte, error) {
	file, err := f.Store.OpenRecord(ctx, path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.NewSectionReader(file, 0, file.Size()))
}

// removeFills removes the fills' anchors that no committed cursor names.
func (p *pump) removeFills(ctx context.Context) error {
	for file, a := range p.fills {
		if slices.ContainsFunc(p.topics, func(t *topic) bool { return t.committed.Fill == file }) {
			continue
		}
		a.release()
		if err := p.Store.Remove(ctx, file); err != nil {
			return err
		}
		delete(p.fills, file)
	}
	return nil
}

// storeHistory stores a table's anchor in place of its last, unless that is the same.
func (f *Feed) storeHistory(ctx context.Context, name row.Name) error {
	a := f.anchors[name]
	if a.storedNext == a.Next || f.Storage == table.None {
		return nil
	}
	file, err := f.storeAnchor(ctx, historiesDir, a)
	if err != nil {
		return err
	}
	a.storedNext = a.Next
	return f.replaceHistory(ctx, name, file)
}

func (f *Feed) replaceHistory(ctx context.Context, name row.Name, file string) error {
	former := f.histories[name]
	if f.histories[name] = file; former == "" {
		return nil
	}
	return f.Store.Remove(ctx, former)
}

// loadHistories prefers the stored anchors to the published rows, which may be
// ahead of the cursors, as long as the changes since are all still there.
func (f *Feed) loadHistories(ctx context.Context) error {
	f.histories = map[row.Name]string{}
	stored, err := f.loadAnchors(ctx, historiesDir)
	for _, file := range slices.Sorted(maps.Keys(stored)) {
		switch a := stored[file]; {
		case err != nil:
		case a.Rows != nil && a.Next >= f.Journal.OldestHeld():
			f.setAnchor(a.Rows.Table.Name, a)
			err = f.replaceHistory(ctx, a.Rows.Table.Name, file)
		default:
			a.release()
			err = f.Store.Remove(ctx, file)
		}
	}
	return err
}
