package merge

import (
	"bytes"
	"context"
	"slices"
	"sort"

	"freshet/internal/row"
	"freshet/internal/segment"
)

// zip merges sorted feeds into one. Stretches of keys that only one feed has
// are copied whole; the versions of a key that several have are settled in a tie.
type zip struct {
	*pass
	within keyRange
	keyer  *row.Keyer
	// cursors are in order: the first has the least key.
	cursors []*cursor
	// stored, if set, is the oldest feed. Nothing lies under it, so deletes end here.
	stored *fileFeed
	tie    tie

	spans []row.Span // rows due in out, which stay in their cursors' batches until one is reloaded
	due   int        // about how many bytes those are
	out   *row.Changes
	size  int
	write func(*row.Changes) error
}

// newZip returns a zip of the runs, which writes batches of about size bytes.
func (p *pass) newZip(within keyRange, runs []*run, size int, write func(*row.Changes) error) *zip {
	columns := p.schema.Columns
	z := &zip{pass: p, within: within, keyer: row.NewKeyer(p.schema), out: row.NewChanges(columns), size: size, write: write}
	z.tie.row = row.NewBatch(columns)
	for rank, r := range runs {
		z.cursors = append(z.cursors, &cursor{feed: newRunFeed(r, within), rank: rank, batch: segment.NewBlock(columns)})
	}
	return z
}

func (z *zip) onto(stored *fileFeed) {
	z.stored = stored
	z.cursors = append(z.cursors, &cursor{feed: stored, rank: -1, batch: segment.NewBlock(z.schema.Columns)})
}

func (z *zip) run(ctx context.Context) error {
	for len(z.cursors) > 0 {
		c := z.cursors[0]
		var err error
		switch {
		case z.due > z.size: // the batches of many runs may last equally long, and would make one huge page
			err = z.flush(z.size / 2)
		case z.tie.open && bytes.Compare(c.key, z.tie.key) > 0:
			err = z.settle()
		case c.key == nil:
			err = z.advance(ctx, c.at)
		case !c.loaded():
			err = z.load(ctx, c)
		case z.tie.open || bytes.Equal(c.key, z.limit()):
			if err = z.join(c); err == nil {
				err = z.advance(ctx, c.at+1)
			}
		default:
			err = z.stretch(ctx, c)
		}
		if err != nil {
			return err
		}
	}
	if z.tie.open {
		if err := z.settle(); err != nil {
			return err
		}
	}
	return z.flush(0)
}

// limit returns the least key of the cursors after the first, or nil if there are none.
func (z *zip) limit() []byte {
	if len(z.cursors) == 1 {
		return nil
	}
	return z.cursors[1].key
}

// stretch passes on the rows of the first cursor that come before any other's.
func (z *zip) stretch(ctx context.Context, c *cursor) error {
	end := c.end
	if limit := z.limit(); limit != nil {
		end = c.until(limit)
	}
	if err := z.emit(c, c.at, end); err != nil {
		return err
	}
	return z.advance(ctx, end)
}

func (z *zip) emit(c *cursor, from, to int) error {
	if z.due += (to - from) * c.rowBytes; z.stored == nil {
		z.spans = append(z.spans, row.Span{Batch: c.batch.Batch, From: from, To: to})
		z.out.Ops = append(z.out.Ops, c.batch.Ops[from:to]...)
		return nil
	}
	for from < to {
		end := to
		if len(c.batch.Ops) > 0 {
			if deleted := bytes.IndexByte(c.batch.Ops[from:to], row.Delete); deleted >= 0 {
				end = from + deleted
			}
		}
		if end < to && !z.schema.Unique {
			return ErrDiverged
		}
		if from < end {
			z.spans = append(z.spans, row.Span{Batch: c.batch.Batch, From: from, To: end})
		}
		from = end + 1
	}
	return nil
}

// flush copies the spans into out, and writes that if it has reached size.
func (z *zip) flush(size int) error {
	z.out.AppendSpans(z.spans)
	z.spans, z.due = z.spans[:0], 0
	if z.out.Len() == 0 || z.out.Size() < size {
		return nil
	}
	defer z.out.Reset()
	return z.write(z.out)
}

// load gives the first cursor its next batch, unless a whole row group can be copied.
func (z *zip) load(ctx context.Context, c *cursor) error {
	if c.rank < 0 && !z.tie.open && z.stored.untouched(z.limit()) {
		if err := z.flush(0); err != nil {
			return err
		}
		if err := z.stored.copyGroup(ctx); err != nil {
			return err
		}
		return z.advance(ctx, c.at)
	}
	// Half the size will do: the next batch brings about as much again.
	if err := z.flush(z.size / 2); err != nil {
		return err
	}
	if err := c.feed.load(c.batch); err != nil {
		return err
	}
	z.keyer.Keys(&c.keys, c.batch.Batch)
	c.trim(z.within)
	c.rowBytes = c.batch.Size() / max(c.batch.Len(), 1)
	return z.advance(ctx, c.at)
}

// advance moves the first cursor to a row, and to its new place among the others.
func (z *zip) advance(ctx context.Context, to int) error {
	c := z.cursors[0]
	if c.at = to; c.loaded() {
		c.key = c.keys.Bytes(to)
	} else {
		key, err := c.feed.peek(ctx)
		if err != nil || key == nil {
			z.cursors = slices.Delete(z.cursors, 0, 1)
			return err
		}
		if c.key = key; ctx.Err() != nil {
			return ctx.Err()
		}
	}
	others := z.cursors[1:]
	if len(others) > 0 && others[0].before(c) {
		place := 1 + sort.Search(len(others)-1, func(i int) bool { return c.before(others[i+1]) })
		copy(z.cursors, others[:place])
		z.cursors[place] = c
	}
	return nil
}
