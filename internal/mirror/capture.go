package mirror

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"freshet/cdc"
	"freshet/internal/mirror/wait"
	"freshet/internal/segment"
	"freshet/internal/source"
	"freshet/internal/table"
	"freshet/internal/target"
)

// capture is the session's hold on the log.
type capture struct {
	recorder *recorder
	probes   probes
	meter    atomic.Pointer[reading]
	// rolling is held from sealing a segment until it is committed. It guards
	// unrolled, a failure after which changes are lost and no position may be stored.
	rolling  sync.Mutex
	unrolled error
	beat     chan struct{}
}

// openLog finds where to read from. If the log does not continue the stored
// position, it breaks the streams, and their tables are copied again.
func (s *session) openLog(ctx context.Context, manifests []*table.Manifest) (source.Position, error) {
	last, _ := s.journal.Newest()
	if last.Position != nil {
		from, err := s.log.Open(ctx, *last.Position)
		switch {
		case err == nil && from.Timeline == last.Position.Timeline:
			return from, nil
		case err == nil:
			s.Log.Info("following the source to another server")
			compares := func(st *table.Stream) bool { return st.After != 0 || st.From != 0 }
			return from, s.breakStreams(ctx, manifests, compares, "the source failed over during its copy", &from)
		case !errors.Is(err, cdc.ErrLost):
			return from, err
		}
		s.Log.Warn("the log is lost; every table needs a new copy", "cause", err.Error())
		if err := s.breakStreams(ctx, manifests, func(*table.Stream) bool { return true }, err.Error(), nil); err != nil {
			return from, err
		}
	}
	from, err := s.log.Reset(ctx)
	if err != nil {
		return from, err
	}
	return from, s.journal.Commit(ctx, nil, func(f *segment.Footer) { f.Position = &from })
}

// breakStreams ends some streams and moves the position, in one segment.
func (s *session) breakStreams(ctx context.Context, manifests []*table.Manifest, which func(*table.Stream) bool, reason string, to *source.Position) error {
	draft, err := segment.NewDraft(ctx, s.store)
	if err != nil {
		return err
	}
	last, _ := s.journal.Newest()
	at := segment.Transaction{Point: last.Position.Point, Time: last.Complete.UnixMicro()}
	for _, m := range manifests {
		if m.Stream != nil && which(m.Stream) {
			draft.Note(m.Stream.ID, at, source.Event{Kind: source.Broken, Reason: reason})
		}
	}
	return s.journal.Commit(ctx, draft, func(f *segment.Footer) { f.Position = to })
}

// startReading opens the log, and has it read from then on. It sets the goal.
func (s *session) startReading(ctx context.Context, manifests []*table.Manifest) error {
	for _, m := range manifests {
		if err := s.askToReshape(ctx, m); err != nil {
			return err
		}
	}
	stored, _ := s.journal.Newest()
	from, err := s.openLog(ctx, manifests)
	if err != nil {
		return err
	}
	for _, f := range s.followers {
		if err := f.rejoin(ctx); err != nil {
			return err
		}
	}
	if err := s.measure(ctx); err != nil {
		return err
	}
	continued := stored.Position != nil && stored.Position.Timeline == from.Timeline && stored.Position.Point == from.Point
	if err := s.startCutting(ctx, from, continued); err != nil {
		return err
	}
	s.recorder = newRecorder(uninterrupted(ctx), s.store, from, int(s.Memory/16))
	s.recorder.changes, s.recorder.admit = &s.Monitor.changes, func(commit time.Time) (bool, error) { return s.admit(ctx, commit) }
	s.tasks.Go(func() error {
		return fmt.Errorf("read the log: %w", s.log.Read(ctx, from, &s.streams, s.recorder))
	})
	if s.goal, err = s.sync(ctx); err != nil || s.recorder.read.Load() < uint64(s.goal) {
		return err
	}
	// No one will wait for the goal, so the cuts up to now must be stored first.
	return s.roll(ctx, time.Time{})
}

// sync asks the source where its log ends.
func (s *session) sync(ctx context.Context) (source.Point, error) {
	asked := time.Now()
	behind := s.behind(ctx)
	point, err := s.log.Sync(ctx)
	if err == nil {
		s.probes.add(probe{asked, time.Now(), s.meter.Load().clock.Ahead, behind, point})
	}
	return point, err
}

// keepBeating shows standbys that we are alive, and lets the source discard a
// log that holds nothing for us.
func (s *session) keepBeating(ctx context.Context) error {
	const patience = time.Second
	for {
		if err := wait.Sleep(ctx, target.Heartbeat-patience); err != nil {
			return err
		}
		if err := s.feel(ctx); err != nil {
			return err
		}
		_, committed := s.journal.Newest()
		wait.Signal(s.beat)
		select {
		case <-committed:
		case <-time.After(patience):
			// The open segment is in the middle of a long transaction.
			if err := s.commit(ctx, nil, 0, func(*segment.Footer) {}); err != nil {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// feel checks that the source is there, and that the lock is still ours.
func (s *session) feel(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, target.Silence/2)
	defer cancel()
	if err := s.lock.Check(ctx); err != nil {
		return fmt.Errorf("check the writer's lock on the source: %w", err)
	}
	if _, err := s.sync(ctx); err != nil {
		return err
	}
	return s.measure(ctx)
}

// await returns once the log is stored up to p, or the stream is broken.
func (s *session) await(ctx context.Context, stream uint64, p source.Point) error {
	for {
		last, committed := s.journal.Newest()
		if last.Position.Point >= p || stream != 0 && s.journal.Broken(stream) {
			return nil
		}
		s.recorder.want(p)
		select {
		case <-committed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
