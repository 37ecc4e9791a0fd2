package announce

import (
	"context"
	"time"

	"freshet/internal/source"
	"freshet/internal/table"
	"freshet/sink/folder"
	"freshet/sink/hive"
)

// cutsTable shows a table's cuts in Hive, and removes those that it shows no more.
type cutsTable struct {
	hive.Cuts
	f     *announced
	shown string // the newest
}

// ShownSince has no generation kept, as cuts have files of their own.
func (*cutsTable) ShownSince(context.Context) (time.Time, error) { return time.Time{}, nil }

func (t *cutsTable) show(ctx context.Context, m *table.Manifest, comments *source.Comments, recheck bool) (time.Time, error) {
	newest := m.Cuts.Newest().Name
	if newest == "" || newest == t.shown && !recheck {
		return time.Time{}, nil
	}
	if err := t.Show(ctx, m.Cuts.Kept, comments); err != nil {
		return time.Time{}, err
	}
	if err := folder.SweepCuts(ctx, t.f.Store, m); err != nil {
		return time.Time{}, err
	}
	t.shown = newest
	return time.Time{}, nil
}

func (*cutsTable) await(ctx context.Context, changed <-chan struct{}) { awaitManifest(ctx, changed) }
