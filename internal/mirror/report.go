package mirror

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"freshet/internal/fault"
	"freshet/internal/row"
	"freshet/internal/segment"
	"freshet/internal/table"
	"freshet/internal/target"
)

const (
	// reportEvery is how often a busy writer takes stock of all its tables.
	reportEvery = 500 * time.Millisecond
	// maxDelays is how many of an outlet's delays a report names one by one.
	maxDelays = 16
)

// outlets returns where the settings have tables appear. The first follows the manifests directly.
func (s Settings) outlets() []segment.Outlet {
	all := []segment.Outlet{segment.Files}
	if s.Storage == table.Iceberg && (s.Iceberg.Catalog != nil || s.Hive.Metastores != nil) {
		all[0] = segment.Catalog
	}
	for _, o := range []struct {
		outlet segment.Outlet
		used   bool
	}{
		{segment.Hive, s.announces()}, {segment.HiveLive, s.announces() && s.Hive.Live},
		{segment.HiveCuts, s.announces() && s.Cut.Schedule != ""}, {segment.Kafka, s.Feed.Brokers != nil},
	} {
		if o.used {
			all = append(all, o.outlet)
		}
	}
	return all
}

// watchOutlets starts a follower's gauge from what the former writer has reported.
func (f *follower) watchOutlets() {
	former, revised := f.footer.Report, f.m.Revised()
	f.gauge.Commit(revised)
	f.gauge.Watch(f.name, segment.Mirror, time.Time{})
	for _, outlet := range f.outlets() {
		var from time.Time
		if i := slices.IndexFunc(former.Delays, func(d segment.Delay) bool { return d.Outlet == outlet && d.Concerns(f.name) }); i >= 0 {
			from = former.Delays[i].From
		}
		switch {
		case revised.IsZero():
			from = time.Time{}
		case !slices.Contains(former.Outlets, outlet):
			from = revised
		case from.IsZero() && !revised.Before(former.Taken):
			from = former.Taken
		}
		f.gauge.Watch(f.name, outlet, from)
	}
}

// showing notes the outcome of a call that has the sink show the committed manifest.
func (f *follower) showing(err error) error {
	if err == nil {
		f.gauge.Show(f.outlets()[0], f.m.Revised())
	}
	f.gauge.Explain(f.outlets()[0], fault.Public(err))
	return err
}

// commit stores the next segment, with a report that is no older than age.
func (s *session) commit(ctx context.Context, d *segment.Draft, age time.Duration, amend func(*segment.Footer)) error {
	return s.journal.Commit(ctx, d, func(f *segment.Footer) {
		reading := s.meter.Load()
		if f.Clock = reading.clock; time.Since(f.Report.Taken).Abs() >= age {
			s.report(f)
			f.Report.Retained, f.Report.Purge, f.Report.Behind = reading.retained, reading.purge, s.probes.newest().behind
		}
		if d != nil {
			s.feed.Expect(f.Number)
		}
		amend(f)
	})
}

// report takes stock of the tables, once the session has them all.
func (s *session) report(f *segment.Footer) {
	r := segment.Report{Taken: time.Now().UTC(), Outlets: s.outlets()}
	var delays []segment.Delay
	var manifests []*table.Manifest
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.Listed = s.listed; r.Listed.IsZero() {
		return
	}
	unbegun := maps.Clone(s.listings)
	for name, follower := range s.followers {
		m, _ := follower.board.Latest()
		if m.Number > 0 && m.State != table.Dropped && m.State != table.Excluded {
			delete(unbegun, name)
		}
		delays, manifests = follower.gauge.Read(delays), append(manifests, m)
	}
	for name := range unbegun {
		d := segment.Delay{Outlet: segment.Mirror, Table: name, From: r.Taken}
		if i := slices.IndexFunc(f.Report.Delays, func(was segment.Delay) bool { return was.Unbegun() && was.Concerns(name) }); i >= 0 {
			d.From = f.Report.Delays[i].From
		}
		delays = append(delays, d)
	}
	r.Delays = abridge(s.feed.Delays(delays))
	f.Report = r
	f.Cuts.Open = slices.DeleteFunc(slices.Clone(f.Cuts.Open), func(c segment.Cut) bool {
		return c.Sure != 0 && !slices.ContainsFunc(manifests, func(m *table.Manifest) bool { return canCut(m, c) })
	})
}

// abridge keeps the worst delays of each outlet, and has one stand for its others.
func abridge(delays []segment.Delay) (kept []segment.Delay) {
	slices.SortFunc(delays, func(a, b segment.Delay) int {
		return cmp.Or(cmp.Compare(a.Outlet, b.Outlet), cmp.Compare(min(len(b.Cause), 1), min(len(a.Cause), 1)),
			a.From.Compare(b.From), cmp.Compare(a.Table.Table, b.Table.Table))
	})
	counts := map[segment.Outlet]int{}
	for _, d := range delays {
		if counts[d.Outlet]++; counts[d.Outlet] <= maxDelays+1 {
			kept = append(kept, d)
			continue
		}
		rest := &kept[len(kept)-1]
		if rest.Table = (row.Name{}); rest.From.IsZero() || !d.From.IsZero() && d.From.Before(rest.From) {
			rest.From = d.From
		}
	}
	return kept
}

// confess leaves word of why the session failed. Without it, readers see only that the heartbeat has stopped.
func (s *session) confess(ctx context.Context, cause error) {
	ctx, cancel := context.WithTimeout(ctx, target.Silence/2)
	defer cancel()
	_ = s.commit(ctx, nil, 0, func(f *segment.Footer) { f.Report.Interrupted = new(interruption(cause)) })
}
