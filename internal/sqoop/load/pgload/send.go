package pgload

import (
	"context"
	"fmt"
	"io"

	"github.com/jackc/pgx/v5/pgconn"

	"freshet/internal/row"
	"freshet/internal/sqoop/load"
)

// noCopyQuery says why COPY is refused for a table, or would do other than INSERT.
const noCopyQuery = `SELECT CASE WHEN relkind = 'v' THEN 'is a view' WHEN row_security_active(oid) THEN 'has row security'
	WHEN relhasrules THEN 'has rules' ELSE '' END FROM pg_class WHERE oid = $1::regclass`

func (l *loader) chooseCopy(ctx context.Context) error {
	rows, err := l.query(ctx, noCopyQuery, l.SQL)
	if err != nil {
		return err
	}
	if why := rows[0][0]; why != "" {
		l.Notify(fmt.Sprintf("Using multi-row INSERT statements instead of COPY, as %s %s", l.SQL, why))
		return nil
	}
	l.statement = "COPY " + l.Into() + " FROM STDIN"
	if t := newTuples(l.Columns); t != nil {
		l.statement, l.stream = l.statement+" (FORMAT binary)", t.write
		return nil
	}
	lines := &load.Lines{}
	for _, c := range l.Columns {
		printer := l.printerOf(c)
		if c.Type.Kind == row.Binary {
			printer = hexPrinter(`\\x`)
		}
		lines.Printers = append(lines.Printers, printer)
	}
	l.stream = func(w io.Writer, b *row.Batch) error { return lines.Write(w, l.Columns, b) }
	return nil
}

func (l *loader) copy(ctx context.Context, b *row.Batch) (int64, error) {
	in, out := io.Pipe()
	printed := make(chan struct{})
	go func() {
		defer close(printed)
		out.CloseWithError(l.stream(out, b))
	}()
	tag, err := l.conn.CopyFrom(ctx, in, l.statement)
	_ = in.Close() // it cannot fail
	<-printed
	return tag.RowsAffected(), l.refusal(err, 0)
}

func (l *loader) insertStatement(rows int) string {
	return "INSERT INTO " + l.Into() + l.Overriding + " VALUES " + l.Tuples(rows)
}

// parameters prints rows [from, to).
func (l *loader) parameters(b *row.Batch, from, to int) [][]byte {
	values, text := make([][]byte, 0, (to-from)*len(l.order)), make([]byte, 0, 256)
	for i := from; i < to; i++ {
		for _, c := range l.order {
			if v, start := &b.Vectors[c], len(text); v.Cells[i] != row.Value {
				values = append(values, nil)
			} else {
				text = l.printers[c](text, v, i)
				values = append(values, text[start:])
			}
		}
	}
	return values
}

func (l *loader) insert(ctx context.Context, b *row.Batch) (rows int64, err error) {
	for from := 0; from < b.Len(); {
		to := l.StatementEnd(b, from)
		tag, err := l.conn.ExecParams(ctx, l.insertStatement(to-from), l.parameters(b, from, to), nil, nil, nil).Close()
		if err != nil {
			return 0, l.refusal(err, 0)
		}
		rows, from = rows+tag.RowsAffected(), to
	}
	return rows, nil
}

// runEach sends a statement a row, without waiting in between. So of two rows with one key the later wins.
func (l *loader) runEach(ctx context.Context, b *row.Batch) (rows int64, err error) {
	if _, err := l.conn.Prepare(ctx, "", l.statement, nil); err != nil {
		return 0, err
	}
	var statements pgconn.Batch
	for i := range b.Len() {
		statements.ExecPrepared("", l.parameters(b, i, i+1), nil, nil)
	}
	results, done := l.conn.ExecBatch(ctx, &statements), 0
	for results.NextResult() {
		tag, err := results.ResultReader().Close()
		if err != nil {
			break
		}
		if done++; l.Mode != load.Update || tag.RowsAffected() > 0 {
			rows++
		}
	}
	return rows, l.refusal(results.Close(), done+1)
}
