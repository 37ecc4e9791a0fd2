package mirror

import (
	"context"
	"time"

	"freshet/internal/mirror/wait"
	"freshet/internal/table"
	"freshet/merge"
)

// sorting is the sort of an Iceberg table's copy, which goes on beside the table's commits.
type sorting struct {
	stop context.CancelFunc
	// done is closed once sorted and err are set.
	done   chan struct{}
	sorted *merge.Sorted
	err    error
}

func (s *sorting) finished() bool { return s != nil && wait.Closed(s.done) }

// sortsAside reports that merges are to leave g's unsorted files to a sorting. A run with Once would not see its end.
func (f *follower) sortsAside(g *table.Generation) bool { return !f.Once && f.engine.WantsSort(g) }

// tendSorting starts a sorting if the table needs one, and ends one that it no longer needs.
func (f *follower) tendSorting(ctx context.Context) {
	if f.m.State != table.Streaming || !f.sortsAside(f.m.Published) {
		f.endSorting()
	} else if f.sorting == nil {
		f.sorting = f.startSorting(ctx, f.m.Published)
	}
}

func (f *follower) startSorting(ctx context.Context, g *table.Generation) *sorting {
	needed, stop := context.WithCancel(ctx)
	s := &sorting{stop: stop, done: make(chan struct{})}
	f.tasks.Go(func() error {
		began := time.Now()
		s.sorted, s.err = f.sorter.Sort(needed, g)
		if close(s.done); s.err == nil {
			f.logger.Info("sorted the copy by key", "took", time.Since(began).Round(time.Millisecond))
		}
		wait.Signal(f.wake)
		<-needed.Done()
		_ = f.store.Remove(ctx, s.sorted.Folder) // or it goes with the desk
		return nil
	})
	return s
}

func (f *follower) endSorting() {
	if f.sorting != nil {
		f.sorting.stop()
		f.sorting = nil
	}
}

// adoptSorted puts the files of a finished sorting into the table.
func (s *succession) adoptSorted(ctx context.Context) error {
	if !s.sorting.finished() {
		return nil
	}
	defer s.endSorting()
	if s.sorting.err != nil {
		return s.sorting.err
	}
	return s.step(ctx, s.latest.Table, merge.Job{Base: s.latest}, func(job merge.Job) (*table.Generation, error) {
		return s.engine.Adopt(ctx, job, s.sorting.sorted)
	})
}
