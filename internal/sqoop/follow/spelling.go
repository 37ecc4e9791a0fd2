package follow

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"freshet/internal/postgres"
	"freshet/internal/record"
	"freshet/internal/row"
	"freshet/internal/source"
	"freshet/internal/sqoop/database"
)

// A speller turns PostgreSQL's text of a value from the mirror's into the import's. Their sessions differ in the time
// zone, which shows in a timestamptz, and in the search path, which shows in a regclass and its kin.
type speller func(text string) (string, error)

// partsSQL lists, for some types and all those within them: the type, its kind, its name, and its parts in order.
const partsSQL = `
	WITH RECURSIVE parts(whole, n, part) AS (
		SELECT 0::oid, 0, unnest('{%s}'::oid[])
		UNION SELECT t.oid, p.n, p.id FROM parts JOIN pg_catalog.pg_type t ON t.oid = part, LATERAL (
			SELECT 0, t.typbasetype WHERE t.typtype = 'd'
			UNION ALL SELECT 0, t.typelem WHERE t.typinput = 'pg_catalog.array_in'::regproc
			UNION ALL SELECT 0, rngsubtype FROM pg_catalog.pg_range WHERE t.oid IN (rngtypid, rngmultitypid)
			UNION ALL SELECT attnum, atttypid FROM pg_catalog.pg_attribute WHERE attrelid = t.typrelid AND attnum > 0 AND NOT attisdropped
		) p(n, id))
	SELECT t.oid, t.typtype, CASE WHEN t.typnamespace = 'pg_catalog'::regnamespace THEN t.typname END,
		(SELECT string_agg(part::text, ' ' ORDER BY n) FROM parts WHERE whole = t.oid)
	FROM pg_catalog.pg_type t WHERE t.oid IN (SELECT part FROM parts)`

type pgType struct {
	// builtIn is the name of one in pg_catalog.
	kind, builtIn string
	parts         []string
}

// spellers returns those of the fields that need one, by index.
func (j *job) spellers(ctx context.Context, t source.Table, fields []record.Field) (map[int]speller, error) {
	if j.db.Rules().Driver != string(database.Postgres) {
		return nil, nil
	}
	d, err := postgres.Native(t)
	if err != nil {
		return nil, err
	}
	ids := map[int]string{}
	for i, f := range fields {
		if f.Java == "" && f.Type.Kind == row.Text {
			at := slices.IndexFunc(d.Columns, func(c postgres.Column) bool { return c.Name == f.Name })
			ids[i] = fmt.Sprint(d.Columns[at].Base)
		}
	}
	if len(ids) == 0 {
		return nil, nil
	}
	rows, err := j.ask(ctx, fmt.Sprintf(partsSQL, strings.Join(slices.Collect(maps.Values(ids)), ",")))
	types, found := map[string]pgType{}, map[int]speller{}
	for _, r := range rows {
		types[r[0]] = pgType{r[1], r[2], strings.Fields(r[3])}
	}
	for i, id := range ids {
		if spell := j.speller(ctx, types, id); spell != nil {
			found[i] = spell
		}
	}
	return found, err
}

// speller returns nil for a type that both sessions print alike.
func (j *job) speller(ctx context.Context, types map[string]pgType, id string) speller {
	t := types[id]
	switch {
	case t.builtIn == "timestamptz":
		return func(text string) (string, error) { return rezoned(text, time.Local), nil }
	case strings.HasPrefix(t.builtIn, "reg"):
		return func(text string) (string, error) { return j.objectName(ctx, t.builtIn, text) }
	}
	var parts []speller
	for _, part := range t.parts {
		parts = append(parts, j.speller(ctx, types, part))
	}
	switch {
	case !slices.ContainsFunc(parts, func(s speller) bool { return s != nil }):
		return nil
	case t.kind == "d":
		return parts[0]
	}
	return containers[t.kind].speller(parts)
}

// objectName has the import's session spell the name of an object, once. That of one which is gone stays as it is.
func (j *job) objectName(ctx context.Context, regType, name string) (string, error) {
	query := fmt.Sprintf("SELECT %s::pg_catalog.%s", postgres.Literal(name), regType)
	if spelt, known := j.objects.Load(query); known {
		return spelt.(string), nil
	}
	rows, err := j.ask(ctx, query)
	if refused, ok := errors.AsType[*pgconn.PgError](err); ok && slices.Contains([]string{"42", "3F"}, refused.Code[:2]) {
		rows = answer{{name}}
	} else if err != nil {
		return "", err
	}
	j.objects.Store(query, rows[0][0])
	return rows[0][0], nil
}

func (j *job) ask(ctx context.Context, query string) (rows answer, err error) {
	_, err = j.db.Run(ctx, query, &rows)
	return rows, err
}

// An answer is a query's rows, in which NULL is the empty string.
type answer [][]string

func (*answer) Header([]database.Heading) error { return nil }

func (a *answer) Row(values [][]byte) error {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = string(value)
	}
	*a = append(*a, texts)
	return nil
}

// rezoned returns a timestamptz that is printed in UTC as a session in a zone prints it.
func rezoned(text string, zone *time.Location) string {
	const afterYear = "-01-02 15:04:05.999999"
	wall, era, _ := strings.Cut(text, "+00")
	digits, rest, _ := strings.Cut(wall, "-")
	year, _ := strconv.Atoi(digits)
	at, err := time.Parse("2006"+afterYear, "2000-"+rest) // a leap year, in the place of one that may not parse
	if err != nil {
		return text
	}
	if era != "" {
		year = 1 - year
	}
	at = at.AddDate(year-2000, 0, 0).In(zone)
	if year, era = at.Year(), ""; year < 1 {
		year, era = 1-year, " BC"
	}
	return fmt.Sprintf("%04d%s%s", year, strings.TrimSuffix(strings.TrimSuffix(at.Format(afterYear+"-07:00:00"), ":00"), ":00"), era)
}

// respelt returns a column with each value spelt anew.
func respelt(v *row.Vector, spell speller) (out row.Vector, err error) {
	for i, cell := range v.Cells {
		if cell != row.Value {
			out.AppendEmpty(cell)
			continue
		}
		text, err := spell(string(v.Bytes(i)))
		if err != nil {
			return out, err
		}
		out.Data = append(out.Data, text...)
		out.EndValue()
	}
	return out, nil
}
