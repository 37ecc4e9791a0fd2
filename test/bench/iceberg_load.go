package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const (
	icebergRate = 10_000 // changes a second
	// catchUpLimit is how long the mirror gets to show the last change.
	catchUpLimit = 2 * time.Minute
)

// A changer commits transactions like those of the backlog, in as many goes as are asked for.
type changer struct {
	*trial
	oldRows *scatter
	lastID  int
	done    int // transactions
}

// commitAll starts a transaction at every interval, and returns when each was committed.
func (c *changer) commitAll(ctx context.Context, transactions int, interval time.Duration) ([]time.Time, error) {
	if (c.done+transactions)*(updates+deletes) > c.rows {
		return nil, errors.New("the table has too few rows for so many changes: raise -rows, or lower -changes or -iceberg-seconds")
	}
	path := c.path("inserts.tsv")
	if err := c.generate(ctx, c.lastID+1, c.lastID+transactions*inserts, path); err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	newRows, start, committed := bufio.NewScanner(file), time.Now(), make([]time.Time, transactions)
	for i := range committed {
		values, err := valuesList(newRows, inserts)
		if err != nil {
			return nil, err
		}
		time.Sleep(time.Until(start.Add(time.Duration(i) * interval)))
		err = c.commit(ctx,
			fmt.Sprintf("INSERT INTO %s VALUES %s", table, values),
			fmt.Sprintf("UPDATE %s SET part_id = part_id + 1 WHERE id IN (%s)", table, c.keyList(c.oldRows, updates)),
			fmt.Sprintf("DELETE FROM %s WHERE id IN (%s)", table, c.keyList(c.oldRows, deletes)))
		if err != nil {
			return nil, err
		}
		committed[i], c.lastID, c.done = time.Now(), c.lastID+inserts, c.done+1
	}
	return committed, nil
}

// icebergUnderLoad notes when each version appears during a stream of changes.
// It scans them afterwards, so that DuckDB does not take the cores from what is measured.
func (t *trial) icebergUnderLoad(ctx context.Context, c *changer) error {
	w, err := startWriter(ctx, "--format", "iceberg", t.db.URL, t.path("iceberg"))
	if err != nil {
		return err
	}
	finish := watchStates(ctx, func() (string, error) {
		hint, err := os.ReadFile(filepath.Join(t.icebergTable(), "metadata", "version-hint.text"))
		return string(hint), err
	})
	rows := t.rows + c.done*(inserts-deletes)
	committed, err := c.commitAll(ctx, *icebergSeconds*icebergRate/changesPerTransaction, time.Second*changesPerTransaction/icebergRate)
	if err == nil {
		err = t.awaitMirror(ctx)
	}
	states := finish()
	peak, stopErr := w.stop()
	if err = errors.Join(err, stopErr); err != nil {
		return err
	}
	fmt.Printf("\nThe writer that follows took %d MiB at its peak.\n", peak/mib)
	fresh, err := t.scanStates(ctx, states)
	if err != nil {
		return err
	}
	return reportLoad(committed, rows, states, fresh)
}

// awaitMirror returns when the running writer has published all that is committed.
func (t *trial) awaitMirror(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, catchUpLimit)
	defer cancel()
	_, err := t.mirrorOnce(ctx, "iceberg")
	return err
}

// scanStates fills in the states, and returns the table's first, which is a fresh copy.
func (t *trial) scanStates(ctx context.Context, states []state) (fresh state, err error) {
	t.logf("scanning %d versions", len(states))
	args, into := []string{"scan", t.icebergTable(), "1"}, []*state{&fresh}
	for i := range states {
		args, into = append(args, states[i].version), append(into, &states[i])
	}
	printed, err := t.icebergScript(ctx, args...)
	if err == nil {
		err = json.Unmarshal([]byte(printed), &into)
	}
	return fresh, err
}

// reportLoad takes the rows that the table had before the commits.
func reportLoad(committed []time.Time, rows int, states []state, fresh state) error {
	var ratios []float64
	for _, s := range states {
		ratios = append(ratios, s.Seconds/float64(s.Rows)/(fresh.Seconds/float64(fresh.Rows)))
	}
	slices.Sort(ratios)
	last := len(committed) - 1
	rate := float64(last*changesPerTransaction) / committed[last].Sub(committed[0]).Seconds()
	fmt.Printf("\nUnder %.0f scattered changes a second:\n\n", rate)
	fmt.Printf("- A DuckDB scan of each of %d versions, per row, against %.2f s for a fresh copy: median %.2f times as long, worst %.2f (goal: 1.5).\n",
		len(states), fresh.Seconds, ratios[len(ratios)/2], ratios[len(ratios)-1])
	return reportDelays(committed, states, func(transactions int) int {
		return slices.IndexFunc(states, func(s state) bool { return s.Rows >= rows+transactions*(inserts-deletes) })
	})
}
