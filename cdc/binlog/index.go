package binlog

import (
	"maps"
	"slices"

	"freshet/cdc"
	"freshet/internal/mysql"
	"freshet/internal/row"
	"freshet/internal/source"
)

// A table is a stream with what the reader has worked out about it.
type table struct {
	stream *cdc.Stream
	*mysql.Definition
	broken    bool
	touchedAt source.Point // the last group that has it among its touched tables
}

// A dependent is a table whose rows change, unlogged, with those of a parent.
type dependent struct {
	*table
	at int // in the table's Cascades
}

func (d dependent) cascade() *mysql.Cascade { return &d.Cascades[d.at] }

// An index finds the tables that an event concerns.
type index struct {
	streams  *cdc.Streams
	instance mysql.Instance
	version  uint64 // of streams
	// generation changes whenever a table map has to be bound again.
	generation int
	tables     map[row.Name]*table
	dependents map[row.Name][]dependent // by parent
}

func (x *index) fold(name row.Name) row.Name {
	return row.Name{Namespace: x.instance.Fold(name.Namespace), Table: x.instance.Fold(name.Table)}
}

// refresh picks up the streams that have come and gone.
func (x *index) refresh() error {
	version := x.streams.Version()
	if x.tables != nil && version == x.version {
		return nil
	}
	old := x.tables
	x.version, x.tables, x.dependents = version, make(map[row.Name]*table, len(old)), map[row.Name][]dependent{}
	x.generation++
	for _, stream := range x.streams.All() {
		name := x.fold(stream.Table.Name)
		t := old[name]
		if t == nil || t.stream != stream {
			definition, err := mysql.DefinitionOf(stream.Table)
			if err != nil {
				return err
			}
			t = &table{stream: stream, Definition: definition}
		}
		x.tables[name] = t
		for i, c := range t.Cascades {
			x.dependents[x.fold(c.Parent)] = append(x.dependents[x.fold(c.Parent)], dependent{t, i})
		}
	}
	return nil
}

// follows reports whether the open group counts for a table, which may be nil.
func (r *reader) follows(t *table) bool {
	return t != nil && !t.broken && r.group.point >= t.stream.After && !r.group.silent && !r.group.void
}

// breakTable ends a table's stream, so that it is copied again.
func (r *reader) breakTable(t *table, reason string, exact bool) error {
	if !r.follows(t) {
		return nil
	}
	t.broken = true
	return r.recorder.Note(t.stream, source.Event{Kind: source.Broken, Reason: reason, Exact: exact})
}

// breakNamed breaks a table and those that its changes cascade to.
func (r *reader) breakNamed(name row.Name, reason string) error {
	name = r.index.fold(name)
	for _, d := range r.index.dependents[name] {
		if err := r.breakDependent(d, reason); err != nil {
			return err
		}
	}
	return r.breakTable(r.index.tables[name], reason, false)
}

func (r *reader) breakDependent(d dependent, reason string) error {
	return r.breakTable(d.table, "its foreign keys cascade from "+d.cascade().Parent.String()+", and "+reason, true)
}

// breakWhere breaks the tables, mirrored or parents, whose folded names match.
func (r *reader) breakWhere(matches func(row.Name) bool, reason string) error {
	for _, name := range r.index.names() {
		if matches(name) {
			if err := r.breakNamed(name, reason); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *reader) breakAll(reason string) error {
	return r.breakWhere(func(row.Name) bool { return true }, reason)
}

// names lists the mirrored tables, and then the parents.
func (x *index) names() []row.Name {
	return slices.AppendSeq(slices.Collect(maps.Keys(x.tables)), maps.Keys(x.dependents))
}
