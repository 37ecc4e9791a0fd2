package e2e

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"freshet/test/servers"
)

const maskKey = "a key that is long enough"

func keyFile(t *testing.T, key string) string {
	path := filepath.Join(t.TempDir(), "mask.key")
	check(t, os.WriteFile(path, []byte(key+"\n"), 0o600))
	return path
}

func hashed(value string) string {
	mac := hmac.New(sha256.New, []byte(maskKey))
	mac.Write([]byte(value))
	return fmt.Sprintf("%x", mac.Sum(nil))
}

// mentioning lists the target's files, and its writers' logs, that have a text as it is or at the start of some base64.
func (tg *target) mentioning(text string) (places []string) {
	has := func(data []byte) bool {
		return bytes.Contains(data, []byte(text)) || bytes.Contains(data, []byte(base64.StdEncoding.EncodeToString([]byte(text[:len(text)/3*3]))))
	}
	for _, path := range tg.listFiles() {
		if data, _ := os.ReadFile(path); has(data) { // one that has gone mentions nothing
			places = append(places, path)
		}
	}
	for _, p := range tg.writers {
		if has([]byte(p.stderr.String())) {
			places = append(places, p.String())
		}
	}
	return places
}

func (tg *target) requireUnmentioned(texts ...string) {
	tg.t.Helper()
	for _, text := range texts {
		if places := tg.mentioning(text); places != nil {
			tg.t.Errorf("%q is in %q", text, places)
		}
	}
}

func TestHiddenValuesReachNoFile(t *testing.T) {
	onEach(t, newest, func(t *testing.T, kind servers.Kind) {
		db := newDatabase(t, kind)
		db.exec(`CREATE TABLE t (id int PRIMARY KEY, email varchar(40), ssn varchar(40) DEFAULT 'Dflt#Ssn9', pin int, note varchar(40));
			INSERT INTO t VALUES (1, 'Qw3@copied', 'Zx7-copied', 1234, 'a'), (2, NULL, NULL, NULL, 'b');
			CREATE TABLE late (id int PRIMARY KEY); INSERT INTO late VALUES (1)`)
		key := keyFile(t, maskKey)
		tg := newTarget(db, "--mask", "email:hash", "--mask", "t=PIN:null", "--exclude-columns", "ssn", "--where", "t=id < 9", "--mask-key-file", key)
		tg.once()
		secrets := []string{"Qw3@", "Zx7-", "Dflt#Ssn9", "Old#Mail8", "Old#Ssn77", "Out%Side", maskKey}

		db.exec("INSERT INTO t VALUES (4, 'first', NULL, 1, 'd')")
		writer := tg.start("--every", "1h")
		tg.awaitRows(writer, "t", "id", "1", "2", "4")
		// From here on the changes wait in segments.
		db.exec(`INSERT INTO t VALUES (9, 'x', 'x', 1, 'Out%%Side'); UPDATE t SET note = 'Out%%Side2' WHERE id = 9;
			INSERT INTO t VALUES (3, 'Qw3@logged', 'Zx7-logged', 5678, 'c'); UPDATE t SET note = 'Vis!ble5' WHERE id = 1`)
		writer.await(func() error {
			if tg.mentioning("Vis!ble5") == nil {
				return fmt.Errorf("no segment has the change")
			}
			return nil
		})
		writer.kill()
		tg.requireUnmentioned(secrets...)

		db.exec("ALTER TABLE late ADD email varchar(40) DEFAULT 'Old#Mail8', ADD ssn varchar(40) DEFAULT 'Old#Ssn77'; INSERT INTO late (id) VALUES (2)")
		tg.once()
		db.exec("ALTER TABLE late ADD n int; INSERT INTO late (id, email) VALUES (3, NULL)")
		tg.once()
		tg.requireUnmentioned(secrets...)
		tg.requireColumns("t", "id", "email", "pin", "note")
		tg.requireRows("t", "id, email, pin", "1 "+hashed("Qw3@copied")+" -", "2 - -", "3 "+hashed("Qw3@logged")+" -", "4 "+hashed("first")+" -")
		tg.requireRows("late", "id, email", "1 "+hashed("Old#Mail8"), "2 "+hashed("Old#Mail8"), "3 -")
		tg.requireCopies("late", 1)

		tg.verify().says(1, "--mask-key-file")
		tg.verify("--mask-key-file", keyFile(t, maskKey+"?")).says(1, "another key")
		db.changeUnlogged("t", "id = 2", "(2, NULL, 'x', 0, 'b')")
		tg.verify("--mask-key-file", key).exits(0)
		db.changeUnlogged("t", "id = 2", "(2, 'Qw3@missed', 'x', 0, 'b')")
		tg.verify("--mask-key-file", key).exits(1)
		tg.verify("--mask-key-file", key, "--repair").exits(0)
		tg.requireUnmentioned(secrets...)
	})
}

func TestHashedKeyIsFollowedAndNeverStored(t *testing.T) {
	onEach(t, newest, func(t *testing.T, kind servers.Kind) {
		db := newDatabase(t, kind)
		const rows = 6000
		db.exec(`CREATE TABLE t (email varchar(40) PRIMARY KEY, v int, pad text);
			INSERT INTO t SELECT CONCAT('Qw3@Rt', n), 0, REPEAT('x', 1000) FROM ${series %d}`, rows)
		db.analyze("t")
		key := keyFile(t, maskKey)
		tg := newTarget(db, "--mask", "email:hash", "--mask-key-file", key, "--split-by", "email")
		writer := tg.start("--max-read-rate", "2MB", "-m", "1")
		tg.killAt(writer, "t", func(e tableStatus) bool { return e.SplitsDone > 0 })
		tg.requireUnmentioned("Qw3@Rt")
		tg.once().says(0, "copy resumed")

		db.exec("UPDATE t SET v = 1, email = 'moved' WHERE email = 'Qw3@Rt1'; DELETE FROM t WHERE v = 0 AND email <> 'Qw3@Rt2'")
		tg.once()
		tg.requireRows("t", "email, v ORDER BY v", hashed("Qw3@Rt2")+" 0", hashed("moved")+" 1")
		db.changeUnlogged("t", "v = 0", "('unseen', 2, '')")
		tg.verify("--mask-key-file", key, "--repair").exits(0)
		tg.requireRows("t", "email ORDER BY v", hashed("moved"), hashed("unseen"))
	})
}

func TestSchemaChangesUncoverNothing(t *testing.T) {
	onEach(t, newest, func(t *testing.T, kind servers.Kind) {
		db := newDatabase(t, kind)
		db.exec(`CREATE TABLE t (id int PRIMARY KEY, email varchar(40), n int); INSERT INTO t VALUES (1, 'Qw3@a', 1), (2, 'Qw3@b', 0);
			CREATE TABLE chosen (id int PRIMARY KEY, a int, b int); INSERT INTO chosen VALUES (1, 1, 1)`)
		tg := newTarget(db, "--mask", "email:null", "--where", "n > 0", "--columns", "chosen=id,a")
		tg.once()
		db.exec(`ALTER TABLE t RENAME COLUMN email TO mail; ALTER TABLE t RENAME COLUMN n TO m; INSERT INTO t VALUES (3, 'Qw3@c', 1), (4, 'Qw3@d', 0);
			ALTER TABLE chosen ADD c varchar(9) DEFAULT 'Qw3@e'; INSERT INTO chosen VALUES (2, 2, 2, 'Qw3@f')`)
		for copies := range int64(2) {
			tg.once()
			tg.requireRows("t", "id, mail", "1 -", "3 -")
			tg.requireCopies("t", copies+1)
			tg.resync("t")
		}
		tg.requireColumns("chosen", "id", "a")
		tg.requireRows("chosen", "id, a", "1 1", "2 2")

		// No log tells that this is the same column.
		db.exec("CREATE TABLE u AS SELECT id, mail AS contact, m FROM t; ALTER TABLE u ADD PRIMARY KEY (id); DROP TABLE t; ALTER TABLE u RENAME TO t")
		tg.start("--once").says(1, `the new column "contact" may hold the same values`)
		tg.once("--mask", "contact:null")
		tg.requireRows("t", "id, contact", "1 -", "3 -")
		tg.requireUnmentioned("Qw3@")
	})
}

func TestChangedSettingsCopyAgain(t *testing.T) {
	onEach(t, newest, func(t *testing.T, kind servers.Kind) {
		db := newDatabase(t, kind)
		db.exec(`CREATE TABLE t (id int PRIMARY KEY, email varchar(9)); INSERT INTO t VALUES (1, 'a'), (2, 'b');
			CREATE TABLE kept (id int PRIMARY KEY, phone varchar(9)); INSERT INTO kept VALUES (1, 'p')`)
		tg := newTarget(db, "--deletes", "kept=mark")
		tg.once()
		tg.once("--mask", "email:null")
		tg.requireRows("t", "id, email", "1 -", "2 -")
		tg.once("--where", "t=id > 1")
		tg.requireRows("t", "id, email", "2 b")
		tg.once("--where", "t=(ID>1)")
		tg.requireCopies("t", 3)
		tg.requireCopies("kept", 1)

		db.exec("DELETE FROM kept; INSERT INTO kept VALUES (2, 'q')")
		tg.start("--once", "--mask", "phone:null").says(1, "would still show")
		tg.start("--once", "--where", "id > 1").says(1, "cannot be applied")
		tg.once("--exclude-columns", "phone")
		tg.requireRows("t", "id, email", "1 a", "2 b")
		tg.once("--mask", "phone:null")
		tg.requireRows("kept", "id, phone", "1 -", "2 -")
	})
}

func TestMistakenShapesAreExplained(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, anyServer)
	db.exec("CREATE TABLE t (id int PRIMARY KEY, email varchar(9))")
	for _, c := range []struct {
		code  int
		text  string
		flags []string
	}{
		{1, "has the column emial", []string{"--mask", "emial:null"}},
		{1, `the table "u"`, []string{"--mask", "u=email:null"}},
		{1, "part of its key", []string{"--columns", "email"}},
		{2, "COLUMN:null or COLUMN:hash", []string{"--mask", "email"}},
		{2, "needs a key", []string{"--mask", "email:hash"}},
		{2, "could be guessed", []string{"--mask", "email:hash", "--mask-key-file", keyFile(t, "short")}},
	} {
		tg := newTarget(db, c.flags...)
		tg.start("--once").says(c.code, c.text)
		if slices.ContainsFunc(tg.listFiles(), func(path string) bool { return filepath.Ext(path) == ".parquet" }) {
			t.Errorf("%q wrote rows", c.flags)
		}
	}
}
