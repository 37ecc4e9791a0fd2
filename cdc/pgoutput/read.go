package pgoutput

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"freshet/cdc"
	"freshet/internal/postgres"
	"freshet/internal/source"
)

// farewell bounds the last words to a server that may be gone.
const farewell = 2 * time.Second

func (l *log) Read(ctx context.Context, from source.Position, streams *cdc.Streams, r cdc.Recorder) error {
	defer l.conn.Close()
	l.watcher.follow(streams)
	defer l.watcher.follow(nil)
	if _, err := l.watcher.look(ctx); err != nil {
		return err
	}
	if err := l.adoptYoung(from.Point, streams); err != nil {
		return err
	}
	d := newDecoder(from.Point, streams, r, l.watcher, l.resume)
	group, reading := errgroup.WithContext(ctx)
	group.Go(func() error { return l.watcher.poll(reading) })
	group.Go(func() error {
		if err := l.readBacklog(reading, d); err != nil {
			l.confirmAside(reading)
			return err
		}
		return l.stream(reading, d)
	})
	return l.giveUpAt(ctx, group.Wait())
}

// adoptYoung trusts the memberships of streams that began after the position
// was stored, which therefore cannot know of them.
func (l *log) adoptYoung(stored source.Point, streams *cdc.Streams) error {
	for _, s := range streams.All() {
		if s.After < stored {
			continue
		}
		d, err := postgres.Native(s.Table)
		if err != nil {
			return err
		}
		l.adopt(member{d.OID, s.Table.Name}, l.watcher.latest.Load().digests[d.OID].membership)
	}
	return nil
}

// confirmAside passes on the last acknowledgement when there is no stream to carry it.
func (l *log) confirmAside(ctx context.Context) {
	abandon(ctx, l.conn.PgConn)
	l.conn.Close()
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), farewell)
	defer stop()
	if durable := source.Point(l.durable.Load()); durable != 0 && !l.observer {
		_ = postgres.WhenFree(ctx, func() error { return l.server.Exec(ctx, advanceSQL(l.slot, durable)) })
	}
}

// giveUpAt recognises the errors that the same position would meet again. It
// drops the slot for them, which could only make the server's log pile up.
func (l *log) giveUpAt(ctx context.Context, err error) error {
	switch postgres.Code(err) {
	case postgres.UnknownObject, postgres.UnknownFile, postgres.Untranslatable:
	default:
		return err
	}
	if !l.observer {
		if _, err := l.server.DropSlot(ctx, l.slot); err != nil {
			return err
		}
	}
	return lost("%s", postgres.Message(err))
}
