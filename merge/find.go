package merge

import (
	"bytes"
	"context"
	"slices"
	"sort"
	"sync"

	"freshet/internal/row"
	"freshet/internal/segment"
	"freshet/internal/table"
)

// keySet is distinct keys, in order, without their partitions.
type keySet struct {
	keys []string
	// filter is made when an unsorted file needs it.
	filter   *keyFilter
	filtered sync.Once
}

// from returns the place of the first key that is not below key.
func (s *keySet) from(key []byte) int {
	return sort.Search(len(s.keys), func(i int) bool { return s.keys[i] >= string(key) })
}

// within returns a test of whether bounds, less a prefix and a suffix, have a key between them.
func (s *keySet) within(prefix, suffix int) func(table.Bounds) bool {
	return func(b table.Bounds) bool {
		i := s.from(b.Min[prefix : len(b.Min)-suffix])
		return i < len(s.keys) && s.keys[i] <= string(b.Max[prefix:])
	}
}

// match calls found with each of keys that is in the set, and its place there.
func (s *keySet) match(keys *row.Vector, sorted bool, found func(i, key int)) {
	if !sorted {
		s.filtered.Do(s.makeFilter)
		for i := range keys.Len() {
			if key := keys.Bytes(i); s.filter.has(key) {
				if at := s.from(key); at < len(s.keys) && s.keys[at] == string(key) {
					found(i, at)
				}
			}
		}
		return
	}
	c := cursor{keys: *keys, at: -1, end: keys.Len()}
	for key := s.from(keys.Bytes(0)); key < len(s.keys) && c.at+1 < c.end; key++ {
		wanted := []byte(s.keys[key])
		for c.at = c.until(wanted) - 1; c.at+1 < c.end && bytes.Equal(keys.Bytes(c.at+1), wanted); c.at++ {
			found(c.at+1, key)
		}
	}
}

func (s *keySet) makeFilter() {
	s.filter = newKeyFilter(filterBytes * len(s.keys))
	for _, key := range s.keys {
		s.filter.add([]byte(key))
	}
}

// scanKeys calls visit with the keys, less their partition, of each page of a file whose bounds are wanted.
func (p *pass) scanKeys(ctx context.Context, g *table.Generation, f table.File, wanted func(table.Bounds) bool, visit func(keys *row.Vector, first int) error) error {
	identity := p.schema.Identifying()
	keyer := row.NewKeyer(identity)
	var keys row.Vector
	return table.Scan(ctx, p.store, g.Path(f), identity.Columns, wanted, func(b *row.Batch, first int) error {
		keyer.Keys(&keys, b)
		return visit(&keys, first)
	})
}

// find calls found with the position of each live row of a file that has one of the keys.
func (p *pass) find(ctx context.Context, g *table.Generation, f table.File, prefix int, wanted *keySet, found func(position, key int)) error {
	within := wanted.within(prefix, 0)
	if !p.ordered(f) {
		within, f.Sorted = nil, false
	} else if !within(f.Bounds) {
		return nil
	}
	return p.scanKeys(ctx, g, f, within, func(keys *row.Vector, first int) error {
		wanted.match(keys, f.Sorted, func(i, key int) {
			if !f.Marks.Has(first + i) {
				found(first+i, key)
			}
		})
		return nil
	})
}

// ordered reports that a file's bounds and order still hold. Those of a
// multiset rest on all its columns, so a change to any undoes them.
func (p *pass) ordered(f table.File) bool { return p.schema.Unique || !p.stale(f) }

// stale reports a file that has other columns than the table.
func (p *pass) stale(f table.File) bool { return f.Columns != p.digest }

// keySet returns the keys of those of the chunk's rows that wanted accepts.
func (c *chunk) keySet(wanted func(op row.Op) bool) *keySet {
	s := &keySet{}
	for i, change := range c.rows {
		if wanted(c.ops[i]) {
			s.keys = append(s.keys, string(c.key(change)))
		}
	}
	return s
}

// dropKnown takes the keys that the table already has out of a chunk, if the first version counts.
func (p *pass) dropKnown(ctx context.Context, c *chunk) error {
	if !p.first || len(c.rows) == 0 {
		return nil
	}
	wanted, known := c.keySet(func(row.Op) bool { return true }), make([]bool, len(c.rows))
	note := func(_, key int) { known[key] = true }
	err := p.stored(func(g *table.Generation, f table.File, prefix int) error {
		return p.find(ctx, g, f, prefix, wanted, note)
	})
	var keys row.Vector
	keyer, block := row.NewKeyer(p.schema), segment.NewBlock(p.schema.Columns)
	for _, r := range p.runs {
		if err == nil {
			err = r.scan(block, wanted.within(0, 0), func(earlier *row.Changes) error {
				keyer.Keys(&keys, earlier.Batch)
				wanted.match(&keys, true, note)
				return nil
			})
		}
	}
	i := -1
	c.rows = slices.DeleteFunc(c.rows, func(int32) bool { i++; return known[i] })
	c.ops = c.ops[:len(c.rows)] // all alike
	return err
}
