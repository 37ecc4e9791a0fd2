package database

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"freshet/internal/jdbc"
	"freshet/internal/pool"
	"freshet/internal/record"
	"freshet/internal/row"
	"freshet/internal/sqoop/line"
	"freshet/internal/sqoop/sqltext"
)

// JDBC is a database that is reached through its driver.
type JDBC struct {
	Driver *jdbc.DB
	// namespace holds the tables whose names do not say.
	namespace string
	mysql     mysqlTypes
	pool      pool.Pool[jdbcSession]
}

func openJDBC(ctx context.Context, c line.Connection) (DB, error) {
	l, _ := locate(c) // what it refuses is the driver's to judge
	zone := LocalZone()
	if l.product == Postgres {
		zone = zoneSetting()
	}
	driver, err := jdbc.Open(ctx, jdbc.Config{
		URL: c.Connect, User: c.Username, Password: c.Password, Driver: c.Driver, Jars: c.LibJars, Properties: c.Params, Zone: zone,
	})
	if err != nil {
		return nil, err
	}
	db := &JDBC{Driver: driver, namespace: cmp.Or(c.Schema, driver.Namespace())}
	db.mysql = mysqlTypes{l.is("tinyInt1isBit", true), l.is("yearIsDateType", true), generic(c)}
	db.pool.Dial = func(ctx context.Context) (jdbcSession, error) {
		conn, err := driver.Get(ctx)
		return jdbcSession{conn}, err
	}
	return db, nil
}

// Close implements DB.
func (db *JDBC) Close() { db.Driver.Close() }

// Quote implements Dialect.
func (db *JDBC) Quote(name string) string { return db.Driver.Quote(name) }

// Databases implements DB.
func (db *JDBC) Databases(ctx context.Context) ([]string, error) { return db.Driver.Databases(ctx) }

// Tables implements DB. Sqoop lists views only on MySQL.
func (db *JDBC) Tables(ctx context.Context) ([]string, error) {
	if db.namespace == "" {
		return nil, errNoDatabase
	}
	tables, views, err := db.Driver.Relations(ctx, db.namespace)
	if upper := strings.ToUpper(db.namespace); err == nil && len(tables) == 0 && upper != db.namespace && db.Rules().Driver == "" {
		tables, _, err = db.Driver.Relations(ctx, upper)
	}
	if db.Rules().Driver == string(MySQL) {
		tables = slices.Sorted(slices.Values(append(tables, views...)))
	}
	return tables, err
}

var bracketed = regexp.MustCompile(`\[([^\]"]*)\]`)

// Names returns what the name of a table or a procedure may mean: itself, and what a server makes of one without quotes.
func (db *JDBC) Names(name string) (names []row.Name) {
	syntax := sqltext.Standard
	if db.Rules().Driver == string(MySQL) {
		syntax = sqltext.MySQL
	}
	for _, fold := range []func(string) string{strings.Clone, strings.ToUpper, strings.ToLower} {
		for _, n := range candidates(syntax, bracketed.ReplaceAllString(name, `"$1"`), db.namespace) {
			if n.Table = fold(n.Table); n.Namespace != db.Driver.Namespace() {
				n.Namespace = fold(n.Namespace)
			}
			if !slices.Contains(names, n) {
				names = append(names, n)
			}
		}
	}
	return names
}

// Table implements DB.
func (db *JDBC) Table(ctx context.Context, name string) (t Table, err error) {
	var refusal error
	for _, t.Name = range db.Names(name) {
		t.SQL = db.Driver.QuoteTable(t.Name)
		columns, err := db.Driver.ColumnsOf(ctx, t.SQL)
		if jdbc.Refused(err) {
			refusal = cmp.Or(refusal, err)
			continue
		} else if err != nil {
			return t, err
		}
		for _, c := range columns {
			t.Columns = append(t.Columns, c.Name)
		}
		t.Key, err = db.Driver.PrimaryKey(ctx, t.Name)
		return t, err
	}
	return t, noTable(name, fmt.Sprintf("%s that the user may read (%v)", db.namespace, refusal))
}

var query = regexp.MustCompile(`(?i)^[\s(]*(SELECT|WITH|TABLE|VALUES)\b`)

// Run implements DB. Only a query gets a transaction, since some other statements refuse one.
func (db *JDBC) Run(ctx context.Context, statement string, out Output) (updated int64, err error) {
	err = db.Driver.With(ctx, func(c *jdbc.Conn) error {
		if query.MatchString(statement) {
			if err := c.Begin(ctx, jdbc.AsIs); err != nil {
				return err
			}
		}
		result, err := c.Execute(ctx, jdbc.Statement{SQL: statement, Printed: true})
		if updated = int64(max(result.Changed, 0)); err == nil && len(result.Columns) > 0 {
			updated, err = -1, showJDBC(ctx, c, result.Columns, out)
		}
		if err != nil {
			return err
		}
		return c.End(ctx, true)
	})
	return updated, err
}

func showJDBC(ctx context.Context, c *jdbc.Conn, columns []jdbc.Column, out Output) error {
	headings := make([]Heading, len(columns))
	for i, column := range columns {
		// Not every driver prints a BLOB.
		if headings[i] = (Heading{column.Name, column.Display}); column.SQL != record.SQLBlob && column.Access != jdbc.Duration {
			columns[i] = column.AsText()
		}
	}
	if err := out.Header(headings); err != nil {
		return err
	}
	values := make([][]byte, len(columns))
	return c.Read(ctx, columns, func(b *row.Batch) error {
		for r := range b.Len() {
			for i := range values {
				if values[i] = b.Vectors[i].Bytes(r); b.Vectors[i].Cells[r] != row.Value {
					values[i] = nil
				} else if columns[i].Access == jdbc.Bytes {
					values[i] = hex.AppendEncode([]byte{}, values[i])
				}
			}
			if err := out.Row(values); err != nil {
				return err
			}
		}
		return nil
	})
}

// Now implements DB.
func (db *JDBC) Now(ctx context.Context) (micros int64, err error) {
	err = db.Driver.With(ctx, func(c *jdbc.Conn) error {
		now, err := c.Now(ctx)
		micros = now.UnixMicro()
		return err
	})
	return micros, err
}

// Snapshot implements DB.
func (db *JDBC) Snapshot(ctx context.Context, want Want) (Snapshot, error) {
	return openSnapshot(ctx, &db.pool, want.Readers, func(held []jdbcSession) (sharing Sharing, err error) {
		sharing = Sharing{Readers: len(held), Token: want.Join}
		for i := 0; i < len(held) && err == nil; i++ {
			sharing.Token, err = held[i].Join(ctx, sharing.Token)
		}
		if sharing.Token == "" && len(held) > 1 && !want.Loose {
			sharing.Caveat = "JDBC cannot share a snapshot among connections, so the splits are of different moments, as with Sqoop. " +
				"If rows change their split column meanwhile, split by the primary key or use -m 1."
		}
		return sharing, err
	})
}

type jdbcSession struct{ *jdbc.Conn }

func (s jdbcSession) rollback(ctx context.Context) error { return s.End(ctx, false) }

func (s jdbcSession) read(ctx context.Context, query string, columns []row.Column, emit func(*row.Batch) error) error {
	return s.Stream(ctx, jdbc.Statement{SQL: query}, func(found []jdbc.Column) ([]jdbc.Column, error) { return jdbc.Fit(found, columns) }, emit)
}
