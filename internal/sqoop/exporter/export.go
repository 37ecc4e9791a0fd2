// Package exporter runs Sqoop's export: all the rows of some files, a Hive table or a mirror go into a table, or none.
package exporter

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"freshet/internal/fault"
	"freshet/internal/sqoop/console"
	"freshet/internal/sqoop/database"
	"freshet/internal/sqoop/line"
	"freshet/internal/sqoop/load"
)

const (
	logger        = "mapreduce.ExportJobBase"
	managerLogger = "manager.SqlManager"
)

// An export is one run of the tool.
type export struct {
	*line.Options
	console *console.Console
	db      database.DB
	target  load.Target
	input   input
	// columns are those that the input is read as, and the plan's are those among them that are sent.
	columns []load.Column
	plan    load.Plan
	// staging is nil unless the rows pass through that table.
	staging *load.Table
}

// A tally counts the rows that were read, and those that took effect.
type tally struct{ read, applied int64 }

// Run runs the tool.
func Run(ctx context.Context, o *line.Options, c *console.Console) error {
	db, err := database.Open(ctx, o.Connection)
	if err != nil {
		return err
	}
	defer db.Close()
	target, closeTarget, err := targetOf(ctx, db)
	if closeTarget != nil {
		defer closeTarget()
	}
	if err != nil {
		return err
	}
	e := &export{Options: o, console: c, db: db, target: target}
	if e.input, err = openInput(ctx, o); err != nil {
		return err
	}
	defer e.input.close()
	if err := e.prepare(ctx); err != nil {
		return err
	}
	c.Info(logger, "Beginning export of %s", o.Table+o.Export.Call)
	start := time.Now()
	rows, err := e.transact(ctx)
	if err != nil {
		c.Info(logger, "Exported 0 records.")
		return e.confess(err)
	}
	e.report(rows, time.Since(start))
	return nil
}

// confess corrects the fault of an export to a database that has no transactions.
func (e *export) confess(err error) error {
	if driven, ok := e.db.(*database.JDBC); !ok || driven.Driver.Transactional {
		return err
	}
	cure := "remove the rows that were sent, for this database cannot roll back"
	if f := fault.Of(err); f != nil {
		cure += "; then " + strings.TrimSuffix(f.Cure, nothingChanged)
	}
	return fault.New(err.Error(), cure)
}

func (e *export) transact(ctx context.Context) (rows tally, err error) {
	first := e.plan
	if e.staging != nil {
		first.Name, first.SQL = e.staging.Name, e.staging.SQL
	}
	loader, err := e.target.Begin(ctx, first)
	if err != nil {
		return rows, err
	}
	rows, err = e.fill(ctx, loader)
	if err == nil {
		err = commit(ctx, loader)
	}
	loader.Close()
	if late, ok := errors.AsType[*load.Refusal](err); ok {
		return rows, e.trace(ctx, late)
	}
	return rows, err
}

// fill does all but commit.
func (e *export) fill(ctx context.Context, loader load.Loader) (rows tally, err error) {
	if err := e.emptyStaging(ctx, loader); err != nil {
		return rows, err
	}
	if rows, err = e.send(ctx, loader); err != nil {
		return rows, err
	}
	if e.Validate && rows.applied != rows.read {
		return rows, fault.New(fmt.Sprintf("Error validating row counts: %d of %d records took effect", rows.applied, rows.read),
			"add --update-mode allowinsert if the others are new rows, or leave out --validate")
	}
	return rows, e.migrate(ctx, loader)
}

// commit is not cut short by a signal, after which nobody would know the outcome.
func commit(ctx context.Context, loader load.Loader) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	err := loader.Commit(context.WithoutCancel(ctx))
	if _, refused := errors.AsType[*load.Refusal](err); err == nil || refused {
		return err
	}
	return fault.New(fmt.Sprintf("the commit was not confirmed: %v", err), "see whether the table has the rows before you export again")
}

// trace finds the row behind a refusal that came only when all were sent: from a deferred constraint, or as they left
// the staging table. It sends them again, straight to the table and checked at once, and commits nothing.
func (e *export) trace(ctx context.Context, late *load.Refusal) error {
	e.console.Info(logger, "The server has refused the rows (%s). Looking for the line.", late.Reason)
	plan := e.plan
	plan.Eager = true
	if loader, err := e.target.Begin(ctx, plan); err == nil {
		defer loader.Close()
		if _, err := e.send(ctx, loader); fault.Of(err) != nil {
			return err
		}
	}
	return fault.New(late.Reason, refusalCure)
}

func (e *export) report(rows tally, took time.Duration) {
	c := e.console
	c.Transferred(logger, e.input.size(), took)
	c.Info("mapreduce.Job", "Map input records=%d", rows.read)
	c.Info("mapreduce.Job", "Map output records=%d", rows.read)
	c.Info(logger, "Exported %d records.", rows.read)
	switch idle := rows.read - rows.applied; {
	case idle > 0 && e.plan.Mode == load.Update:
		c.Warn(logger, "%d of them matched a row. The other %d changed nothing; --update-mode allowinsert would insert them.", rows.applied, idle)
	case idle > 0:
		c.Warn(logger, "The server counts %d of them: a trigger or a rule has dropped the others, or sent them elsewhere.", rows.applied)
	}
	if e.Validate {
		c.Info("validation.RowCountValidator", "Data successfully validated")
	}
	if e.staging != nil {
		c.Info(managerLogger, "Migrated %d records from %s to %s", rows.applied, e.db.Quote(e.Export.StagingTable), e.db.Quote(e.Table))
	}
}
