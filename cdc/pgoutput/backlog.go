package pgoutput

import (
	"context"
	"time"

	"freshet/internal/postgres"
	"freshet/internal/source"
)

// The stream sends a packet for each message. A query gets the same messages in
// bulk at about a third of the cost, but each one decodes again from the slot's
// restart point and goes through a temporary file. So it serves only a backlog.
const (
	minBacklog = 8 << 20
	// maxPeek is how much log is asked for at once, which bounds that file.
	maxPeek = 1 << 30
	// durableWait is how long to wait for the acknowledgement that lets the next query start further on.
	// The stream, which has fresh changes to bring, waits less.
	durableWait, lastWait = 5 * time.Second, 100 * time.Millisecond
)

// readBacklog reads by queries while that pays. It leaves the connection idle.
func (l *log) readBacklog(ctx context.Context, d *decoder) error {
	for peeked := false; ; peeked = true {
		end, err := l.server.End(ctx)
		if err != nil {
			return err
		}
		more, patience := end >= d.position+minBacklog, lastWait
		if more {
			patience = durableWait
		}
		if peeked {
			if ok, err := l.confirm(ctx, d.position, patience); !ok {
				return err
			}
		}
		if !more {
			return nil
		}
		slot, err := l.inspectSlot(ctx, l.slot)
		end = min(end, d.position+maxPeek)
		if err != nil || slot.restart+4*(end-d.position) < d.position {
			return err
		}
		err = l.peekTo(ctx, d, end)
		if postgres.OutOfResources(err) && !d.open {
			return nil // the stream needs no temporary file
		}
		if err != nil {
			return err
		}
	}
}

// confirm advances the slot as far as is durable, and reports whether that was up to p within some time.
func (l *log) confirm(ctx context.Context, p source.Point, patience time.Duration) (bool, error) {
	to := p
	if !l.observer {
		to = min(p, l.awaitDurable(ctx, p, patience))
	}
	// The restart point moves only over log that is confirmed already. A second
	// advance passes that log several times as fast as the next reader would.
	advance := advanceSQL(l.slot, to)
	err := l.conn.Exec(ctx, advance+"; "+advance).Close()
	return to == p && err == nil, err
}

func (l *log) awaitDurable(ctx context.Context, p source.Point, patience time.Duration) source.Point {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for source.Point(l.durable.Load()) < p && ctx.Err() == nil {
		select {
		case <-l.acknowledged:
		case <-ctx.Done():
		}
	}
	return source.Point(l.durable.Load())
}
