package merge

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"path"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"freshet/internal/row"
	"freshet/internal/segment"
	"freshet/internal/store"
	"freshet/internal/table"
)

// run is what some changes come to, in order of key, in memory or spilled:
// an Insert for a key that is new, and else an Update or a Delete.
type run struct {
	blocks []block
	// read replaces b's rows with block i. It is safe for concurrent use.
	read func(i int, b *segment.Block) error

	file *store.Spilled
}

type block struct {
	table.Bounds
	bytes int64
}

// scan calls visit with each block whose bounds are wanted, read into b.
func (r *run) scan(b *segment.Block, wanted func(table.Bounds) bool, visit func(*row.Changes) error) error {
	for i := range r.blocks {
		if !wanted(r.blocks[i].Bounds) {
			continue
		}
		if err := r.read(i, b); err != nil {
			return err
		}
		if err := visit(b.Changes); err != nil {
			return err
		}
	}
	return nil
}

// copyTo reads each block while the one before is written.
func (r *run) copyTo(s *spiller) error {
	var writing errgroup.Group
	blocks := [2]*segment.Block{segment.NewBlock(s.schema.Columns), segment.NewBlock(s.schema.Columns)}
	for i := range r.blocks {
		b := blocks[i%2]
		if err := cmp.Or(r.read(i, b), writing.Wait()); err != nil {
			return err
		}
		writing.Go(func() error { return s.write(b.Changes) })
	}
	return writing.Wait()
}

func (r *run) widest() (bytes int64) {
	for _, b := range r.blocks {
		bytes = max(bytes, b.bytes)
	}
	return bytes
}

// spiller writes a run to the target, so that a merge needs no local disk.
type spiller struct {
	schema  row.Schema
	draft   store.Draft
	size    int64
	offsets []int64
	blocks  []block
	keyer   *row.Keyer
	keys    row.Vector
}

func (s *spiller) Write(p []byte) (int, error) {
	s.size += int64(len(p))
	return s.draft.Write(p)
}

func (s *spiller) write(c *row.Changes) error {
	s.keyer.Keys(&s.keys, c.Batch)
	bounds := table.Bounds{Min: bytes.Clone(s.keys.Bytes(0)), Max: bytes.Clone(s.keys.Bytes(c.Len() - 1))}
	s.blocks, s.offsets = append(s.blocks, block{bounds, int64(c.Size())}), append(s.offsets, s.size)
	return (&segment.Block{Changes: c}).Encode(s)
}

// spill stores the run that fill writes.
func (p *pass) spill(ctx context.Context, fill func(*spiller) error) (*run, error) {
	draft, err := p.store.Draft(ctx)
	if err != nil {
		return nil, err
	}
	defer draft.Discard()
	s := &spiller{schema: p.schema, draft: draft, keyer: row.NewKeyer(p.schema)}
	if err := fill(s); err != nil {
		return nil, err
	}
	r := &run{blocks: s.blocks}
	if r.file, err = store.Spill(ctx, p.store, draft, path.Join(p.scratch, p.name())); err != nil {
		return nil, err
	}
	p.mu.Lock()
	p.spilled = append(p.spilled, r)
	p.mu.Unlock()
	offsets := slices.Concat(s.offsets, []int64{s.size})
	r.read = func(i int, b *segment.Block) error {
		return b.Decode(io.NewSectionReader(r.file, offsets[i], offsets[i+1]-offsets[i]))
	}
	return r, nil
}

func (p *pass) removeSpills(ctx context.Context) {
	for _, r := range p.spilled {
		p.remove(ctx, r)
	}
}

func (p *pass) remove(ctx context.Context, r *run) {
	if r.file != nil {
		r.file.Remove(ctx)
		r.file = nil
	}
}

// narrowRuns puts the rows from loose files under the changes, and zips
// neighbouring runs into one until a block of each fits in memory at once.
func (p *pass) narrowRuns(ctx context.Context) error {
	p.runs, p.under = append(p.under, p.runs...), nil
	for groups := p.groupRuns(); len(groups) > 1; groups = p.groupRuns() {
		p.runs = make([]*run, len(groups))
		err := p.parallel(ctx, len(groups), func(ctx context.Context, i int) (err error) {
			if p.runs[i] = groups[i][0]; len(groups[i]) == 1 {
				return nil
			}
			p.runs[i], err = p.spill(ctx, func(s *spiller) error {
				return p.newZip(keyRange{}, groups[i], p.blockBytes, s.write).run(ctx)
			})
			for _, r := range groups[i] {
				p.remove(ctx, r)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *pass) groupRuns() [][]*run {
	var groups [][]*run
	var bytes int64
	for _, r := range p.runs {
		if bytes += r.widest(); groups == nil || bytes > p.zipBytes && len(groups[len(groups)-1]) > 1 {
			groups, bytes = append(groups, nil), r.widest()
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], r)
	}
	return groups
}

// parallel runs tasks 0 to n-1 on the engine's workers. It queues for one
// worker at a time, so that other merges get their turn in between.
func (p *pass) parallel(ctx context.Context, n int, task func(ctx context.Context, i int) error) error {
	return p.overlapped(ctx, n, func(ctx context.Context, i int, _ func()) error { return task(ctx, i) })
}

// overlapped is parallel for tasks that call rest to give their worker back early.
func (p *pass) overlapped(ctx context.Context, n int, task func(ctx context.Context, i int, rest func()) error) error {
	tasks, taskCtx := errgroup.WithContext(ctx)
	tasks.SetLimit(p.tasks)
	for i := range n {
		if p.workers.Acquire(taskCtx, 1) != nil {
			break
		}
		tasks.Go(func() error {
			rest := sync.OnceFunc(func() { p.workers.Release(1) })
			defer rest()
			return task(taskCtx, i, rest)
		})
	}
	if err := tasks.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}
