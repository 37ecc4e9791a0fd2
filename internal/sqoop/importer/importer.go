package importer

import (
	"context"
	"fmt"
	"slices"
	"time"

	"freshet/internal/record"
	"freshet/internal/spark"
	"freshet/internal/sqoop/codegen"
	"freshet/internal/sqoop/console"
	"freshet/internal/sqoop/database"
	"freshet/internal/sqoop/directory"
	"freshet/internal/sqoop/line"
	"freshet/sink/files"
)

// The classes that log in Sqoop.
const (
	toolLogger  = "tool.ImportTool"
	jobLogger   = "mapreduce.ImportJobBase"
	splitLogger = "db.DataDrivenDBInputFormat"
)

// An Opener returns the destination of a line that names one table or a query.
type Opener func(context.Context, *line.Options, *console.Console) (Destination, error)

// Run imports a table or a query. It returns the --last-value of the next incremental import, or nil if that stays as it was.
func Run(ctx context.Context, o *line.Options, c *console.Console, open Opener) (next *string, err error) {
	j, err := connect(ctx, o, c)
	if err != nil {
		return nil, err
	}
	defer j.close()
	return j.run(ctx, open)
}

// RunAll imports every table, and stops at the first that fails.
func RunAll(ctx context.Context, o *line.Options, c *console.Console, open Opener) error {
	j, err := connect(ctx, o, c)
	if err != nil {
		return err
	}
	defer j.close()
	tables, err := j.db.Tables(ctx)
	if err != nil {
		return err
	}
	for _, name := range o.ExcludeTables {
		if !slices.Contains(tables, name) {
			c.Warn(toolLogger, "--exclude-tables names %q, and there is no such table.", name)
		}
	}
	for _, table := range tables {
		if slices.Contains(o.ExcludeTables, table) {
			c.Printf("Skipping table: %s\n", table)
			continue
		}
		one := *o
		one.Table = table
		if _, err := (&job{o: &one, c: c, db: j.db, engine: j.engine}).run(ctx, open); err != nil {
			return fmt.Errorf("table %s: %w", table, err)
		}
	}
	return nil
}

// Settle finishes or undoes a saved job's attempt that did not end well, and tells whether it had committed.
func Settle(ctx context.Context, o *line.Options, c *console.Console, open Opener) (next string, committed bool, err error) {
	d, err := open(ctx, o, c)
	if err != nil {
		return "", false, err
	}
	defer d.Close()
	mark, err := d.Settle(ctx, o.Job.ID)
	return mark.Last, err == nil && mark.Job == o.Job.ID && mark.Run == o.Job.Run, err
}

// Layout returns how a line wants its files.
func Layout(o *line.Options, fields []record.Field) (files.Layout, error) {
	codec, err := files.Codec(o.Format, o.Compress, o.Codec)
	return files.Layout{
		Format: o.Format, Codec: codec, Fields: fields, Class: record.ClassName(o.ClassName, o.PackageName, o.Table), Table: o.Table,
		Delimiters: o.Out, HiveDelims: o.HiveDelims, AvroDecimal: o.LogicalDecimals, Exponents: o.ExponentDecimals,
	}, err
}

// A job is the import of one table or query.
type job struct {
	o  *line.Options
	c  *console.Console
	db database.DB
	// engine is nil unless Spark reads the splits.
	engine *spark.Engine
	*database.Selection
	increment
}

func connect(ctx context.Context, o *line.Options, c *console.Console) (j *job, err error) {
	j = &job{o: o, c: c}
	if j.engine, err = NewEngine(o, c); err == nil {
		j.db, err = database.Open(ctx, o.Connection)
	}
	return j, err
}

func (j *job) close() {
	j.engine.Close()
	j.db.Close()
}

func (j *job) run(ctx context.Context, open Opener) (next *string, err error) {
	source, err := j.describe(ctx)
	if err != nil {
		return nil, err
	}
	if j.increment, err = j.findIncrement(ctx); err != nil {
		return nil, err
	} else if j.nothing {
		j.c.Info(toolLogger, "No new rows detected since last import.")
		return nil, nil
	}
	d, err := open(ctx, j.o, j.c)
	if err != nil {
		return nil, err
	}
	defer d.Close()
	if err := d.Prepare(ctx, source); err != nil {
		return nil, err
	}
	if err := j.transfer(ctx, d); err != nil {
		return nil, err
	}
	var mark directory.Mark
	if j.next != nil {
		mark = directory.Mark{Job: j.o.Job.ID, Run: j.o.Job.Run, Last: *j.next}
	}
	if err := d.Commit(ctx, mark); err != nil {
		return nil, err
	}
	j.tellNext()
	return j.next, nil
}

// describe finds the columns, and leaves their class on the local disk.
func (j *job) describe(ctx context.Context) (s Source, err error) {
	if j.Selection, err = database.Select(ctx, j.db, j.o); err != nil {
		return s, err
	}
	s.Table = j.Table
	s.Layout, err = LeaveClass(j.o, j.c, j.Fields)
	return s, err
}

// LeaveClass writes the class of a line's records, and returns their layout.
func LeaveClass(o *line.Options, c *console.Console, fields []record.Field) (l files.Layout, err error) {
	if err := record.CheckNames(fields, record.JavaName); err != nil {
		return l, err
	}
	if l, err = Layout(o, fields); err != nil || o.JarFile != "" {
		return l, err
	}
	jar, err := codegen.Class{Layout: l, Input: o.In}.Leave(o.OutDir, o.BinDir)
	if err != nil {
		c.Warn("orm.CompilationManager", "The record's class was not written: %v", err)
	} else {
		c.Info("orm.CompilationManager", "Writing jar file: %s", jar)
	}
	return l, nil
}

// transfer writes all the rows, and logs the lines that scripts look for, after a failure too.
func (j *job) transfer(ctx context.Context, d Destination) error {
	if j.Query != nil {
		j.c.Info(jobLogger, "Beginning query import.")
	} else {
		j.c.Info(jobLogger, "Beginning import of %s", j.o.Table)
	}
	start := time.Now()
	p, err := j.plan(ctx)
	if err != nil {
		return err
	}
	total, err := j.copy(ctx, p, d)
	if err == nil {
		j.c.Info("mapreduce.Job", "Job job_local%d_0001 completed successfully", start.Unix())
		j.c.Info("mapreduce.Job", "Counters: 2\n\tMap-Reduce Framework\n\t\tMap input records=%d\n\t\tMap output records=%[1]d", total.Rows)
		j.tellFlaws(total)
	} else {
		total = Done{}
	}
	j.c.Transferred(jobLogger, total.Bytes, time.Since(start))
	j.c.Info(jobLogger, "Retrieved %d records.", total.Rows)
	if err == nil && j.o.Validate {
		j.c.Info("mapreduce.JobBase", "Data successfully validated")
	}
	return err
}

func (j *job) tellFlaws(total Done) {
	for _, note := range total.Notes {
		j.c.Warn(jobLogger, "%s", note)
	}
	became := "NULL"
	if j.Rules.ZeroDates == "round" {
		became = "0001-01-01"
	}
	for i, n := range total.ZeroDates {
		if n > 0 {
			j.c.Warn(jobLogger, "%d zero date(s) in column %s were written as %s; to keep them, cast the column to CHAR in a --query.", n, j.Fields[i].Name, became)
		}
	}
}
