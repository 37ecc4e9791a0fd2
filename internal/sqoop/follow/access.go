package follow

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"freshet/internal/fault"
	"freshet/internal/mirror"
	"freshet/internal/row"
	"freshet/internal/source"
)

// access has the mirror read the log if the user may, and otherwise poll. It returns the table, unless all are followed.
func (j *job) access(ctx context.Context, c *mirror.Config, h *home) (source.Table, error) {
	if h.newest != nil {
		var was mirror.Settings
		if err := json.Unmarshal(h.newest.Writer.Settings, &was); err != nil {
			return source.Table{}, err
		}
		if len(was.Poll.Column) == 0 { // a passing fault of the log is no reason to give up one's place in it
			return j.try(ctx, *c, "")
		}
	}
	t, err := j.try(ctx, *c, h.url)
	closed := fault.Of(err)
	switch {
	case closed == nil || j.all:
		return t, err
	case j.Mode == "":
		return t, fault.New("--follow needs the log to see updates and deletes, and cannot use it: "+closed.Cause,
			closed.Cure+"; or, to poll with SELECT alone, add --incremental and --check-column")
	case j.deletes():
		return t, fault.New("--deletes apply needs the log, as polling sees no deletes, and cannot use it: "+closed.Cause, closed.Cure)
	default:
		j.log.Warn("the log cannot be used, so "+j.CheckColumn+" is polled", "cause", closed.Cause, "fix", j.reword(closed.Cure))
	}
	c.Poll.Column = mirror.Choice{literal(j.first.Name.String()): {j.CheckColumn}}
	return j.try(ctx, *c, "")
}

// try describes the table as the mirror would. With a url it asks too whether the source would take a new target there.
func (j *job) try(ctx context.Context, c mirror.Config, url string) (t source.Table, err error) {
	name := j.first.Name
	src, err := c.Dialer()(ctx)
	if err != nil {
		return t, err
	}
	defer src.Close()
	if err := src.Check(ctx); err != nil {
		return t, err
	}
	if j.all {
		return t, j.warnUnlogged(ctx, src)
	}
	if t, err = c.Describe(ctx, src, name); err != nil {
		return t, fmt.Errorf("cannot follow %s: %w", name, err)
	}
	if url != "" {
		_, err = src.Admit(ctx, url, []row.Name{name})
	}
	return t, err
}

// warnUnlogged names what import-all-tables would import, and the mirror does not list.
func (j *job) warnUnlogged(ctx context.Context, catalog source.Catalog) error {
	listings, err := catalog.Tables(ctx)
	if err != nil {
		return err
	}
	logged := map[row.Name]bool{}
	for _, l := range listings {
		logged[l.Name] = true
	}
	names, err := j.db.Tables(ctx)
	names = slices.DeleteFunc(names, func(name string) bool {
		return logged[row.Name{Namespace: j.first.Name.Namespace, Table: name}] || slices.Contains(j.ExcludeTables, name)
	})
	if len(names) > 0 {
		j.log.Warn("views and single partitions are not followed", "tables", strings.Join(names, ","),
			"fix", "follow each with --table and --incremental, or name it in --exclude-tables")
	}
	return err
}
