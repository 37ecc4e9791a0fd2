package mirror

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"freshet/internal/cut"
	"freshet/internal/mirror/wait"
	"freshet/internal/segment"
	"freshet/internal/source"
)

// cutter finds the cuts in the log. A cut lies before the first transaction at
// or after its time, or on a quiet source at the first probe, and a segment ends there.
// So it is stored with the position, and is the same for all tables whenever they get to it.
type cutter struct {
	schedule *cut.Schedule // nil without cuts
	// nextCut is the time of the next, by the source's clock.
	nextCut atomic.Pointer[time.Time]
	// beforeCut is a point that the log had passed before then. Only rolls use it.
	beforeCut source.Point
	// surveyedCut is the name of the newest before the last survey. Only surveys use it.
	surveyedCut string
}

// startCutting is called before the log is read from a position. continued is set if that is the stored one.
func (s *session) startCutting(ctx context.Context, from source.Position, continued bool) (err error) {
	if s.Cut.Schedule != "" {
		if s.schedule, err = s.Cut.Parse(); err != nil {
			return err
		}
	}
	if continued {
		s.beforeCut = from.Point
	}
	last, _ := s.journal.Newest()
	cuts := last.Cuts
	if s.schedule == nil {
		cuts = segment.Cuts{Last: cuts.Last}
	} else if cuts.After.IsZero() {
		// Later than all that is stored, however the clock was read.
		cuts.After = s.sourceNow()
	}
	if s.schedule != nil {
		s.nextCut.Store(new(s.schedule.Next(cuts.After)))
	}
	if cuts.After.Equal(last.Cuts.After) {
		return nil
	}
	return s.journal.Commit(ctx, nil, func(f *segment.Footer) { f.Cuts = cuts })
}

// cutsBy reports that a cut is due by a time of the source's.
func (s *session) cutsBy(at time.Time) bool {
	next := s.nextCut.Load()
	return next != nil && !next.IsZero() && !at.Before(*next)
}

// keepCutting probes the log as each cut falls due, in case no transaction comes.
func (s *session) keepCutting(ctx context.Context) error {
	for s.schedule != nil {
		due := s.schedule.Next(s.sourceNow())
		for now := s.sourceNow(); due.IsZero() || now.Before(due); now = s.sourceNow() {
			// In steps, as a clock may be set meanwhile.
			if err := wait.Sleep(ctx, min(due.Sub(now).Abs(), time.Second)); err != nil {
				return err
			}
		}
		point, err := s.sync(ctx)
		if err != nil {
			return err
		}
		s.recorder.want(point)
	}
	return nil
}

// noteCuts adds to a footer the cuts at which its segment ends. passed holds the
// probes that it has passed, and coming is the time of the next transaction, if that is known.
func (s *session) noteCuts(f *segment.Footer, sealed sealed, passed []probe, coming time.Time) (news bool) {
	if s.schedule == nil {
		return false
	}
	next, c := *s.nextCut.Load(), &f.Cuts
	s.beforeCut = max(s.beforeCut, sealed.latestEnd)
	var probed time.Time
	for _, p := range passed {
		if probed = wait.Later(probed, p.complete().Add(p.ahead)); p.answered.Add(p.ahead).Before(next) {
			s.beforeCut = max(s.beforeCut, p.point)
		}
	}
	c.After, c.Open = wait.Later(wait.Later(c.After, sealed.latest), wait.Later(probed, coming)).UTC(), slices.Clone(c.Open)
	for ; !next.IsZero() && !next.After(c.After); next = s.schedule.Next(next) {
		// Under another zone or schedule a name may come again, which must keep its one meaning.
		if name := s.schedule.Name(next); name > c.Last {
			c.Last = name
			c.Open = append(c.Open[max(len(c.Open)+1-s.Cut.Keep, 0):],
				segment.Cut{Name: name, Time: next, Segment: f.Number, Point: sealed.position.Point, Before: s.beforeCut})
		}
	}
	s.nextCut.Store(&next)
	for i, open := range c.Open {
		// A replica that has come past the cut may stay behind for good.
		beyond := func(p probe) bool { return p.point >= open.Point && !p.asked.Add(p.ahead).Before(open.Time) }
		if open.Sure == 0 && (!probed.Before(open.Time) || slices.ContainsFunc(passed, beyond)) {
			c.Open[i].Sure, news = f.Number, true
		}
	}
	return news
}
