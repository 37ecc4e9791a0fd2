package hive

import (
	"context"
	"maps"
	"path"
	"slices"

	hms "github.com/beltran/gohive/hive_metastore"

	"freshet/internal/row"
	"freshet/internal/source"
	"freshet/internal/table"
)

// CutsName returns the name of the table that holds a table's cuts.
func (n Name) CutsName() Name { return Name{n.Database, n.Table + "_cuts"} }

// Cuts is the external table that has a partition for each cut of a mirror.
type Cuts struct {
	Owner
	Name Name
}

// Show gives the table just these cuts, oldest first. A partition is whole from
// the moment that it is added. Repeating it is harmless. comments may be nil.
func (c *Cuts) Show(ctx context.Context, cuts []table.Cut, comments *source.Comments) error {
	s, err := shapeOf(allColumns(cuts), comments)
	if err != nil {
		return err
	}
	key := "cut"
	for slices.ContainsFunc(s.columns, func(c column) bool { return c.name == key }) {
		key += "_"
	}
	s.key = []column{{name: key, typ: row.Type{Kind: row.Text}}}
	want := c.define(c.Name, s, c.emptyFolder())
	partitions := map[string]folder{}
	for _, cut := range cuts {
		if cut.Hive { // or its files are not in the forms that Hive reads
			partitions[cut.Name] = folder{location: c.location(path.Join(table.CutsDir(c.Source), cut.Name)), files: cut.Files, rows: cut.Rows, bytes: cut.Bytes}
		}
	}
	found, err := c.find(ctx, c.Name)
	if err != nil {
		return err
	}
	if found == nil || !sameFields(found.PartitionKeys, want.PartitionKeys) {
		return (&Mirror{Owner: c.Owner, Name: c.Name}).replace(ctx, want, found, partitions)
	}
	added, reshaped, gone := maps.Clone(partitions), map[string]folder{}, []string{}
	err = c.Client.EachPartition(ctx, c.Name, func(p *hms.Partition) {
		name := p.Values[0]
		if f, stays := partitions[name]; !stays {
			gone = append(gone, name)
		} else if delete(added, name); !sameFields(p.Sd.Cols, want.Sd.Cols) {
			reshaped[name] = f
		}
	})
	if err != nil {
		return err
	}
	if err := c.Client.dropPartitions(ctx, found, gone); err != nil {
		return err
	}
	if err := c.put(ctx, want, found); err != nil {
		return err
	}
	if err := c.Client.alterPartitions(ctx, want, reshaped); err != nil {
		return err
	}
	return c.Client.addPartitions(ctx, want, added)
}

// allColumns returns the newest cut's columns, and then those that only older ones have.
func allColumns(cuts []table.Cut) (columns []row.Column) {
	named := map[string]bool{}
	for _, cut := range slices.Backward(cuts) {
		newer := maps.Clone(named)
		for _, c := range cut.Columns {
			if name := ColumnName(c.Name); !newer[name] {
				columns, named[name] = append(columns, c), true
			}
		}
	}
	return columns
}
