// Package merge applies changes to a table's files, by key, in bounded memory.
//
// Changes are gathered into chunks. Each chunk is sorted by key and collapsed
// to the last version of each, which makes a run; all runs but the last are
// spilled. The table's sorted files divide the keys into zones, and each zone
// that a run touches is zipped with the runs into new files. A file that is not
// sorted, as a copy may leave it, is loose: its changed rows are sifted out, until
// a small merge finds that most loose files are due, and sorts them into the zones.
//
// Where a key does not say which file holds its row, as with partitions, or
// where files are not to be rewritten, as in Iceberg, old rows are first found
// and marked, and only the new ones go on as changes.
package merge

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"freshet/internal/row"
	"freshet/internal/segment"
	"freshet/internal/store"
	"freshet/internal/table"
)

// ErrDiverged means that the changes do not fit the stored rows, so that only the source can tell what is right.
var ErrDiverged = errors.New("a change refers to a row that the mirror does not have")

// Engine runs merges within one budget of memory. It is safe for concurrent use.
type Engine struct {
	store   store.Writer
	scratch string
	name    func() string

	chunkBytes int   // of changes sorted at once
	blockBytes int   // of a run's blocks: small, because a zip holds one of every run
	zipBytes   int64 // of run blocks open in one zip
	fileWeight func(tableBytes int64) int64
	workers    *semaphore.Weighted
	tasks      int // of one merge at once, with those that only wait for the store
	// Large merges take turns, and small ones have a lane of their own so that
	// a quiet table stays fresh beside a busy one.
	large, small *semaphore.Weighted
}

const (
	smallMerge  = 2 << 20
	smallMerges = 4
	workerBytes = 40 << 20
)

// NewEngine returns an engine that uses about memory bytes, and spills to the
// folder scratch. name returns a new name for each file.
func NewEngine(w store.Writer, scratch string, name func() string, memory int64) *Engine {
	workers := max(min(int64(runtime.GOMAXPROCS(0)), memory/workerBytes), 2)
	return &Engine{
		store: w, scratch: scratch, name: name,
		chunkBytes: int(min(memory/8, 512<<20)),
		blockBytes: 256 << 10,
		zipBytes:   memory / 4 / workers,
		fileWeight: table.FileWeight,
		workers:    semaphore.NewWeighted(workers),
		tasks:      2 * int(workers),
		large:      semaphore.NewWeighted(1),
		small:      semaphore.NewWeighted(smallMerges),
	}
}

// Changes calls add with each batch of a table's changes, in log order.
type Changes func(add func(*segment.Block) error) error

// Job is one merge. Nothing that it is given is changed.
type Job struct {
	// Base is the table before the changes.
	Base *table.Generation
	// Next has the folder for new files, and the definition and form that the table gets.
	Next table.Generation
	// Changes, if not nil, are in the columns of Next.Table, and about Bytes large.
	Changes Changes
	Bytes   int64
	// Replay is set if Base may already hold some of them.
	Replay bool
	// Purge has every file rewritten that had a dead row before that time.
	Purge time.Time
	// Sorting is set if a Sort sees to the files of an Iceberg table's copy, which compaction then leaves alone.
	Sorting bool
}

// task is a job under way. next gathers its result.
type task struct {
	*Engine
	Job
	next   *table.Generation
	schema row.Schema // of next's files
	folder string     // for new files, if not next's
	// partitionWidened is set if the base's files state their partitions in a narrower type.
	partitionWidened bool

	lane *semaphore.Weighted
	// enlarge moves the task to the lane of large merges, before it takes their memory.
	enlarge func() error

	mu      sync.Mutex
	written []table.File
}

// Merge returns the table after the job's changes.
func (e *Engine) Merge(ctx context.Context, job Job) (*table.Generation, error) {
	return e.run(ctx, job, func(t *task) error { return t.apply(ctx, t.rules(), t.translated) })
}

func (e *Engine) run(ctx context.Context, job Job, work func(*task) error) (_ *table.Generation, err error) {
	t := &task{Engine: e, Job: job, next: new(job.Next), schema: job.Next.Schema()}
	defer t.leave()
	if was := job.Base.Schema(); was.Partition != nil && t.schema.Partition != nil {
		t.partitionWidened = was.PartitionColumn().Type != t.schema.PartitionColumn().Type
	}
	if t.enlarge = sync.OnceValue(func() error { return t.enter(ctx, e.large) }); job.Bytes > smallMerge/2 {
		err = t.enlarge()
	} else {
		err = t.enter(ctx, e.small)
	}
	if err != nil {
		return nil, err
	}
	if t.Base, err = job.Base.WithMarks(ctx, e.store); err != nil {
		return nil, err
	}
	t.next.Lost, t.next.Position = job.Base.Lost, max(job.Base.Position, job.Next.Position)
	t.next.Files, t.next.Deletes = t.adopt(t.Base.Files), t.adopt(t.Base.Deletes)
	if err := work(t); err != nil {
		return nil, err
	}
	// Compaction may have replaced files that were only just written.
	written := table.Generation{Dir: t.next.Dir, Table: t.next.Table, Form: t.next.Form, Files: t.written}
	return t.next, written.RemoveExcept(ctx, e.store, t.next)
}

// enter waits for a place in a lane. Until then it keeps the one that the task
// had, or any number of tasks could wait with their first rows in memory.
func (t *task) enter(ctx context.Context, lane *semaphore.Weighted) error {
	if err := lane.Acquire(ctx, 1); err != nil {
		return err
	}
	t.leave()
	t.lane = lane
	return nil
}

func (t *task) leave() {
	if t.lane != nil {
		t.lane.Release(1)
		t.lane = nil
	}
}

// adopt returns files of the base as the next generation lists them.
func (t *task) adopt(files []table.File) []table.File {
	files = slices.DeleteFunc(slices.Clone(files), func(f table.File) bool { return f.Rows == 0 })
	for i, f := range files {
		if files[i].Dir = cmp.Or(f.Dir, t.Base.Dir); files[i].Dir == t.next.Dir {
			files[i].Dir = ""
		}
	}
	return files
}

// reorders reports that the base is divided into other partitions than the table is to be.
func (t *task) reorders() bool {
	return t.Base.Form.PartitionBy != t.next.Form.PartitionBy || t.Base.Form.Unit != t.next.Form.Unit || t.partitionWidened
}

// stream calls add with each batch of changes in the stored columns.
type stream func(add func(*row.Changes) error) error

// apply applies changes to t.next.
func (t *task) apply(ctx context.Context, r rules, changes stream) (err error) {
	if t.schema.Partition != nil || t.reorders() || t.next.Form.Storage == table.Iceberg {
		return t.applyByMarking(ctx, r, changes)
	}
	t.next.Files, err = t.newPass(t.schema, r, t.next.Files).rewrite(ctx, changes)
	return err
}

// output returns where new files go.
func (t *task) output(schema row.Schema, weight int64) table.Output {
	return table.Output{Store: t.store, Folder: cmp.Or(t.folder, t.next.Folder()), Schema: schema, Hive: t.next.Form.Hive, Name: t.name, Weight: weight}
}
