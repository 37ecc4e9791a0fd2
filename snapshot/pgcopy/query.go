package pgcopy

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"freshet/internal/postgres"
	"freshet/internal/row"
	"freshet/snapshot"
)

// A Querier reads any query on one connection, in whatever transaction that has open.
type Querier struct{ w *worker }

// NewQuerier returns a querier that fails if the server is silent for so long.
func NewQuerier(conn *pgconn.PgConn, patience time.Duration) *Querier {
	return &Querier{newWorker(conn, patience)}
}

// Describe returns the columns of a query without running it. They have only names and types.
func (q *Querier) Describe(ctx context.Context, query string) ([]postgres.Column, error) {
	statement, err := q.w.conn.Prepare(ctx, "", query, nil)
	if err != nil {
		return nil, err
	}
	columns := make([]postgres.Column, len(statement.Fields))
	for i, f := range statement.Fields {
		columns[i] = postgres.Column{Number: i + 1, Name: f.Name, Type: f.DataTypeOID, Base: f.DataTypeOID, Modifier: f.TypeModifier}
	}
	return columns, nil
}

// Query emits the rows of a query, as the columns that its description gave. After a failure the connection is of no use.
func (q *Querier) Query(ctx context.Context, query string, want []row.Column, emit snapshot.Emit) error {
	columns, err := q.Describe(ctx, query)
	if err != nil {
		return err
	}
	if !slices.EqualFunc(columns, want, func(c postgres.Column, w row.Column) bool { return c.MirrorType() == w.Type }) {
		return changed("its columns have other types")
	}
	names, values := make([]string, len(columns)), make([]string, len(columns))
	for i, c := range columns {
		c.Name = fmt.Sprintf("c%d", i) // since a query may give two columns one name
		names[i], values[i] = c.Name, c.Select()
	}
	d := postgres.Definition{Columns: columns, Unchecked: q.w.conn.ParameterStatus("server_encoding") == "SQL_ASCII"}
	sql := fmt.Sprintf("COPY (SELECT %s FROM (%s\n) t(%s)) TO STDOUT (FORMAT binary)", strings.Join(values, ", "), query, strings.Join(names, ", "))
	return q.w.copy(ctx, sql, d.BinaryDecoders(), want, emit)
}
