package merge

import (
	"bytes"
	"cmp"
	"slices"
	"sort"

	"freshet/internal/table"
)

// keyRange holds the keys from lo up to, but not with, hi. Nil is no bound.
type keyRange struct{ lo, hi []byte }

func (r keyRange) below(key []byte) bool        { return bytes.Compare(key, r.lo) < 0 }
func (r keyRange) above(key []byte) bool        { return r.hi != nil && bytes.Compare(key, r.hi) >= 0 }
func (r keyRange) overlaps(b table.Bounds) bool { return !r.below(b.Max) && !r.above(b.Min) }

// zone is a range of keys and the sorted files in it, in order. It reaches up
// to the next zone's first key, and a zone with files lies in one partition.
type zone struct {
	keyRange
	files  []table.File
	weight int64
	// touched is set if a run has a key in the zone, and rewrite if its files must go.
	touched, rewrite bool
}

// layout is a table's files, arranged by key.
type layout struct {
	zones  []*zone
	loose  []*looseFile
	weight int64 // what a file should have
	// whole is set if every file is to be rewritten.
	whole bool
	// wanted has the keys that the changes take out of loose files, and backlog is set if the changes are many.
	wanted  *keyFilter
	backlog bool
}

// newLayout arranges the pass's files, and has those rewritten that have other columns or partitions than the table.
func (p *pass) newLayout() *layout {
	l := p.arrange(p.fileWeight(sum(p.files, table.File.Weight)))
	for _, z := range l.zones {
		z.rewrite = slices.ContainsFunc(z.files, p.stale)
	}
	l.dissolve(func(f *looseFile) bool { return p.stale(f.File) || p.reorders() })
	return l
}

func (p *pass) arrange(weight int64) *layout {
	l := &layout{zones: []*zone{{}}, weight: weight}
	// Taking files by their last key keeps the most that do not overlap.
	files := slices.SortedFunc(slices.Values(p.files), func(a, b table.File) int {
		return cmp.Or(bytes.Compare(a.Max, b.Max), bytes.Compare(a.Min, b.Min))
	})
	var last, partition []byte
	for _, f := range files {
		order := bytes.Compare(last, f.Min)
		if !f.Sorted || f.Fresh || order > 0 || !p.ordered(f) || p.reorders() {
			l.loose = append(l.loose, &looseFile{File: f})
			continue
		}
		if key := p.schema.PartitionKey(f.Partition); !bytes.Equal(key, partition) {
			l.endPartition(partition)
			l.begin(key)
			partition = key
		}
		l.place(f, order == 0)
		last = f.Max
	}
	l.endPartition(partition)
	return l
}

func (l *layout) begin(lo []byte) *zone {
	z := &zone{keyRange: keyRange{lo: lo}}
	l.zones[len(l.zones)-1].hi, l.zones = lo, append(l.zones, z)
	return z
}

// endPartition keeps the keys of later partitions out of this one's zones. No key goes on with 0xff.
func (l *layout) endPartition(key []byte) {
	if key != nil {
		l.begin(append(slices.Clip(key), 0xff))
	}
}

// place adds the next sorted file. It joins the last zone if both have rows of
// one key, or if both are small, so that a rewrite makes one file of them.
func (l *layout) place(f table.File, continues bool) {
	z := l.zones[len(l.zones)-1]
	if !continues && (!l.small(f.Weight()) || !l.open(z) || z.weight+f.Weight() > l.weight) {
		z = l.begin(f.Min)
	}
	z.files, z.weight = append(z.files, f), z.weight+f.Weight()
}

func (l *layout) small(weight int64) bool { return weight < l.weight/4 }

// open reports that a zone does not end in a large file.
func (l *layout) open(z *zone) bool {
	return z.files == nil || l.small(z.files[len(z.files)-1].Weight())
}

func (l *layout) rewriteAll() *layout {
	for _, z := range l.zones {
		z.rewrite = z.files != nil
	}
	l.dissolve(every)
	l.whole = true
	return l
}

// touch marks the zones in which a chunk has keys. Keys beyond a zone's files,
// as an ever-growing id gives, go to a new file unless the last is still small.
func (l *layout) touch(c *chunk) {
	for _, z := range l.zones {
		i := sort.Search(len(c.rows), func(i int) bool { return !z.below(c.key(c.rows[i])) })
		if i < len(c.rows) && !z.above(c.key(c.rows[i])) {
			z.touched = true
			z.rewrite = z.rewrite || l.open(z) || bytes.Compare(c.key(c.rows[i]), z.files[len(z.files)-1].Max) <= 0
		}
	}
}

// refresh takes over the marks that the files have gained since they were
// arranged, and has every file with a dead row rewritten.
func (l *layout) refresh(files []table.File) {
	marked := map[string]table.File{}
	for _, f := range files {
		if f.Dead > 0 {
			marked[f.ID()] = f
		}
	}
	for _, z := range l.zones {
		for i, f := range z.files {
			if now, ok := marked[f.ID()]; ok {
				z.files[i], z.rewrite = now, true
			}
		}
	}
	for _, f := range l.loose {
		if now, ok := marked[f.ID()]; ok {
			f.File, f.dissolve = now, true
		}
	}
}
