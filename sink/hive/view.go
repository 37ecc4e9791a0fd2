package hive

import (
	"fmt"
	"slices"
	"strings"

	"freshet/internal/row"
	"freshet/internal/table"
)

// partKey is the partition key of the table that holds a view's parts.
// The metastore's filters take no name that starts with an underscore.
const partKey = "freshet_part"

// A query is the text of a live view: a base with layers of changes on top, all
// of them partitions of one table. Hive and Spark both have to parse it.
type query struct {
	parts  Name
	schema row.Schema
	base   []baseKey
	layers []string // the keys sort oldest first
}

func (q query) String() string {
	switch {
	case len(q.layers) == 0:
		return q.selectFrom(q.inBase())
	case q.schema.Unique:
		return q.unchanged() + "\nUNION ALL\n" + q.newest()
	default: // a layer has a row for each copy that it adds, and a tombstone for each that it removes
		removed := "p." + Quote(table.Removed.Name)
		return q.selectFrom(fmt.Sprintf("%s OR (%s AND NOT %s)", q.inBase(), q.inLayers(), removed)) +
			"\nEXCEPT ALL\n" + q.selectFrom(q.inLayers()+" AND "+removed)
	}
}

func (q query) selectFrom(condition string) string {
	return fmt.Sprintf("SELECT %s FROM %s p WHERE %s", list("p.%s", ", ", q.schema.Columns), q.parts.quoted(), condition)
}

// unchanged selects the base's rows whose keys are in no layer.
func (q query) unchanged() string {
	key := q.schema.Pick(q.schema.Key)
	return fmt.Sprintf("SELECT %s FROM %s p\nLEFT OUTER JOIN (SELECT %s FROM %[2]s p WHERE %[4]s) c ON %[5]s\nWHERE %[6]s AND %[7]s",
		list("p.%s", ", ", q.schema.Columns), q.parts.quoted(), list("p.%s", ", ", key), q.inLayers(),
		list("p.%[1]s = c.%[1]s", " AND ", key), q.inBase(), list("c.%s IS NULL", "", key[:1]))
}

// newest selects each key's row from the newest layer that has it, unless that is a tombstone.
func (q query) newest() string {
	const rank = "`_freshet_rank`"
	columns := list("p.%s", ", ", q.schema.Columns)
	return fmt.Sprintf("SELECT %[1]s FROM (\nSELECT %[1]s, p.%[2]s, row_number() OVER (PARTITION BY %[3]s ORDER BY p.%[4]s DESC) AS %[5]s\n"+
		"FROM %[6]s p WHERE %[7]s) p\nWHERE p.%[5]s = 1 AND NOT p.%[2]s",
		columns, Quote(table.Removed.Name), list("p.%s", ", ", q.schema.Pick(q.schema.Key)), Quote(partKey), rank, q.parts.quoted(), q.inLayers())
}

// list formats the quoted name of each column.
func list(format, separator string, columns []row.Column) string {
	terms := make([]string, len(columns))
	for i, c := range columns {
		terms[i] = fmt.Sprintf(format, Quote(ColumnName(c.Name)))
	}
	return strings.Join(terms, separator)
}

func (q query) inLayers() string { return among(q.layers) }

func among(keys []string) string {
	return fmt.Sprintf("p.%s IN ('%s')", Quote(partKey), strings.Join(keys, "', '"))
}

// inBase spells long runs of keys as ranges, as a base may have thousands of partitions.
func (q query) inBase() string {
	const longRun = 20
	var terms, single []string
	for keys := slices.SortedFunc(slices.Values(q.base), baseKey.compare); len(keys) > 0; {
		n := 1
		for n < len(keys) && keys[n].serial == keys[0].serial+uint64(n) {
			n++
		}
		if n >= longRun {
			terms = append(terms, fmt.Sprintf("(p.%[1]s >= '%[2]s' AND p.%[1]s <= '%[3]s')", Quote(partKey), keys[0], keys[n-1]))
		} else {
			for _, key := range keys[:n] {
				single = append(single, key.String())
			}
		}
		keys = keys[n:]
	}
	if single != nil {
		terms = append(terms, among(single))
	}
	return "(" + strings.Join(terms, " OR ") + ")"
}
