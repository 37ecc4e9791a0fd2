package journal

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"freshet/internal/mirror/wait"
	"freshet/internal/segment"
)

const (
	recentFooters = 64
	// leastWeight is what the smallest segment counts for, so that the backlog's size bounds its files too.
	leastWeight = 64 << 10
)

// hold keeps segments for the feed. It is apart from the stored floor, so that
// a backlog slows neither a start nor a reader of the target. It need not be
// stored: a session begins by holding every segment that there is.
type hold struct {
	// from is the oldest segment that the feed needs, and kept the oldest that it can still have.
	from, kept uint64
	recent     []segment.Footer
}

func (h *hold) remember(f segment.Footer) {
	if h != nil {
		h.recent = append(h.recent[max(len(h.recent)+1-recentFooters, 0):], f)
	}
}

// giveUp returns how far below bound the feed lets segments go.
func (h *hold) giveUp(bound uint64) uint64 {
	if h == nil {
		return bound
	}
	h.kept = max(h.kept, min(h.from, bound))
	return min(h.kept, bound)
}

// HoldAll keeps every segment that there is, until HoldFrom. Those below a gap are
// of no use: a killed writer was removing them, or a deposed one has taken a free number.
func (j *Journal) HoldAll(ctx context.Context) error {
	numbers, err := segment.Series.Numbers(ctx, j.store)
	if err != nil {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.hold = &hold{kept: j.last.Floor}
	for _, n := range slices.Backward(numbers) {
		if n+1 == j.hold.kept {
			j.hold.kept = n
		}
	}
	return nil
}

// HoldFrom lets the segments below n go.
func (j *Journal) HoldFrom(n uint64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.hold.from = n
}

// HoldAlso extends the hold back to n, unless that is too late.
func (j *Journal) HoldAlso(n uint64) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.hold.from = min(j.hold.from, n)
	return n >= j.hold.kept
}

// OldestHeld returns the oldest segment that the feed can still have.
func (j *Journal) OldestHeld() uint64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.hold.kept
}

// Footer returns that of a held segment, with its entries.
func (j *Journal) Footer(ctx context.Context, n uint64) (*segment.Footer, error) {
	j.mu.Lock()
	recent := j.hold.recent
	j.mu.Unlock()
	if len(recent) > 0 && n >= recent[0].Number {
		return &recent[n-recent[0].Number], nil
	}
	return segment.ReadFooter(ctx, j.store, n)
}

// KeepWithin gives up the oldest segments whenever those that only the feed needs exceed a size.
func (j *Journal) KeepWithin(ctx context.Context, limit int64) error {
	var weights []int64 // of the segments from first on
	var first uint64
	var total int64
	for {
		if err := wait.Sleep(ctx, time.Second); err != nil {
			return err
		}
		last, _ := j.Newest()
		kept := j.OldestHeld()
		for ; len(weights) > 0 && first < kept; first, weights = first+1, weights[1:] {
			total -= weights[0]
		}
		for first = max(first, kept); first+uint64(len(weights)) < last.Floor && j.feedLags(); {
			weight, err := j.weigh(ctx, first+uint64(len(weights)))
			if err != nil {
				return err
			}
			weights, total = append(weights, weight), total+weight
		}
		for ; total > limit && len(weights) > 0; first, weights = first+1, weights[1:] {
			total -= weights[0]
		}
		j.mu.Lock()
		j.hold.kept = max(j.hold.kept, first)
		j.mu.Unlock()
	}
}

// feedLags reports that the feed needs segments that the tables do not.
func (j *Journal) feedLags() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.hold.from < j.last.Floor
}

func (j *Journal) weigh(ctx context.Context, n uint64) (int64, error) {
	file, err := j.store.OpenRecord(ctx, segment.Series.Path(n))
	if errors.Is(err, fs.ErrNotExist) { // the feed has passed it meanwhile
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer file.Close()
	return max(file.Size(), leastWeight), nil
}
