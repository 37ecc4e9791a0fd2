package e2e

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"freshet/test/servers"
)

// tool prepares one of Sqoop's tools on the database.
func (db *database) tool(name string, args ...string) *process {
	address := fmt.Sprintf("jdbc:%s://127.0.0.1:%d/%s", db.pick("mysql", "postgresql"), db.Server.Port, db.Name)
	p := command(db.t, slices.Concat([]string{name, "--connect", address, "--username", servers.User, "--password", servers.Password}, args)...)
	p.cmd.Dir = db.t.TempDir() // for the generated class
	return p
}

// exportText starts to export a file's content to a table.
func (db *database) exportText(table, content string, flags ...string) *process {
	return db.tool("export", append([]string{"--table", table, "--export-dir", writeFile(db.t, "rows", content)}, flags...)...).start()
}

// dump returns a table's rows in the order of its first column, each as the server's text with bars between.
func (db *database) dump(columns, table string) (lines []string) {
	db.t.Helper()
	rows, err := db.Query("SELECT " + columns + " FROM " + table + " ORDER BY 1")
	check(db.t, err)
	defer rows.Close()
	names, err := rows.Columns()
	check(db.t, err)
	for rows.Next() {
		values, into, cells := make([]sql.NullString, len(names)), make([]any, len(names)), make([]string, len(names))
		for i := range into {
			into[i] = &values[i]
		}
		check(db.t, rows.Scan(into...))
		for i, v := range values {
			if cells[i] = v.String; !v.Valid {
				cells[i] = "<null>"
			}
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
	check(db.t, rows.Err())
	return lines
}

func (db *database) requireRows(table string, want ...string) {
	db.t.Helper()
	db.requireSame(table, db.dump("*", table), want)
}

func (db *database) requireSame(what string, got, want []string) {
	db.t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			db.t.Fatalf("row %d of %s is\n%q, want\n%q", i+1, what, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		db.t.Fatalf("%s has %d rows, want %d", what, len(got), len(want))
	}
}

// numbered returns lines of a format, in which %[1]d counts from first to last.
func numbered(format string, first, last int) string {
	var b strings.Builder
	for n := first; n <= last; n++ {
		fmt.Fprintf(&b, format+"\n", n)
	}
	return b.String()
}
