package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	library "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"freshet/internal/fault"
	"freshet/internal/row"
)

var fuzzColumns = columnsOf(row.Type{Kind: row.Text}, row.Type{Kind: row.Bool}, row.Type{Kind: row.Int32},
	row.Type{Kind: row.Decimal, Precision: 27})

func smallFile(tb testing.TB, seed uint64, o Options) ([]byte, []*row.Batch) {
	groups := randomGroups(rand.New(rand.NewPCG(seed, 0)), fuzzColumns, 20)
	return write(tb, fuzzColumns, o, groups...), slices.Concat(groups...)
}

// consume reads and copies all of a file.
func consume(file []byte) ([]*row.Batch, error) {
	f, err := Open(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return nil, err
	}
	w := NewWriter(io.Discard, fuzzColumns, Options{})
	for g := range f.Groups() {
		if err := w.CopyGroup(f, g); err != nil {
			return nil, err
		}
	}
	return read(f, fuzzColumns)
}

func TestDamageNeverChangesRows(t *testing.T) {
	file, want := smallFile(t, 3, Options{})
	for i := len(magic); i < len(file); i++ {
		if _, err := consume(file[:i]); !errors.Is(err, ErrCorrupt) {
			t.Fatalf("cut at %d: %v", i, err)
		}
		damaged := slices.Clone(file)
		damaged[i] ^= 1 << (i % 8)
		got, err := consume(damaged)
		if err == nil && difference(got, want) != "" || err != nil && !errors.Is(err, ErrCorrupt) && fault.Of(err) == nil {
			t.Fatalf("byte %d of %d: %v; %s", i, len(file), err, difference(got, want))
		}
	}
}

func TestOtherFormatsAreRefused(t *testing.T) {
	type record struct{ X int }
	for _, options := range [][]library.WriterOption{nil, {library.KeyValueMetadata(formatKey, "2")}} {
		for _, rows := range [][]record{nil, {{1}}} {
			var file bytes.Buffer
			must(t, library.Write(&file, rows, options...))
			if _, err := consume(file.Bytes()); fault.Of(err) == nil {
				t.Errorf("got %v, want a fault", err)
			}
		}
	}
}

func TestGreedyFootersAreRefused(t *testing.T) {
	for _, footer := range []string{
		"\x49\xFC\xFF\xFF\xFF\xFF\x07",        // two billion row groups
		strings.Repeat("\xFC", 1000),          // structs within structs
		"\xF9" + strings.Repeat("\x19", 1000), // lists within lists
	} {
		file := slices.Concat([]byte(magic), []byte(footer), le32(uint32(len(footer))), []byte(magic))
		if _, err := consume(file); !errors.Is(err, ErrCorrupt) || !strings.Contains(err.Error(), errUnlikely.Error()) {
			t.Errorf("%.8q: %.200v", footer, err)
		}
	}
}

type failingReader struct{}

func (failingReader) ReadAt([]byte, int64) (int, error) { return 0, errFull }

func TestFailedReadIsNotDamage(t *testing.T) {
	if _, err := Open(failingReader{}, 100); !errors.Is(err, errFull) || errors.Is(err, ErrCorrupt) {
		t.Errorf("got %v", err)
	}
}

// reseal gives a damaged footer the right checksum, so that the checks behind it are reached.
func reseal(file []byte) {
	end := len(file) - trailerBytes
	if end < 0 {
		return
	}
	if start := end - int(binary.LittleEndian.Uint32(file[end:])); start >= sealBytes {
		binary.LittleEndian.PutUint32(file[start-4:], crc32.ChecksumIEEE(file[start:end]))
	}
}

func expectWhole(t *testing.T, columns []row.Column, b *row.Batch) {
	must(t, NewWriter(io.Discard, columns, Options{}).Write(b))
}

func FuzzFile(f *testing.F) {
	for seed := range uint64(4) {
		file, _ := smallFile(f, seed, Options{})
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		file = slices.Clone(file)
		reseal(file)
		batches, _ := consume(file)
		for _, b := range batches {
			expectWhole(t, fuzzColumns, b)
		}
	})
}

// FuzzPage starts behind the checksum and the compression, which would stop nearly every input.
func FuzzPage(f *testing.F) {
	nine := appendLevels(nil, []row.Cell{0, 0, 1, 0, 0, 0, 0, 0, 0, 0}, 9)
	for column := range uint8(len(fuzzColumns)) {
		f.Add(column, uint16(10), true, append(slices.Clone(nine), 1, 3, 0xAA, 2, 1))
		f.Add(column, uint16(1), false, append(appendLevels(nil, []row.Cell{0}, 1), 0, 0, 0, 0))
	}
	f.Fuzz(func(t *testing.T, column uint8, rows uint16, dictionary bool, page []byte) {
		columns := fuzzColumns[int(column)%len(fuzzColumns):][:1]
		c, b := &NewReader(columns).columns[0], row.NewBatch(columns)
		c.entries, c.starts = make([]byte, 32), []uint32{0, 3, 32}
		encoding := map[bool]format.Encoding{true: dictionaryEncoding, false: format.Plain}[dictionary]
		d := &decoder{page: withSlack(slices.Clone(page))[:len(page)]}
		if c.decodePage(d, &b.Vectors[0], int(rows), encoding) == nil {
			expectWhole(t, columns, b)
		}
	})
}
