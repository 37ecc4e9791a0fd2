package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"freshet/test/servers"
)

func writeFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// with adds NAME=VALUE to the environment of a process that has not started.
func (p *process) with(variables ...string) *process {
	p.cmd.Env = append(p.cmd.Env, variables...)
	return p
}

// lines returns the JSON log's lines that have a message.
func (p *process) lines(message string) (found []map[string]any) {
	p.t.Helper()
	for line := range strings.Lines(p.stderr.String()) {
		var entry map[string]any
		if err := json.Unmarshal([]byte(line), &entry); err != nil && strings.HasSuffix(line, "\n") {
			p.t.Fatalf("%q is not JSON", line)
		}
		if entry["msg"] == message {
			found = append(found, entry)
		}
	}
	return found
}

func TestConfigFileRunsSeveralSources(t *testing.T) {
	t.Parallel()
	shop, crm := newTarget(newDatabase(t, anyServer)), newTarget(newDatabase(t, servers.All[0]))
	shop.db.fill("t", 3)
	shop.db.fill("u", 1)
	file := writeFile(t, "freshet.yaml", fmt.Sprintf(`log-format: json
every: 100ms
mask: pad:null
sources:
  shop:
    source: %s
    target: %s
    per-table:
      t:
        exclude-columns: [rate]
        where: id <= ${LAST}
  crm:
    source: %s
    target: %s
    tables: [late]
`, strings.Replace(shop.source, servers.Password, "${SECRET}", 1), shop.address, crm.source, crm.address))
	variables := []string{"SECRET=" + servers.Password, "LAST=2", "FRESHET_EXCLUDE=u"}

	// One source is not ready, which neither holds up the other nor is the end of it.
	writer := command(t, "run", "--config", file).with(variables...).start()
	shop.awaitRows(writer, "t", "id, pad", "1 -", "2 -")
	shop.requireColumns("t", "id", "n", "pad")
	writer.awaitLog("cannot start")
	crm.db.fill("late", 1)
	crm.awaitRows(writer, "late", "id, pad", "1 -")
	if failures := writer.lines("cannot start; trying again"); len(failures) != 1 || failures[0]["name"] != "crm" {
		t.Errorf("want one line about crm from %s", writer)
	}

	status := freshet(t, "status", "--config", file).exits(0) // which needs no variable of the sources
	if !strings.Contains(status, "== shop") || !strings.Contains(status, ".late") || strings.Contains(status, ".u ") {
		t.Errorf("status printed %s", status)
	}
	command(t, "verify").with(variables...).with("FRESHET_CONFIG=" + file).start().exits(0)
	if rows := freshet(t, "cat", "--config", file, "--only", "shop", "t").exits(0); rows != "id,n,pad\n1,100,\n2,100,\n" {
		t.Errorf("cat printed %q", rows)
	}
	writer.stop()
	command(t, "drop", "--config", file).with(variables...).start().says(2, "--only", "shop, crm")
	freshet(t, "run", "--config", file).says(2, "freshet.yaml:11", "LAST")
	command(t, "run", "--config", file, "--once", "--tables", "t").with(variables...).start().says(1, `"crm: `, `no table \"t\"`)
}

func TestMistakenConfigIsExplained(t *testing.T) {
	t.Parallel()
	source, lake := "mysql://u:"+servers.Password+"@"+servers.ClosedAddress(t)+"/shop", onLocalDisk(t).address
	addresses := fmt.Sprintf("source: %s\ntarget: %s\n", source, lake)
	twice := fmt.Sprintf("sources:\n  a: {source: %q, target: %s}\n  b: {source: %[1]q, target: %[2]s", source, lake)
	for text, want := range map[string][]string{
		addresses + "per-table:\n  t:\n    merge_key: id":    {"c.yaml:5", `"merge-key"`},
		addresses + "evry: 1s":                               {"c.yaml:3", `"every"`},
		addresses + "every: soon":                            {"c.yaml:3", "every"},
		addresses + "live: yes":                              {"need --hive"},
		"source: " + source:                                  {"TARGET"},
		"source:" + source:                                   {"c.yaml:1"},
		"sources:\n  a:\n    memory: 1GiB":                   {"c.yaml:3", "top level"},
		twice + "/}":                                         {"same target"},
		twice + "2, mode: history, kafka: \"127.0.0.1:1\" }": {"b: --kafka"},
	} {
		freshet(t, "run", "--config", writeFile(t, "c.yaml", text)).says(2, want...)
	}
}

func TestMisplacedPasswordIsNotShown(t *testing.T) {
	t.Parallel()
	source, lake := "mysql://u:s3cret@"+servers.ClosedAddress(t)+"/shop", onLocalDisk(t).address
	for _, args := range [][]string{
		{"--config", source}, {source, lake, "-ps3cret"}, {source, lake, "--password-file", "s3cret"}, {source, lake, "--shards", source + "["},
	} {
		if p := command(t, append([]string{"run"}, args...)...).start(); p.wait() == 0 || !p.logged("fix:") || p.logged("s3cret") {
			t.Errorf("want a cure and no password from %s", p)
		}
	}
}

func TestChangedMergeKeyCopiesAgain(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, anyServer)
	db.fill("keyed", 3)
	db.exec("CREATE TABLE t (a int, b int); INSERT INTO t VALUES (1, 2), (1, 3)")
	db.logWholeRows("t")
	tg := newTarget(db, "--recopy", "manual")
	for _, step := range []struct {
		key    string
		copies int64
	}{{"a", 1}, {"a", 1}, {"t=b", 2}} {
		tg.once("--merge-key", step.key)
		tg.requireCopies("t", step.copies)
	}
	tg.requireCopies("keyed", 1)
	tg.requireEqual()
}

func TestDropOneTable(t *testing.T) {
	onEach(t, newest, func(t *testing.T, kind servers.Kind) {
		db := newDatabase(t, kind)
		db.fill("stays", 5)
		db.fill("goes", 5)
		tg := newTarget(db)
		writer := tg.follow()
		freshet(t, "drop", db.URL, tg.address, "--table", "goes").refuses("still writing")
		db.change("stays")
		writer.kill()

		freshet(t, "drop", db.URL, tg.address, "--table", "gone").refuses("gone")
		freshet(t, "drop", db.URL, tg.address, "--table", "goes").exits(0)
		if s := tg.status(); s.Writer.Alive || s.table(db.name("goes")).State != "excluded" {
			t.Errorf("the status is %+v", s)
		}
		if db.postgres() {
			db.awaitValue("stays", "SELECT string_agg(tablename, ' ') FROM pg_publication_tables")
		}
		if said := tg.verify().exits(0); strings.Contains(said, "goes") {
			t.Errorf("a table that was given up is compared:\n%s", said)
		}
		tg.once("--exclude", "goes")
		tg.requireEqual()
		db.change("goes")
		tg.once()
		tg.requireEqual()
		tg.requireCopies("stays", 1)
	})
}

func TestTerminatedWriterHandsOver(t *testing.T) {
	onEach(t, newest, func(t *testing.T, kind servers.Kind) {
		db := newDatabase(t, kind)
		bank := openBank(db)
		tg := newTarget(db, "--retain", auditRetain.String())
		auditor, writer := audit(tg), tg.start()
		for range 2 {
			auditor.awaitStates(writer, 2)
			standby := tg.standBy()
			if writer.stop(); writer.logged("level=ERROR") {
				t.Errorf("an error from %s", writer)
			}
			writer = standby
		}
		bank.close()
		if tg.awaitEqual(writer); writer.logged("took over") {
			t.Errorf("the writer was taken for dead by %s", writer)
		}
		tg.requireCopies("accounts", 1)
	})
}
