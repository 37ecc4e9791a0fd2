// Package feed sends a mirror's rows and changes to Kafka. It is a cursor over the
// segments beside the followers, and takes the rows of a fill from their files.
package feed

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"freshet/internal/fault"
	"freshet/internal/mirror/outlet"
	"freshet/internal/mirror/wait"
	"freshet/internal/row"
	"freshet/internal/segment"
	"freshet/internal/source"
	"freshet/internal/store"
	"freshet/internal/table"
	"freshet/merge"
	"freshet/sink/kafka"
	"freshet/sink/kafka/debezium"
	"freshet/snapshot"
)

// Settings say where changes go besides the target.
type Settings struct {
	kafka.Config
	// Backlog bounds the bytes of the segments that are kept only for Kafka.
	Backlog int64 `json:"backlog,omitempty"`
	// Send is not stored, like the logins. So a command that stands in for the
	// writer keeps the segments for the feed, and leaves sending them to the writer.
	Send bool `json:"-"`
}

// Config is what a Feed needs.
type Config struct {
	outlet.Writer
	Settings
	Storage table.Storage
	// Read calls use with a view of a table of the source.
	Read func(ctx context.Context, t source.Table, use func(snapshot.View) error) error
	// Pace keeps such reads to --max-read-rate.
	Pace func(context.Context, *row.Batch) error
}

// A Feed is what outlasts one connection to the brokers. The cursors are not
// part of it: they are committed with the records, and each connection, a pump,
// reads them back. So an outage is recovered from just as a kill is.
// Without brokers it does nothing.
type Feed struct {
	Config
	// gauge is for all topics together. Its lock also guards lastBusy, the last segment with entries.
	gauge    outlet.Gauge
	lastBusy uint64

	mu     sync.Mutex
	tables []outlet.Table
	boards map[row.Name]*outlet.Board

	// anchors holds, by table, rows that are as close before its cursor as can be
	// had, and fills, by path, those that are being sent.
	anchors map[row.Name]*anchor
	fills   map[string]*anchor
	// histories holds the path of each table's stored anchor.
	histories map[row.Name]string
	sweeper   *merge.Engine
	// asked holds the streams for which a new copy has been requested.
	asked map[uint64]bool

	filled sync.Map // of each table's stream whose rows Kafka has
	// goal, once it is not 0, is the last segment to send. done is closed after it,
	// and left then has a fault for each topic that could not get there.
	goal atomic.Uint64
	done chan struct{}
	left []*fault.Fault
}

// New returns a session's feed.
func New(c Config) *Feed {
	f := &Feed{
		Config: c, boards: map[row.Name]*outlet.Board{}, anchors: map[row.Name]*anchor{},
		asked: map[uint64]bool{}, done: make(chan struct{}), sweeper: c.Engine("sweep"),
	}
	if c.Brokers != nil {
		f.watch()
	}
	return f
}

// Add gives a table a topic.
func (f *Feed) Add(t outlet.Table) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.tables, f.boards[t.Name] = append(f.tables, t), t.Board
}

func (f *Feed) boardOf(name row.Name) *outlet.Board {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.boards[name]
}

// Hold keeps the segments and files that the topics may need. It is called once
// the stored tables have been added, and before any of those is collected.
func (f *Feed) Hold(ctx context.Context) (err error) {
	if f.Brokers == nil {
		return nil
	}
	if err := f.Journal.HoldAll(ctx); err != nil || !f.Send {
		return err
	}
	for _, t := range f.tables {
		if m, _ := t.Board.Latest(); !f.leavesValuesOut(m) {
			continue
		}
		if a, _ := f.published(t); a != nil {
			f.setAnchor(t.Name, a)
		}
	}
	if err := f.loadHistories(ctx); err != nil {
		return err
	}
	f.fills, err = f.loadAnchors(ctx, fillsDir)
	return err
}

// pinPatience is how long an outage may keep retired generations from going.
const pinPatience = 10 * time.Minute

// leavesValuesOut reports that the log may have unchanged cells of the table.
func (f *Feed) leavesValuesOut(m *table.Manifest) bool {
	if !outlet.Streaming(m) {
		return false
	}
	t, err := debezium.Describe(m.Published.Table, f.First.Writer.Identity)
	return err == nil && t.Partial
}

// Run sends until ctx ends, or Finish has been answered. It is for a feed with Send.
func (f *Feed) Run(ctx context.Context) error {
	var retry wait.Backoff
	var failing wait.Outage
	for worked := time.Now(); ; {
		p := &pump{Feed: f, failing: &failing}
		err := p.run(ctx)
		if p.worked.After(worked) {
			worked, retry = p.worked, wait.Backoff{}
		}
		switch {
		case err == nil:
			close(f.done)
			return nil
		case ctx.Err() != nil || errors.Is(err, store.ErrFenced):
			return cmp.Or(ctx.Err(), err)
		case errors.Is(err, errReconnect):
			continue
		case f.awaited() && fault.Of(err) != nil:
			return err
		case f.awaited() && time.Since(worked) > wait.Patience:
			return fault.New("Kafka lacks some changes: "+err.Error(), "run again when that has passed")
		case time.Since(worked) > pinPatience:
			f.unpin()
		}
		f.gauge.Explain(segment.Kafka, fault.Public(err))
		// The mirror now runs ahead, and a next process could not find these rows.
		for name := range f.anchors {
			if err := f.storeHistory(ctx, name); err != nil {
				return err
			}
		}
		failing.Note(f.Log, "Kafka's feed is interrupted; trying again", err)
		if err := wait.Sleep(ctx, retry.Next(5*time.Second)); err != nil {
			return err
		}
	}
}

// awaited reports that a run with Once cannot go on without the feed.
func (f *Feed) awaited() bool {
	return f.Once && (f.Storage == table.None || f.goal.Load() != 0)
}

// Finish ends a run with Once, whose followers have finished and whose log is
// stored up to the goal. It returns a fault for each topic that is left behind.
func (f *Feed) Finish(ctx context.Context) ([]*fault.Fault, error) {
	if !f.Send {
		return nil, nil
	}
	last, _ := f.Journal.Newest()
	f.goal.Store(last.Number)
	select {
	case <-f.done:
		return f.left, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Filled reports that the feed no longer needs the published rows of m's stream.
func (f *Feed) Filled(m *table.Manifest) bool {
	stream, _ := f.filled.Load(m.Name)
	return !f.Send || stream == m.Stream.ID
}
