// Package pgcopy copies PostgreSQL's tables by binary COPY. Every view is
// exact: it reads the snapshot of a replication slot's starting point, which
// is the only cut that both the tables and the log agree on.
package pgcopy

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/errgroup"

	"freshet/internal/postgres"
	"freshet/internal/postgres/wire"
	"freshet/internal/row"
	"freshet/internal/source"
	"freshet/snapshot"
)

// silence is generous because a split on a column with no index may scan far between rows.
const silence = 10 * time.Minute

// worker is one of the connections that read rows.
type worker struct {
	conn   *pgconn.PgConn
	link   *wire.Link
	reader *wire.Reader
	batch  *row.Batch
}

func newWorker(conn *pgconn.PgConn, patience time.Duration) *worker {
	link := &wire.Link{Conn: conn.Conn(), Silence: patience}
	return &worker{conn: conn, link: link, reader: wire.NewReader(link)}
}

// A copier connects another worker only when none is idle.
type copier struct {
	server *postgres.Server
	busy   chan struct{}
	idle   chan *worker
}

// New returns a source that reads rows over up to so many connections. Each round
// has one more, which only holds its snapshot.
func New(s *postgres.Server, connections int) snapshot.Source {
	connections = max(connections, 1)
	return &copier{server: s, busy: make(chan struct{}, connections), idle: make(chan *worker, connections)}
}

// Close ends the connections that are idle, which are all if no call is under way.
func (c *copier) Close() {
	for {
		select {
		case w := <-c.idle:
			postgres.Hangup(w.conn)
		default:
			return
		}
	}
}

// with lends a connection to use, which must leave it idle unless it fails.
func (c *copier) with(ctx context.Context, use func(*worker) error) error {
	select {
	case c.busy <- struct{}{}:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	defer func() { <-c.busy }()
	w, err := c.take(ctx)
	if err != nil {
		return err
	}
	if err := use(w); err != nil {
		postgres.Hangup(w.conn)
		return err
	}
	c.idle <- w
	return nil
}

// keepHeap has the server free one large block, after which glibc keeps that
// much memory for it. Otherwise it may hand its heap back to the kernel after
// each wide row, which makes a copy three times as slow.
const keepHeap = "SELECT octet_length(repeat(repeat('x', 1024), 2048))"

func (c *copier) take(ctx context.Context) (*worker, error) {
	select {
	case w := <-c.idle:
		return w, nil
	default:
	}
	conn, err := c.server.Dial(ctx)
	if err != nil {
		return nil, err
	}
	if err := conn.Exec(ctx, keepHeap).Close(); err != nil {
		postgres.Hangup(conn)
		return nil, err
	}
	return newWorker(conn, silence), nil
}

type round struct {
	*copier
	holder   *pgconn.PgConn
	snapshot string
	cut      source.Point
}

// Begin hands the slot's snapshot to an ordinary connection, and so needs the
// slot and its sender only for a moment.
func (c *copier) Begin(ctx context.Context) (snapshot.Round, error) {
	r := &round{copier: c}
	var sender *postgres.Replication
	var dials errgroup.Group
	dials.Go(func() (err error) {
		r.holder, err = c.server.Dial(ctx)
		return err
	})
	dials.Go(func() (err error) {
		sender, err = c.server.Replicate(ctx)
		return err
	})
	if len(c.busy) == 0 { // the first reader; a failure shows again when it is needed
		_ = c.with(ctx, func(*worker) error { return nil })
	}
	err := dials.Wait()
	if sender != nil {
		defer sender.Close()
	}
	if err == nil {
		err = r.takeSnapshot(ctx, sender)
	}
	if err != nil {
		r.Close()
		return nil, fmt.Errorf("take a snapshot: %w", err)
	}
	return r, nil
}

func (r *round) takeSnapshot(ctx context.Context, conn *postgres.Replication) (err error) {
	slot := postgres.TemporaryName()
	if r.cut, r.snapshot, err = conn.CreateSlot(ctx, slot, true, "SNAPSHOT 'export'"); err != nil {
		return err
	}
	exported, err := postgres.Row(ctx, r.holder, r.begin()+"SELECT pg_export_snapshot()", 1)
	if err != nil {
		return err
	}
	r.snapshot = exported[0]
	return conn.Exec(ctx, "DROP_REPLICATION_SLOT "+postgres.Quote(slot)).Close()
}

// begin returns the statements that start a transaction in the round's snapshot.
func (r *round) begin() string {
	return "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET TRANSACTION SNAPSHOT " + postgres.Literal(r.snapshot) + "; "
}

// Close also lets go of idle workers, since the next copy may be months away.
func (r *round) Close() {
	if r.holder != nil {
		postgres.Hangup(r.holder)
	}
	r.copier.Close()
}
