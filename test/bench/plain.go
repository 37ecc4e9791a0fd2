package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"
)

// The table is just under 2 MiB, the most that is published every second.
const (
	plainRows    = 30_000
	plainUpdates = 10 // in a transaction
	plainEvery   = 10 * time.Millisecond
	plainFor     = 30 * time.Second
)

func init() {
	suites["plain"] = func(ctx context.Context) error {
		return work((*trial).plainFreshness).on(ctx, kinds, shapes[0].exactly(plainRows))
	}
}

// plainFreshness times each commit until `current` leads to a generation in which DuckDB finds it.
func (t *trial) plainFreshness(ctx context.Context) error {
	copied, err := t.freshetOnce(ctx)
	if err != nil {
		return err
	}
	w, err := startWriter(ctx, t.db.URL, t.target())
	if err != nil {
		return err
	}
	finish := watchStates(ctx, func() (string, error) { return filepath.EvalSymlinks(t.published()) })
	committed, err := t.trickle(ctx)
	if err == nil {
		_, err = t.freshetOnce(ctx)
	}
	states := finish()
	if _, stopErr := w.stop(); err != nil || stopErr != nil {
		return errors.Join(err, stopErr)
	}
	var folders []string
	for _, s := range states {
		folders = append(folders, s.version)
	}
	var sums []int
	r, err := t.python(ctx, "python", "sums.py", folders...)
	if err == nil {
		err = json.Unmarshal([]byte(r.printed), &sums)
	}
	if err != nil {
		return err
	}
	fmt.Printf("\n## Plain Parquet of %.1f MiB: %s, %d updates a second\n\n", float64(copied.size)/mib, t.kind, plainUpdates*time.Second/plainEvery)
	return reportDelays(committed, states, func(transactions int) int {
		return slices.IndexFunc(sums, func(sum int) bool { return sum >= sums[0]+transactions*plainUpdates })
	})
}

// trickle returns when each of its transactions was committed.
func (t *trial) trickle(ctx context.Context) ([]time.Time, error) {
	rows, start, committed := newScatter(t.rows), time.Now(), make([]time.Time, plainFor/plainEvery)
	for i := range committed {
		time.Sleep(time.Until(start.Add(time.Duration(i+1) * plainEvery)))
		if _, err := t.db.ExecContext(ctx, fmt.Sprintf("UPDATE %s SET part_id = part_id + 1 WHERE id IN (%s)", table, t.keyList(rows, plainUpdates))); err != nil {
			return nil, err
		}
		committed[i] = time.Now()
	}
	return committed, nil
}
