package mirror

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"freshet/cdc"
	"freshet/internal/connect"
	"freshet/internal/fault"
	"freshet/internal/mirror/announce"
	"freshet/internal/mirror/feed"
	"freshet/internal/mirror/journal"
	"freshet/internal/row"
	"freshet/internal/segment"
	"freshet/internal/shape"
	"freshet/internal/source"
	"freshet/internal/store"
	"freshet/internal/table"
	"freshet/internal/target"
	"freshet/merge"
	"freshet/sink/folder"
	"freshet/snapshot"
)

// session is a writer at work: what its followers share.
type session struct {
	Config
	*term
	capture
	cutter
	feed      *feed.Feed
	announcer *announce.Announcer // nil without Hive
	source    *connect.Source
	shaper    *shape.Shaper
	log       cdc.Log
	streams   cdc.Streams
	journal   *journal.Journal
	rounds    *rounds
	engine    *merge.Engine
	sorter    *merge.Engine // for sortings, which must not hold up the merges
	sink      sink
	pace      func(context.Context, *row.Batch) error
	serial    atomic.Uint64
	// goal is where the log ended when the session began.
	goal source.Point
	// questions and chores bound the small jobs, on the source and on the target, that thousands of tables may have at once.
	questions, chores limit
	// turns bounds how often they publish, and with that the calls to the store and the files that it retains.
	turns *rate.Limiter

	tasks *errgroup.Group
	// resumed is called once the source and the target have both answered.
	resumed func()

	mu        sync.Mutex
	followers map[row.Name]*follower
	listings  map[row.Name]source.Listing
	listed    time.Time // when listings was asked for
	left      Unmirrored

	// listsBegun counts the calls of list, and listNumber says which of them gave listings.
	listsBegun, listNumber atomic.Uint64
}

const (
	maxQuestions = 4
	maxChores    = 16
	// maxTurns is how many tables may publish in one --every interval.
	maxTurns = 200
)

// errDone ends the tasks of a session with Once.
var errDone = errors.New("done")

func newSession(winner *contender, t *term) *session {
	c, src := winner.Config, winner.source
	s := &session{
		Config: c, term: t, source: src, shaper: winner.shaper, log: src.Log(t.footer.Writer.Target), journal: journal.New(t.store, t.footer),
		rounds: newRounds(src.Snapshots(c.Readers()), c.Readers()), pace: snapshot.Limit(c.MaxReadRate),
		questions: newLimit(maxQuestions), chores: newLimit(maxChores),
		turns: rate.NewLimiter(rate.Every(c.Every/maxTurns), maxTurns), followers: map[row.Name]*follower{},
	}
	s.beat = make(chan struct{}, 1)
	s.meter.Store(&reading{clock: segment.Clock{Polled: len(c.Poll.Column) > 0}})
	s.streams.Befores = c.Feed.Brokers != nil
	s.feed = feed.New(feed.Config{Writer: s.asWriter(), Settings: c.Feed, Storage: c.Storage, Read: s.rounds.read, Pace: s.pace})
	s.engine = merge.NewEngine(t.store, path.Join(t.desk, "spill"), s.fileName, c.Memory/2)
	s.sorter = merge.NewEngine(t.store, path.Join(t.desk, "sort"), s.fileName, c.Memory/4)
	return s
}

func (s *session) newSink(ctx context.Context) (sink, error) {
	if s.Storage == table.Iceberg {
		return s.newIcebergSink(ctx)
	}
	plain := &folder.Sink{Store: s.store, Storage: s.Storage, Epoch: s.footer.Number, Name: s.fileName, Every: s.Every}
	if s.Storage != table.None {
		plain.Retain = s.Retain
	}
	if s.Renderer != nil {
		return s.newRenderedSink(plain), nil
	}
	return plain, nil
}

func (s *session) stamp(prefix string) string {
	return table.Stamp(prefix, s.footer.Number, s.serial.Add(1))
}

func (s *session) fileName() string { return s.stamp(table.FilePrefix) }

// serve runs the session until ctx ends, something fails, or a run with Once is done.
func (s *session) serve(ctx context.Context) error {
	defer s.rounds.close()
	defer s.closeSpark(ctx)
	var taskCtx context.Context
	s.tasks, taskCtx = errgroup.WithContext(ctx)
	taskCtx, release := withGrace(taskCtx)
	defer release()
	s.tasks.Go(func() error { return s.start(taskCtx) })
	err := s.tasks.Wait()
	if !errors.Is(err, errDone) {
		if ctx.Err() != nil {
			_ = s.leave(ctx) // the next writer starts as well without it
		} else if !errors.Is(err, store.ErrFenced) {
			s.confess(ctx, err)
		}
		return err
	}
	if err := s.leave(ctx); err != nil || s.left == nil {
		return err
	}
	slices.SortFunc(s.left, func(a, b *fault.Fault) int { return strings.Compare(a.Cause, b.Cause) })
	return s.left
}

// start recovers the stored state and starts the session's tasks.
func (s *session) start(ctx context.Context) error {
	// Loading may take long, so the heartbeat starts first. No stream has the id
	// 0; its entry keeps every segment until the journal knows which are needed.
	s.journal.Open(0, []segment.Entry{{Segment: s.footer.Floor}}, nil)
	s.tasks.Go(func() error { return s.keepBeating(ctx) })
	state, err := target.LoadFrom(ctx, s.store, s.footer)
	if err != nil {
		return err
	}
	if s.sink, err = s.newSink(ctx); err != nil {
		return err
	}
	if s.announcer, err = s.newAnnouncer(ctx); err != nil {
		return err
	}
	for _, m := range state.Tables {
		s.followers[m.Name] = s.newFollower(m, state.Unapplied(m))
	}
	if err := s.feed.Hold(ctx); err != nil {
		return err
	}
	s.journal.Close(0)
	if err := s.startReading(ctx, state.Tables); err != nil {
		return err
	}
	s.resumed()
	s.tasks.Go(func() error { return s.keepCutting(ctx) })
	s.tasks.Go(func() error { return s.keepRolling(ctx) })
	s.tasks.Go(func() error { return s.journal.KeepTidy(ctx) })
	if err := s.survey(ctx); err != nil {
		return err
	}
	s.Monitor.write(s)
	s.startFeeding(ctx)
	if !s.Once {
		return s.keepSurveying(ctx)
	}
	return cmp.Or(s.awaitGoal(ctx), errDone)
}

// awaitGoal returns when a run with Once has brought every table and outlet as far as it can.
func (s *session) awaitGoal(ctx context.Context) error {
	for _, f := range s.followers {
		for _, done := range []chan struct{}{f.finished, f.announced} {
			select {
			case <-done:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	if err := s.await(ctx, 0, s.goal); err != nil {
		return err
	}
	left, err := s.feed.Finish(ctx)
	s.left = append(s.left, left...)
	return err
}

// leave tells readers and standbys that no one is writing, and collects what it can.
func (s *session) leave(ctx context.Context) error {
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), exitTimeout)
		defer cancel()
	}
	// The segment before the last always stays: let it be an empty one.
	for empty := false; !empty; {
		former, _ := s.journal.Newest()
		empty = former.Last || !former.Changed.Equal(former.Written)
		if err := s.commit(ctx, nil, 0, func(f *segment.Footer) { f.Last = true }); err != nil {
			return err
		}
	}
	return s.journal.Collect(ctx)
}

// A limit bounds how many jobs run at once.
type limit struct{ room *semaphore.Weighted }

func newLimit(jobs int64) limit { return limit{semaphore.NewWeighted(jobs)} }

// do runs a job when there is room for it.
func (l limit) do(ctx context.Context, job func() error) error {
	if err := l.room.Acquire(ctx, 1); err != nil {
		return err
	}
	defer l.room.Release(1)
	return job()
}
