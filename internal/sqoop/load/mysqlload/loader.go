package mysqlload

import (
	"context"
	"maps"
	"slices"

	"freshet/internal/mysql/wire"
	"freshet/internal/record"
	"freshet/internal/row"
	"freshet/internal/sqoop/load"
)

// A loader is the session's transaction.
type loader struct {
	load.Syntax
	conn    *wire.Conn
	indexes indexes
	// onDuplicate ends the statement of an upsert.
	onDuplicate string
	// finish, after a rehearsal, is the statement that changes the table itself, unless one of handovers finds a row.
	finish    string
	handovers []string
	// bulk is nil unless LOAD DATA is used.
	bulk *bulk

	printers  []record.Printer
	types     []byte
	value     []byte
	statement *wire.Statement
	prepared  int // the rows that statement takes
}

// Begin implements load.Target.
func (t *Target) Begin(ctx context.Context, p load.Plan) (load.Loader, error) {
	l := &loader{conn: t.conn, value: []byte{}, Syntax: load.Syntax{
		Plan: p, Quote: func(name string) string { return wire.Identifier(name) }, Parameter: func(int) string { return "?" },
	}}
	for _, c := range p.Columns {
		l.printers, l.types = append(l.printers, printerOf(c)), append(l.types, parameterType(c))
	}
	var err error
	if l.indexes, err = t.indexes(ctx, p.Name); err != nil {
		return nil, err
	}
	if p.Mode == load.Upsert {
		if l.Key, err = l.Conflict(slices.Collect(maps.Values(l.indexes.unique))); err != nil {
			return nil, err
		}
		l.onDuplicate = OnDuplicate(l.Syntax, l.Key)
	}
	if slices.ContainsFunc(p.Columns, func(c load.Column) bool { return c.Type.Kind == row.Instant }) {
		err = l.conn.Exec(ctx, "SET time_zone = '+00:00'")
	}
	if err == nil && p.NoRollback != "" {
		err = l.rehearse(ctx)
	}
	if err == nil && p.Mode == load.Insert {
		err = l.chooseBulk(ctx)
	}
	return l, err
}

func (l *loader) Load(ctx context.Context, b *row.Batch) (int64, error) {
	switch {
	case l.bulk != nil:
		return l.loadBulk(ctx, b)
	case l.Mode == load.Update:
		return l.update(ctx, b)
	case l.Mode == load.Call:
		return l.call(ctx, b)
	default:
		return l.insert(ctx, b)
	}
}

func (l *loader) Mark(ctx context.Context) error { return l.conn.Exec(ctx, "SAVEPOINT freshet") }

func (l *loader) Undo(ctx context.Context) error {
	return l.conn.Exec(ctx, "ROLLBACK TO SAVEPOINT freshet")
}

func (l *loader) Exec(ctx context.Context, statement string) (int64, error) {
	o, err := l.conn.Change(ctx, statement)
	return o.Rows, l.judge(ctx, o, err, 0)
}

func (l *loader) Commit(ctx context.Context) error {
	if l.finish != "" {
		if err := l.conclude(ctx); err != nil {
			return err
		}
	}
	return l.conn.Exec(ctx, "COMMIT")
}

// Close waits for the rollback, so that the next run does not meet this one's locks.
func (l *loader) Close() {
	if !l.conn.Closed() {
		_ = l.conn.Exec(context.Background(), "ROLLBACK", "UNLOCK TABLES") // the end of the session does the same
	}
}
