package mirror

import (
	"context"
	"time"

	"freshet/internal/mirror/wait"
	"freshet/internal/row"
	"freshet/internal/source"
	"freshet/internal/table"
	"freshet/internal/target"
)

// surveyEvery is how soon a new table or a request is noticed. A source that
// takes long to list its tables is asked less often.
const (
	surveyEvery = time.Second
	surveyRest  = 200
)

func (s *session) keepSurveying(ctx context.Context) error {
	for pause := surveyEvery; ; {
		if err := wait.Sleep(ctx, pause); err != nil {
			return err
		}
		began := time.Now()
		if err := s.survey(ctx); err != nil {
			return err
		}
		pause = min(max(surveyEvery, surveyRest*time.Since(began)), target.Heartbeat)
	}
}

// survey gives every selected table a running follower, and hands out requests.
func (s *session) survey(ctx context.Context) error {
	last, _ := s.journal.Newest()
	var requests []*target.Request
	err := together(ctx, s.list, func(ctx context.Context) (err error) {
		requests, err = target.Requests(ctx, s.store)
		return err
	})
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for name := range s.listings {
		if s.followers[name] == nil {
			s.followers[name] = s.newFollower(&table.Manifest{Name: name, Cuts: table.Cuts{Predating: s.surveyedCut}}, nil)
		}
	}
	s.surveyedCut = last.Cuts.Last
	for _, r := range requests {
		if f := s.followers[r.Table]; f != nil {
			f.inbox.deliver(r)
		}
	}
	for _, f := range s.followers {
		if !f.started {
			f.started = true
			f.startAnnouncing(ctx)
			s.spawn(f.finished, func() error { return f.run(ctx) })
		}
	}
	return nil
}

// spawn runs a task, and closes done if it succeeds.
func (s *session) spawn(done chan struct{}, task func() error) {
	s.tasks.Go(func() error {
		err := task()
		if err == nil {
			close(done)
		}
		return err
	})
}

// list notes which of the selected tables the source has now.
func (s *session) list(ctx context.Context) error {
	asked, number := time.Now().UTC(), s.listsBegun.Add(1)
	tables, err := s.source.Tables(ctx)
	if err != nil {
		return err
	}
	listings := make(map[row.Name]source.Listing, len(tables))
	for _, l := range tables {
		if s.Has(l.Name) {
			listings[l.Name] = l
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if number > s.listNumber.Load() {
		s.listings, s.listed = listings, asked
		s.listNumber.Store(number)
	}
	return nil
}

func (s *session) listing(name row.Name) (source.Listing, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l, ok := s.listings[name]
	return l, ok
}
