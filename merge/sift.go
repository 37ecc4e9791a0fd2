package merge

import (
	"context"
	"errors"
	"sync"

	"freshet/internal/row"
	"freshet/internal/table"
)

// siftAll passes the rows of loose files that may have changed to take, and
// writes the rest to new files. The zip puts back any that it took needlessly.
func (p *pass) siftAll(ctx context.Context, files []table.File, take func(*row.Batch) error) error {
	switch len(files) {
	case 0:
		return nil
	case 1:
		return p.sift(ctx, files[0], take)
	}
	// Now, or take could wait for the lane while it holds a worker that the lane's owner needs.
	if err := p.enlarge(); err != nil {
		return err
	}
	var taking sync.Mutex
	return p.parallel(ctx, len(files), func(ctx context.Context, i int) error {
		return p.sift(ctx, files[i], func(b *row.Batch) error {
			taking.Lock()
			defer taking.Unlock()
			return take(b)
		})
	})
}

func (p *pass) sift(ctx context.Context, f table.File, take func(*row.Batch) error) error {
	if err := p.seekWanted(ctx, f); !errors.Is(err, errWanted) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.result = append(p.result, f)
		return err
	}
	w := table.NewWriter(p.output(p.schema, 2*f.Weight()))
	defer w.Discard()
	var (
		sieve table.Sieve
		keys  row.Vector
		rows  []int32
	)
	keyer, taken := row.NewKeyer(p.schema), row.NewBatch(p.schema.Columns)
	err := table.Scan(ctx, p.store, p.next.Path(f), p.schema.Columns, nil, func(b *row.Batch, _ int) error {
		keyer.Keys(&keys, b)
		marks := table.NewMarks(nil, int64(b.Len()))
		rows = rows[:0]
		for i := range b.Len() {
			if p.layout.wanted.has(keys.Bytes(i)) {
				marks.Add(i)
				rows = append(rows, int32(i))
			}
		}
		if err := w.Write(ctx, sieve.Unmarked(b, p.schema.Columns, marks, 0)); err != nil {
			return err
		}
		taken.Reset()
		taken.Gather(b, rows)
		return take(taken)
	})
	if err != nil {
		return err
	}
	return p.close(ctx, w)
}

var errWanted = errors.New("the file has a wanted key")

// seekWanted reads a file's keys, and ends with errWanted at the first that may have changed.
func (p *pass) seekWanted(ctx context.Context, f table.File) error {
	wanted := p.layout.wanted
	return p.scanKeys(ctx, p.next, f, wanted.overlaps, func(keys *row.Vector, _ int) error {
		for i := range keys.Len() {
			if wanted.has(keys.Bytes(i)) {
				return errWanted
			}
		}
		return nil
	})
}
