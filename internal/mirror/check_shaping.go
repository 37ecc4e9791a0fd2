package mirror

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"freshet/internal/fault"
	"freshet/internal/shape"
	"freshet/internal/shard"
	"freshet/internal/source"
	"freshet/internal/table"
)

// checkShaping lets settings pass that a writer has run with, since a column that they name may have been dropped since.
func (c *contender) checkShaping(ctx context.Context) error {
	former, err := c.formerSettings()
	if err != nil {
		return err
	}
	var known []mention
	if slices.Equal(c.Shards, former.Shards) { // or else a mask may name a merged table that is no more
		known = former.mentions()
	}
	if err := c.checkMentions(ctx, known); err != nil {
		return err
	}
	for _, m := range c.mirrored {
		if err := c.checkKept(m); err != nil {
			return err
		}
	}
	return nil
}

// checkKept refuses settings that cannot be applied to the past rows which a table keeps.
func (c *contender) checkKept(m *table.Manifest) error {
	if !c.Has(m.Name) || m.Published == nil || !m.Published.Form.Keeps() {
		return nil
	}
	members, err := shard.Members(m.Published.Table)
	for i := 0; i < len(members) && err == nil; i++ {
		err = c.shaper.CheckKept(members[i])
	}
	if f := fault.Of(err); f != nil {
		return unmirrored(m.Name, *f)
	}
	return err
}

// mention is a flag's use of some columns, which one table that its pattern covers must all have.
type mention struct {
	flag, pattern string
	columns       []string
}

func (s Settings) mentions() (all []mention) {
	for _, f := range []struct {
		flag   string
		choice Choice
	}{
		{"--columns", s.Shape.Columns}, {"--exclude-columns", s.Shape.Exclude}, {"--mask", s.Shape.Nulled},
		{"--mask", s.Shape.Hashed}, {"--where", s.Shape.Where}, {"--poll", s.Poll.Column},
	} {
		for _, pattern := range slices.Sorted(maps.Keys(f.choice)) {
			for _, value := range f.choice[pattern] {
				m := mention{f.flag, pattern, []string{value}}
				if f.flag == "--where" {
					m.columns = shape.Condition{Text: value}.Columns()
				}
				all = append(all, m)
			}
		}
	}
	return all
}

func (m mention) equal(other mention) bool {
	return m.flag == other.flag && m.pattern == other.pattern && slices.Equal(m.columns, other.columns)
}

// checkMentions catches a mistyped table or column, which would leave values unmasked.
func (c *contender) checkMentions(ctx context.Context, known []mention) error {
	unmet := slices.DeleteFunc(c.mentions(), func(m mention) bool { return slices.ContainsFunc(known, m.equal) })
	if len(unmet) == 0 {
		return nil
	}
	listings, err := c.shaper.Tables(ctx)
	if err != nil {
		return err
	}
	var refused error
	for _, l := range listings {
		if !c.Has(c.namesOf(l.Name)[0]) || !slices.ContainsFunc(unmet, func(m mention) bool { return covers(m.pattern, c.namesOf(l.Name)...) }) {
			continue
		}
		has, err := c.shaper.Has(ctx, l.Name)
		if f := fault.Of(err); f != nil {
			refused = unmirrored(l.Name, *f)
		} else if err != nil {
			return err
		}
		unmet = slices.DeleteFunc(unmet, func(m mention) bool { return covers(m.pattern, c.namesOf(l.Name)...) && has(m.columns) })
	}
	for _, m := range unmet {
		if slices.ContainsFunc(listings, func(l source.Listing) bool {
			return c.Has(c.namesOf(l.Name)[0]) && covers(m.pattern, c.namesOf(l.Name)...)
		}) {
			return cmp.Or(refused, fault.New(fmt.Sprintf("no table that %s is given for has the column %s", m.flag, strings.Join(m.columns, " and ")), "check its spelling"))
		} else if !wide(m.pattern) {
			return fault.New(fmt.Sprintf("%s names the table %q, which is not among those selected", m.flag, m.pattern),
				"check its spelling and letter case; in a filter, text goes in 'quotes'")
		} else if m.pattern != "" && c.Log != nil { // it may be meant for tables to come
			c.Log.Warn("a pattern matches no table, so it hides and changes nothing yet", "flag", m.flag, "pattern", m.pattern, "fix", "check its spelling and letter case")
		}
	}
	return nil
}
