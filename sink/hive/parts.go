package hive

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	hms "github.com/beltran/gohive/hive_metastore"

	"freshet/internal/table"
)

// A baseKey names the partition for one folder of a base. One writer's keys sort by serial.
type baseKey struct{ epoch, serial uint64 }

func (k baseKey) String() string            { return table.Stamp("base", k.epoch, k.serial) }
func (k baseKey) compare(other baseKey) int { return cmp.Compare(k.serial, other.serial) }

// A Layer is changes on top of a base, up to the end of a segment. Its Dir is a table.Stamp.
type Layer struct {
	*table.Generation
	Through uint64
}

func (l Layer) key() string { return fmt.Sprintf("%012d_%s", l.Through, l.Dir) }

// epochOf returns the writer of a key. Both kinds end with a stamp.
func epochOf(key string) uint64 {
	fields := strings.Split(key, "-")
	epoch, _ := strconv.ParseUint(fields[max(len(fields)-2, 0)], 10, 64)
	return epoch
}

// parts is a table whose partitions are the folders that a view reads, or has
// read lately. A partition never changes, so each text of the view is one state.
type parts struct {
	table *hms.Table
	// idle holds since when the view has not read each partition, or the zero time while it may.
	idle map[string]time.Time
}

// loadParts takes over a table from earlier writers. The view had left one
// writer's partitions by the time that the next added its first.
func (c *Client) loadParts(ctx context.Context, t *hms.Table) (*parts, error) {
	loaded, began := &parts{table: t, idle: map[string]time.Time{}}, map[uint64]int32{}
	err := c.EachPartition(ctx, nameOf(t), func(p *hms.Partition) {
		epoch := epochOf(p.Values[0])
		loaded.idle[p.Values[0]], began[epoch] = time.Time{}, min(cmp.Or(began[epoch], p.CreateTime), p.CreateTime)
	})
	for key, idle := range loaded.idle {
		for epoch, seconds := range began {
			if at := time.Unix(int64(seconds)+1, 0); epoch > epochOf(key) && (idle.IsZero() || at.Before(idle)) {
				idle = at
			}
		}
		loaded.idle[key] = idle
	}
	return loaded, err
}

// check corrects the list of partitions, after a call whose outcome is unknown or in case someone has dropped one.
func (p *parts) check(ctx context.Context, c *Client) error {
	names, err := c.partitionNames(ctx, nameOf(p.table))
	if err != nil {
		return err
	}
	known := p.idle
	p.idle = make(map[string]time.Time, len(names))
	for _, name := range names {
		_, key, _ := strings.Cut(name, "=")
		p.idle[key] = known[key]
	}
	return nil
}

// add registers those of the folders that are new.
func (p *parts) add(ctx context.Context, c *Client, folders map[string]folder) error {
	fresh := maps.Clone(folders)
	maps.DeleteFunc(fresh, func(key string, _ folder) bool {
		_, known := p.idle[key]
		return known
	})
	for key := range folders {
		p.idle[key] = time.Time{}
	}
	return c.addPartitions(ctx, p.table, fresh)
}

// leave notes that the view now reads only these.
func (p *parts) leave(read map[string]folder) {
	for key, since := range p.idle {
		if _, reads := read[key]; !reads && since.IsZero() {
			p.idle[key] = time.Now()
		}
	}
}

// sweep drops the partitions that have been idle for retain, except a later writer's.
func (p *parts) sweep(ctx context.Context, o *Owner, retain time.Duration) error {
	var expired []string
	for key, since := range p.idle {
		if !since.IsZero() && time.Since(since) >= retain && epochOf(key) <= o.Epoch {
			expired = append(expired, key)
		}
	}
	if err := o.Client.dropPartitions(ctx, p.table, expired); err != nil {
		return err
	}
	for _, key := range expired {
		delete(p.idle, key)
	}
	return nil
}
