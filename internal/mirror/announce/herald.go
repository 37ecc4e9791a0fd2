package announce

import (
	"context"
	"errors"
	"time"

	"freshet/internal/fault"
	"freshet/internal/mirror/wait"
	"freshet/internal/row"
	"freshet/internal/segment"
	"freshet/internal/source"
	"freshet/internal/table"
	"freshet/sink/hive"
)

// The metastore cannot be fenced, so a former writer that was paused may yet set
// an old location. What it shows is checked again every so often: less often
// where there are many tables, or many files and so maybe partitions.
const (
	recheckEvery    = 10 * time.Second
	recheckPerFile  = 10 * time.Millisecond
	recheckPerTable = 100 * time.Millisecond
)

var errNever = errors.New("there will never be anything to show")

// An exhibit is a table or a view in the metastore that follows a mirror. Its calls never overlap.
type exhibit interface {
	// ShownSince returns when the generation that it shows was published, or the zero time if it shows none.
	ShownSince(ctx context.Context) (time.Time, error)
	// show brings it up to date with m, and returns the same time afterwards.
	// With recheck it trusts nothing that it remembers of the metastore. It
	// returns errNever if there will never be anything to show.
	show(ctx context.Context, m *table.Manifest, comments *source.Comments, recheck bool) (time.Time, error)
	// await returns when there may be something new to show. changed tells of a new manifest.
	await(ctx context.Context, changed <-chan struct{})
}

// A herald keeps one exhibit up to date, and keeps the files that it shows from being removed.
type herald struct {
	*announced
	exhibit exhibit
	outlet  segment.Outlet
	title   hive.Name

	// unpin releases the oldest generation that the exhibit may show; nil if there is none.
	unpin func()
	asked bool // unpin is for what the metastore has said, and not for everything

	comments  *source.Comments
	commented []row.Column // the columns when comments were read
	recheckAt time.Time
	complaint string // the last that was logged
}

func (f *announced) newHerald(outlet segment.Outlet, title hive.Name, e exhibit) *herald {
	return &herald{announced: f, exhibit: e, outlet: outlet, title: title, unpin: f.board.Pin(time.Time{})}
}

// run returns nil when there is no more to show, as when a run with Once has finished with the table.
func (h *herald) run(ctx context.Context) error {
	var retry wait.Backoff
	for {
		last := h.Once && wait.Closed(h.Finished)
		changed, err := h.step(ctx)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if errors.Is(err, errNever) {
			h.moveOn(time.Time{})
			return nil
		}
		h.report(err)
		switch known := fault.Of(err); {
		case err == nil && last:
			return nil
		case err == nil:
			retry = wait.Backoff{}
			h.rest(ctx, h.recheckAt, func(ctx context.Context) { h.exhibit.await(ctx, changed) })
		case last && known != nil:
			h.GiveUp(*known)
			return nil
		case last && retry.Total > wait.Patience:
			h.GiveUp(fault.Fault{Cause: err.Error(), Cure: "run again when the metastore is back; the rows are in the target"})
			return nil
		case last:
			_ = wait.Sleep(ctx, retry.Next(wait.LongestPause))
		default:
			h.rest(ctx, time.Now().Add(retry.Next(wait.LongestPause)), func(ctx context.Context) { <-ctx.Done() })
		}
	}
}

// rest runs wait, and interrupts it at a time or when a run with Once has finished with the table.
func (h *herald) rest(ctx context.Context, until time.Time, wait func(context.Context)) {
	ctx, cancel := context.WithDeadline(ctx, until)
	defer cancel()
	if h.Once {
		go func() {
			select {
			case <-h.Finished:
				cancel()
			case <-ctx.Done():
			}
		}()
	}
	wait(ctx)
}

// step shows the latest manifest, and returns the channel that tells of the next.
func (h *herald) step(ctx context.Context) (<-chan struct{}, error) {
	if err := h.ask(ctx); err != nil {
		return nil, err
	}
	unpinAll := h.board.Pin(time.Time{})
	m, changed := h.board.Latest()
	if m.Published == nil || !m.Published.Form.Hive {
		if unpinAll(); m.Stream == nil { // it gets nothing for Hive until it is copied again
			h.gauge.Show(h.outlet, m.Revised())
		}
		h.recheckAt = time.Now().Add(recheckEvery)
		return changed, nil
	}
	unpin := h.board.Pin(m.Published.Published)
	unpinAll()
	since, err := h.show(ctx, m)
	if err != nil && h.unpin == nil && fault.Of(err) == nil {
		h.unpin = unpin // the call may have taken effect
		return nil, err
	}
	defer unpin()
	if err == nil {
		h.moveOn(since)
	} else if fault.Of(err) != nil && h.displaced(ctx) {
		h.moveOn(time.Time{})
	}
	return changed, err
}

// displaced reports that the exhibit is gone or someone else's now, and so needs no files.
func (h *herald) displaced(ctx context.Context) bool {
	since, err := h.exhibit.ShownSince(ctx)
	return err == nil && since.IsZero()
}

// ask finds out, once, what an earlier process has left the exhibit showing.
func (h *herald) ask(ctx context.Context) error {
	if h.asked {
		return nil
	}
	since, err := h.exhibit.ShownSince(ctx)
	if err != nil {
		return err
	}
	unpinAll := h.unpin
	defer unpinAll()
	if h.asked, h.unpin = true, nil; !since.IsZero() {
		h.unpin = h.board.Pin(since)
	}
	return nil
}

// moveOn pins what the exhibit shows now. What it showed before stays for the queries that began on it.
func (h *herald) moveOn(since time.Time) {
	former := h.unpin
	if h.unpin = nil; !since.IsZero() {
		h.unpin = h.board.Pin(since)
	}
	if former != nil && h.Retain == 0 {
		former()
	} else if former != nil {
		time.AfterFunc(h.Retain, former)
	}
}

func (h *herald) show(ctx context.Context, m *table.Manifest) (time.Time, error) {
	recheck := !time.Now().Before(h.recheckAt)
	if columns := m.Published.Table.Schema.Columns; recheck || !row.SameColumns(columns, h.commented) {
		h.readComments(ctx)
		h.commented = columns
	}
	since, err := h.exhibit.show(ctx, m, h.comments, recheck)
	if err == nil && h.outlet == segment.HiveLive && since.Before(m.Published.Published) {
		h.gauge.Show(h.outlet, since)
	} else if err == nil {
		h.gauge.Show(h.outlet, m.Revised())
	}
	if recheck && err == nil {
		h.recheckAt = time.Now().Add(h.recheckPause(m.Published))
	}
	return since, err
}

func (h *herald) recheckPause(g *table.Generation) time.Duration {
	return max(recheckEvery, time.Duration(h.tables.Load())*recheckPerTable, time.Duration(len(g.Files))*recheckPerFile)
}

// readComments keeps the last comments if the source has none to give: they are no reason to hold up rows.
func (h *herald) readComments(ctx context.Context) {
	if comments, _ := source.CommentsOf(ctx, h.Source, h.name); comments != nil {
		h.comments = comments
	}
}

// report logs a failure when it begins and when it ends.
func (h *herald) report(err error) {
	why := fault.Public(err)
	if errors.Is(err, hive.ErrUnreachable) {
		why.Cure = unreachableCure
	}
	h.gauge.Explain(h.outlet, why)
	switch {
	case errors.Is(err, hive.ErrUnreachable):
		if !h.unreachable.Swap(true) {
			h.Log.Warn("Hive's tables are not being switched; capture goes on", "cause", err.Error(), "fix", unreachableCure)
		}
	case err != nil && err.Error() != h.complaint:
		h.complaint = err.Error()
		h.log.Error("cannot show the table in Hive; trying again", append(wait.Explain(err), "hive", h.title.String())...)
	case err == nil && h.complaint != "":
		h.complaint = ""
		h.log.Info("Hive shows the table again", "hive", h.title.String())
	case err == nil && h.unpin != nil && h.unreachable.Swap(false):
		h.Log.Info("the metastore is back")
	}
}
