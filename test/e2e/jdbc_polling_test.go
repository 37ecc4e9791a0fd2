package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"freshet/internal/jdbc"
	"freshet/test/servers"
)

func driverEnv(t testing.TB) []string {
	return []string{"SQOOP_HOME=" + servers.JDBCDrivers(t), "JAVA_TOOL_OPTIONS=-XX:TieredStopAtLevel=1"}
}

// throughJDBC starts a command that finds the drivers.
func throughJDBC(t testing.TB, args ...string) *process {
	p := command(t, args...)
	p.cmd.Env = append(p.cmd.Env, driverEnv(t)...)
	return p.start()
}

// createTyped creates a table with the types and values that drivers get wrong.
func (db *database) createTyped() {
	db.MustExec(db.t, db.pick(`
		CREATE TABLE typed (id int PRIMARY KEY, a tinyint(1), b int unsigned, c bigint unsigned, d bit(1), e bit(12), f float, g double,
		  h decimal(30, 4), i decimal(50, 2), j date, k datetime(6), l timestamp(3) NULL, m time(2), n year, o char(5), p enum('x', 'y'),
		  q json, r binary(3), s blob, t text CHARACTER SET latin1, u bit(64), v mediumint unsigned);
		SET sql_mode = '';
		INSERT INTO typed VALUES (1, 2, 4294967295, 18446744073709551615, 1, 511, 1234567, 1e300, -12.5, 0.01, '1582-10-10', '2024-03-10 02:30:00.000001',
		  '2024-03-10 02:30:00.5', '-838:59:58.50', 2024, 'ü😀', 'y', '{"a": [1, "ü"]}', 'a', x'00ff', 'é€', 18446744073709551615, 16777215);
		INSERT INTO typed (id, j, k, l, m, n) VALUES (2, '0000-00-00', '2024-00-15 00:00:00', '0000-00-00', '09:05:00', 0)`, `
		CREATE TABLE typed (id int PRIMARY KEY, a smallint, b bool, c real, d float8, e numeric(30, 4), f numeric, g numeric(5, -3), h date,
		  i timestamp, j timestamptz, k time, l interval, m char(5), n uuid, o jsonb, p int[], q bytea, r money, s bit(3), t oid);
		INSERT INTO typed VALUES (1, -32768, true, 1234567, 1e300, -12.5, 1e-20, 12000, '1582-10-10', '0044-03-15 02:30:00.000001 BC',
		  '2024-03-10 02:30:00+09', '24:00:00', '1 day 2 hours', 'ü😀', gen_random_uuid(), '{"a": [1]}', '{1,NULL}', '\x00ff', 1234.5, '101', 4294967295);
		INSERT INTO typed (id, c, e, f, h, i, j) VALUES (2, 'NaN', 'NaN', 'NaN', 'infinity', '-infinity', 'infinity')`))
}

func TestPollingThroughADriverEqualsTheSource(t *testing.T) {
	onEach(t, newest, func(t *testing.T, kind servers.Kind) {
		db := newDatabase(t, kind)
		db.fill("many", 30_000)
		db.createTyped()
		tg := newTarget(db)
		address := db.JDBC() + "&via=jdbc&user=" + servers.User + "&password=" + servers.Password
		throughJDBC(t, "run", address, tg.address, "--once").says(1, "--poll COLUMN")
		writer := throughJDBC(t, "run", address, tg.address, "--poll", "id", "--every", "100ms")
		tg.writers = append(tg.writers, writer)
		tg.awaitEqual(writer)
		db.exec("INSERT INTO typed (id) VALUES (3); ALTER TABLE many ADD more int")
		tg.awaitEqual(writer)
		writer.stop()
		db.exec("DELETE FROM many WHERE id = 7")
		if said := throughJDBC(t, "verify", address, tg.address).exits(1); !strings.Contains(said, "id=7") {
			t.Errorf("verify says %s", said)
		}
		tg.requireUnmentioned(servers.Password)
	})
}

// foreign is a database that only a driver reaches.
type foreign struct {
	t   *testing.T
	url string
	*jdbc.Conn
}

func openForeign(t *testing.T, url string) foreign {
	jars := filepath.Join(servers.JDBCDrivers(t), "lib", "*")
	db, err := jdbc.Open(t.Context(), jdbc.Config{URL: url, User: servers.User, Password: servers.Password, Jars: []string{jars}})
	check(t, err)
	t.Cleanup(db.Close)
	conn, err := db.Get(t.Context())
	check(t, err)
	return foreign{t, url, conn}
}

func (f foreign) exec(statements string) {
	f.t.Helper()
	for statement := range strings.SplitSeq(statements, ";\n") {
		check(f.t, f.Exec(f.t.Context(), statement))
	}
}

func TestPollingDerbyAndH2(t *testing.T) {
	t.Parallel()
	inParallel(t, "derby", func(t *testing.T) { pollForeign(t, servers.Derby(t), "ADMIN", "int", "CHANGED") })
	inParallel(t, "oracle mode", func(t *testing.T) { pollForeign(t, servers.H2(t, "Oracle"), "PUBLIC", "number", "id") })
}

func pollForeign(t *testing.T, url, namespace, number, column string) {
	f := openForeign(t, url)
	f.exec("CREATE TABLE orders (id " + number + ` NOT NULL PRIMARY KEY, v varchar(9), changed timestamp DEFAULT CURRENT_TIMESTAMP);
		INSERT INTO orders (id, v) VALUES (1, 'one'), (20, 'twenty')`)
	tg := newTarget(&database{Database: &servers.Database{Namespace: namespace}, t: t})
	args := []string{"run", url + ";user=" + servers.User, tg.address, "--password-file", keyFile(t, servers.Password), "--poll", column, "--every", "100ms"}
	writer := throughJDBC(t, args...)
	tg.writers = append(tg.writers, writer)
	tg.awaitRows(writer, "ORDERS", "id, v", "1 one", "20 twenty")
	standby := throughJDBC(t, args...)
	tg.writers = append(tg.writers, standby)
	standby.awaitLog("standing by")
	f.exec("INSERT INTO orders (id, v) VALUES (100, 'hundred')")
	tg.awaitRows(writer, "ORDERS", "id, v", "1 one", "100 hundred", "20 twenty")
	writer.stop()
	f.exec("INSERT INTO orders (id, v) VALUES (101, 'later')")
	tg.awaitRows(standby, "ORDERS", "id, v", "1 one", "100 hundred", "101 later", "20 twenty")
	tg.requireCopies("ORDERS", 1)
}
