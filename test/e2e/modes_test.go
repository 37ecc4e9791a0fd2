package e2e

import (
	"fmt"
	"slices"
	"testing"

	"freshet/test/servers"
)

// A keeper is a table whose settings keep rows, and what it holds after each act of the story.
type keeper struct {
	table, flag, list string
	keyless           bool
	// acts: changed, truncated, copied again after a change of type, repaired.
	acts [4][]string
}

// In a keyless table's history an update is a delete and an insert.
var keepers = []keeper{
	{table: "marked", flag: "--deletes=marked=mark", list: "id, v, _deleted_at IS NOT NULL", acts: [4][]string{
		{"1 11 false", "2 20 true", "3 30 true", "4 41 true", "5 30 false"},
		{"1 11 true", "2 22 false", "3 30 true", "4 41 true", "5 30 true", "6 60 false"},
		{"1 11.0 true", "2 22.0 false", "3 30.0 true", "4 41.0 true", "5 30.0 true", "6 60.0 true", "7 7.5 false"},
		{"1 11.0 true", "2 22.0 true", "3 30.0 true", "4 41.0 true", "5 30.0 true", "6 60.0 true", "7 7.5 false", "8 8.0 false"},
	}},
	{table: "ignored", flag: "--deletes=ignored=ignore", list: "id, v", acts: [4][]string{
		{"1 11", "2 20", "3 30", "4 41", "5 30"},
		{"1 11", "2 22", "3 30", "4 41", "5 30", "6 60"},
		{"1 11.0", "2 22.0", "3 30.0", "4 41.0", "5 30.0", "6 60.0", "7 7.5"},
		{"1 11.0", "2 22.0", "3 30.0", "4 41.0", "5 30.0", "6 60.0", "7 7.5", "8 8.0"},
	}},
	{table: "appended", flag: "--mode=appended=append", list: "id, v", acts: [4][]string{
		{"1 10", "2 20", "3 30", "4 40", "5 30"},
		{"1 10", "2 20", "3 30", "4 40", "5 30", "6 60"},
		{"1 10.0", "2 20.0", "3 30.0", "4 40.0", "5 30.0", "6 60.0", "7 7.5"},
		{"1 10.0", "2 20.0", "3 30.0", "4 40.0", "5 30.0", "6 60.0", "7 7.5", "8 8.0"},
	}},
	{table: "versioned", flag: "--mode=versioned=history", list: "id, v::double, _op ORDER BY id, _position", acts: [4][]string{
		{"1 10.0 snapshot", "1 11.0 update", "2 20.0 snapshot", "2 20.0 delete", "3 30.0 snapshot", "3 30.0 delete",
			"4 40.0 insert", "4 41.0 update", "4 41.0 delete", "5 30.0 insert"},
		{"1 11.0 delete", "2 22.0 insert", "5 30.0 delete", "6 60.0 insert"},
		{"6 60.0 delete", "7 7.5 snapshot"},
		{"2 22.0 delete", "8 8.0 insert"},
	}},
	{table: "bag_marked", keyless: true, flag: "--deletes=bag_marked=mark", list: "id, v, _deleted_at IS NOT NULL", acts: [4][]string{
		{"1 11 false", "2 20 true", "4 41 true", "5 30 false"},
		{"1 11 true", "2 20 true", "2 22 false", "4 41 true", "5 30 true", "6 60 false"},
		{"1 11.0 true", "2 20.0 true", "2 22.0 false", "4 41.0 true", "5 30.0 true", "6 60.0 true", "7 7.5 false"},
		{"1 11.0 true", "2 20.0 true", "2 22.0 true", "4 41.0 true", "5 30.0 true", "6 60.0 true", "7 7.5 false", "8 8.0 false"},
	}},
}

// want returns the rows after an act. A history's acts list just the rows that they add.
func (k keeper) want(act int) []string {
	if k.table != "versioned" {
		return k.acts[act]
	}
	rows := slices.Concat(k.acts[:act+1]...)
	slices.SortStableFunc(rows, func(a, b string) int { return int(a[0]) - int(b[0]) })
	return rows
}

func TestKeptRowsSurvive(t *testing.T) {
	onEach(t, newest, func(t *testing.T, kind servers.Kind) {
		db := newDatabase(t, kind)
		var flags []string
		for _, k := range keepers {
			if flags = append(flags, k.flag); k.keyless {
				db.exec("CREATE TABLE %s (id int, v int)", k.table)
				db.logWholeRows(k.table)
			} else {
				db.exec("CREATE TABLE %s (id int PRIMARY KEY, v int)", k.table)
			}
		}
		onAll := func(statements string) {
			for _, k := range keepers {
				db.exec(statements, k.table)
			}
		}
		tg := newTarget(db, flags...)
		after := func(act int) {
			t.Helper()
			for _, k := range keepers {
				tg.requireRows(k.table, k.list, k.want(act)...)
			}
			tg.verify().exits(0)
		}

		onAll("INSERT INTO %s VALUES (1, 10), (2, 20), (3, 30)")
		tg.once()
		onAll(`UPDATE %[1]s SET v = 11 WHERE id = 1; DELETE FROM %[1]s WHERE id = 2; UPDATE %[1]s SET id = 5 WHERE id = 3;
			INSERT INTO %[1]s VALUES (4, 40); UPDATE %[1]s SET v = 41 WHERE id = 4; DELETE FROM %[1]s WHERE id = 4`)
		tg.once()
		after(0)

		onAll("TRUNCATE %[1]s; INSERT INTO %[1]s VALUES (2, 22), (6, 60)")
		tg.once()
		after(1)
		for _, k := range keepers {
			tg.resync(k.table)
		}
		tg.once()
		after(1)

		onAll(db.pick("ALTER TABLE %[1]s MODIFY v decimal(12, 1)", "ALTER TABLE %[1]s ALTER v TYPE decimal(12, 1)") +
			"; DELETE FROM %[1]s WHERE id = 6; INSERT INTO %[1]s VALUES (7, 7.5)")
		tg.once()
		after(2)

		for _, k := range keepers {
			db.changeUnlogged(k.table, "id = 2", "(8, 8)")
		}
		tg.verify().exits(1)
		tg.verify("--repair").exits(0)
		after(3)

		tg.flags = nil
		tg.start("--once").says(1, "may hold rows that would be lost")
	})
}

func TestHistoryHasEachChangeOnceDespiteKills(t *testing.T) {
	onEach(t, newest, func(t *testing.T, kind servers.Kind) {
		db := newDatabase(t, kind)
		db.exec("CREATE TABLE t (id int PRIMARY KEY, v int); CREATE TABLE purged (id int PRIMARY KEY); CREATE TABLE events (v int)")
		db.logWholeRows("events")
		db.exec("INSERT INTO t VALUES (1, 0)")
		tg := newTarget(db, "--mode", "t=history", "--mode", "events=append", "--deletes", "purged=mark")
		tg.once()
		const kills, changes = 5, 8
		versions := []string{"0"}
		for range kills {
			writer := tg.start()
			for i := range changes {
				n := len(versions)
				db.exec(`UPDATE t SET v = %d; INSERT INTO purged VALUES (%[1]d); DELETE FROM purged;
					INSERT INTO events VALUES (1); DELETE FROM events`, n)
				if versions = append(versions, fmt.Sprint(n)); i == changes/2 {
					tg.awaitRows(writer, "t", "v ORDER BY _position", versions...)
				}
			}
			writer.kill()
		}
		tg.once()
		tg.requireRows("t", "v ORDER BY _commit_time, _position", versions...)
		tg.requireRows("purged", "if(_deleted_at IS NULL,0,id) ORDER BY id", versions[1:]...)
		tg.requireRows("events", "v", slices.Repeat([]string{"1"}, kills*changes)...)
		tg.requireCopies("t", 1)
	})
}

func TestKeptRowsThatDoNotFitStopTheTable(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, anyServer)
	db.exec("CREATE TABLE t (id int PRIMARY KEY, v varchar(9)); INSERT INTO t VALUES (1, 'one'), (2, '2')")
	tg := newTarget(db, "--deletes", "ignore")
	tg.once()
	db.exec("DELETE FROM t WHERE id = 1; %s", db.pick("ALTER TABLE t MODIFY v int", "ALTER TABLE t ALTER v TYPE int USING v::int"))
	tg.start("--once").says(1, "does not fit")
	tg.requireRows("t", "id, v", "1 one", "2 2")
}
