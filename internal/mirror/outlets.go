package mirror

import (
	"context"

	"freshet/internal/fault"
	"freshet/internal/mirror/announce"
	"freshet/internal/mirror/outlet"
)

// asWriter returns what the session shares with its outlets.
func (s *session) asWriter() outlet.Writer {
	return outlet.Writer{Store: s.store, Desk: s.desk, First: s.footer, Journal: s.journal, Stamp: s.stamp, Memory: s.Memory, Once: s.Once, Log: s.Log}
}

// asTable returns what the follower shares with its outlets.
func (f *follower) asTable() outlet.Table {
	return outlet.Table{Name: f.name, Log: f.logger, Board: &f.board, Gauge: &f.gauge}
}

// newAnnouncer returns one that serves until ctx ends, or nil if no table is announced.
func (s *session) newAnnouncer(ctx context.Context) (*announce.Announcer, error) {
	if !s.announces() {
		return nil, nil
	}
	return announce.New(ctx, announce.Config{
		Writer: s.asWriter(), Settings: s.Hive, Every: s.Every, Retain: s.Retain, Cuts: s.Cut.Schedule != "",
		Source: s.source.Server, Merger: s.engine, Turns: s.turns,
	})
}

// startAnnouncing comes before the follower runs, which might remove files that Hive still shows.
func (f *follower) startAnnouncing(ctx context.Context) {
	if f.announcer == nil {
		close(f.announced)
		return
	}
	run := f.announcer.Add(f.asTable(), announce.Follower{Finished: f.finished, GiveUp: func(why fault.Fault) { _ = f.giveUp(why) }, Overlay: f.overlay})
	f.spawn(f.announced, func() error {
		if err := run(ctx); err != nil {
			return err
		}
		// The follower has finished, and may have found everything pinned still.
		_, err := f.collect(ctx, false)
		return err
	})
}

func (s *session) startFeeding(ctx context.Context) {
	if s.Feed.Send {
		s.tasks.Go(func() error { return s.journal.KeepWithin(ctx, s.Feed.Backlog) })
		s.tasks.Go(func() error { return s.feed.Run(ctx) })
	}
}
