package load

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"freshet/internal/fault"
	"freshet/internal/row"
)

// Syntax spells the statements of a plan. Values are always parameters.
type Syntax struct {
	Plan
	Quote func(name string) string
	// Parameter spells the nth parameter, from 1.
	Parameter func(n int) string
}

// List joins a format, in which %[1]s is a column's quoted name, for each of some columns.
func (s Syntax) List(indexes []int, format, separator string) string {
	terms := s.Names(indexes)
	for i, name := range terms {
		terms[i] = fmt.Sprintf(format, s.Quote(name))
	}
	return strings.Join(terms, separator)
}

// Into is the table with the list of its columns.
func (s Syntax) Into() string { return s.SQL + " (" + s.List(s.All(), "%s", ", ") + ")" }

// Tuples has a parameter for each column of some rows.
func (s Syntax) Tuples(rows int) string {
	tuples, parameters := make([]string, rows), make([]string, len(s.Columns))
	for r := range tuples {
		for c := range parameters {
			parameters[c] = s.Parameter(r*len(parameters) + c + 1)
		}
		tuples[r] = "(" + strings.Join(parameters, ", ") + ")"
	}
	return strings.Join(tuples, ", ")
}

// Update returns the statement for one row, and the column of each parameter.
func (s Syntax) Update() (statement string, order []int) {
	rest := s.Rest()
	order = slices.Concat(rest, s.Key)
	terms := s.Names(order)
	for i, name := range terms {
		terms[i] = s.Quote(name) + " = " + s.Parameter(i+1)
	}
	return fmt.Sprintf("UPDATE %s SET %s WHERE %s", s.SQL, strings.Join(terms[:len(rest)], ", "), strings.Join(terms[len(rest):], " AND ")), order
}

// Conflict returns the columns by which an upsert finds its row: the longest unique key within --update-key, and of
// several the one that it names first.
func (s Syntax) Conflict(unique [][]string) ([]int, error) {
	var best []int
	byPlace := func(a, b int) int { return slices.Index(s.Key, a) - slices.Index(s.Key, b) }
	for _, names := range unique {
		key := slices.DeleteFunc(slices.Clone(s.Key), func(i int) bool { return !slices.Contains(names, s.Columns[i].Name) })
		if len(key) == len(names) && cmp.Or(len(key)-len(best), slices.CompareFunc(best, key, byPlace)) > 0 {
			best = key
		}
	}
	if best == nil {
		key := s.List(s.Key, "%s", ", ")
		return nil, fault.New(fmt.Sprintf("%s has no unique key on --update-key (%s), so allowinsert cannot tell which rows exist", s.SQL, key),
			fmt.Sprintf("name the columns of its primary or a unique key in --update-key, or ALTER TABLE %s ADD UNIQUE (%s)", s.SQL, key))
	}
	return best, nil
}

// StatementEnd returns where the multi-row statement ends that starts at a row.
func (p Plan) StatementEnd(b *row.Batch, from int) int {
	const maxParameters, maxBytes = 1<<16 - 1, 1 << 20
	size := func(to int) (bytes int) {
		for c := range b.Vectors {
			bytes += b.Vectors[c].Offset(to) - b.Vectors[c].Offset(from)
		}
		return bytes
	}
	rows := min(b.Len()-from, p.RowsPerStatement, maxParameters/len(p.Columns))
	for rows > 1 && size(from+rows) > maxBytes {
		rows /= 2
	}
	return from + rows
}
