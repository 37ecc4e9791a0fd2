package hive

import (
	"context"
	"strings"

	hms "github.com/beltran/gohive/hive_metastore"
)

// KeepStatistics stops the metastore from listing a folder, and from replacing our counts with what it finds.
var KeepStatistics = &hms.EnvironmentContext{Properties: map[string]string{"DO_NOT_UPDATE_STATS": "true"}}

// Table returns a table or a view, or nil if there is none.
func (c *Client) Table(ctx context.Context, name Name) (t *hms.Table, err error) {
	err = c.Do(ctx, func(api *hms.ThriftHiveMetastoreClient) error {
		t, err = GetTable(ctx, api, name)
		return err
	})
	return t, err
}

// GetTable is Client.Table for use within Do.
func GetTable(ctx context.Context, api *hms.ThriftHiveMetastoreClient, name Name) (*hms.Table, error) {
	request := hms.NewGetTableRequest()
	request.DbName, request.TblName = name.Database, name.Table
	// Without this the metastore hides a transactional table behind an error.
	request.Capabilities = &hms.ClientCapabilities{Values: []hms.ClientCapability{hms.ClientCapability_INSERT_ONLY_TABLES}}
	result, err := api.GetTableReq(ctx, request)
	switch {
	case IsMissing(err):
		return nil, nil
	case err != nil:
		return nil, err
	default:
		return result.Table, nil
	}
}

// EnsureDatabase creates a database unless it exists. Its folder is in Hive's
// warehouse and not in the target, since DROP DATABASE removes that folder.
func (c *Client) EnsureDatabase(ctx context.Context, name string) error {
	return c.Do(ctx, func(api *hms.ThriftHiveMetastoreClient) error { return c.ensureDatabase(ctx, api, name) })
}

func (c *Client) ensureDatabase(ctx context.Context, api *hms.ThriftHiveMetastoreClient, name string) error {
	c.creating.Lock() // of two creations at once, one fails on the metastore's own constraints
	defer c.creating.Unlock()
	if _, err := api.GetDatabase(ctx, name); !IsMissing(err) {
		return err
	}
	warehouse, err := api.GetDatabase(ctx, "default")
	if err != nil {
		return err
	}
	err = api.CreateDatabase(ctx, &hms.Database{
		Name: name, LocationUri: strings.TrimSuffix(warehouse.LocationUri, "/") + "/" + name + ".db",
		OwnerName: new(c.User()), OwnerType: new(hms.PrincipalType_USER),
	})
	if isTaken(err) {
		return nil
	}
	return err
}

// Location spells a store's address as Hadoop does. It takes a path literally, so nothing is escaped.
func Location(url string) string {
	if strings.HasPrefix(url, "/") {
		return "file:" + url
	}
	if rest, ok := strings.CutPrefix(url, "s3://"); ok {
		return "s3a://" + rest
	}
	return url
}

// parquetStorage describes a folder of Parquet files.
func parquetStorage(columns []*hms.FieldSchema, location string) *hms.StorageDescriptor {
	const parquet = "org.apache.hadoop.hive.ql.io.parquet."
	return &hms.StorageDescriptor{
		Cols: columns, Location: location, NumBuckets: -1,
		InputFormat: parquet + "MapredParquetInputFormat", OutputFormat: parquet + "MapredParquetOutputFormat",
		SerdeInfo: &hms.SerDeInfo{
			SerializationLib: parquet + "serde.ParquetHiveSerDe", Parameters: map[string]string{"serialization.format": "1"},
		},
	}
}

// Ping checks that a metastore answers, and lets us in.
func (c *Client) Ping(ctx context.Context) error {
	return c.Do(ctx, func(api *hms.ThriftHiveMetastoreClient) error {
		_, err := api.GetStatus(ctx)
		return err
	})
}
