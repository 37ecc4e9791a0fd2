package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"freshet/test/servers"
)

func init() { suites["shapes"] = runShapes }

// shapeShare is how much smaller than in the mirror suite the tables are, so that a dozen load in minutes.
const shapeShare = 4

// runShapes compares each shape with the main one, in bytes a second of the rows as text.
func runShapes(ctx context.Context) error {
	measured := slices.Clone(shapes)
	if *shapeList != "main" {
		measured = slices.Clone(chosen)
	}
	for i := range measured {
		measured[i].rows /= shapeShare
	}
	var failures []error
	for _, kind := range kinds {
		fmt.Printf("\n## Shapes: %s\n\n", kind)
		fmt.Println("| shape | MB | bare read: MB/s | copy: MB/s | CPU-s | peak MiB | backlog: MB/s | CPU-s | peak MiB |")
		fmt.Println("|---|--:|--:|--:|--:|--:|--:|--:|--:|")
		failures = append(failures, work((*trial).measureShape).on(ctx, []servers.Kind{kind}, measured...))
	}
	return errors.Join(failures...)
}

func (t *trial) measureShape(ctx context.Context) error {
	queries, err := t.splitQueries(ctx)
	if err != nil {
		return err
	}
	read := func() (result, error) { return t.bareRead(ctx, queries) }
	t.once("the read that fills the server's cache", read)
	bare := t.fastest("bare read", read)
	copied := t.fastest("first copy", func() (result, error) { return t.freshetCopy(ctx) })
	if err := errors.Join(bare.err, copied.err); err != nil {
		return err
	}
	if err := t.writeBacklog(ctx); err != nil {
		return err
	}
	merged, err := t.freshetOnce(ctx)
	if err != nil {
		return err
	}
	var rows int
	printed, err := t.compare(ctx)
	if err == nil {
		_, err = fmt.Sscan(printed, &rows)
	}
	if err != nil {
		return err
	}
	megabytes := func(n int) float64 { return float64(t.textBytes) / float64(rows) * float64(n) / 1e6 }
	cells := func(r result, n int) string {
		return fmt.Sprintf("%.0f | %.2f | %d", megabytes(n)/r.wall.Seconds(), r.cpu.Seconds(), r.peak/mib)
	}
	fmt.Printf("| %s | %.0f | %.0f | %s | %s |\n", strings.ReplaceAll(t.shape.name, "-", " "),
		megabytes(t.rows), megabytes(t.rows)/bare.wall.Seconds(), cells(copied, t.rows), cells(merged, t.changes))
	return nil
}
