package iceberg

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"path"
	"slices"
	"strconv"

	"github.com/apache/iceberg-go"
	"golang.org/x/sync/errgroup"

	"freshet/internal/row"
	"freshet/internal/table"
)

const (
	// maxEntries bounds the work and the memory of taking one file out of a manifest.
	// An entry has metrics for each column, so a wide table's hold fewer: maxMetrics in all.
	maxEntries, maxMetrics = 256, 256 * 50
	// A manifest with no more than fewEntries is merged into any new one.
	fewEntries = 4
	// generationKey is the property of a snapshot that names its generation, and marks it as Freshet's.
	generationKey = "freshet.generation"
)

// A revision is a snapshot in the making.
type revision struct {
	*keeper
	generation   *table.Generation
	schema       row.Schema
	next         *Metadata
	spec         iceberg.PartitionSpec
	id, sequence int64
}

// A difference is what must happen to a snapshot's manifests of one content.
type difference struct {
	content iceberg.ManifestContent
	// wanted holds the paths of the files that stay or come.
	wanted map[string]bool
	added  []table.File
	// kept manifests stay as they are. Of the opened ones, the wanted entries go into new manifests.
	kept, opened []manifest
	removed      int
}

func (k *keeper) newRevision(g *table.Generation, next *Metadata) *revision {
	r := &revision{keeper: k, generation: g, schema: g.Schema(), next: next, id: 1 + rand.Int64N(math.MaxInt64), sequence: next.LastSequence + 1}
	next.useSchema(r.schema)
	_, rest := k.Catalog.(*REST)
	next.useSpec(r.schema, rest)
	r.spec = *next.spec(next.SpecID)
	return r
}

// apply gives the metadata a snapshot of the generation, unless its current one is that, and returns what it holds.
func (r *revision) apply(ctx context.Context) (contents, error) {
	base := r.current
	if slices.ContainsFunc(base.manifests, func(m manifest) bool { return int(m.PartitionSpecID()) != r.spec.ID() }) {
		base = contents{}
	}
	data := r.compare(base, iceberg.ManifestContentData, r.generation.Files)
	deletes := r.compare(base, iceberg.ManifestContentDeletes, r.generation.Deletes)
	head := r.next.head()
	if base.list != "" && data.none() && deletes.none() && head.SchemaID == r.next.SchemaID {
		return base, nil
	}
	s := snapshot{ID: r.id, Sequence: r.sequence, Time: r.next.Updated, SchemaID: r.next.SchemaID, Summary: r.summary(data, deletes)}
	if head != nil {
		s.Parent = new(head.ID)
	}
	if data.removed == 0 && deletes.none() && (head == nil || base.list != "") {
		s.Summary["operation"] = "append"
	}
	var manifests []manifest
	for _, d := range []*difference{data, deletes} {
		written, err := r.rewrite(ctx, d)
		if err != nil {
			return contents{}, err
		}
		manifests = slices.Concat(manifests, written, d.kept)
	}
	var err error
	if s.ManifestList, err = r.writeList(ctx, s.Parent, manifests); err != nil {
		return contents{}, err
	}
	r.next.add(s)
	return contents{s.ManifestList, manifests}, r.Store.Sync(ctx, path.Join(r.dir, metadataDir))
}

func (r *revision) compare(base contents, content iceberg.ManifestContent, files []table.File) *difference {
	d := &difference{content: content, wanted: make(map[string]bool, len(files))}
	held := make(map[string]bool, len(files))
	for _, m := range base.manifests {
		for _, file := range m.files {
			held[file] = true
		}
	}
	for _, f := range files {
		if file := r.generation.Path(f); f.Rows > 0 {
			if d.wanted[file] = true; !held[file] {
				d.added = append(d.added, f)
			}
		}
	}
	for _, m := range base.manifests {
		if m.ManifestContent() == content {
			d.sort(m)
		}
	}
	return d
}

// sort opens a manifest if it loses a file.
func (d *difference) sort(m manifest) {
	staying := d.staying(m)
	if d.removed += len(m.files) - staying; staying == len(m.files) {
		d.kept = append(d.kept, m)
	} else if staying > 0 {
		d.opened = append(d.opened, m)
	}
}

func (d *difference) staying(m manifest) (n int) {
	for _, file := range m.files {
		if d.wanted[file] {
			n++
		}
	}
	return n
}

func (d *difference) none() bool { return len(d.added) == 0 && d.removed == 0 }

// merge also opens the manifests that are no larger than what is written
// anyway. Sizes then double from one to the next, so there are few manifests,
// and an entry is rewritten only a few times before its manifest is half full.
func (d *difference) merge(capacity int) {
	entries := len(d.added)
	for _, m := range d.opened {
		entries += d.staying(m)
	}
	slices.SortFunc(d.kept, func(a, b manifest) int { return cmp.Compare(len(a.files), len(b.files)) })
	for entries > 0 && len(d.kept) > 0 && len(d.kept[0].files) <= min(max(entries, fewEntries), capacity/2) {
		entries += len(d.kept[0].files)
		d.opened, d.kept = append(d.opened, d.kept[0]), d.kept[1:]
	}
}

// rewrite stores the manifests that take the place of the opened ones and name the added files.
func (r *revision) rewrite(ctx context.Context, d *difference) (written []manifest, err error) {
	capacity := maxEntries
	if d.content == iceberg.ManifestContentData {
		capacity = min(max(maxMetrics/len(r.schema.Columns), 2*fewEntries), maxEntries)
	}
	d.merge(capacity)
	var entries []iceberg.ManifestEntry
	for added, opened := d.added, d.opened; len(added)+len(opened)+len(entries) > 0; {
		var more []iceberg.ManifestEntry
		switch n := min(len(entries), capacity); {
		case n == capacity || len(added)+len(opened) == 0:
			var m manifest
			m, err = r.writeManifest(ctx, d.content, entries[:n])
			written, entries = append(written, m), entries[n:]
		case len(opened) > 0:
			more, err = r.readEntries(ctx, opened[0].ManifestFile)
			more, opened = slices.DeleteFunc(more, func(e iceberg.ManifestEntry) bool { return !d.wanted[r.pathOfEntry(e)] }), opened[1:]
		default:
			more, err = r.describeAll(ctx, d.content, added[:min(len(added), capacity)])
			added = added[len(more):]
		}
		if err != nil {
			return nil, err
		}
		entries = append(entries, more...)
	}
	return written, nil
}

func (r *revision) describeAll(ctx context.Context, content iceberg.ManifestContent, files []table.File) ([]iceberg.ManifestEntry, error) {
	entries := make([]iceberg.ManifestEntry, len(files))
	var reads errgroup.Group
	reads.SetLimit(parallelCalls)
	for i, f := range files {
		reads.Go(func() (err error) {
			entries[i], err = r.describe(ctx, content, f)
			return err
		})
	}
	return entries, reads.Wait()
}

// summary returns the snapshot's properties, from which engines estimate the table's size.
func (r *revision) summary(data, deletes *difference) map[string]string {
	rows, dataBytes := totals(r.generation.Files)
	dead, deleteBytes := totals(r.generation.Deletes)
	added, _ := totals(data.added)
	summary := map[string]string{"operation": "overwrite", generationKey: generationName(r.generation)}
	for key, n := range map[string]int64{
		"added-data-files": int64(len(data.added)), "added-records": added,
		"total-data-files": int64(len(data.wanted)), "total-records": rows,
		"total-delete-files": int64(len(deletes.wanted)), "total-position-deletes": dead, "total-equality-deletes": 0,
		"total-files-size": dataBytes + deleteBytes,
	} {
		summary[key] = strconv.FormatInt(n, 10)
	}
	return summary
}

func totals(files []table.File) (rows, bytes int64) {
	for _, f := range files {
		rows, bytes = rows+f.Rows, bytes+f.Bytes
	}
	return rows, bytes
}
