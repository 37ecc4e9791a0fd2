package table

import (
	"bytes"
	"cmp"
	"context"
	"path"
	"slices"
	"time"

	"freshet/internal/store"
)

// FilePrefix and Extension start and end the name of every data file.
const (
	FilePrefix = "part"
	Extension  = ".parquet"
)

// Bounds are the least and the greatest key of some rows.
type Bounds struct {
	Min []byte `json:"min"`
	Max []byte `json:"max"`
}

// Widen makes b cover other too.
func (b *Bounds) Widen(other Bounds) {
	if b.Min == nil || bytes.Compare(other.Min, b.Min) < 0 {
		b.Min = bytes.Clone(other.Min)
	}
	if bytes.Compare(other.Max, b.Max) > 0 {
		b.Max = bytes.Clone(other.Max)
	}
}

// File describes a data file.
type File struct {
	// Dir is the generation folder that holds the file, where that is not the
	// generation that lists it.
	Dir string `json:"dir,omitempty"`
	// Name starts with the partition's folder, if the table has partitions.
	Name  string `json:"name"`
	Rows  int64  `json:"rows"`
	Bytes int64  `json:"bytes"`
	Bounds
	// Sorted reports that the rows are in order of their keys.
	Sorted bool `json:"sorted"`
	// Fresh marks a file of changed rows that compaction has yet to fold into the others.
	Fresh bool `json:"fresh,omitempty"`
	// Partition is the value of row.Schema.PartitionColumn, in a Vector's form; nil for NULL.
	Partition []byte `json:"partition"`
	// Columns is the Digest of the columns with which the file was written.
	Columns uint32 `json:"columns"`
	// Dead counts the rows, among Rows, that the generation's Deletes name, and
	// DeadSince is when the first of them died.
	Dead      int64     `json:"dead,omitempty"`
	DeadSince time.Time `json:"dead_since,omitzero"`
	// Marks are those rows, once they are loaded. They are replaced, never changed.
	Marks Marks `json:"-"`
}

// ID returns what tells a file from all others of its table, wherever it lies.
func (f File) ID() string { return path.Base(f.Name) }

// Weight measures the work of rewriting the file. Rows that compress to almost
// nothing still have to be handled.
func (f File) Weight() int64 { return max(f.Bytes, 8*f.Rows) }

// Path returns where one of the generation's files is.
func (g *Generation) Path(f File) string {
	return path.Join(g.Form.Storage.Root(g.Table.Name), cmp.Or(f.Dir, g.Dir), f.Name)
}

// RemoveExcept removes those of g's files that none of the others lists.
func (g *Generation) RemoveExcept(ctx context.Context, w store.Writer, others ...*Generation) error {
	listed := map[string]bool{}
	for _, other := range others {
		for _, f := range slices.Concat(other.Files, other.Deletes) {
			listed[f.ID()] = true
		}
	}
	for _, f := range slices.Concat(g.Files, g.Deletes) {
		if !listed[f.ID()] {
			if err := w.Remove(ctx, g.Path(f)); err != nil {
				return err
			}
		}
	}
	return nil
}

// Folders returns where readers find the generation: its folder, or each
// partition's if some lie in the folders of earlier generations.
func (g *Generation) Folders() []string {
	if !slices.ContainsFunc(g.Files, func(f File) bool { return f.Dir != "" }) {
		return []string{g.Folder()}
	}
	var folders []string
	for _, f := range g.Files {
		folders = append(folders, path.Dir(g.Path(f)))
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// Folder returns where the generation is.
func (g *Generation) Folder() string { return g.Path(File{}) }
