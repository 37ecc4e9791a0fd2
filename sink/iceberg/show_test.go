package iceberg

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/iceberg-go"

	"freshet/internal/fault"
	"freshet/internal/row"
	"freshet/internal/store"
)

func requireFault(t *testing.T, err error, want string) {
	t.Helper()
	if f := fault.Of(err); f == nil || !strings.Contains(f.Cause+"; "+f.Cure, want) {
		t.Fatalf("got %v, want a fault with %q", err, want)
	}
}

func TestShowingAgainCommitsNothing(t *testing.T) {
	r := newRig(t, inFolders)
	r.publish(2)
	check(t, r.show())
	r.restart()
	check(t, r.sink.Recover(t.Context(), r.m))
	if meta := r.metadata(); meta.version != 1 || fmt.Sprint(meta.schema(meta.SchemaID).IdentifierFieldIDs) != "[3]" {
		t.Errorf("version %d, with the schema %s", meta.version, meta.schema(meta.SchemaID))
	}
}

// An operation fails before or after it has taken effect, and then the same writer goes on, or another.
func TestFailureAtEveryStep(t *testing.T) {
	for _, restart := range []bool{false, true} {
		r := newRig(t, inFolders)
		for step, failed := int64(1), true; failed; step++ {
			r.sink.Retain = 0
			r.change(2)
			var calls atomic.Int64
			r.hook.Store(new(func(op, _ string, _ bool) error {
				if op != "Draft" && op != "Write" && calls.Add(1) == step {
					return errors.New("injected")
				}
				return nil
			}))
			_ = r.show() // some failures do not matter
			r.hook.Store(nil)
			if failed = calls.Load() >= step; restart {
				r.restart()
			}
			check(t, r.sink.Recover(t.Context(), r.m))
			r.requireShown()
			r.requireSnapshots(step)
			hint, err := os.ReadFile(filepath.Join(r.root, hintPath(r.m.Name)))
			if want := fmt.Sprint(r.metadata().version); string(hint) != want {
				t.Fatalf("after a failure at step %d the hint is %q, want %s: %v", step, hint, want, err)
			}
		}
	}
}

func TestFormerWriterCommitsNothing(t *testing.T) {
	r := newRig(t, inFolders)
	r.publish(2)
	r.change(2)
	former, stale := r.sink, *r.m
	r.restart()
	r.publish(2)
	if err := former.Show(t.Context(), &stale); !errors.Is(err, store.ErrFenced) {
		t.Errorf("Show gave %v", err)
	}
	r.requireShown()
}

// commitAsOther commits a snapshot that has our delete files and none of our data files, as a compaction leaves it.
func (r *rig) commitAsOther() {
	g, base := r.next(), r.metadata()
	g.Files = nil
	next := base.successor()
	_, err := r.sink.keeper(r.m.Name).newRevision(g, next).apply(r.t.Context())
	check(r.t, err)
	delete(next.head().Summary, generationKey)
	_, err = r.sink.Catalog.Commit(r.t.Context(), r.m.Name, base, next)
	check(r.t, err)
}

func TestDeletesStillApplyAfterAnotherEnginesCommit(t *testing.T) {
	r := newRig(t, inFolders)
	r.publish(5)
	r.publish(5)
	r.commitAsOther()
	r.publish(5)
	r.requireShown()
	head := r.metadata().head()
	for _, m := range r.contents(head).manifests {
		if m.MinSequenceNum() != head.Sequence {
			t.Errorf("%s has files of sequence number %d beside those of %d", m.FilePath(), m.MinSequenceNum(), head.Sequence)
		}
	}
	if !strings.Contains(r.log.String(), foreignCommit) {
		t.Errorf("the log says %q", &r.log)
	}
}

func TestLostFileAsksForACopy(t *testing.T) {
	r := newRig(t, inFolders)
	r.publish(2)
	r.commitAsOther()
	check(t, os.Remove(filepath.Join(r.root, paths(r.m.Published)[0])))
	requireFault(t, r.show(), "freshet resync")
	check(t, r.sink.Recover(t.Context(), r.m))
}

func TestLostMetadataIsWrittenAnew(t *testing.T) {
	for _, pattern := range []string{"*", "manifest-*", "snap-*", "v2.*", hintName} {
		r := newRig(t, inFolders)
		r.publish(5)
		r.publish(5)
		lost, err := filepath.Glob(filepath.Join(r.root, r.sink.Location(r.m), metadataDir, pattern))
		check(t, err)
		for _, file := range lost {
			check(t, os.Remove(file))
		}
		r.restart()
		r.sink.Retain = 0
		check(t, r.sink.Recover(t.Context(), r.m))
		r.requireShown()
		r.requireFiles([]string{hintPath(r.m.Name)})
	}
}

func TestMovedTableIsRefused(t *testing.T) {
	r := newRig(t, inFolders)
	r.publish(2)
	moved := filepath.Join(t.TempDir(), "moved")
	check(t, os.Rename(r.root, moved))
	r.root = moved
	r.open()
	requireFault(t, r.sink.Recover(t.Context(), r.m), "cannot move")
}

func TestManifestsStayFewAndBounded(t *testing.T) {
	r := newRig(t, inFolders)
	g := r.next()
	for range 2*maxEntries + 1 {
		g.Files = append(g.Files, r.write(g, g.Schema()))
	}
	check(t, r.sink.Assemble(t.Context(), r.m, g))
	r.sink.Retain = 0
	for range 70 {
		r.publish(2*maxEntries + 40)
	}
	r.requireTidy()
	manifests := r.contents(r.metadata().head()).manifests
	for _, m := range manifests {
		if len(m.files) > maxEntries || len(manifests) > 12 {
			t.Fatalf("%d manifests, one of %d files", len(manifests), len(m.files))
		}
	}
}

func TestAWideTablesManifestsHoldFewerFiles(t *testing.T) {
	r := newRig(t, inFolders)
	g := r.next()
	for id := 10; len(g.Table.Schema.Columns) < maxMetrics/10; id++ {
		g.Table.Schema.Columns = append(g.Table.Schema.Columns, row.Column{ID: id, Name: fmt.Sprint("c", id), Type: row.Type{Kind: row.Int32}})
	}
	for range 10 {
		g.Files = append(g.Files, r.write(g, g.Schema()))
	}
	r.publishWithFile(g)
	if manifests := r.contents(r.metadata().head()).manifests; len(manifests) != 2 {
		t.Errorf("11 files are in %d manifests", len(manifests))
	}
}

func TestPartitionValues(t *testing.T) {
	for _, c := range []struct {
		kind row.Kind
		unit row.Unit
		day  int32
		want any
	}{
		{row.Date, row.Month, -31, int32(-1)},
		{row.Instant, row.Month, 365 + 31, int32(13)},
		{row.Date, row.Day, math.MaxInt32, iceberg.Date(math.MaxInt32)},
		{row.Timestamp, row.Day, math.MaxInt32, iceberg.Date(106751991)},
		{row.Timestamp, row.Day, -math.MaxInt32, iceberg.Date(-106751992)},
	} {
		var v row.Vector
		v.Append32(uint32(c.day))
		schema := row.Schema{Columns: []row.Column{{Type: row.Type{Kind: c.kind}}}, Partition: &row.Partitioning{Unit: c.unit}}
		if got := partitionValue(schema, v.Data); got != c.want {
			t.Errorf("%+v gives %v", c, got)
		}
	}
}

func BenchmarkCommit(b *testing.B) {
	r := newRig(b, inFolders)
	for b.Loop() {
		b.StopTimer()
		r.change(20)
		b.StartTimer()
		check(b, r.show())
	}
}
