package jdbc

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"freshet/internal/fault"
	"freshet/internal/row"
	"freshet/test/servers"
)

func configFor(t *testing.T, url string) Config {
	return Config{URL: url, User: servers.User, Password: servers.Password, Jars: []string{filepath.Join(servers.JDBCDrivers(t), "lib", "*")}}
}

func open(t *testing.T, url string) (*DB, *Conn) {
	t.Helper()
	db, err := Open(t.Context(), configFor(t, url))
	check(t, err)
	t.Cleanup(db.Close)
	c, err := db.Get(t.Context())
	check(t, err)
	return db, c
}

// readAll returns a query's columns and rows, and those as text.
func readAll(t *testing.T, c *Conn, query string) (columns []Column, all *row.Batch, text []string) {
	t.Helper()
	note := func(found []Column) ([]Column, error) {
		columns, all = found, row.NewBatch(Columns(found))
		return found, nil
	}
	check(t, c.Stream(t.Context(), Statement{SQL: query}, note, func(b *row.Batch) error {
		all.AppendRange(b, 0, b.Len())
		return nil
	}))
	for i := range all.Len() {
		values := make([]string, len(columns))
		for j, c := range columns {
			if values[j] = "NULL"; all.Vectors[j].Cells[i] == row.Value {
				values[j] = string(row.AppendText(nil, c.Type, &all.Vectors[j], i))
			}
		}
		text = append(text, strings.Join(values, "|"))
	}
	return columns, all, text
}

// A sample is a type, a value of it as SQL, and that value's vector and text.
type sample struct{ declared, literal, vector, text string }

var standardSamples = []sample{
	{"smallint", "-32768", "int32", "-32768"},
	{"bigint", "9223372036854775807", "int64", "9223372036854775807"},
	{"real", "0.1", "float32", "0.1"},
	{"double precision", "1.0E300", "float64", "1e+300"},
	{"decimal(10,2)", "-12.5", "decimal(10,2)", "-12.50"},
	{"decimal(31,4)", "-123456789012345678901234567.8901", "decimal(31,4)", "-123456789012345678901234567.8901"},
	{"decimal(30,0)", "-1", "decimal(30,0)", "-1"},
	{"boolean", "TRUE", "bool", "true"},
	{"varchar(20)", "'it''s ü😀'", "text", "it's ü😀"},
	{"clob", "'long'", "text", "long"},
	{"blob", "CAST(X'00ff' AS blob)", "binary", `\x00ff`},
	{"time", "'09:05:00'", "text", "09:05:00"},
}

func TestValuesAreReadAndWrittenExactly(t *testing.T) {
	h2 := append(slices.Clone(standardSamples),
		sample{"timestamp(6)", "'1582-10-10 02:30:00.000001'", "timestamp", "1582-10-10 02:30:00.000001"},
		sample{"timestamp(7)", "'2024-03-10 02:30:00.1234567'", "text", "2024-03-10 02:30:00.1234567"},
		sample{"timestamp with time zone", "'2024-03-10 02:30:00+09'", "instant", "2024-03-09 17:30:00+00"},
		sample{"numeric(50,2)", "1e45", "text", "1" + strings.Repeat("0", 45) + ".00"},
		sample{"uuid", "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'", "text", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"})
	derby := append(slices.Clone(standardSamples),
		sample{"date", "'1000-01-01'", "date", "1000-01-01"},
		sample{"timestamp", "'1969-12-31 23:59:59.123456789'", "text", "1969-12-31 23:59:59.123456789"})
	t.Run("derby on Java 8", func(t *testing.T) {
		t.Setenv("JAVA_HOME", servers.Java8(t))
		roundTrip(t, servers.Derby(t), derby)
	})
	t.Run("h2", func(t *testing.T) { roundTrip(t, servers.H2(t, "Regular"), h2) })
}

func roundTrip(t *testing.T, url string, samples []sample) {
	db, c := open(t, url)
	var definitions, literals, texts string
	for i, s := range samples {
		definitions, literals, texts = definitions+fmt.Sprintf(", c%d %s", i, s.declared), literals+", "+s.literal, texts+"|"+s.text
	}
	for _, sql := range []string{
		"CREATE TABLE a (id int PRIMARY KEY" + definitions + ")", "CREATE TABLE b (id int PRIMARY KEY" + definitions + ")",
		"INSERT INTO a VALUES (1" + literals + ")", "INSERT INTO a (id) VALUES (2)", "INSERT INTO b (id, c0) VALUES (2, 7)",
	} {
		check(t, c.Exec(t.Context(), sql))
	}
	want := []string{"1" + texts, "2" + strings.Repeat("|NULL", len(samples))}
	columns, rows, got := readAll(t, c, "SELECT * FROM a ORDER BY id")
	if !slices.Equal(got, want) {
		t.Errorf("read\n%q, want\n%q", got, want)
	}
	for i, s := range samples {
		if vector := columns[i+1].Type.String(); vector != s.vector {
			t.Errorf("%s is held as %s, want %s", s.declared, vector, s.vector)
		}
	}
	twoSteps := Change{db.Update("b", columns, []int{0})[0], db.Insert("b", columns)[0]}
	for _, upsert := range []Change{db.Upsert("b", columns, []int{0}), twoSteps} {
		check(t, c.Begin(t.Context(), AsIs))
		check(t, c.Mark(t.Context()))
		_, err := c.Write(t.Context(), upsert, columns, rows)
		check(t, err)
		if _, _, got := readAll(t, c, "SELECT * FROM b ORDER BY id"); !slices.Equal(got, want) {
			t.Errorf("%s wrote\n%q, want\n%q", upsert[0].sql, got, want)
		}
		check(t, c.End(t.Context(), false))
	}
	check(t, c.Begin(t.Context(), AsIs))
	check(t, c.Mark(t.Context()))
	check(t, c.Mark(t.Context()))
	_, err := c.Write(t.Context(), db.Insert("b", columns), columns, rows)
	if e, ok := errors.AsType[*Error](err); !ok || e.Row != 1 || e.State != "23505" {
		t.Errorf("a second row with the same key: got %#v", err)
	}
}

func TestTheBridge(t *testing.T) {
	// The JVM logs each class to standard output, and the driver each statement.
	t.Setenv("JAVA_TOOL_OPTIONS", "-verbose:class -Xmx48m")
	t.Setenv("SOME_ADDRESS", "db;password="+servers.Password)
	db, c := open(t, "jdbc:h2:mem:bridge;TRACE_LEVEL_SYSTEM_OUT=2;LAZY_QUERY_EXECUTION=1")

	t.Run("passes more than its heap holds", func(t *testing.T) {
		const rows, size = 100, 1 << 20
		total := 0
		query := Statement{SQL: fmt.Sprintf("SELECT REPEAT('x', %d + x - x) FROM SYSTEM_RANGE(1, %d)", size, rows)}
		check(t, c.Stream(t.Context(), query, func(found []Column) ([]Column, error) { return found, nil }, func(b *row.Batch) error {
			total += len(b.Vectors[0].Data)
			return nil
		}))
		if total != rows*size {
			t.Errorf("got %d bytes", total)
		}
	})
	t.Run("is told the password in private", func(t *testing.T) {
		check(t, c.Exec(t.Context(), `CREATE ALIAS variable FOR 'java.lang.System.getenv(java.lang.String)'`))
		check(t, c.Exec(t.Context(), `CREATE ALIAS property FOR 'java.lang.System.getProperty(java.lang.String)'`))
		if _, _, got := readAll(t, c, "SELECT variable('SOME_ADDRESS'), property('sun.java.command')"); got[0] != "NULL|freshet.Bridge" {
			t.Errorf("got %s", got)
		}
		if err := c.Exec(t.Context(), "no SQL "+servers.Password); err == nil || strings.Contains(err.Error(), servers.Password) {
			t.Errorf("got %v", err)
		}
	})
	t.Run("serves others after a statement is given up", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		err := db.With(ctx, func(c *Conn) error {
			cancel()
			_, err := c.Strings(ctx, "SELECT SUM(RAND()) FROM SYSTEM_RANGE(1, 1000000000000)")
			return err
		})
		if _, _, got := readAll(t, c, "SELECT 1"); !errors.Is(err, context.Canceled) || got[0] != "1" {
			t.Errorf("got %v, and then %s", err, got)
		}
	})
	t.Run("ends with its pipe", func(t *testing.T) {
		check(t, db.jvm.requests.Close())
		if err := c.Exec(t.Context(), "SELECT 1"); !errors.Is(err, errExited) {
			t.Errorf("got %v", err)
		}
		if _, err := os.Stat(db.jvm.jar); err == nil {
			t.Error("its jar is left")
		}
	})
}

func TestWhatIsMissingHasACure(t *testing.T) {
	cure := func(c Config, want string) {
		t.Helper()
		_, err := Open(t.Context(), c)
		if f := fault.Of(err); f == nil || !strings.Contains(f.Cure, want) || strings.Contains(f.Cause, "s3cret") {
			t.Errorf("got %v, %+v; want a cure with %q", err, f, want)
		}
	}
	wrong := configFor(t, servers.Derby(t))
	wrong.Password = "not-the-s3cret"
	cure(wrong, "password")
	t.Setenv("SQOOP_HOME", "")
	t.Setenv("HADOOP_CLASSPATH", "")
	missing := Config{URL: "jdbc:oracle:thin:scott/s3cret@127.0.0.1:1:orcl"}
	cure(missing, "ojdbc8.jar")
	cure(Config{URL: missing.URL, Jars: []string{filepath.Join(t.TempDir(), "none.jar")}}, "local files")
	t.Setenv("JAVA_HOME", t.TempDir())
	cure(missing, "install Java 8")
}
