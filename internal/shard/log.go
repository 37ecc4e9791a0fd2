package shard

import (
	"context"
	"maps"
	"slices"
	"sync"

	"freshet/cdc"
	"freshet/internal/row"
	"freshet/internal/source"
)

// log has the source's reader follow each shard as a stream of its own, and
// records them all in the stream of their merged table.
type log struct {
	cdc.Log
	server *server
	inner  cdc.Streams

	mu       sync.Mutex
	recorder *recorder // nil until Read
	twins    cdc.Twins[*stream]
	shards   map[uint64]*shard // by the reader's id
	lastID   uint64
	// censuses are those that the reader has yet to reach, oldest first.
	censuses []census
}

// firstID lies above the ids of the mirror's own streams, which the reader follows too.
const firstID = 1 << 62

// stream is one of the mirror's. Once it is followed, its fields are the reader's.
type stream struct {
	name  row.Name
	outer *cdc.Stream
	group *group // nil for a table that is not merged
	ended bool
	// batch holds changes of a shard with those columns, before they are widened.
	batch   *row.Changes
	columns []row.Column
}

// shard is the reader's stream of one member.
type shard struct {
	member
	name   row.Name // the member's, for other goroutines than the reader's
	stream *stream
}

// A census is the source's shards as the catalog listed them before the log reached a point.
type census struct {
	sources map[row.Name][]row.Name
	point   source.Point
}

func (l *log) Enroll(ctx context.Context, t source.Table) error {
	members, err := Members(t)
	for i := 0; i < len(members) && err == nil; i++ {
		err = l.Log.Enroll(ctx, members[i])
	}
	return err
}

func (l *log) Withdraw(ctx context.Context, name row.Name) error {
	shards, err := l.server.shards(ctx, name)
	if merged := l.server.rules.Merged(name); shards == nil && merged == name {
		shards = []row.Name{name}
	}
	for i := 0; i < len(shards) && err == nil; i++ {
		err = l.Log.Withdraw(ctx, shards[i])
	}
	return err
}

func (l *log) Read(ctx context.Context, from source.Position, streams *cdc.Streams, r cdc.Recorder) error {
	merging := &recorder{Recorder: r, log: l}
	l.inner.Arrived = merging.arrived
	l.mu.Lock()
	l.twins.Outer, l.recorder = streams, merging
	l.mu.Unlock()
	if err := l.refresh(); err != nil {
		return err
	}
	return l.Log.Read(ctx, from, &l.inner, merging)
}

// Sync also takes a census, for shards that the log does not announce:
// PostgreSQL's, and those that a grant has made visible.
func (l *log) Sync(ctx context.Context) (source.Point, error) {
	if err := l.refresh(); err != nil {
		return 0, err
	}
	sources, err := l.server.sources(ctx)
	if err != nil {
		return 0, err
	}
	maps.DeleteFunc(sources, func(mirror row.Name, tables []row.Name) bool { return slices.Equal(tables, []row.Name{mirror}) })
	point, err := l.Log.Sync(ctx)
	if err != nil {
		return 0, err
	}
	l.mu.Lock()
	l.queue(census{sources, point})
	r := l.recorder
	l.mu.Unlock()
	if r == nil {
		return point, nil
	}
	return point, r.countIfIdle()
}

// queue adds a census. Of several that agree it keeps the first and the last: the reader
// must know of a new shard when it reaches the first, however far behind it is.
func (l *log) queue(c census) {
	agrees := func(i int) bool { return i >= 0 && maps.EqualFunc(l.censuses[i].sources, c.sources, slices.Equal) }
	if last := len(l.censuses) - 1; agrees(last) && agrees(last-1) {
		l.censuses = l.censuses[:last]
	}
	l.censuses = append(l.censuses, c)
}

// refresh brings the reader's streams into line with the mirror's.
func (l *log) refresh() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	gone, err := l.twins.Refresh(&l.inner, l.twin)
	if !gone {
		return err
	}
	for id, s := range l.shards {
		if l.twins.Get(s.stream.outer.ID) == nil {
			l.inner.Unfollow(s.name, id)
			delete(l.shards, id)
		}
	}
	return nil
}

func (l *log) twin(outer *cdc.Stream) (*stream, error) {
	g, err := groupOf(outer.Table)
	if err != nil {
		return nil, err
	}
	s := &stream{name: outer.Table.Name, outer: outer, group: g}
	if g == nil {
		l.inner.Follow(outer)
		return s, nil
	}
	for _, m := range g.members {
		l.follow(s, m, outer.After)
	}
	return s, nil
}

// follow is called with the lock held.
func (l *log) follow(s *stream, m member, after source.Point) {
	if l.shards == nil {
		l.shards, l.lastID = map[uint64]*shard{}, firstID
	}
	l.lastID++
	l.shards[l.lastID] = &shard{member: m, name: m.Name, stream: s}
	l.inner.Follow(&cdc.Stream{ID: l.lastID, After: after, Table: s.group.table(m), Befores: s.outer.Befores})
}

// shard returns that of one of the reader's streams. It has ended if it is no longer followed.
func (l *log) shard(inner *cdc.Stream) *shard {
	l.mu.Lock()
	defer l.mu.Unlock()
	if s := l.shards[inner.ID]; s != nil {
		return s
	}
	return &shard{stream: &stream{ended: true}}
}

// merged returns the streams of merged tables that have not ended.
func (l *log) merged() (streams []*stream) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for s := range l.twins.All() {
		if s.group != nil && !s.ended {
			streams = append(streams, s)
		}
	}
	return streams
}

// due takes out the censuses that the log has reached at p.
func (l *log) due(p source.Point) (reached []census) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for len(l.censuses) > 0 && l.censuses[0].point <= p {
		reached, l.censuses = append(reached, l.censuses[0]), l.censuses[1:]
	}
	return reached
}
