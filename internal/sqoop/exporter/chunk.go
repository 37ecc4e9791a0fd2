package exporter

import (
	"fmt"
	"slices"
	"strings"

	"freshet/internal/fault"
	"freshet/internal/record"
	"freshet/internal/row"
	"freshet/internal/sqoop/load"
)

// An origin tells where the rows of a batch come from.
type origin struct {
	// name is a file's, and unit what line counts in it.
	name, unit string
	line       func(i int) int64
}

// A chunk is the rows that go to the server at once, each with its place in the input.
type chunk struct {
	rows  *row.Batch
	lines []int64
	spans []span
}

// A span is the rows of a chunk that come from one file.
type span struct {
	end        int
	name, unit string
}

func newChunk(columns []load.Column) *chunk {
	return &chunk{rows: row.NewBatch(record.Columns(load.Fields(columns)))}
}

func (c *chunk) reset() {
	c.rows.Reset()
	c.lines, c.spans = c.lines[:0], c.spans[:0]
}

func (c *chunk) add(b *row.Batch, from origin) {
	c.rows.AppendRange(b, 0, b.Len())
	for i := range b.Len() {
		c.lines = append(c.lines, from.line(i))
	}
	c.spans = append(c.spans, span{len(c.lines), from.name, from.unit})
}

// place returns the origin of row i.
func (c *chunk) place(i int) origin {
	s := c.spans[slices.IndexFunc(c.spans, func(s span) bool { return i < s.end })]
	return origin{s.name, s.unit, func(i int) int64 { return c.lines[i] }}
}

const (
	nothingChanged = ": nothing was changed"
	refusalCure    = "correct the row or the table, and export again" + nothingChanged
)

// blame returns the fault of row i of a batch, and of some of the columns.
func (e *export) blame(from origin, i int, columns []string, reason string) error {
	place := fmt.Sprintf("%s, %s %d", from.name, from.unit, from.line(i))
	var terms []string
	for _, name := range columns {
		if at := slices.Index(namesOf(e.columns), name); at >= 0 {
			name = fmt.Sprintf("%d (%s)", at+1, name)
		}
		terms = append(terms, "column "+name)
	}
	if terms != nil {
		place += ", " + strings.Join(terms, " and ")
	}
	return fault.New(place+": "+reason, refusalCure)
}
