package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"freshet/test/servers"
)

var tableCount = flag.Int("tables", 2000, "tables in the tables suite")

func init() { suites["tables"] = runTables }

const idleFor, busyFor = 30 * time.Second, 60 * time.Second

// runTables mirrors many small tables: copied, idle, and all busy.
func runTables(ctx context.Context) error {
	return work((*trial).manyTables).on(ctx, kinds, shapes[0].exactly(100))
}

func (t *trial) manyTables(ctx context.Context) error {
	fmt.Printf("\n## %d tables of %d rows: %s\n\n", *tableCount, t.rows, t.kind)
	create := "CREATE TABLE t%d (PRIMARY KEY (id)) AS SELECT * FROM " + table
	if t.kind.IsPostgres() {
		create = "CREATE TABLE t%d (LIKE " + table + " INCLUDING ALL); INSERT INTO t%[1]d TABLE " + table
	}
	if err := t.onEveryTable(ctx, create); err != nil {
		return err
	}
	copied, err := t.freshetOnce(ctx)
	if err != nil {
		return err
	}
	fmt.Printf("- First copy to local disk: %.1f s, %d MiB (goal: 30 s).\n", copied.wall.Seconds(), copied.peak/mib)
	if err := t.idle(ctx); err != nil {
		return err
	}
	return t.allBusy(ctx)
}

func (t *trial) onEveryTable(ctx context.Context, statement string) error {
	for i := 1; i < *tableCount; i++ {
		if _, err := t.db.ExecContext(ctx, fmt.Sprintf(statement, i)); err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) idle(ctx context.Context) error {
	w, err := startWriter(ctx, t.db.URL, t.target())
	if err != nil {
		return err
	}
	time.Sleep(idleFor / 3)
	began := time.Now()
	before, err1 := w.cpu()
	time.Sleep(idleFor)
	after, err2 := w.cpu()
	others := 0
	err3 := filepath.Walk(t.target(), func(path string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() && info.ModTime().After(began) && !strings.Contains(path, "/segments/") {
			others++
		}
		return nil // a segment may be collected meanwhile
	})
	_, err = w.stop()
	fmt.Printf("- Idle: %.2f%% of a core (goal: 1%%), and %d files written beside the heartbeat.\n", 100*(after-before)/idleFor.Seconds(), others)
	return errors.Join(err, err1, err2, err3)
}

// allBusy changes every table about once a second, with HDFS as the target.
func (t *trial) allBusy(ctx context.Context) error {
	cluster, err := servers.LaunchHDFS()
	if err != nil {
		return err
	}
	defer cluster.Close()
	namenode, err := newLink(cluster.Address, 0)
	if err != nil {
		return err
	}
	defer namenode.Close()
	target := "hdfs://" + namenode.Addr().String() + "/lake"
	copied, err := freshet(ctx, "run", "--once", t.db.URL, target)
	if err != nil {
		return err
	}
	fmt.Printf("- First copy to HDFS: %.1f s, %d calls to the namenode.\n", copied.wall.Seconds(), namenode.turns.Load())
	w, err := startWriter(ctx, t.db.URL, target)
	if err != nil {
		return err
	}
	var began time.Time
	for start := time.Now(); err == nil && time.Since(start) < busyFor*3/2; {
		if began.IsZero() && time.Since(start) > busyFor/2 {
			began = time.Now()
			namenode.turns.Store(0)
		}
		next := time.Now().Add(time.Second)
		err = t.onEveryTable(ctx, "UPDATE t%d SET part_id = part_id + 1 WHERE id = 1")
		time.Sleep(time.Until(next))
	}
	rate := float64(namenode.turns.Load()) / time.Since(began).Seconds()
	metrics, err1 := w.metrics()
	peak, err2 := w.stop()
	fmt.Printf("- All busy, on HDFS: %d MiB, %.0f calls a second to the namenode, and a lag of up to %.0f s.\n", peak/mib, rate, metrics["freshet_lag_seconds"])
	if err := errors.Join(err, err1, err2); err != nil {
		return err
	}
	if _, err = freshet(ctx, "run", "--once", t.db.URL, target); err == nil {
		_, err = freshet(ctx, "verify", t.db.URL, target)
	}
	return err
}
