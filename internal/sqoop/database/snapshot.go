package database

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"freshet/internal/pool"
	"freshet/internal/record"
	"freshet/internal/row"
)

// A session is a connection to the database.
type session interface {
	rollback(ctx context.Context) error
	read(ctx context.Context, query string, columns []row.Column, emit func(*row.Batch) error) error
	Close()
}

// openSnapshot takes up to n sessions, and at least one, as many as the server admits, and has begin start their transactions.
// That returns how many of them may read.
func openSnapshot[S session](ctx context.Context, p *pool.Pool[S], n int, begin func([]S) (Sharing, error)) (Snapshot, error) {
	n = max(n, 1)
	s := &snapshot[S]{pool: p, free: make(chan S, n)}
	var dials errgroup.Group
	for range n {
		dials.Go(func() error {
			session, err := p.Get(ctx)
			if err == nil {
				s.free <- session
			}
			return err
		})
	}
	refusal := dials.Wait()
	for len(s.free) > 0 {
		s.held = append(s.held, <-s.free)
	}
	if len(s.held) == 0 {
		return nil, refusal
	}
	if s.sharing, s.failure = begin(s.held); s.failure != nil {
		s.Close()
		return nil, s.failure
	}
	if refusal != nil && s.sharing.Caveat == "" {
		s.sharing.Caveat = "Reading with fewer connections: " + refusal.Error()
	}
	for _, session := range s.held[s.sharing.Readers:] {
		session.Close()
	}
	s.held = s.held[:s.sharing.Readers]
	for _, session := range s.held {
		s.free <- session
	}
	return s, nil
}

type snapshot[S session] struct {
	pool    *pool.Pool[S]
	held    []S
	free    chan S
	sharing Sharing

	mu      sync.Mutex
	failure error
}

func (s *snapshot[S]) Sharing() Sharing { return s.sharing }

func (s *snapshot[S]) Read(ctx context.Context, query string, fields []record.Field, emit func(*row.Batch) error) error {
	var session S
	select {
	case session = <-s.free:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	defer func() { s.free <- session }()
	if err := s.fail(nil); err != nil {
		return err
	}
	return s.fail(session.read(ctx, query, record.Columns(fields), emit))
}

// fail returns the first failure so far.
func (s *snapshot[S]) fail(err error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure == nil {
		s.failure = err
	}
	return s.failure
}

func (s *snapshot[S]) Close() {
	for _, session := range s.held {
		err := s.failure
		if err == nil {
			ctx, cancel := context.WithTimeout(context.Background(), closePatience)
			err = session.rollback(ctx)
			cancel()
		}
		s.pool.Put(session, err)
	}
	s.held = nil
}
