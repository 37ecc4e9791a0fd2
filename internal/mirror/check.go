package mirror

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"freshet/cdc"
	"freshet/internal/fault"
	"freshet/internal/row"
	"freshet/internal/source"
	"freshet/internal/table"
	"freshet/internal/target"
)

// check finds what would keep the mirror from working, before anything is written.
func (c *contender) check(ctx context.Context) (err error) {
	if err := together(ctx, c.reach, c.read); err != nil {
		return err
	}
	if err := c.checkOurs(ctx); err != nil {
		return err
	}
	if err := c.checkTwin(ctx); err != nil || c.checked && c.newest != nil {
		return err
	}
	if err := c.checkShaping(ctx); err != nil {
		return err
	}
	for _, m := range c.mirrored {
		if err := c.checkStored(m); err != nil {
			return err
		}
	}
	listings, err := c.source.Tables(ctx)
	if err != nil {
		return err
	}
	if err := c.checkNames(listings); err != nil {
		return err
	}
	listings = slices.DeleteFunc(listings, func(l source.Listing) bool { return !c.Has(l.Name) })
	if err := c.checkTables(ctx, listings, len(c.mirrored) == 0); err != nil {
		return err
	}
	if c.newest == nil {
		var names []row.Name
		for _, l := range listings {
			names = append(names, l.Name)
		}
		if c.newID, err = c.source.Admit(ctx, c.Target.URL(""), names); err != nil {
			return err
		}
	}
	for _, check := range []func(context.Context) error{c.checkHive, c.checkIceberg, c.checkFeed} {
		if err := check(ctx); err != nil {
			return err
		}
	}
	return nil
}

// checkStored refuses a table that was written in another way.
func (c *contender) checkStored(m *table.Manifest) error {
	if m.Rendering != nil && c.Renderer == nil {
		return fault.New(c.Target.URL("")+" is the state of an `import --follow`", "run that line again, or choose another target")
	}
	return c.checkForm(m)
}

// checkTwin tells apart two servers with one id, as MariaDB's have unless someone
// has set it: one at another address whose log is not ours is another source.
func (c *contender) checkTwin(ctx context.Context) error {
	f := c.newest
	if c.identity.Product != "mariadb" || f == nil || f.Position == nil || f.Writer.Address == c.source.Address || f.Writer.Identity.Lineage[0] != c.identity.Lineage[0] {
		return nil
	}
	_, err := c.source.Log(f.Writer.Target).Open(ctx, *f.Position)
	if errors.Is(err, cdc.ErrLost) {
		return target.OtherSource(c.Target, f)
	}
	return err
}

// checkNames catches a mistyped table. A pattern may be meant for tables to come.
func (c *contender) checkNames(listings []source.Listing) error {
	if err := c.checkShards(listings); err != nil {
		return err
	}
	var names []row.Name
	for _, l := range listings {
		names = append(names, l.Name)
	}
	for _, m := range c.mirrored {
		names = append(names, m.Name)
	}
	typed := slices.Clone(c.Tables)
	for _, choice := range []Choice{c.MergeKey, c.SplitBy, c.Mode, c.OnDelete, c.PartitionBy} {
		typed = slices.AppendSeq(typed, maps.Keys(choice))
	}
	for _, name := range typed {
		if name != "" && !strings.ContainsAny(name, "*?") && !slices.ContainsFunc(names, func(n row.Name) bool { return source.Matches(name, n) }) {
			return fault.New(fmt.Sprintf("%s has no table %q that this user can see", c.source.Address, name),
				"check its spelling and letter case, and that the user may SELECT from it; a view needs --poll")
		}
	}
	return nil
}

// checkTables catches a mistyped column, and a first run that may not read any table.
func (c *contender) checkTables(ctx context.Context, listings []source.Listing, first bool) error {
	unused := map[string][]string{"--merge-key": c.MergeKey[""], "--split-by": c.SplitBy[""]}
	if spec := c.PartitionBy[""]; spec != nil {
		column, _ := partitionColumn(spec[0])
		unused["--partition-by"] = []string{column}
	}
	maps.DeleteFunc(unused, func(_ string, columns []string) bool { return columns == nil })
	var refused Unmirrored
	for _, l := range listings {
		if !first && len(unused) == 0 {
			return nil
		}
		t, err := c.Describe(ctx, c.source, l.Name)
		if f := fault.Of(err); f != nil {
			refused, first = append(refused, unmirrored(l.Name, *f)), first && f.Denied
			continue
		} else if err != nil {
			return ctx.Err() // DDL may be under way; the table's follower will see
		}
		first = false
		maps.DeleteFunc(unused, func(_ string, columns []string) bool { return hasColumns(t.Schema, spell(columns, t.Schema)) })
	}
	if len(refused) > 0 && (first || len(unused) > 0) {
		return refused
	}
	for flag, columns := range unused {
		return fault.New(fmt.Sprintf("no selected table has the column %s, which %s names", strings.Join(columns, " and "), flag),
			"check its spelling, or leave "+flag+" out")
	}
	return nil
}

// Describe returns a table with the key that the settings give it. A table that
// has a unique key of its own keeps it, unless --merge-key names the table.
func (s Settings) Describe(ctx context.Context, catalog source.Catalog, name row.Name) (source.Table, error) {
	t, err := catalog.Describe(ctx, name, nil)
	if err != nil {
		return t, err
	}
	if splitBy, _ := s.SplitBy.For(name, t.Schema); !hasColumns(t.Schema, splitBy) {
		return t, fault.New(fmt.Sprintf("it has no column %q, which --split-by names", splitBy[0]), "check its spelling")
	}
	if key := s.mergeKeyOf(t); key != nil {
		return catalog.Describe(ctx, name, key)
	}
	return t, nil
}

// mergeKeyOf returns the key that the settings give a table, or nil if it has its own.
func (s Settings) mergeKeyOf(t source.Table) []string {
	if key, named := s.MergeKey.For(t.Name, t.Schema); named || !t.Schema.Unique {
		return key
	}
	return nil
}

// unmirrored names the table in a fault, unless it does so itself.
func unmirrored(name row.Name, f fault.Fault) *fault.Fault {
	if !strings.Contains(f.Cause, name.String()) {
		f.Cause = fmt.Sprintf("cannot mirror %s: %s", name, f.Cause)
	}
	return &f
}

// checkFeed finds what would keep the feed from working, before anything is written.
// Brokers that the target has been feeding are only away, which must not stall the mirror.
func (c *contender) checkFeed(ctx context.Context) error {
	if !c.Feed.Send {
		return nil
	}
	if former, err := c.formerSettings(); err == nil && slices.Equal(former.Feed.Brokers, c.Feed.Brokers) {
		return nil
	}
	return c.Feed.Check(ctx)
}
