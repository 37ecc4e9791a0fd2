package mysqlcopy

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"freshet/internal/mysql"
	"freshet/internal/mysql/ddl"
	"freshet/internal/mysql/value"
	"freshet/internal/row"
	"freshet/internal/source"
	"freshet/snapshot"
	"freshet/test/servers"
)

func TestMain(m *testing.M) { servers.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A rig copies tables whose last column, n, numbers their rows.
type rig struct {
	t      *testing.T
	db     *servers.Database
	server *mysql.Server
	source snapshot.Source
}

func newRig(t *testing.T, db *servers.Database) *rig {
	r := &rig{t: t, db: db, server: must(mysql.Connect(t.Context(), db.URL, ""))}
	r.source = New(r.server, 3)
	t.Cleanup(func() { r.source.Close(); r.server.Close() })
	return r
}

func eachServer(t *testing.T, test func(*testing.T, *rig)) {
	for _, kind := range servers.MySQLs {
		t.Run(string(kind), func(t *testing.T) { test(t, newRig(t, servers.Shared(t, kind).NewDatabase(t))) })
	}
}

const rows = 10_000

func (r *rig) createNumbers() {
	r.db.MustExec(r.t, `CREATE TABLE digits (d int); INSERT INTO digits VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
		CREATE TABLE numbers AS SELECT a.d + 10 * b.d + 100 * c.d + 1000 * e.d AS n FROM digits a, digits b, digits c, digits e`)
}

func (r *rig) describe(name string) source.Table {
	return must(r.server.Describe(r.t.Context(), row.Name{Namespace: r.db.Name, Table: name}, nil))
}

func (r *rig) open(ctx context.Context, t source.Table) (snapshot.View, error) {
	return must(r.source.Begin(ctx)).Open(ctx, t)
}

// read counts how often each n comes, and returns the rows of the largest split.
func (r *rig) read(v snapshot.View, splits []snapshot.Split) (seen map[int32]int, largest int) {
	seen = map[int32]int{}
	for _, split := range splits {
		size := 0
		err := v.Read(r.t.Context(), split, func(b *row.Batch) error {
			for i := range b.Len() {
				seen[b.Vectors[len(b.Vectors)-1].Int32(i)]++
			}
			size += b.Len()
			return nil
		})
		if err != nil {
			r.t.Fatal(err)
		}
		largest = max(largest, size)
	}
	return seen, largest
}

func TestSplitsHoldEveryRowOnceAndKeysFindThem(t *testing.T) {
	eachServer(t, func(t *testing.T, r *rig) {
		r.createNumbers()
		for i, c := range []struct{ columns, values, key, splitBy string }{
			{"k int", "n", "k", ""},
			{"k bigint unsigned", "IF(n < 5000, n, 18446744073709500000 + n)", "k", ""},
			{"k bigint", "n * n * n - 99999", "k DESC", ""},
			{"k decimal(30, 5)", "n / 7 - 500", "k", ""},
			{"k float", "n / 3 - 9", "k", ""},
			{"k bit(20)", "n", "k", ""},
			{"k datetime(3)", "'2020-01-01' + INTERVAL n * 7777000 MICROSECOND", "k", ""},
			{"a date, k int", "CONCAT('2020-0', n % 3, '-', 29 + n DIV 3400), n", "a, k", ""},
			{"k time", "SEC_TO_TIME(n * 100 - 500000)", "k", ""},
			{"k binary(16)", "UNHEX(MD5_)", "k", ""},
			{"k char(32) COLLATE utf8mb4_general_ci", "IF(n % 2, UPPER(MD5_), MD5_)", "k", ""},
			{"k varchar(20) CHARACTER SET utf16", "CONCAT(ELT(n % 3 + 1, 'é', '漢', ''''), n)", "k", ""},
			{"k varchar(20) CHARACTER SET latin1", "CONCAT(ELT(n % 3 + 1, 'é', 'Z', '_'), n)", "k", ""},
			{"k varbinary(20)", "CONCAT(REPEAT(X'00', n % 3), n)", "k", ""},
			{"a enum('z', 'a', 'm'), b date, k int", "IF(n < 9, 1, 2 + n % 2), '2020-01-01' + INTERVAL n DIV 4000 DAY, n", "a, b, k", ""},
			{"k int, s varchar(9)", "n, IF(n % 9, CONCAT(IF(n % 2, 'a', 'A'), n % 500), NULL)", "k", "s"},
		} {
			name := fmt.Sprint("t", i)
			r.db.MustExec(t, fmt.Sprintf("CREATE TABLE %s (%s, n int, PRIMARY KEY (%s)); SET sql_mode = ALLOW_INVALID_DATES;"+
				"INSERT INTO %[1]s SELECT %[4]s, n FROM numbers; SET sql_mode = DEFAULT",
				name, c.columns, c.key, strings.ReplaceAll(c.values, "MD5_", "LEFT(SHA2(n, 256), 32)")))
			table := r.describe(name)
			v := must(r.open(t.Context(), table))
			splits := must(v.Plan(t.Context(), c.splitBy, 16<<10))
			seen, largest := r.read(v, splits)
			if len(seen) != rows || largest > rows/3 || len(splits) > 100 {
				t.Errorf("%s: %d rows in %d splits, the largest of %d", c.columns, len(seen), len(splits), largest)
			}
			for n, times := range seen {
				if times != 1 {
					t.Fatalf("%s: row %d came %d times", c.columns, n, times)
				}
			}
			if want, got := r.fetchSome(v, table.Schema, splits[len(splits)/2]); got != want {
				t.Errorf("%s: fetched %d rows for %d keys", c.columns, got, want)
			}
			must(v.Finish(t.Context()))
		}
	})
}

func TestPlanningIsShortAndEven(t *testing.T) {
	eachServer(t, func(t *testing.T, r *rig) {
		r.createNumbers()
		for i, c := range []struct{ columns, values, key string }{
			{"k int", "n", "k"},
			{"k int", "n * n", "k"},
			{"k bigint unsigned", "IF(n < 9000, 10 * n, 18446744073709400000 + 7 * n)", "k"},
			{"k char(64)", "SHA2(n, 256)", "k"},
			{"k binary(32)", "UNHEX(SHA2(n, 256))", "k"},
			{"k varchar(9)", "CONVERT(CONCAT(CHAR(19968 + n % 97 USING utf32), CHAR(19968 + n USING utf32)) USING utf8mb4)", "k"},
			{"a int, k int", "IF(n < 7000, 1, n DIV 10), n", "a, k"},
		} {
			name := fmt.Sprint("t", i)
			r.db.MustExec(t, fmt.Sprintf("CREATE TABLE %s (%s, n int, PRIMARY KEY (%s)) CHARSET utf8mb4; INSERT INTO %[1]s SELECT %[4]s, n FROM numbers; ANALYZE TABLE %[1]s",
				name, c.columns, c.key, c.values))
			table := r.describe(name)
			table.Exact = true // so that the connection which plans is at hand
			v := must(r.open(t.Context(), table)).(*view)
			v.keepOneReader()
			read, trips := v.count(t, "Handler_read_next"), v.count(t, "Questions")
			splits := must(v.Plan(t.Context(), "", 4<<10))
			read, trips = v.count(t, "Handler_read_next")-read, v.count(t, "Questions")-trips
			seen, largest := r.read(v, splits)
			t.Logf("%s: %d splits, the largest of %d rows, for %d rows read in %d round trips", c.values, len(splits), largest, read, trips)
			if len(seen) != rows || largest > rows/8 || read > rows/10 || trips > 100 {
				t.Fail()
			}
			v.Close()
		}
	})
}

func (v *view) keepOneReader() {
	v.release(1)
	v.free = make(chan *mysql.Conn, 1)
	v.free <- v.held[0]
}

func (v *view) count(t *testing.T, status string) int {
	return must(strconv.Atoi(must(v.held[0].Query(t.Context(), "SHOW SESSION STATUS LIKE '"+status+"'")).Get("Value")))
}

func (r *rig) fetchSome(v snapshot.View, schema row.Schema, split snapshot.Split) (asked, got int) {
	keys := row.NewBatch(schema.Pick(schema.Key))
	err := v.Read(r.t.Context(), split, func(b *row.Batch) error {
		for k, i := range schema.Key {
			keys.Vectors[k].AppendRange(&b.Vectors[i], 0, min(b.Len(), fetchKeys+1))
		}
		return nil
	})
	if err := errors.Join(err, v.Fetch(r.t.Context(), keys, func(b *row.Batch) error { got += b.Len(); return nil })); err != nil {
		r.t.Fatal(err)
	}
	return keys.Len(), got
}

func TestChangedTable(t *testing.T) {
	eachServer(t, func(t *testing.T, r *rig) {
		r.db.MustExec(t, "CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 1)")
		table := r.describe("t")
		r.db.MustExec(t, "CREATE INDEX harmless ON t (n)")
		v := must(r.open(t.Context(), table))
		splits := must(v.Plan(t.Context(), "", 1<<20))
		r.db.MustExec(t, "ALTER TABLE t MODIFY n bigint")
		readErr := v.Read(t.Context(), splits[0], func(*row.Batch) error { return nil })
		_, finishErr := v.Finish(t.Context())
		_, openErr := r.open(t.Context(), table)
		for _, err := range []error{readErr, finishErr, openErr} {
			if !errors.Is(err, snapshot.ErrChanged) {
				t.Errorf("got %v", err)
			}
		}
	})
}

func TestPollSeesPastAnEarlierSnapshotOfAView(t *testing.T) {
	eachServer(t, func(t *testing.T, r *rig) {
		r.db.MustExec(t, "CREATE TABLE t (n int PRIMARY KEY); CREATE VIEW v AS SELECT n FROM t")
		s := NewSelector(r.server, 1)
		defer s.Close()
		table := must(mysql.Pollable{Server: r.server}.Describe(t.Context(), row.Name{Namespace: r.db.Name, Table: "v"}, nil))
		table.Exact = true
		must(must(s.Begin(t.Context())).Open(t.Context(), table)).Close()
		r.db.MustExec(t, "INSERT INTO t VALUES (1)")
		found := 0
		if err := s.Select(t.Context(), table, snapshot.Query{}, func(b *row.Batch) error { found += b.Len(); return nil }); err != nil || found != 1 {
			t.Errorf("found %d rows (%v)", found, err)
		}
	})
}

// Each insert is a transaction of one size, so the point of an exact view tells how many rows it must see.
func TestExactViewUnderWrites(t *testing.T) {
	eachServer(t, func(t *testing.T, r *rig) {
		r.createNumbers()
		r.db.MustExec(t, "CREATE TABLE t (n int AUTO_INCREMENT PRIMARY KEY); INSERT INTO t SELECT n + 1 FROM numbers")
		table := r.describe("t")
		table.Exact = true
		const insert = "INSERT INTO t VALUES ()"
		start := must(r.server.End(t.Context()))
		r.db.MustExec(t, insert)
		size := must(r.server.End(t.Context())) - start

		ctx, stop := context.WithCancel(t.Context())
		var writers sync.WaitGroup
		defer writers.Wait()
		defer stop()
		r.db.SetMaxIdleConns(4)
		for range 3 {
			writers.Go(func() {
				for ctx.Err() == nil {
					_, _ = r.db.Exec(insert)
				}
			})
		}
		for range 5 {
			v := must(r.open(ctx, table))
			seen, _ := r.read(v, must(v.Plan(ctx, "", 8<<10)))
			// On MariaDB, a transaction that commits in a group has two more bytes.
			logged := int((must(v.Finish(ctx)) - start) / size)
			if extra := len(seen) - rows; !v.Exact() || extra > logged || extra < logged && !r.server.Instance().MariaDB || extra < logged*98/100 {
				t.Fatalf("the view saw %d inserts, and the log has %d below it", extra, logged)
			}
		}
	})
}

// With semi-synchronous replication and no replica, a commit stays logged but invisible.
func TestViewWaitsForLoggedCommit(t *testing.T) {
	for _, kind := range servers.MySQLs {
		t.Run(string(kind), func(t *testing.T) {
			flags, setting := []string{"--plugin-load-add=semisync_source.so", "--gtid-mode=OFF"}, "SET GLOBAL rpl_semi_sync_source_"
			if kind == servers.MariaDB {
				flags, setting = []string{"--rpl-semi-sync-master-wait-point=AFTER_SYNC"}, "SET GLOBAL rpl_semi_sync_master_"
			}
			r := newRig(t, servers.Start(t, kind, flags...).NewDatabase(t))
			r.db.MustExec(t, "CREATE TABLE t (n int PRIMARY KEY);"+setting+"timeout = 120000")
			check := func(n int, exact bool) {
				table, before := r.describe("t"), must(r.server.End(t.Context()))
				table.Exact = exact
				r.db.MustExec(t, setting+"enabled = ON")
				var commit sync.WaitGroup
				defer commit.Wait()
				commit.Go(func() { must(r.db.Exec(fmt.Sprintf("INSERT INTO t VALUES (%d)", n))) })
				for must(r.server.End(t.Context())) == before {
					time.Sleep(time.Millisecond)
				}
				if !r.server.Instance().MariaDB && n == 1 {
					r.checkCommitIsSeenInFlight()
				}
				commit.Go(func() {
					time.Sleep(400 * time.Millisecond) // for a view that does not wait to go ahead
					must(r.db.Exec(setting + "enabled = OFF"))
				})
				v := must(r.open(t.Context(), table))
				defer v.Close()
				if seen, _ := r.read(v, must(v.Plan(t.Context(), "", 1<<20))); len(seen) != n || v.From() <= before {
					t.Errorf("a view (exact: %v) saw %d rows of %d", exact, len(seen), n)
				}
			}
			check(1, false)
			check(2, true)
			if kind != servers.MariaDB {
				r.db.MustExec(t, `SET GLOBAL enforce_gtid_consistency = ON; SET GLOBAL gtid_mode = OFF_PERMISSIVE;
					SET GLOBAL gtid_mode = ON_PERMISSIVE; SET GLOBAL gtid_mode = ON`)
				check(3, false)
			}
		})
	}
}

func (r *rig) checkCommitIsSeenInFlight() {
	c := must(r.server.Dial(r.t.Context()))
	defer c.Close()
	var inFlight awaited
	if hidden := must(seeAnonymous(r.t.Context(), c, &inFlight)); hidden || len(inFlight.left) != 1 {
		r.t.Errorf("performance_schema shows %q in flight (hidden: %v)", inFlight.left, hidden)
	}
}

// everyType has a column for each decoder.
func everyType() (fields []field, columns []row.Column) {
	table := must(ddl.ParseTable("CREATE TABLE t (`a` tinyint, `b` int unsigned, `c` double, `d` decimal(9,2), `e` decimal(30,2), `f` decimal(65,2),"+
		"`g` bit(9), `h` year, `i` date, `j` datetime, `k` time(3), `l` text, `m` text CHARACTER SET utf16, `n` blob) CHARSET=utf8mb4", ddl.Dialect{}))
	for i, c := range table.Columns {
		fields, columns = append(fields, newField(&c, value.Unicode(c.Charset), false)), append(columns, c.InMirror(i+1))
	}
	return fields, columns
}

func TestDecodingDoesNotAllocate(t *testing.T) {
	fields, columns := everyType()
	message := []byte("\x00\x00\x00\xff\x01\x02\x03\x0412345678\x041.50\x05-1.50\x041.50\x02\x01\x01\xe4\x07" +
		"\x04\xe4\x07\x02\x1d\x07\xe4\x07\x02\x1d\x01\x02\x03\x08\x01\x01\x00\x00\x00\x01\x02\x03\x02é\x02\x00a\x01b")
	b := row.NewBatch(columns)
	if n := testing.AllocsPerRun(10, func() {
		b.Reset()
		if err := decodeRow(b, fields, message); err != nil {
			t.Fatal(err)
		}
	}); n > 0 {
		t.Errorf("%v allocations for a row", n)
	}
}

func FuzzRow(f *testing.F) {
	fields, columns := everyType()
	f.Add(make([]byte, 3+13+4+2+6))
	f.Add([]byte("\x00\xfc\x03\x04\xe4\x07\x02\x1d\x07\xe4\x07\x02\x1d\x01\x02\x03\x08\x01\x01\x00\x00\x00\x01\x02\x03\x01a\x02\x00a\xfc\x01\x00b"))
	f.Fuzz(func(t *testing.T, message []byte) {
		b := row.NewBatch(columns)
		if decodeRow(b, fields, message) != nil {
			return
		}
		for i, v := range b.Vectors {
			if v.Len() != 1 || len(v.Data) != v.Offset(1) {
				t.Fatalf("column %d has %d cells in %d bytes", i, v.Len(), len(v.Data))
			}
		}
	})
}
