package hive

import (
	"cmp"
	"context"
	"maps"
	"time"

	hms "github.com/beltran/gohive/hive_metastore"

	"freshet/internal/source"
	"freshet/internal/table"
)

// settle is the time between adding a partition and filling it. A reader first
// lists the partitions and then fetches them, and must not miss one that has rows by then.
const settle = 500 * time.Millisecond

// Mirror is the external table that shows a mirror's published generation. Its calls never overlap.
type Mirror struct {
	Owner
	Name Name

	// locations are those of the partitions, by value; nil until the metastore has been asked.
	locations map[string]string
}

// ShownSince returns when the generation that the table shows was published, or the zero time if it shows none.
func (m *Mirror) ShownSince(ctx context.Context) (time.Time, error) { return m.shownSince(ctx, m.Name) }

// Forget has the next Show check every partition, in case someone else has changed one.
func (m *Mirror) Forget() { m.locations = nil }

// Show creates the table or switches it to g. Repeating it is harmless. comments may be nil.
func (m *Mirror) Show(ctx context.Context, g *table.Generation, comments *source.Comments) error {
	schema := g.Schema()
	s, err := partitionedShapeOf(schema, comments)
	if err != nil {
		return err
	}
	found, err := m.find(ctx, m.Name)
	if err != nil {
		return err
	}
	whole, partitions := folder{location: m.location(g.Folder())}, map[string]folder{}
	for _, f := range m.foldersOf(g) {
		if whole.add(f); s.key != nil {
			partitions[partitionValue(schema.PartitionColumn().Type, f.partition)] = f
		}
	}
	if s.key != nil {
		whole.location = m.emptyFolder()
	}
	want := m.define(m.Name, s, whole.location)
	maps.Copy(want.Parameters, whole.statistics())
	want.Parameters[publishedKey] = g.Published.Format(time.RFC3339Nano)
	switch {
	case found == nil && s.key == nil:
		return m.put(ctx, want, nil)
	case found == nil || !sameFields(found.PartitionKeys, want.PartitionKeys):
		return m.replace(ctx, want, found, partitions)
	case s.key == nil:
		return m.put(ctx, want, found)
	default:
		return m.switchPartitions(ctx, want, found, partitions)
	}
}

// replace builds the table under another name, so that no reader finds it
// without its partitions. The metastore cannot change a table's partition key.
func (m *Mirror) replace(ctx context.Context, want, found *hms.Table, partitions map[string]folder) error {
	m.locations = nil
	name := Name{m.Name.Database, m.Name.Table + "_freshet_draft"}
	abandoned, err := m.find(ctx, name)
	if err != nil {
		return err
	}
	if err := m.drop(ctx, abandoned); err != nil {
		return err
	}
	draft := *want
	draft.TableName, draft.Parameters = name.Table, maps.Clone(want.Parameters)
	if err := m.put(ctx, &draft, nil); err != nil {
		return err
	}
	if err := m.Client.addPartitions(ctx, &draft, partitions); err != nil {
		return err
	}
	built, err := m.find(ctx, name)
	if built == nil {
		return cmp.Or(err, ErrSuperseded)
	}
	if err := m.drop(ctx, found); err != nil {
		return err
	}
	if err := m.put(ctx, want, built); err != nil {
		return err
	}
	m.remember(partitions)
	return nil
}

// switchPartitions changes all rows in one call. Partitions that come are added
// before it and those that go are dropped after it, and meanwhile they are empty.
func (m *Mirror) switchPartitions(ctx context.Context, want, found *hms.Table, partitions map[string]folder) error {
	before, err := m.takeLocations(ctx)
	if err != nil {
		return err
	}
	empty, added, moved, gone := folder{location: m.emptyFolder()}, map[string]folder{}, map[string]folder{}, []string{}
	reshaped := !sameFields(found.Sd.Cols, want.Sd.Cols)
	for value, f := range partitions {
		location, exists := before[value]
		if !exists {
			added[value] = empty
		}
		if reshaped || !SamePlace(location, f.location) {
			moved[value] = f
		}
	}
	for value := range before {
		if _, stays := partitions[value]; !stays {
			moved[value], gone = empty, append(gone, value)
		}
	}
	if err := m.Client.addPartitions(ctx, found, added); err != nil {
		return err
	}
	if len(added) > 0 {
		select {
		case <-time.After(settle):
		case <-ctx.Done():
		}
	}
	if err := m.Client.alterPartitions(ctx, want, moved); err != nil {
		return err
	}
	if err := m.put(ctx, want, found); err != nil {
		return err
	}
	if err := m.Client.dropPartitions(ctx, want, gone); err != nil {
		return err
	}
	m.remember(partitions)
	return nil
}

// takeLocations returns where the partitions point, and forgets it, as a switch that fails leaves it unknown.
func (m *Mirror) takeLocations(ctx context.Context) (map[string]string, error) {
	locations := m.locations
	if m.locations = nil; locations != nil {
		return locations, nil
	}
	locations = map[string]string{}
	err := m.Client.EachPartition(ctx, m.Name, func(p *hms.Partition) { locations[p.Values[0]] = p.Sd.Location })
	return locations, err
}

func (m *Mirror) remember(partitions map[string]folder) {
	m.locations = make(map[string]string, len(partitions))
	for value, f := range partitions {
		m.locations[value] = f.location
	}
}
