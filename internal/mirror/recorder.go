package mirror

import (
	"context"
	"sync/atomic"
	"time"

	"freshet/cdc"
	"freshet/internal/mirror/wait"
	"freshet/internal/row"
	"freshet/internal/segment"
	"freshet/internal/source"
	"freshet/internal/store"
)

// recorder writes the log to the open segment. It is a cdc.Recorder.
type recorder struct {
	ctx    context.Context // the session's; the log's calls carry none
	store  store.Writer
	budget int
	// admit is told a transaction's time before it begins, and says whether that can be believed.
	admit   func(time.Time) (bool, error)
	changes *atomic.Int64

	// turn is held from Begin to Commit, and by whoever seals the segment, so
	// that a segment ends between transactions. It guards the fields below.
	turn     chan struct{}
	draft    *segment.Draft
	buffers  map[uint64]*buffer
	held     int // the most bytes that each buffer has had, summed
	current  segment.Transaction
	serial   uint64 // of the current transaction
	position source.Position
	resume   func() string
	// latest is the time of the last commit that had one, and latestEnd its end.
	latest    time.Time
	latestEnd source.Point
	timed     bool // the current transaction
	dirty     bool

	// read is position.Point, and wanted, if not 0, a point for which someone waits.
	read, wanted atomic.Uint64
	// due is signalled when the segment gets its first change, or reaches wanted.
	due chan struct{}
}

// buffer is a stream's changes that are not yet in the segment.
type buffer struct {
	*segment.Block
	rowBytes    int // the least that a row takes
	bytes, most int
	serial      uint64
}

func newRecorder(ctx context.Context, w store.Writer, from source.Position, budget int) *recorder {
	r := &recorder{
		ctx: ctx, store: w, budget: budget, position: from,
		turn: make(chan struct{}, 1), due: make(chan struct{}, 1), buffers: map[uint64]*buffer{},
	}
	r.read.Store(uint64(from.Point))
	return r
}

func (r *recorder) take(ctx context.Context) error {
	select {
	case r.turn <- struct{}{}:
		return nil
	default:
	}
	select {
	case r.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (r *recorder) Begin(t cdc.Transaction) error {
	timed, err := r.admit(t.Time)
	if err != nil {
		return err
	}
	if err := r.take(r.ctx); err != nil {
		return err
	}
	if r.timed = timed; timed {
		r.latest = t.Time
	} else if t.Time.IsZero() {
		t.Time = time.Now()
	}
	r.current, r.serial = segment.Transaction{Point: t.Point, Time: t.Time.UnixMicro(), ID: t.ID}, r.serial+1
	return nil
}

func (r *recorder) Changes(s *cdc.Stream, size int) (*row.Changes, error) {
	if r.held > r.budget {
		if err := r.flushAll(); err != nil {
			return nil, err
		}
		clear(r.buffers)
		r.held = 0
	}
	b := r.buffers[s.ID]
	if b == nil {
		b = newBuffer(s.Table.Schema.Columns)
		r.buffers[s.ID] = b
	}
	// NULLs take no room in the log, but their full width here.
	if b.bytes = max(b.bytes, b.Len()*b.rowBytes); b.bytes >= row.BatchBytes {
		if err := r.flush(s.ID, b); err != nil {
			return nil, err
		}
	}
	if b.bytes += size; b.bytes > b.most {
		r.held, b.most = r.held+b.bytes-b.most, b.bytes
	}
	if b.serial != r.serial {
		r.current.Start, b.serial = b.Len(), r.serial
		b.Transactions = append(b.Transactions, r.current)
	}
	r.soil()
	return b.Changes, nil
}

func newBuffer(columns []row.Column) *buffer {
	b := &buffer{Block: segment.NewBlock(columns)}
	for _, c := range columns {
		b.rowBytes += 1 + max(c.Type.Width(), 4)
	}
	return b
}

func (r *recorder) Note(s *cdc.Stream, e source.Event) error {
	if b := r.buffers[s.ID]; b != nil {
		if err := r.flush(s.ID, b); err != nil {
			return err
		}
		delete(r.buffers, s.ID)
	}
	if err := r.open(); err != nil {
		return err
	}
	if r.draft.Note(s.ID, r.current, e); e.Kind == source.Altered {
		s.Table = e.Table
	}
	r.soil()
	return nil
}

func (r *recorder) Commit(end source.Point, resume func() string) error {
	if r.position.Point, r.resume = end, resume; r.timed {
		r.latestEnd = end
	}
	r.read.Store(uint64(end))
	<-r.turn
	if r.awaited() {
		wait.Signal(r.due)
	}
	return nil
}

func (r *recorder) soil() {
	if !r.dirty {
		r.dirty = true
		wait.Signal(r.due)
	}
}

// want asks for a segment as soon as the log has been read up to p.
func (r *recorder) want(p source.Point) {
	for old := r.wanted.Load(); old == 0 || old > uint64(p); old = r.wanted.Load() {
		r.wanted.CompareAndSwap(old, uint64(p))
	}
	if r.awaited() {
		wait.Signal(r.due)
	}
}

func (r *recorder) awaited() bool {
	wanted := r.wanted.Load()
	return wanted != 0 && r.read.Load() >= wanted
}

func (r *recorder) open() (err error) {
	if r.draft == nil {
		r.draft, err = segment.NewDraft(r.ctx, r.store)
	}
	return err
}

func (r *recorder) flush(stream uint64, b *buffer) error {
	defer b.Reset()
	if b.bytes, b.serial = 0, 0; b.Len() == 0 {
		return nil
	}
	if err := r.open(); err != nil {
		return err
	}
	r.changes.Add(int64(b.Len()))
	return r.draft.Add(stream, b.Block)
}

func (r *recorder) flushAll() error {
	for stream, b := range r.buffers {
		if err := r.flush(stream, b); err != nil {
			return err
		}
	}
	return nil
}

// sealed is a segment that is ready to commit.
type sealed struct {
	draft     *segment.Draft // nil if the log only moved on
	position  source.Position
	latest    time.Time
	latestEnd source.Point
}

// seal ends the open segment after the transaction that is being read.
func (r *recorder) seal(ctx context.Context) (sealed, error) {
	if err := r.take(ctx); err != nil {
		return sealed{}, err
	}
	if err := r.flushAll(); err != nil {
		return sealed{}, err // and keep the turn: with changes lost, nothing more may be recorded
	}
	if r.resume != nil {
		r.position.Resume = r.resume()
	}
	s := sealed{r.draft, r.position, r.latest, r.latestEnd}
	r.draft, r.dirty = nil, false
	r.wanted.Store(0) // those who still wait ask again after the commit
	<-r.turn
	return s, nil
}
