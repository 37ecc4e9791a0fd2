package merge

import (
	"context"
	"path"
	"slices"

	"freshet/internal/row"
	"freshet/internal/table"
)

// Sorted is files that can replace an Iceberg table's unsorted ones. Sorting takes
// time with the table's size, so it is done beside the commits, not in one of them.
type Sorted struct {
	// Folder is in the engine's scratch folder, and the caller's to remove.
	Folder string
	// replaced have the marks that they had when they were read.
	files, replaced []table.File
}

func unsorted(f table.File) bool { return !f.Sorted }

// WantsSort reports an Iceberg table with more unsorted rows than a commit can sort in passing.
func (e *Engine) WantsSort(g *table.Generation) bool {
	var weight int64
	for _, f := range g.Files {
		if unsorted(f) {
			weight += f.Weight()
		}
	}
	return g.Form.Storage == table.Iceberg && expansion*weight > 2*int64(e.chunkBytes)
}

// Sort sorts the files of g's copy. It changes nothing that others see. The result has its Folder even on an error.
func (e *Engine) Sort(ctx context.Context, g *table.Generation) (*Sorted, error) {
	s := &Sorted{Folder: path.Join(e.scratch, e.name())}
	job := Job{Base: g, Next: table.Generation{Dir: g.Dir, Table: g.Table, Form: g.Form}, Bytes: expansion * g.Bytes()}
	_, err := e.run(ctx, job, func(t *task) (err error) {
		t.folder = s.Folder
		copied := slices.DeleteFunc(t.next.Files, func(f table.File) bool { return f.Fresh })
		p := t.newPass(t.schema, rules{}, copied)
		p.layout = p.arrange(t.fileWeight(g.Bytes()))
		p.layout.dissolve(every)
		t.next.Files, err = p.rewrite(ctx, noChanges)
		s.files, s.replaced = t.written, without(copied, t.next.Files)
		return err
	})
	return s, err
}

func noChanges(func(*row.Changes) error) error { return nil }

func byID(files []table.File) map[string]table.File {
	index := make(map[string]table.File, len(files))
	for _, f := range files {
		index[f.ID()] = f
	}
	return index
}

func without(files, others []table.File) []table.File {
	unwanted := byID(others)
	return slices.DeleteFunc(slices.Clone(files), func(f table.File) bool {
		_, found := unwanted[f.ID()]
		return found
	})
}

// Adopt returns the job's base with the sorted files in place of those that they
// were made of. If it no longer has all of those, it stays as it is.
func (e *Engine) Adopt(ctx context.Context, job Job, s *Sorted) (*table.Generation, error) {
	job.Sorting = true // this commit has enough to do
	return e.run(ctx, job, func(t *task) error {
		if len(without(s.replaced, t.next.Files)) > 0 {
			return nil
		}
		m := t.newMarker(rules{}, s.files)
		err := m.parallel(ctx, len(s.files), func(ctx context.Context, i int) error {
			return t.store.Move(ctx, path.Join(s.Folder, s.files[i].Name), t.next.Path(s.files[i]))
		})
		if err == nil {
			err = m.markSince(ctx, s.replaced, byID(t.next.Files))
		}
		if err != nil {
			return err
		}
		kept := without(t.next.Files, s.replaced)
		t.next.Files = slices.Concat(kept, m.files)
		return t.upkeep(ctx, kept, 0)
	})
}

// markSince marks the rows that have died in some other files since those had their marks.
func (m *marker) markSince(ctx context.Context, others []table.File, now map[string]table.File) error {
	var dead []string
	size := 0
	flush := func() error {
		slices.Sort(dead)
		for _, key := range dead {
			m.want(key)
		}
		dead, size = dead[:0], 0
		return m.flush(ctx)
	}
	for _, f := range others {
		if now[f.ID()].Dead == f.Dead {
			continue
		}
		died := now[f.ID()].Marks.Without(f.Marks)
		err := m.scanKeys(ctx, m.next, f, nil, func(keys *row.Vector, first int) error {
			for i := range keys.Len() {
				if died.Has(first + i) {
					dead, size = append(dead, string(keys.Bytes(i))), size+len(keys.Bytes(i))+sortOverhead
				}
			}
			return nil
		})
		if err == nil && size >= m.chunkBytes {
			err = flush()
		}
		if err != nil {
			return err
		}
	}
	return flush()
}
