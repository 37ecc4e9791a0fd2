package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"freshet/test/servers"
)

func (tg *target) verify(flags ...string) *process {
	tg.t.Helper()
	return freshet(tg.t, append([]string{"verify", tg.source, tg.address}, flags...)...)
}

// changeUnlogged deletes and inserts rows so that no mirror hears of it.
func (db *database) changeUnlogged(table, deleteWhere, insertValues string) {
	db.t.Helper()
	if !db.postgres() {
		db.exec("SET sql_log_bin = 0; DELETE FROM %[1]s WHERE %[2]s; INSERT INTO %[1]s VALUES %[3]s; SET sql_log_bin = 1",
			table, deleteWhere, insertValues)
		return
	}
	// PostgreSQL logs every statement. But pg_surgery removes rows in place, and revives those of a rollback.
	db.exec(`CREATE EXTENSION pg_surgery;
		DO $$ DECLARE undone tid[]; BEGIN
			PERFORM heap_force_kill('%[1]s', array_agg(ctid)) FROM %[1]s WHERE %[2]s;
			WITH added AS (INSERT INTO %[1]s VALUES %[3]s RETURNING ctid) SELECT array_agg(ctid) INTO undone FROM added;
			RAISE 'roll back';
		EXCEPTION WHEN raise_exception THEN
			PERFORM heap_force_freeze('%[1]s', undone);
		END $$;
		DROP EXTENSION pg_surgery`, table, deleteWhere, insertValues)
}

func TestVerifyRaisesNoFalseAlarm(t *testing.T) {
	onEach(t, servers.All, func(t *testing.T, kind servers.Kind) {
		db := privateDatabase(t, kind)
		bank := openBank(db)
		tg := newTarget(db)
		tg.once()
		writer := tg.start()
		tg.verify().exits(0)
		tg.verify("--max-read-rate", "3MB").exits(0)
		writer.kill()
		tg.verify().exits(0)
		bank.close()
		tg.once()
		tg.requireEqual()
		tg.requireCopies("accounts", 1)
	})
}

func TestVerifyFindsAndRepairs(t *testing.T) {
	onEach(t, newest, func(t *testing.T, kind servers.Kind) {
		for name, withWriter := range map[string]bool{"beside a writer": true, "alone": false} {
			inParallel(t, name, func(t *testing.T) { findAndRepair(t, kind, withWriter) })
		}
	})
}

func findAndRepair(t *testing.T, kind servers.Kind, withWriter bool) {
	db := newDatabase(t, kind)
	db.fill("drifted", 3000)
	db.fill("sound", 10)
	tg := newTarget(db)
	tg.once()
	if withWriter {
		tg.follow()
	}
	db.changeUnlogged("drifted", "id IN (1234, 2345)", fmt.Sprintf("(1234, 100, 7, REPEAT('x', %d)), (987654, 0, 0, '')", rowBytes))
	db.change("sound")

	text, machine := tg.verify().exits(1), tg.verify("--json").exits(1)
	if !json.Valid([]byte(machine)) {
		t.Errorf("not JSON:\n%s", machine)
	}
	for _, report := range []string{text, machine} {
		for _, word := range []string{"drifted", "1234", "rate", "2345", "987654"} {
			if !strings.Contains(report, word) {
				t.Errorf("want %q in:\n%s", word, report)
			}
		}
		if strings.Contains(report, "pad") {
			t.Errorf("an equal column is named in:\n%s", report)
		}
	}
	tg.verify("--tables", "sound").exits(0)

	tg.verify("--repair").exits(0)
	tg.requireEqual()
	tg.verify().exits(0)
	tg.requireCopies("drifted", 1)
}

func TestVerifyCountsEqualRows(t *testing.T) {
	onEach(t, newest, func(t *testing.T, kind servers.Kind) {
		db := newDatabase(t, kind)
		db.exec("CREATE TABLE t (v int)")
		if db.postgres() {
			db.exec("ALTER TABLE t REPLICA IDENTITY FULL")
		}
		db.exec("INSERT INTO t VALUES (1), (1), (NULL)")
		tg := newTarget(db)
		tg.once()
		db.changeUnlogged("t", "v IS NULL", "(NULL), (1), (1)") // a pair more, which a checksum by XOR would miss
		tg.verify().exits(1)
		tg.verify("--repair").exits(0)
		tg.requireEqual()
	})
}

func TestVerifyRefusesAnUnknownTable(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, anyServer)
	db.fill("t", 1)
	tg := newTarget(db)
	tg.once()
	tg.verify("--tables", "nosuch").refuses("nosuch")
}
