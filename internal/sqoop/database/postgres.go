package database

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"freshet/internal/pool"
	"freshet/internal/postgres"
	"freshet/internal/record"
	"freshet/internal/row"
	"freshet/internal/sqoop/line"
	"freshet/internal/sqoop/sqltext"
	"freshet/snapshot/pgcopy"
)

type postgresDB struct {
	pool    pool.Pool[postgresSession]
	schema  string // of --schema
	generic bool
}

type postgresSession struct {
	conn *pgconn.PgConn
	*pgcopy.Querier
}

func (s postgresSession) exec(ctx context.Context, statement string) error {
	return s.conn.Exec(ctx, statement).Close()
}

func (s postgresSession) rollback(ctx context.Context) error { return s.exec(ctx, "ROLLBACK") }

func (s postgresSession) Close() { postgres.Hangup(s.conn) }

func (s postgresSession) read(ctx context.Context, query string, columns []row.Column, emit func(*row.Batch) error) error {
	return s.Query(ctx, query, columns, emit)
}

// query returns the rows of the last statement as text, in which NULL is the empty string.
func (s postgresSession) query(ctx context.Context, statements string) (rows [][]string, err error) {
	results, err := s.conn.Exec(ctx, statements).ReadAll()
	if err != nil {
		return nil, err
	}
	for _, values := range results[len(results)-1].Rows {
		r := make([]string, len(values))
		for i, value := range values {
			r[i] = string(value)
		}
		rows = append(rows, r)
	}
	return rows, nil
}

func openPostgres(ctx context.Context, l locator, host string, c line.Connection) (DB, error) {
	settings := map[string]string{"TimeZone": zoneSetting()}
	if path := l.get("currentSchema"); path != "" {
		settings["search_path"] = path
	}
	dial, err := postgres.NewDialer(l.address(host), l.password, settings)
	if err != nil {
		return nil, err
	}
	db := &postgresDB{schema: c.Schema, generic: generic(c)}
	db.pool.Dial = func(ctx context.Context) (postgresSession, error) {
		conn, err := dial(ctx)
		if err != nil {
			return postgresSession{}, err
		}
		return postgresSession{conn, pgcopy.NewQuerier(conn, cmp.Or(l.duration("socketTimeout", time.Second), patience))}, nil
	}
	if err := db.pool.With(ctx, func(postgresSession) error { return nil }); err != nil {
		return nil, err
	}
	return db, nil
}

// Session returns a connection for the caller's own use.
func (db *postgresDB) Session(ctx context.Context) (*pgconn.PgConn, error) {
	s, err := db.pool.Get(ctx)
	return s.conn, err
}

func (db *postgresDB) query(ctx context.Context, statements string) (rows [][]string, err error) {
	err = db.pool.With(ctx, func(s postgresSession) error {
		rows, err = s.query(ctx, statements)
		return err
	})
	return rows, err
}

func (db *postgresDB) Close()                                     { db.pool.Close() }
func (db *postgresDB) Rules() record.Rules                        { return record.Rules{Driver: string(Postgres)} }
func (db *postgresDB) Quote(name string) string                   { return postgres.Quote(name) }
func (db *postgresDB) Literal(f record.Field, text string) string { return standardLiteral(f, text) }

func (db *postgresDB) Databases(ctx context.Context) ([]string, error) {
	rows, err := db.query(ctx, "SELECT datname FROM pg_catalog.pg_database")
	return slices.Concat(rows...), err
}

func (db *postgresDB) Tables(ctx context.Context) ([]string, error) {
	schema := "current_schema()"
	if db.schema != "" {
		schema = postgres.Literal(db.schema)
	}
	rows, err := db.query(ctx, "SELECT tablename FROM pg_catalog.pg_tables WHERE schemaname = "+schema)
	return slices.Concat(rows...), err
}

const tableSQL = `
	SELECT n.nspname, c.relname, a.attname, array_position(i.indkey[0:i.indnkeyatts - 1], a.attnum)
	FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
	JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
	LEFT JOIN pg_catalog.pg_index i ON i.indrelid = c.oid AND i.indisprimary
	WHERE c.oid = to_regclass(%s) ORDER BY a.attnum`

func (db *postgresDB) Table(ctx context.Context, name string) (Table, error) {
	names := candidates(sqltext.Standard, name, db.schema)
	if db.generic { // whose names are not quoted
		names = append(candidates(sqltext.Standard, strings.ToLower(name), db.schema), names...)
	}
	for _, candidate := range names {
		t := Table{SQL: postgres.Quote(candidate.Table)}
		if candidate.Namespace != "" {
			t.SQL = postgres.Quote(candidate.Namespace, candidate.Table)
		}
		rows, err := db.query(ctx, fmt.Sprintf(tableSQL, postgres.Literal(t.SQL)))
		if err != nil {
			return t, err
		}
		key := make([]string, len(rows)+1)
		for _, r := range rows {
			t.Name, t.Columns = row.Name{Namespace: r[0], Table: r[1]}, append(t.Columns, r[2])
			if position, err := strconv.Atoi(r[3]); err == nil {
				key[position] = r[2]
			}
		}
		if t.Key = slices.DeleteFunc(key, func(c string) bool { return c == "" }); len(rows) > 0 {
			return t, nil
		}
	}
	return Table{}, noTable(name, "schema "+cmp.Or(db.schema, "of the search path (name another with -- --schema)"))
}

func (db *postgresDB) Run(ctx context.Context, statement string, out Output) (updated int64, err error) {
	err = db.pool.With(ctx, func(s postgresSession) error {
		results := s.conn.Exec(ctx, statement)
		for results.NextResult() {
			n, err := show(results.ResultReader(), out)
			if err != nil {
				return err
			} else if updated >= 0 {
				updated = n
			}
		}
		if err := results.Close(); err != nil || s.conn.TxStatus() == 'I' {
			return err
		}
		return s.exec(ctx, "COMMIT")
	})
	return updated, err
}

func show(result *pgconn.ResultReader, out Output) (updated int64, err error) {
	var headings []Heading
	for _, f := range result.FieldDescriptions() {
		headings = append(headings, Heading{f.Name, displaySize(f)})
	}
	if headings != nil {
		err = out.Header(headings)
	}
	for err == nil && result.NextRow() {
		err = out.Row(result.Values())
	}
	if err != nil {
		return 0, err
	}
	tag, err := result.Close()
	if headings != nil {
		return -1, err
	}
	return tag.RowsAffected(), err
}

func (db *postgresDB) Now(ctx context.Context) (int64, error) {
	rows, err := db.query(ctx, "SELECT (extract(epoch FROM localtimestamp) * 1000000)::int8")
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(rows[0][0], 10, 64)
}
