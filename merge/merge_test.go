package merge

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"freshet/internal/row"
	"freshet/internal/segment"
	"freshet/internal/table"
)

var (
	keyed    = row.Schema{Columns: columns, Key: []int{0}, Unique: true}
	multiset = row.Schema{Columns: columns}
)

func changes(op row.Op, records ...record) *row.Changes {
	b := row.NewBatch(columns)
	for _, r := range records {
		put(b, r)
	}
	return row.Uniform(op, b)
}

func sequence(from, to int64) []record {
	random := rand.New(rand.NewPCG(uint64(from), 0))
	var records []record
	for id := from; id < to; id++ {
		records = append(records, record{id: id, n: random.Int32(), body: fmt.Sprintf("%016x%016x", random.Uint64(), random.Uint64())})
	}
	return records
}

func TestOnlyFilesWithAChangedKeyAreRewritten(t *testing.T) {
	for _, sorted := range []bool{true, false} {
		r, records := newRig(t, keyed), sequence(0, 4000)
		r.engine.fileWeight = func(int64) int64 { return 40 << 10 }
		if !sorted {
			rand.New(rand.NewPCG(1, 2)).Shuffle(len(records), func(i, j int) { records[i], records[j] = records[j], records[i] })
		}
		for piece := range slices.Chunk(records, 1000) {
			r.load(piece)
		}
		records[1500].n++
		kept, err := r.merge(keyed, changes(row.Update, records[1500]))
		check(t, err)
		if r.expect(records); kept != 3 {
			t.Errorf("sorted %v: kept %d of 4 files, want 3", sorted, kept)
		}
	}
}

func TestLooseFilesEndSortedAndDisjoint(t *testing.T) {
	r, records := newRig(t, keyed), sequence(0, 4000)
	r.engine.fileWeight = func(int64) int64 { return 10 << 10 }
	slices.Reverse(records)
	for piece := range slices.Chunk(records, 1000) {
		r.load(piece)
	}
	_, err := r.merge(keyed, changes(row.Update, records[0], records[1000], records[2000]))
	check(t, err)
	if r.expect(records); len((&task{Engine: r.engine, Job: r.job(keyed), next: r.table}).newPass(keyed, rules{}, r.table.Files).newLayout().loose) > 0 {
		t.Error("some files are still loose")
	}
}

func TestABacklogSortsOnlyTheRowsThatItChanges(t *testing.T) {
	for _, schema := range []row.Schema{keyed, multiset} {
		for _, storage := range []table.Storage{table.Parquet, table.Iceberg} {
			r, records := newRig(t, schema), sequence(0, 8000)
			r.form.Storage, r.table.Form.Storage, r.engine.chunkBytes = storage, storage, 40<<10
			rand.New(rand.NewPCG(1, 2)).Shuffle(len(records), func(i, j int) { records[i], records[j] = records[j], records[i] })
			for piece := range slices.Chunk(records, 2000) {
				r.load(piece)
			}
			var batches []*row.Changes
			for _, from := range []int{6000, 4000, 2000, 0} {
				batches = append(batches, changes(row.Delete, records[from:from+200]...))
				records = slices.Delete(records, from, from+200)
			}
			_, err := r.merge(schema, batches...)
			check(t, err)
			r.expect(records)
			if left := slices.DeleteFunc(r.table.Files, func(f table.File) bool { return f.Sorted }); len(left) != 4 {
				t.Errorf("unique %v, %s: %d files are unsorted, want 4", schema.Unique, storage, len(left))
			}
		}
	}
}

func TestManyRunsMakePagesOfTheUsualSize(t *testing.T) {
	r, records := newRig(t, keyed), sequence(0, 150_000)
	r.engine.chunkBytes = 512 << 10
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(records), func(i, j int) { records[i], records[j] = records[j], records[i] })
	var batches []*row.Changes
	for piece := range slices.Chunk(records, 1000) {
		batches = append(batches, changes(row.Insert, piece...))
	}
	_, err := r.merge(keyed, batches...)
	check(t, err)
	check(t, r.table.Each(t.Context(), r.store, func(b *row.Batch) error {
		if b.Size() > 2*row.BatchBytes {
			t.Errorf("a page has %d bytes", b.Size())
		}
		return nil
	}))
}

func TestUntouchedRowGroupsSurviveACopy(t *testing.T) {
	r, records := newRig(t, keyed), sequence(0, 400_000)
	r.load(records)
	for _, i := range []int{200_000, 0, 399_999} {
		records[i].n++
		_, err := r.merge(keyed, changes(row.Update, records[i]))
		check(t, err)
	}
	r.expect(records)
}

func TestTrickledRowsMakeFewFiles(t *testing.T) {
	for _, schema := range []row.Schema{keyed, multiset} {
		r, records := newRig(t, schema), sequence(0, 100)
		for _, record := range records {
			_, err := r.merge(schema, changes(row.Insert, record))
			check(t, err)
		}
		if r.expect(records); len(r.table.Files) != 1 {
			t.Errorf("unique %v: got %d files, want 1", schema.Unique, len(r.table.Files))
		}
	}
}

func TestNewColumnsRewriteEveryFile(t *testing.T) {
	for _, schema := range []row.Schema{keyed, multiset} {
		r := newRig(t, schema)
		r.load([]record{{id: 1, n: 9}, {id: 2, n: 8, body: "b"}})
		added := row.Column{ID: 5, Name: "added", Type: row.Type{Kind: row.Text}, Backfill: []byte("old")}
		schema.Columns = []row.Column{columns[0], added, columns[3]}
		kept, err := r.merge(schema)
		check(t, err)
		if got, want := r.rows(), []string{"1|old||", "2|old|b|"}; !slices.Equal(got, want) || kept > 0 {
			t.Errorf("got %q and kept %d files, want %q and none", got, kept, want)
		}
	}
}

func TestOnlyChangedPartitionsAreRewritten(t *testing.T) {
	r, records := newRig(t, keyed), sequence(0, 1000)
	for i := range records {
		records[i].n = int32(2 * (i % 50))
	}
	r.load(records)
	r.form.PartitionBy = 3
	_, err := r.merge(keyed)
	check(t, err)
	records[7].n, records[8].n = 0, 51 // to an old partition, and to a new one
	kept, err := r.merge(keyed, changes(row.Update, records[7], records[8]))
	check(t, err)
	if r.expect(records); kept != 47 || len(r.table.Files) != 51 {
		t.Errorf("kept %d files and has %d, want 47 and 51", kept, len(r.table.Files))
	}
}

func TestIcebergUpkeepLevelsOff(t *testing.T) {
	r, records := newRig(t, keyed), sequence(0, 20_000)
	r.form.Storage, r.engine.fileWeight = table.Iceberg, func(int64) int64 { return 100 << 10 }
	for piece := range slices.Chunk(records, 2500) {
		r.load(piece)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for commit := range 300 {
		var updated []record
		for range 50 {
			i := random.IntN(len(records))
			records[i].n++
			updated = append(updated, records[i])
		}
		_, err := r.merge(keyed, changes(row.Update, updated...))
		check(t, err)
		dead := sum(r.table.Files, func(f table.File) int64 { return f.Dead })
		if len(r.table.Files) > 30 || len(r.table.Deletes) > 12 || dead > 7000 {
			t.Fatalf("commit %d left %d data files, %d delete files and %d dead rows", commit, len(r.table.Files), len(r.table.Deletes), dead)
		}
	}
	job := r.job(keyed)
	job.Purge = time.Now()
	var err error
	r.table, err = r.engine.Merge(t.Context(), job)
	check(t, err)
	if r.expect(records); sum(r.table.Files, func(f table.File) int64 { return f.Dead }) > 0 || len(r.table.Deletes) > 0 {
		t.Errorf("a purge left dead rows: %+v", r.table.Deletes)
	}
}

func TestAMarkedRowKeepsItsTime(t *testing.T) {
	r := newRig(t, keyed)
	r.form.OnDelete = table.Mark
	_, err := r.merge(keyed, changes(row.Insert, record{id: 1}))
	check(t, err)
	for _, at := range []int64{10, 30} {
		job := r.job(keyed)
		job.Changes = func(add func(*segment.Block) error) error {
			twice := changes(row.Delete, record{id: 1}, record{id: 1})
			return add(&segment.Block{Changes: twice, Transactions: []segment.Transaction{{Time: at}, {Start: 1, Time: at + 10}}})
		}
		r.table, err = r.engine.Merge(t.Context(), job)
		check(t, err)
	}
	var marks []int64
	check(t, r.table.Each(t.Context(), r.store, func(b *row.Batch) error {
		marks = append(marks, b.Vectors[len(columns)].Int64(0))
		return nil
	}))
	if !slices.Equal(marks, []int64{10}) {
		t.Errorf("the row is marked at %v, want 10", marks)
	}
}

func TestChangesThatDoNotFitAreRefused(t *testing.T) {
	partial, lostKey := row.NewBatch(columns), row.NewBatch(columns)
	put(partial, record{id: 7}, 3)
	put(lostKey, record{})
	lostKey.Vectors[0].Cells[0] = row.Lost
	for name, c := range map[string]struct {
		schema  row.Schema
		changes *row.Changes
		want    error
	}{
		"an unchanged cell of no row": {keyed, row.Uniform(row.Update, partial), ErrDiverged},
		"a delete of no row":          {multiset, changes(row.Delete, record{id: 7}), ErrDiverged},
		"a delete too many":           {multiset, changes(row.Delete, record{id: 1}, record{id: 1}), ErrDiverged},
		"a key with no value":         {keyed, row.Uniform(row.Insert, lostKey), row.ErrKeyLost},
	} {
		r := newRig(t, c.schema)
		r.load([]record{{id: 1}})
		if _, err := r.merge(c.schema, c.changes); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

// BenchmarkBacklog merges scattered updates and new rows into a sorted table.
func BenchmarkBacklog(b *testing.B) {
	r, records := newRig(b, keyed), sequence(0, 2_250_000)
	for piece := range slices.Chunk(records[:2_000_000], 250_000) {
		r.load(piece)
	}
	var batches []*row.Changes
	for piece := range slices.Chunk(records[2_000_000:], 5000) {
		updates := make([]record, len(piece))
		for i := range updates {
			updates[i] = records[rand.IntN(2_000_000)]
		}
		batches = append(batches, changes(row.Insert, piece...), changes(row.Update, updates...))
	}
	base := r.table
	for b.Loop() {
		r.table = base
		_, err := r.merge(keyed, batches...)
		check(b, err)
	}
}
