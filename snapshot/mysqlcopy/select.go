package mysqlcopy

import (
	"context"
	"errors"
	"slices"

	gomysql "github.com/go-mysql-org/go-mysql/mysql"

	"freshet/internal/fault"
	"freshet/internal/mysql"
	"freshet/internal/mysql/ddl"
	"freshet/internal/mysql/value"
	"freshet/internal/mysql/wire"
	"freshet/internal/row"
	"freshet/internal/source"
	"freshet/snapshot"
)

type selector struct{ *copier }

// NewSelector returns a source like New's that neither asks about the log nor locks a table.
func NewSelector(s *mysql.Server, connections int) snapshot.Selector {
	return selector{&copier{server: s, pool: s.NewPool(connections)}}
}

func (s selector) Begin(context.Context) (snapshot.Round, error) { return s.newRound(), nil }

func (s selector) newRound() selectorRound {
	return selectorRound{&round{copier: s.copier, instance: s.server.Instance()}}
}

type selectorRound struct{ *round }

// Open gives an exact view one connection, as several cannot share a snapshot without a lock.
func (r selectorRound) Open(ctx context.Context, t source.Table) (snapshot.View, error) {
	v, err := r.newView(ctx, t)
	if err != nil || !t.Exact {
		return selectorView{v}, err
	}
	c, err := r.pool.Get(ctx)
	if err != nil {
		return nil, err
	}
	v.exact, v.held, v.free = true, []*mysql.Conn{c}, make(chan *mysql.Conn, 1)
	v.free <- c
	v.transactional = true // whatever the engine, Close has a transaction to end, and no lock
	if err = startSnapshots(ctx, v.held); err != nil {
		v.Close()
	}
	return selectorView{v}, err
}

func (r selectorRound) newView(ctx context.Context, t source.Table) (*view, error) {
	described, err := mysql.DefinitionOf(t)
	if err != nil {
		return nil, err
	}
	table, err := mysql.Pollable{Server: r.server}.Relation(ctx, t.Name)
	if wire.Missing(err) || err == nil && !table.SameColumns(&described.Table) {
		return nil, snapshot.ErrChanged
	} else if err != nil {
		return nil, err
	}
	v := &view{round: r.round, name: t.Name, schema: t.Schema, table: table, transactional: table.Transactional()}
	if v.fields, err = v.newFields(ctx); err == nil && table.Engine == mysql.ViewEngine {
		err = v.fitFields(ctx)
	}
	return v, mysql.ExplainView(err)
}

// fitFields serves a view, whose computed integers may come in another width than the catalog declares.
func (v *view) fitFields(ctx context.Context) error {
	fit := func(found []wire.Field) error {
		for i, f := range found[:min(len(found), len(v.fields))] {
			if c, size := &v.table.Columns[i], wireSize(f.Type); c.Family() == ddl.Integer && size > 0 && size != v.fields[i].size {
				v.fields[i] = resized(size, c.Unsigned)
			}
		}
		return nil
	}
	return v.with(ctx, func(c *mysql.Conn) error {
		return c.Stream(ctx, "SELECT * FROM "+mysql.Quote(v.name)+" LIMIT 0", fit, func([]byte) error { return nil })
	})
}

// resized reads integers of one size into a vector of another, and fails if one does not fit.
func resized(size int, isUnsigned bool) field {
	return field{size, func(v *row.Vector, b []byte) bool {
		n := int64(wire.LittleEndian(b))
		if !isUnsigned {
			n = value.Signed(uint64(n), size)
		}
		value.AppendUnsigned(v, uint64(n))
		return v.Width > 4 || n == int64(int32(n))
	}}
}

type selectorView struct{ *view }

// Plan keeps to the table's own key unless there is a snapshot, for with no log nothing would find a row that moved between splits.
func (v selectorView) Plan(ctx context.Context, splitBy string, size int64) ([]snapshot.Split, error) {
	if !v.exact {
		splitBy = ""
	}
	return v.view.Plan(ctx, splitBy, size)
}

func (v selectorView) Read(ctx context.Context, split snapshot.Split, emit snapshot.Emit) error {
	return explainQuery(v.view.Read(ctx, split, emit))
}

// Finish leaves it to the first poll to find that the table was altered meanwhile.
func (v selectorView) Finish(context.Context) (source.Point, error) {
	v.Close()
	return 0, nil
}

func (s selector) Select(ctx context.Context, t source.Table, q snapshot.Query, emit snapshot.Emit) error {
	v, err := s.newRound().newView(ctx, t)
	if err != nil {
		return err
	}
	if q.Keys != nil {
		return explainQuery(v.Fetch(ctx, q.Keys, emit))
	}
	c := t.Schema.Columns[q.Column]
	clauses := q.Clauses(wire.Identifier(c.Name), func(bound *row.Vector) string { return fixedLiteral(c.Type, bound, 0) })
	return explainQuery(v.read(ctx, mysql.Quote(t.Name)+" WHERE "+clauses, emit))
}

// explainQuery makes a fault of what a view's own query raises each time that
// it is run. The server's words may quote a value, so only their code is passed on.
func explainQuery(err error) error {
	if e, ok := errors.AsType[*gomysql.MyError](err); ok && slices.Contains([]string{"21", "22", "45"}, e.State[:2]) {
		return fault.New("a SELECT from it fails with SQLSTATE "+e.State, "select all of it yourself to see why, and mend that")
	}
	return mysql.ExplainView(err)
}
