// Package jdbcload exports to a database that is reached through its JDBC driver.
package jdbcload

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"freshet/internal/fault"
	"freshet/internal/jdbc"
	"freshet/internal/record"
	"freshet/internal/row"
	"freshet/internal/sqoop/database"
	"freshet/internal/sqoop/load"
	"freshet/internal/sqoop/load/mysqlload"
)

// Target implements load.Target.
type Target struct{ *database.JDBC }

func (t Target) isMySQL() bool { return t.Rules().Driver == string(database.MySQL) }

// Inspect implements load.Target.
func (t Target) Inspect(ctx context.Context, table database.Table, fields []record.Field) (load.Table, error) {
	if t.isMySQL() {
		return mysqlload.Inspect(ctx, t.Driver.Strings, table, fields)
	}
	found := load.Table{Name: table.Name, SQL: table.SQL}
	for _, f := range fields {
		found.Columns = append(found.Columns, limited(f))
	}
	if !t.Driver.Transactional {
		found.NoRollback = t.Driver.Address
	}
	return found, nil
}

// limited gives a field the limits that the driver reports: Precision is a length, and Scale a fraction.
func limited(f record.Field) load.Column {
	if f.Declared == row.DeclaredFineTimestamp {
		f.Type.Kind = row.Text
	}
	c := load.Column{Field: f}
	switch {
	case f.SQL == record.SQLChar || f.SQL == record.SQLVarChar:
		c.Length = f.Precision
	case f.SQL == record.SQLBinary || f.SQL == record.SQLVarBinary:
		c.Bytes, c.Padded = f.Precision, f.SQL == record.SQLBinary
	case f.SQL == record.SQLTime || f.SQL == record.SQLTimestamp,
		f.Java == record.Decimal && f.Type.Kind == row.Text && f.Precision > 0:
		c.Fraction = &f.Scale
	}
	return c
}

// Procedure implements load.Target.
func (t Target) Procedure(ctx context.Context, name string) (load.Table, error) {
	for _, candidate := range t.Names(name) {
		parameters, err := t.Driver.Parameters(ctx, candidate)
		found := load.Table{Name: candidate, SQL: t.Driver.QuoteTable(candidate)}
		for _, p := range parameters {
			found.Columns = append(found.Columns, limited(t.Field(p)))
		}
		if err != nil || len(parameters) > 0 {
			return found, err
		}
	}
	return load.Table{}, fault.New(fmt.Sprintf("there is no procedure %q with parameters", name), "check its spelling, and that the user may run it")
}

// Begin implements load.Target.
func (t Target) Begin(ctx context.Context, p load.Plan) (_ load.Loader, err error) {
	if p.NoRollback != "" && t.isMySQL() {
		return nil, fault.New(fmt.Sprintf("%s is a %s table, which cannot roll back, so a failure would leave some of the rows", p.SQL, p.NoRollback),
			"take via=jdbc out of the URL, or ALTER TABLE "+p.SQL+" ENGINE = InnoDB")
	}
	l := &loader{counts: p.Mode == load.Update, guarded: p.Mode == load.Upsert && t.isMySQL()}
	if l.columns, err = t.columns(ctx, p); err != nil {
		return nil, err
	}
	if l.change, err = t.change(ctx, p, l.columns); err != nil {
		return nil, err
	}
	if l.Conn, err = t.Driver.Get(ctx); err != nil {
		return nil, err
	}
	if err := l.BeginWriting(ctx); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

// columns returns those of the plan, as the driver knows them.
func (t Target) columns(ctx context.Context, p load.Plan) (found []jdbc.Column, err error) {
	if p.Mode == load.Call {
		found, err = t.Driver.Parameters(ctx, p.Name)
	} else {
		found, err = t.Driver.Describe(ctx, "SELECT "+load.Syntax{Plan: p, Quote: t.Quote}.List(p.All(), "%s", ", ")+" FROM "+p.SQL+" WHERE 1 = 0")
	}
	if err != nil {
		return nil, err
	}
	return jdbc.Fit(found, record.Columns(load.Fields(p.Columns)))
}

func (t Target) change(ctx context.Context, p load.Plan, columns []jdbc.Column) (change jdbc.Change, err error) {
	switch p.Mode {
	case load.Insert:
		return t.Driver.Insert(p.SQL, columns), nil
	case load.Update:
		return t.Driver.Update(p.SQL, columns, p.Key), nil
	case load.Call:
		return t.Driver.Call(p.SQL, columns), nil
	}
	syntax := load.Syntax{Plan: p, Quote: t.Quote}
	if t.Driver.NeedsUniqueKey {
		unique, err := t.Driver.UniqueKeys(ctx, p.Name)
		if err != nil {
			return change, err
		}
		if p.Key, err = syntax.Conflict(unique); err != nil {
			return change, err
		}
	}
	if t.isMySQL() {
		return t.Driver.Insert(p.SQL, columns).Ending(mysqlload.OnDuplicate(syntax, p.Key)), nil
	}
	return t.Driver.Upsert(p.SQL, columns, p.Key), nil
}

type loader struct {
	*jdbc.Conn
	columns []jdbc.Column
	change  jdbc.Change
	// counts is set where a row may find nothing to change, and guarded where the change has mysqlload.OnDuplicate.
	counts, guarded bool
}

func (l *loader) Load(ctx context.Context, b *row.Batch) (int64, error) {
	if err := l.checkTimes(b); err != nil {
		return 0, err
	}
	idle, err := l.Write(ctx, l.change, l.columns, b)
	if !l.counts {
		idle = 0
	}
	return int64(b.Len() - idle), l.refusal(err)
}

// checkTimes finds those that the server would round to a grain of its own.
func (l *loader) checkTimes(b *row.Batch) error {
	for i, c := range l.columns {
		for r := 0; r < b.Len() && c.Keeps != nil && c.Type.Kind == row.Timestamp; r++ {
			if v := &b.Vectors[i]; !c.Keeps(v.Int64(r)) {
				reason := fmt.Sprintf("%q would be rounded: a %s cannot hold it", row.AppendText(nil, c.Type, v, r), c.Declared)
				return &load.Refusal{Reason: reason, Row: r + 1, Columns: []string{c.Name}}
			}
		}
	}
	return nil
}

// refusal tells the server's objection to a row from a lost connection or a missing right. The columns to blame are those that it names.
func (l *loader) refusal(err error) error {
	e, ok := errors.AsType[*jdbc.Error](err)
	if !ok || jdbc.Lost(err) || strings.HasPrefix(e.State, "42") {
		return err
	}
	reason, _, _ := strings.Cut(e.Message, "; SQL statement:") // as H2 goes on
	if l.guarded && e.State == "21000" {
		reason = mysqlload.Clash
	}
	refusal := &load.Refusal{Reason: reason, Row: e.Row + 1}
	words := strings.FieldsFunc(reason, func(r rune) bool { return strings.ContainsRune(" \n\"'`.,:;()[]", r) })
	for _, c := range l.columns {
		if slices.Contains(words, c.Name) {
			refusal.Columns = append(refusal.Columns, c.Name)
		}
	}
	return refusal
}

func (l *loader) Exec(ctx context.Context, statement string) (int64, error) {
	result, err := l.Execute(ctx, jdbc.Statement{SQL: statement})
	rows := int64(max(result.Changed, 0))
	if err == nil && len(result.Columns) > 0 {
		err = l.Read(ctx, result.Columns[:1], func(b *row.Batch) error {
			rows += int64(b.Len())
			return nil
		})
	}
	return rows, l.refusal(err)
}

func (l *loader) Commit(ctx context.Context) error { return l.refusal(l.End(ctx, true)) }
