package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"freshet/test/servers"
)

var icebergSeconds = flag.Int("iceberg-seconds", 30, "how long the iceberg suite keeps up its stream of changes")

func init() {
	suites["iceberg"], suites["iceberg-scale"] = onChosen(changing("Iceberg", icebergBesideParquet)), icebergAtScale
}

// changing returns work that changes the table, under a heading.
func changing(title string, change func(context.Context, *changer) error) work {
	return func(t *trial, ctx context.Context) error {
		fmt.Printf("\n## %s: %s, %s table of %s rows\n", title, t.kind, t.shape.name, humanize.Comma(int64(t.rows)))
		return change(ctx, &changer{trial: t, oldRows: newScatter(t.rows), lastID: t.rows})
	}
}

func (t *trial) runArgs(format string, more ...string) []string {
	return slices.Concat([]string{"run", "--format", format}, more, strings.Fields(*freshetFlags), []string{t.db.URL, t.path(format)})
}

func (t *trial) mirrorOnce(ctx context.Context, format string) (result, error) {
	return freshet(ctx, t.runArgs(format, "--once")...)
}

func (t *trial) icebergTable() string { return t.path("iceberg", t.db.Namespace, table) }

func icebergBesideParquet(ctx context.Context, c *changer) error {
	t := c.trial
	both := func(what string) error {
		plain := t.once("Freshet, plain Parquet", func() (result, error) { return t.mirrorOnce(ctx, "parquet") })
		iceberg := t.once("Freshet, Iceberg", func() (result, error) { return t.mirrorOnce(ctx, "iceberg") })
		report(what, iceberg, []result{plain})
		return errors.Join(plain.err, iceberg.err)
	}
	// Unmeasured, so that the first format does not pay for filling the server's cache.
	if _, err := t.db.ExecContext(ctx, "SELECT sum(part_id) FROM "+table); err != nil {
		return err
	}
	if err := both("First copy (goal: at least 0.91 times as fast)"); err != nil {
		return err
	}
	if _, err := c.commitAll(ctx, t.changes/changesPerTransaction, 0); err != nil {
		return err
	}
	if err := both(fmt.Sprintf("Backlog of %s changes (goal: at least as fast)", humanize.Comma(int64(t.changes)))); err != nil {
		return err
	}
	if err := t.icebergUnderLoad(ctx, c); err != nil {
		return err
	}
	if _, err := t.mirrorOnce(ctx, "parquet"); err != nil {
		return err
	}
	rows, err := t.icebergScript(ctx, "compare", t.icebergTable(), t.path("parquet", t.db.Namespace, table, "current"))
	if err == nil {
		fmt.Printf("\nDuckDB finds the Iceberg table's %s rows equal to the plain mirror's.\n", rows)
	}
	return err
}

func (t *trial) icebergScript(ctx context.Context, args ...string) (string, error) {
	python, err := servers.InstallIcebergPython()
	if err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, python, append([]string{t.path("scripts", "with_iceberg.py")}, args...)...)
	cmd.Dir = t.dir // where DuckDB spills
	r, err := measure(cmd)
	return r.printed, err
}

// icebergAtScale compares small changes at two sizes, on the first server.
func icebergAtScale(ctx context.Context) error {
	keyed, err := parseShapes("main,uuid")
	if err != nil {
		return err
	}
	var sizes []shape
	for _, s := range keyed {
		rows := cmp.Or(*rowCount, s.rows)
		sizes = append(sizes, s.exactly(rows), s.exactly(10*rows))
	}
	return changing("Iceberg, small changes", icebergSmallChanges).on(ctx, kinds[:1], sizes...)
}

// icebergSmallChanges reports the median of several runs, so a first one that sorts the copy does not count.
func icebergSmallChanges(ctx context.Context, c *changer) error {
	const rounds = 9
	if _, err := c.mirrorOnce(ctx, "iceberg"); err != nil {
		return err
	}
	results := make([]result, rounds)
	for i := range results {
		_, err := c.commitAll(ctx, 1, 0)
		if err == nil {
			results[i], err = c.mirrorOnce(ctx, "iceberg")
		}
		if err != nil {
			return err
		}
	}
	slices.SortFunc(results, func(a, b result) int { return cmp.Compare(a.cpu, b.cpu) })
	median := results[rounds/2]
	median.tool = "Freshet, Iceberg"
	report("1,000 scattered changes, as a whole command (goal: alike at both sizes, within 256 MiB)", median, nil)
	return nil
}
