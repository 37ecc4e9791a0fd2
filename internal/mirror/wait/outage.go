package wait

import (
	"log/slog"
	"time"

	"freshet/internal/fault"
)

// remindEvery is how often a failure that goes on is logged again.
const remindEvery = 5 * time.Minute

// An Outage logs a failure when it begins and when it ends, however often the work is tried in between.
type Outage struct {
	since, logged time.Time
	// first is the failure that began it, and cure that of the last line.
	first error
	cure  string
}

// Note logs a fault at once, and another failure when it has come twice: the
// first is often just a connection that ended, and the second says why.
func (o *Outage) Note(log *slog.Logger, message string, err error) {
	cure := ""
	if f := fault.Of(err); f != nil {
		cure = f.Cure
	}
	if o.first == nil {
		if o.since, o.first = time.Now(), err; cure == "" {
			return
		}
	}
	if cure != "" && cure != o.cure || time.Since(o.logged) >= remindEvery {
		o.cure, o.logged = cure, time.Now()
		log.Error(message, Explain(err)...)
	}
}

// End logs that the work goes on, if it had failed.
func (o *Outage) End(log *slog.Logger, message string) {
	if o.first != nil {
		log.Info(message, "after", time.Since(o.since).Round(time.Millisecond), "interrupted_by", o.first.Error())
	}
	*o = Outage{}
}

// Explain returns an error as attributes for the log, with its cure if it has one.
func Explain(err error) []any {
	if f := fault.Of(err); f != nil {
		return []any{"cause", f.Cause, "fix", f.Cure}
	}
	return []any{"cause", err.Error()}
}
