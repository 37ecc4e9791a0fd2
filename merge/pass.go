package merge

import (
	"context"
	"slices"

	"freshet/internal/row"
	"freshet/internal/table"
)

// rules say what the changes to one key come to. By default the last counts.
type rules struct {
	// replay: an Insert may meet its key in the files.
	replay bool
	// keep: a removal keeps its row, if there is one, and only sets the cells that it has.
	keep bool
	// first: the first version counts, so a key that the table has is left alone.
	first bool
	// history: every change is a row, whose key is the source's and then a position.
	history bool
	// complete: unchanged cells are fetched from the files, as no zip with them follows.
	complete bool
}

// pass sorts one stream of changes, and zips it with some of the task's files.
type pass struct {
	*task
	rules
	schema row.Schema
	digest uint32 // of the files that it writes
	// files are what the changes apply to, and layers lie on top of those.
	files  []table.File
	layers []*table.Generation
	layout *layout // nil unless the files are being rewritten

	// runs holds the changes, oldest first, and under holds the rows that were
	// taken out of loose files, which every change overrides.
	runs, under []*run
	// removes and partial are set once a change has removed a row, or left a cell unchanged.
	removes, partial bool

	// The task's mutex guards these.
	result  []table.File
	spilled []*run
}

func (t *task) newPass(schema row.Schema, r rules, files []table.File) *pass {
	return &pass{task: t, rules: r, schema: schema, digest: table.Digest(schema.Columns, t.next.Form.Hive), files: files}
}

// rewrite returns the files after the changes, some as they were and some new.
func (p *pass) rewrite(ctx context.Context, changes stream) ([]table.File, error) {
	defer p.removeSpills(ctx)
	if p.layout == nil {
		p.layout = p.newLayout()
	}
	if err := p.sortChanges(ctx, changes); err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{p.rewriteLoose, p.narrowRuns, p.zipZones} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return p.result, nil
}

// collapse passes on what the changes come to, in order of key: complete rows, and deletes.
func (p *pass) collapse(ctx context.Context, changes stream, emit func(*row.Changes) error) error {
	defer p.removeSpills(ctx)
	p.complete = true
	if err := p.sortChanges(ctx, changes); err != nil {
		return err
	}
	if err := p.narrowRuns(ctx); err != nil {
		return err
	}
	return p.newZip(keyRange{}, p.runs, row.BatchBytes, func(c *row.Changes) error {
		if p.keep {
			c = c.Filter(func(i int) bool { return c.Ops[i] != row.Delete })
		}
		if c.CountNew(row.Unchanged) > 0 {
			return ErrDiverged
		}
		return emit(c)
	}).run(ctx)
}

func (p *pass) sortChanges(ctx context.Context, changes stream) error {
	s := p.newSorter(p.rules, p.Bytes, func(c *chunk) error {
		for _, step := range []func(context.Context, *chunk) error{p.dropKnown, p.fill, p.noteLoose} {
			if err := step(ctx, c); err != nil {
				return err
			}
		}
		return p.addRun(ctx, c, &p.runs)
	})
	return s.sort(func(add func(*row.Changes) error) error {
		return changes(func(c *row.Changes) error {
			p.removes = p.removes || slices.ContainsFunc(c.Ops, row.Removes)
			return add(c)
		})
	})
}

// addRun turns a chunk into the newest of runs. The last chunk stays in memory.
func (p *pass) addRun(ctx context.Context, c *chunk, runs *[]*run) error {
	if len(c.rows) == 0 {
		return nil
	}
	if p.layout != nil {
		p.layout.touch(c)
	}
	r := c.run(p.chunkBlockBytes())
	if !c.last {
		var err error
		if r, err = p.spill(ctx, r.copyTo); err != nil {
			return err
		}
	}
	*runs = append(*runs, r)
	return nil
}

// chunkBlockBytes is smaller for a job of many runs. One zip can then hold a block
// of each, and each zone reads little of them beyond its own keys.
func (p *pass) chunkBlockBytes() int {
	const finer, leastPerColumn = 8, 512
	if runs := p.Bytes / int64(p.chunkBytes); 2*runs*int64(p.blockBytes) < p.zipBytes {
		return p.blockBytes
	}
	return min(max(p.blockBytes/finer, leastPerColumn*len(p.schema.Columns)), p.blockBytes)
}

// close adds a writer's files to the result.
func (p *pass) close(ctx context.Context, w *table.Writer) error {
	files, err := w.Close(ctx)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.result, p.written = append(p.result, files...), append(p.written, files...)
	return err
}

// stored calls visit with each of the pass's files and then its layers', oldest
// first, and with how much of the file's bounds is its partition.
func (p *pass) stored(visit func(g *table.Generation, f table.File, prefix int) error) error {
	partitioned := p.Base.Schema()
	for _, f := range p.files {
		if err := visit(p.next, f, len(partitioned.PartitionKey(f.Partition))); err != nil {
			return err
		}
	}
	for _, layer := range p.layers {
		for _, f := range layer.Files {
			if err := visit(layer, f, 0); err != nil {
				return err
			}
		}
	}
	return nil
}
