package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"

	"freshet/test/servers"
)

// A trial is every measurement on one server and one table.
type trial struct {
	kind    servers.Kind
	shape   shape
	rows    int
	changes int
	// textBytes is the size of the table as text, at the last check.
	textBytes int64

	dir string // temporary: the server, the scripts and every output
	db  *servers.Database
}

func newTrial(kind servers.Kind, s shape) (*trial, error) {
	t := &trial{kind: kind, shape: s, rows: s.rows, changes: *changeCount}
	if !s.fixed {
		t.rows = cmp.Or(*rowCount, s.rows)
	}
	if t.changes < 0 {
		t.changes = t.rows / 4 / changesPerTransaction * changesPerTransaction
	}
	if t.changes%changesPerTransaction != 0 || t.changes > 2*t.rows {
		return nil, fmt.Errorf("-changes must be whole thousands, and at most twice the %d rows", t.rows)
	}
	return t, nil
}

func (t *trial) name() string { return fmt.Sprintf("%s-%s-%d", t.kind, t.shape.name, t.rows) }

func (t *trial) path(elem ...string) string { return filepath.Join(t.dir, filepath.Join(elem...)) }

func (t *trial) logf(format string, args ...any) { log.Printf(t.name()+": "+format, args...) }

// withServer gives a trial its folder and its loaded server for the length of some work.
func (t *trial) withServer(ctx context.Context, w work) (err error) {
	if t.dir, err = os.MkdirTemp("", "freshet-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(t.dir)
	// PostgreSQL may run as another user.
	if err := os.Chmod(t.dir, 0o755); err != nil {
		return err
	}
	if err := os.CopyFS(t.dir, scripts); err != nil {
		return err
	}
	server, err := t.launchLoaded(ctx)
	if err != nil {
		return err
	}
	defer server.Kill()
	if t.db, err = server.OpenDatabase(database); err != nil {
		return err
	}
	defer t.db.Close()
	return w(t, ctx)
}

func (t *trial) run(ctx context.Context) error {
	fmt.Printf("\n## %s, %s table: %s rows of %d columns\n", t.kind, t.shape.name, humanize.Comma(int64(t.rows)), len(t.shape.columns))
	if err := t.firstCopy(ctx); err != nil || t.changes == 0 {
		return err
	}
	return t.backlog(ctx)
}

func (t *trial) firstCopy(ctx context.Context) error {
	queries, err := t.splitQueries(ctx)
	if err != nil {
		return err
	}
	bare := func() (result, error) { return t.bareRead(ctx, queries) }
	// Unmeasured, so that the first tool does not pay for filling the server's cache.
	if _, err := bare(); err != nil {
		return err
	}
	results := []result{t.fastest("bare read", bare)}
	if *withPeers {
		results = append(results,
			t.fastest("ConnectorX and pyarrow", func() (result, error) { return t.peerCopy(ctx, "with_connectorx.py", queries...) }),
			t.fastest("DuckDB", func() (result, error) { return t.peerCopy(ctx, "with_duckdb.py", table) }))
	}
	freshet := t.fastest("Freshet", func() (result, error) { return t.freshetCopy(ctx) })
	report("First copy, each as a whole command", freshet, results)
	if freshet.err != nil {
		return freshet.err
	}
	verified := t.fastest("Freshet: verify", func() (result, error) { return t.freshetVerify(ctx) })
	freshet.tool = "Freshet: first copy"
	if report("Comparing every value", verified, []result{freshet}); verified.err != nil {
		return verified.err
	}
	return t.check(ctx)
}

func (t *trial) backlog(ctx context.Context) error {
	var peer *debezium
	if *withPeers {
		peer = t.primeDebezium(ctx)
	}
	t.logf("writing %d changes", t.changes)
	if err := t.writeBacklog(ctx); err != nil {
		return err
	}
	freshet := t.once("Freshet: stored, merged, published", func() (result, error) { return t.freshetOnce(ctx) })
	var results []result
	if peer != nil {
		results = append(results, t.once("Debezium: only read, start-up left out", func() (result, error) { return peer.drain(ctx) }))
	}
	report(fmt.Sprintf("Backlog of %s changes", humanize.Comma(int64(t.changes))), freshet, results)
	if freshet.err != nil {
		return freshet.err
	}
	return t.check(ctx)
}

// once keeps a failure in the result: one tool's trouble must not cost the others their figures.
func (t *trial) once(tool string, measure func() (result, error)) result {
	t.logf("running %s", tool)
	r, err := measure()
	r.tool, r.err = tool, err
	return r
}

func (t *trial) fastest(tool string, measure func() (result, error)) result {
	best := t.once(tool, measure)
	for i := 1; i < *runs && best.err == nil; i++ {
		if r := t.once(tool, measure); r.err != nil || r.wall < best.wall {
			best = r
		}
	}
	return best
}
