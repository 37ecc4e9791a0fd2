package jdbc

import (
	"strings"
	"testing"

	"freshet/internal/row"
)

func TestAnAddressIsShownWithoutItsPassword(t *testing.T) {
	for typed, want := range map[string]address{
		"jdbc:oracle:thin:scott/s3@cret@//db:1521/orcl": {
			url: "jdbc:oracle:thin:@//db:1521/orcl", user: "scott", password: "s3@cret", public: "jdbc:oracle:thin:@//db:1521/orcl"},
		"jdbc:oracle:thin:scott@db:1521:orcl":                                 {url: "jdbc:oracle:thin:@db:1521:orcl", user: "scott", public: "jdbc:oracle:thin:@db:1521:orcl"},
		"jdbc:oracle:thin:@(DESCRIPTION=(ADDRESS=(HOST=db)(PORT=1521)))":      {public: "jdbc:oracle:thin:@(DESCRIPTION=(ADDRESS=(HOST=db)(PORT=1521)))"},
		"jdbc:sqlserver://db:1433;user=me@corp;password={s3;cret};database=a": {public: "jdbc:sqlserver://db:1433;database=a"},
		"jdbc:db2://db:50000/SHOP:user=me;password=s3cret;":                   {public: "jdbc:db2://db:50000/SHOP"},
		"jdbc:db2://db:50000/SHOP:password=s3@cret;user=me;":                  {public: "jdbc:db2://db:50000/SHOP"},
		"jdbc:teradata://db/DATABASE=shop,USER=me,PASSWORD=s3cret":            {public: "jdbc:teradata://db/DATABASE=shop"},
		"jdbc:mysql://me:s3%40cret@db/shop?via=jdbc": {
			url: "jdbc:mysql://db/shop", user: "me", password: "s3@cret", public: "jdbc:mysql://db/shop"},
		"jdbc:postgresql://db/shop?via=jdbc&password=s3cret": {url: "jdbc:postgresql://db/shop?password=s3cret", public: "jdbc:postgresql://db/shop"},
	} {
		if want.url == "" {
			want.url = typed
		}
		got := parseAddress(typed)
		if got.url != want.url || got.user != want.user || got.password != want.password || got.public != want.public {
			t.Errorf("%s: got %+v", typed, got)
		}
		if said := got.secrets.Hide("cannot connect to " + got.url + " with " + got.password); strings.Contains(said, "cret") {
			t.Errorf("%s: a message would be %q", typed, said)
		}
	}
}

func TestOnlyOtherDatabasesNeedADriver(t *testing.T) {
	for address, want := range map[string]bool{
		"jdbc:oracle:thin:@db:1521:orcl": true, "JDBC:h2:mem:": true, "jdbc:mysql://db/shop?a=b&via=jdbc": true,
		"jdbc:mysql://db/shop": false, "jdbc:postgresql://db/shop?trivia=jdbc": false, "mysql://db/shop": false, "oracle://db": false,
	} {
		if Wanted(address) != want {
			t.Errorf("%s: got %v", address, !want)
		}
	}
}

func FuzzAddress(f *testing.F) {
	f.Add("sqlserver://db;user=me", ";a=b")
	f.Fuzz(func(t *testing.T, before, after string) {
		a := parseAddress("jdbc:" + before + ";password=Xs3cretX;" + after)
		if strings.Contains(a.public, "Xs3cretX") && !strings.Contains(before+after, "Xs3cretX") {
			t.Errorf("it is shown as %s", a.public)
		}
	})
}

func FuzzReply(f *testing.F) {
	f.Add([]byte(message(nil).int(1).vectors([]row.Vector{{Cells: []byte{0}, Data: []byte{1}}, {Cells: []byte{0}, Ends: []uint32{2}, Data: []byte("ab")}})))
	f.Fuzz(func(t *testing.T, data []byte) {
		(&reply{rest: data}).columns()
		r, b := &reply{rest: data}, &row.Batch{Vectors: []row.Vector{{Width: 1}, {}}}
		if r.batch(b); r.err != nil {
			return
		}
		if again := message(nil).int(b.Len()).vectors(b.Vectors); string(again)+string(r.rest) != string(data) {
			t.Errorf("%x was read as %x", data, []byte(again))
		}
	})
}
