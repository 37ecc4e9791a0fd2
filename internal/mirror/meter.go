package mirror

import (
	"context"
	"time"

	"freshet/internal/segment"
)

// A reading is what the source last said of its clock and its log.
type reading struct {
	clock    segment.Clock
	retained *int64
	purge    time.Time

	// The log's growth, in bytes a second, and what it is next measured from.
	growth float64
	taken  time.Time
	point  uint64
}

const (
	// growthWindow is about the time over which the log's growth is averaged.
	growthWindow = 10 * time.Minute
	// A purge that is further off than purgeHorizon counts as none.
	purgeHorizon = 10 * 365 * 24 * time.Hour
)

func (s *session) sourceNow() time.Time { return time.Now().Add(s.meter.Load().clock.Ahead).UTC() }

// measure reads the source's gauge, if it has one.
func (s *session) measure(ctx context.Context) error {
	gauge, r := s.source.Gauge, *s.meter.Load()
	if gauge == nil {
		return nil
	}
	asked := time.Now()
	theirs, err := gauge.Clock(ctx)
	if err != nil {
		return err
	}
	// The clock was read at some moment of the call, so any difference in this range may be true.
	r.clock.Ahead = min(max(r.clock.Ahead, time.Until(theirs)), theirs.Sub(asked))
	s.measureLog(ctx, &r)
	s.meter.Store(&r)
	return nil
}

// behind returns how far the source is behind its primary, or the last figure if it gives none.
func (s *session) behind(ctx context.Context) time.Duration {
	if gauge := s.source.Gauge; gauge != nil {
		if behind, err := gauge.Behind(ctx); err == nil {
			return behind
		}
	}
	return s.probes.newest().behind
}

// measureLog keeps the last figures if the source gives none: they are no reason to hold up rows.
func (s *session) measureLog(ctx context.Context, r *reading) {
	last, _ := s.journal.Newest()
	if last.Position == nil {
		return
	}
	held, err := s.source.Gauge.Retention(ctx, last.Writer.Target, last.Position.Point)
	if held == nil || err != nil {
		return
	}
	now, point := time.Now().UTC(), uint64(s.probes.newest().point)
	if elapsed := now.Sub(r.taken); r.point != 0 && point >= r.point {
		rate, weight := float64(point-r.point)/elapsed.Seconds(), min(elapsed.Seconds()/growthWindow.Seconds(), 1)
		if r.growth == 0 {
			weight = 1
		}
		r.growth += weight * (rate - r.growth)
	}
	r.taken, r.point, r.retained, r.purge = now, point, &held.Bytes, time.Time{}
	if held.Age > 0 {
		r.purge = last.Complete.Add(held.Age)
	}
	if held.Room != nil && r.growth > 0 {
		left := float64(max(*held.Room, 0)) / r.growth
		if left < purgeHorizon.Seconds() && (r.purge.IsZero() || left < r.purge.Sub(now).Seconds()) {
			r.purge = now.Add(time.Duration(left * float64(time.Second)))
		}
	}
}
