package sqoop

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"freshet/test/servers"
)

// freshet runs a verb that must succeed, and returns what it prints.
func (r *rig) freshet(args ...string) string {
	r.t.Helper()
	got := r.run(r.named("freshet", args...))
	if got.code != 0 {
		r.t.Fatalf("freshet %q exits with %d:\n%s%s", args, got.code, got.stdout, got.stderr)
	}
	return got.stdout
}

func TestMigrateJudgesEachJob(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	check(t, os.CopyFS(r.out, os.DirFS("testdata/migrate")))
	for _, name := range []string{"nightly.bash", "tables.txt", "settings.env", "billing.txt"} {
		r.write(filepath.Join("windows", name), "\ufeff"+strings.ReplaceAll(r.read(name), "\n", "\r\n"))
	}
	for _, folder := range []string{"", "windows/"} {
		got := r.freshet("migrate", folder+"nightly.bash", folder+"billing.txt")
		sameLines(t, "the plan", splitLines(strings.ReplaceAll(got, "# windows/", "# ")), splitLines(r.read("plan.txt")))
		if _, err := os.Stat(r.path(folder + "ran")); err == nil || strings.Contains(got, "hunter2") {
			t.Error("the script has run, or its password is shown")
		}
	}
	if got := r.freshet("migrate", "billing.txt"); !strings.Contains(got, "unsupported: --table or --query is required") {
		t.Errorf("of an options file alone: %s", got)
	}
	r.freshet("migrate", "nightly.bash", "--out", "conf")
	if got := r.run(r.named("freshet", "migrate", "nightly.bash", "--out", "conf")); got.code != 1 || !strings.Contains(r.read("conf/pg-5432.yaml"), "invoices") {
		t.Errorf("a second --out: %+v", got)
	}
}

func TestMigrateKeepsEachJobsHiveDatabase(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	r.write("jobs.sh", "for d in shop crm; do sqoop import-all-tables --connect jdbc:mysql://db/$d --hive-import --hive-database raw_$d; done")
	logs(t, r.freshet("migrate", "jobs.sh"), "hive-database: raw_shop", "hive-database: raw_crm")
}

func TestWhatMigratePrintsRuns(t *testing.T) {
	onEach(t, func(t *testing.T, r *rig) {
		r.db.MustExec(t, `CREATE TABLE a (id int PRIMARY KEY, x int, secret int); INSERT INTO a VALUES (1, 1, 7), (2, 0, 7);
			CREATE TABLE b (id int PRIMARY KEY); INSERT INTO b VALUES (5);
			CREATE TABLE c (id int PRIMARY KEY, changed timestamp); INSERT INTO c VALUES (6, NULL);
			CREATE TABLE other (id int PRIMARY KEY)`)
		r.write("jobs.sh", fmt.Sprintf(`load() { sqoop import --connect '%s' --username %s --password "$PW" --warehouse-dir raw "$@"; }
			load --table a --columns id,x --where 'x > 0'
			load --table a --where 'x = 0'
			load --table b --incremental append --check-column id
			load --table c --incremental lastmodified --check-column changed --merge-key id`, r.url(), servers.User))
		r.write("log.yaml", r.freshet("migrate", "jobs.sh"))
		r.write("poll.yaml", r.freshet("migrate", "jobs.sh", "--poll", "--target", "polled"))
		r.env = append(r.env, "PW="+servers.Password)
		name := r.db.Name
		for file, tables := range map[string][][]string{
			"log.yaml":  {{name, "a", "id,x", "1,1"}, {name + "-2", "a", "id,x,secret", "2,0,7"}, {name, "b", "id", "5"}, {name, "c", "id,changed", "6,"}},
			"poll.yaml": {{name, "b", "id", "5"}, {name, "c", "id,changed", "6,"}},
		} {
			r.freshet("run", "--config", file, "--once")
			for _, table := range tables {
				sameLines(t, fmt.Sprint(file, table[:2]), splitLines(r.freshet("cat", "--config", file, "--only", table[0], table[1])), table[2:])
			}
		}
		if others, _ := filepath.Glob(r.path("raw/freshet/*/*/*/*")); !slices.ContainsFunc(others, func(p string) bool { return filepath.Base(p) == "b" }) ||
			slices.ContainsFunc(others, func(p string) bool { return filepath.Base(p) == "other" }) {
			t.Errorf("the targets hold %q", others)
		}
	})
}
