package mirror

import (
	"context"
	"fmt"
	"slices"

	"freshet/internal/fault"
	"freshet/internal/mirror/journal"
	"freshet/internal/mirror/wait"
	"freshet/internal/row"
	"freshet/internal/segment"
	"freshet/internal/shard"
	"freshet/internal/source"
	"freshet/internal/table"
)

// Shards lie above masks and filters: each shard is shaped as a table of its
// own, so that a hidden column stays hidden while a rename goes from one to the next.

func (s Settings) shardRules() shard.Rules { return shard.Rules{List: s.Shards, Exclude: s.Exclude} }

// namesOf returns those by which settings may mean a table of the source: its mirror's first.
func (s Settings) namesOf(name row.Name) []row.Name {
	return slices.Compact([]row.Name{s.shardRules().Merged(name), name})
}

// storedTable returns the latest definition that the target holds of a table of
// the source, or nil. For a new shard it is that of another.
func (c Config) storedTable(ctx context.Context, name row.Name) (*source.Table, error) {
	m, err := table.Load(ctx, c.Target, c.namesOf(name)[0])
	if m == nil || m.Head() == nil {
		return nil, err
	}
	members, err := shard.Members(m.Head().Table)
	i := slices.IndexFunc(members, func(t source.Table) bool { return t.Name == name })
	return &members[max(i, 0)], err
}

// checkShards catches shards that would go unmirrored, or be kept twice. It gets all the source's tables.
func (c *contender) checkShards(listings []source.Listing) error {
	for _, l := range listings {
		i := slices.IndexFunc(l.Shards, c.Has)
		if i >= 0 && !c.Has(l.Name) && (source.Selection{Exclude: c.Exclude}).Has(l.Name) {
			return fault.New(fmt.Sprintf("--tables selects %s, but not %s, into which --shards merges it", l.Shards[i], l.Name),
				fmt.Sprintf("name %s in --tables instead; --exclude leaves out single shards", l.Name))
		}
	}
	for _, rule := range c.Shards {
		if len(c.mirrored) == 0 && !slices.ContainsFunc(listings, func(l source.Listing) bool { return source.Matches(rule.Into.String(), l.Name) }) {
			return fault.New(fmt.Sprintf("%s has no table that this user can see and --shards %s matches", c.source.Address, rule.Pattern),
				"check its spelling; for shards in several MySQL databases, leave the database out of the address")
		}
	}
	for _, m := range c.mirrored {
		if m.Published == nil || !m.Published.Form.Keeps() || !c.Has(m.Name) {
			continue
		}
		i := slices.IndexFunc(listings, func(l source.Listing) bool { return l.Name == m.Name })
		if i >= 0 && c.shardRules().Relabels(m.Published.Table, listings[i]) {
			return fault.New(fmt.Sprintf("%s keeps past rows, and this --shards would add them again with another %s", m.Name, shard.Column),
				"run with the former --shards, or give the merged table a new name: --shards NAME=PATTERN")
		}
	}
	return nil
}

// callRoll breaks the queue of a merged table whose shards are not those that the source lists after it was taken.
// The census of the log would too, but too late for a run with Once on an idle
// source, and on PostgreSQL, whose log leaves out a new shard's part of a transaction.
func (f *follower) callRoll(ctx context.Context, q journal.Queue, end source.Point) (journal.Queue, error) {
	unannounced := f.footer.Writer.Identity.Product == "postgres"
	if !f.shardRules().MayMake(f.name) || !unannounced && (!f.Once || q.Broken || f.m.Copy != nil) {
		return q, nil
	}
	if err := f.awaitListing(ctx); err != nil {
		return q, err
	}
	listing, listed := f.listing(f.name)
	change, err := shard.Change(segment.NewSpan(f.m.Head().Table, q.Entries, 0, segment.End).Table, listing)
	if change == "" || !listed || err != nil {
		return q, err
	}
	broken := segment.Entry{Point: end, Event: &source.Event{Kind: source.Broken, Reason: change}}
	// Any of the changes may have come after that. A table that keeps past rows could never get them again.
	if unannounced && !f.m.Head().Form.Keeps() {
		q.Entries, broken.Point = nil, 0
	}
	return journal.Queue{Entries: append(slices.Clip(q.Entries), broken), Broken: true}, nil
}

// awaitListing returns when the session's listings were asked for after the call. All tables share the survey's.
func (s *session) awaitListing(ctx context.Context) (err error) {
	begun := s.listsBegun.Load()
	for err == nil && s.listNumber.Load() <= begun {
		if !s.Once {
			err = wait.Sleep(ctx, lockPoll)
			continue
		}
		err = s.questions.do(ctx, func() error {
			if s.listNumber.Load() <= begun {
				return s.list(ctx)
			}
			return nil
		})
	}
	return err
}
