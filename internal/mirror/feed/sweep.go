package feed

import (
	"context"

	"freshet/internal/row"
	"freshet/internal/segment"
	"freshet/internal/source"
	"freshet/internal/table"
	"freshet/merge"
	"freshet/sink/folder"
)

// topicKeys is a topic as a table: the keys whose last record is no tombstone.
var topicKeys = source.Table{Name: sweepsTable, Schema: row.Schema{Key: []int{0}, Unique: true, Columns: []row.Column{
	{ID: 1, Name: "key", Type: row.Type{Kind: row.Binary}},
	{ID: 2, Name: "partition", Type: row.Type{Kind: row.Int32}},
}}}

// sweep empties the topic of the keys that the fill will not bring, or after a TRUNCATE of all.
// It comes before the fill, so that a key which another producer spelt otherwise is removed first.
func (t *topic) sweep(ctx context.Context) (bool, error) {
	if t.scan != nil {
		return true, t.sendTombstones(ctx)
	}
	var a *anchor
	if t.Fill != "" {
		if a = t.fillRows(); a == nil {
			return true, nil
		}
	}
	// The topic is read as consumers see it, so it must have all that was sent.
	if t.pump.producer.Age() > 0 {
		if err := t.pump.commit(ctx); err != nil {
			return false, err
		}
	}
	empty, err := t.pump.producer.Empty(ctx, t.name)
	switch {
	case err != nil || empty:
	case t.plan.Table.Schema.Unique:
		t.startSweep(ctx, a)
		return false, nil
	case a != nil: // rows without keys can only be removed all at once
		err = t.writer.Truncate(ctx, a.Origin)
	}
	t.Sweep, t.changed = err != nil, true
	return true, err
}

func (t *topic) startSweep(ctx context.Context, a *anchor) {
	s := &sweep{pump: t.pump, topic: t.name, rows: a, schema: t.plan.Table.Schema, key: t.writer.Keyer()}
	t.start(ctx, func(ctx context.Context) (func() error, error) {
		stale, err := s.run(ctx)
		return func() error {
			if err == nil {
				t.scan = newRowScan(ctx, t.pump.Store, stale, topicKeys.Schema.Columns, 0)
				t.scan.folder = stale.Folder()
			} else if a != nil {
				return t.orRefill(err)
			}
			return err
		}, nil
	})
}

func (t *topic) sendTombstones(ctx context.Context) error {
	b, _, err := t.scan.next()
	if b == nil && err == nil {
		defer t.closeScan()
		t.Sweep, t.changed = false, true
		return t.pump.Store.Remove(ctx, t.scan.folder)
	}
	for i := 0; err == nil && i < b.Len(); i++ {
		err = t.writer.Tombstone(ctx, b.Vectors[1].Int32(i), b.Vectors[0].Bytes(i))
	}
	return err
}

// A sweep finds a topic's stale keys with the merge engine, which bounds its
// memory: it replays the topic into a table of keys, and deletes the mirror's from it.
type sweep struct {
	pump   *pump
	topic  string
	rows   *anchor // nil for none
	schema row.Schema
	key    func([]byte, *row.Batch, int) []byte

	block *segment.Block
	add   func(*segment.Block) error
}

func (s *sweep) run(ctx context.Context) (*table.Generation, error) {
	g := table.Generation{Dir: s.pump.Stamp(folder.Prefix), Table: topicKeys, Form: table.Form{Storage: table.None}}
	s.block = segment.NewBlock(topicKeys.Schema.Columns)
	return s.pump.sweeper.Merge(ctx, merge.Job{
		Base: &g, Next: g, Replay: true, Bytes: s.pump.Memory / 8,
		Changes: func(add func(*segment.Block) error) error {
			s.add = add
			return s.replay(ctx)
		},
	})
}

func (s *sweep) replay(ctx context.Context) error {
	err := s.pump.producer.Read(ctx, s.topic, func(partition int32, key, value []byte) error {
		switch {
		case key == nil:
			return nil
		case value == nil:
			return s.note(row.Delete, key, partition)
		default:
			return s.note(row.Insert, key, partition)
		}
	})
	if err == nil && s.rows != nil {
		err = s.deleteKept(ctx)
	}
	if err != nil || s.block.Len() == 0 {
		return err
	}
	return s.flush()
}

func (s *sweep) deleteKept(ctx context.Context) error {
	var key []byte
	return scanRows(ctx, s.pump.Store, s.rows.Rows, s.rows.stored(s.schema.Pick(s.schema.Key)), nil, func(keys *row.Batch) (err error) {
		b := spread(keys, s.schema.Key, len(s.schema.Columns))
		for i := 0; err == nil && i < keys.Len(); i++ {
			key = s.key(key[:0], b, i)
			err = s.note(row.Delete, key, 0)
		}
		return err
	})
}

// spread is the inverse of Project. The other vectors are empty.
func spread(b *row.Batch, indexes []int, columns int) *row.Batch {
	whole := &row.Batch{Vectors: make([]row.Vector, columns)}
	for i, column := range indexes {
		whole.Vectors[column] = b.Vectors[i]
	}
	return whole
}

func (s *sweep) note(op row.Op, key []byte, partition int32) error {
	s.block.Ops = append(s.block.Ops, op)
	s.block.Vectors[0].AppendBytes(key)
	if s.block.Vectors[1].Append32(uint32(partition)); len(s.block.Vectors[0].Data) < row.BatchBytes/4 {
		return nil
	}
	return s.flush()
}

func (s *sweep) flush() error {
	defer s.block.Reset()
	s.block.Transactions = append(s.block.Transactions, segment.Transaction{})
	return s.add(s.block)
}
