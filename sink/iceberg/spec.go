package iceberg

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/apache/iceberg-go"

	"freshet/internal/row"
)

var transforms = map[row.Unit]iceberg.Transform{
	row.Whole: iceberg.IdentityTransform{}, row.Day: iceberg.DayTransform{}, row.Month: iceberg.MonthTransform{},
}

// useSpec makes s's partitioning the default. It gets its ID as a REST catalog would give it.
//
// Former specs stay in the metadata, while a new copy may give their columns new IDs. Iceberg's Java library
// up to 1.10 then refuses the table if a field of any spec is named like a column that is not its source, and
// older ones if two fields have one name. So such a field is renamed; and with fixed, for a catalog that cannot
// rename one, none is ever named like its column.
func (m *Metadata) useSpec(s row.Schema, fixed bool) {
	if !fixed {
		m.yieldNames(s.Columns)
	}
	var fields []iceberg.PartitionField
	if p := s.Partition; p != nil {
		field := iceberg.PartitionField{SourceIDs: []int{s.Columns[p.Column].ID}, FieldID: m.LastPartitionID + 1, Transform: transforms[p.Unit]}
		if field.Name = s.PartitionColumn().Name; fixed && p.Unit == row.Whole {
			field.Name += "_value"
		}
		fields = append(fields, m.named(field, s.Columns))
	}
	id := 0
	for _, known := range m.Specs {
		if known.NumFields() == len(fields) && (fields == nil || sameField(known.Field(0), fields[0])) {
			m.SpecID = known.ID()
			return
		}
		id = max(id, known.ID()+1)
	}
	m.LastPartitionID += len(fields)
	m.SpecID, m.Specs = id, append(m.Specs, iceberg.NewPartitionSpecID(id, fields...))
}

func sameField(a, b iceberg.PartitionField) bool {
	return slices.Equal(a.SourceIDs, b.SourceIDs) && a.Transform.Equals(b.Transform)
}

// yieldNames renames the partition fields whose names other columns have taken.
func (m *Metadata) yieldNames(columns []row.Column) {
	for i, spec := range m.Specs {
		fields := fieldsOf(spec)
		for j, field := range fields {
			if clashes(field, columns) {
				fields[j] = m.named(field, columns)
			}
		}
		m.Specs[i] = iceberg.NewPartitionSpecID(spec.ID(), fields...)
	}
}

var notAvro = regexp.MustCompile(`^[0-9]|[^A-Za-z0-9_]`)

// named returns a field with a name that Avro allows, and that is no other column's or field's.
func (m *Metadata) named(field iceberg.PartitionField, columns []row.Column) iceberg.PartitionField {
	taken := func(spec iceberg.PartitionSpec) bool {
		return slices.ContainsFunc(fieldsOf(spec), func(other iceberg.PartitionField) bool {
			return other.Name == field.Name && other.FieldID != field.FieldID
		})
	}
	field.Name = notAvro.ReplaceAllString(field.Name, "_")
	for clashes(field, columns) || slices.ContainsFunc(m.Specs, taken) {
		field.Name = fmt.Sprint(field.Name, "_", field.FieldID)
	}
	return field
}

// clashes reports that a field is named like a column that is not its own.
func clashes(field iceberg.PartitionField, columns []row.Column) bool {
	return slices.ContainsFunc(columns, func(c row.Column) bool {
		return c.Name == field.Name && (!slices.Contains(field.SourceIDs, c.ID) || !field.Transform.Equals(transforms[row.Whole]))
	})
}

func fieldsOf(spec iceberg.PartitionSpec) []iceberg.PartitionField {
	fields := make([]iceberg.PartitionField, spec.NumFields())
	for i := range fields {
		fields[i] = spec.Field(i)
	}
	return fields
}
