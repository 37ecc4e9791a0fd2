// Package pgload exports to PostgreSQL.
package pgload

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"freshet/internal/fault"
	"freshet/internal/postgres"
	"freshet/internal/record"
	"freshet/internal/row"
	"freshet/internal/sqoop/database"
	"freshet/internal/sqoop/load"
)

//go:embed columns.sql
var columnsQuery string

// Target is a database, reached through one session, which the caller closes.
type Target struct {
	conn *pgconn.PgConn
	db   database.DB
	// moneyDigits and moneyPoint are as lc_monetary has them.
	moneyDigits int
	moneyPoint  string
	// function is set if what --call names is no procedure.
	function bool
}

// New takes a session of db over.
func New(ctx context.Context, conn *pgconn.PgConn, db database.DB) (*Target, error) {
	t := &Target{conn: conn, db: db}
	rows, err := t.query(ctx, `SELECT scale(1::money::numeric), substring(1::money::text FROM '1(\D)0')`)
	if err == nil {
		t.moneyDigits, _ = strconv.Atoi(rows[0][0])
		t.moneyPoint = cmp.Or(rows[0][1], ".")
	}
	return t, err
}

func (t *Target) query(ctx context.Context, sql string, args ...string) ([][]string, error) {
	values := make([][]byte, len(args))
	for i, arg := range args {
		values[i] = []byte(arg)
	}
	result := t.conn.ExecParams(ctx, sql, values, nil, nil, nil).Read()
	rows := make([][]string, len(result.Rows))
	for i, r := range result.Rows {
		for _, value := range r {
			rows[i] = append(rows[i], string(value))
		}
	}
	return rows, result.Err
}

// Inspect implements load.Target.
func (t *Target) Inspect(ctx context.Context, table database.Table, fields []record.Field) (load.Table, error) {
	found := load.Table{Name: table.Name, SQL: table.SQL, Overriding: " OVERRIDING SYSTEM VALUE"}
	rows, err := t.query(ctx, columnsQuery, table.SQL)
	if err != nil {
		return found, err
	}
	for _, f := range fields {
		i := slices.IndexFunc(rows, func(r []string) bool { return r[0] == f.Name })
		if i < 0 {
			return found, fmt.Errorf("the column %s of %s has just been dropped", f.Name, table.SQL)
		}
		r := rows[i]
		modifier, _ := strconv.Atoi(r[2])
		c := limited(f, r[1], modifier)
		if c.Generated = r[3] != ""; r[1] == "money" {
			c.Fraction = &t.moneyDigits
		}
		if modifier >= 0 && (r[1] == "interval" || strings.HasSuffix(r[4], "[]")) {
			c.Probes = []load.Probe{{Modified: r[4], Plain: r[5]}}
		} else if c.Probes, err = t.probesWithin(ctx, r[6], nil); err != nil {
			return found, err
		}
		found.Columns = append(found.Columns, c)
	}
	return found, nil
}

// limited gives a field the limits of its base type.
func limited(f record.Field, base string, modifier int) load.Column {
	const header, nameBytes = 4, 63
	f.Declared = base
	c := load.Column{Field: f, NoZero: true}
	switch {
	case base == "int2":
		c.Bits = 16
	case base == "name":
		c.Bytes = nameBytes
	case base == "char":
		c.Bytes = 1
	case modifier < 0:
	case base == "varchar" || base == "bpchar":
		c.Length = modifier - header
	case base == "numeric":
		// The scale is a signed number of eleven bits.
		if scale := ((modifier-header)&0x7ff ^ 0x400) - 0x400; scale < 0 || f.Type.Kind != row.Decimal {
			c.Fraction = &scale
		}
	case strings.HasPrefix(base, "time"):
		c.Fraction = &modifier
	}
	return c
}

const routineQuery = `SELECT p.oid::regproc, prokind, array_to_json(ARRAY(
		SELECT ARRAY[coalesce(nullif(proargnames[n], ''), '$' || n), format_type(type, -1)]
		FROM unnest(coalesce(proallargtypes, proargtypes::oid[])) WITH ORDINALITY a(type, n)
		WHERE coalesce(proargmodes[n], 'i') IN ('i', 'b') OR prokind = 'p' ORDER BY n))
	FROM pg_proc p WHERE p.oid = coalesce(to_regproc($1), to_regproc(quote_ident($1))) AND pronargs > 0`

// Procedure implements load.Target. It takes a function too.
func (t *Target) Procedure(ctx context.Context, name string) (found load.Table, err error) {
	rows, err := t.query(ctx, routineQuery, name)
	if err != nil {
		return found, err
	}
	if len(rows) == 0 {
		return found, fault.New(fmt.Sprintf("there is not just one procedure or function %s with parameters", name),
			"give --call the name, or schema.name, of one that is not overloaded")
	}
	var parameters [][2]string
	if err := json.Unmarshal([]byte(rows[0][2]), &parameters); err != nil {
		return found, err
	}
	terms := make([]string, len(parameters))
	for i, p := range parameters {
		terms[i] = "NULL::" + p[1] + " AS " + postgres.Quote(p[0])
	}
	fields, err := t.db.Describe(ctx, "SELECT "+strings.Join(terms, ", "))
	found.Name.Table, found.SQL, t.function = name, rows[0][0], rows[0][1] != "p"
	for _, f := range fields {
		found.Columns = append(found.Columns, limited(f, f.Declared, -1))
	}
	return found, err
}

// constraintsQuery lists the columns of a table's checks, and of the unique indexes that ON CONFLICT can use.
const constraintsQuery = `SELECT name, is_unique, array_to_json(ARRAY(
		SELECT attname FROM pg_attribute WHERE attrelid = $1::regclass AND attnum = ANY (columns) ORDER BY attnum))
	FROM (SELECT conname::text, false, conkey FROM pg_constraint WHERE conrelid = $1::regclass AND contype = 'c'
		UNION ALL SELECT '', true, (indkey::int2[])[0:indnkeyatts - 1] FROM pg_index
		WHERE indrelid = $1::regclass AND indisunique AND indisvalid AND indimmediate AND indpred IS NULL AND indexprs IS NULL
	) c(name, is_unique, columns)`

type constraints struct {
	checks map[string][]string
	unique [][]string
}

func (t *Target) constraints(ctx context.Context, table string) (constraints, error) {
	found := constraints{checks: map[string][]string{}}
	rows, err := t.query(ctx, constraintsQuery, table)
	for _, r := range rows {
		var columns []string
		if err := json.Unmarshal([]byte(r[2]), &columns); err != nil {
			return found, err
		}
		if r[1] == "t" {
			found.unique = append(found.unique, columns)
		} else {
			found.checks[r[0]] = columns
		}
	}
	return found, err
}
