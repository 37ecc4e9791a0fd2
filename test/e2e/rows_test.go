package e2e

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
)

// dataFiles lists the files of a table's newest generation on local disk, those in partitions too.
func (tg *target) dataFiles(table string) (generation string, files []string, err error) {
	if generation, err = tg.generation(tg.db.name(table)); err != nil {
		return "", nil, err
	}
	err = filepath.WalkDir(generation, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, path)
		}
		return err
	})
	return generation, files, err
}

// rows has DuckDB read expressions from each row of a table. It gives them with
// spaces between and - for NULL, sorted by "ORDER BY ..." if that ends the list, and else as text.
func (tg *target) rows(table, list string) ([]string, error) {
	_, files, err := tg.dataFiles(table)
	if err != nil {
		return nil, err
	}
	list, order, ordered := strings.Cut(list, " ORDER BY ")
	var cells []string
	for expression := range strings.SplitSeq(list, ", ") {
		cells = append(cells, "coalesce(("+expression+")::text, '-')")
	}
	line := strings.Join(cells, " || ' ' || ")
	if !ordered {
		order = line
	}
	values, err := parquetReader(tg.t).Aggregate(files, fmt.Sprintf("coalesce(string_agg(%s, chr(30) ORDER BY %s), '')", line, order))
	if err != nil || values[0] == "" {
		return nil, err
	}
	return strings.Split(values[0], "\x1e"), nil
}

func (tg *target) hasRows(table, list string, want ...string) error {
	got, err := tg.rows(table, list)
	if err == nil && !slices.Equal(got, want) {
		return fmt.Errorf("%s (%s) has\n  %.2000q\nwant\n  %.2000q", table, list, got, want)
	}
	return err
}

func (tg *target) requireRows(table, list string, want ...string) {
	tg.t.Helper()
	check(tg.t, tg.hasRows(table, list, want...))
}

func (tg *target) awaitRows(writer *process, table, list string, want ...string) {
	tg.t.Helper()
	writer.await(func() error { return tg.hasRows(table, list, want...) })
}

func (tg *target) requireColumns(table string, want ...string) {
	tg.t.Helper()
	mirror, err := tg.read(tg.db.name(table))
	check(tg.t, err)
	var got []string
	for _, c := range mirror {
		got = append(got, c.Name)
	}
	if !slices.Equal(got, want) {
		tg.t.Fatalf("%s has the columns %q, want %q", table, got, want)
	}
}

// column returns the values of a query's one column, sorted as text.
func (db *database) column(query string) (values []string) {
	db.t.Helper()
	rows, err := db.Query(query)
	check(db.t, err)
	defer rows.Close()
	for rows.Next() {
		values = append(values, "")
		check(db.t, rows.Scan(&values[len(values)-1]))
	}
	check(db.t, rows.Err())
	slices.Sort(values)
	return values
}

// logWholeRows has a table's old rows logged whole, as MySQL always does.
func (db *database) logWholeRows(table string) {
	db.t.Helper()
	if db.postgres() {
		db.exec("ALTER TABLE %s REPLICA IDENTITY FULL", table)
	}
}
