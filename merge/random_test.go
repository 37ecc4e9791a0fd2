package merge

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"freshet/internal/row"
	"freshet/internal/table"
)

var (
	schemas = []row.Schema{keyed, {Columns: columns, Key: []int{1, 0}, Unique: true}, multiset, {Columns: columns, Key: []int{2}}}
	modes   = []table.Form{{}, {OnDelete: table.Mark}, {OnDelete: table.Ignore}, {Mode: table.Append}, {Mode: table.History}}
)

// trial is a model and its mirror, under random settings.
type trial struct {
	*model
	*rig
}

func eachTrial(t *testing.T, seeds uint64, test func(trial)) {
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			m := &model{Rand: rand.New(rand.NewPCG(seed, 0)), schema: schemas[seed%4]}
			r := newRig(t, m.schema)
			r.form, m.space = modes[seed/4%5], []int64{6, 100, 5000}[m.IntN(3)]
			r.form.PartitionBy, r.form.Storage = []int{0, 0, 2, 3}[m.IntN(4)], []table.Storage{table.Parquet, table.Iceberg}[m.IntN(2)]
			m.whole = r.form.Mode == table.Append
			weight := int64(2000 << m.IntN(7))
			r.engine.fileWeight = func(int64) int64 { return weight }
			r.engine.chunkBytes, r.engine.blockBytes, r.engine.zipBytes = 8000<<m.IntN(6), 200<<m.IntN(6), 1000<<m.IntN(8)
			t.Logf("%+v, key %v, unique %v", r.form, m.schema.Key, m.schema.Unique)

			for range m.IntN(400) {
				m.change(row.NewChanges(columns), true)
			}
			m.history = nil
			for _, x := range m.records {
				m.note(x, table.Copied)
			}
			tr := trial{m, r}
			tr.copy(nil)
			test(tr)
			if left, _ := r.store.List(t.Context(), "desk/spill"); len(left) > 0 {
				t.Errorf("%d spilled runs were left", len(left))
			}
		})
	}
}

// copy gives the mirror a new copy of the model's records.
func (tr trial) copy(old *table.Generation) {
	if tr.IntN(2) == 0 {
		slices.SortFunc(tr.records, func(a, b record) int { return cmp.Compare(a.id, b.id) })
	}
	tr.table = &table.Generation{Dir: "gen", Table: tr.table.Table, Form: tr.form.Plain()}
	for piece := range slices.Chunk(tr.records, 1+tr.IntN(100)+len(tr.records)/10) {
		tr.load(piece)
	}
	if tr.form.Keeps() {
		var err error
		tr.table, err = tr.engine.Rebase(tr.t.Context(), tr.job(tr.schema), old)
		check(tr.t, err)
	}
}

func (tr trial) batches() []*row.Changes {
	batches, insertsOnly := make([]*row.Changes, 1+tr.IntN(3)*tr.IntN(10)), tr.IntN(4) == 0
	for i := range batches {
		batches[i] = row.NewChanges(columns)
		for range 1 + tr.IntN(2)*tr.IntN(40) {
			tr.change(batches[i], insertsOnly)
		}
	}
	return batches
}

// inOrder returns a history's rows in order of position, without it.
func inOrder(rows []string) []string {
	cut := func(line string) int { return strings.LastIndexByte(line[:len(line)-1], '|') + 1 }
	slices.SortFunc(rows, func(a, b string) int {
		return cmp.Or(len(a[cut(a):])-len(b[cut(b):]), strings.Compare(a[cut(a):], b[cut(b):]))
	})
	for i, line := range rows {
		rows[i] = line[:cut(line)]
	}
	return rows
}

func (tr trial) compare(rows []string) {
	tr.t.Helper()
	if tr.form.Mode == table.History {
		rows = inOrder(rows)
		if logged := slices.IndexFunc(tr.history, func(h string) bool { return !strings.Contains(h, table.Copied) }); logged >= 0 && len(rows) == len(tr.history) && !slices.Equal(rows[logged:], tr.history[logged:]) {
			tr.t.Fatal("the positions are not in the order of the changes")
		}
	}
	equal(tr.t, rows, tr.want(tr.form))
}

// Settings never change the answer: whatever the sizes of chunks, blocks and
// files, and however the files lie, the table ends equal to a simple model.
func TestRandomChangesEndEqual(t *testing.T) {
	eachTrial(t, 240, func(tr trial) {
		for range 5 {
			_, err := tr.merge(tr.schema, tr.batches()...)
			check(tr.t, err)
			tr.compare(tr.rows())
		}
	})
}

func TestASortBesideTheMergesLosesNoChange(t *testing.T) {
	eachTrial(t, 100, func(tr trial) {
		tr.form.Storage = table.Iceberg
		merge := func() {
			job := tr.job(tr.schema, tr.batches()...)
			job.Sorting = true
			var err error
			tr.table, err = tr.engine.Merge(tr.t.Context(), job)
			check(tr.t, err)
		}
		merge()
		sorted, err := tr.engine.Sort(tr.t.Context(), tr.table)
		check(tr.t, err)
		for range tr.IntN(4) {
			merge()
		}
		tr.table, err = tr.engine.Adopt(tr.t.Context(), tr.job(tr.schema), sorted)
		check(tr.t, err)
		if tr.compare(tr.rows()); slices.ContainsFunc(tr.table.Files, unsorted) {
			tr.t.Error("a file is still unsorted")
		}
		check(tr.t, tr.store.Remove(tr.t.Context(), sorted.Folder))
		merge()
		tr.compare(tr.rows())
	})
}

func TestLayersOverABaseEqualAMerge(t *testing.T) {
	eachTrial(t, 100, func(tr trial) {
		schema := tr.form.Stored(tr.schema)
		identity := func(line string) (key string) {
			for _, c := range schema.Identity() {
				key += strings.Split(line, "|")[c] + "|"
			}
			return key
		}
		seen := map[string][]string{}
		for _, line := range tr.rows() {
			seen[identity(line)] = append(seen[identity(line)], line)
		}
		var layers []*table.Generation
		for range 3 {
			layer, err := tr.engine.Overlay(tr.t.Context(), tr.job(tr.schema, tr.batches()...), layers)
			check(tr.t, err)
			layers = append(layers, layer)
			layered := append(slices.Clone(schema.Columns), table.Removed)
			for _, f := range layer.Files {
				check(tr.t, layer.Scan(tr.t.Context(), tr.store, f, layered, nil, func(b *row.Batch) error {
					for i, line := range lines(b, schema.Columns) {
						key, removed := identity(line), b.Vectors[len(schema.Columns)].Data[i] == 1
						if schema.Unique || removed {
							seen[key] = seen[key][min(len(seen[key]), 1):]
						}
						if !removed {
							seen[key] = append(seen[key], line)
						}
					}
					return nil
				}))
			}
			tr.compare(slices.Concat(slices.Collect(maps.Values(seen))...))
		}
	})
}

func TestANewCopyLosesNothingThatWasKept(t *testing.T) {
	eachTrial(t, 100, func(tr trial) {
		_, err := tr.merge(tr.schema, tr.batches()...)
		check(tr.t, err)
		before := tr.rows()
		// Unseen by the log, some rows go and one comes.
		for _, x := range tr.records[:len(tr.records)/3] {
			tr.leave(x)
		}
		tr.records = append(tr.records[len(tr.records)/3:], record{id: 1 << 40, tag: "new"})
		tr.arrive(tr.records[len(tr.records)-1], table.Copied)
		tr.copy(tr.table)
		if tr.schema.Unique || tr.form.Mode == table.History || tr.form.OnDelete == table.Mark {
			rows := tr.rows()
			if tr.form.Mode == table.History {
				rows = inOrder(rows)
			}
			equal(tr.t, rows, tr.want(tr.form))
			return
		}
		// Without a key, a kept row cannot be told from an equal one that the source has.
		after := tr.rows()
		for _, line := range before {
			if i, found := slices.BinarySearch(after, line); found {
				after = slices.Delete(after, i, i+1)
			} else if tr.form.Keeps() {
				tr.t.Fatalf("%s was lost", line)
			}
		}
	})
}
