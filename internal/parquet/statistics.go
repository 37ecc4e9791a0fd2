package parquet

import (
	"bytes"

	"github.com/parquet-go/parquet-go/format"
)

// statistics gather what lets a reader skip a column chunk or its pages.
type statistics struct {
	order
	nulls     []int64 // one a page
	empty     []bool  // one a page: it holds only NULLs
	limits    values  // a lower and an upper bound for each page that is not empty
	unbounded bool    // some page has none, so the chunk has none
}

func (s *statistics) reset(width int) {
	s.nulls, s.empty, s.unbounded = s.nulls[:0], s.empty[:0], false
	s.limits.reset(width)
}

// addPage takes a page's count of NULLs, and its values or at least the extreme ones.
func (s *statistics) addPage(nulls int, v *values) {
	s.nulls, s.empty = append(s.nulls, int64(nulls)), append(s.empty, v.n == 0)
	if v.n > 0 && !s.unbounded {
		s.unbounded = !s.bounds(&s.limits, v)
	}
}

func (s *statistics) ofChunk() format.Statistics {
	var chunk format.Statistics
	for _, n := range s.nulls {
		chunk.NullCount += n
	}
	if s.unbounded || s.limits.n == 0 {
		return chunk
	}
	low, _ := extremes(&s.limits, 0, 2, s.compare)
	_, high := extremes(&s.limits, 1, 2, s.compare)
	// Never nil, which would mean absent and not empty.
	both := bytes.Join([][]byte{low, high}, nil)
	chunk.MinValue, chunk.MaxValue = both[:len(low)], both[len(low):]
	if s.signed {
		chunk.Min, chunk.Max = chunk.MinValue, chunk.MaxValue
	}
	return chunk
}

// ofPages fills in a column index, which is valid until s changes. There must be bounds.
func (s *statistics) ofPages(index *format.ColumnIndex) {
	index.NullPages, index.NullCounts, index.BoundaryOrder = s.empty, s.nulls, s.direction()
	index.MinValues, index.MaxValues = index.MinValues[:0], index.MaxValues[:0]
	next := 0
	for _, empty := range s.empty {
		var low, high []byte
		if !empty {
			low, high = s.limits.at(next), s.limits.at(next+1)
			next += 2
		}
		index.MinValues, index.MaxValues = append(index.MinValues, low), append(index.MaxValues, high)
	}
}

// direction tells whether both bounds move one way from page to page, so that readers may bisect them.
func (s *statistics) direction() format.BoundaryOrder {
	var rises, falls bool
	for i := 2; i < s.limits.n; i++ {
		c := s.compare(s.limits.at(i), s.limits.at(i-2))
		rises, falls = rises || c > 0, falls || c < 0
	}
	switch {
	case !falls:
		return format.Ascending
	case !rises:
		return format.Descending
	default:
		return format.Unordered
	}
}
