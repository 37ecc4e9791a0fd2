// Package mirror is the running service: the only part of Freshet that
// schedules work and commits it.
//
// A process claims the target, and then serves it for one session. In a session
// a recorder turns the log into segments, and a follower for each table copies
// it, merges its changes and publishes them. Whatever goes wrong beyond one
// table ends the session, and the next starts from what is stored, just as it
// would after a kill. So there is one way to recover, and it is used daily.
package mirror

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"strings"
	"time"

	"freshet/cdc"
	"freshet/internal/connect"
	"freshet/internal/fault"
	"freshet/internal/mirror/wait"
	"freshet/internal/segment"
	"freshet/internal/source"
	"freshet/internal/spark"
	"freshet/internal/store"
)

// Config is what Run needs.
type Config struct {
	Settings
	// Once ends the run when all that was committed at its start is published.
	Once     bool
	Dial     connect.Dialer
	Target   store.Store
	Log      *slog.Logger
	Progress *Progress
	// Spark, if set, copies the tables.
	Spark *spark.Engine
	// Monitor may be nil.
	Monitor *Monitor
	// Renderer, if set, makes each session's.
	Renderer func(Workshop) Renderer
	// Reword, if set, gives the cure of a stopped table the flags of another command line than `run`.
	Reword func(cure string) string
}

// Unmirrored ends a run with Once that left tables behind. It has a fault for each.
type Unmirrored []*fault.Fault

func (u Unmirrored) Error() string {
	causes := make([]string, len(u))
	for i, f := range u {
		causes[i] = f.Cause
	}
	return strings.Join(causes, "; ")
}

// process is what outlasts a session.
type process struct {
	Config
	// checked is set once the source and the target have been found in order.
	// Until then a failure is a mistake to report, and afterwards an outage to wait out.
	checked bool
	// deposed is set while another writer has taken the target from this one.
	deposed bool
	// served is set once this process has been the writer.
	served bool
	// lost is set if reading the log showed what opening it had not: that it does not go on from a position.
	lost   *lostLog
	outage wait.Outage
}

// Run mirrors the source to the target until ctx ends, or with Once until it is done.
func Run(ctx context.Context, c Config) error {
	c.Monitor = cmp.Or(c.Monitor, &Monitor{})
	p := &process{Config: c}
	var retry wait.Backoff
	for {
		began := time.Now()
		err := p.attempt(ctx)
		if lasted := time.Since(began); p.Once {
			retry.Total += min(lasted, wait.Patience/3)
		} else if lasted > wait.Patience {
			retry = wait.Backoff{}
		}
		if err != nil && ctx.Err() == nil {
			c.Monitor.Interrupt(err)
		}
		_, unmirrored := errors.AsType[Unmirrored](err)
		switch p.deposed = errors.Is(err, store.ErrFenced); {
		case err == nil || ctx.Err() != nil:
			return cmp.Or(ctx.Err(), err)
		case p.deposed:
			p.Log.Warn("another process has taken over")
		case !p.checked && !p.resumes(ctx) || unmirrored || fault.Of(err) != nil && (p.Once || !p.served) || p.Once && retry.Total > wait.Patience:
			return err
		default:
			p.outage.Note(p.Log, "interrupted; trying again", err)
			if err := wait.Sleep(ctx, retry.Next(5*time.Second)); err != nil {
				return err
			}
		}
	}
}

// resumes reports a service whose target has been written before. Its addresses
// have worked, so a server that does not answer at the start is in an outage too.
func (p *process) resumes(ctx context.Context) bool {
	newest, _ := segment.Newest(ctx, p.Target)
	return newest != nil && !p.Once
}

func (p *process) attempt(ctx context.Context) error {
	c := &contender{process: p}
	defer c.hangUp()
	if err := c.check(ctx); err != nil {
		return err
	}
	p.checked = true
	term, err := c.claim(ctx)
	if term == nil {
		return err
	}
	defer term.end(ctx)
	s := newSession(c, term)
	s.resumed = func() { p.outage.End(p.Log, "resumed") }
	if p.served = true; p.lost != nil {
		p.lost.Log, s.log = s.log, p.lost
	}
	if err = s.serve(ctx); errors.Is(err, cdc.ErrLost) {
		last, _ := s.journal.Newest()
		p.lost = &lostLog{at: last.Position, cause: err}
	}
	return err
}

// lostLog is a log that is known not to go on from a position.
type lostLog struct {
	cdc.Log
	at    *source.Position
	cause error
}

func (l *lostLog) Open(ctx context.Context, from source.Position) (source.Position, error) {
	if l.at != nil && *l.at == from {
		l.at = nil
		return from, l.cause
	}
	return l.Log.Open(ctx, from)
}

// Persist calls run until it succeeds or ctx ends. It serves a process that must
// not end because a source fails from the start.
func Persist(ctx context.Context, log *slog.Logger, run func() error) error {
	var retry wait.Backoff
	var failing wait.Outage
	for {
		err := run()
		if err == nil || ctx.Err() != nil {
			return ctx.Err()
		}
		failing.Note(log, "cannot start; trying again", err)
		if err := wait.Sleep(ctx, retry.Next(10*time.Second)); err != nil {
			return err
		}
	}
}

// together overlaps the round trips of two jobs. It fails as if first had run first.
func together(ctx context.Context, first, second func(context.Context) error) error {
	aside, cancel := context.WithCancel(ctx)
	defer cancel()
	ended := make(chan error)
	go func() { ended <- second(aside) }()
	err := first(ctx)
	if err != nil {
		cancel()
	}
	return cmp.Or(err, <-ended)
}
