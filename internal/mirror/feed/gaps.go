package feed

import (
	"bytes"
	"errors"
	"hash/crc32"
	"slices"

	"freshet/internal/row"
	"freshet/internal/segment"
	"freshet/sink/kafka"
)

var errTooMuch = errors.New("the unchanged values do not fit in memory together")

// A gap is an unchanged cell of an update.
type gap struct {
	row, column int
	// last is the latest row of the block that still has the value, perhaps under another key.
	last  int
	cell  row.Cell
	value []byte
}

// gaps are those of rows [from, to) of a block, and the search for their values, back in time.
type gaps struct {
	block    *segment.Block
	schema   row.Schema
	from, to int
	room     int // the bytes that further values may take

	all []*gap // in order of row, from the last
	// open holds those without a value, by the key that their row had as far back as the search has come.
	open         map[string][]*gap
	keys, others row.Vector // of block, and of the rows being searched
}

func newGaps(b *segment.Block, schema row.Schema, from, rows, room int) *gaps {
	g := &gaps{block: b, schema: schema, from: from, to: min(from+rows, b.Len()), room: room, open: map[string][]*gap{}}
	if b.Ops[g.to-1] == row.Before {
		g.to++
	}
	row.Keys(&g.keys, b.Batch, schema.Columns, schema.Key)
	return g
}

// traceOwn finds the gaps, and what the block itself knows of them.
func (g *gaps) traceOwn() error {
	for i := g.to - 1; i >= 0; i-- {
		var own []*gap
		for column := range g.block.Vectors {
			if i >= g.from && !row.Removes(g.block.Ops[i]) && g.block.Vectors[column].Cells[i] == row.Unchanged {
				own = append(own, &gap{row: i, last: i, column: column, cell: row.Unchanged})
			}
		}
		g.all = append(g.all, own...)
		g.step(g.block.Changes, &g.keys, i, own)
	}
	return g.check()
}

// traceEarlier goes back through the changes before those searched so far. It returns sorted hashes of their keys.
func (g *gaps) traceEarlier(c *row.Changes) ([]uint32, error) {
	row.Keys(&g.others, c.Batch, g.schema.Columns, g.schema.Key)
	hashes := make([]uint32, c.Len())
	for i := c.Len() - 1; i >= 0; i-- {
		hashes[i] = crc32.ChecksumIEEE(g.others.Bytes(i))
		g.step(c, &g.others, i, nil)
	}
	slices.Sort(hashes)
	return hashes, g.check()
}

// among reports that changes with those hashes may concern an open gap.
func (g *gaps) among(hashes []uint32) bool {
	for key := range g.open {
		if _, found := slices.BinarySearch(hashes, crc32.ChecksumIEEE([]byte(key))); found {
			return true
		}
	}
	return false
}

// step takes the search back over change i, which has gaps of its own.
func (g *gaps) step(c *row.Changes, keys *row.Vector, i int, own []*gap) {
	key := keys.Bytes(i)
	paired := i > 0 && c.Ops[i-1] == row.Before
	// An update of a key that was gone has come in through a filter, and only the source knows its values.
	if c.Ops[i] == row.Delete {
		delete(g.open, string(key))
	} else if paired && !bytes.Equal(key, keys.Bytes(i-1)) {
		delete(g.open, string(keys.Bytes(i-1)))
	}
	open := g.open[string(key)]
	if row.Removes(c.Ops[i]) || len(open)+len(own) == 0 {
		return
	}
	delete(g.open, string(key))
	open = g.take(open, c.Batch, i)
	for _, earlier := range own {
		if later := slices.IndexFunc(open, func(gap *gap) bool { return gap.column == earlier.column }); later >= 0 {
			earlier.last = open[later].last
		}
	}
	open = append(open, own...)
	if paired {
		open, key = g.take(open, c.Batch, i-1), keys.Bytes(i-1)
	}
	g.reopen(key, open...)
}

func (g *gaps) reopen(key []byte, open ...*gap) {
	if len(open) > 0 {
		g.open[string(key)] = append(g.open[string(key)], open...)
	}
}

// take fills gaps from row i of b, and returns those of which it says nothing.
func (g *gaps) take(open []*gap, b *row.Batch, i int) []*gap {
	return slices.DeleteFunc(open, func(gap *gap) bool {
		v := &b.Vectors[gap.column]
		if gap.cell = v.Cells[i]; gap.cell == row.Value {
			if g.room -= len(v.Bytes(i)); g.check() == nil {
				gap.value = append([]byte{}, v.Bytes(i)...) // never nil, which would be NULL
			}
		}
		return gap.cell != row.Unchanged
	})
}

// takeRows fills gaps from whole rows.
func (g *gaps) takeRows(b *row.Batch) error {
	key := g.schema.Key
	row.Keys(&g.others, b.Project(key), g.schema.Pick(key), firstIndexes(len(key)))
	for i := range g.others.Len() {
		if open := g.open[string(g.others.Bytes(i))]; open != nil {
			g.take(open, b, i)
			delete(g.open, string(g.others.Bytes(i)))
		}
	}
	return g.check()
}

func firstIndexes(n int) []int {
	indexes := make([]int, n)
	for i := range indexes {
		indexes[i] = i
	}
	return indexes
}

// check fails if fewer rows should be mended at once. One change is mended whatever its size.
func (g *gaps) check() error {
	if g.room < 0 && g.to-g.from > 2 {
		return errTooMuch
	}
	return nil
}

// rekey files the open gaps under the last keys that their rows are known to have.
func (g *gaps) rekey() {
	clear(g.open)
	for _, gap := range g.all {
		if gap.cell == row.Unchanged {
			g.reopen(g.keys.Bytes(gap.last), gap)
		}
	}
}

// columns returns those of the key and of the open gaps.
func (g *gaps) columns() []int {
	columns := slices.Clone(g.schema.Key)
	for _, gap := range g.all {
		if gap.cell == row.Unchanged && !slices.Contains(columns, gap.column) {
			columns = append(columns, gap.column)
		}
	}
	return columns
}

// openKeys returns the key's columns for each row with an open gap, after rekey.
func (g *gaps) openKeys() *row.Batch {
	var rows []int32
	for _, open := range g.open {
		rows = append(rows, int32(open[0].last))
	}
	keys := row.NewBatch(g.schema.Pick(g.schema.Key))
	keys.Gather(g.block.Project(g.schema.Key), rows)
	return keys
}

// mended returns the rows with the values found. An update that still has a gap is omitted.
func (g *gaps) mended() (b *segment.Block, omitted int) {
	b = segment.NewBlock(g.schema.Columns)
	b.Ops = slices.Clone(g.block.Ops[g.from:g.to])
	for _, t := range g.block.Transactions {
		if t.Start < g.to {
			t.Start = max(t.Start-g.from, 0)
			b.Transactions = append(b.Transactions, t)
		}
	}
	for _, gap := range slices.Backward(g.all) {
		v := &b.Vectors[gap.column]
		v.AppendRange(&g.block.Vectors[gap.column], g.from+v.Len(), gap.row)
		if gap.cell == row.Value {
			v.AppendRepeated(gap.value, 1)
		} else {
			v.AppendEmpty(gap.cell)
		}
		if op := &b.Ops[gap.row-g.from]; gap.cell == row.Unchanged && *op != kafka.Omitted {
			*op, omitted = kafka.Omitted, omitted+1
		}
	}
	for column := range b.Vectors {
		v := &b.Vectors[column]
		v.AppendRange(&g.block.Vectors[column], g.from+v.Len(), g.to)
	}
	return b, omitted
}
