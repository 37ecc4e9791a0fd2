package warehouse

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	hms "github.com/beltran/gohive/hive_metastore"

	"freshet/internal/fault"
	"freshet/internal/sqoop/line"
	"freshet/sink/hive"
)

type api = *hms.ThriftHiveMetastoreClient

const (
	// mirrorKey is the property in which a mirror's table names its folder.
	mirrorKey = "freshet.folder"
	purgeKey  = "external.table.purge"
	// partitionBatch bounds the partitions of one call.
	partitionBatch = 500
)

// A metastore has the calls on one table.
type metastore struct {
	*hive.Client
	name hive.Name
}

func connect(o *line.Options, name hive.Name) (metastore, error) {
	client, err := hive.New(o.Metastores...)
	if f := fault.Of(err); f != nil && len(o.Metastores) == 0 {
		err = fault.New(f.Cause, "set HIVE_CONF_DIR to the folder of hive-site.xml, or add -D hive.metastore.uris=thrift://host:9083")
	}
	return metastore{client, name}, err
}

// locationOf spells an address of the store's for the metastore.
func locationOf(address string) string {
	if !strings.Contains(address, ":/") {
		if absolute, err := filepath.Abs(address); err == nil {
			address = absolute
		}
	}
	return strings.TrimSuffix(hive.Location(addressOf(address)), "/")
}

// addressOf is the inverse of locationOf. A location is not escaped as a URL is.
func addressOf(location string) string {
	if path, ok := strings.CutPrefix(location, "file:"); ok {
		return "/" + strings.TrimLeft(path, "/")
	}
	return location
}

// find returns the table, or nil if there is none.
func (m metastore) find(ctx context.Context) (*hms.Table, error) {
	t, err := m.Table(ctx, m.name)
	if errors.Is(err, hive.ErrUnreachable) {
		return nil, fault.New(err.Error(), "start the metastore, or correct hive.metastore.uris")
	}
	if t == nil || len(t.Sd.Cols) > 0 {
		return t, err
	}
	return t, m.Do(ctx, func(api api) (err error) { // an Avro table's schema may lie in a file
		t.Sd.Cols, err = api.GetFields(ctx, t.DbName, t.TableName)
		return err
	})
}

// defaultLocation returns where Hive would put the table.
func (m metastore) defaultLocation(ctx context.Context) (location string, err error) {
	err = m.Do(ctx, func(api api) error {
		database, err := api.GetDatabase(ctx, m.name.Database)
		if err == nil {
			location = strings.TrimSuffix(database.LocationUri, "/") + "/" + m.name.Table
		}
		return err
	})
	if hive.IsMissing(err) {
		err = fault.New("Hive has no database "+m.name.Database, "in Hive: CREATE DATABASE "+hive.Quote(m.name.Database))
	}
	return location, err
}

// create makes a table that is not transactional, and that DROP TABLE removes with its files unless it is external.
// Hive 4 turns such a managed table into an external one that is purged; where Hive 3 refuses it, we do the same.
func (m metastore) create(ctx context.Context, t *hms.Table) error {
	t.Owner, t.Parameters["transactional"] = m.User(), "false"
	create := func(api api) error { return api.CreateTableWithEnvironmentContext(ctx, t, hive.KeepStatistics) }
	err := m.Do(ctx, create)
	if err != nil && strings.Contains(err.Error(), "strict managed table") {
		makeExternal(t)
		t.Parameters[purgeKey] = "true"
		err = m.Do(ctx, create)
	}
	if err != nil {
		return fmt.Errorf("create the Hive table %s: %w", m.name, err)
	}
	return nil
}

// drop removes the table, and leaves its files.
func (m metastore) drop(ctx context.Context) error {
	return m.Do(ctx, func(api api) error { return api.DropTable(ctx, m.name.Database, m.name.Table, false) })
}

func (m metastore) alter(ctx context.Context, t *hms.Table) error {
	return m.Do(ctx, func(api api) error {
		return api.AlterTableWithEnvironmentContext(ctx, m.name.Database, m.name.Table, t, hive.KeepStatistics)
	})
}

// partition returns the one with these values, or nil.
func (m metastore) partition(ctx context.Context, values []string) (p *hms.Partition, err error) {
	err = m.Do(ctx, func(api api) error {
		p, err = api.GetPartition(ctx, m.name.Database, m.name.Table, values)
		return err
	})
	if hive.IsMissing(err) {
		return nil, nil
	}
	return p, err
}

func (m metastore) partitions(ctx context.Context) (all []*hms.Partition, err error) {
	err = m.EachPartition(ctx, m.name, func(p *hms.Partition) { all = append(all, p) })
	return all, err
}

// addPartitions returns those that it has added, also when it fails.
func (m metastore) addPartitions(ctx context.Context, partitions []*hms.Partition) (added []*hms.Partition, err error) {
	for batch := range slices.Chunk(partitions, partitionBatch) {
		err := m.Do(ctx, func(api api) error {
			_, err := api.AddPartitions(ctx, batch)
			return err
		})
		if err != nil {
			return added, fmt.Errorf("add partitions to the Hive table %s: %w", m.name, err)
		}
		added = append(added, batch...)
	}
	return added, nil
}

// dropPartition leaves its files.
func (m metastore) dropPartition(ctx context.Context, p *hms.Partition) error {
	return m.Do(ctx, func(api api) error {
		_, err := api.DropPartition(ctx, m.name.Database, m.name.Table, p.Values, false)
		return err
	})
}

func (m metastore) alterPartition(ctx context.Context, p *hms.Partition) error {
	return m.Do(ctx, func(api api) error {
		return api.AlterPartitionsWithEnvironmentContext(ctx, m.name.Database, m.name.Table, []*hms.Partition{p}, hive.KeepStatistics)
	})
}

// forgetCounts removes the statistics from which Hive and Spark answer count(*), and reports whether there were any.
func forgetCounts(parameters map[string]string) bool {
	before := len(parameters)
	maps.DeleteFunc(parameters, func(key, _ string) bool {
		return slices.Contains([]string{"COLUMN_STATS_ACCURATE", "numRows", "numFiles", "rawDataSize", "totalSize"}, key) ||
			strings.HasPrefix(key, "spark.sql.statistics.")
	})
	return len(parameters) < before
}
