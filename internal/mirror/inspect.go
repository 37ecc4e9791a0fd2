package mirror

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"freshet/cdc"
	"freshet/internal/fault"
	"freshet/internal/inspection"
	"freshet/internal/row"
	"freshet/internal/segment"
	"freshet/internal/source"
	"freshet/internal/store"
	"freshet/internal/table"
	"freshet/internal/target"
	"freshet/sink/hive"
	"freshet/sink/iceberg"
)

// inspector makes the checks of a start, and those of each table, and goes on after a failure.
type inspector struct {
	contender
	report   *inspection.Report
	selected []row.Name
}

// Inspect adds to a report all that would keep a run from working. It changes nothing.
func Inspect(ctx context.Context, c Config, r *inspection.Report) {
	in := &inspector{contender: contender{process: &process{Config: c}}, report: r}
	err := in.dial(ctx)
	defer in.hangUp()
	reached := err == nil
	if reached {
		r.Add("source", in.source.Address+" can be read", in.source.Check(ctx))
	} else {
		r.Add("source", "", err)
	}
	if _, unopened := c.Target.(store.Absent); !unopened {
		in.inspectTarget(ctx, reached)
	}
	if reached {
		in.inspectTables(ctx)
		in.inspectLog(ctx)
	}
	in.inspectOutlets(ctx, reached)
}

func (in *inspector) inspectTarget(ctx context.Context, reached bool) {
	var err error
	if reached {
		if err = in.look(ctx); err == nil {
			err = in.checkTwin(ctx)
		}
	} else if in.newest, err = segment.Newest(ctx, in.Target); in.newest == nil && err == nil {
		err = target.CheckEmpty(ctx, in.Target)
	}
	what := " is new"
	if err != nil {
		in.newest = nil
	} else if in.newest != nil {
		in.mirrored, err = table.LoadAll(ctx, in.Target)
		what = " is the mirror of " + in.newest.Writer.Address
	}
	faults := []error{err}
	for _, m := range in.mirrored {
		faults = append(faults, in.checkStored(m))
	}
	room, err := store.Room(ctx, in.Target)
	if room < 0 {
		what += ", and can be read; only a run tries writing there"
	} else {
		what += ", and has " + humanize.IBytes(uint64(room)) + " free"
	}
	in.report.Add("target", in.Target.URL("")+what, append(faults, err)...)
}

func (in *inspector) inspectTables(ctx context.Context) {
	listings, err := in.source.Tables(ctx)
	if err != nil {
		in.report.Add("tables", "", err)
		return
	}
	faults := []error{in.checkNames(listings)}
	listings = slices.DeleteFunc(listings, func(l source.Listing) bool { return !in.Has(l.Name) })
	for _, l := range listings {
		in.selected, faults = append(in.selected, l.Name), append(faults, in.inspectTable(ctx, l))
	}
	if err := in.checkTables(ctx, listings, false); err != nil {
		if _, repeated := errors.AsType[Unmirrored](err); !repeated {
			faults = append(faults, err)
		}
	}
	faults = append(faults, in.checkShaping(ctx))
	if len(listings) == 0 {
		in.report.Warn("tables", fault.New("no table is selected that this user can see", "check the database's name, --tables, and that the user may SELECT"))
	}
	in.report.Add("tables", fmt.Sprintf("all %d can be mirrored", len(listings)), faults...)
}

func (in *inspector) inspectTable(ctx context.Context, l source.Listing) error {
	t, err := in.Describe(ctx, in.source, l.Name)
	if err == nil {
		_, err = in.form(t, table.Form{})
	}
	entry := inspection.Table{Table: l.Name.String(), Rows: l.Rows, Bytes: l.Bytes, Action: inspection.Copy, Key: []string{}}
	if err != nil {
		entry.Action = inspection.Refuse
	} else if slices.ContainsFunc(in.mirrored, func(m *table.Manifest) bool { return m.Name == l.Name && m.State == table.Streaming }) {
		entry.Action = inspection.Follow
	}
	if err == nil && t.Schema.Unique {
		for _, c := range t.Schema.Pick(t.Schema.Key) {
			entry.Key = append(entry.Key, c.Name)
		}
	}
	in.report.Tables = append(in.report.Tables, entry)
	var faults []error
	for _, one := range fault.All(err) {
		if f := fault.Of(one); f != nil {
			one = unmirrored(l.Name, *f)
		}
		faults = append(faults, one)
	}
	return fault.Several(faults...)
}

func (in *inspector) inspectLog(ctx context.Context) {
	var id string
	if in.newest != nil {
		id = in.newest.Writer.Target
	}
	if audit := in.source.Audit; audit != nil {
		in.report.Add("publication", "can have every table", audit(ctx, in.Target.URL(""), id, in.selected))
	}
	if in.source.Gauge == nil {
		return
	}
	held, err := in.source.Gauge.Retention(ctx, id, 0)
	switch {
	case err != nil:
		in.report.Add("log", "", err)
	case held == nil:
	case in.lostItsPlace(ctx):
	case held.Advice != nil:
		in.report.Warn("log", held.Advice)
	case held.Age > 0:
		in.report.Add("log", "is kept for "+target.Span(held.Age.Seconds()))
	default:
		in.report.Add("log", "is not purged by age")
	}
}

// lostItsPlace warns if the log does not go on from the stored position. A live writer's moves too fast to ask.
func (in *inspector) lostItsPlace(ctx context.Context) bool {
	f := in.newest
	if f == nil || f.Position == nil || !f.Last && time.Since(f.Written) < target.Silence {
		return false
	}
	_, err := in.source.Log(f.Writer.Target).Open(ctx, *f.Position)
	if !errors.Is(err, cdc.ErrLost) {
		return false
	}
	in.report.Warn("log", fault.New(err.Error(), "none is needed, but the next run copies every table again"))
	for i, t := range in.report.Tables {
		if t.Action == inspection.Follow {
			in.report.Tables[i].Action = inspection.Copy
		}
	}
	return true
}

// inspectOutlets asks each service too, which a mirror that has begun would start without.
func (in *inspector) inspectOutlets(ctx context.Context, reached bool) {
	var settings error
	if reached {
		settings = in.checkHive(ctx)
	}
	if in.Hive.Metastores != nil {
		in.report.Add("metastore", "answers, and no table's name is taken", settings, in.Hive.Ask(func(client *hive.Client) error { return in.inspectHive(ctx, client) }))
	} else if settings != nil {
		in.report.Add("metastore", "", settings)
	}
	if settings = in.checkIceberg(ctx); in.Iceberg.Catalog != nil {
		in.report.Add("catalog", "answers", settings, in.Iceberg.Catalog.Check(ctx))
	} else if settings != nil {
		in.report.Add("catalog", "", settings)
	}
	if in.Feed.Send {
		in.report.Add("broker", "answers", in.Feed.Check(ctx))
	}
}

func (in *inspector) inspectHive(ctx context.Context, client *hive.Client) error {
	if err := client.Ping(ctx); err != nil {
		return err
	}
	var faults []error
	wanted := map[hive.Name]row.Name{}
	for _, name := range in.selected {
		known := in.Hive.NameOf(name)
		if other, taken := wanted[known]; taken {
			faults = append(faults, fault.New(fmt.Sprintf("%s and %s would both be %s in Hive", other, name, known), fmt.Sprintf("add --hive-table %s=NAME", name)))
		}
		wanted[known] = name
		owner := hive.Owner{Client: client, Source: name, URL: in.Target.URL}
		if in.Storage == table.Iceberg {
			faults = append(faults, iceberg.CheckName(ctx, client, known, in.Target.URL(table.Dir(name))))
		} else {
			faults = append(faults, owner.CheckName(ctx, known))
		}
	}
	return fault.Several(faults...)
}
