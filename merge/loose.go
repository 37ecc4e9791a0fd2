package merge

import (
	"context"
	"slices"

	"freshet/internal/row"
	"freshet/internal/table"
)

// looseFile is a file that is unsorted, or overlaps the sorted ones.
type looseFile struct {
	table.File
	// changed is set if it may have a row whose key a change has.
	changed bool
	// dissolve is set if all its rows are to be sorted into the zones.
	dissolve bool
}

func (l *layout) looseWeight() (weight int64) {
	for _, f := range l.loose {
		weight += f.Weight()
	}
	return weight
}

func (l *layout) dissolve(which func(*looseFile) bool) {
	for _, f := range l.loose {
		f.dissolve = f.dissolve || which(f)
	}
}

func (f *looseFile) stays() bool { return !f.dissolve }

func every(*looseFile) bool { return true }

// displaces reports that a change may stand for a row that is stored.
func displaces(op row.Op) bool { return op != row.Insert }

// noteLoose notes the keys that a chunk may take out of loose files.
//
// Sorting those files spares every later merge a scan of their keys, but costs
// several times as much as rewriting them. So a small merge, which has time to
// spare, sorts them once it would rewrite most, and a backlog never does.
func (p *pass) noteLoose(ctx context.Context, c *chunk) error {
	l := p.layout
	if l == nil || !slices.ContainsFunc(l.loose, (*looseFile).stays) {
		return nil
	}
	if l.wanted == nil {
		var rows int64
		for _, f := range l.loose {
			rows += f.Rows
		}
		expected := float64(len(c.rows)) * max(float64(p.Bytes)/float64(c.changes.Size()), 1)
		l.wanted = newKeyFilter(int(min(filterBytes*expected, float64(p.chunkBytes/2))))
		l.backlog = !c.last || int64(smallCommit*len(c.rows)) >= rows
	}
	for i, change := range c.rows {
		if displaces(c.ops[i]) {
			l.wanted.add(c.key(change))
		}
	}
	if l.backlog || !c.schema.Unique {
		return nil
	}
	wanted, spared := c.keySet(displaces), l.looseWeight()/2
	for _, f := range l.loose {
		if err := p.find(ctx, p.next, f.File, 0, wanted, func(_, _ int) { f.changed = true }); err != nil {
			return err
		}
		if f.changed {
			if spared -= f.Weight(); spared < 0 {
				l.dissolve(every)
				break
			}
		}
	}
	return nil
}

// chooseLoose decides which loose files dissolve, now that all changes are known.
func (p *pass) chooseLoose() {
	l := p.layout
	l.refresh(p.files)
	switch {
	case l.whole:
	case l.backlog && l.wanted.bounds.Min != nil:
		if expansion*l.looseWeight() <= int64(p.chunkBytes) {
			l.dissolve(every) // which takes no spill
		}
	case p.schema.Unique:
	case p.removes:
		l.dissolve(every)
	case len(p.runs) > 0 && p.schema.Partition == nil:
		// New rows of a multiset displace nothing, so they only join the small files.
		for _, z := range l.zones {
			for _, f := range z.files {
				l.loose = append(l.loose, &looseFile{File: f})
			}
		}
		l.zones = []*zone{{touched: true}}
		l.dissolve(func(f *looseFile) bool { return l.small(f.Weight()) || f.Dead > 0 })
	}
}

// rewriteLoose takes the changed rows out of loose files, or all rows out of
// those that dissolve, and makes runs of them.
func (p *pass) rewriteLoose(ctx context.Context) error {
	p.chooseLoose()
	l := p.layout
	var dissolving, sifted []table.File
	for _, f := range l.loose {
		switch {
		case f.dissolve:
			dissolving = append(dissolving, f.File)
		case f.changed || l.backlog && l.wanted.overlaps(f.Bounds):
			sifted = append(sifted, f.File)
		default:
			p.result = append(p.result, f.File)
		}
	}
	expected := expansion * sum(dissolving, table.File.Weight)
	if sifted != nil {
		expected += p.Bytes
	}
	s := p.newSorter(rules{}, expected, func(c *chunk) error { return p.addRun(ctx, c, &p.under) })
	return s.sort(func(add func(*row.Changes) error) error {
		take := func(b *row.Batch) error { return add(row.Uniform(row.Insert, b)) }
		for _, f := range dissolving {
			if err := p.next.Scan(ctx, p.store, f, p.schema.Columns, nil, take); err != nil {
				return err
			}
		}
		return p.siftAll(ctx, sifted, take)
	})
}
