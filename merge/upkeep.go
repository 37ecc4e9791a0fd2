package merge

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"freshet/internal/row"
	"freshet/internal/table"
)

const (
	// A zone is rewritten when one of this many of its rows is dead, or while
	// one of this many of its partition's rows lies outside the zones.
	deadShare = 4
	// Each commit may rewrite one zone, and this many rows for each that changed.
	// So compaction keeps up, and never holds one commit back for long.
	compactionRate = 6
	// A commit that changes less than one of smallCommit rows has time to spare,
	// and rewrites one zone already at tidyShare. That keeps scans fast under a steady load.
	smallCommit, tidyShare = 32, 12
	// tierFiles is the fewest small files that are worth making into one.
	tierFiles = 4
)

// upkeep compacts an Iceberg table after some rows have changed, and stores
// the marks that its files have gained since they were as in before.
func (t *task) upkeep(ctx context.Context, before []table.File, changed int64) error {
	files, deletes := byPartition(t.schema, t.next.Files), byPartition(t.schema, t.next.Deletes)
	stored := map[string]table.Marks{}
	for _, f := range before {
		stored[f.ID()] = f.Marks
	}
	small := smallCommit*changed < t.next.Rows()
	c := &compaction{task: t, weight: t.fileWeight(t.next.Bytes()), budget: max(compactionRate*changed, 1), small: small, spare: small}
	c.sorting = t.Sorting && !slices.ContainsFunc(t.next.Files, c.expired)
	var allFiles, allDeletes []table.File
	for _, partition := range slices.Sorted(maps.Keys(files)) {
		c.files = files[partition]
		if err := c.foldZones(ctx); err != nil {
			return err
		}
		if err := c.tierFresh(ctx); err != nil {
			return err
		}
		written, err := t.writeDeletes(ctx, c.files, deletes[partition], stored)
		if err != nil {
			return err
		}
		allFiles, allDeletes = append(allFiles, c.files...), append(allDeletes, written...)
	}
	t.next.Files, t.next.Deletes = allFiles, allDeletes
	return nil
}

func byPartition(schema row.Schema, files []table.File) map[string][]table.File {
	groups := map[string][]table.File{}
	for _, f := range files {
		key := string(schema.PartitionKey(f.Partition))
		groups[key] = append(groups[key], f)
	}
	return groups
}

// compaction is the upkeep of one commit, a partition at a time.
type compaction struct {
	*task
	files  []table.File // of the partition
	weight int64
	budget int64 // rows
	// small is set for a commit with time to spare, and spare while it may still rewrite a zone early.
	small, spare bool
	// sorting is set while only fresh files may be rewritten.
	sorting bool
}

func live(f table.File) int64 { return f.Rows - f.Dead }

func sum(files []table.File, of func(table.File) int64) (total int64) {
	for _, f := range files {
		total += of(f)
	}
	return total
}

func (c *compaction) expired(f table.File) bool { return f.Dead > 0 && f.DeadSince.Before(c.Purge) }

// movable reports that this commit may rewrite a loose file. Sorting the copy is
// too much for a large one, until its files have to be rewritten anyway.
func (c *compaction) movable(f table.File) bool {
	if c.sorting {
		return f.Fresh
	}
	return f.Sorted || c.small || deadShare*f.Dead >= f.Rows || c.expired(f)
}

// foldZones rewrites the zones that need it, oldest first, with the loose rows that belong in them.
func (c *compaction) foldZones(ctx context.Context) error {
	if c.sorting {
		return nil
	}
	p := c.newPass(c.schema, rules{}, slices.DeleteFunc(c.files, func(f table.File) bool { return live(f) == 0 }))
	zones, loose := p.arrange(c.weight).regions()
	total := sum(p.files, live)
	c.files = slices.DeleteFunc(slices.Clone(loose), c.movable)
	loose = without(loose, c.files)
	slices.SortFunc(zones, func(a, b *zone) int { return strings.Compare(a.age(), b.age()) })
	copied := map[int]bool{}
	for _, z := range zones {
		dead, rows := sum(z.files, func(f table.File) int64 { return f.Dead }), sum(z.files, live)
		worn := func(share int64) bool {
			return dead > 0 && share*dead >= dead+rows || share*sum(loose, live) > total &&
				slices.ContainsFunc(loose, func(f table.File) bool { return z.overlaps(f.Bounds) || !p.ordered(f) })
		}
		if c.budget > 0 && worn(deadShare) || c.spare && worn(tidyShare) || slices.ContainsFunc(z.files, c.expired) {
			folding := c.newPass(c.schema, rules{}, z.files)
			folding.layout = folding.arrange(c.weight).rewriteAll()
			var err error
			if z.files, err = folding.rewrite(ctx, p.takeLoose(ctx, loose, z.keyRange, copied)); err != nil {
				return err
			}
			c.budget, c.spare = c.budget-dead-sum(z.files, live), false
		}
		c.files = append(c.files, z.files...)
	}
	c.files = append(c.files, slices.DeleteFunc(loose, func(f table.File) bool { return live(f) == 0 })...)
	return nil
}

// regions returns the zones that have files, widened to cover all keys between them, and the loose files.
func (l *layout) regions() (zones []*zone, loose []table.File) {
	for _, z := range l.zones {
		if z.files != nil {
			zones = append(zones, z)
		}
	}
	if zones == nil {
		zones = []*zone{{}}
	}
	for i := range zones[1:] {
		zones[i].hi = zones[i+1].lo
	}
	zones[0].lo, zones[len(zones)-1].hi = nil, nil
	for _, f := range l.loose {
		loose = append(loose, f.File)
	}
	return zones, loose
}

// age is a text that sorts older zones first.
func (z *zone) age() string {
	if z.files == nil {
		return ""
	}
	return z.files[0].ID()
}

// takeLoose returns the live rows of loose that lie in a range, and marks them as it goes.
func (p *pass) takeLoose(ctx context.Context, loose []table.File, within keyRange, copied map[int]bool) stream {
	return func(add func(*row.Changes) error) error {
		var keys row.Vector
		keyer := row.NewKeyer(p.schema)
		for i, f := range loose {
			wanted := within.overlaps
			if !p.ordered(f) {
				wanted = nil
			} else if !wanted(f.Bounds) {
				continue
			}
			err := table.Scan(ctx, p.store, p.next.Path(f), p.schema.Columns, wanted, func(b *row.Batch, first int) error {
				keyer.Keys(&keys, b)
				return add(row.Uniform(row.Insert, b).Filter(func(r int) bool {
					taken := !within.below(keys.Bytes(r)) && !within.above(keys.Bytes(r)) && !loose[i].Marks.Has(first+r)
					if taken {
						kill(loose, i, first+r, copied)
					}
					return taken
				}))
			})
			if err != nil {
				return err
			}
		}
		return nil
	}
}

// tier returns how many of the sizes, which are in rising order, to make into
// one: the most of which the largest is not above the others together. Each
// row is then rewritten, and files are left, in numbers that grow as the logarithm.
func tier(sizes []int64) (n int) {
	var others int64
	for i, size := range sizes {
		if size <= others && i+1 >= tierFiles {
			n = i + 1
		}
		others += size
	}
	return n
}

// tierFresh makes one file of the smallest loose ones, and of those that are mostly dead or must be purged.
func (c *compaction) tierFresh(ctx context.Context) error {
	p := c.newPass(c.schema, rules{}, c.files)
	_, loose := p.arrange(c.weight).regions()
	loose = slices.DeleteFunc(loose, func(f table.File) bool { return !c.movable(f) })
	slices.SortFunc(loose, func(a, b table.File) int { return cmp.Compare(live(a), live(b)) })
	var sizes []int64
	for _, f := range loose {
		if f.Weight() < c.weight/4 {
			sizes = append(sizes, live(f))
		} else {
			break
		}
	}
	n := tier(sizes)
	var files []table.File
	for i, f := range loose {
		if i < n || f.Dead > live(f) || c.expired(f) {
			files = append(files, f)
		}
	}
	if files == nil {
		return nil
	}
	p = c.newPass(c.schema, rules{}, files)
	p.layout = p.arrange(c.weight).rewriteAll()
	written, err := p.rewrite(ctx, noChanges)
	c.files = append(without(c.files, files), asFresh(written)...)
	return err
}
