package mysqlload

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"freshet/internal/mysql/wire"
	"freshet/internal/sqoop/load"
)

const errCheckViolated = 3819

var (
	// harmless are the warnings about our statements, and MariaDB's about JSON, after which the check that has failed is named.
	harmless = []uint16{mysql.ER_BINLOG_UNSAFE_STATEMENT, mysql.ER_WARN_DEPRECATED_SYNTAX, mysql.ER_WARN_DEPRECATED_SYNTAX_NO_REPLACEMENT, 4037, 4038}
	// An error is about a row if its SQLSTATE has one of these classes, or it has one of these codes.
	rowClasses = []string{"01", "21", "22", "23", "44", "45"}
	rowCodes   = []uint16{
		mysql.ER_TRUNCATED_WRONG_VALUE_FOR_FIELD, mysql.ER_NO_DEFAULT_FOR_FIELD, mysql.ER_VIEW_CHECK_FAILED, mysql.ER_SIGNAL_EXCEPTION,
		mysql.ER_NO_PARTITION_FOR_GIVEN_VALUE, mysql.ER_WARN_INVALID_TIMESTAMP, mysql.ER_TOO_BIG_ROWSIZE, errCheckViolated, 3854, 3988,
	}

	rowNumber  = regexp.MustCompile(` at row \d+`)
	uniqueKey  = regexp.MustCompile(`for key '(?:[^']*\.)?([^']*)'$`)
	foreignKey = regexp.MustCompile(`FOREIGN KEY \((.*?)\) REFERENCES`)
	check      = regexp.MustCompile("constraint '(.*)' is violated|CONSTRAINT `(?:.*\\.)?(.*)` failed")
	column     = regexp.MustCompile("(?i)(?:column|field) (?:'(?:[^']*\\.)?([^']*)'|`.*`\\.`(.*)`)")
)

// judge returns the refusal in a statement's error, or else in its warnings. at is the row, if that is known.
func (l *loader) judge(ctx context.Context, o wire.Outcome, err error, at int) error {
	if err != nil || o.Warnings == 0 {
		return l.refusal(ctx, err, at)
	}
	warnings, err := l.conn.Query(ctx, "SHOW WARNINGS")
	if err != nil {
		return err
	}
	for _, w := range warnings.Rows {
		if code, _ := strconv.ParseUint(w[1], 10, 16); !slices.Contains(harmless, uint16(code)) {
			return l.refuse(ctx, w[2], at)
		}
	}
	if len(warnings.Rows) < o.Warnings {
		return &load.Refusal{Reason: "the server has a warning, which its max_error_count hides", Row: at}
	}
	return nil
}

// refusal passes other errors through.
func (l *loader) refusal(ctx context.Context, err error, at int) error {
	e, ok := errors.AsType[*mysql.MyError](err)
	switch {
	case !ok || !slices.Contains(rowClasses, e.State[:2]) && !slices.Contains(rowCodes, e.Code):
		return err
	case e.Code == mysql.ER_SUBQUERY_NO_1_ROW && l.Mode == load.Upsert:
		return &load.Refusal{Reason: Clash, Columns: l.otherUnique()}
	default:
		return l.refuse(ctx, e.Message, at)
	}
}

func (l *loader) otherUnique() (names []string) {
	for _, name := range l.Names(l.Rest()) {
		for _, key := range l.indexes.unique {
			if slices.Contains(key, name) && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

func (l *loader) refuse(ctx context.Context, message string, at int) error {
	message = rowNumber.ReplaceAllString(message, "") // it counts within the statement
	return &load.Refusal{Reason: strings.ReplaceAll(message, twin, l.Name.Table), Row: at, Columns: l.columnsIn(ctx, message)}
}

// columnsIn returns the columns that a message is about, if it is in English.
func (l *loader) columnsIn(ctx context.Context, message string) []string {
	if m := uniqueKey.FindStringSubmatch(message); m != nil {
		return l.indexes.unique[m[1]]
	}
	if m := foreignKey.FindStringSubmatch(message); m != nil {
		return l.quotedIn(m[1])
	}
	if m := check.FindStringSubmatch(message); m != nil {
		clause, err := l.conn.Query(ctx, "SELECT CHECK_CLAUSE FROM information_schema.CHECK_CONSTRAINTS WHERE CONSTRAINT_SCHEMA = "+
			wire.Literal(l.Name.Namespace)+" AND CONSTRAINT_NAME = "+wire.Literal(m[1]+m[2]))
		if err != nil {
			return nil
		}
		return l.quotedIn(strings.Join(slices.Concat(clause.Rows...), " "))
	}
	if all := column.FindAllStringSubmatch(message, -1); all != nil {
		last := all[len(all)-1]
		return []string{last[1] + last[2]}
	}
	return nil
}

func (l *loader) quotedIn(sql string) []string {
	return slices.DeleteFunc(l.Names(l.All()), func(name string) bool { return !strings.Contains(sql, l.Quote(name)) })
}
