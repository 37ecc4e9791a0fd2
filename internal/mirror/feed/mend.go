package feed

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"freshet/internal/mirror/outlet"
	"freshet/internal/mirror/wait"
	"freshet/internal/row"
	"freshet/internal/segment"
	"freshet/internal/table"
	"freshet/snapshot"
)

const (
	// maxWindow is more rows than any batch has.
	maxWindow = 1 << 20
	// searchBytes is the size of the splits in which a table is searched.
	searchBytes = 32 << 20
)

// A mender gives values to the cells that some updates left unchanged. It looks
// in the earlier changes, then in the mirror, and last in the source.
//
// Rows that are newer than an update are searched for the key that it gave its
// row. If the value has changed since, a later change in the topic says so, and
// the topic still replays to the table.
type mender struct {
	feed   *Feed
	table  outlet.Table
	stream uint64
	schema row.Schema
	// entries are those to mend, of which the first skip rows are sent already.
	entries      []segment.Entry
	skip, window int
	past         []*pastEntry
	// rows are older than the entries if exact is set, and else newer. They may be nil.
	rows  *anchor
	exact bool
}

// startMending takes as many entries at once as fit a batch, since a search costs much the same for one as for all.
func (t *topic) startMending(ctx context.Context, through uint64) {
	m := &mender{feed: t.pump.Feed, table: t.table, stream: t.Stream, schema: t.plan.Table.Schema, skip: t.Rows, window: min(2*t.window, maxWindow)}
	switch a := t.anchor(); {
	case a != nil && a.Next > t.Segment:
		m.rows, through = a, min(through, a.Next-1)
	case a != nil:
		if m.past, m.exact = t.searchable(); m.exact {
			m.rows = a
		}
	}
	var bytes int64
	for _, e := range t.queue {
		if e.Event != nil || e.Segment > through || bytes >= row.BatchBytes {
			break
		}
		m.entries, bytes = append(m.entries, e), bytes+e.Bytes
	}
	t.start(ctx, func(ctx context.Context) (func() error, error) {
		mended, lengths, err := m.run(ctx)
		return func() error {
			if errors.Is(err, fs.ErrNotExist) && t.anchor() != nil {
				t.dropHistory()
				return nil
			} else if err != nil {
				return err
			}
			rows, err := t.writer.Changes(ctx, mended, 0, t.pump.file)
			t.window = m.window
			t.passRows(rows, lengths)
			return err
		}, nil
	})
}

// run returns the first of the unsent rows, mended, and the length of each entry.
func (m *mender) run(ctx context.Context) (mended *segment.Block, lengths []int, err error) {
	all, block := segment.NewBlock(m.schema.Columns), segment.NewBlock(m.schema.Columns)
	for _, e := range m.entries {
		if err := m.feed.Journal.Reader.Read(ctx, e, block); err != nil {
			return nil, nil, err
		}
		for _, t := range block.Transactions {
			t.Start += all.Len()
			all.Transactions = append(all.Transactions, t)
		}
		all.AppendRange(block.Batch, 0, block.Len())
		all.Ops, lengths = append(all.Ops, block.Ops...), append(lengths, block.Len())
	}
	for {
		g := newGaps(all, m.schema, m.skip, m.window, int(m.feed.Memory/32))
		if err := m.search(ctx, g, block); !errors.Is(err, errTooMuch) {
			mended, omitted := g.mended()
			if err == nil && omitted > 0 {
				m.table.Log.Warn("left updates out of the topic: their rows are gone, and their unchanged values with them", "updates", omitted)
			}
			return mended, lengths, err
		}
		m.window = (g.to - g.from) / 2
	}
}

func (m *mender) search(ctx context.Context, g *gaps, block *segment.Block) error {
	err := g.traceOwn()
	for i := len(m.past) - 1; i >= 0 && err == nil && len(g.open) > 0; i-- {
		if e := m.past[i]; e.keys == nil || g.among(e.keys) {
			if err = m.feed.Journal.Reader.Read(ctx, e.Entry, block); err == nil {
				e.keys, err = g.traceEarlier(block.Changes)
			}
		}
	}
	if !m.exact {
		g.rekey()
	}
	if err == nil && len(g.open) > 0 && m.rows != nil && m.feed.Storage != table.None {
		err = m.searchMirror(ctx, g)
	}
	if g.rekey(); err != nil || len(g.open) == 0 {
		return err
	}
	return m.searchSource(ctx, g)
}

func (m *mender) searchMirror(ctx context.Context, g *gaps) error {
	keys, indexes := slices.Sorted(maps.Keys(g.open)), g.columns()
	wanted := func(b table.Bounds) bool {
		i, _ := slices.BinarySearch(keys, string(b.Min))
		return i < len(keys) && keys[i] <= string(b.Max)
	}
	if m.rows.Rows.Form.PartitionBy != 0 {
		wanted = nil // its keys start with a partition, which the old row may not share
	}
	return scanRows(ctx, m.feed.Store, m.rows.Rows, m.rows.stored(m.schema.Pick(indexes)), wanted, func(b *row.Batch) error {
		return g.takeRows(spread(b, indexes, len(m.schema.Columns)))
	})
}

// searchSource tries until the source answers, or the stream ends and a new fill is due anyway.
func (m *mender) searchSource(ctx context.Context, g *gaps) error {
	var retry wait.Backoff
	var failing wait.Outage
	for {
		manifest, _ := m.table.Board.Latest()
		if manifest.Stream == nil || manifest.Stream.ID != m.stream {
			return nil
		}
		t := manifest.Head().Table
		err := m.feed.Read(ctx, t, func(view snapshot.View) error {
			err := m.searchView(ctx, g, view, t.Schema)
			if err == nil {
				_, err = view.Finish(ctx)
			}
			return err
		})
		if err == nil || errors.Is(err, errTooMuch) || ctx.Err() != nil || m.feed.Once && retry.Total > wait.Patience {
			return err
		}
		failing.Note(m.table.Log, "cannot read unchanged values for Kafka; trying again", err)
		if err := wait.Sleep(ctx, retry.Next(wait.LongestPause)); err != nil {
			return err
		}
	}
}

// searchView fetches the rows that have open gaps. A hashed key cannot be looked
// up, so such a table is read until they are found. If it has really changed, that fails too.
func (m *mender) searchView(ctx context.Context, g *gaps, view snapshot.View, schema row.Schema) error {
	take := func(b *row.Batch) error {
		if err := g.takeRows(b.Convert(schema.Columns, m.schema.Columns)); err != nil {
			return err
		}
		return m.feed.Pace(ctx, b)
	}
	err := view.Fetch(ctx, g.openKeys().Convert(m.schema.Pick(m.schema.Key), schema.Pick(schema.Key)), take)
	if !errors.Is(err, snapshot.ErrChanged) {
		return err
	}
	splits, err := view.Plan(ctx, "", searchBytes)
	for i := 0; i < len(splits) && err == nil && len(g.open) > 0; i++ {
		err = view.Read(ctx, splits[i], take)
	}
	return err
}
