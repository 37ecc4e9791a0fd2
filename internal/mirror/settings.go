package mirror

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"freshet/internal/cut"
	"freshet/internal/mirror/announce"
	"freshet/internal/mirror/feed"
	"freshet/internal/row"
	"freshet/internal/shard"
	"freshet/internal/source"
	"freshet/internal/table"
)

// Settings say what to mirror, and how. Each segment holds them.
type Settings struct {
	source.Selection
	MergeKey    Choice        `json:"merge_key,omitempty"`
	SplitBy     Choice        `json:"split_by,omitempty"`
	Parallel    int           `json:"parallel"`
	Memory      int64         `json:"memory"`
	MaxReadRate int64         `json:"max_read_rate,omitempty"`
	Roll        time.Duration `json:"roll"`
	Every       time.Duration `json:"every"`
	Retain      time.Duration `json:"retain"`
	Recopy      Recopy        `json:"recopy"`
	Storage     table.Storage `json:"storage"`
	Mode        Choice        `json:"mode,omitempty"`
	OnDelete    Choice        `json:"on_delete,omitempty"`
	PartitionBy Choice        `json:"partition_by,omitempty"`

	Cut    cut.Settings  `json:"cut,omitzero"`
	Shards []shard.Rule  `json:"shards,omitempty"`
	Shape  ShapeSettings `json:"shape,omitzero"`
	Poll   PollSettings  `json:"poll,omitzero"`

	Hive    announce.Settings `json:"hive,omitzero"`
	Iceberg IcebergSettings   `json:"iceberg,omitzero"`
	Feed    feed.Settings     `json:"feed,omitzero"`
}

// readerBytes is the memory of one connection that copies: its buffers and an open row group.
const readerBytes = 16 << 20

// Readers returns how many connections copy at once. Copies get a third of the
// memory, and merges most of the rest.
func (s Settings) Readers() int { return max(min(s.Parallel, int(s.Memory/3/readerBytes)), 1) }

// Choice holds a setting for the tables that match a pattern, and under the
// empty pattern for all others. Columns so chosen are for the tables that have them.
type Choice map[string][]string

// lookUp returns what is chosen for a table, and whether it was named. The longest pattern wins.
func (c Choice) lookUp(name row.Name) (values []string, named bool) {
	best := ""
	for _, pattern := range slices.Sorted(maps.Keys(c)) {
		if len(pattern) > len(best) && source.Matches(pattern, name) {
			best = pattern
		}
	}
	return c[best], best != ""
}

// One is lookUp for a setting that has one value, which is empty if none is chosen.
func (c Choice) One(name row.Name) (value string, named bool) {
	values, named := c.lookUp(name)
	return strings.Join(values, ""), named
}

// For is lookUp for columns.
func (c Choice) For(name row.Name, schema row.Schema) (columns []string, named bool) {
	columns, named = c.lookUp(name)
	if columns = spell(columns, schema); !named && !hasColumns(schema, columns) {
		return nil, false
	}
	return columns, named
}

// spell gives typed names the letter case of the columns that they mean.
func spell(typed []string, schema row.Schema) []string {
	names := slices.Clone(typed)
	for i, name := range names {
		for _, c := range schema.Columns {
			if strings.EqualFold(c.Name, name) && !hasColumns(schema, []string{name}) {
				names[i] = c.Name
			}
		}
	}
	return names
}

func hasColumns(schema row.Schema, names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		return !slices.ContainsFunc(schema.Columns, func(c row.Column) bool { return c.Name == name })
	})
}

// Recopy says when a table that has been published may be copied again unasked:
// "auto", "manual", or within a window of local time such as "01:00-05:00".
type Recopy string

// The policies other than a window.
const (
	RecopyAuto   Recopy = "auto"
	RecopyManual Recopy = "manual"
)

// Check reports a policy that cannot be read.
func (r Recopy) Check() error {
	if _, _, ok := r.window(); !ok && r != RecopyAuto && r != RecopyManual {
		return fmt.Errorf("%q is not auto, manual or a window such as 01:00-05:00", string(r))
	}
	return nil
}

// Allows reports whether a copy may begin at a time.
func (r Recopy) Allows(now time.Time) bool {
	from, to, ok := r.window()
	if !ok {
		return r != RecopyManual
	}
	const day = 24 * 60
	return (minute(now)-from+day)%day < (to-from+day)%day
}

func (r Recopy) window() (from, to int, ok bool) {
	start, end, _ := strings.Cut(string(r), "-")
	first, err1 := time.Parse("15:04", strings.TrimSpace(start))
	last, err2 := time.Parse("15:04", strings.Replace(strings.TrimSpace(end), "24:00", "00:00", 1))
	return minute(first), minute(last), err1 == nil && err2 == nil && !first.Equal(last)
}

func minute(t time.Time) int { return t.Hour()*60 + t.Minute() }

// announces reports whether plain tables go to a metastore.
func (s Settings) announces() bool {
	return s.Hive.Metastores != nil && s.Storage == table.Parquet
}
