package mysqlcopy

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"freshet/internal/mysql/ddl"
	"freshet/internal/mysql/wire"
)

// unionSize bounds the SELECTs in one statement, as the server opens the table for each.
const unionSize = 50

// A probe asks for the key that comes after skipping some of those that meet a condition.
type probe struct {
	found                *bound // stays nil if there is none
	condition, direction string
	skip                 int64
}

func (p *planner) within(s *span) string {
	return p.by.compare(">=", s.low) + " AND " + p.by.compare("<=", s.high)
}

// after is the probe for a span's keys above one of them.
func (p *planner) after(found *bound, key bound, s *span, skip int64) probe {
	return probe{found, p.by.compare(">", key) + " AND " + p.by.compare("<=", s.high), "ASC", skip}
}

func (p *planner) find(ctx context.Context, all []probe) error {
	for probes := range slices.Chunk(all, unionSize) {
		selects := make([]string, len(probes))
		for i, q := range probes {
			sorted := p.by.list(func(c *ddl.Column) string { return wire.Identifier(c.Name) + " " + q.direction })
			selects[i] = fmt.Sprintf("(SELECT %d, %s FROM %s WHERE %s ORDER BY %s LIMIT 1 OFFSET %d)",
				i, p.by.list(boundOf), p.table, q.condition, sorted, q.skip)
		}
		result, err := p.conn.Query(ctx, strings.Join(selects, " UNION ALL "))
		if err != nil {
			return err
		}
		for _, r := range result.Rows {
			i, err := strconv.Atoi(r[0])
			if err != nil || i < 0 || i >= len(probes) {
				return wire.ErrMalformed
			}
			for _, text := range r[1:] {
				*probes[i].found = append(*probes[i].found, []byte(text))
			}
		}
	}
	return nil
}

// estimate asks the optimizer for the rows of each span.
func (p *planner) estimate(ctx context.Context, all []*span) error {
	explain := "EXPLAIN FORMAT=TRADITIONAL "
	if p.conn.MariaDB {
		explain = "EXPLAIN "
	}
	for spans := range slices.Chunk(all, unionSize) {
		selects := make([]string, len(spans))
		for i, s := range spans {
			selects[i], s.rows = "SELECT 1 FROM "+p.table+" WHERE "+p.within(s), 1
		}
		result, err := p.conn.Query(ctx, explain+strings.Join(selects, " UNION ALL "))
		if err != nil {
			return err
		}
		for _, r := range result.Rows {
			step := wire.Result{Names: result.Names, Rows: [][]string{r}}
			if id, _ := strconv.Atoi(step.Get("id")); id >= 1 && id <= len(spans) {
				rows, _ := strconv.ParseInt(step.Get("rows"), 10, 64)
				spans[id-1].rows = max(rows, 1)
			}
		}
	}
	return nil
}
