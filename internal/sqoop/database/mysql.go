package database

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"freshet/internal/fault"
	"freshet/internal/mysql"
	"freshet/internal/mysql/ddl"
	"freshet/internal/mysql/wire"
	"freshet/internal/pool"
	"freshet/internal/record"
	"freshet/internal/row"
	"freshet/internal/sqoop/line"
	"freshet/internal/sqoop/sqltext"
	"freshet/snapshot/mysqlcopy"
)

type mysqlDB struct {
	server *mysql.Server
	url    locator
	pool   pool.Pool[mysqlSession]
	mysqlTypes
	rules record.Rules
}

type mysqlSession struct{ *mysql.Conn }

func (s mysqlSession) rollback(ctx context.Context) error { return s.Exec(ctx, "ROLLBACK") }

func (s mysqlSession) read(ctx context.Context, query string, columns []row.Column, emit func(*row.Batch) error) error {
	return mysqlcopy.Query(ctx, s.Conn, query, columns, emit)
}

func openMySQL(ctx context.Context, l locator, host string, c line.Connection) (DB, error) {
	login, cancel := context.WithTimeout(ctx, cmp.Or(l.duration("connectTimeout", time.Millisecond), patience))
	defer cancel()
	server, err := mysql.Connect(login, l.address(host), l.password)
	if err != nil {
		return nil, unreachableIfLate(ctx, host, err)
	}
	db := &mysqlDB{server: server, url: l, mysqlTypes: mysqlTypes{
		tinyIsBit: l.is("tinyInt1isBit", true), yearIsDate: l.is("yearIsDateType", true), generic: generic(c)}}
	db.pool.Dial = db.dial
	if db.rules, err = db.readRules(ctx); err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

// dial takes back those of the mirror's settings that would change what a user's SQL means.
func (db *mysqlDB) dial(ctx context.Context) (mysqlSession, error) {
	c, err := db.server.Dial(ctx)
	if err != nil {
		return mysqlSession{}, err
	}
	c.Bulk()
	c.Patience = cmp.Or(db.url.duration("socketTimeout", time.Millisecond), patience)
	setup := []string{"SET character_set_results = utf8mb4, time_zone = DEFAULT, sql_mode = DEFAULT, lock_wait_timeout = DEFAULT"}
	if db.url.database != "" {
		setup = append(setup, "USE "+wire.Identifier(db.url.database))
	}
	if db.url.is("forceConnectionTimeZoneToSession", false) {
		setup = append(setup, "SET time_zone = "+wire.Literal(strings.Replace(db.namedZone(), "UTC", "+00:00", 1)))
	}
	if variables := db.url.get("sessionVariables"); variables != "" {
		setup = append(setup, "SET "+strings.ReplaceAll(variables, ";", ","))
	}
	if err := c.Exec(ctx, setup...); err != nil {
		c.Close()
		return mysqlSession{}, fmt.Errorf("set up a session: %w", err)
	}
	return mysqlSession{c}, nil
}

// Session returns a connection for the caller's own use.
func (db *mysqlDB) Session(ctx context.Context) (*wire.Conn, error) {
	s, err := db.pool.Get(ctx)
	if err != nil {
		return nil, err
	}
	return s.Conn.Conn, nil
}

func (db *mysqlDB) query(ctx context.Context, statement string) (result wire.Result, err error) {
	err = db.pool.With(ctx, func(s mysqlSession) error {
		result, err = s.Query(ctx, statement)
		return err
	})
	return result, err
}

func (db *mysqlDB) Close() {
	db.pool.Close()
	db.server.Close()
}

func (db *mysqlDB) Rules() record.Rules      { return db.rules }
func (db *mysqlDB) Quote(name string) string { return wire.Identifier(name) }

// Literal spells text in hexadecimal where the session's sql_mode would have a say in its meaning.
func (db *mysqlDB) Literal(f record.Field, text string) string {
	if strings.ContainsAny(text, "\\\x00") {
		return fmt.Sprintf("_utf8mb4 X'%x'", text)
	}
	return standardLiteral(f, text)
}

func (db *mysqlDB) Databases(ctx context.Context) ([]string, error) {
	result, err := db.query(ctx, "SELECT SCHEMA_NAME FROM information_schema.SCHEMATA")
	return slices.Concat(result.Rows...), err
}

func (db *mysqlDB) Tables(ctx context.Context) ([]string, error) {
	if db.url.database == "" {
		return nil, errNoDatabase
	}
	result, err := db.query(ctx, "SHOW TABLES")
	return slices.Concat(result.Rows...), err
}

var errNoDatabase = fault.New("the URL of --connect names no database", "write it as jdbc:mysql://host:3306/database")

func (db *mysqlDB) Table(ctx context.Context, name string) (Table, error) {
	for _, candidate := range candidates(sqltext.MySQL, name, db.url.database) {
		if candidate.Namespace == "" {
			continue
		}
		t := Table{Name: candidate, SQL: mysql.Quote(candidate)}
		columns, err := db.query(ctx, "SHOW COLUMNS FROM "+t.SQL)
		if wire.Missing(err) || wire.Denied(err) && strings.Contains(candidate.Table, ".") {
			continue
		} else if err != nil {
			return t, db.server.NeedSelect(mysql.ExplainView(err), candidate)
		}
		for _, r := range columns.Rows {
			t.Columns = append(t.Columns, r[0])
		}
		if candidate.Namespace == db.url.database {
			t.SQL = wire.Identifier(candidate.Table)
		}
		key, err := db.query(ctx, "SELECT COLUMN_NAME FROM information_schema.STATISTICS WHERE INDEX_NAME = 'PRIMARY' AND TABLE_SCHEMA = "+
			db.Literal(record.Field{}, candidate.Namespace)+" AND TABLE_NAME = "+db.Literal(record.Field{}, candidate.Table)+" ORDER BY SEQ_IN_INDEX")
		t.Key = slices.Concat(key.Rows...)
		return t, err
	}
	if db.url.database == "" {
		return Table{}, errNoDatabase
	}
	return Table{}, noTable(name, "database "+db.url.database)
}

func (db *mysqlDB) Describe(ctx context.Context, query string) (fields []record.Field, err error) {
	err = db.pool.With(ctx, func(s mysqlSession) error {
		found, err := s.Describe(ctx, query)
		for i, f := range found {
			field := db.field(mysqlcopy.ResultColumn(f), i+1)
			if field.Type.Kind == row.Instant { // the session shows it on its own wall clock
				field.Type.Kind = row.Timestamp
			}
			fields = append(fields, field)
		}
		return err
	})
	return fields, err
}

func (db *mysqlDB) Run(ctx context.Context, statement string, out Output) (updated int64, err error) {
	err = db.pool.With(ctx, func(s mysqlSession) error {
		if db.url.is("allowMultiQueries", false) {
			if err := s.AllowSeveral(ctx); err != nil {
				return err
			}
		}
		outcome, err := s.Show(ctx, statement, func(fields []wire.Field) (func([][]byte) error, error) {
			headings := make([]Heading, len(fields))
			for i, f := range fields {
				if headings[i] = (Heading{f.Name, f.Length}); mysqlcopy.ResultColumn(f).Charset == "utf8mb4" {
					headings[i].Width /= ddl.CharBytes("utf8mb4")
				}
			}
			updated = -1
			return out.Row, out.Header(headings)
		})
		if updated == 0 {
			updated = outcome.Rows
		}
		if err != nil {
			return err
		}
		return s.Exec(ctx, "COMMIT")
	})
	return updated, err
}

func (db *mysqlDB) Now(ctx context.Context) (int64, error) {
	result, err := db.query(ctx, "SELECT NOW()")
	if err != nil {
		return 0, err
	}
	now, err := time.Parse(time.DateTime, result.First()[0])
	return now.UnixMicro(), err
}

func (db *mysqlDB) Snapshot(ctx context.Context, want Want) (Snapshot, error) {
	return openSnapshot(ctx, &db.pool, want.Readers, func(held []mysqlSession) (Sharing, error) {
		conns := make([]*mysql.Conn, len(held))
		for i, s := range held {
			if conns[i] = s.Conn; len(held) == 1 {
				continue
			}
			// A reader may queue behind an ALTER TABLE that waits for another, and the server would see no deadlock.
			if err := s.Exec(ctx, fmt.Sprintf("SET lock_wait_timeout = %.0f", lockPatience.Seconds())); err != nil {
				return Sharing{}, err
			}
		}
		if want.Loose {
			return Sharing{Readers: len(held)}, mysqlcopy.Start(ctx, conns)
		}
		shared, err := mysqlcopy.Share(ctx, db.server, conns, func() ([]row.Name, error) { return db.tablesIn(ctx, want.Query) })
		if shared {
			return Sharing{Readers: len(held)}, err
		}
		return Sharing{Readers: 1, Caveat: "Reading the splits in turn, so that they are of one moment: several connections share a snapshot " +
			"only on a quiet server, or by locking the tables for an instant. To read in parallel, GRANT LOCK TABLES, or add --relaxed-isolation."}, err
	})
}

// tablesIn returns the tables and views whose names are among the words of a query.
func (db *mysqlDB) tablesIn(ctx context.Context, query string) (names []row.Name, err error) {
	words := []string{wire.Literal(db.url.database)}
	for _, t := range sqltext.MySQL.Tokens(query) {
		if t.Text[0] != '\'' {
			words = append(words, wire.Literal(t.Name()))
		}
	}
	slices.Sort(words)
	list := strings.Join(slices.Compact(words), ", ")
	result, err := db.server.Query(ctx, "SELECT TABLE_SCHEMA, TABLE_NAME FROM information_schema.TABLES WHERE TABLE_SCHEMA IN ("+list+") AND TABLE_NAME IN ("+list+")")
	for _, r := range result.Rows {
		names = append(names, row.Name{Namespace: r[0], Table: r[1]})
	}
	return names, err
}
