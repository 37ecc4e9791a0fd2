package merge

import (
	"bytes"
	"sort"

	"freshet/internal/row"
	"freshet/internal/segment"
)

// cursor is a zip's place in a feed.
type cursor struct {
	feed feed
	rank int // a higher one is newer
	// key is that of row at, or a lower bound while the next batch is not loaded.
	key     []byte
	batch   *segment.Block
	keys    row.Vector
	at, end int
	// rowBytes is the mean of the batch.
	rowBytes int
}

func (c *cursor) loaded() bool { return c.at < c.end }

// op returns what a row does. The rows of stored files have no operations.
func (c *cursor) op(i int) row.Op {
	if len(c.batch.Ops) == 0 {
		return row.Insert
	}
	return c.batch.Ops[i]
}

// before orders cursors by key. Among equals, those still to be loaded come
// first, so that a key's versions are all at hand, and then the newest.
func (c *cursor) before(other *cursor) bool {
	if order := bytes.Compare(c.key, other.key); order != 0 {
		return order < 0
	}
	if c.loaded() != other.loaded() {
		return other.loaded()
	}
	return c.rank > other.rank
}

// until returns the first row whose key is not below limit, given that the
// present one's is. Most stretches are short, so it looks near by first.
func (c *cursor) until(limit []byte) int {
	from, step := c.at+1, 1
	for from+step <= c.end && bytes.Compare(c.keys.Bytes(from+step-1), limit) < 0 {
		from, step = from+step, 2*step
	}
	return from + sort.Search(min(step-1, c.end-from), func(i int) bool {
		return bytes.Compare(c.keys.Bytes(from+i), limit) >= 0
	})
}

// trim sets the cursor on the rows of a new batch that lie in a range.
func (c *cursor) trim(within keyRange) {
	c.at = sort.Search(c.keys.Len(), func(i int) bool { return !within.below(c.keys.Bytes(i)) })
	c.end = sort.Search(c.keys.Len(), func(i int) bool { return within.above(c.keys.Bytes(i)) })
}
