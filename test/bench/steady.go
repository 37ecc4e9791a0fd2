package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"
)

var steadyFor = flag.Duration("steady", 30*time.Minute, "how long the steady suite keeps up its load")

func init() { suites["steady"] = runSteady }

// The load is one transaction a second. Replaced files stay for one step, so that they level off early.
const steadySteps, steadyRows = 10, 100_000

// runSteady watches for growth under a steady load, on the first server, with a plain mirror and an Iceberg one.
func runSteady(ctx context.Context) error {
	return work((*trial).steady).on(ctx, kinds[:1], shapes[0].exactly(steadyRows))
}

func (t *trial) steady(ctx context.Context) (err error) {
	step, formats := *steadyFor/steadySteps, []string{"parquet", "iceberg"}
	var writers []*writer
	for _, format := range formats {
		w, err := startWriter(ctx, "--format", format, "--retain", step.String(), t.db.URL, t.path(format))
		if err != nil {
			return err
		}
		defer func() { _, _ = w.stop() }()
		writers = append(writers, w)
	}
	fmt.Printf("\n## Steady load: %s, 1,000 updates a second to %d rows\n\n", t.kind, t.rows)
	fmt.Println("| after | format | resident MiB | goroutines | open files | files in the target | lag: s |")
	fmt.Println("|--:|---|--:|--:|--:|--:|--:|")
	start, rows := time.Now(), newScatter(t.rows)
	for due := step; due <= *steadyFor && err == nil; {
		next := time.Now().Add(time.Second)
		err = t.commit(ctx, fmt.Sprintf("UPDATE %s SET part_id = part_id + 1 WHERE id IN (%s)", table, t.keyList(rows, changesPerTransaction)))
		if time.Sleep(time.Until(next)); time.Since(start) < due {
			continue
		}
		for i, w := range writers {
			m, failure := w.metrics()
			err = errors.Join(err, failure)
			fmt.Printf("| %s | %s | %.0f | %.0f | %.0f | %d | %.1f |\n", due, formats[i], m["process_resident_memory_bytes"]/mib,
				m["go_goroutines"], m["process_open_fds"], countFiles(t.path(formats[i])), m["freshet_lag_seconds"])
		}
		due += step
	}
	for _, format := range formats {
		_, failure := freshet(ctx, "verify", t.db.URL, t.path(format))
		err = errors.Join(err, failure)
	}
	return err
}

func countFiles(dir string) (n int) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			n++
		}
		return nil // files come and go meanwhile
	})
	return n
}
