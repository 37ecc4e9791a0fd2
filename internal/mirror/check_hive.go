package mirror

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"freshet/internal/fault"
	"freshet/internal/source"
	"freshet/sink/hive"
)

// checkHive finds what would keep tables from being announced, before anything
// is written. A mirror that has begun must go on capturing without its metastore.
func (c *contender) checkHive(ctx context.Context) error {
	if c.newest != nil {
		return c.checkLeftInHive(ctx)
	}
	if c.Hive.Metastores == nil {
		return nil
	}
	listings, err := c.source.Tables(ctx)
	if err != nil {
		return err
	}
	for typed := range c.Hive.Tables {
		if !slices.ContainsFunc(listings, func(l source.Listing) bool { return source.Matches(typed, l.Name) }) {
			return fault.New(fmt.Sprintf("%s has no table %q, which --hive-table names", c.source.Address, typed),
				"check its spelling and letter case")
		}
	}
	return c.Hive.Ask(func(client *hive.Client) error { return client.Ping(ctx) })
}

// checkLeftInHive refuses settings that would abandon a table in Hive. Its
// folder would be removed in time, and readers would find it empty.
func (c *contender) checkLeftInHive(ctx context.Context) error {
	former, err := c.formerSettings()
	if err != nil || former.Hive.Metastores == nil || c.Hive.Leave {
		return err
	}
	if c.Hive.Metastores == nil {
		return fault.New("the target's tables are in Hive, where they would lose their files without --hive",
			fmt.Sprintf("give --hive %s as before; or drop them in Hive, and run once with --hive none", strings.Join(former.Hive.Metastores, ",")))
	}
	if former.Hive.Database == c.Hive.Database && maps.Equal(former.Hive.Tables, c.Hive.Tables) {
		return nil
	}
	return c.Hive.Ask(func(client *hive.Client) error {
		for _, m := range c.mirrored {
			old, now := former.Hive.NameOf(m.Name), c.Hive.NameOf(m.Name)
			left := hive.Mirror{Owner: hive.Owner{Client: client, Source: m.Name, URL: c.Target.URL}, Name: old}
			if since, err := left.ShownSince(ctx); err != nil {
				return err
			} else if old != now && !since.IsZero() {
				return fault.New(fmt.Sprintf("%s is %s in Hive, and would now be %s", m.Name, old, now),
					fmt.Sprintf("give --hive-database and --hive-table as before; or first drop %s in Hive, and any %s*, which keeps their files", old, old.LiveName()))
			}
		}
		return nil
	})
}
