package mysqlload

import (
	"context"
	"fmt"
	"strings"

	"freshet/internal/fault"
	"freshet/internal/mysql/wire"
	"freshet/internal/sqoop/load"
)

const (
	twin = "freshet_rehearsal"
	// touched is the twin's column that the server sets in each row that the export adds or changes.
	touched = "freshet_touched"
)

// rehearse serves a table that cannot roll back. It locks the table and turns the loader to a temporary InnoDB copy,
// where every fault shows and harms nothing. One statement then carries the changes over, and the server completes a
// statement whose client has died.
func (l *loader) rehearse(ctx context.Context) error {
	l.Notify(fmt.Sprintf("%s is a %s table, which cannot roll back: locking it, and trying the rows on a temporary copy first", l.SQL, l.NoRollback))
	alter := "ALTER TABLE " + twin + " ENGINE = InnoDB, ROW_FORMAT = DYNAMIC, ADD " + touched +
		" TIMESTAMP NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP"
	for _, index := range l.indexes.special {
		alter += ", DROP INDEX " + l.Quote(index)
	}
	err := l.conn.Exec(ctx, "CREATE TEMPORARY TABLE "+twin+" LIKE "+l.SQL, alter, "LOCK TABLES "+l.SQL+" WRITE")
	if err == nil && (l.Mode != load.Insert || len(l.indexes.unique) > 0) {
		err = l.fillTwin(ctx)
	}
	if err != nil {
		return fault.New(fmt.Sprintf("%s is a %s table, which cannot roll back, and no temporary copy can be made of it: %v", l.SQL, l.NoRollback, err),
			fmt.Sprintf("ALTER TABLE %s ENGINE = InnoDB, or GRANT CREATE TEMPORARY TABLES, LOCK TABLES ON %s.*", l.SQL, l.Quote(l.Name.Namespace)))
	}
	l.finish, l.handovers, l.SQL = l.carryOver(), l.handoverQueries(), twin
	return nil
}

func (l *loader) fillTwin(ctx context.Context) error {
	columns, err := l.conn.Query(ctx, "SHOW COLUMNS FROM "+l.SQL)
	if err != nil {
		return err
	}
	var names []string
	for _, r := range columns.Rows {
		if !isGenerated(r[5]) {
			names = append(names, wire.Identifier(r[0]))
		}
	}
	// IGNORE lets in the old values that today's mode would refuse.
	return l.conn.Exec(ctx, fmt.Sprintf("INSERT IGNORE INTO %s (%s, %s) SELECT %[2]s, NULL FROM %[4]s", twin, strings.Join(names, ", "), touched, l.SQL))
}

func (l *loader) carryOver() string {
	changed := " WHERE " + touched + " IS NOT NULL"
	own := strings.ReplaceAll(l.SQL, "%", "%%") + ".%[1]s"
	if l.Mode == load.Update {
		equal := own + " = " + twin + ".%[1]s"
		return "UPDATE " + l.SQL + " JOIN " + twin + " ON " + l.List(l.Key, equal, " AND ") + " SET " + l.List(l.Rest(), equal, ", ") + changed
	}
	statement := "INSERT INTO " + l.Into() + " SELECT " + l.List(l.All(), "%s", ", ") + " FROM " + twin + changed
	if l.Mode == load.Upsert {
		statement += onDuplicate(l.Syntax, l.Key, own, twin+".%[1]s")
	}
	return statement
}

// handoverQueries each find a unique value that a row takes from another. The statement that carries the changes over
// has an order of its own, and might fail on that halfway.
func (l *loader) handoverQueries() (queries []string) {
	if l.Mode == load.Insert {
		return nil
	}
	for _, parts := range l.indexes.parts {
		var values, names []string
		for i, part := range parts {
			names = append(names, fmt.Sprint("freshet_", i))
			values = append(values, part+" AS "+names[i])
		}
		pairs := "SELECT " + strings.Join(values, ", ") + ", " + l.List(l.Key, "%s", ", ") + " FROM "
		queries = append(queries, fmt.Sprintf("SELECT 1 FROM (%s UNION %s WHERE %s IS NOT NULL) u WHERE %s IS NOT NULL GROUP BY %s HAVING COUNT(*) > 1 LIMIT 1",
			pairs+l.SQL, pairs+twin, touched, strings.Join(names, " IS NOT NULL AND "), strings.Join(names, ", ")))
	}
	return queries
}

// conclude changes the table itself.
func (l *loader) conclude(ctx context.Context) error {
	for _, query := range l.handovers {
		if found, err := l.conn.Change(ctx, query); err != nil {
			return err
		} else if found.Rows > 0 {
			return &load.Refusal{Reason: fmt.Sprintf("a row takes a unique value that another gives up, which in a %s table takes two exports", l.NoRollback)}
		}
	}
	return l.conn.Exec(ctx, l.finish)
}
