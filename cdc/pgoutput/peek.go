package pgoutput

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"freshet/internal/postgres"
	"freshet/internal/postgres/wire"
	"freshet/internal/source"
)

const (
	// peekSilence is long because the server says nothing until it has decoded all.
	peekSilence = 10 * time.Minute
	// firstPercent of a stretch is below half, so that we have read it when the server has decoded the rest.
	firstPercent = 45
	// spareSlots are left for copies and for verify.
	spareSlots = 2
)

// peekTo hands over the transactions below end, and leaves the slot where it is.
// A session decodes on one core, several times as slowly as we read, so a second
// one takes the later half if the server has room for it.
func (l *log) peekTo(ctx context.Context, d *decoder, end source.Point) error {
	middle := d.position + (end-d.position)/100*firstPercent
	second := l.startSecond(ctx, middle, end)
	if second == nil {
		return l.peekOwn(ctx, d, end)
	}
	err := l.peekOwn(ctx, d, middle)
	if err == nil {
		err = readPeek(ctx, second, d, end)
	}
	if err != nil {
		abandon(ctx, second)
	}
	postgres.Hangup(second)
	return err
}

func (l *log) peekOwn(ctx context.Context, d *decoder, end source.Point) error {
	return postgres.WhenFree(ctx, func() error {
		if err := ask(ctx, l.conn.PgConn, l.peekSQL(l.slot, end)); err != nil {
			return err
		}
		return readPeek(ctx, l.conn.PgConn, d, end)
	})
}

// startSecond returns a session that is decoding the transactions in [from, end)
// from a temporary copy of the slot, or nil if there is no session or slot to spare.
func (l *log) startSecond(ctx context.Context, from, end source.Point) *pgconn.PgConn {
	conn, err := l.server.Dial(ctx)
	if err != nil {
		return nil
	}
	slot := postgres.TemporaryName()
	// A copy is no failover slot, and so would not wait for the standbys that we must never be ahead of.
	_, err = postgres.Row(ctx, conn, fmt.Sprintf(`%s
		WHERE (SELECT count(*) FROM pg_replication_slots) + %d < current_setting('max_replication_slots')::int
		  AND coalesce(current_setting('synchronized_standby_slots', true), '') = ''`, copySlotSQL(l.slot, slot), spareSlots), 1)
	if err == nil {
		err = ask(ctx, conn, advanceSQL(slot, from)+"; "+l.peekSQL(slot, end))
	}
	if err != nil {
		postgres.Hangup(conn)
		return nil
	}
	return conn
}

func (l *log) peekSQL(slot string, end source.Point) string {
	return fmt.Sprintf("COPY (SELECT data FROM pg_logical_slot_peek_binary_changes(%s, '%s', NULL, "+
		"'proto_version', '1', 'publication_names', %s)) TO STDOUT (FORMAT binary)",
		postgres.Literal(slot), postgres.LSN(end), postgres.Literal(postgres.Quote(l.name)))
}

// ask sends a command whose answer we read from the bare socket.
func ask(ctx context.Context, conn *pgconn.PgConn, sql string) error {
	if err := conn.SyncConn(ctx); err != nil {
		return err
	}
	return wire.Send(conn.Conn(), &pgproto3.Query{String: sql})
}

func readPeek(ctx context.Context, conn *pgconn.PgConn, d *decoder, end source.Point) error {
	link := &wire.Link{Conn: conn.Conn(), Silence: peekSilence}
	err := link.Use(ctx, func() error {
		r := wire.NewReader(link)
		return r.Rows(1, func() error {
			r.Skip(4) // the field's length
			return d.message(ctx, r)
		})
	})
	if err != nil {
		return err
	}
	return d.reach(ctx, end)
}

// abandon keeps the server from decoding on, and holding a slot, for a reader that has gone.
func abandon(ctx context.Context, conn *pgconn.PgConn) {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), farewell)
	defer stop()
	_ = conn.CancelRequest(ctx)
}
