// Package announce keeps a Hive metastore in line with a mirror's manifests: each
// table, its live view and its cuts. It keeps the files that Hive shows from being removed.
package announce

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"freshet/internal/fault"
	"freshet/internal/mirror/outlet"
	"freshet/internal/row"
	"freshet/internal/segment"
	"freshet/internal/source"
	"freshet/internal/table"
	"freshet/merge"
	"freshet/sink/hive"
)

// Config is what an Announcer needs.
type Config struct {
	outlet.Writer
	Settings
	Every, Retain time.Duration
	// Cuts is set if each table has a table of its cuts beside it.
	Cuts bool
	// Source is asked for the tables' comments.
	Source source.Server
	// Merger and Turns are those of the tables' own merges, which a live view shares.
	Merger *merge.Engine
	Turns  *rate.Limiter
}

// An Announcer is a session's link to the metastore.
type Announcer struct {
	Config
	client *hive.Client
	// layering writes fresh layers, which must not wait for their turn behind the merge of a whole table.
	layering *merge.Engine
	tables   atomic.Int64
	// unreachable is set during an outage, which is logged once for all tables.
	unreachable atomic.Bool
}

// New returns an announcer that serves until ctx ends.
func New(ctx context.Context, c Config) (*Announcer, error) {
	client, err := hive.New(c.Metastores...)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, client.Close)
	return &Announcer{Config: c, client: client, layering: c.Engine("layering")}, nil
}

// Follower is what an Announcer needs of a table's follower.
type Follower struct {
	// Finished is closed when a run with Once has finished with the table.
	Finished <-chan struct{}
	// GiveUp makes such a run fail.
	GiveUp func(fault.Fault)
	// Overlay writes a layer for entries to the table's folder dir, or returns nil if only a new base can show them.
	Overlay func(ctx context.Context, engine *merge.Engine, base *table.Manifest, older []*table.Generation, entries []segment.Entry, dir string) (*table.Generation, error)
}

// announced is one table's part of an Announcer.
type announced struct {
	*Announcer
	Follower
	name  row.Name
	log   *slog.Logger
	board *outlet.Board
	gauge *outlet.Gauge
}

// Add pins all of a table's files, since the metastore may point at any until it
// has been asked. run announces the table until its context ends, or with Once
// until the follower has finished and its last manifest is announced.
func (a *Announcer) Add(t outlet.Table, follower Follower) (run func(context.Context) error) {
	a.tables.Add(1)
	f := &announced{Announcer: a, Follower: follower, name: t.Name, log: t.Log, board: t.Board, gauge: t.Gauge}
	heralds := f.newHeralds()
	return func(ctx context.Context) error {
		group, ctx := errgroup.WithContext(ctx)
		for _, h := range heralds {
			group.Go(func() error { return h.run(ctx) })
		}
		return group.Wait()
	}
}

func (f *announced) newHeralds() []*herald {
	owner := hive.Owner{Client: f.client, Source: f.name, URL: f.Store.URL, Target: f.First.Writer.Target, Epoch: f.First.Number, Spark3: f.Spark3}
	name := f.NameOf(f.name)
	live := hive.Live{Owner: owner, Name: name.LiveName()}
	var view exhibit = &formerView{Live: live, f: f}
	if f.Live {
		view = &liveView{Live: live, f: f}
	}
	heralds := []*herald{f.newHerald(segment.Hive, name, &generations{hive.Mirror{Owner: owner, Name: name}}), f.newHerald(segment.HiveLive, live.Name, view)}
	if cuts := (hive.Cuts{Owner: owner, Name: name.CutsName()}); f.Cuts {
		heralds = append(heralds, f.newHerald(segment.HiveCuts, cuts.Name, &cutsTable{Cuts: cuts, f: f}))
	}
	return heralds
}

// generations shows each published generation as the table itself.
type generations struct{ hive.Mirror }

func (g *generations) show(ctx context.Context, m *table.Manifest, comments *source.Comments, recheck bool) (time.Time, error) {
	if recheck {
		g.Forget()
	}
	return m.Published.Published, g.Show(ctx, m.Published, comments)
}

func (*generations) await(ctx context.Context, changed <-chan struct{}) { awaitManifest(ctx, changed) }

func awaitManifest(ctx context.Context, changed <-chan struct{}) {
	select {
	case <-changed:
	case <-ctx.Done():
	}
}
