package mysqlload

import (
	"fmt"

	"freshet/internal/sqoop/load"
)

// Clash is why the server fails the clause of OnDuplicate with the SQLSTATE 21000.
const Clash = "Duplicate entry: a row with another --update-key has the same value in a unique key"

// OnDuplicate returns the end of an INSERT that updates the row that has the key. The server would also overwrite a row
// that only shares another unique value, or the prefix of one; a subquery of two rows makes that an error.
func OnDuplicate(s load.Syntax, key []int) string {
	return onDuplicate(s, key, "%[1]s", "VALUES(%[1]s)")
}

// onDuplicate takes the formats of a column's stored and new value.
func onDuplicate(s load.Syntax, key []int, stored, fresh string) string {
	equal := stored + " = " + fresh
	return fmt.Sprintf(" ON DUPLICATE KEY UPDATE %[1]s = IF(%[2]s, %[1]s, (SELECT %[1]s UNION ALL SELECT %[1]s)), %[3]s",
		s.List(key[:1], stored, ""), s.List(key, equal, " AND "), s.List(s.All(), equal, ", "))
}
