package layout

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"
	_ "time/tzdata" // a file may name a zone that the host lacks

	"freshet/internal/fault"
	"freshet/internal/record"
	"freshet/internal/row"
)

// MaxBlock is the most bytes that a reader holds for one page, block or value. Writers make them of about 1 MiB.
const MaxBlock = 128 << 20

// Source is an open file.
type Source interface {
	io.ReaderAt
	Size() int64
}

// A Table is a file that names its columns and their types.
type Table interface {
	// Layout returns what the file says of itself.
	Layout() Layout
	// Read gives an empty batch the next rows of some of the layout's fields, the same at each call, or returns io.EOF.
	Read(b *row.Batch, columns []int) error
}

// Damaged returns the error for a file that breaks its format's rules.
func Damaged(format string, args ...any) error {
	return fault.New("the file is damaged: "+fmt.Sprintf(format, args...), "write or copy it again, or move it out of the directory")
}

// Unsupported returns the error for a sound file that cannot be read.
func Unsupported(format string, args ...any) error {
	return fault.New(fmt.Sprintf(format, args...)+" is not supported", "write the file again without it")
}

// The errors of every format.
var (
	ErrCutShort = Damaged("it is cut short")
	ErrTooLarge = fault.New(fmt.Sprintf("a page, block or value claims more than the limit of %d MiB", MaxBlock>>20),
		"if the file is not damaged, write it again with smaller blocks")
)

// NoEOF turns the end of the input, where more must follow, into an error.
func NoEOF(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return ErrCutShort
	}
	return err
}

// ReadFull appends n bytes to dst. Memory grows with the bytes that arrive, as a damaged file may claim any n.
func ReadFull(dst []byte, src io.Reader, n int64) ([]byte, error) {
	if n < 0 || n > MaxBlock {
		return dst, ErrTooLarge
	}
	for end := len(dst) + int(n); len(dst) < end; {
		at := len(dst)
		step := min(end-at, max(at, 1<<20))
		dst = slices.Grow(dst, step)[:at+step]
		if _, err := io.ReadFull(src, dst[at:]); err != nil {
			return dst[:at], NoEOF(err)
		}
	}
	return dst, nil
}

// ReadAt returns a part of a file.
func ReadAt(src Source, offset, n int64) ([]byte, error) { return ReadInto(nil, src, offset, n) }

// ReadInto is ReadAt in dst's memory.
func ReadInto(dst []byte, src Source, offset, n int64) ([]byte, error) {
	if offset < 0 || n < 0 || n > src.Size()-offset {
		return nil, ErrCutShort
	}
	return ReadFull(dst[:0], io.NewSectionReader(src, offset, n), n)
}

// Zone returns the time zone that a file names, as Java does.
func Zone(name string) (*time.Location, error) {
	if name == "Z" {
		return time.UTC, nil
	}
	zone, err := record.LoadZone(name)
	if err != nil {
		return nil, Unsupported("the time zone %q", name)
	}
	return zone, nil
}

// Micros returns a time that is counted in units of so many nanoseconds.
func Micros(x, nanos int64) (int64, error) {
	if nanos == 1 {
		if x%1000 != 0 {
			return 0, fault.New("a time has nanoseconds, which would be cut", "round it to microseconds, and write the file again")
		}
		return x / 1000, nil
	}
	if factor := nanos / 1000; x*factor/factor == x {
		return x * factor, nil
	}
	return 0, Damaged("a time is out of range")
}

// BatchBytes is the size at which a reader's batch is full. It leaves room for a cast to wider types.
const BatchBytes = row.BatchBytes / 2

// Fill adds rows to an empty batch from columns that are stored apart, until it is full or has the most, and returns how many.
// next adds a column's next value. Columns of varying width go first, side by side, since no row tells the size of the next.
func Fill(b *row.Batch, most int64, next func(column int, v *row.Vector) error) (rows int, err error) {
	var fixed, varying []int
	least := 0 // bytes a row
	for c := range b.Vectors {
		if width := b.Vectors[c].Width; width > 0 {
			fixed, least = append(fixed, c), least+1+width
		} else {
			varying, least = append(varying, c), least+1+4
		}
	}
	for data := 0; int64(rows) < most && rows*least+data < BatchBytes; rows++ {
		data = 0
		for _, c := range varying {
			if err := next(c, &b.Vectors[c]); err != nil {
				return 0, &BadValue{Row: rows, Column: c, Err: err}
			}
			data += len(b.Vectors[c].Data)
		}
	}
	for _, c := range fixed {
		for i := range rows {
			if err := next(c, &b.Vectors[c]); err != nil {
				return 0, &BadValue{Row: i, Column: c, Err: err}
			}
		}
	}
	return rows, nil
}

// A BadValue is a value of a batch that is not of its column's type, or has no form in another.
type BadValue struct {
	Row, Column int // a negative column blames the row
	Err         error
}

func (e *BadValue) Error() string { return e.Err.Error() }
func (e *BadValue) Unwrap() error { return e.Err }

// Refuse returns the error for a value, given what a record.Parser says of it.
func Refuse(value []byte, why error, cure string) error {
	return fault.Quote(fmt.Sprintf("%.80q %v", value, why), cure)
}
