package sqoop

import (
	"fmt"
	"net"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"freshet/test/servers"
)

func TestATLSDemandIsKept(t *testing.T) {
	t.Parallel()
	t.Run("mysql", func(t *testing.T) { // whose certificate is of its own making
		t.Parallel()
		r := newRig(t, servers.MySQL84)
		eval := func(parameters string) []string {
			return withParameters(r.line("eval", "-e", "SHOW STATUS LIKE 'Ssl_version'"), parameters)
		}
		for parameters, want := range map[string]bool{"useSSL=false": false, "useSSL=yes": true, "requireSSL=true": true, "sslMode=REQUIRED": true} {
			if got := r.must(eval(parameters)...).stdout; strings.Contains(got, "TLSv") != want {
				t.Errorf("with %s:\n%s", parameters, got)
			}
		}
		for _, parameters := range []string{"useSSL=true&verifyServerCertificate=yes", "sslMode=VERIFY_CA", "sslMode=VERIFY_IDENTITY"} {
			r.fails("not trusted", eval(parameters)...)
		}
	})
	t.Run("postgres", func(t *testing.T) { // which has no TLS
		t.Parallel()
		r := newRig(t, servers.Postgres18)
		for _, parameters := range []string{"ssl", "sslmode=REQUIRE", "ssl=true&sslfactory=org.postgresql.ssl.NonValidatingFactory"} {
			r.fails("TLS", withParameters(r.line("list-tables"), parameters)...)
		}
	})
}

func TestAHostThatDoesNotAnswerIsPassedOver(t *testing.T) {
	onEach(t, func(t *testing.T, r *rig) {
		silent, err := net.Listen("tcp", "127.0.0.1:0")
		check(t, err)
		defer silent.Close()
		through := func(hosts, parameters string) []string {
			line := r.line("list-tables")
			line[slices.Index(line, "--connect")+1] = strings.Replace(r.url(), fmt.Sprint("127.0.0.1:", r.db.Server.Port), hosts, 1)
			return withParameters(line, parameters)
		}
		r.fails("check the host and the port", through(silent.Addr().String(), r.either("connectTimeout=100", "connectTimeout=1"))...)
		go func() {
			for conn, err := silent.Accept(); err == nil; conn, err = silent.Accept() {
				_ = conn.Close()
			}
		}()
		r.db.MustExec(t, "CREATE TABLE found (id int)")
		sameLines(t, "the tables", splitLines(r.must(through(fmt.Sprint(silent.Addr(), ",127.0.0.1:", r.db.Server.Port), "")...).stdout), []string{"found"})
	})
}

func TestOnlyTheKindOfServerThatIsWantedIsUsed(t *testing.T) {
	t.Parallel()
	r := newRig(t, servers.Postgres18)
	for _, kind := range []string{"primary", "master", "preferSecondary", "any"} {
		r.must(withParameters(r.line("list-tables"), "targetServerType="+kind)...)
	}
	r.fails("not in hot standby", withParameters(r.line("list-tables"), "targetServerType=secondary")...)
	r.fails("unknown targetServerType", withParameters(r.line("list-tables"), "targetServerType=sideways")...)
	source := fmt.Sprintf("%s?user=%s&password=%s&targetServerType=slave", r.url(), servers.User, servers.Password)
	said, _ := exec.Command(servers.Freshet(t), "check", source, r.path("lake")).CombinedOutput()
	logs(t, string(said), "not in hot standby")
}

func TestSocketTimeoutEndsAnImport(t *testing.T) {
	onEach(t, func(t *testing.T, r *rig) {
		query := r.either("SELECT SLEEP(600) s FROM DUAL", "SELECT 1 s FROM pg_sleep(600)") + " WHERE $CONDITIONS"
		r.fails("Import failed", withParameters(r.line("import", "--query", query, "-m", "1", "--target-dir", "t"), r.either("socketTimeout=1000", "socketTimeout=1"))...)
	})
}
