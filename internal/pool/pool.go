// Package pool keeps connections between uses, since logging in is most of what a small job takes.
package pool

import (
	"context"
	"sync"
)

// A Pool has no limit, and is safe for concurrent use.
type Pool[C interface{ Close() }] struct {
	Dial func(context.Context) (C, error)

	mu   sync.Mutex
	idle []C
}

// Get returns a connection that the caller puts back or closes.
func (p *Pool[C]) Get(ctx context.Context) (C, error) {
	p.mu.Lock()
	if n := len(p.idle); n > 0 {
		defer p.mu.Unlock()
		c := p.idle[n-1]
		p.idle = p.idle[:n-1]
		return c, nil
	}
	p.mu.Unlock()
	return p.Dial(ctx)
}

// Put takes back a connection, which it closes if its last use failed.
func (p *Pool[C]) Put(c C, failure error) {
	if failure != nil {
		c.Close()
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, c)
}

// With lends a connection to use, which must leave it with no transaction and no result unless it fails.
func (p *Pool[C]) With(ctx context.Context, use func(C) error) error {
	c, err := p.Get(ctx)
	if err == nil {
		err = use(c)
		p.Put(c, err)
	}
	return err
}

// Close closes the idle connections.
func (p *Pool[C]) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.idle {
		c.Close()
	}
	p.idle = nil
}
