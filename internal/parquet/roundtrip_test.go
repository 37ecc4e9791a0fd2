package parquet

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"freshet/internal/row"
)

var (
	textColumn  = columnsOf(row.Type{Kind: row.Text})
	int64Column = columnsOf(row.Type{Kind: row.Int64})
)

func TestRoundTrip(t *testing.T) {
	forSeeds(t, 40, func(t *testing.T, r *rand.Rand) {
		columns := columnsOf(allTypes...)
		groups := randomGroups(r, columns, 3000)
		file := write(t, columns, Options{}, groups...)
		expectBatches(t, file, columns, slices.Concat(groups...)...)
	})
}

func TestFooterDescribesTheFile(t *testing.T) {
	var file bytes.Buffer
	w := NewWriter(&file, textColumn, Options{})
	must(t, w.Write(batchOf(textColumn, []byte("a"), nil)))
	if w.Buffered() == 0 || w.Size() != int64(file.Len()+w.Buffered()) {
		t.Errorf("buffered %d and size %d with %d bytes written", w.Buffered(), w.Size(), file.Len())
	}
	must(t, w.Flush())
	groupEnd := w.Size()
	must(t, w.Flush())
	must(t, w.Write(batchOf(textColumn)))
	must(t, w.Close(map[string]string{"k": "v", formatKey: "7"}))

	f := open(t, file.Bytes())
	if f.Groups() != 1 || f.Rows(0) != 2 || f.GroupSize(0) != groupEnd-4 || w.Size() != int64(file.Len()) {
		t.Errorf("%d groups, the first of %d rows and %d bytes", f.Groups(), f.Rows(0), f.GroupSize(0))
	}
	if f.Meta("k") != "v" || f.Meta("absent") != "" || f.Meta(formatKey) != "1" {
		t.Errorf("key-value pairs: %v", f.meta.KeyValueMetadata)
	}
	if w.Write(batchOf(textColumn, nil)) == nil {
		t.Error("wrote to a closed file")
	}
}

func TestNoRows(t *testing.T) {
	f := open(t, write(t, textColumn, Options{}))
	if f.Groups() != 0 || NewReader(textColumn).Seek(f, 0) == nil {
		t.Error("an empty file has a row group")
	}
}

func TestValuesAroundThePieceSize(t *testing.T) {
	for _, size := range []int{pieceBytes - 9, pieceBytes - 8, pieceBytes - 4, pieceBytes - 3, pieceBytes, keepBytes + 1} {
		long := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(long[:size/2])
		big, small := batchOf(textColumn, long, []byte{}, nil, []byte("x")), batchOf(textColumn, []byte("y"))
		expectBatches(t, write(t, textColumn, Options{}, []*row.Batch{small, big, small}), textColumn, small, big, small)
	}
}

func TestHugeBatchIsSplit(t *testing.T) {
	columns := columnsOf(row.Type{Kind: row.Bool})
	whole, first := row.NewBatch(columns), row.NewBatch(columns)
	first.Vectors[0].AppendRepeated([]byte{1}, maxPageRows)
	whole.AppendRange(first, 0, maxPageRows)
	whole.Vectors[0].AppendEmpty(row.Null)
	expectBatches(t, write(t, columns, Options{}, []*row.Batch{whole}), columns, first, batchOf(columns, nil))
}

// countingReader records the reads of a file.
type countingReader struct {
	io.ReaderAt
	calls, bytes int
}

func (c *countingReader) ReadAt(p []byte, offset int64) (int, error) {
	c.calls, c.bytes = c.calls+1, c.bytes+len(p)
	return c.ReaderAt.ReadAt(p, offset)
}

func TestProjectionReadsOnlyItsChunks(t *testing.T) {
	columns := columnsOf(allTypes...)
	batches := randomGroups(rand.New(rand.NewPCG(1, 1)), columns, 500)[0]
	f := open(t, write(t, columns, Options{}, batches))
	counted := &countingReader{ReaderAt: f.src}
	f.src = counted

	wanted := []int{9, 2, 3}
	got, err := read(f, row.Schema{Columns: columns}.Pick(wanted))
	must(t, err)
	size := 0
	for _, i := range wanted {
		size += int(f.meta.RowGroups[0].Columns[i].MetaData.TotalCompressedSize)
	}
	for _, b := range batches {
		b.Vectors = []row.Vector{b.Vectors[9], b.Vectors[2], b.Vectors[3]}
	}
	if d := difference(got, batches); d != "" || counted.calls != 2 || counted.bytes != size {
		t.Errorf("read %d bytes in %d calls, want %d in 2; %s", counted.bytes, counted.calls, size, d)
	}
}

func TestColumnsAreFoundByID(t *testing.T) {
	file := write(t, textColumn, Options{}, []*row.Batch{batchOf(textColumn, []byte("a"), nil)})
	later := []row.Column{
		{ID: 8, Name: "c0", Type: row.Type{Kind: row.Int32}, Backfill: le32(7)},
		{ID: 1, Name: "renamed", Type: row.Type{Kind: row.Text}},
		{ID: 9, Name: "empty", Type: row.Type{Kind: row.Text}, Backfill: []byte{}},
		{ID: 10, Name: "null", Type: row.Type{Kind: row.Text}},
	}
	want := row.NewBatch(later)
	for _, i := range []int{0, 2, 3} {
		want.Vectors[i].AppendRepeated(later[i].Backfill, 2)
	}
	want.Vectors[1].AppendBytes([]byte("a"))
	want.Vectors[1].AppendEmpty(row.Null)
	expectBatches(t, file, later, want)
	expectBatches(t, file, later[:1], &row.Batch{Vectors: want.Vectors[:1]})
}

func TestAnotherTypeIsRefused(t *testing.T) {
	for i, stored := range allTypes {
		columns := columnsOf(stored)
		f := open(t, write(t, columns, Options{}, []*row.Batch{batchOf(columns, nil)}))
		for j, wanted := range allTypes {
			readErr := NewReader(columnsOf(wanted)).Seek(f, 0)
			copyErr := NewWriter(io.Discard, columnsOf(wanted), Options{}).CopyGroup(f, 0)
			if (readErr == nil) != wanted.Holds(stored) || (copyErr == nil) != (i == j) {
				t.Errorf("%s as %s: reading gave %v, and copying %v", stored, wanted, readErr, copyErr)
			}
		}
	}
}

// shuffleGroups returns a file made of copied and of newly written row groups, and its batches.
func shuffleGroups(t *testing.T, r *rand.Rand, columns []row.Column) ([]byte, []*row.Batch) {
	groups := randomGroups(r, columns, 1500)
	source := open(t, write(t, columns, Options{}, groups...))
	var file bytes.Buffer
	var want []*row.Batch
	w := NewWriter(&file, columns, Options{})
	for _, g := range r.Perm(len(groups)) {
		if r.IntN(2) == 0 {
			must(t, w.Write(groups[g][0]))
			want = append(want, groups[g][0])
		}
		must(t, w.CopyGroup(source, g))
		want = append(want, groups[g]...)
	}
	must(t, w.Close(nil))
	return file.Bytes(), want
}

func TestCopyGroup(t *testing.T) {
	forSeeds(t, 5, func(t *testing.T, r *rand.Rand) {
		columns := columnsOf(allTypes...)
		file, want := shuffleGroups(t, r, columns)
		expectBatches(t, file, columns, want...)
	})
}

func TestBadBatchIsRefused(t *testing.T) {
	unchanged := batchOf(textColumn, []byte("a"))
	unchanged.Vectors[0].AppendEmpty(row.Unchanged)
	decimal := columnsOf(row.Type{Kind: row.Decimal, Precision: 20})
	pair := columnsOf(row.Type{Kind: row.Text}, row.Type{Kind: row.Text})
	for _, c := range []struct {
		columns []row.Column
		batch   *row.Batch
		want    string
	}{
		{textColumn, unchanged, "never filled in"},
		{decimal, batchOf(decimal, append(le64(0), le64(1<<20)...)), "more digits"},
		{pair, batchOf(pair, []byte("a")), "does not hold 1 values"},
		{int64Column, batchOf(textColumn, nil), "does not hold 1 values"},
		{pair, batchOf(textColumn, nil), "has 1 columns"},
		{columnsOf(row.Type{Kind: "vector"}), batchOf(textColumn, nil), "unknown type"},
	} {
		w := NewWriter(io.Discard, c.columns, Options{})
		if err := w.Write(c.batch); err == nil || !strings.Contains(err.Error(), c.want) || !errors.Is(w.Close(nil), err) {
			t.Errorf("got %v, want %q from Write and from Close", err, c.want)
		}
	}
}

var errFull = errors.New("full")

// A smallDisk takes only so many bytes.
type smallDisk struct{ room int }

func (d *smallDisk) Write(p []byte) (int, error) {
	if d.room -= len(p); d.room < 0 {
		return 0, errFull
	}
	return len(p), nil
}

func TestEveryFailedWriteIsReported(t *testing.T) {
	b := batchOf(textColumn, []byte("a"), nil)
	for room := range len(write(t, textColumn, Options{}, []*row.Batch{b})) {
		w := NewWriter(&smallDisk{room}, textColumn, Options{})
		_ = w.Write(b)
		if err := w.Close(nil); !errors.Is(err, errFull) {
			t.Fatalf("with room for %d bytes: %v", room, err)
		}
	}
}
