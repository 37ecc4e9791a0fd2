package jdbccopy

import (
	"context"
	"encoding/json"
	"fmt"
	"math/big"
	"sync"

	"freshet/internal/jdbc"
	"freshet/internal/source"
	"freshet/snapshot"
)

type view struct {
	*relation
	// held is the one connection of an exact view.
	held *jdbc.Conn
}

// Open gives an exact view only where the server has snapshots that lock nothing.
func (s selector) Open(ctx context.Context, t source.Table) (snapshot.View, error) {
	r, err := s.relation(t)
	if err != nil {
		return nil, err
	}
	v := &view{relation: r}
	if t.Exact && s.db.Snapshot != jdbc.AsIs {
		if err := v.hold(ctx); err != nil {
			v.Close()
			return nil, err
		}
	}
	return v, nil
}

func (v *view) hold(ctx context.Context) (err error) {
	if v.held, err = v.db.Get(ctx); err != nil {
		return err
	}
	var turn sync.Mutex
	v.with = func(_ context.Context, use func(*jdbc.Conn) error) error {
		turn.Lock()
		defer turn.Unlock()
		return use(v.held)
	}
	return explain(v.held.BeginSnapshot(ctx, v.db.QuoteTable(v.Name)))
}

func (v *view) From() source.Point { return 0 }

func (v *view) Exact() bool { return v.held != nil }

// Finish has nothing left to check, as each read has checked for itself.
func (v *view) Finish(context.Context) (source.Point, error) { return 0, nil }

func (v *view) Close() {
	if v.held != nil {
		v.held.Close()
	}
}

// A split is the rows whose key starts with a number from one bound up to, but without, the next. A bound that is absent is open.
type split struct {
	From *big.Int `json:"from,omitempty"`
	To   *big.Int `json:"to,omitempty"`
}

// Plan divides the range of a numeric key evenly. It keeps to the key, for with no log nothing would find a row that moved between splits.
func (v *view) Plan(ctx context.Context, _ string, size int64) ([]snapshot.Split, error) {
	bounds := []*big.Int{nil}
	if key := v.Schema.Key; v.Schema.Unique && v.columns[key[0]].Numeric() {
		inner, err := v.bounds(ctx, key[0], size)
		if err != nil {
			return nil, explain(err)
		}
		bounds = append(bounds, inner...)
	}
	bounds = append(bounds, nil)
	splits := make([]snapshot.Split, len(bounds)-1)
	for i := range splits {
		splits[i], _ = json.Marshal(split{bounds[i], bounds[i+1]}) // it holds nothing that could fail
	}
	return splits, nil
}

func (v *view) bounds(ctx context.Context, column int, size int64) (bounds []*big.Int, err error) {
	var found [][]string
	err = v.with(ctx, func(c *jdbc.Conn) (err error) {
		found, err = c.Strings(ctx, fmt.Sprintf("SELECT MIN(%[1]s), MAX(%[1]s), %s(*) FROM %s", v.name(column), v.db.Count(), v.db.QuoteTable(v.Name)))
		return err
	})
	if err != nil {
		return nil, err
	}
	least, most, rows := whole(found[0][0]), whole(found[0][1]), whole(found[0][2])
	const guessedValueBytes, maxSplits = 12, 4096
	count := min(rows.Int64()*guessedValueBytes*int64(len(v.columns))/size+1, maxSplits)
	step := new(big.Int).Sub(most, least)
	step.Div(step, big.NewInt(count)).Add(step, big.NewInt(1))
	for at := least.Add(least, step); at.Cmp(most) <= 0; at = new(big.Int).Add(at, step) {
		bounds = append(bounds, at)
	}
	return bounds, nil
}

// whole returns the whole part of a number, and 0 for NULL.
func whole(text string) *big.Int {
	if x, ok := new(big.Rat).SetString(text); ok {
		return new(big.Int).Quo(x.Num(), x.Denom())
	}
	return new(big.Int)
}

func (v *view) Read(ctx context.Context, stored snapshot.Split, emit snapshot.Emit) error {
	var s split
	if err := json.Unmarshal(stored, &s); err != nil {
		return fmt.Errorf("read a split of %s: %w", v.Name, err)
	}
	where := "1 = 1"
	if s.From != nil {
		where += fmt.Sprintf(" AND %s >= %s", v.name(v.Schema.Key[0]), s.From)
	}
	if s.To != nil {
		where += fmt.Sprintf(" AND %s < %s", v.name(v.Schema.Key[0]), s.To)
	}
	return v.read(ctx, jdbc.Statement{SQL: where}, emit)
}
