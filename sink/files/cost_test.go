package files

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"freshet/internal/record"
	"freshet/internal/row"
)

type countedSource struct {
	*bytes.Reader
	reads int
}

func (s *countedSource) ReadAt(p []byte, offset int64) (int, error) {
	s.reads++
	return s.Reader.ReadAt(p, offset)
}

// scan returns the rows of a file, and the size of its largest batch.
func scan(t *testing.T, src Source, l Layout) (rows, largest int) {
	r, err := Open("f"+Suffix(l), src, l)
	for err == nil {
		var b *row.Batch
		if b, err = r.Read(); err == nil {
			rows, largest = rows+b.Len(), max(largest, b.Size())
		}
	}
	if !errors.Is(err, io.EOF) {
		t.Fatal(l.Format, err)
	}
	return rows, largest
}

var someLayouts = []string{"text-snappy", "sequence-snappy", "avro-snappy", "parquet-snappy", "orc-snappy"}

func TestLargeValuesAfterSmallOnesMakeShortBatches(t *testing.T) {
	fields := []record.Field{field("id", row.Int32), field("words", row.Text)}
	small, large := row.NewBatch(record.Columns(fields)), row.NewBatch(record.Columns(fields))
	small.Vectors[0].AppendRepeated(nil, 400)
	small.Vectors[1].AppendRepeated([]byte("a"), 400)
	large.Vectors[0].AppendRepeated(nil, 4)
	large.Vectors[1].AppendRepeated(bytes.Repeat([]byte("a"), 100<<10), 4)
	batches := append([]*row.Batch{small}, slices.Repeat([]*row.Batch{large}, 20)...)
	for _, name := range someLayouts {
		l := layouts(fields)[name]
		if rows, largest := scan(t, bytes.NewReader(write(t, l, batches...)), l); rows != 480 || largest > row.BatchBytes {
			t.Errorf("%s: %d rows, in batches of up to %d bytes", name, rows, largest)
		}
	}
}

func TestAWideFileTakesFewReads(t *testing.T) {
	var fields []record.Field
	for i := range 150 {
		fields = append(fields, field(fmt.Sprint("n", i), row.Int64), field(fmt.Sprint("s", i), row.Text))
	}
	b := randomBatch(t, rand.New(rand.NewPCG(7, 8)), fields, 200)
	for _, name := range someLayouts {
		l := layouts(fields)[name]
		src := &countedSource{Reader: bytes.NewReader(write(t, l, b, b, b))}
		if rows, _ := scan(t, src, l); rows != 600 || src.reads > 12 {
			t.Errorf("%s: %d rows in %d reads of %d bytes", name, rows, src.reads, src.Size())
		}
	}
}
