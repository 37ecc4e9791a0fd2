package follow

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"freshet/internal/fault"
	"freshet/internal/mirror"
	"freshet/internal/record"
	"freshet/internal/row"
	"freshet/internal/shape"
	"freshet/internal/shape/filter"
	"freshet/internal/source"
	"freshet/internal/sqoop/cells"
	"freshet/internal/sqoop/database"
	"freshet/internal/table"
)

// A view makes the line's records of a generation's rows. It is not safe for concurrent use.
type view struct {
	*record.Converter
	// pick holds the index of each field's column among stored.
	pick []int
	// spellers holds those of the fields that need one.
	spellers map[int]speller
	stored   []row.Column
	whole    source.Table
}

// completeView is newView for rows that are yet to be shown. It refuses a table of which an import would read more.
func (j *job) completeView(ctx context.Context, t source.Table, form table.Form) (*view, error) {
	whole, err := shape.Unshaped(t)
	if err == nil {
		err = refuse(j.db.(database.Mirrorable).CheckMirrored(ctx, whole, j.columns))
	}
	if err != nil {
		return nil, err
	}
	return j.newView(ctx, t, form)
}

func (j *job) newView(ctx context.Context, t source.Table, form table.Form) (*view, error) {
	whole, err := shape.Unshaped(t)
	if err != nil {
		return nil, err
	}
	all, err := j.db.(database.Mirrorable).Mirrored(ctx, whole)
	if err != nil {
		return nil, err
	}
	v := &view{stored: form.Stored(t.Schema).Columns, whole: whole}
	var read []record.Field
	for _, name := range j.columns {
		at := cells.Find(all, name)
		if at < 0 {
			return nil, mirror.Refuse(fault.New(fmt.Sprintf("it has no column %q, which the line names", name), "take that column out of the line"))
		}
		read = append(read, all[at])
	}
	if read == nil {
		read = all
	}
	if v.spellers, err = j.spellers(ctx, whole, read); err != nil {
		return nil, err
	}
	for i, f := range read {
		v.pick = append(v.pick, slices.IndexFunc(v.stored, func(c row.Column) bool { return c.Name == f.Name }))
		if read[i].ID = i + 1; j.columns != nil && strings.EqualFold(j.columns[i], f.Name) {
			read[i].Name = j.columns[i] // as an import spells it
		}
	}
	v.Converter, err = record.NewConverter(read, database.RulesOf(j.db, j.Options))
	return v, refuse(err)
}

// records returns the records of a batch, which are valid until the next call.
func (v *view) records(b *row.Batch) (_ *row.Batch, err error) {
	// In a history, a delete is no version of its row.
	if at := slices.IndexFunc(v.stored, func(c row.Column) bool { return c.ID == table.Operation.ID }); at >= 0 {
		b = sift(b, func(i int) bool { return string(b.Vectors[at].Bytes(i)) != table.Deleted })
	}
	b = b.Project(v.pick)
	for f, spell := range v.spellers {
		if b.Vectors[f], err = respelt(&b.Vectors[f], spell); err != nil {
			return nil, err
		}
	}
	return v.Convert(b)
}

// columnsOf returns the stored names of some fields.
func (v *view) columnsOf(fields []int) (names []string) {
	for _, f := range fields {
		names = append(names, v.stored[v.pick[f]].Name)
	}
	return names
}

// meeting returns a function that passes on the rows that meet a condition, which may be empty.
func (v *view) meeting(ctx context.Context, d source.Dialect, condition string, pass func(*row.Batch) error) (func(*row.Batch) error, error) {
	if condition == "" {
		return pass, nil
	}
	e, err := filter.Parse(condition)
	if err != nil {
		return nil, err
	}
	columns := v.whole.Schema.Columns
	find := func(name string) int {
		return slices.IndexFunc(columns, func(c row.Column) bool { return strings.EqualFold(c.Name, name) })
	}
	if name := e.Columns()[0]; find(name) < 0 {
		return nil, mirror.Refuse(fault.New(fmt.Sprintf("it has no column %q, which --check-column names", name), "give the column that name again"))
	}
	f, err := filter.Bind(ctx, d, v.whole, []*filter.Expr{e}, find)
	return func(b *row.Batch) error {
		truths, err := f.Evaluate(ctx, b.Convert(v.stored, columns))
		if err != nil {
			return err
		}
		return pass(sift(b, func(i int) bool { return truths[i].Matches() }))
	}, refuse(err)
}

func sift(b *row.Batch, wanted func(i int) bool) *row.Batch {
	return row.Uniform(row.Insert, b).Filter(wanted).Batch
}

// refuse marks a fault as the table's own, which stops it until that is cured.
func refuse(err error) error {
	if fault.Of(err) != nil {
		return mirror.Refuse(err)
	}
	return err
}
