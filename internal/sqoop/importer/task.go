package importer

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"sync"

	"golang.org/x/sync/errgroup"

	"freshet/internal/record"
	"freshet/internal/row"
	"freshet/internal/source"
	"freshet/internal/sqoop/database"
	"freshet/internal/sqoop/line"
	"freshet/internal/store"
	"freshet/sink/files"
)

// A Task is one split, with all that another process needs to write it, but the connection.
type Task struct {
	Split int            `json:"split"`
	Query string         `json:"query"`
	Read  []record.Field `json:"read"`
	Rules record.Rules   `json:"rules"`
	// Join is the token of the coordinator's snapshot, if it has one.
	Join string `json:"join,omitempty"`
	// Layout and Scratch, the address of a folder that readers do not see, are set by Files.Send.
	Layout  files.Layout `json:"layout,omitzero"`
	Scratch string       `json:"scratch,omitempty"`
	// Adaptation is what else a Sender wants done to the rows, in its own terms.
	Adaptation json.RawMessage `json:"adaptation,omitempty"`
}

// Done tells of a task that has succeeded.
type Done struct {
	Written
	Rows      int64   `json:"rows"`
	ZeroDates []int64 `json:"zero_dates"`
}

func (d *Done) add(other Done) {
	d.Rows, d.Bytes = d.Rows+other.Rows, d.Bytes+other.Bytes
	d.Notes.Merge(other.File, other.Notes)
	for i, n := range other.ZeroDates {
		d.ZeroDates[i] += n
	}
}

// write passes the task's rows to a writer, which it ends.
func (t Task) write(ctx context.Context, s database.Snapshot, w Writer) (d Done, err error) {
	defer w.Discard()
	converter, err := record.NewConverter(t.Read, t.Rules)
	if err != nil {
		return d, err
	}
	err = s.Read(ctx, t.Query, t.Read, func(b *row.Batch) error {
		converted, err := converter.Convert(b)
		if err != nil {
			return err
		}
		d.Rows += int64(b.Len())
		return w.Write(converted)
	})
	if err != nil {
		return d, err
	}
	d.ZeroDates = converter.ZeroDates
	d.Written, err = w.Close()
	return d, err
}

// RunTask writes a task's file in its scratch folder, under a name that no other attempt has, which Done.File gives.
// The rows pass through what adapt makes of the file's writer.
func RunTask(ctx context.Context, c line.Connection, t Task, adapt func(Task, Writer) (Writer, error)) (Done, error) {
	tree, scratch, err := store.OpenParent(ctx, t.Scratch)
	if err != nil {
		return Done{}, err
	}
	defer func() { _ = tree.Close() }()
	db, err := database.Open(ctx, c)
	if err != nil {
		return Done{}, err
	}
	defer db.Close()
	s, err := db.Snapshot(ctx, database.Want{Readers: 1, Query: t.Query, Join: t.Join})
	if err != nil {
		return Done{}, err
	}
	defer s.Close()
	name := fmt.Sprintf("split-%05d-%s", t.Split, source.NewID())
	desk, err := tree.Writer(ctx, path.Join(scratch, name+".desk"))
	if err != nil {
		return Done{}, err
	}
	w, err := newScratchFile(ctx, desk, path.Join(scratch, name), t.Layout)
	if err == nil {
		w, err = adapt(t, w)
	}
	if err != nil {
		return Done{}, err
	}
	return t.write(ctx, s, w)
}

// What a reader and its writer may hold.
const (
	defaultMemory  = 256 << 20
	rowWiseBytes   = 12 << 20
	columnarBytes  = 48 << 20
	compressorSize = 20 << 20
)

// readers returns how many splits may be under way within the memory.
func (j *job) readers(p plan) int {
	each := int64(rowWiseBytes)
	if j.o.Format == record.Parquet || j.o.Format == record.ORC || j.o.HCatalog.Table != "" || len(j.o.MergeKey) > 0 {
		each = columnarBytes
	} else if j.o.Compress {
		each += compressorSize
	}
	if p.small {
		return 1
	}
	return max(min(j.o.Mappers, len(p.splits), int(cmp.Or(j.o.Memory, defaultMemory)*3/4/each)), 1)
}

// copy runs the splits, all in one snapshot.
func (j *job) copy(ctx context.Context, p plan, d Destination) (Done, error) {
	want := database.Want{Readers: j.readers(p), Query: j.Where(), Loose: j.o.RelaxedIsolation}
	elsewhere := j.elsewhere(d)
	if elsewhere != nil {
		want.Readers = 1
	}
	r, err := j.newReconciler(ctx, p)
	if err != nil {
		return Done{}, err
	}
	s, err := j.db.Snapshot(ctx, want)
	if err != nil {
		return Done{}, err
	}
	defer s.Close()
	sharing := s.Sharing()
	run := func(ctx context.Context, t Task) (Done, error) {
		w, err := d.Create(ctx, t.Split)
		if err != nil {
			return Done{}, err
		}
		return t.write(ctx, s, w)
	}
	if elsewhere != nil {
		if run, sharing.Readers = elsewhere, j.o.Mappers; sharing.Token == "" && len(p.splits) > 1 {
			sharing.Caveat = "This database shares no snapshot among processes, so each split is read at a moment of its own."
		}
	}
	if sharing.Caveat != "" {
		j.c.Warn(splitLogger, "%s", sharing.Caveat)
	}
	total, err := j.runTasks(ctx, p, sharing, run)
	if err != nil {
		j.engine.Close() // or the tasks that are left would write again into the folder that is about to be removed
		return total, err
	}
	return total, r.reconcile(ctx, s, total.Rows)
}

func (j *job) runTasks(ctx context.Context, p plan, sharing database.Sharing, run func(context.Context, Task) (Done, error)) (Done, error) {
	var mu sync.Mutex
	total := Done{ZeroDates: make([]int64, len(j.Read))}
	tasks, taskCtx := errgroup.WithContext(ctx)
	tasks.SetLimit(sharing.Readers)
	for i := 0; i < len(p.splits) && taskCtx.Err() == nil; i++ {
		t := Task{Split: i, Query: j.Where(j.and(p.splits[i])...), Read: j.Read, Rules: j.Rules, Join: sharing.Token}
		j.c.Debug("db.DBRecordReader", "Executing query: %s", t.Query)
		tasks.Go(func() error {
			done, err := run(taskCtx, t)
			if err == nil {
				mu.Lock()
				defer mu.Unlock()
				total.add(done)
			}
			return err
		})
	}
	err := tasks.Wait()
	return total, cmp.Or(err, context.Cause(ctx))
}
