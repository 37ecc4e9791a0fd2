package postgres

import (
	"context"
	"encoding/json"
	"slices"

	"freshet/internal/row"
	"freshet/internal/source"
)

// Pollable implements source.Pollable.
type Pollable struct{ *Server }

// Check implements source.Server.
func (p Pollable) Check(context.Context) error {
	if p.version < oldestVersion {
		return p.tooOld()
	}
	return nil
}

// End implements source.Pollable.
func (p Pollable) End(ctx context.Context) (source.Point, error) {
	var micros int64
	err := p.Get(ctx, "SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::int8", nil, &micros)
	return source.Point(micros), err
}

// Views implements source.Pollable. Materialized views and foreign tables count too.
func (p Pollable) Views(ctx context.Context) (names []row.Name, err error) {
	var name row.Name
	err = p.Each(ctx, `SELECT n.nspname, c.relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
		WHERE c.relkind IN ('v', 'm', 'f') AND NOT c.relispartition AND c.relpersistence <> 't' AND c.oid >= 16384
		  AND n.nspname <> 'information_schema' ORDER BY 1, 2`, nil, []any{&name.Namespace, &name.Table}, func() error {
		names = append(names, name)
		return nil
	})
	return names, err
}

// Describe implements source.Pollable.
func (p Pollable) Describe(ctx context.Context, name row.Name, mergeKey []string) (source.Table, error) {
	t, d, err := p.define(ctx, name)
	if err != nil {
		return t, err
	}
	if err := p.CheckSelectable(d); err != nil {
		return t, err
	}
	for i := range d.Leaves {
		d.Leaves[i].Full = true // a query gives whole rows, whatever the log would
	}
	if t.Schema.Key, t.Schema.Unique, err = d.chooseKey(mergeKey); err != nil {
		return t, err
	}
	t.Native, err = json.Marshal(d)
	return t, err
}

// CheckSelectable is CheckReadable without what only the log needs.
func (p Pollable) CheckSelectable(d *Definition) error {
	logged := *d
	if logged.Leaves = slices.Clone(d.Leaves); !d.Partitioned() {
		logged.Kind = "r"
	}
	for i := range logged.Leaves {
		logged.Leaves[i].Foreign, logged.Leaves[i].Unlogged = false, false
	}
	return p.CheckReadable(&logged)
}

// openSQL finds other roles' transactions by their locks, as their start is
// hidden. The start of a prepared one is gone. Our own sessions never write.
const openSQL = `
	WITH open AS (
	  SELECT xact_start AS start, backend_xid IS NOT NULL OR state = 'active' AND query ~* '^\s*(insert|copy)' AS writes
	  FROM pg_stat_activity
	  WHERE datname = current_database() AND usesysid IS NOT NULL AND NOT starts_with(application_name, '` + applicationPrefix + `')
	    AND (xact_start IS NOT NULL OR state IS NULL AND pid IN (SELECT pid FROM pg_locks WHERE locktype = 'virtualxid'))
	  UNION ALL SELECT 'epoch', true FROM pg_prepared_xacts WHERE database = current_database())`

// OldestSQL returns the start of the oldest open transaction, in microseconds, whether some are hidden, and the user.
const OldestSQL = openSQL + `
	SELECT (extract(epoch FROM min(start)) * 1000000)::int8, count(*) > count(start), current_user FROM open`

// activitySQL takes the log's zone for the server's, as our sessions have UTC.
const activitySQL = openSQL + `
	SELECT now(), extract(epoch FROM (now() AT TIME ZONE current_setting('log_timezone')) - (now() AT TIME ZONE 'UTC'))::int8 * 1000000000,
	       least(now(), min(start)), least(now(), min(start) FILTER (WHERE writes)),
	       count(*) > count(start), pg_is_in_recovery() OR NOT current_setting('track_activities')::bool
	FROM open`

// Activity implements source.Pollable.
func (p Pollable) Activity(ctx context.Context) (a source.Activity, err error) {
	var hidden, untracked bool
	err = p.Get(ctx, activitySQL, nil, &a.Now, (*int64)(&a.Zone), &a.Oldest, &a.OldestWriter, &hidden, &untracked)
	if untracked {
		a.Blind = "the server is a standby, or has track_activities off"
	} else if hidden {
		a.Blind = "that takes GRANT pg_read_all_stats TO " + p.User()
	}
	return a, err
}
