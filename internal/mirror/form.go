package mirror

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"freshet/internal/fault"
	"freshet/internal/row"
	"freshet/internal/source"
	"freshet/internal/table"
)

var partitionUnit = regexp.MustCompile(`(?i)^(day|month)s?\s*\((.*)\)$`)

// partitionColumn reads COLUMN, day(COLUMN) or month(COLUMN).
func partitionColumn(spec string) (string, row.Unit) {
	if match := partitionUnit.FindStringSubmatch(spec); match != nil {
		return strings.TrimSpace(match[2]), row.Unit(strings.ToLower(match[1]))
	}
	return spec, row.Whole
}

// keeping returns the part of a table's form that says which rows it keeps.
func (s Settings) keeping(name row.Name) table.Form {
	mode, _ := s.Mode.One(name)
	onDelete, _ := s.OnDelete.One(name)
	if mode != "" && table.Mode(mode) != table.Upsert {
		return table.Form{Mode: table.Mode(mode)}
	}
	if table.OnDelete(onDelete) == table.Apply {
		onDelete = ""
	}
	return table.Form{OnDelete: table.OnDelete(onDelete)}
}

// Keeps reports that some table may keep rows that the source no longer has.
func (s Settings) Keeps() bool {
	other := func(c Choice, usual string) bool {
		return slices.ContainsFunc(slices.Collect(maps.Values(c)), func(v []string) bool { return v[0] != usual })
	}
	return other(s.Mode, string(table.Upsert)) || other(s.OnDelete, string(table.Apply))
}

// form returns the form that the settings give a table. was is its form so far, if its columns' IDs still hold.
func (s Settings) form(t source.Table, was table.Form) (table.Form, error) {
	form := s.keeping(t.Name)
	form.Storage, form.FieldBase = s.Storage, was.FieldBase
	form.Hive = s.announces()
	for _, added := range form.Added() {
		if slices.ContainsFunc(t.Schema.Columns, func(c row.Column) bool { return strings.EqualFold(c.Name, added.Name) }) {
			return form, fault.New(fmt.Sprintf("it has a column %s, which its mode would add", added.Name), "exclude that column, or choose another mode for the table")
		}
	}
	spec, named := s.PartitionBy.One(t.Name)
	if spec == "" {
		return form, nil
	}
	name, unit := partitionColumn(spec)
	name = spell([]string{name}, t.Schema)[0]
	i := slices.IndexFunc(t.Schema.Columns, func(c row.Column) bool { return c.Name == name })
	if i < 0 { // it may have been renamed
		i = slices.IndexFunc(t.Schema.Columns, func(c row.Column) bool { return c.ID == was.PartitionBy })
	}
	if i < 0 && !named {
		return form, nil
	} else if i < 0 {
		return form, fault.New(fmt.Sprintf("it has no column %q, which --partition-by names", name), "check its spelling")
	}
	c := t.Schema.Columns[i]
	if unit != row.Whole && !slices.Contains([]row.Kind{row.Date, row.Timestamp, row.Instant}, c.Type.Kind) {
		return form, fault.New(fmt.Sprintf("its column %q is %s, and so has no %s", c.Name, c.Type, unit), "partition by a date or a time, or by the column itself")
	}
	form.PartitionBy, form.Unit = c.ID, unit
	return form, nil
}

// checkForm refuses settings under which a stored table would lose what it keeps, or become another kind of table.
func (s Settings) checkForm(m *table.Manifest) error {
	g := cmp.Or(m.Published, m.Head())
	if g == nil {
		return nil
	}
	if g.Form.Storage != s.Storage {
		return fault.New(fmt.Sprintf("the target's tables were written with --format %s", g.Form.Storage),
			"run with that again, or give the new format a target of its own")
	}
	if now := s.keeping(m.Name); s.Has(m.Name) && g.Form.Keeps() && (now.Mode != g.Form.Mode || now.OnDelete != g.Form.OnDelete) {
		flag := "--mode " + string(g.Form.Mode)
		if g.Form.Mode == "" {
			flag = "--deletes " + string(g.Form.OnDelete)
		}
		return fault.New(fmt.Sprintf("%s was mirrored with %s, and may hold rows that would be lost without it", m.Name, flag),
			"run with "+flag+" again, or mirror the table to another target")
	}
	return nil
}

// careFor adds to a table's description what its mirror needs of a new copy, and returns the copy's form.
func (f *follower) careFor(t *source.Table) (table.Form, error) {
	var was table.Form
	if old := f.m.Published; old != nil {
		if was.FieldBase = old.Form.FieldBase; f.Storage == table.Iceberg && !keepsFields(old, f.m.LastField, t.Schema.Columns) {
			was.FieldBase = f.m.LastField
		}
		// Under another key, rows that were kept might be taken for one.
		if old.Form.Keeps() && (!old.Table.Schema.Unique || !slices.Equal(keyNames(old.Table.Schema), keyNames(t.Schema))) {
			t.Schema.Unique = false
		}
	}
	form, err := f.form(*t, was)
	// A history would show a change twice if the copy had seen it too.
	t.Exact = t.Exact || f.m.Needs.Exact || form.Mode == table.History
	t.Schema.Unique = t.Schema.Unique && !f.m.Needs.Multiset
	return form.Plain(), err
}

// keepsFields reports that a new copy's columns can be numbered as the old
// generation's are: each is the field that has its ID, perhaps widened, or has an ID that none has had.
func keepsFields(old *table.Generation, lastField int, columns []row.Column) bool {
	return !slices.ContainsFunc(columns, func(c row.Column) bool {
		same := func(was row.Column) bool { return was.ID == c.ID && was.Name == c.Name && c.Type.Holds(was.Type) }
		return old.Form.FieldBase+c.ID <= lastField && !slices.ContainsFunc(old.Table.Schema.Columns, same)
	})
}

func keyNames(s row.Schema) []string {
	var names []string
	for _, c := range s.Pick(s.Key) {
		names = append(names, c.Name)
	}
	slices.Sort(names)
	return names
}
