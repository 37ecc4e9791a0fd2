package iceberg

import (
	"slices"

	"github.com/apache/iceberg-go"

	"freshet/internal/row"
)

var types = map[row.Kind]iceberg.Type{
	row.Bool: iceberg.PrimitiveTypes.Bool, row.Int32: iceberg.PrimitiveTypes.Int32, row.Int64: iceberg.PrimitiveTypes.Int64,
	row.Float32: iceberg.PrimitiveTypes.Float32, row.Float64: iceberg.PrimitiveTypes.Float64,
	row.Text: iceberg.PrimitiveTypes.String, row.Binary: iceberg.PrimitiveTypes.Binary, row.Date: iceberg.PrimitiveTypes.Date,
	row.Timestamp: iceberg.PrimitiveTypes.Timestamp, row.Instant: iceberg.PrimitiveTypes.TimestampTz,
}

func typeOf(t row.Type) iceberg.Type {
	if t.Kind == row.Decimal {
		return iceberg.DecimalTypeOf(t.Precision, t.Scale)
	}
	return types[t.Kind]
}

// identifiers returns the IDs of the key's columns, in order of ID, if Iceberg can take them as a key.
func identifiers(s row.Schema) []int {
	ids := []int{}
	for _, c := range s.Pick(s.Key) {
		if !s.Unique || c.Type.Kind == row.Float32 || c.Type.Kind == row.Float64 {
			return []int{}
		}
		ids = append(ids, c.ID)
	}
	slices.Sort(ids)
	return ids
}

// useSchema makes s the current schema. It gets its ID as a REST catalog would give it.
func (m *Metadata) useSchema(s row.Schema) {
	key := identifiers(s)
	fields := make([]iceberg.NestedField, len(s.Columns))
	for i, c := range s.Columns {
		fields[i] = iceberg.NestedField{ID: c.ID, Name: c.Name, Type: typeOf(c.Type), Required: slices.Contains(key, c.ID)}
		m.LastColumnID = max(m.LastColumnID, c.ID)
	}
	id := 0
	for _, known := range m.Schemas {
		sameKey := slices.Equal(slices.Sorted(slices.Values(known.IdentifierFieldIDs)), key)
		if sameKey && slices.EqualFunc(known.Fields(), fields, func(a, b iceberg.NestedField) bool { return a.Equals(b) }) {
			m.SchemaID = known.ID
			return
		}
		id = max(id, known.ID+1)
	}
	m.SchemaID, m.Schemas = id, append(m.Schemas, iceberg.NewSchemaWithIdentifiers(id, key, fields...))
}

// dropUnused keeps a table that is often altered from growing. It drops the schemas
// that no snapshot has, and the specs of columns that no schema then has.
func (m *Metadata) dropUnused() {
	m.Schemas = slices.DeleteFunc(m.Schemas, func(schema *iceberg.Schema) bool {
		return schema.ID != m.SchemaID && !slices.ContainsFunc(m.Snapshots, func(s snapshot) bool { return s.SchemaID == schema.ID })
	})
	m.Specs = slices.DeleteFunc(m.Specs, func(spec iceberg.PartitionSpec) bool {
		return spec.NumFields() > 0 && !slices.ContainsFunc(m.Schemas, func(schema *iceberg.Schema) bool {
			_, has := schema.FindFieldByID(spec.Field(0).SourceID())
			return has
		})
	})
}
