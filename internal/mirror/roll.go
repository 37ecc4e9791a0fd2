package mirror

import (
	"context"
	"time"

	"freshet/internal/mirror/wait"
	"freshet/internal/segment"
)

// crowdedSegments is the number of waiting segments at which rolls slow to half their pace.
const crowdedSegments = 256

// keepRolling commits the open segment whenever that is due.
func (s *session) keepRolling(ctx context.Context) error {
	var rolled time.Time
	for {
		select {
		case <-s.recorder.due:
		case <-s.beat:
			s.awaitProbe(ctx)
		case <-ctx.Done():
			return ctx.Err()
		}
		for left := s.rollAfter() - time.Since(rolled); left > 0 && !s.recorder.awaited(); left = s.rollAfter() - time.Since(rolled) {
			select {
			case <-s.recorder.due:
			case <-time.After(left):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		rolled = time.Now()
		if err := s.roll(ctx, time.Time{}); err != nil {
			return err
		}
	}
}

// rollAfter returns the time between segments. It grows while they pile up, as
// behind a long copy, which keeps their number in check.
func (s *session) rollAfter() time.Duration {
	last, _ := s.journal.Newest()
	stretched := s.Roll + s.Roll*time.Duration(last.Number-last.Floor)/crowdedSegments
	return min(stretched, max(s.Roll, s.Every))
}

// awaitProbe gives the reader a moment to pass the last probe, so that one segment can say so.
func (s *session) awaitProbe(ctx context.Context) {
	for pause := time.Millisecond; pause < 200*time.Millisecond && s.recorder.read.Load() < uint64(s.probes.newest().point); pause *= 2 {
		_ = wait.Sleep(ctx, pause)
	}
}

// admit ends the segment if a cut comes before a transaction. It does not believe
// a time that has yet to come, which MariaDB logs if a session sets its own.
func (s *session) admit(ctx context.Context, commit time.Time) (believed bool, err error) {
	if commit.IsZero() || time.Until(s.meter.Load().clock.Ours(commit)) > time.Second {
		return false, nil
	}
	if s.cutsBy(commit) {
		err = s.roll(ctx, commit)
	}
	return true, err
}

// roll commits the open segment. coming is the time of the next transaction, if that is known.
func (s *session) roll(ctx context.Context, coming time.Time) error {
	s.rolling.Lock()
	defer s.rolling.Unlock()
	if s.unrolled == nil {
		s.unrolled = s.sealAndCommit(ctx, coming)
	}
	return s.unrolled
}

func (s *session) sealAndCommit(ctx context.Context, coming time.Time) error {
	sealed, err := s.recorder.seal(ctx)
	if err != nil {
		return err
	}
	passed, cuts := s.probes.pass(sealed.position.Point), false
	err = s.commit(uninterrupted(ctx), sealed.draft, reportEvery, func(f *segment.Footer) {
		if f.Position = &sealed.position; !sealed.latest.IsZero() {
			f.Complete = wait.Later(f.Complete, f.Clock.Ours(sealed.latest))
		}
		for _, p := range passed {
			f.Probed = wait.Later(f.Probed, p.complete())
		}
		if f.Complete = wait.Later(f.Complete, f.Probed); f.Clock.Polled {
			f.Probed = f.Complete // each poll looks at the definitions
		}
		cuts = s.noteCuts(f, sealed, passed, coming)
	})
	if cuts {
		s.journal.WakeAll()
	}
	if err == nil {
		// Only now: the source may discard whatever we acknowledge.
		s.log.Acknowledge(sealed.position.Point)
	}
	return err
}
