package merge

import (
	"bytes"
	"cmp"
	"slices"

	"freshet/internal/row"
)

// sortOverhead is what sorting costs for each row, beside the row.
const sortOverhead = 48

// sorter cuts a stream of changes into chunks, and hands each on, sorted and
// collapsed. One chunk is handled while the next is filled and sorted.
type sorter struct {
	schema   row.Schema
	rules    rules
	limit    int
	expected int64
	handle   func(*chunk) error
	enlarge  func() error
	taken    int

	filling, spare *row.Changes
	busy           chan error
}

func (p *pass) newSorter(r rules, expected int64, handle func(*chunk) error) *sorter {
	return &sorter{schema: p.schema, rules: r, limit: p.chunkBytes, expected: expected, handle: handle, enlarge: p.enlarge}
}

// sort takes the changes that feed adds. Calls of handle never overlap, and
// have all returned when sort does.
func (s *sorter) sort(feed func(add func(*row.Changes) error) error) error {
	err := feed(s.add)
	if err = cmp.Or(err, s.wait()); err != nil || s.filling == nil {
		return err
	}
	s.spare = nil
	return s.handle(newChunk(s.filling, s.schema, s.rules, true))
}

func (s *sorter) add(c *row.Changes) error {
	if c.Len() == 0 {
		return nil
	}
	if s.taken += footprint(c); max(int64(s.taken), s.expected) > smallMerge {
		if err := s.enlarge(); err != nil {
			return err
		}
	}
	if s.filling != nil && footprint(s.filling)+footprint(c) > s.limit {
		full := newChunk(s.filling, s.schema, s.rules, false)
		if err := s.wait(); err != nil {
			return err
		}
		s.filling, s.spare, s.busy = s.spare, s.filling, make(chan error, 1)
		go func(done chan<- error) { done <- s.handle(full) }(s.busy)
	}
	if footprint(c) > s.limit { // it holds a huge value, which is better not copied
		if err := s.wait(); err != nil {
			return err
		}
		s.filling = nil
		return s.handle(newChunk(c, s.schema, s.rules, false))
	}
	if s.filling == nil {
		s.filling = row.NewChanges(s.schema.Columns)
	}
	if s.filling.Len() == 0 {
		// Growing by appends would leave several chunks' worth of garbage.
		s.filling.Reserve(c.Batch, min(float64(s.limit)/float64(footprint(c)), float64(s.expected)/float64(c.Size())))
	}
	s.filling.AppendRange(c.Batch, 0, c.Len())
	s.filling.Ops = append(s.filling.Ops, c.Ops...)
	return nil
}

func (s *sorter) wait() error {
	if s.busy == nil {
		return nil
	}
	err := <-s.busy
	s.busy = nil
	s.spare.Reset()
	return err
}

func footprint(c *row.Changes) int { return c.Size() + sortOverhead*c.Len() }

// sortKey is a row, and eight bytes of its key that mostly decide its place.
type sortKey struct {
	prefix uint64
	row    int32
}

// sortRows returns the rows in order of key, and equal keys in order of row.
func sortRows(keys *row.Vector) []int32 {
	n := keys.Len()
	places, all := tellingPlaces(keys)
	sorted := make([]sortKey, n)
	var differing uint64
	for i := range sorted {
		key, prefix := keys.Bytes(i), uint64(0)
		for _, place := range places {
			if prefix <<= 8; place < len(key) {
				prefix |= uint64(key[place])
			}
		}
		sorted[i] = sortKey{prefix, int32(i)}
		differing |= prefix ^ sorted[0].prefix
	}
	sorted = radixSort(sorted, differing)

	rows := make([]int32, n)
	for i, k := range sorted {
		rows[i] = k.row
	}
	for from, to := 0, 1; from < n && !all; from, to = to, to+1 {
		for to < n && sorted[to].prefix == sorted[from].prefix {
			to++
		}
		slices.SortFunc(rows[from:to], func(a, b int32) int {
			return cmp.Or(bytes.Compare(keys.Bytes(int(a)), keys.Bytes(int(b))), int(a-b))
		})
	}
	return rows
}

// tellingPlaces returns the first eight places in which keys differ, and whether
// there are no more. Small numbers, and so most composite keys, have few.
func tellingPlaces(keys *row.Vector) (places []int, all bool) {
	first, longest := keys.Bytes(0), 0
	differs := make([]byte, len(first))
	for i := range keys.Len() {
		key := keys.Bytes(i)
		longest, differs = max(longest, len(key)), differs[:min(len(differs), len(key))]
		for j := range differs {
			differs[j] |= key[j] ^ first[j]
		}
	}
	for place := range longest {
		if place < len(differs) && differs[place] == 0 {
			continue
		} else if len(places) == 8 {
			return places, false
		}
		places = append(places, place)
	}
	return places, true
}

// radixSort sorts stably by prefix, passing over the bytes in which no two differ.
func radixSort(keys []sortKey, differing uint64) []sortKey {
	other := make([]sortKey, len(keys))
	for shift := 0; shift < 64; shift += 8 {
		if byte(differing>>shift) == 0 {
			continue
		}
		var starts [256]int
		for _, k := range keys {
			starts[byte(k.prefix>>shift)]++
		}
		total := 0
		for digit, count := range starts {
			starts[digit], total = total, total+count
		}
		for _, k := range keys {
			digit := byte(k.prefix >> shift)
			other[starts[digit]] = k
			starts[digit]++
		}
		keys, other = other, keys
	}
	return keys
}
