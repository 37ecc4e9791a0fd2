package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/dustin/go-humanize"
)

const (
	exportRows = 1_000_000
	exported   = "exported"
)

func init() { suites["export"] = runExports }

// runExports times one text file into an empty table with a primary key.
func runExports(ctx context.Context) error {
	return work((*trial).export).on(ctx, kinds, shapes[0].sized(exportRows))
}

func (t *trial) export(ctx context.Context) error {
	fmt.Printf("\n## %s: export of %s rows of %d columns\n", t.kind, humanize.Comma(int64(t.rows)), len(t.shape.columns))
	file := t.path("server", "export", "part-m-00000")
	if err := os.Mkdir(t.path("server", "export"), 0o755); err != nil {
		return err
	}
	if err := t.generate(ctx, 1, t.rows, file); err != nil {
		return err
	}
	args := append(t.sqoopLogin(),
		"--table", exported, "--export-dir", "file://"+file, "-m", fmt.Sprint(*readers),
		"--columns", t.shape.join(func(c column) string { return c.name }), // or Sqoop may take them in alphabetical order
		"--input-fields-terminated-by", `\t`, "--input-null-string", `\\N`, "--input-null-non-string", `\\N`)
	into := func(tool string, load func() (result, error)) result {
		return t.fastest(tool, func() (result, error) { return t.loadAndCheck(ctx, load) })
	}
	others := []result{into("the server's own bulk load", func() (result, error) { return t.bulkLoad(ctx, file) })}
	if *withPeers {
		others = append(others, into("Sqoop 1.4.7", func() (result, error) { return realSqoop(ctx, "export", args...) }))
	}
	ours := into("Freshet", func() (result, error) { return t.asSqoop(ctx, "export", args...) })
	report("Text to a table, each compared with the source afterwards", ours, others)
	if err := cmp.Or(ours.err, others[0].err); err != nil {
		return err
	}
	fmt.Printf("\nFreshet takes %.2f times as long as the bulk load.\n", ours.wall.Seconds()/others[0].wall.Seconds())
	return nil
}

// bulkLoad has the server read the file itself, so there is no client to measure.
func (t *trial) bulkLoad(ctx context.Context, file string) (result, error) {
	statement := fmt.Sprintf("LOAD DATA INFILE '%s' INTO TABLE %s", file, exported)
	if t.kind.IsPostgres() {
		statement = fmt.Sprintf("COPY %s FROM '%s'", exported, file)
	}
	start := time.Now()
	_, err := t.db.ExecContext(ctx, statement)
	return result{wall: time.Since(start)}, err
}

// loadAndCheck gives a tool a new table, which must then equal the one that was loaded from the same rows.
func (t *trial) loadAndCheck(ctx context.Context, load func() (result, error)) (result, error) {
	create := "DROP TABLE IF EXISTS %s; CREATE TABLE %[1]s LIKE %s"
	if t.kind.IsPostgres() {
		create = "DROP TABLE IF EXISTS %s; CREATE TABLE %[1]s (LIKE %s INCLUDING ALL)"
	}
	if _, err := t.db.ExecContext(ctx, fmt.Sprintf(create, exported, table)); err != nil {
		return result{}, err
	}
	r, err := load()
	if err != nil {
		return r, err
	}
	var rows, strange int
	err = t.db.QueryRowContext(ctx, fmt.Sprintf("SELECT (SELECT count(*) FROM %s), count(*) FROM (SELECT * FROM %[1]s EXCEPT SELECT * FROM %s) AS strange",
		exported, table)).Scan(&rows, &strange)
	if err == nil && (rows != t.rows || strange > 0) {
		err = fmt.Errorf("the table has %d of %d rows, and %d of them differ from the source", rows, t.rows, strange)
	}
	return r, err
}
