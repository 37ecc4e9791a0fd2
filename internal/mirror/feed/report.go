package feed

import (
	"time"

	"freshet/internal/fault"
	"freshet/internal/mirror/wait"
	"freshet/internal/row"
	"freshet/internal/segment"
	"freshet/internal/table"
)

// watch starts the gauge where the former writer left it.
func (f *Feed) watch() {
	from := f.First.Written
	for _, d := range f.First.Report.Delays {
		if d.Outlet == segment.Kafka && !d.From.IsZero() && d.From.Before(from) {
			from = d.From
		}
	}
	f.lastBusy = f.First.Number
	f.gauge.Watch(row.Name{}, segment.Kafka, from)
}

// Delays appends that of all topics together, if they are behind.
func (f *Feed) Delays(delays []segment.Delay) []segment.Delay { return f.gauge.Read(delays) }

// Expect notes that the segment which is being committed has entries.
func (f *Feed) Expect(number uint64) {
	f.gauge.Change(segment.Kafka, func(d *segment.Delay) {
		if f.lastBusy = number; d.From.IsZero() {
			d.From = time.Now().UTC()
		}
	})
}

// report notes how far Kafka is behind, while no transaction is open.
func (p *pump) report() {
	for _, t := range p.topics {
		g, now := t.table.Gauge, time.Now()
		switch m, _ := t.table.Board.Latest(); {
		case t.stopped != nil:
			g.Hold(segment.Kafka, now, fault.Public(t.stopped))
		case t.committed.filling() || t.outdated(m) || m.State == table.CatchingUp:
			g.Hold(segment.Kafka, now, fault.Fault{})
		default:
			var from time.Time
			if len(t.queue) > 0 {
				from = t.queue[0].Since
			}
			g.Change(segment.Kafka, func(d *segment.Delay) { d.From, d.Fault = from, fault.Fault{} })
		}
	}
	p.gauge.Change(segment.Kafka, func(d *segment.Delay) {
		if d.Fault, d.From = (fault.Fault{}), wait.Later(d.From, p.scanned); p.next > p.lastBusy {
			d.From = time.Time{}
		}
	})
}
