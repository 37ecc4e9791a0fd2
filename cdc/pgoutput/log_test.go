package pgoutput

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"freshet/cdc"
	"freshet/internal/postgres/pgtest"
	"freshet/test/servers"
)

func TestChanges(t *testing.T) {
	pgtest.EachDatabase(t, func(t *testing.T, db *servers.Database) {
		r := adminRig(t, db, "CREATE TABLE t (id int PRIMARY KEY, v text, n int); ALTER TABLE t ALTER v SET STORAGE EXTERNAL")
		r.read()
		long := strings.Repeat("x", 9000)
		r.exec("INSERT INTO t VALUES (1, repeat('x', 9000), NULL)", "UPDATE t SET n = 1", "UPDATE t SET id = 2",
			"ALTER TABLE t REPLICA IDENTITY FULL", "UPDATE t SET n = 2", "ALTER TABLE t REPLICA IDENTITY DEFAULT", "DELETE FROM t")
		r.expect("insert 1|"+long+"|null", "update 1|unchanged|1", "before 1|unchanged|unchanged", "update 2|unchanged|1",
			"before 2|"+long+"|1", "update 2|"+long+"|2", "delete 2|unchanged|unchanged")
	})
}

func TestEventsKeepTheirPlaceInABacklog(t *testing.T) {
	pgtest.EachDatabase(t, func(t *testing.T, db *servers.Database) {
		r := adminRig(t, db, "CREATE TABLE t (a text, id int PRIMARY KEY)")
		r.exec("INSERT INTO t VALUES ('a', 1)", "CREATE INDEX ON t (a)", "ALTER TABLE t ADD b text", "INSERT INTO t VALUES ('a', 2, 'b')",
			"ALTER TABLE t DROP a", "INSERT INTO t VALUES (3, 'b')", "ALTER TABLE t RENAME b TO c")
		r.read()
		r.expect("insert a|1", "altered 1:a 2:id 3:b key [1]", "insert a|2|b", "altered 2:id 3:b key [0]", "insert 3|b", "altered 2:id 3:c key [0]")
		r.exec("CREATE UNIQUE INDEX ON t (id)", "ANALYZE t", "INSERT INTO t VALUES (4, 'c')")
		r.expect("insert 4|c")
	})
}

func TestLastChangesComeBeforeTheEnd(t *testing.T) {
	pgtest.EachKind(t, func(t *testing.T, kind servers.Kind) {
		for ddl, want := range map[string]string{
			"DROP TABLE t": "broken it was dropped, or taken out of the publication",
			"ALTER TABLE t RENAME TO u; INSERT INTO u VALUES (2)": "broken it was renamed to public.u",
		} {
			r := adminRig(t, servers.Shared(t, kind).NewDatabase(t), plainTable)
			r.exec("INSERT INTO t VALUES (1, 'last')", ddl)
			r.read()
			r.expect("insert 1|last", want)
		}
	})
}

func TestEnrollingUnderANewNameDoesNotHideTheRename(t *testing.T) {
	pgtest.EachDatabase(t, func(t *testing.T, db *servers.Database) {
		r := adminRig(t, db, plainTable)
		r.exec("ALTER TABLE t RENAME TO u")
		r.gate.Lock()
		r.read()
		end, err := r.log.Sync(t.Context())
		err = errors.Join(err, r.log.Enroll(t.Context(), pgtest.Describe(t, r.server, "u")))
		r.gate.Unlock()
		pgtest.Check(t, err)
		if got := r.readTo(end); len(got) != 1 || got[0] != "broken it was renamed to public.u" {
			t.Errorf("got %q", got)
		}
	})
}

func TestLosingTheIdentityWithdrawsAnIdleTable(t *testing.T) {
	pgtest.EachDatabase(t, func(t *testing.T, db *servers.Database) {
		r := adminRig(t, db, plainTable)
		r.read()
		r.expect()
		r.exec("ALTER TABLE t DROP CONSTRAINT t_pkey")
		pgtest.Await(t, "updates work again", func() bool {
			_, err := db.Exec("UPDATE t SET v = 'x'")
			return err == nil
		})
		if got := r.catchUp(); len(got) != 1 || !strings.HasPrefix(got[0], "broken it has no primary key") {
			t.Errorf("got %q", got)
		}
	})
}

func TestOnlyWhatIsAcknowledgedIsConfirmed(t *testing.T) {
	pgtest.EachDatabase(t, func(t *testing.T, db *servers.Database) {
		r := adminRig(t, db, plainTable)
		start := r.at()
		r.read()
		r.exec("INSERT INTO t VALUES (1, 'a')")
		r.expect("insert 1|a")
		if err := r.stop(); !errors.Is(err, context.Canceled) || r.confirmed() != start.Point {
			t.Fatalf("ended with %v at %d, having started at %d", err, r.confirmed(), start.Point)
		}

		pgtest.Check(t, r.reopen(db.URL))
		r.read()
		r.exec("CREATE TABLE unpublished AS SELECT generate_series(1, 1000)")
		r.expect()
		idle := r.at().Point
		r.log.Acknowledge(idle)
		if _ = r.stop(); r.confirmed() != idle {
			t.Errorf("the slot is at %d, want %d", r.confirmed(), idle)
		}

		r.position = start
		if err := r.reopen(db.URL); !errors.Is(err, cdc.ErrLost) {
			t.Errorf("opening behind the slot gave %v", err)
		}
	})
}

func TestStreamThatIsYoungerThanTheStoredPosition(t *testing.T) {
	pgtest.EachDatabase(t, func(t *testing.T, db *servers.Database) {
		r := adminRig(t, db, plainTable)
		r.streams.All()[0].After = r.at().Point
		for _, id := range []string{"1", "2"} {
			pgtest.Check(t, r.reopen(db.URL))
			r.read()
			r.exec("INSERT INTO t VALUES (" + id + ")")
			r.expect("insert " + id + "|null")
			r.leave()
		}
	})
}

func TestStatusGoesOnWhileTheRecorderBlocks(t *testing.T) {
	pgtest.EachDatabase(t, func(t *testing.T, db *servers.Database) {
		r := adminRig(t, db, plainTable)
		r.read()
		r.expect()
		r.gate.Lock()
		r.exec("INSERT INTO t VALUES (1, 'a')")
		blocked := time.Now()
		pgtest.Await(t, "the server hears from us", func() bool {
			return pgtest.Value[bool](t, db, `SELECT coalesce(bool_or(reply_time > $2), false) FROM pg_stat_replication
				JOIN pg_replication_slots ON pid = active_pid WHERE slot_name = $1`, r.slot(), blocked.Add(100*time.Millisecond))
		})
		r.gate.Unlock()
		r.expect("insert 1|a")
	})
}

func TestEvictionFreesTheSlotOfAStalledReader(t *testing.T) {
	pgtest.EachDatabase(t, func(t *testing.T, db *servers.Database) {
		r := adminRig(t, db, plainTable)
		r.read()
		r.expect()
		r.gate.Lock()
		defer r.gate.Unlock()
		r.exec("INSERT INTO t SELECT n, repeat('x', 1000000) FROM generate_series(1, 100) n")
		const sender = " FROM pg_replication_slots LEFT JOIN pg_stat_activity ON pid = active_pid WHERE slot_name = $1"
		pgtest.Await(t, "the socket is full", func() bool {
			return pgtest.Value[bool](t, db, "SELECT coalesce(wait_event ILIKE 'WalSenderWriteData', false)"+sender, r.slot())
		})
		pgtest.Check(t, pgtest.Connect(t, db.URL).Evict(t.Context(), r.id))
		if pgtest.Value[bool](t, db, "SELECT active"+sender, r.slot()) {
			t.Error("the slot is still in use")
		}
	})
}

func TestLargeBacklogIsReadOnceByQuery(t *testing.T) {
	pgtest.EachDatabase(t, func(t *testing.T, db *servers.Database) {
		r := adminRig(t, db, "CREATE TABLE t (id int PRIMARY KEY, v bytea); ALTER TABLE t ALTER v SET STORAGE EXTERNAL")
		r.read()
		r.exec("INSERT INTO t VALUES (1)")
		r.expect("insert 1|null")
		_ = r.stop() // with no acknowledgement, so the query sends that row again
		r.exec("INSERT INTO t VALUES (2, repeat('x', 9000000)::bytea)", "INSERT INTO t VALUES (3)")
		pgtest.Check(t, r.reopen(db.URL))
		r.gate.Lock()
		r.read()
		pgtest.Await(t, "the query runs", func() bool {
			return pgtest.Value[bool](t, db, `SELECT count(*) = 1 FROM pg_stat_activity
				WHERE datname = current_database() AND starts_with(query, 'COPY (SELECT data')`)
		})
		r.gate.Unlock()
		r.expect(`insert 2|\x`+strings.Repeat("78", 9000000), "insert 3|null")
		end := r.at().Point
		if r.leave(); r.confirmed() < end {
			t.Errorf("the slot is at %d, want %d", r.confirmed(), end)
		}
	})
}

func TestTwoSessionsShareABacklog(t *testing.T) {
	pgtest.EachDatabase(t, func(t *testing.T, db *servers.Database) {
		db.MustExec(t, plainTable+"; ALTER TABLE t ALTER v SET STORAGE EXTERNAL")
		r := newRig(t, db, db.URL)
		// One transaction begins in the first half and commits in the second.
		long, err := db.Begin()
		pgtest.Check(t, err)
		_, err = long.Exec("INSERT INTO t VALUES (200, 'last')")
		pgtest.Check(t, err)
		var want []string
		for id := range 200 {
			r.exec(fmt.Sprintf("INSERT INTO t VALUES (%d, repeat('x', 50000))", id))
			want = append(want, fmt.Sprintf("insert %d|%s", id, strings.Repeat("x", 50000)))
		}
		pgtest.Check(t, long.Commit())
		slots := func(n int) func() bool {
			return func() bool {
				return pgtest.Value[int](t, db, "SELECT count(*) FROM pg_replication_slots WHERE database = current_database()") == n
			}
		}
		r.gate.Lock()
		r.read()
		pgtest.Await(t, "the second session has its slot", slots(2))
		r.gate.Unlock()
		r.expect(append(want, "insert 200|last")...)
		pgtest.Await(t, "that slot is gone", slots(1))
	})
}

func TestBacklogWithoutRoomForATemporaryFile(t *testing.T) {
	pgtest.EachDatabase(t, func(t *testing.T, db *servers.Database) {
		db.MustExec(t, plainTable+"; ALTER TABLE t ALTER v SET STORAGE EXTERNAL")
		r := newRig(t, db, db.URL+"?temp_file_limit=1")
		r.exec("INSERT INTO t SELECT n, repeat('x', 90000) FROM generate_series(1, 100) n")
		r.read()
		if got := len(r.catchUp()); got != 100 {
			t.Errorf("got %d rows", got)
		}
	})
}

func TestObserverLeavesTheSlotAlone(t *testing.T) {
	pgtest.EachDatabase(t, func(t *testing.T, db *servers.Database) {
		writer := adminRig(t, db, plainTable)
		writer.read()
		writer.expect()
		start := writer.at()
		writer.exec("INSERT INTO t VALUES (1, 'a')")
		writer.expect("insert 1|a")
		confirmed := writer.confirmed()

		observer := *writer
		observer.tape, observer.log, observer.streams = &tape{position: start}, Observer(writer.server, writer.id), &cdc.Streams{}
		observer.streams.Follow(&cdc.Stream{Table: pgtest.Describe(t, writer.server, "t")})
		_, err := observer.log.Open(t.Context(), start)
		pgtest.Check(t, err)
		observer.read()
		observer.expect("insert 1|a")
		if observer.leave(); writer.confirmed() != confirmed {
			t.Error("the observer moved the writer's slot")
		}

		writer.leave()
		if _, err := Observer(writer.server, writer.id).Open(t.Context(), start); !errors.Is(err, cdc.ErrLost) {
			t.Errorf("opening behind the slot gave %v", err)
		}
		if at, err := Observer(writer.server, writer.id).Reset(t.Context()); err != nil || at.Point != writer.confirmed() {
			t.Errorf("Reset gave %v, %v", at, err)
		}
	})
}

func TestPublishingWithoutOwnership(t *testing.T) {
	pgtest.EachDatabase(t, func(t *testing.T, db *servers.Database) {
		role, address := pgtest.Role(t, db, "REPLICATION")
		db.MustExec(t, plainTable+"; GRANT SELECT ON t TO "+role)
		s := pgtest.Connect(t, address)
		log := New(s, strings.ReplaceAll(db.Name, "_", ""))
		cure := func(err error) {
			_, statement, _ := strings.Cut(pgtest.WantFault(t, err, "as a superuser: ").Cure, "as a superuser: ")
			db.MustExec(t, statement)
		}
		_, err := log.Reset(t.Context())
		cure(err)
		cure(log.Enroll(t.Context(), pgtest.Describe(t, s, "t")))

		r := newRig(t, db, address)
		r.read()
		r.exec("SET synchronous_commit = off; INSERT INTO t VALUES (1, 'a')")
		r.expect("insert 1|a")
	})
}

func TestOtherEncodings(t *testing.T) {
	pgtest.EachDatabase(t, func(t *testing.T, admin *servers.Database) {
		following := func(encoding string) *rig {
			name := admin.Name + strings.ToLower(encoding)
			admin.MustExec(t, "CREATE DATABASE "+name+" TEMPLATE template0 ENCODING "+encoding)
			t.Cleanup(func() { pgtest.Check(t, admin.Server.DropDatabase(name)) })
			db, err := admin.Server.OpenDatabase(name)
			pgtest.Check(t, err)
			t.Cleanup(func() { db.Close() })
			r := adminRig(t, db, plainTable)
			r.read()
			return r
		}
		r := following("SQL_ASCII")
		r.exec(`INSERT INTO t VALUES (1, E'\xc3\xa9'), (2, E'\xe9')`)
		r.expect("insert 1|é", "insert 2|lost")

		r = following("WIN1252")
		r.exec(`INSERT INTO t VALUES (1, E'\x80')`)
		r.expect("insert 1|€")
		r.exec(`INSERT INTO t VALUES (2, E'\x81')`)
		pgtest.Await(t, "reading fails", r.hasEnded)
		if err := r.reopen(r.db.URL); !errors.Is(err, cdc.ErrLost) {
			t.Errorf("a change that can never be sent gave %v, and then %v", r.stop(), err)
		}
	})
}
