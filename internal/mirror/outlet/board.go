package outlet

import (
	"sync"
	"time"

	"freshet/internal/table"
)

// Board is where a follower posts its manifests for the session's other
// goroutines, and where they keep it from removing the files that they use.
type Board struct {
	mu       sync.Mutex
	manifest *table.Manifest
	changed  chan struct{}
	pins     map[*time.Time]bool
}

// Post tells of a manifest that has been committed.
func (b *Board) Post(m *table.Manifest) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.changed != nil {
		close(b.changed)
	}
	b.manifest, b.changed = new(*m), make(chan struct{})
}

// Latest returns the committed manifest, which must not be changed, and a
// channel that is closed when there is another.
func (b *Board) Latest() (*table.Manifest, <-chan struct{}) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.manifest, b.changed
}

// Pin keeps whatever is retired after a time. With a generation's Published
// time that is its files, and with the zero time everything. Pin first and
// call Latest afterwards, or what it returns may be gone already.
func (b *Board) Pin(since time.Time) (release func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.pins == nil {
		b.pins = map[*time.Time]bool{}
	}
	b.pins[&since] = true
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.pins, &since)
	}
}

// Pinned returns the earliest pin, or now if there is none.
func (b *Board) Pinned() time.Time {
	b.mu.Lock()
	defer b.mu.Unlock()
	earliest := time.Now()
	for since := range b.pins {
		if since.Before(earliest) {
			earliest = *since
		}
	}
	return earliest
}
