package folder

import (
	"context"
	"errors"
	"io/fs"
	"path"

	"freshet/internal/cut"
	"freshet/internal/store"
	"freshet/internal/table"
)

// success marks a cut's folder as whole, as it does the output of a Hadoop job.
const success = "_SUCCESS"

// Freeze gives a cut's folder the files of m's published generation, without
// the folders of partitions. It is marked once m is committed with the cut, and shown.
func (s *Sink) Freeze(ctx context.Context, m *table.Manifest, name string) error {
	dir := path.Join(table.CutsDir(m.Name), name)
	if err := removeCut(ctx, s.Store, dir); err != nil { // of an earlier try
		return err
	}
	err := s.each(ctx, m.Published.Files, func(ctx context.Context, f table.File) error {
		return s.Store.Clone(ctx, m.Published.Path(f), path.Join(dir, f.ID()))
	})
	if err != nil {
		return err
	}
	return s.Store.Sync(ctx, dir)
}

// ShowCuts marks the newest cut; the others were marked before it was begun.
// Cuts that Hive shows must leave its metastore before they are swept.
func (s *Sink) ShowCuts(ctx context.Context, m *table.Manifest) error {
	newest := m.Cuts.Newest()
	if newest.Name == "" {
		return nil
	}
	marker := path.Join(table.CutsDir(m.Name), newest.Name, success)
	file, err := s.Store.Open(ctx, marker)
	if err == nil {
		err = file.Close()
	} else if errors.Is(err, fs.ErrNotExist) {
		err = s.mark(ctx, marker, newest.Files)
	}
	if err != nil || m.Published.Form.Hive {
		return err
	}
	return SweepCuts(ctx, s.Store, m)
}

// mark leaves alone a cut that someone has removed.
func (s *Sink) mark(ctx context.Context, marker string, files int64) error {
	entries, err := s.Store.List(ctx, path.Dir(marker))
	if err != nil || int64(len(entries)) < files {
		return err
	}
	return s.Store.Replace(ctx, marker, nil)
}

// SweepCuts removes the cuts that are older than all that m keeps. It may run beside the table's sink.
func SweepCuts(ctx context.Context, w store.Writer, m *table.Manifest) error {
	if len(m.Cuts.Kept) == 0 {
		return nil
	}
	entries, err := w.List(ctx, table.CutsDir(m.Name))
	for _, e := range entries {
		if err == nil && cut.IsName(e.Name) && e.Name < m.Cuts.Kept[0].Name {
			err = removeCut(ctx, w, path.Join(table.CutsDir(m.Name), e.Name))
		}
	}
	return err
}

// removeCut takes the mark first, since a folder on S3 goes file by file.
func removeCut(ctx context.Context, w store.Writer, dir string) error {
	if err := w.Remove(ctx, path.Join(dir, success)); err != nil {
		return err
	}
	return w.Remove(ctx, dir)
}
