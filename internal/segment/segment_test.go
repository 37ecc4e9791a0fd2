package segment

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/s2"

	"freshet/internal/fault"
	"freshet/internal/row"
	"freshet/internal/source"
	"freshet/internal/store"
)

var columns = []row.Column{{ID: 1, Type: row.Type{Kind: row.Int64}}, {ID: 2, Type: row.Type{Kind: row.Text}}}

// block has one transaction for each point, which inserts a row with that id.
func block(points ...source.Point) *Block {
	b := NewBlock(columns)
	for _, p := range points {
		b.Transactions = append(b.Transactions, Transaction{Start: b.Len(), Point: p, Time: -int64(p), ID: uint64(p)})
		b.Ops = append(b.Ops, row.Insert)
		b.Vectors[0].Append64(uint64(p))
		b.Vectors[1].AppendBytes([]byte("text"))
	}
	return b
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// stored commits segment 1 with what fill adds, and reads its footer back.
func stored(t testing.TB, fill func(*Draft)) (store.Store, *Footer) {
	st, err := store.Open(t.Context(), t.TempDir())
	check(t, err)
	w, err := st.Writer(t.Context(), "desk")
	check(t, err)
	d, err := NewDraft(t.Context(), w)
	check(t, err)
	fill(d)
	check(t, d.Commit(t.Context(), &Footer{Number: 1, Floor: 1}))
	f, err := Newest(t.Context(), st)
	check(t, err)
	return st, f
}

func TestSpansHoldWholeTransactions(t *testing.T) {
	before := source.Table{Schema: row.Schema{Columns: columns}}
	after := source.Table{Schema: row.Schema{Columns: columns[:1]}}
	st, f := stored(t, func(d *Draft) {
		check(t, d.Add(1, block(10, 20)))
		d.Note(1, Transaction{Point: 20}, source.Event{Kind: source.Truncated})
		check(t, d.Add(1, block(20, 30, 40, 50)))
		d.Note(1, Transaction{Point: 45}, source.Event{Kind: source.Altered, Table: after})
		d.Note(1, Transaction{Point: 50}, source.Event{Kind: source.Broken})
	})
	for _, c := range []struct {
		from, to          source.Point
		ids               []int64
		truncated, broken bool
	}{
		{0, 20, []int64{10}, false, false},
		{0, 40, []int64{20, 30}, true, false},
		{21, End, []int64{30, 40}, false, true},
	} {
		span := NewSpan(before, f.Entries, c.from, c.to)
		var ids []int64
		check(t, span.Each(t.Context(), NewReader(st), func(changes *Block) error {
			if len(changes.Vectors) != len(span.Table.Schema.Columns) {
				t.Errorf("got %d columns, want those at the end of the span", len(changes.Vectors))
			}
			for i := range changes.Ops {
				ids = append(ids, changes.Vectors[0].Int64(i))
			}
			return nil
		}))
		if !slices.Equal(ids, c.ids) || span.Truncated != c.truncated || (span.Broken != nil) != c.broken {
			t.Errorf("[%d, %d): got %v, truncated %v, broken %v", c.from, c.to, ids, span.Truncated, span.Broken)
		}
	}
}

func TestDamageNeverChangesWhatIsRead(t *testing.T) {
	st, _ := stored(t, func(d *Draft) { check(t, d.Add(1, block(1, 2, 3))) })
	file := filepath.FromSlash(st.URL(Series.Path(1)))
	whole, err := os.ReadFile(file)
	check(t, err)
	for i := range whole {
		damaged := bytes.Clone(whole)
		damaged[i] ^= 0x10
		check(t, os.WriteFile(file, damaged, 0o600))
		intact := false
		f, err := Newest(t.Context(), st)
		if err == nil {
			span := NewSpan(source.Table{Schema: row.Schema{Columns: columns}}, f.Entries, 0, End)
			err = span.Each(t.Context(), NewReader(st), func(b *Block) error {
				intact = reflect.DeepEqual(b, block(1, 2, 3))
				return nil
			})
		}
		if err == nil && !intact {
			t.Errorf("damage to byte %d of %d went unnoticed", i, len(whole))
		}
	}
	check(t, os.WriteFile(file, bytes.Replace(whole, []byte(`"format":1`), []byte(`"format":9`), 1), 0o600))
	if _, err := Newest(t.Context(), st); fault.Of(err) == nil || !strings.Contains(err.Error(), "version 9") {
		t.Errorf("an unknown version gave %v", err)
	}
}

// FuzzBlock works under the compression, whose checksums would stop nearly every input.
func FuzzBlock(f *testing.F) {
	var encoded bytes.Buffer
	check(f, block(5, 6).Encode(&encoded))
	plain, err := io.ReadAll(s2.NewReader(&encoded))
	check(f, err)
	f.Add(plain)
	f.Fuzz(func(t *testing.T, plain []byte) {
		var encoded bytes.Buffer
		w := s2.NewWriter(&encoded, s2.WriterBlockSize(frameBytes), s2.WriterConcurrency(1))
		_, err := w.Write(plain)
		check(t, err)
		check(t, w.Close())
		b := NewBlock(columns)
		if b.Decode(io.NewSectionReader(bytes.NewReader(encoded.Bytes()), 0, int64(encoded.Len()))) != nil {
			return
		}
		clone := row.NewBatch(columns)
		if clone.AppendRange(b.Batch, b.rowAt(0), b.rowAt(End)); len(b.Ops) != b.Len() {
			t.Errorf("%d operations for %d rows", len(b.Ops), b.Len())
		}
	})
}

func FuzzFooter(f *testing.F) {
	var encoded bytes.Buffer
	check(f, (&Footer{Format: Format, Entries: []Entry{{Stream: 1}}}).encode(&encoded))
	f.Add(encoded.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		footer, err := decodeFooter(store.InMemory(data), 1, "segment")
		if err == nil && slices.ContainsFunc(footer.Entries, func(e Entry) bool { return e.Offset+e.Size > int64(len(data)) }) {
			t.Error("an entry lies outside the file")
		}
	})
}
