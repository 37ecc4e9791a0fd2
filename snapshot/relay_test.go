package snapshot

import (
	"errors"
	"slices"
	"testing"

	"freshet/internal/row"
)

func TestRelayKeepsOrderAndTellsFailuresApart(t *testing.T) {
	columns := []row.Column{{Type: row.Type{Kind: row.Binary}}}
	sizes := []int{1, 2, 3, 4, 5, 3 * row.BatchBytes, 6, 7}
	errSource, errTarget := errors.New("source"), errors.New("target")
	read := func(emit Emit) error {
		b := row.NewBatch(columns)
		for _, size := range sizes {
			b.Reset()
			b.Vectors[0].AppendBytes(make([]byte, size))
			if err := emit(b); err != nil {
				return err
			}
		}
		return errSource
	}
	for accepted := range len(sizes) + 1 {
		var got []int
		err := relay(columns, read, func(b *row.Batch) error {
			if got = append(got, len(b.Vectors[0].Bytes(0))); len(got) > accepted {
				return errTarget
			}
			return nil
		})
		want := errTarget
		if accepted == len(sizes) {
			want = Reading(errSource)
		}
		if !errors.Is(err, want) || !slices.Equal(got, sizes[:min(accepted+1, len(sizes))]) {
			t.Errorf("a target that accepts %d batches got %v and %v", accepted, got, err)
		}
	}
}
