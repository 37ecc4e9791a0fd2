package database

import (
	"strings"
	"testing"

	"freshet/internal/fault"
	"freshet/internal/sqoop/line"
)

func TestNative(t *testing.T) {
	for url, want := range map[string]string{
		"jdbc:mysql://db/shop?useUnicode=true&amp;useSSL=false":                                 "mysql://db/shop?useSSL=false ",
		"jdbc:mysql:///shop?user=u&password=a%+b":                                               "mysql://u@localhost/shop a%+b",
		"jdbc:mysql:loadbalance://a:1,b:2/":                                                     "mysql://a:1/ ",
		"jdbc:mariadb://u:p@[::1]:3307/shop":                                                    "mysql://u@[::1]:3307/shop p",
		"jdbc:postgresql://a:1,b/shop?targetServerType=preferSlave":                             "postgres://a:1,b:5432/shop?target_session_attrs=prefer-standby ",
		"jdbc:postgresql:shop":                                                                  "postgres://localhost/shop ",
		"jdbc:postgresql://db/shop?ssl&prepareThreshold=0":                                      "postgres://db/shop?sslmode=verify-full ",
		"jdbc:postgresql://db/shop?ssl=true&sslfactory=org.postgresql.ssl.NonValidatingFactory": "postgres://db/shop?sslmode=require ",
		"jdbc:postgresql://:5433/shop?ApplicationName=etl&loginTimeout=3":                       "postgres://localhost:5433/shop?application_name=etl&connect_timeout=3 ",
		"jdbc:mysql://db/shop?requiressl=YES&verifyServerCertificate=true%20":                   "mysql://db/shop?requireSSL=true&verifyServerCertificate=true ",
		"jdbc:mariadb://db/shop?ssl":                                                            "mysql://db/shop?ssl=true ",
		"jdbc:postgresql://db/shop?SSL=true&channelBinding=require":                             "postgres://db/shop?channel_binding=require&sslmode=verify-full ",
		"jdbc:oracle:thin:@db:1521:x":                                                           " ",
	} {
		if _, address, password, err := Native(line.Connection{Connect: url}); err != nil || address+" "+password != want {
			t.Errorf("%s: %s %s, %v; want %s", url, address, password, err, want)
		}
	}
}

func TestBadURLsGetACureAndKeepTheirPassword(t *testing.T) {
	for _, url := range []string{
		"jdbc:mysql://localhost:shop?password=secret", "jdbc:mysql:db/shop?password=secret", "jdbc:postgresql://u:secret/db",
		"jdbc:mysql://db/shop?trustCertificateKeyStoreUrl=file:t.jks&trustCertificateKeyStorePassword=secret",
		"jdbc:mysql://db/shop?useSSL=true;password=secret", "jdbc:mysql://db/shop?useSSL=false&requireSSL=true", "jdbc:postgresql://db/shop?ssl=1",
		"jdbc:postgresql://db/shop?sslmode=require&sslfactory=org.postgresql.ssl.SingleCertValidatingFactory", "jdbc:postgresql://db/shop?gssEncMode=require",
	} {
		_, _, _, err := Native(line.Connection{Connect: url})
		if f := fault.Of(err); f == nil || strings.Contains(f.Cause+f.Cure, "secret") {
			t.Errorf("%s: %v", url, err)
		}
	}
}

func FuzzURL(f *testing.F) {
	f.Add("jdbc:mysql://u:p@a:1,b/shop?x=%&y")
	f.Add("jdbc:postgresql:shop?ssl")
	f.Fuzz(func(t *testing.T, url string) {
		const password = "an-unlikely-password"
		if _, address, _, _ := Native(line.Connection{Connect: url, Password: password}); strings.Contains(address, password) && !strings.Contains(url, password) {
			t.Errorf("%q gives %q", url, address)
		}
	})
}
