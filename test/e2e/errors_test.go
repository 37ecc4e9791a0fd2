package e2e

import (
	"bytes"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"freshet/test/servers"
)

const slotsAndPublications = `SELECT CONCAT(
	(SELECT count(*) FROM pg_replication_slots WHERE database = current_database()), ' ',
	(SELECT count(*) FROM pg_publication))`

var oneMessage = regexp.MustCompile(`\Aerror: .+\n(  .+\n)*  fix: .+\n(  .+\n)*\z`)

// refuses checks that the process failed with nothing but a cause and a cure, which mention each of the words.
func (p *process) refuses(words ...string) {
	p.t.Helper()
	p.says(1, words...)
	if !oneMessage.MatchString(p.stderr.String()) {
		p.t.Errorf("want one message with a cause and a cure from %s", p)
	}
}

// refusesToStart also checks that neither the target nor the source was touched.
func (tg *target) refusesToStart(words ...string) {
	tg.t.Helper()
	tg.start().refuses(words...)
	if _, err := os.Stat(tg.root); !errors.Is(err, fs.ErrNotExist) {
		tg.t.Errorf("the target was made, with %q", tg.listFiles())
	}
	if tg.db.postgres() {
		tg.db.awaitValue("0 0", slotsAndPublications)
	}
}

func requireNoPasswordIn(tg *target) {
	tg.t.Helper()
	for _, path := range tg.listFiles() {
		data, err := tg.ReadFile(path)
		check(tg.t, err)
		if bytes.Contains(data, []byte(servers.Password)) {
			tg.t.Errorf("%s holds the password", path)
		}
	}
}

// as returns the database's address for another account.
func (db *database) as(account *url.Userinfo) string {
	address, err := url.Parse(db.URL)
	check(db.t, err)
	address.User = account
	return address.String()
}

// newUser makes an account with no right but to read the database's tables.
func (db *database) newUser(password string) *url.Userinfo {
	name := "reader_" + db.Name
	db.exec(db.pick(
		"CREATE USER %[1]s IDENTIFIED BY '%[2]s'; GRANT SELECT ON ${db}.* TO %[1]s",
		"CREATE USER %[1]s PASSWORD '%[2]s'; GRANT SELECT ON ALL TABLES IN SCHEMA public TO %[1]s"), name, password)
	return url.UserPassword(name, password)
}

func TestBadSourceIsExplained(t *testing.T) {
	onEach(t, servers.All, func(t *testing.T, kind servers.Kind) {
		db := newDatabase(t, kind)
		db.fill("t", 1)
		nowhere := servers.ClosedAddress(t)
		for name, c := range map[string]struct{ source, mentions string }{
			"wrong password":   {db.as(url.UserPassword(servers.User, "not-"+servers.Password)), "password"},
			"unknown database": {db.URL + "_missing", db.Name + "_missing"},
			"closed port":      {strings.Replace(db.URL, hostOf(db.Server), nowhere, 1), nowhere},
			"missing right":    {db.as(db.newUser(servers.Password)), "REPLICATION"},
		} {
			t.Run(name, func(t *testing.T) {
				tg := newTarget(adopt(t, db.Database))
				tg.source = c.source
				tg.refusesToStart(c.mentions)
			})
		}
	})
}

func TestLogThatIsOffIsExplained(t *testing.T) {
	onEach(t, newest, func(t *testing.T, kind servers.Kind) {
		flag, setting := "--skip-log-bin", "log_bin"
		if kind.IsPostgres() {
			flag, setting = "--wal_level=replica", "wal_level"
		}
		newTarget(privateDatabase(t, kind, flag)).refusesToStart(setting)
	})
}

func TestBadTargetIsExplained(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, anyServer)
	db.fill("t", 1)

	occupied := newTarget(db)
	theirs := filepath.Join(occupied.root, db.Namespace, "t", "part-0.parquet")
	check(t, os.MkdirAll(filepath.Dir(theirs), 0o755))
	check(t, os.WriteFile(theirs, []byte("someone else's"), 0o644))
	occupied.start().refuses(occupied.root)
	if files := occupied.listFiles(); !slices.Equal(files, []string{theirs}) {
		t.Errorf("the target now holds %q", files)
	}

	unreachable, nowhere := newTarget(db), servers.ClosedAddress(t)
	unreachable.address = "hdfs://" + nowhere + "/lake"
	unreachable.refusesToStart(nowhere)
}

// unrelatedServer starts a server with another identity. Those that servers.Start
// makes are copies of one template, and PostgreSQL's share its system identifier.
func unrelatedServer(t *testing.T, like *servers.Server) *servers.Server {
	if !like.Kind.IsPostgres() {
		return servers.Start(t, like.Kind)
	}
	server, err := servers.Launch(like.Kind, servers.Options{Bin: like.Bin})
	check(t, err)
	t.Cleanup(server.Close)
	return server
}

func TestOtherSourceIsRefused(t *testing.T) {
	onEach(t, newest, func(t *testing.T, kind servers.Kind) {
		db := newDatabase(t, kind)
		db.fill("t", 10)
		namesake, err := unrelatedServer(t, db.Server).CreateDatabase(db.Name)
		check(t, err)
		defer namesake.Close()
		others := []string{newDatabase(t, kind).URL, namesake.URL}
		tg := newTarget(db)

		writer := tg.follow()
		for _, other := range others {
			freshet(t, "run", other, tg.address).refuses(db.Name)
		}
		writer.stop()
		before := tg.listFiles()
		for _, other := range others {
			freshet(t, "run", other, tg.address, "--once").refuses(db.Name)
			freshet(t, "drop", other, tg.address).refuses(db.Name)
		}
		if after := tg.listFiles(); !slices.Equal(before, after) {
			t.Errorf("the target went from %q to %q", before, after)
		}

		// The same source is welcome by any address.
		tg.throughProxy()
		db.change("t")
		tg.once()
		tg.requireEqual()
		tg.requireCopies("t", 1)
	})
}

// MariaDB has no id of its own, so two servers differ only in their logs.
func TestTwinServerIsRefused(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, servers.MariaDB)
	db.fill("t", 10)
	tg := newTarget(db)
	tg.once()
	twin, err := servers.Start(t, servers.MariaDB).CreateDatabase(db.Name)
	check(t, err)
	defer twin.Close()
	freshet(t, "run", twin.URL, tg.address, "--once").refuses("different source")

	tg.throughProxy()
	tg.once()
	tg.requireCopies("t", 1)
}

func TestUnknownFormatIsRefused(t *testing.T) {
	t.Parallel()
	for _, folder := range []string{"segments", "tables"} {
		inParallel(t, folder, func(t *testing.T) {
			db := newDatabase(t, anyServer)
			db.fill("t", 1)
			tg := newTarget(db)
			tg.once()
			for _, path := range tg.listFiles() {
				if strings.HasPrefix(path, filepath.Join(tg.root, "_freshet", folder)) {
					data, err := os.ReadFile(path)
					check(t, err)
					check(t, os.WriteFile(path, bytes.ReplaceAll(data, []byte(`"format":1`), []byte(`"format":9`)), 0o600))
				}
			}
			before := tg.listFiles()
			tg.start().refuses("format version 9")
			freshet(t, "status", tg.address).refuses("format version 9")
			if after := tg.listFiles(); !slices.Equal(before, after) {
				t.Errorf("the target went from %q to %q", before, after)
			}
		})
	}
}

func TestWrongUsageExitsWith2(t *testing.T) {
	t.Parallel()
	source, lake := "mysql://u:"+servers.Password+"@"+servers.ClosedAddress(t)+"/shop", onLocalDisk(t).address
	for _, args := range [][]string{
		{"frobnicate"},
		{source, lake},
		{"run", source},
		{"run", lake, source},
		{"run", source, lake, source},
		{"run", source, lake, "--no-such-flag"},
		{"run", source, lake, "--every", "soon"},
		{"run", source, lake, "--memory", "plenty"},
		{"run", source, lake, "--recopy", "25:00-26:00"},
		{"run", source, lake, "-m", "-1"},
		{"run", source, lake, "--format", ""},
		{"status", source},
		{"run", strings.Replace(source, "mysql", "oracle", 1), lake},
		{"cat", lake},
		{"status"},
	} {
		if p := freshet(t, args...); p.wait() != 2 || !strings.HasPrefix(p.stderr.String(), "error: ") {
			t.Errorf("exit code %d, want 2 and an error, from %s", p.wait(), p)
		}
	}
	if _, err := os.Stat(lake); err == nil {
		t.Error("the target was made")
	}
}

func TestHDFSPathMayHoldAnAtSign(t *testing.T) {
	t.Parallel()
	freshet(t, "status", servers.HDFS(t)+"/etl@EXAMPLE.COM").refuses("holds no mirror")
}

func TestPasswords(t *testing.T) {
	onEach(t, newest, func(t *testing.T, kind servers.Kind) {
		db := newDatabase(t, kind)
		db.fill("t", 3)
		tg := newTarget(db)
		tg.source = db.as(url.User(servers.User))
		file := filepath.Join(t.TempDir(), "password")
		tg.flags = append(tg.flags, "--password-file", file)
		tg.refusesToStart(file)

		for _, content := range []string{servers.Password, servers.Password + "\n", servers.Password + "\r\n", "\ufeff" + servers.Password + "\r\n \r\n"} {
			check(t, os.WriteFile(file, []byte(content), 0o600))
			db.change("t")
			tg.once()
			tg.requireEqual()
		}

		jdbc := "jdbc:" + db.pick("mysql", "postgresql") + "://" + hostOf(db.Server) + "/" + db.Name +
			"?user=" + servers.User + "&password=" + servers.Password
		db.change("t")
		freshet(t, "run", jdbc, tg.address, "--once").exits(0)
		tg.requireEqual()
		freshet(t, "status", tg.address).wait() // every process is audited for the password
		requireNoPasswordIn(tg)

		state, err := os.Stat(filepath.Join(tg.root, "_freshet"))
		check(t, err)
		if state.Mode().Perm() != 0o700 {
			t.Errorf("the state folder has the mode %s", state.Mode())
		}
	})
}
