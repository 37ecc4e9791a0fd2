package parquet

import (
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"freshet/internal/row"
)

func numbers(n int, value func(i int) int) *row.Batch {
	b := row.NewBatch(int64Column)
	for i := range n {
		b.Vectors[0].Append64(uint64(value(i)))
	}
	return b
}

func TestDictionaryOnlyWhereItPays(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	few := []*row.Batch{numbers(5000, func(int) int { return r.IntN(1000) })}
	unique := []*row.Batch{numbers(5000, func(int) int { return r.Int() })}
	runs := []*row.Batch{numbers(50_000, func(i int) int { return i / 4 })}
	flood := append(few, numbers(maxEntries, func(int) int { return r.Int() }))
	plain, dictionary := plainEncodings, dictionaryEncodings
	for name, c := range map[string]struct {
		groups [][]*row.Batch
		want   [][]format.Encoding
	}{
		"few values":          {[][]*row.Batch{few, few}, [][]format.Encoding{dictionary, dictionary}},
		"rests, then retries": {[][]*row.Batch{unique, few, few}, [][]format.Encoding{plain, plain, dictionary}},
		"Snappy does better":  {[][]*row.Batch{runs, runs}, [][]format.Encoding{dictionary, plain}},
		"overflow":            {[][]*row.Batch{flood}, [][]format.Encoding{mixedEncodings}},
	} {
		file := write(t, int64Column, Options{}, c.groups...)
		expectBatches(t, file, int64Column, slices.Concat(c.groups...)...)
		for i, g := range open(t, file).meta.RowGroups {
			if got := g.Columns[0].MetaData.Encoding; !slices.Equal(got, c.want[i]) {
				t.Errorf("%s: row group %d is %v, want %v", name, i, got, c.want[i])
			}
		}
	}
}

func TestBounds(t *testing.T) {
	float := func(x float64) string { return string(le64(math.Float64bits(x))) }
	const none = "none"
	minusZero, a := math.Copysign(0, -1), strings.Repeat("a", maxBoundBytes-1)
	for _, c := range []struct {
		kind      row.Kind
		values    []string
		low, high string
	}{
		{row.Float64, []string{float(0)}, float(minusZero), float(0)},
		{row.Float64, []string{float(-1), float(minusZero)}, float(-1), float(0)},
		{row.Float64, []string{float(1), float(math.NaN())}, none, none},
		{row.Float64, []string{float(math.NaN()), float(1)}, none, none},
		{row.Text, nil, none, none},
		{row.Text, []string{""}, "", ""},
		{row.Text, []string{"a\x00", "é", "a", "z"}, "a", "é"},
		{row.Text, []string{a + "bb"}, a + "b", a + "c"},
		{row.Text, []string{a + "é"}, a, a[1:] + "b"},
		{row.Text, []string{a[2:] + "\uD7FF!"}, a[2:] + "\uD7FF", a[3:] + "b"},
		{row.Text, []string{strings.Repeat("\U0010FFFF", 20)}, none, none},
		{row.Binary, []string{a + "\xFF\xFF"}, a + "\xFF", a[1:] + "b"},
		{row.Binary, []string{strings.Repeat("\xFF", 70)}, none, none},
	} {
		columns := columnsOf(row.Type{Kind: c.kind})
		b := batchOf(columns, nil)
		for _, v := range c.values {
			b.Vectors[0].AppendRepeated([]byte(v), 1)
		}
		s := open(t, write(t, columns, Options{}, []*row.Batch{b})).meta.RowGroups[0].Columns[0].MetaData.Statistics
		low, high := none, none
		if s.MinValue != nil || s.MaxValue != nil {
			low, high = string(s.MinValue), string(s.MaxValue)
		}
		if low != c.low || high != c.high || s.NullCount != 1 {
			t.Errorf("%q has bounds %q and %q, want %q and %q", c.values, low, high, c.low, c.high)
		}
	}
}

func TestColumnIndexKnowsItsDirection(t *testing.T) {
	page := func(low, high int) *row.Batch { return batchOf(int64Column, le64(uint64(high)), le64(uint64(low))) }
	for want, pages := range map[format.BoundaryOrder][]*row.Batch{
		format.Ascending:  {page(-5, 1), batchOf(int64Column, nil), page(0, 9)},
		format.Descending: {page(3, 4), page(-1, 4)},
		format.Unordered:  {page(1, 9), page(2, 8)},
	} {
		f := open(t, write(t, int64Column, Options{}, pages))
		chunk := f.meta.RowGroups[0].Columns[0]
		stored, err := f.index(chunk.ColumnIndexOffset, chunk.ColumnIndexLength)
		must(t, err)
		var index format.ColumnIndex
		if must(t, decodeThrift(stored, &index)); index.BoundaryOrder != want {
			t.Errorf("got %v, want %v", index.BoundaryOrder, want)
		}
	}
}

// Hive fails on a length that a type does not need, and old readers take a converted timestamp for UTC.
func TestSchemaSuitsOldReaders(t *testing.T) {
	f := open(t, write(t, columnsOf(allTypes...), Options{}))
	lengths := map[int]int32{19: 9, 27: 12, 38: 16}
	for i, typ := range allTypes {
		e := f.element(i)
		if length, has := lengths[typ.Precision]; e.TypeLength.Valid != has || e.TypeLength.V != length {
			t.Errorf("%s has the length %v", typ, e.TypeLength)
		}
		if utc := e.ConvertedType.V == deprecated.TimestampMicros; utc != (typ.Kind == row.Instant) {
			t.Errorf("%s has the converted type %v", typ, e.ConvertedType)
		}
	}
}

func TestAllocationsDoNotFollowPages(t *testing.T) {
	columns, batches := generate(lineItems, 500)
	const pages = 200
	many := slices.Repeat(batches, pages)
	f, r, b := open(t, write(t, columns, Options{}, many)), NewReader(columns), row.NewBatch(columns)
	writing := testing.AllocsPerRun(2, func() { writeTable(t, io.Discard, columns, many) })
	reading := testing.AllocsPerRun(2, func() { scan(t, r, f, b) })
	// The limit is loose because the race detector makes pools forgetful.
	if limit := float64(pages * len(columns)); writing > limit || reading > limit {
		t.Errorf("%v allocations to write and %v to read %d pages", writing, reading, pages*len(columns))
	}
}
