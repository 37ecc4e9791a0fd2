package mirror

import (
	"cmp"
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"freshet/cdc"
	"freshet/internal/row"
	"freshet/internal/table"
	"freshet/sink/folder"
	"freshet/snapshot"
)

// restFactor keeps a table that needs copy after copy from taking more than a
// fifth of the time of the connections that read it.
const restFactor = 4

// smallCopy is the most bytes that a kill may cost of a copy that has finished.
const smallCopy = 256 << 10

// prepare starts a new stream, and a copy to go with it. The order matters: the
// table is described after one point of the log and read after a later one, and
// followed in between, so that no change to it can go unseen.
func (f *follower) prepare(ctx context.Context) error {
	if ok, err := f.mayCopy(ctx); !ok || err != nil {
		return err
	}
	stream := &cdc.Stream{ID: rand.Uint64N(1<<53) + 1}
	var form table.Form
	err := f.questions.do(ctx, func() (err error) {
		if stream.After, err = f.source.End(ctx); err != nil {
			return err
		}
		if stream.Table, err = f.Describe(ctx, f.source, f.name); err != nil {
			return err
		}
		if form, err = f.careFor(&stream.Table); err != nil {
			return err
		}
		if err = f.accept(ctx, stream.Table); err != nil {
			return err
		}
		return f.log.Enroll(ctx, stream.Table)
	})
	if err != nil {
		return snapshot.Reading(err)
	}
	listing, _ := f.listing(f.name)
	m := f.amended()
	m.State, m.Cure, m.Copies = table.Copying, "", m.Copies+1
	m.MergeKey = f.mergeKeyOf(stream.Table)
	m.Began = cmp.Or(m.Began, time.Now().UTC())
	m.Copy = &table.Copy{Generation: table.Generation{Dir: f.stamp(folder.Prefix), Table: stream.Table, Form: form}, Expected: listing.Rows}
	m.Stream = &table.Stream{ID: stream.ID, After: stream.After, Applied: f.journal.Open(stream.ID, nil, f.wake)}
	f.streams.Follow(stream)
	f.copied, f.published = true, false
	return f.save(ctx, m)
}

// copy reads the splits that are left. Nothing is published until the log has passed the copy.
func (f *follower) copy(ctx context.Context) error {
	c := f.m.Copy
	resumed := len(c.Left) < c.Splits
	if q, _ := f.journal.Pending(f.m.Stream.ID); q.Broken && (resumed || !f.copied) {
		return snapshot.ErrChanged
	}
	progress := f.Progress.begin(f.name, c.Rows(), c.Expected)
	defer f.Progress.end(progress)
	var m *table.Manifest
	var began time.Time
	err := f.rounds.read(ctx, c.Table, func(view snapshot.View) (err error) {
		if began = time.Now(); resumed {
			f.logger.Info("copy resumed", "splits_done", c.Splits-len(c.Left), "splits", c.Splits)
		} else {
			f.logger.Info("copy started")
		}
		if resumed && !c.Table.Schema.Unique { // find out before reading, rather than after
			if err := f.reconcile(ctx, view, f.amended()); err != nil {
				return err
			}
		}
		if m, err = f.copySplits(ctx, view, resumed, progress); err != nil {
			return err
		}
		if resumed && view.Exact() {
			if err := f.reconcile(ctx, view, m); err != nil {
				return err
			}
		}
		m.Copy.Until, err = view.Finish(ctx)
		return snapshot.Reading(err)
	})
	took := time.Since(began)
	if f.m.Published != nil && !began.IsZero() {
		f.rest = time.Now().Add(max(restFactor*took, f.Every))
	}
	if err != nil {
		return err
	}
	f.logger.Info("copy finished", "rows", m.Copy.Rows(), "took", took.Round(time.Millisecond))
	if !f.Once {
		if f.due, err = f.source.End(ctx); err != nil {
			return snapshot.Reading(err)
		}
	}
	m.State = table.CatchingUp
	return f.saveCopy(ctx, m)
}

// saveCopy makes a copy's files durable, and then the manifest that names them.
// A small table is read again sooner than that is stored, so its next manifest is the one that publishes it.
func (f *follower) saveCopy(ctx context.Context, m *table.Manifest) error {
	if len(m.Copy.Files) > 0 {
		if err := f.store.Sync(ctx, m.Copy.Folder()); err != nil {
			return err
		}
	}
	if m.Copy.Splits > 1 || m.Copy.Bytes() > smallCopy {
		return f.save(ctx, m)
	}
	f.board.Post(m)
	f.m = m
	return nil
}

// copySplits commits each split as it finishes, and returns a manifest, not yet saved, that has them all.
func (f *follower) copySplits(ctx context.Context, view snapshot.View, resumed bool, progress *copyProgress) (*table.Manifest, error) {
	m := f.amended()
	listing, _ := f.listing(f.name)
	if !resumed {
		splitBy, _ := f.SplitBy.For(f.name, m.Copy.Table.Schema)
		splits, err := snapshot.Plan(ctx, view, strings.Join(splitBy, ","), listing.Bytes)
		if err != nil {
			return nil, snapshot.Reading(err)
		}
		m.Stream.From, m.Copy.Splits, m.Copy.Left = view.From(), len(splits), maps.Collect(slices.All(splits))
	}
	places := slices.Sorted(maps.Keys(m.Copy.Left))
	splits := make([]snapshot.Split, len(places))
	for i, place := range places {
		splits[i] = m.Copy.Left[place]
	}
	copier := snapshot.Copier{
		View: view, Workers: f.Readers(),
		Output: table.Output{
			Store: f.store, Folder: m.Copy.Folder(), Schema: m.Copy.Schema(), Hive: m.Copy.Form.Hive,
			Name: f.fileName, Weight: 2 * table.FileWeight(listing.Bytes),
		},
		Pace: func(ctx context.Context, b *row.Batch) error {
			f.Progress.add(progress, b.Len())
			return f.pace(ctx, b)
		},
	}
	if f.Spark != nil {
		f.onSpark(&copier, m.Copy.Table, progress)
	}
	err := copier.Copy(ctx, splits, func(done []snapshot.Copied) error {
		for _, d := range done {
			m.Copy.Files, m.Copy.Lost = append(m.Copy.Files, d.Files...), m.Copy.Lost+d.Lost
			delete(m.Copy.Left, places[d.Index])
		}
		if len(m.Copy.Left) == 0 {
			return nil
		}
		if err := f.saveCopy(ctx, m); err != nil {
			return err
		}
		m = f.amended()
		return nil
	})
	return m, err
}
