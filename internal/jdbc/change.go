package jdbc

import (
	"fmt"
	"slices"
	"strings"
)

// A Change is what Write does with each row: a statement, and perhaps another for a row that the first does not find.
type Change [2]step

// step is SQL, and for each marker the index of its column.
type step struct {
	sql     string
	columns []int
}

// builder writes the statements for a table. Its methods note the column of each marker that they write.
type builder struct {
	step
	table string
	// names and markers spell each column and its value.
	names, markers []string
	// all are the indexes of the columns, of which key find a row and the others change it.
	all, key, others []int
}

func (db *DB) newBuilder(table string, columns []Column, key []int) *builder {
	b := &builder{table: table, key: key}
	for i, c := range columns {
		b.names, b.markers, b.all = append(b.names, db.Quote(c.Name)), append(b.markers, db.Beside(c.Column, "?")), append(b.all, i)
		if !slices.Contains(key, i) {
			b.others = append(b.others, i)
		}
	}
	return b
}

// list spells each of the columns by a pattern, in which @ is its name and ? its value.
func (b *builder) list(columns []int, pattern, separator string) string {
	items := make([]string, len(columns))
	for i, column := range columns {
		if items[i] = strings.NewReplacer("@", b.names[column], "?", b.markers[column]).Replace(pattern); strings.Contains(pattern, "?") {
			b.columns = append(b.columns, column)
		}
	}
	return strings.Join(items, separator)
}

func (b *builder) values() string {
	return "(" + b.list(b.all, "@", ", ") + ") VALUES (" + b.list(b.all, "?", ", ") + ")"
}

func (b *builder) insert() string { return "INSERT INTO " + b.table + " " + b.values() }

// changed returns the columns to set. With none but the key, setting that changes nothing.
func (b *builder) changed() []int {
	if len(b.others) == 0 {
		return b.key
	}
	return b.others
}

func (b *builder) done(sql string) step { return step{sql, b.columns} }

// Insert returns the change that adds rows to a table, whose name is quoted.
func (db *DB) Insert(table string, columns []Column) Change {
	b := db.newBuilder(table, columns, nil)
	return Change{b.done(b.insert())}
}

// Ending returns the change with a clause after its statement, which has no marker.
func (c Change) Ending(clause string) Change {
	c[0].sql += clause
	return c
}

// Update returns the change that sets the other columns of the rows with the same key.
func (db *DB) Update(table string, columns []Column, key []int) Change {
	b := db.newBuilder(table, columns, key)
	return Change{b.done("UPDATE " + table + " SET " + b.list(b.changed(), "@ = ?", ", ") + " WHERE " + b.list(key, "@ = ?", " AND "))}
}

// Upsert returns the change that is Update where that finds a row, and else Insert.
func (db *DB) Upsert(table string, columns []Column, key []int) Change {
	if db.upsert == nil {
		return Change{db.Update(table, columns, key)[0], db.Insert(table, columns)[0]}
	}
	b := db.newBuilder(table, columns, key)
	return Change{b.done(db.upsert(b))}
}

// Call returns the change that calls a procedure, whose name is quoted.
func (db *DB) Call(procedure string, parameters []Column) Change {
	b := db.newBuilder(procedure, parameters, nil)
	b.columns = b.all
	return Change{b.done("{call " + procedure + "(" + strings.Join(slices.Repeat([]string{"?"}, len(parameters)), ", ") + ")}")}
}

type upsert func(*builder) string

// merge takes its source from a table of one row. So each marker stands beside its column, and needs no cast.
func merge(head, tail string) upsert {
	return func(b *builder) string {
		sql := fmt.Sprintf(head, b.table) + " ON (" + b.list(b.key, "t.@ = ?", " AND ") + ")"
		if len(b.others) > 0 {
			sql += " WHEN MATCHED THEN UPDATE SET " + b.list(b.others, "@ = ?", ", ")
		}
		return sql + " WHEN NOT MATCHED THEN INSERT " + b.values() + tail
	}
}

func onConflict(b *builder) string {
	return b.insert() + " ON CONFLICT (" + b.list(b.key, "@", ", ") + ") DO UPDATE SET " + b.list(b.changed(), "@ = EXCLUDED.@", ", ")
}
