package feed

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"freshet/internal/fault"
	"freshet/internal/mirror/outlet"
	"freshet/internal/segment"
	"freshet/internal/source"
	"freshet/internal/store"
	"freshet/sink/kafka/debezium"
)

// The feed's state in Kafka is a mark for each target, and a plan and a cursor for each topic.
const (
	feedFormat = 1

	markKey   = "mark/"
	planKey   = "plan/"
	cursorKey = "cursor/"
)

// mark spares a transaction the cursors of all the tables that had no changes.
type mark struct {
	Format int    `json:"format"`
	Epoch  uint64 `json:"epoch"`
	// Next is the segment that every idle cursor has reached.
	Next uint64 `json:"next"`
}

// plan is what seldom changes of a topic: whose it is, and how its records are made.
type plan struct {
	Target  string          `json:"target"`
	Source  source.Identity `json:"source"`
	TopicID string          `json:"topic_id"`
	Format  debezium.Format `json:"format"`
	Table   debezium.Table  `json:"table"`
}

// cursor says how far a topic has come. The zero cursor needs a fill.
type cursor struct {
	Stream  uint64 `json:"stream"`
	Request string `json:"request,omitempty"`
	// The next change is in Segment or later. Entries counts the stream's entries
	// of that segment that are sent, and Rows the rows of the one after them.
	Segment uint64 `json:"segment"`
	Entries int    `json:"entries,omitempty"`
	Rows    int    `json:"rows,omitempty"`
	Idle    bool   `json:"idle,omitempty"`
	// Rekeyed is set once keys are spelt otherwise than in earlier records, which only a fill can replace.
	Rekeyed bool `json:"rekeyed,omitempty"`
	// Sweep is set until the keys that the table lacks have their tombstones.
	// Then come the rows of the anchor stored at Fill, of which Filled are sent.
	Sweep  bool   `json:"sweep,omitempty"`
	Fill   string `json:"fill,omitempty"`
	Filled int64  `json:"filled,omitempty"`
}

func (c cursor) filling() bool { return c.Sweep || c.Fill != "" }

// load reads the state back, and finds where to scan from.
func (p *pump) load(ctx context.Context) (err error) {
	p.byName, p.byStream = map[string]*topic{}, map[uint64]*topic{}
	p.jobSlots, p.jobDone = semaphore.NewWeighted(maxJobs), make(chan struct{}, 1)
	if p.state, err = p.producer.State(ctx); err != nil {
		return err
	}
	p.recall(markKey+p.First.Writer.Target, &p.mark)
	if p.mark.Format != 0 && p.mark.Format != feedFormat {
		return fault.Format("the feed's state in Kafka", p.mark.Format)
	}
	last, _ := p.Journal.Newest()
	if p.mark.Epoch > p.First.Number {
		return p.overtakenInKafka(ctx)
	}
	p.next = last.Number + 1
	p.noteFile(&last)
	p.welcome()
	for _, t := range p.topics {
		if t.Stream != 0 {
			p.next = min(p.next, t.from)
		}
	}
	if err := p.removeFills(ctx); err != nil {
		return err
	}
	if err := p.disown(ctx); err != nil {
		return err
	}
	return p.removeSweeps(ctx)
}

// disown clears the cursors of topics whose tables now go elsewhere, or the mark would pass for theirs.
func (p *pump) disown(ctx context.Context) error {
	for key := range p.state {
		name, isPlan := strings.CutPrefix(key, planKey)
		if !isPlan {
			continue
		}
		var theirs plan
		if p.recall(key, &theirs); theirs.Target == p.First.Writer.Target && p.Topic(theirs.Table.Name) != name {
			if err := p.producer.Put(ctx, cursorKey+name, cursor{}); err != nil {
				return err
			}
		}
	}
	return nil
}

// overtakenInKafka tells a writer that has been replaced from one whose target was put back to an earlier state.
func (p *pump) overtakenInKafka(ctx context.Context) error {
	newest, err := segment.Newest(ctx, p.Store)
	if err != nil {
		return err
	}
	if newest == nil || newest.Writer.Epoch != p.First.Number {
		return store.ErrFenced
	}
	return fault.New("Kafka was fed from a later state of this target, as if that had been restored from a backup", "mirror into an empty target")
}

// recall leaves value as it is if the state has none that can be read, which leads to a new fill.
func (p *pump) recall(key string, value any) { _ = json.Unmarshal(p.state[key], value) }

func (p *pump) noteFile(f *segment.Footer) {
	if len(f.Entries) > 0 || p.file == "" {
		p.file = debezium.FileOf(f.Position)
	}
}

func (p *pump) newTopic(of outlet.Table) *topic {
	t := &topic{pump: p, table: of, name: p.Topic(of.Name), history: history{window: maxWindow}}
	p.recall(planKey+t.name, &t.plan)
	if t.plan.Target == p.First.Writer.Target && t.plan.Table.Name == of.Name && t.plan.Format == p.Format {
		p.recall(cursorKey+t.name, &t.cursor)
	}
	if t.committed = t.cursor; t.Idle && t.Segment < p.mark.Next {
		t.Segment, t.Entries = p.mark.Next, 0
	}
	if t.Stream != 0 {
		p.byStream[t.Stream], p.byName[t.name], t.from, t.sent = t, t, t.Segment, t.Entries
	}
	// The changes since the anchor are scanned again, to fill unchanged cells from.
	if a := p.anchors[of.Name]; a != nil && a.Stream == t.Stream && t.plan.Table.Partial {
		t.from = min(t.from, a.Next)
	}
	t.reportFilled()
	return t
}

func (t *topic) reportFilled() {
	if t.committed.filling() {
		t.pump.filled.Delete(t.table.Name)
	} else {
		t.pump.filled.Store(t.table.Name, t.committed.Stream)
	}
}

// unsaved reports that a topic waits for a commit, although no record does.
func (p *pump) unsaved() bool {
	return slices.ContainsFunc(p.topics, func(t *topic) bool { return t.changed || t.replanned })
}

// commit ends the transaction with the cursors that it has moved, and only then lets go of what they have passed.
func (p *pump) commit(ctx context.Context) error {
	m := mark{Format: feedFormat, Epoch: p.First.Number, Next: max(p.mark.Next, p.next)}
	needed := p.next
	for _, t := range p.topics {
		if err := t.save(ctx, m.Next); err != nil {
			return err
		}
		if t.Stream != 0 {
			needed = min(needed, t.needs())
		}
	}
	if err := p.producer.Put(ctx, markKey+p.First.Writer.Target, m); err != nil {
		return err
	}
	if err := p.producer.Commit(ctx); err != nil {
		return err
	}
	p.mark, p.worked = m, time.Now()
	p.failing.End(p.Log, "Kafka's feed has resumed")
	for _, t := range p.topics {
		if a := t.anchor(); a != nil && (a.storedNext == 0 || len(t.past) > 0) {
			if err := p.storeHistory(ctx, t.table.Name); err != nil {
				return err
			}
		}
	}
	p.Journal.HoldFrom(needed)
	defer p.report()
	for _, t := range p.topics {
		if t.changed {
			t.committed, t.changed = t.cursor, false
			defer t.reportFilled() // once its fill's rows are no longer pinned
		}
	}
	return p.removeFills(ctx)
}

func (t *topic) save(ctx context.Context, mark uint64) error {
	if t.replanned {
		if err := t.pump.producer.Put(ctx, planKey+t.name, t.plan); err != nil {
			return fmt.Errorf("store the definition of %s: %w", t.table.Name, err)
		}
		t.replanned = false
	}
	t.Idle = t.Stream != 0 && t.Segment >= mark && len(t.queue) == 0 && t.stopped == nil
	marked := t.Idle && t.committed.Idle
	if t.changed = t.changed || t.cursor != t.committed && !marked; !t.changed {
		return nil
	}
	return t.pump.producer.Put(ctx, cursorKey+t.name, t.cursor)
}
