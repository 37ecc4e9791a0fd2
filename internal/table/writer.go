package table

import (
	"bytes"
	"context"
	"encoding/json"
	"path"

	"freshet/internal/parquet"
	"freshet/internal/row"
	"freshet/internal/store"
)

const (
	// A merge rewrites whole row groups, so they are small, except where that
	// would leave each of many columns too little to compress.
	minGroupBytes       = 4 << 20
	maxGroupBytes       = 12 << 20
	groupBytesPerColumn = 40 << 10
	maxGroupRows        = 1 << 19
)

// FileWeight returns how large a table's files should be. Small files make a
// change cheap, and few files make a generation cheap.
func FileWeight(tableBytes int64) int64 { return min(max(tableBytes/128, 16<<20), 512<<20) }

// Output says where a Writer puts its files.
type Output struct {
	Store  store.Writer
	Folder string
	Schema row.Schema
	// Name returns a new name, without the extension.
	Name func() string
	// Hive asks for the forms of values that Hive reads.
	Hive bool
	// Weight is the File.Weight after which a new file begins.
	Weight int64
}

// Writer writes rows to as many data files as they need, and notes their keys.
type Writer struct {
	out              Output
	keyer            *row.Keyer
	keys, partitions row.Vector
	files            []File

	draft     store.Draft
	parquet   *parquet.Writer
	file      File
	groups    []Group
	groupRows int
	lastKey   []byte
}

// NewWriter returns a writer, which takes no memory until it gets rows.
func NewWriter(out Output) *Writer { return &Writer{out: out, keyer: row.NewKeyer(out.Schema)} }

// Write adds rows. Each stretch of one partition gets files of its own.
func (w *Writer) Write(ctx context.Context, b *row.Batch) error {
	if b.Len() == 0 {
		return nil
	}
	if w.out.Schema.Partition == nil {
		return w.write(ctx, b, nil)
	}
	partitions := w.out.Schema.Partitions(b, &w.partitions)
	value := func(i int) []byte {
		if partitions.Cells[i] != row.Value {
			return nil
		}
		return append([]byte{}, partitions.Bytes(i)...)
	}
	for from, to := 0, 1; from < b.Len(); from, to = to, to+1 {
		partition, piece := value(from), b
		for to < b.Len() && (partitions.Cells[to] == row.Value) == (partition != nil) && bytes.Equal(partitions.Bytes(to), partitions.Bytes(from)) {
			to++
		}
		if to-from < b.Len() {
			piece = row.NewBatch(w.out.Schema.Columns)
			piece.AppendRange(b, from, to)
		}
		if err := w.write(ctx, piece, partition); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) write(ctx context.Context, b *row.Batch, partition []byte) error {
	if err := w.open(ctx, partition); err != nil {
		return err
	}
	w.keyer.Keys(&w.keys, b)
	w.note(Page{Bounds: w.bound(), Rows: b.Len()})
	if err := w.parquet.Write(b); err != nil {
		return err
	}
	if w.parquet.Buffered() < w.groupBytes() && w.groupRows < maxGroupRows {
		return nil
	}
	return w.Flush(ctx)
}

// Copyable reports that a row group of f can stand as it is in a new file, and is large enough to.
func (w *Writer) Copyable(f File, r *Reader, group int) bool {
	large := r.GroupSize(group) >= int64(w.groupBytes()/2) || r.Rows(group) >= maxGroupRows/2
	return large && f.Dead == 0 && f.Columns == Digest(w.out.Schema.Columns, w.out.Hive)
}

// Copy adds a row group of a sorted file without decoding it.
func (w *Writer) Copy(ctx context.Context, f File, r *Reader, group int) error {
	if err := w.Flush(ctx); err != nil {
		return err
	}
	if err := w.open(ctx, f.Partition); err != nil {
		return err
	}
	bounds := r.Index[group].Bounds
	w.file.Sorted = w.file.Sorted && bytes.Compare(w.lastKey, bounds.Min) <= 0
	w.lastKey = append(w.lastKey[:0], bounds.Max...)
	for _, p := range r.Index[group].Pages {
		w.note(p)
	}
	if err := w.parquet.CopyGroup(r.File, group); err != nil {
		return err
	}
	return w.Flush(ctx)
}

// Close returns the files, in the order of their rows. There are none if there were no rows.
func (w *Writer) Close(ctx context.Context) ([]File, error) {
	if w.draft != nil {
		if err := w.place(ctx); err != nil {
			return nil, err
		}
	}
	return w.files, nil
}

// Discard abandons the file that is open, if any.
func (w *Writer) Discard() {
	if w.draft != nil {
		w.draft.Discard()
	}
}

// WriteEmpty writes a file with no rows, which shows readers an empty table's columns.
func WriteEmpty(ctx context.Context, out Output) ([]File, error) {
	w := NewWriter(out)
	defer w.Discard()
	if err := w.open(ctx, nil); err != nil {
		return nil, err
	}
	return w.Close(ctx)
}

func (w *Writer) groupBytes() int {
	return min(max(len(w.out.Schema.Columns)*groupBytesPerColumn, minGroupBytes), maxGroupBytes)
}

// open makes sure that a file of the partition is open.
func (w *Writer) open(ctx context.Context, partition []byte) error {
	if w.draft != nil {
		if bytes.Equal(partition, w.file.Partition) && (partition == nil) == (w.file.Partition == nil) {
			return nil
		}
		if err := w.place(ctx); err != nil {
			return err
		}
	}
	draft, err := w.out.Store.Draft(ctx)
	if err != nil {
		return err
	}
	w.draft, w.parquet = draft, parquet.NewWriter(draft, w.out.Schema.Columns, parquet.Options{Hive: w.out.Hive})
	w.file, w.groups, w.lastKey = File{Sorted: true, Partition: partition, Columns: Digest(w.out.Schema.Columns, w.out.Hive)}, nil, w.lastKey[:0]
	return nil
}

// bound returns the bounds of w.keys, and notes whether the file is still sorted.
func (w *Writer) bound() Bounds {
	n, last := w.keys.Len(), w.lastKey
	for i := 0; i < n && w.file.Sorted; i++ {
		key := w.keys.Bytes(i)
		w.file.Sorted, last = bytes.Compare(last, key) <= 0, key
	}
	w.lastKey = append(w.lastKey[:0], last...)
	if w.file.Sorted {
		return Bounds{Min: w.keys.Bytes(0), Max: last}
	}
	bounds := Bounds{Min: w.keys.Bytes(0), Max: w.keys.Bytes(0)}
	for i := range n {
		if key := w.keys.Bytes(i); bytes.Compare(key, bounds.Min) < 0 {
			bounds.Min = key
		} else if bytes.Compare(key, bounds.Max) > 0 {
			bounds.Max = key
		}
	}
	return bounds
}

func (w *Writer) note(p Page) {
	if w.groupRows == 0 {
		w.groups = append(w.groups, Group{})
	}
	g := &w.groups[len(w.groups)-1]
	g.Pages = append(g.Pages, Page{Bounds{bytes.Clone(p.Min), bytes.Clone(p.Max)}, p.Rows})
	g.Widen(p.Bounds)
	w.file.Widen(p.Bounds)
	w.groupRows += p.Rows
	w.file.Rows += int64(p.Rows)
}

// Flush ends the open row group, which frees its memory.
func (w *Writer) Flush(ctx context.Context) error {
	if w.groupRows == 0 {
		return nil
	}
	w.groupRows = 0
	if err := w.parquet.Flush(); err != nil {
		return err
	}
	if w.file.Bytes = w.parquet.Size(); w.file.Weight() < w.out.Weight {
		return nil
	}
	return w.place(ctx)
}

func (w *Writer) place(ctx context.Context) error {
	index, err := json.Marshal(w.groups)
	if err != nil {
		return err
	}
	if err := w.parquet.Close(map[string]string{indexKey: string(index)}); err != nil {
		return err
	}
	w.file.Name, w.file.Bytes = w.out.Name()+Extension, w.parquet.Size()
	if s := w.out.Schema; s.Partition != nil {
		folder := PartitionFolder(s.PartitionColumn(), s.Partition.Unit, w.file.Partition)
		if w.out.Hive && folder[0] == '_' { // which Hive would take for hidden, and so for missing
			folder = "%5F" + folder[1:]
		}
		w.file.Name = path.Join(folder, w.file.Name)
	}
	if err := w.draft.Place(ctx, path.Join(w.out.Folder, w.file.Name)); err != nil {
		return err
	}
	w.files = append(w.files, w.file)
	w.draft, w.parquet, w.groupRows = nil, nil, 0
	return nil
}
