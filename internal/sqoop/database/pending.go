package database

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"freshet/internal/mysql"
	"freshet/internal/postgres"
	"freshet/internal/record"
	"freshet/internal/row"
	"freshet/internal/sqoop/sqltext"
)

// A Watcher is a DB that can tell of other sessions' open transactions.
type Watcher interface {
	// Pending looks for rows that such transactions may yet add to a query, whose one column is named v.
	Pending(ctx context.Context, query string) (Pending, error)
	// Replica reports whether the server is read-only, and so may have yet to apply what another has committed.
	Replica(ctx context.Context) (bool, error)
}

// Pending is what may yet be committed. Its zero value means nothing.
type Pending struct {
	// Lowest is the lowest value of the rows that are known to be on their way.
	Lowest Value
	// Unseen is set if a transaction has written to the query's tables, and its rows cannot be seen.
	Unseen bool
	// Since, if not zero, is the start of the oldest transaction, which it may yet give rows as their time.
	Since time.Time
	// Blind, if not empty, says why Since may be too late.
	Blind string
}

// Pending compares the committed rows with a dirty read, which needs no right. It first waits for the statements that are
// under way, as one may have taken its time or its key and not yet have written its row.
func (db *mysqlDB) Pending(ctx context.Context, query string) (p Pending, err error) {
	if p.Unseen, err = outlasts(func() ([]string, error) { return db.writers(ctx, query) }); p.Unseen || err != nil {
		return p, err
	}
	fields, err := db.Describe(ctx, query)
	if err != nil {
		return p, err
	}
	clean, err := db.pool.Get(ctx)
	if err != nil {
		return p, err
	}
	defer clean.Close()
	dirty, err := db.pool.Get(ctx)
	if err != nil {
		return p, err
	}
	defer dirty.Close()
	if err := errors.Join(clean.Exec(ctx, "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY"),
		dirty.Exec(ctx, "SET SESSION TRANSACTION ISOLATION LEVEL READ UNCOMMITTED")); err != nil {
		return p, err
	}
	sum := "SELECT COUNT(*), SUM(CRC32(v)) FROM (" + query + ") p"
	committed, err := clean.Query(ctx, sum)
	if err != nil {
		return p, err
	}
	all, err := dirty.Query(ctx, sum)
	if err == nil && !slices.Equal(committed.First(), all.First()) {
		p.Lowest, err = firstSurplus(ctx, dirty, clean, "SELECT v FROM ("+query+") p ORDER BY v", fields[0])
	}
	return p, err
}

func (db *mysqlDB) Replica(ctx context.Context) (bool, error) {
	result, err := db.query(ctx, "SELECT @@global.read_only NOT IN ('0', 'OFF')")
	return err == nil && result.First()[0] == "1", err
}

// writers lists the running statements that write, and name one of a query's tables. Other users' take the PROCESS right.
func (db *mysqlDB) writers(ctx context.Context, query string) (found []string, err error) {
	sessions, err := mysql.ListSessions(ctx, db.query)
	if err != nil {
		return nil, err
	}
	tables := sync.OnceValues(func() ([]row.Name, error) { return db.tablesIn(ctx, query) })
	for _, session := range sessions {
		words := sqltext.MySQL.Tokens(session.Statement)
		if len(words) == 0 || !words[0].Is("INSERT", "REPLACE", "UPDATE", "LOAD") {
			continue
		}
		names, err := tables()
		if err != nil {
			return nil, err
		}
		says := func(name string) bool {
			return slices.ContainsFunc(words, func(t sqltext.Token) bool { return strings.EqualFold(t.Name(), name) })
		}
		if slices.ContainsFunc(names, func(n row.Name) bool { return says(n.Table) && (n.Namespace == session.Database || says(n.Namespace)) }) {
			found = append(found, session.ID+" "+session.Statement)
		}
	}
	return found, nil
}

var errEnough = errors.New("no more rows are wanted")

// ordered yields the values of a query's one column, each with a key that compares as it does.
func ordered(ctx context.Context, s session, query string, f record.Field, failure *error) iter.Seq2[[]byte, Value] {
	return func(yield func([]byte, Value) bool) {
		var keys row.Vector
		columns := []row.Column{f.Column}
		err := s.read(ctx, query, columns, func(b *row.Batch) error {
			row.Keys(&keys, b, columns, []int{0})
			for i := range b.Len() {
				if !yield(keys.Bytes(i), ValueAt(f, &b.Vectors[0], i)) {
					return errEnough
				}
			}
			return nil
		})
		if err != nil && !errors.Is(err, errEnough) {
			*failure = err
		}
	}
}

// firstSurplus returns the first value of an ordered query that one session has more often than another.
func firstSurplus(ctx context.Context, more, fewer session, query string, f record.Field) (found Value, err error) {
	next, stop := iter.Pull2(ordered(ctx, fewer, query, f, &err))
	defer stop()
	other, _, ok := next()
	for key, value := range ordered(ctx, more, query, f, &err) {
		for ok && bytes.Compare(other, key) < 0 {
			other, _, ok = next()
		}
		if !ok || !bytes.Equal(other, key) {
			found = value
			break
		}
		other, _, ok = next()
	}
	return found, err
}

// writerPatience is how long an import waits for the transactions that have written to its tables.
const writerPatience = 3 * time.Second

// writersSQL finds those who write to the relations that we have locked, or draw from their sequences.
const writersSQL = `
	WITH locks AS (SELECT * FROM pg_catalog.pg_locks WHERE locktype = 'relation'
	                 AND database = (SELECT oid FROM pg_catalog.pg_database WHERE datname = current_database())),
	     ours AS (SELECT relation FROM locks WHERE pid = pg_backend_pid() AND relation >= 16384)
	SELECT DISTINCT virtualtransaction FROM locks WHERE mode = 'RowExclusiveLock' AND relation IN (
	  SELECT relation FROM ours UNION SELECT objid FROM pg_catalog.pg_depend
	  WHERE classid = 'pg_catalog.pg_class'::regclass AND refobjid IN (SELECT relation FROM ours))`

// Pending finds writers by their locks, which any user may see, and gives them a moment to finish.
func (db *postgresDB) Pending(ctx context.Context, query string) (p Pending, err error) {
	err = db.pool.With(ctx, func(s postgresSession) error {
		if err := s.exec(ctx, "BEGIN; EXPLAIN "+query); err != nil {
			return err
		}
		p.Unseen, err = outlasts(func() ([]string, error) {
			rows, err := s.query(ctx, writersSQL)
			return slices.Concat(rows...), err
		})
		if err != nil {
			return err
		}
		rows, err := s.query(ctx, "ROLLBACK; "+postgres.OldestSQL)
		if err != nil {
			return err
		}
		if micros, err := strconv.ParseInt(rows[0][0], 10, 64); err == nil {
			p.Since = time.UnixMicro(micros)
		}
		if rows[0][1] == "t" {
			p.Blind = fmt.Sprintf("to see them, GRANT pg_read_all_stats TO %s", postgres.Quote(rows[0][2]))
		}
		return nil
	})
	return p, err
}

func (db *postgresDB) Replica(ctx context.Context) (bool, error) {
	rows, err := db.query(ctx, "SELECT pg_is_in_recovery()")
	return err == nil && rows[0][0] == "t", err
}

// outlasts reports whether any of the present writers outlasts our patience.
func outlasts(writers func() ([]string, error)) (bool, error) {
	awaited, err := writers()
	for start := time.Now(); err == nil && len(awaited) > 0 && time.Since(start) < writerPatience; {
		time.Sleep(time.Since(start)/4 + time.Millisecond)
		var still []string
		still, err = writers()
		awaited = slices.DeleteFunc(awaited, func(id string) bool { return !slices.Contains(still, id) })
	}
	return len(awaited) > 0, err
}
