package follow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"golang.org/x/sync/semaphore"

	"freshet/internal/connect"
	"freshet/internal/fault"
	"freshet/internal/mirror"
	"freshet/internal/row"
	"freshet/internal/source"
	"freshet/internal/sqoop/cells"
	"freshet/internal/sqoop/console"
	"freshet/internal/sqoop/database"
	"freshet/internal/sqoop/importer"
	"freshet/internal/sqoop/line"
	"freshet/internal/table"
)

// renderings is how many tables are rendered at once, in the quarter of the memory that the mirror leaves.
const renderings = 1

// Run follows an import or import-all-tables until ctx ends, or with --once until it has caught up.
func Run(ctx context.Context, o *line.Options, c *console.Console) error {
	j := &job{
		Options: o, console: c, log: slog.New(slog.NewTextHandler(c.Err, nil)),
		all: o.Table == "" && o.Query == "", turns: semaphore.NewWeighted(renderings),
	}
	err := j.run(ctx)
	if left, ok := errors.AsType[mirror.Unmirrored](err); ok {
		err = fault.New(left.Error(), left[0].Cure)
	}
	if f := fault.Of(err); f != nil && j.reword(f.Cure) != f.Cure {
		return fault.New(f.Cause, j.reword(f.Cure))
	}
	if errors.Is(err, context.Canceled) && !o.Once {
		return nil // a signal is how it is meant to end
	}
	return err
}

func (j *job) run(ctx context.Context) (err error) {
	dial, err := j.connect(ctx)
	if err != nil {
		return err
	}
	defer j.db.Close()
	if j.HBase.Table != "" {
		if j.hbase, err = cells.Open(j.Options); err != nil {
			return err
		}
		defer j.hbase.Close()
	}
	selection, err := j.selectTables(ctx)
	if err != nil {
		return err
	}
	h, err := j.findHome(ctx)
	if err != nil {
		return err
	}
	defer h.close()
	c := mirror.Config{Settings: j.settings(h.url), Once: j.Once, Dial: dial, Target: h.state, Log: j.log, Progress: &mirror.Progress{}}
	j.every, c.Reword = c.Every, j.reword
	c.Selection, c.Renderer = selection, func(w mirror.Workshop) mirror.Renderer { return &renderer{job: j, Workshop: w} }
	if err := j.prepare(ctx, &c, h); err != nil {
		return err
	}
	if c.Spark, err = importer.NewEngine(j.Options, j.console); err != nil {
		return err
	}
	return h.serve(ctx, j, c)
}

// connect opens the line's database, and returns the mirror's way to it.
func (j *job) connect(ctx context.Context) (connect.Dialer, error) {
	product, address, password, err := database.Native(j.Connection)
	if err != nil {
		return nil, err
	}
	if product == "" {
		return nil, fault.New("--follow reads MySQL, MariaDB and PostgreSQL", "repeat the import as a saved job, or mirror the table with `freshet run --poll`")
	}
	fold := func(name string) string { return name }
	if product == database.Postgres {
		fold = strings.ToLower
	}
	if j.choice, err = choose(j.Rows, fold); err != nil {
		return nil, err
	}
	if err := j.check(); err != nil {
		return nil, err
	}
	dial, err := connect.To(address, password)
	if err != nil {
		return nil, err
	}
	j.db, err = database.Open(ctx, j.Connection)
	return dial, err
}

// selectTables finds the line's table, or else the namespace of all.
func (j *job) selectTables(ctx context.Context) (s source.Selection, err error) {
	name := j.table
	if j.all {
		names, err := j.db.Tables(ctx)
		if err != nil || len(names) == 0 {
			return s, cmp.Or(err, fault.New("the database has no tables", "check the database and schema that the line names"))
		}
		name = names[0]
	}
	if j.first, err = j.db.Table(ctx, name); err != nil {
		return s, err
	}
	if j.digest = j.lineDigest(); !j.all {
		j.primaryKey = j.first.Key
		return source.Selection{Tables: []string{literal(j.first.Name.String())}}, nil
	}
	s.Tables = []string{literal(j.first.Name.Namespace) + ".*"}
	for _, name := range j.ExcludeTables {
		s.Exclude = append(s.Exclude, literal(row.Name{Namespace: j.first.Name.Namespace, Table: name}.String()))
	}
	return s, nil
}

// prepare completes the mirror's settings, and finds what would stop the table before anything is written.
func (j *job) prepare(ctx context.Context, c *mirror.Config, h *home) error {
	t, err := j.access(ctx, c, h)
	if err != nil || j.all {
		return err
	}
	if err := j.shape(&c.Settings, t); err != nil {
		return err
	}
	if t, err = j.try(ctx, *c, ""); err != nil {
		return err
	}
	v, err := j.completeView(ctx, t, table.Form{})
	if err != nil {
		return fmt.Errorf("cannot follow %s: %w", t.Name, err)
	}
	if _, err := importer.LeaveClass(j.Options, j.console, v.Fields); err != nil {
		return err
	}
	switch {
	case j.hbase != nil:
		if _, err = cells.Layout(j.Options, v.Fields, j.primaryKey); err == nil {
			err = j.hbase.Ensure(ctx, j.HBase.Create)
		}
		return err
	case j.merges():
		if _, err := j.mergeKey(v.Fields); err != nil {
			return err
		}
	}
	return h.checkFiles(ctx, j)
}
