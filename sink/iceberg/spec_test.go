package iceberg

import (
	"slices"
	"testing"

	"freshet/internal/row"
	"freshet/internal/table"
	"freshet/sink/folder"
)

// publishWithFile publishes g with one more file.
func (r *rig) publishWithFile(g *table.Generation) {
	r.t.Helper()
	g.Files = append(g.Files, r.write(g, g.Schema()))
	check(r.t, r.sink.Assemble(r.t.Context(), r.m, g))
	check(r.t, r.show())
	r.requireShown()
}

// copyPartitioned publishes a new copy, divided by its column d, whose field IDs start after base.
func (r *rig) copyPartitioned(base int, unit row.Unit) {
	r.t.Helper()
	g := r.next()
	g.Table.Schema.Columns = []row.Column{{ID: 1, Name: "id", Type: row.Type{Kind: row.Int64}}, {ID: 2, Name: "d", Type: row.Type{Kind: row.Date}}}
	g.Dir, g.Form.PartitionBy, g.Form.Unit, g.Form.FieldBase, g.Files = r.sink.Stamp(folder.Prefix), 2, unit, base, nil
	r.publishWithFile(g)
}

func (r *rig) requirePartitionNames(want ...string) {
	r.t.Helper()
	var got []string
	for _, spec := range r.metadata().Specs {
		got = append(got, spec.Field(0).Name)
	}
	if !slices.Equal(got, want) {
		r.t.Errorf("the specs' fields are %q, want %q", got, want)
	}
}

func TestFormerPartitionFieldsClashWithNothing(t *testing.T) {
	plain := newRig(t, inFolders)
	rest, _ := restRig(t, nil)
	for _, r := range []*rig{plain, rest} {
		for i, unit := range []row.Unit{row.Day, row.Day, row.Whole, row.Whole} {
			r.copyPartitioned(10*i, unit)
		}
	}
	plain.requirePartitionNames("d_day", "d_day_1001", "d_1002", "d")
	rest.requirePartitionNames("d_day", "d_day_1001", "d_value", "d_value_1003")
	plain.sink.Retain = 0
	check(t, plain.show())
	plain.requirePartitionNames("d")
}

func TestAnotherColumnTakesThePartitionsName(t *testing.T) {
	r := newRig(t, inFolders)
	r.copyPartitioned(0, row.Whole)
	g := r.next()
	g.Table.Schema.Columns = append(slices.Clone(g.Table.Schema.Columns), row.Column{ID: 3, Name: "d", Type: row.Type{Kind: row.Int32}})
	g.Table.Schema.Columns[1].Name = "former"
	r.publishWithFile(g)
	r.requirePartitionNames("d_1000")
	for _, m := range r.contents(r.metadata().head()).manifests {
		entries, err := r.sink.keeper(r.m.Name).readEntries(t.Context(), m.ManifestFile)
		check(t, err)
		for _, e := range entries {
			if e.DataFile().Partition()[1000] == nil {
				t.Errorf("%s has lost its partition", e.DataFile().FilePath())
			}
		}
	}
}
