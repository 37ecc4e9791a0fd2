package feed

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"freshet/internal/mirror/outlet"
	"freshet/internal/mirror/wait"
	"freshet/internal/row"
	"freshet/internal/segment"
	"freshet/internal/table"
	"freshet/sink/kafka"
)

const (
	// transactionSpan is the longest that a backlog's records wait for their commit.
	transactionSpan = 500 * time.Millisecond
	// markEvery is how often a feed with nothing to send lets go of the segments that it has passed.
	markEvery = 15 * time.Second
	// lookEvery is how soon a new manifest is noticed.
	lookEvery = 50 * time.Millisecond
	// Segments are not scanned further while a table that is moving has maxQueue entries to send.
	maxQueue  = 1024
	scanAhead = 64
	maxJobs   = 2
)

// errReconnect ends a pump whose successor will do better at once.
var errReconnect = errors.New("the feed starts afresh")

// A pump is one connection to the brokers. It scans the segments into each
// topic's queue, and lets the topics take turns in one transaction after another.
type pump struct {
	*Feed
	producer *kafka.Producer
	state    map[string][]byte // as it was at the start
	mark     mark              // as it is committed
	// next is the first segment that has not been scanned, and file an Origin's File.
	next uint64
	file string
	// scanned is when the last scanned segment was written.
	scanned time.Time

	topics   []*topic
	byName   map[string]*topic
	byStream map[uint64]*topic
	// underWay counts the fills of this round.
	underWay int

	// block is the one that is being sent, and blockOf the writer whose columns it has.
	block   *segment.Block
	blockOf *kafka.Writer

	jobs     sync.WaitGroup
	jobSlots *semaphore.Weighted
	jobDone  chan struct{}
	// worked is when a transaction was last committed.
	worked time.Time
	// failing outlasts the pump.
	failing *wait.Outage
}

// run returns nil when a run with Once has sent all that it can.
func (p *pump) run(ctx context.Context) (err error) {
	// Connecting fences the brokers' present producer, which a deposed writer must not.
	if err := outlet.CheckFence(ctx, p.Store, p.Desk); err != nil {
		return err
	}
	if p.producer, err = kafka.Connect(ctx, p.Settings.Config, p.First.Writer.Target); err != nil {
		return err
	}
	defer p.producer.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer p.jobs.Wait()
	defer cancel()
	defer func() {
		for _, t := range p.topics {
			t.closeScan()
		}
	}()
	if err := p.load(ctx); err != nil {
		return err
	}
	look := time.NewTicker(lookEvery)
	defer look.Stop()
	for {
		goal := p.goal.Load()
		last, committed := p.Journal.Newest()
		busy, err := p.round(ctx, last.Number)
		switch {
		case err != nil:
			return err
		case goal != 0 && !slices.ContainsFunc(p.topics, func(t *topic) bool { return t.before(goal) }):
			return p.finish(ctx)
		case busy:
			continue
		case p.producer.Age() > 0 || p.unsaved() || p.next > p.mark.Next && time.Since(p.worked) > markEvery:
			if err := p.commit(ctx); err != nil {
				return err
			}
			continue
		}
		p.report()
		select {
		case <-committed:
		case <-p.jobDone:
		case <-look.C:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// round gives each topic one turn, and reports whether there is more to do before a commit.
func (p *pump) round(ctx context.Context, last uint64) (busy bool, err error) {
	p.welcome()
	p.underWay = p.fillsUnderWay()
	if err := p.scan(ctx, last); err != nil {
		return false, err
	}
	for _, t := range p.topics {
		t.moved, err = t.turn(ctx)
		if refusal, refused := errors.AsType[kafka.Refusal](err); refused {
			err = t.stop(refusal)
		}
		if err == nil && p.producer.Age() > transactionSpan {
			err = p.commit(ctx)
		}
		if err != nil {
			return false, err
		}
		busy = busy || t.moved && (len(t.queue) > 0 || t.filling())
	}
	return busy || p.next <= last && !p.congested(), nil
}

// welcome gives each new table a topic.
func (p *pump) welcome() {
	p.mu.Lock()
	added := p.tables[len(p.topics):]
	p.mu.Unlock()
	for _, t := range added {
		p.topics = append(p.topics, p.newTopic(t))
	}
}

func (p *pump) congested() bool {
	return slices.ContainsFunc(p.topics, func(t *topic) bool { return t.moved && !t.filling() && len(t.queue) > maxQueue })
}

// scan hands the entries of some more segments to their topics.
func (p *pump) scan(ctx context.Context, last uint64) error {
	oldest := p.Journal.OldestHeld()
	for _, t := range p.topics {
		t.checkHeld(oldest)
	}
	if p.next = max(p.next, oldest); p.congested() {
		return nil
	}
	for end := min(last, p.next+scanAhead); p.next <= end; p.next++ {
		f, err := p.Journal.Footer(ctx, p.next)
		if err != nil {
			return err
		}
		p.noteFile(f)
		p.scanned = f.Written
		for _, e := range f.Entries {
			if t := p.byStream[e.Stream]; t != nil {
				t.accept(e)
			}
		}
	}
	for _, t := range p.topics {
		t.settle()
	}
	return nil
}

// finish ends a run with Once, which fails if a topic is left behind.
func (p *pump) finish(ctx context.Context) error {
	if err := p.commit(ctx); err != nil {
		return err
	}
	for _, t := range p.topics {
		if why := t.obstacle(); why != nil {
			p.left = append(p.left, why)
		}
	}
	return nil
}

// A job is work for a topic that may take long, and so must not hold up the
// others. It returns what the pump is to do with its result.
type job func(context.Context) (func() error, error)

func (t *topic) start(ctx context.Context, work job) {
	p, result := t.pump, make(chan func() error, 1)
	t.job = result
	p.jobs.Go(func() {
		var then func() error
		err := p.jobSlots.Acquire(ctx, 1)
		if err == nil {
			then, err = work(ctx)
			p.jobSlots.Release(1)
		}
		if err != nil {
			then = func() error { return err }
		}
		result <- then
		wait.Signal(p.jobDone)
	})
}

// sweepsTable is the name under which sweeps keep their files. No source has a table without a namespace.
var sweepsTable = row.Name{Table: "\x00sweeps"}

func (p *pump) removeSweeps(ctx context.Context) error {
	return p.Store.Remove(ctx, table.None.Root(sweepsTable))
}
