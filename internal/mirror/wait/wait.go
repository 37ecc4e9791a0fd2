// Package wait has the ways in which the service waits: for a time, for a signal, and for a failure to pass.
package wait

import (
	"context"
	"time"
)

const (
	// Patience is how long a run with Once goes on trying before it gives up.
	Patience = 30 * time.Second
	// LongestPause is the most that a table which keeps failing waits for its next try.
	LongestPause = 10 * time.Second
)

// Backoff gives pauses that double.
type Backoff struct {
	last time.Duration
	// Total is the sum of the pauses so far.
	Total time.Duration
}

// Next returns the next pause, which is at most limit.
func (b *Backoff) Next(limit time.Duration) time.Duration {
	b.last = min(max(2*b.last, 100*time.Millisecond), limit)
	b.Total += b.last
	return b.last
}

// Sleep returns after d, or with an error once ctx has ended.
func Sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return ctx.Err()
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Signal wakes whoever waits on a channel of capacity 1, now or next.
func Signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Closed reports whether a channel that is never sent to has been closed.
func Closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// Later returns the later of two times.
func Later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
