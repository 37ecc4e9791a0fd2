package feed

import (
	"context"
	"fmt"
	"math"
	"time"

	"freshet/internal/fault"
	"freshet/internal/mirror/outlet"
	"freshet/internal/row"
	"freshet/internal/segment"
	"freshet/internal/source"
	"freshet/internal/table"
	"freshet/sink/kafka"
	"freshet/sink/kafka/debezium"
)

// cureEvery is how soon the cure for a stopped topic takes effect.
const cureEvery = 5 * time.Second

// A topic is one table's part of a pump.
type topic struct {
	pump  *pump
	table outlet.Table
	name  string
	plan  plan
	cursor
	committed cursor
	// changed and replanned are set while the open transaction must carry the cursor and the plan.
	changed, replanned bool
	writer             *kafka.Writer

	// queue holds the entries to send. The scan adds those from segment from on,
	// except the first sent of the cursor's segment, which an earlier pump has sent.
	queue []segment.Entry
	from  uint64
	sent  int
	history

	job  chan func() error
	scan *rowScan
	// moved is set if its last turn did something, and awaitsMirror if only a later generation can let it.
	moved, awaitsMirror bool
	stopped             *fault.Fault
	rechecked           time.Time
}

func (t *topic) accept(e segment.Entry) {
	switch {
	case e.Segment < t.from || t.stopped != nil:
	case e.Segment < t.Segment:
		t.remember(e)
	case e.Segment == t.Segment && t.sent > 0:
		t.sent--
		t.remember(e)
	default:
		t.queue = append(t.queue, e)
	}
}

// settle moves the cursor over the segments that have nothing for it.
func (t *topic) settle() {
	next := max(t.from, t.pump.next)
	if len(t.queue) > 0 {
		next = t.queue[0].Segment
	}
	if t.Stream != 0 && t.stopped == nil && next > t.Segment {
		t.Segment, t.Entries, t.sent = next, 0, 0
	}
}

// pass moves the cursor over the first entry of the queue.
func (t *topic) pass() {
	t.remember(t.queue[0])
	t.queue, t.Entries, t.Rows, t.changed = t.queue[1:], t.Entries+1, 0, true
	t.settle()
}

// checkHeld has the topic filled again if segments that it needs were given up.
func (t *topic) checkHeld(oldest uint64) {
	if a := t.anchor(); a != nil && a.Next < oldest {
		t.dropHistory()
	}
	if t.Stream != 0 && t.Segment < oldest {
		t.forget("the changes that it lacks are no longer kept: Kafka was off, or behind by more than --kafka-backlog")
	}
}

// forget has the topic filled again.
func (t *topic) forget(why string) {
	t.table.Log.Warn("the topic needs a new fill", "topic", t.name, "cause", why)
	t.reset(cursor{})
}

func (t *topic) reset(c cursor) {
	delete(t.pump.byStream, t.Stream)
	t.closeScan()
	t.dropHistory()
	t.cursor, t.changed, t.queue, t.sent, t.job, t.writer = c, true, nil, 0, nil, nil
}

// turn does a bounded piece of the topic's work, and reports whether there was any.
func (t *topic) turn(ctx context.Context) (moved bool, err error) {
	m, _ := t.table.Board.Latest()
	switch t.awaitsMirror = false; {
	case t.stopped != nil:
		return false, t.recheck(ctx)
	case t.job != nil:
		select {
		case then := <-t.job:
			t.job = nil
			return true, then()
		default:
			return false, nil
		}
	case t.Stream != 0 && t.writer == nil:
		return true, t.open(ctx)
	case t.Sweep:
		return t.sweep(ctx)
	case t.Fill != "":
		return true, t.fill(ctx)
	case !t.outdated(m):
		t.followMirror(m)
		return t.send(ctx, math.MaxUint64)
	case t.Stream != 0 && t.Segment <= m.Stream.Applied:
		return t.send(ctx, m.Stream.Applied) // so that a fill hides no change that could be sent
	default:
		return t.beginFill(ctx)
	}
}

// outdated reports that the topic needs a fill, as when the mirror has rows that did not come by its stream.
func (t *topic) outdated(m *table.Manifest) bool {
	return outlet.Streaming(m) && (m.Stream.ID != t.Stream || m.Request != t.Request || t.Rekeyed)
}

// before reports that the topic has yet to reach the end of a segment, and can.
func (t *topic) before(goal uint64) bool {
	m, _ := t.table.Board.Latest()
	return t.stopped == nil && !t.awaitsMirror && (t.filling() || t.outdated(m) || t.Stream != 0 && t.Segment <= goal)
}

// obstacle returns what keeps the topic from following its table, if anything does.
func (t *topic) obstacle() *fault.Fault {
	if t.awaitsMirror {
		return &fault.Fault{Cause: fmt.Sprintf("the topic %s must be filled from a later state of the mirror", t.name), Cure: "run again"}
	}
	return t.stopped
}

// open prepares to write in the plan's definition.
func (t *topic) open(ctx context.Context) (err error) {
	w, err := t.pump.producer.Writer(ctx, t.plan.Table, t.plan.Source)
	switch {
	case err != nil:
		return err
	case t.plan.TopicID == "":
		t.plan.TopicID, t.replanned = w.ID, true
	case t.plan.TopicID != w.ID:
		t.forget("it has been deleted")
		return nil
	}
	t.writer = w
	return nil
}

// define gives the records that follow another definition.
func (t *topic) define(definition source.Table) (err error) {
	t.plan.Table, err = debezium.Describe(definition, t.plan.Source)
	t.replanned, t.writer = true, nil
	return err
}

// send sends the first entry of the queue, unless it lies after a segment.
func (t *topic) send(ctx context.Context, through uint64) (bool, error) {
	if len(t.queue) == 0 || t.queue[0].Segment > through {
		return false, nil
	}
	p, e := t.pump, t.queue[0]
	if e.Event != nil {
		return true, t.sendEvent(ctx, e)
	}
	if p.blockOf != t.writer {
		p.block, p.blockOf = segment.NewBlock(t.plan.Table.Schema.Columns), t.writer
	}
	if err := p.Journal.Reader.Read(ctx, e, p.block); err != nil {
		return false, err
	}
	if p.block.CountNew(row.Unchanged) > 0 {
		t.startMending(ctx, through)
		return false, nil
	}
	rows, err := t.writer.Changes(ctx, p.block, t.Rows, p.file)
	t.passRows(rows, []int{p.block.Len()})
	return true, err
}

// passRows moves the cursor over some rows, given the lengths of the first entries of the queue.
func (t *topic) passRows(rows int, lengths []int) {
	t.changed = true
	for rows += t.Rows; len(lengths) > 0 && rows >= lengths[0]; lengths = lengths[1:] {
		rows -= lengths[0]
		t.pass()
	}
	t.Rows = rows
}

func (t *topic) sendEvent(ctx context.Context, e segment.Entry) (err error) {
	switch e.Event.Kind {
	case source.Altered:
		was, options := t.plan.Table, debezium.Options{Format: t.plan.Format, Source: t.plan.Source}
		if err = t.define(e.Event.Table); err == nil && was.Schema.Unique && !debezium.SameKeys(was, t.plan.Table, options) {
			t.Rekeyed = true
		}
	case source.Truncated:
		err = t.writer.Truncate(ctx, debezium.Origin{Point: e.Point, Time: e.Time, File: t.pump.file})
		t.Sweep = err == nil && t.plan.Table.Schema.Unique
	case source.Broken: // a new stream follows, if the table still exists
	}
	if err == nil {
		t.pass()
	}
	return err
}

// stop leaves the cursor where it is until a person has acted.
func (t *topic) stop(why error) error {
	t.stopped, t.rechecked = fault.Of(fmt.Errorf("cannot send %s to Kafka: %w", t.table.Name, why)), time.Now()
	t.closeScan()
	t.dropHistory()
	if a := t.pump.fills[t.Fill]; a != nil {
		a.release()
	}
	t.queue = nil
	t.table.Log.Error("topic stopped", "topic", t.name, "cause", t.stopped.Cause, "fix", t.stopped.Cure)
	if t.pump.Once && t.pump.Storage == table.None {
		return t.stopped // the follower would wait for the fill for ever
	}
	return nil
}

// recheck starts the feed afresh if what stopped the topic may have been cured.
// It commits first, since the other topics' records would only be sent again.
func (t *topic) recheck(ctx context.Context) error {
	if time.Since(t.rechecked) < cureEvery || t.Stream == 0 && t.pump.byName[t.name] != t {
		return nil
	}
	t.rechecked = time.Now()
	w, err := t.pump.producer.Writer(ctx, t.plan.Table, t.plan.Source)
	if err != nil || t.Stream != 0 && t.writer != nil && w.Topic == t.writer.Topic {
		return nil
	}
	if err := t.pump.commit(ctx); err != nil {
		return err
	}
	return errReconnect
}
