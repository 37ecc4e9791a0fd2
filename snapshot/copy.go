package snapshot

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"freshet/internal/row"
	"freshet/internal/table"
)

const (
	minSplit = 1 << 20
	maxSplit = 32 << 20
	// A table has about this many splits, so that workers share it evenly and a
	// restart loses little, and never many more than maxSplits.
	usualSplits = 16
	maxSplits   = 4096
)

// Plan divides a table whose size is estimated at tableBytes.
func Plan(ctx context.Context, v View, splitBy string, tableBytes int64) ([]Split, error) {
	size := splitSize(tableBytes)
	splits, err := v.Plan(ctx, splitBy, size)
	// Statistics may be far behind a table that was loaded a moment ago.
	if better := splitSize(size * int64(len(splits))); err == nil && better >= 4*size {
		return v.Plan(ctx, splitBy, better)
	}
	return splits, err
}

func splitSize(tableBytes int64) int64 {
	return max(min(tableBytes/usualSplits, maxSplit), tableBytes/maxSplits, minSplit)
}

// ReadError is a failure of the source, as opposed to one of the target.
type ReadError struct{ error }

func (e ReadError) Unwrap() error { return e.error }

// Reading marks err, if there is one, as a ReadError.
func Reading(err error) error {
	if err == nil {
		return nil
	}
	return ReadError{err}
}

// Copier writes a view's splits to data files.
type Copier struct {
	View    View
	Output  table.Output
	Workers int
	// Pace is called with each batch. It may hold the reader back.
	Pace func(context.Context, *row.Batch) error
	// Elsewhere, if set, copies the splits that the view can lend.
	Elsewhere func(context.Context, Loan) (Copied, error)
}

// Copied is a split that is in files.
type Copied struct {
	Index int // among the splits given to Copy
	Files []table.File
	Lost  int64
}

// Copy copies the splits, starting them in order. It calls done, from one
// goroutine, with those that have finished since the call before, so that a slow
// commit holds no reader back. Splits that finish before a failure are still reported.
func (c Copier) Copy(ctx context.Context, splits []Split, done func([]Copied) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	finished := make(chan Copied, len(splits))
	var reporter sync.WaitGroup
	var reportErr error
	reporter.Go(func() {
		for first := range finished {
			batch := []Copied{first}
			for len(finished) > 0 {
				batch = append(batch, <-finished)
			}
			if reportErr = done(batch); reportErr != nil {
				cancel()
				return
			}
		}
	})

	readers, readCtx := errgroup.WithContext(ctx)
	// A worker goes on to the next split while its last file is still on its way to the store.
	readers.SetLimit(2 * c.Workers)
	reading := make(chan struct{}, c.Workers)
	for i, split := range splits {
		reading <- struct{}{}
		readers.Go(func() error {
			read := sync.OnceFunc(func() { <-reading })
			defer read()
			copied, err := c.copySplit(readCtx, split, len(splits) < c.Workers, read)
			if err == nil {
				copied.Index = i
				finished <- copied
			}
			return err
		})
	}
	err := readers.Wait()
	close(finished)
	if reporter.Wait(); reportErr != nil {
		return reportErr
	}
	return err
}

// CopySplit copies one split.
func (c Copier) CopySplit(ctx context.Context, split Split) (Copied, error) {
	return c.copySplit(ctx, split, false, func() {})
}

// copySplit calls read once the source has given it every row. If a worker is
// spare, as with a table that has no key to split on, the rows are encoded while more are read.
func (c Copier) copySplit(ctx context.Context, split Split, spare bool, read func()) (copied Copied, err error) {
	if err := ctx.Err(); err != nil {
		return copied, err
	}
	if c.Elsewhere != nil {
		if loan, err := Lend(c.View, split); err != nil {
			return copied, Reading(err)
		} else if loan != nil {
			return c.Elsewhere(ctx, *loan)
		}
	}
	w := table.NewWriter(c.Output)
	defer w.Discard()
	rows := func(emit Emit) error { return c.View.Read(ctx, split, emit) }
	write := func(b *row.Batch) error {
		if err := c.Output.Schema.CheckKeys(b); err != nil {
			return err
		}
		copied.Lost += int64(b.Count(row.Lost))
		if err := c.Pace(ctx, b); err != nil {
			return err
		}
		return w.Write(ctx, b)
	}
	if spare {
		err = relay(c.Output.Schema.Columns, rows, write)
	} else {
		err = Drain(rows, write)
	}
	if err == nil {
		read()
		copied.Files, err = w.Close(ctx)
	}
	return copied, err
}

// Drain passes what read emits to take, and tells their failures apart.
func Drain(read func(Emit) error, take Emit) error {
	var takeErr error
	err := read(func(b *row.Batch) error {
		takeErr = take(b)
		return takeErr
	})
	if takeErr != nil {
		return takeErr
	}
	return Reading(err)
}
