package mysqlcopy

import (
	"bytes"
	"context"
	"math/big"
	"slices"

	"freshet/internal/mysql/ddl"
)

// Counting off every n-th key would scan the table, which costs a third of
// copying it. Instead a range is halved until the optimizer, which only dives
// into the index, puts it below a split's size. Both halves shrink to the keys
// that exist, so gaps and skew cost nothing. All ranges of one depth are halved
// together, so that round trips grow with the depth and not with the splits.

const maxDepth = 64

// A span is the rows from one key to another, both included.
type span struct {
	low, high bound
	rows      int64 // as estimated
	// doubted is set for a half that seems far smaller than the other. An estimate
	// comes from the first few pages of a range, which may be nearly empty.
	doubted bool
	// parts is what it has been divided into, in order.
	parts []*span
}

// byIndex divides by the table's key. distinct is set if no two rows share its first column.
func (p *planner) byIndex(ctx context.Context, distinct bool) ([]bound, error) {
	whole := &span{}
	err := p.find(ctx, []probe{{&whole.low, "TRUE", "ASC", 0}, {&whole.high, "TRUE", "DESC", 0}})
	if err != nil || whole.low == nil || whole.high == nil {
		return nil, err
	}
	p.counted = distinct && p.by[0].Family() == ddl.Integer
	if err = p.estimate(ctx, []*span{whole}); err == nil {
		err = p.divide(ctx, whole)
	}
	p.take(whole)
	return p.bounds, err
}

func (p *planner) divide(ctx context.Context, whole *span) error {
	var walked []*span
	for level, depth := []*span{whole}, 0; len(level) > 0; depth++ {
		var large []*span
		for _, s := range level {
			switch {
			case p.counted && p.divideEvenly(s):
			case s.rows <= p.rows && depth > 0 && !s.doubted || slices.EqualFunc(s.low, s.high, bytes.Equal):
			case s.rows <= p.rows && depth == 0 || depth == maxDepth: // stale statistics cap every estimate, so a small table may be large
				walked = append(walked, s)
			default:
				large = append(large, s)
			}
		}
		if err := p.halve(ctx, large); err != nil {
			return err
		}
		level = nil
		for _, s := range large {
			if level = append(level, s.parts...); s.parts == nil {
				walked = append(walked, s)
			}
		}
	}
	return p.walk(ctx, walked)
}

// take adds a span's smallest parts to the open split, or starts others with them.
func (p *planner) take(s *span) {
	for _, part := range s.parts {
		p.take(part)
	}
	if s.parts == nil {
		if p.pending > 0 && p.pending+s.rows > p.rows+p.rows/2 {
			p.bounds, p.pending = append(p.bounds, s.low), 0
		}
		p.pending += s.rows
	}
}

// divideEvenly cuts a span of integers that has few gaps, and reports whether it is one.
func (p *planner) divideEvenly(s *span) bool {
	low, lowOK := new(big.Int).SetString(string(s.low[0]), 10)
	high, highOK := new(big.Int).SetString(string(s.high[0]), 10)
	if !lowOK || !highOK {
		return false
	}
	width := new(big.Int).Sub(high, low)
	// The optimizer puts no range above half of the table.
	if width.Sign() < 0 || width.Cmp(big.NewInt(max(3*s.rows, p.rows))) >= 0 {
		return false
	}
	numbers := width.Int64() + 1
	parts := (numbers + p.rows - 1) / p.rows
	step := (numbers + parts - 1) / parts
	for ; low.Cmp(high) <= 0; low.Add(low, big.NewInt(step)) {
		s.parts = append(s.parts, &span{low: bound{[]byte(low.String())}, rows: min(numbers, p.rows)})
	}
	return true
}

// halve cuts each span at a guess. It leaves one whole if the guess misses, or the optimizer is at a loss.
func (p *planner) halve(ctx context.Context, spans []*span) error {
	var ends, starts []probe
	var halves []*span
	for _, s := range spans {
		s.parts = []*span{{low: s.low}, {high: s.high}}
		if middle := p.middle(s); middle != nil {
			ends = append(ends, probe{&s.parts[0].high, p.within(s) + " AND " + p.by.compare("<=", middle), "DESC", 0})
		}
	}
	if err := p.find(ctx, ends); err != nil {
		return err
	}
	for _, s := range spans {
		if end := s.parts[0].high; end != nil {
			starts = append(starts, p.after(&s.parts[1].low, end, s, 0))
		}
	}
	if err := p.find(ctx, starts); err != nil {
		return err
	}
	for _, s := range spans {
		if s.parts[1].low != nil {
			halves = append(halves, s.parts...)
		}
	}
	err := p.estimate(ctx, halves)
	for _, s := range spans {
		switch left, right := s.parts[0], s.parts[1]; {
		case left.rows+right.rows <= s.rows/4:
			s.parts = nil
		case left.rows+right.rows > p.rows:
			left.doubted, right.doubted = 3*left.rows < right.rows, 3*right.rows < left.rows
		}
	}
	return err
}

// middle guesses at the first column in which a span's ends differ. It returns nil if it has no guess.
func (p *planner) middle(s *span) bound {
	i := 0
	for bytes.Equal(s.low[i], s.high[i]) {
		i++
	}
	if guess := midpoint(p.by[i], s.low[i], s.high[i]); guess != nil {
		return append(slices.Clone(s.low[:i]), guess)
	}
	return nil
}

// walk counts off the keys of the spans.
func (p *planner) walk(ctx context.Context, spans []*span) error {
	for _, s := range spans {
		s.parts = []*span{{low: s.low, rows: p.rows}}
	}
	for len(spans) > 0 {
		next, probes := make([]bound, len(spans)), make([]probe, len(spans))
		for i, s := range spans {
			probes[i] = p.after(&next[i], s.parts[len(s.parts)-1].low, s, p.rows-1)
		}
		if err := p.find(ctx, probes); err != nil {
			return err
		}
		var longer []*span
		for i, s := range spans {
			if last := s.parts[len(s.parts)-1]; next[i] == nil || slices.EqualFunc(next[i], last.low, bytes.Equal) {
				last.rows = (p.rows + 1) / 2
			} else {
				s.parts, longer = append(s.parts, &span{low: next[i], rows: p.rows}), append(longer, s)
			}
		}
		spans = longer
	}
	return nil
}
