package pgload

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5/pgtype"

	"freshet/internal/row"
	"freshet/internal/sqoop/load"
)

// partsQuery lists what a type is made of: a domain's base, an array's elements, or a composite's fields.
const partsQuery = `SELECT kind, type, modifier, format_type(type, modifier), format_type(type, -1) FROM pg_type t, LATERAL (
		SELECT 'base', typbasetype, typtypmod, 0 WHERE typtype = 'd'
		UNION ALL SELECT 'element', typelem, -1, 0 WHERE typtype = 'b' AND typcategory = 'A'
		UNION ALL SELECT 'field', atttypid, atttypmod, attnum FROM pg_attribute WHERE attrelid = typrelid AND attnum > 0 AND NOT attisdropped
	) p(kind, type, modifier, place) WHERE t.oid = $1 ORDER BY place`

// probesWithin returns one for each part of a type that has a modifier. The server's own types have no such parts.
func (t *Target) probesWithin(ctx context.Context, oid string, path []int) (probes []load.Probe, err error) {
	const firstOfUsers = 16384
	if n, _ := strconv.Atoi(oid); n < firstOfUsers {
		return nil, nil
	}
	parts, err := t.query(ctx, partsQuery, oid)
	for i, r := range parts {
		to := slices.Concat(path, map[string][]int{"element": {load.Elements}, "field": {i}}[r[0]])
		if r[2] != "-1" {
			probes = append(probes, load.Probe{Path: to, Modified: r[3], Plain: r[4]})
			continue
		}
		within, err := t.probesWithin(ctx, r[1], to)
		if err != nil {
			return nil, err
		}
		probes = append(probes, within...)
	}
	return probes, err
}

// probe has the server tell whether a modifier would change an interval, or a part of an array or a composite.
func (l *loader) probe(ctx context.Context, b *row.Batch) error {
	for c, column := range l.Columns {
		for _, p := range column.Probes {
			if r := l.probeVector(ctx, p, &b.Vectors[c]); r != nil {
				r.Columns = []string{column.Name}
				return r
			}
		}
	}
	return nil
}

func (l *loader) probeVector(ctx context.Context, p load.Probe, v *row.Vector) *load.Refusal {
	types := pgtype.NewMap()
	var parts []string
	var rows []int // from 1, for each of the parts
	for i, cell := range v.Cells {
		if cell == row.Value {
			parts = appendParts(parts, types, v.Bytes(i), p.Path)
		}
		for len(rows) < len(parts) {
			rows = append(rows, i+1)
		}
	}
	var changed [][]string
	array, err := types.Encode(pgtype.TextArrayOID, pgtype.TextFormatCode, parts, nil)
	if err == nil && len(parts) > 0 {
		changed, err = l.query(ctx, fmt.Sprintf("SELECT n - 1, left(v, 60) FROM unnest($1::text[]) WITH ORDINALITY u(v, n) WHERE v::%s <> v::%s LIMIT 1",
			p.Modified, p.Plain), string(array))
	}
	if err != nil {
		return &load.Refusal{Reason: err.Error()}
	} else if len(changed) == 0 {
		return nil
	}
	at, _ := strconv.Atoi(changed[0][0])
	return &load.Refusal{Reason: fmt.Sprintf("%q would be cut or rounded to fit %s", changed[0][1], p.Modified), Row: rows[at]}
}

// appendParts adds those of a value that lie at a path, but for NULLs. It leaves a malformed value for the server to refuse.
func appendParts(parts []string, types *pgtype.Map, value []byte, path []int) []string {
	if len(path) == 0 {
		return append(parts, string(value))
	}
	if path[0] == load.Elements {
		var elements pgtype.FlatArray[pgtype.Text]
		_ = types.Scan(pgtype.TextArrayOID, pgtype.TextFormatCode, value, &elements)
		for _, element := range elements {
			if element.Valid {
				parts = appendParts(parts, types, []byte(element.String), path[1:])
			}
		}
		return parts
	}
	fields := pgtype.NewCompositeTextScanner(types, value)
	for i := 0; i <= path[0] && fields.Next(); i++ {
		if i == path[0] && fields.Bytes() != nil {
			return appendParts(parts, types, fields.Bytes(), path[1:])
		}
	}
	return parts
}
