package segment

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"

	"golang.org/x/sync/errgroup"

	"freshet/internal/fault"
	"freshet/internal/store"
)

const (
	cacheBytes       = 8 << 20
	maxCachedSegment = 1 << 20
	// footerReaders are for the thousands of segments that pile up behind a long copy or an outage.
	footerReaders = 8
)

// Newest returns the newest footer, or nil if the target has no segment.
func Newest(ctx context.Context, st store.Store) (*Footer, error) {
	var f *Footer
	err := Series.Newest(ctx, st, func(n uint64) (err error) {
		f, err = ReadFooter(ctx, st, n)
		return err
	})
	return f, err
}

// ReadFooter reads the footer of segment n.
func ReadFooter(ctx context.Context, st store.Store, n uint64) (*Footer, error) {
	file, err := st.OpenRecord(ctx, Series.Path(n))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return decodeFooter(file, n, st.URL(Series.Path(n)))
}

// Since returns the footers from newest's floor up to newest. A running writer
// may collect some meanwhile; the error is then fs.ErrNotExist as well as a fault.
func Since(ctx context.Context, st store.Store, newest *Footer) ([]*Footer, error) {
	footers := make([]*Footer, newest.Number-min(newest.Floor, newest.Number))
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(footerReaders)
	for i := range footers {
		reads.Go(func() (err error) {
			footers[i], err = ReadFooter(ctx, st, newest.Floor+uint64(i))
			return err
		})
	}
	switch err := reads.Wait(); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%w: %w", fault.New("a segment that is still needed is missing",
			"restore it, or mirror into an empty target"), err)
	case err != nil:
		return nil, err
	}
	return append(footers, newest), nil
}

// Reader reads blocks. It keeps the newest small segments in memory, so that a
// writer who is caught up never reads back what it wrote.
type Reader struct {
	store store.Store

	mu     sync.Mutex
	cached map[uint64][]byte
	order  []uint64
	size   int
}

// NewReader returns a reader of a target's segments.
func NewReader(st store.Store) *Reader { return &Reader{store: st, cached: map[uint64][]byte{}} }

// Keep caches a draft that was committed as segment n.
func (r *Reader) Keep(n uint64, d *Draft) {
	if len(d.kept) == 0 {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cached[n], r.order, r.size = d.kept, append(r.order, n), r.size+cap(d.kept)
	for r.size > cacheBytes {
		r.size -= cap(r.cached[r.order[0]])
		delete(r.cached, r.order[0])
		r.order = r.order[1:]
	}
}

// Read replaces b's rows with those of an entry, which has b's columns.
func (r *Reader) Read(ctx context.Context, e Entry, b *Block) error {
	stored := blocks{reader: r}
	defer stored.close()
	return stored.read(ctx, e, b)
}

func (r *Reader) open(ctx context.Context, n uint64) (store.File, error) {
	r.mu.Lock()
	data, ok := r.cached[n]
	r.mu.Unlock()
	if ok {
		return store.InMemory(data), nil
	}
	return r.store.OpenRecord(ctx, Series.Path(n))
}

// blocks reads one entry's block after another, keeping their segment open.
type blocks struct {
	reader *Reader
	number uint64
	file   store.File
}

func (s *blocks) read(ctx context.Context, e Entry, b *Block) error {
	if s.file == nil || s.number != e.Segment {
		s.close()
		file, err := s.reader.open(ctx, e.Segment)
		if err != nil {
			return err
		}
		s.number, s.file = e.Segment, file
	}
	if err := b.Decode(io.NewSectionReader(s.file, e.Offset, e.Size)); err != nil {
		return fmt.Errorf("segment %d: %w", e.Segment, err)
	}
	return ctx.Err()
}

func (s *blocks) close() {
	if s.file != nil {
		_ = s.file.Close()
		s.file = nil
	}
}
