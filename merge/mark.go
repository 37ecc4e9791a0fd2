package merge

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"freshet/internal/row"
	"freshet/internal/table"
)

// applyByMarking marks the rows that the changes replace, and then adds the new ones.
func (t *task) applyByMarking(ctx context.Context, r rules, changes stream) (err error) {
	before := t.next.Files
	m := t.newMarker(r, before)
	rewrites := t.next.Form.Storage != table.Iceberg || t.reorders() || t.backfills() || len(before) == 0
	second := t.newPass(t.schema, rules{}, nil)
	var changed int64
	var lastMarks errgroup.Group
	mark := func(add func(*row.Changes) error) error {
		err := m.collapse(ctx, changes, func(c *row.Changes) error {
			if changed += int64(c.Len()); !r.history {
				if err := m.note(ctx, c); err != nil {
					return err
				}
			}
			return add(row.Uniform(row.Insert, c.Filter(func(i int) bool { return c.Ops[i] != row.Delete }).Batch))
		})
		switch {
		case err != nil:
			return err
		case rewrites:
			return m.flush(ctx)
		}
		lastMarks.Go(func() error { return m.flush(ctx) }) // while the new rows are written, which need no marks
		return nil
	}
	if rewrites {
		// The layout shares the marker's files, and so sees the marks when it needs them.
		second.files = m.files
		t.next.Files, err = second.rewrite(ctx, mark)
		t.next.Deletes = nil
		return err
	}
	fresh, err := second.rewrite(ctx, mark)
	if err := cmp.Or(err, lastMarks.Wait()); err != nil {
		return err
	}
	t.next.Files = append(m.files, asFresh(fresh)...)
	return t.upkeep(ctx, before, changed)
}

// backfills reports a new column whose older rows are not NULL, which Iceberg can only show by holding them.
func (t *task) backfills() bool {
	had := t.Base.Schema().Columns
	return slices.ContainsFunc(t.schema.Columns, func(c row.Column) bool {
		return c.Backfill != nil && !slices.ContainsFunc(had, func(old row.Column) bool { return old.ID == c.ID })
	})
}

// marker gathers changed keys, in order, and marks their rows in its files as dead.
type marker struct {
	*pass
	wanted *keySet
	// left counts the rows still to be found for each key.
	left  []int
	bytes int
	// likely holds the partitions of the new rows, where most of the old ones are too.
	likely map[string]bool
	copied map[int]bool // the files whose Marks are ours to change
	keys   row.Vector
}

func (t *task) newMarker(r rules, files []table.File) *marker {
	byKey := t.schema
	byKey.Partition = nil
	return &marker{pass: t.newPass(byKey, r, slices.Clone(files)), wanted: &keySet{}, copied: map[int]bool{}}
}

// want asks for one more row of a key that is not below any before it.
func (m *marker) want(key string) {
	if last := len(m.left) - 1; last >= 0 && m.wanted.keys[last] == key {
		m.left[last]++
		return
	}
	m.wanted.keys, m.left = append(m.wanted.keys, key), append(m.left, 1)
	m.bytes += len(key) + sortOverhead
}

func (m *marker) note(ctx context.Context, c *row.Changes) error {
	row.NewKeyer(m.schema).Keys(&m.keys, c.Batch)
	for i, op := range c.Ops {
		if op != row.Insert {
			m.want(string(m.keys.Bytes(i)))
		}
	}
	if schema := m.task.schema; schema.Partition != nil {
		if m.likely == nil {
			m.likely = map[string]bool{}
		}
		for partitions, i := schema.Partitions(c.Batch, &m.keys), 0; i < c.Len(); i++ {
			if !m.likely[string(partitions.Bytes(i))] {
				m.likely[string(partitions.Bytes(i))] = true
			}
		}
	}
	if m.bytes < m.chunkBytes {
		return nil
	}
	return m.flush(ctx)
}

// flush marks the rows of the keys gathered so far.
func (m *marker) flush(ctx context.Context) error {
	partitioned, missing := m.Base.Schema(), 0
	for _, n := range m.left {
		missing += n
	}
	// An inexact copy may hold a key twice, so then the search cannot end early.
	thorough := m.Replay && m.schema.Unique
	var mu sync.Mutex // guards missing, m.left and m.files
	for _, likely := range []bool{true, false} {
		var chosen []int
		for i, f := range m.files {
			if len(m.left) > 0 && m.likely[string(f.Partition)] == likely {
				chosen = append(chosen, i)
			}
		}
		err := m.parallel(ctx, len(chosen), func(ctx context.Context, n int) error {
			mu.Lock()
			f, done := m.files[chosen[n]], missing <= 0 && !thorough
			mu.Unlock()
			if done {
				return nil
			}
			return m.find(ctx, m.next, f, len(partitioned.PartitionKey(f.Partition)), m.wanted, func(position, key int) {
				mu.Lock()
				defer mu.Unlock()
				if m.left[key] > 0 || thorough {
					m.left[key], missing = m.left[key]-1, missing-1
					kill(m.files, chosen[n], position, m.copied)
				}
			})
		})
		if err != nil {
			return err
		}
	}
	if m.wanted, m.left, m.bytes = new(keySet), nil, 0; missing > 0 && !m.schema.Unique {
		return ErrDiverged
	}
	return nil
}

// kill marks a live row of files[i] as dead. Other generations share a file's
// marks until copied says that it has its own.
func kill(files []table.File, i, position int, copied map[int]bool) {
	f := &files[i]
	if !copied[i] {
		f.Marks, copied[i] = table.NewMarks(f.Marks, f.Rows), true
	}
	if f.Marks.Add(position); f.Dead == 0 {
		f.DeadSince = time.Now().UTC()
	}
	f.Dead++
}

func asFresh(files []table.File) []table.File {
	for i := range files {
		files[i].Fresh = true
	}
	return files
}

// Overlay writes, to the job's folder, the rows by which the table after the
// changes differs from the base with the layers on top: complete rows and
// tombstones, in order of key, with the column table.Removed.
func (e *Engine) Overlay(ctx context.Context, job Job, layers []*table.Generation) (*table.Generation, error) {
	if len(layers) > 0 {
		job.Next.Position = layers[len(layers)-1].Position
	}
	return e.run(ctx, job, func(t *task) error {
		byKey := t.schema
		byKey.Partition = nil
		p, layered := t.newPass(byKey, t.rules(), t.next.Files), byKey
		p.layers, layered.Columns = layers, append(slices.Clip(byKey.Columns), table.Removed)
		w := table.NewWriter(t.output(layered, t.fileWeight(0)))
		defer w.Discard()
		err := p.collapse(ctx, t.translated, func(c *row.Changes) error {
			removed := row.Vector{Width: 1}
			for _, op := range c.Ops {
				removed.AppendBool(op == row.Delete)
			}
			c.Replace(row.Unchanged, row.Null)
			return w.Write(ctx, &row.Batch{Vectors: append(slices.Clip(c.Vectors), removed)})
		})
		if err == nil {
			t.next.Files, err = w.Close(ctx)
		}
		t.next.Form.PartitionBy, t.next.Form.Unit = 0, row.Whole
		return err
	})
}
