// Package folder publishes a table as plain Parquet: a series of complete
// generation folders, and a pointer named "current" to the newest.
package folder

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"freshet/internal/store"
	"freshet/internal/table"
)

const (
	// Prefix starts the name of every generation.
	Prefix  = "gen"
	pointer = "current"
	copiers = 4
)

// Sink publishes tables for one writer. Calls for one table never overlap.
type Sink struct {
	Store   store.Writer
	Storage table.Storage
	Epoch   uint64
	// Name returns a new name for a data file.
	Name func() string
	// Every is the least time between two generations, and Retain how long one
	// stays after the next has replaced it.
	Every, Retain time.Duration
}

func (s *Sink) path(m *table.Manifest, elem ...string) string {
	return path.Join(s.Storage.Root(m.Name), path.Join(elem...))
}

// scattered reports that g's partitions each stay in the folder where they were
// last written. Only a metastore can show such a table, and it spares a store
// without links from copying all the others whenever one changes.
func (s *Sink) scattered(g *table.Generation) bool {
	return g.Form.Hive && g.Form.PartitionBy != 0 && !s.Store.Shares()
}

// Dir gives every generation a folder of its own.
func (s *Sink) Dir(_ *table.Generation, fresh string) string { return fresh }

// Location returns the published generation's folder.
func (s *Sink) Location(m *table.Manifest) string { return m.Published.Folder() }

// Assemble makes next's folder hold just next's files, durably, and makes it
// m's published generation. Readers see it once m is committed and shown.
func (s *Sink) Assemble(ctx context.Context, m *table.Manifest, next *table.Generation) (err error) {
	if m.Copy != nil && m.Copy.Dir == next.Dir {
		if err := s.trim(ctx, next); err != nil {
			return err
		}
	}
	if next.Files = slices.Clone(next.Files); next.Rows() == 0 && !next.Discarded {
		schema := next.Schema()
		schema.Partition = nil
		out := table.Output{Store: s.Store, Folder: next.Folder(), Schema: schema, Hive: next.Form.Hive, Name: s.Name}
		if next.Files, err = table.WriteEmpty(ctx, out); err != nil {
			return err
		}
	}
	if err := s.gather(ctx, m, next); err != nil {
		return err
	}
	next.Published = time.Now().UTC()
	s.retire(m, next)
	m.Published = next
	return nil
}

// gather brings the unchanged files into next's folder, and syncs it.
func (s *Sink) gather(ctx context.Context, m *table.Manifest, next *table.Generation) error {
	staying := map[string]bool{}
	if s.scattered(next) && m.Copy == nil {
		staying = unchangedPartitions(m.Published, next)
	}
	folders, brought := map[string]bool{}, []table.File(nil)
	for i, f := range next.Files {
		if staying[path.Dir(f.Name)] {
			continue
		}
		if f.Dir != "" {
			brought = append(brought, f)
		}
		next.Files[i].Dir, folders[path.Dir(f.Name)] = "", true
	}
	if err := s.each(ctx, brought, func(ctx context.Context, f table.File) error { return s.bring(ctx, m, next, f) }); err != nil {
		return err
	}
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		if err := s.Store.Sync(ctx, path.Join(next.Folder(), folder)); err != nil {
			return err
		}
	}
	if len(folders) > 0 && !folders["."] {
		return s.Store.Sync(ctx, next.Folder())
	}
	return nil
}

// each calls place with every file, side by side where a clone is a real copy.
func (s *Sink) each(ctx context.Context, files []table.File, place func(context.Context, table.File) error) error {
	group, ctx := errgroup.WithContext(ctx)
	if group.SetLimit(copiers); s.Store.Shares() {
		group.SetLimit(1)
	}
	for _, f := range files {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return place(ctx, f)
		})
	}
	return group.Wait()
}

// unchangedPartitions returns the folders that have the same files in both generations.
func unchangedPartitions(former, next *table.Generation) map[string]bool {
	listed := map[string]int{}
	for _, f := range slices.Concat(former.Files, next.Files) {
		listed[f.Name]++
	}
	unchanged := map[string]bool{}
	for name, times := range listed {
		same, seen := unchanged[path.Dir(name)]
		unchanged[path.Dir(name)] = times == 2 && (same || !seen)
	}
	return unchanged
}

// bring puts an unchanged file into next's folder. Where a clone is a real
// copy, an expired generation may have the file to spare.
func (s *Sink) bring(ctx context.Context, m *table.Manifest, next *table.Generation, f table.File) error {
	to := path.Join(next.Folder(), f.Name)
	for _, r := range slices.Backward(m.Retired) {
		if r.Spare {
			if err := s.Store.Move(ctx, s.path(m, r.Dir, f.Name), to); !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return s.Store.Clone(ctx, next.Path(f), to)
}

// retire notes the folders that readers of next no longer need: whole
// generations, or partitions of one that still has others in use.
func (s *Sink) retire(m *table.Manifest, next *table.Generation) {
	if m.Copy != nil && m.Copy.Dir != next.Dir {
		// No reader has seen the copy's own folder, so it has expired already.
		m.Retired = slices.Insert(m.Retired, 0, table.Retired{Dir: m.Copy.Dir})
	}
	former := m.Published
	if former == nil || former.Discarded {
		return
	}
	used, linked := map[string]bool{}, map[string]bool{}
	for _, f := range next.Files {
		used[f.Dir], used[path.Join(f.Dir, path.Dir(f.Name))], linked[f.Name] = true, true, s.Store.Shares()
	}
	retired := map[string]int64{}
	for _, f := range former.Files {
		dir := cmp.Or(f.Dir, former.Dir)
		if used[dir] {
			dir = path.Join(dir, path.Dir(f.Name))
		}
		if linked[f.Name] {
			f.Bytes = 0
		}
		if !used[dir] {
			retired[dir] += f.Bytes
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(retired)) {
		m.Retired = append(m.Retired, table.Retired{Dir: dir, At: next.Published, Bytes: retired[dir]})
	}
}

// Show switches readers to m's published generation. Repeating it is harmless.
func (s *Sink) Show(ctx context.Context, m *table.Manifest) error {
	if !s.points(m) {
		return s.Store.Remove(ctx, s.path(m, pointer))
	}
	return s.Store.Point(ctx, s.path(m, pointer), m.Published.Dir)
}

// Shown reports that readers have been switched to m's published generation, if it is one that has a pointer.
func Shown(ctx context.Context, st store.Store, m *table.Manifest) (bool, error) {
	if form := m.Published.Form; form.Storage != table.Parquet || form.Hive && form.PartitionBy != 0 {
		return true, nil
	}
	dir, err := st.Pointer(ctx, path.Join(table.Dir(m.Name), pointer))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	// Names sort by age, and the writer may have gone on meanwhile.
	return dir >= m.Published.Dir, err
}

// points reports that one folder holds the whole table, for readers to be pointed at.
func (s *Sink) points(m *table.Manifest) bool {
	return s.Storage != table.None && !s.scattered(m.Published)
}
