package merge

import (
	"bytes"
	"context"
	"slices"
	"sort"

	"freshet/internal/row"
	"freshet/internal/table"
)

// expansion is about how much larger rows are in memory than in a file.
const expansion = 4

// zipZones writes the new files of every zone that needs them.
func (p *pass) zipZones(ctx context.Context) error {
	var parts []zone
	for _, z := range p.layout.zones {
		if !z.rewrite {
			p.result, z.files, z.weight = append(p.result, z.files...), nil, 0
		}
		if z.touched || z.rewrite {
			parts = append(parts, p.divide(*z)...)
		}
	}
	return p.overlapped(ctx, len(parts), func(ctx context.Context, i int, rest func()) error { return p.zipZone(ctx, parts[i], rest) })
}

// divide cuts a zone to which the runs bring several files' worth of rows, so
// that workers can share it.
func (p *pass) divide(z zone) []zone {
	var blocks []block
	for _, r := range p.runs {
		from := sort.Search(len(r.blocks), func(i int) bool { return !z.below(r.blocks[i].Min) })
		to := sort.Search(len(r.blocks), func(i int) bool { return z.above(r.blocks[i].Min) })
		blocks = append(blocks, r.blocks[from:to]...)
	}
	slices.SortFunc(blocks, func(a, b block) int { return bytes.Compare(a.Min, b.Min) })
	var parts []zone
	var size int64
	for _, b := range blocks {
		if size >= expansion*p.layout.weight && bytes.Compare(z.lo, b.Min) < 0 {
			part := z
			part.hi, z.lo = b.Min, b.Min
			parts, size = append(parts, part), 0
		}
		size += b.bytes
	}
	return append(parts, z)
}

// zipZone calls rest once its last file only has to reach the store.
func (p *pass) zipZone(ctx context.Context, z zone, rest func()) error {
	// A file may grow well past its weight before it is split, or every
	// rewrite of a full one would leave a sliver.
	weight := p.layout.weight
	if z.weight < weight*3/2 {
		weight *= 2
	}
	w := table.NewWriter(p.output(p.schema, weight))
	defer w.Discard()
	if err := p.zipInto(ctx, z, w); err != nil {
		return err
	}
	rest()
	return p.close(ctx, w)
}

func (p *pass) zipInto(ctx context.Context, z zone, w *table.Writer) error {
	zip := p.newZip(z.keyRange, p.runs, row.BatchBytes, func(c *row.Changes) error {
		if p.partial && c.Count(row.Unchanged) > 0 {
			return ErrDiverged
		}
		return w.Write(ctx, c.Batch)
	})
	stored := p.newFileFeed(z, w)
	defer stored.close()
	zip.onto(stored)
	if err := zip.run(ctx); err != nil {
		return err
	}
	return w.Flush(ctx)
}
