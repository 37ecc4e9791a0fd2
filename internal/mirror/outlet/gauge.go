package outlet

import (
	"slices"
	"sync"
	"time"

	"freshet/internal/fault"
	"freshet/internal/mirror/wait"
	"freshet/internal/row"
	"freshet/internal/segment"
)

// A Gauge knows how far each outlet is behind what was meant for it, and why. It is safe for concurrent use.
type Gauge struct {
	mu     sync.Mutex
	delays []segment.Delay // one for each outlet
	// revised is the time of the latest revision, and revising set while the next is being made.
	revised  time.Time
	revising bool
}

// Watch adds an outlet, which is behind from a time unless that is zero.
func (g *Gauge) Watch(name row.Name, outlet segment.Outlet, from time.Time) {
	g.delays = append(g.delays, segment.Delay{Outlet: outlet, Table: name, From: from})
}

// Revise puts every outlet behind. It comes before the revision is given its
// time, so that no report taken after that time can miss it.
func (g *Gauge) Revise() (done func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.revising = true
	for i, d := range g.delays {
		if d.From.IsZero() && d.Outlet != segment.Mirror && d.Outlet != segment.Kafka {
			g.delays[i].From = time.Now().UTC()
		}
	}
	return func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.revising = false
	}
}

// Commit notes the time of the latest revision.
func (g *Gauge) Commit(revised time.Time) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !revised.Equal(g.revised) {
		g.revised, g.revising = revised, false
	}
}

// Show notes that an outlet has the revisions up to a time.
func (g *Gauge) Show(outlet segment.Outlet, revised time.Time) {
	g.Change(outlet, func(d *segment.Delay) {
		if !g.revising && !revised.Before(g.revised) {
			d.From = time.Time{}
		} else if !d.From.IsZero() {
			d.From = wait.Later(d.From, revised.Add(1))
		}
	})
}

// Explain notes why an outlet waits, or with the zero fault that it does not.
func (g *Gauge) Explain(outlet segment.Outlet, why fault.Fault) {
	g.Change(outlet, func(d *segment.Delay) { d.Fault, d.Routine = why, false })
}

// Remark notes why the table waits although nothing is wrong.
func (g *Gauge) Remark(why string) {
	g.Change(segment.Mirror, func(d *segment.Delay) { d.Fault, d.Routine = fault.Fault{Cause: why}, true })
}

// Hold keeps an outlet behind from the first time given, or with the zero time lets it go.
func (g *Gauge) Hold(outlet segment.Outlet, from time.Time, why fault.Fault) {
	g.Change(outlet, func(d *segment.Delay) {
		if d.Fault = why; from.IsZero() || d.From.IsZero() {
			d.From = from.UTC()
		}
	})
}

// Change amends an outlet's delay, if it is watched.
func (g *Gauge) Change(outlet segment.Outlet, change func(*segment.Delay)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if i := slices.IndexFunc(g.delays, func(d segment.Delay) bool { return d.Outlet == outlet }); i >= 0 {
		change(&g.delays[i])
	}
}

// Read appends the outlets that are behind or in trouble.
func (g *Gauge) Read(delays []segment.Delay) []segment.Delay {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, d := range g.delays {
		if !d.From.IsZero() || d.Cause != "" {
			delays = append(delays, d)
		}
	}
	return delays
}
