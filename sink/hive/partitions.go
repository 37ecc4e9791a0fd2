package hive

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	hms "github.com/beltran/gohive/hive_metastore"
)

// partitionBatch bounds the calls that need not be a single step. It is that of Hive's own client.
const partitionBatch = 300

func nameOf(t *hms.Table) Name { return Name{t.DbName, t.TableName} }

func (c *Client) partitionNames(ctx context.Context, table Name) (names []string, err error) {
	err = c.Do(ctx, func(api *hms.ThriftHiveMetastoreClient) error {
		names, err = api.GetPartitionNames(ctx, table.Database, table.Table, -1)
		return err
	})
	return names, err
}

// EachPartition visits a table's partitions a batch at a time, since each comes with all the columns. visit must not use c.
func (c *Client) EachPartition(ctx context.Context, table Name, visit func(*hms.Partition)) error {
	names, err := c.partitionNames(ctx, table)
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(names, partitionBatch) {
		err := c.Do(ctx, func(api *hms.ThriftHiveMetastoreClient) error {
			list, err := api.GetPartitionsByNames(ctx, table.Database, table.Table, batch)
			for _, p := range list {
				visit(p)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// partitionsOf describes folders, by the value of their partition, as partitions of t.
func partitionsOf(t *hms.Table, folders map[string]folder) []*hms.Partition {
	list := make([]*hms.Partition, 0, len(folders))
	for _, value := range slices.Sorted(maps.Keys(folders)) {
		p := hms.NewPartition()
		p.DbName, p.TableName, p.Values, p.Parameters = t.DbName, t.TableName, []string{value}, folders[value].statistics()
		p.Sd = parquetStorage(t.Sd.Cols, folders[value].location)
		list = append(list, p)
	}
	return list
}

func (c *Client) addPartitions(ctx context.Context, t *hms.Table, folders map[string]folder) error {
	for batch := range slices.Chunk(partitionsOf(t, folders), partitionBatch) {
		err := c.Do(ctx, func(api *hms.ThriftHiveMetastoreClient) error {
			_, err := api.AddPartitions(ctx, batch)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// alterPartitions points partitions at other folders, all in one step.
func (c *Client) alterPartitions(ctx context.Context, t *hms.Table, folders map[string]folder) error {
	if len(folders) == 0 {
		return nil
	}
	return c.Do(ctx, func(api *hms.ThriftHiveMetastoreClient) error {
		return api.AlterPartitionsWithEnvironmentContext(ctx, t.DbName, t.TableName, partitionsOf(t, folders), KeepStatistics)
	})
}

// dropPartitions leaves their files alone.
func (c *Client) dropPartitions(ctx context.Context, t *hms.Table, values []string) error {
	for batch := range slices.Chunk(values, partitionBatch/3) { // each name becomes a term of one SQL condition
		request := hms.NewDropPartitionsRequest()
		request.DbName, request.TblName, request.DeleteData, request.NeedResult_ = t.DbName, t.TableName, new(false), false
		request.Parts = &hms.RequestPartsSpec{}
		for _, value := range batch {
			request.Parts.Names = append(request.Parts.Names, PartitionName(t.PartitionKeys[0].Name, value))
		}
		err := c.Do(ctx, func(api *hms.ThriftHiveMetastoreClient) error {
			_, err := api.DropPartitionsReq(ctx, request)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// PartitionName is one level of the name of a partition, and of its folder.
func PartitionName(key, value string) string { return escape(key) + "=" + escape(value) }

// escape spells a value as it stands in the metastore's name for its partition.
func escape(value string) string {
	var b strings.Builder
	for _, r := range value {
		if r < ' ' || strings.ContainsRune("\"#%'*/:=?\\\x7f{[]^", r) {
			fmt.Fprintf(&b, "%%%02X", r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
