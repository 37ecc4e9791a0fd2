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
	durableWait = 5 * time.Second
)

// readBacklog reads by queries while that pays. It leaves the connection idle.
func (l *log) readBacklog(ctx context.Context, d *decoder) error {
	for peeked := false; ; peeked = true {
		end, err := l.server.End(ctx)
		if err != nil || end < d.position+minBacklog {
			return err
		}
		if peeked {
			if ok, err := l.confirm(ctx, d.position); !ok {
				return err
			}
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

// confirm advances the slot to p once that is durable, and returns false if it is not so soon.
func (l *log) confirm(ctx context.Context, p source.Point) (bool, error) {
	timeout := time.After(durableWait)
	for !l.observer && source.Point(l.durable.Load()) < p {
		select {
		case <-l.acknowledged:
		case <-timeout:
			return false, nil
		case <-ctx.Done():
			return false, context.Cause(ctx)
		}
	}
	err := l.conn.Exec(ctx, advanceSQL(l.slot, p)).Close()
	return err == nil, err
}
