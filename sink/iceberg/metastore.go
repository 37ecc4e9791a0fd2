package iceberg

import (
	"context"
	"fmt"
	"log/slog"
	"path"
	"strings"
	"time"

	"github.com/apache/iceberg-go"
	hms "github.com/beltran/gohive/hive_metastore"

	"freshet/internal/fault"
	"freshet/internal/row"
	"freshet/internal/table"
	"freshet/sink/hive"
)

// Parameters of a table in the metastore.
const (
	pointerKey = "metadata_location"
	// ownerKey holds the address of the mirror, and so marks the table as Freshet's.
	ownerKey = "freshet.iceberg.location"
)

// Metastore is Iceberg's Hive catalog. The table's folder stays in charge, and
// the metastore's pointer follows it. That pointer cannot be fenced, so every
// Load puts it right: after an outage, after a former writer's late call, and
// after another engine's commit, which is thereby undone. Since Freshet never
// builds on such a commit, it needs none of the metastore's locks.
type Metastore struct {
	Folders
	Client *hive.Client
	NameOf func(row.Name) hive.Name
	Log    *slog.Logger
}

// Load returns the folder's metadata, once the metastore points at it.
func (c Metastore) Load(ctx context.Context, name row.Name, known *Metadata) (*Metadata, error) {
	meta, err := c.Folders.Load(ctx, name, known)
	if err != nil || meta == nil || meta.Location != c.Store.URL(table.Dir(name)) {
		return meta, err
	}
	return meta, c.point(ctx, name, meta)
}

// Commit writes to the folder first, so that the pointer never leads nowhere.
func (c Metastore) Commit(ctx context.Context, name row.Name, base, next *Metadata) (*Metadata, error) {
	meta, err := c.Folders.Commit(ctx, name, base, next)
	if err != nil {
		return nil, err
	}
	return meta, c.point(ctx, name, meta)
}

func (c Metastore) point(ctx context.Context, name row.Name, meta *Metadata) error {
	known, pointer := c.NameOf(name), c.Store.URL(versionPath(name, meta.version))
	t, err := c.Client.Table(ctx, known)
	switch {
	case err != nil:
		return err
	case t == nil:
		return c.create(ctx, known, meta, pointer)
	case t.Parameters[ownerKey] != meta.Location:
		return taken(known)
	case t.Parameters[pointerKey] == pointer:
		return nil
	case versionOf(path.Base(t.Parameters[pointerKey])) == 0:
		c.Log.Warn(foreignCommit, "table", name.String(), "fix", foreignCure)
	}
	t.Parameters["previous_metadata_location"] = t.Parameters[pointerKey]
	describe(t, meta, pointer)
	return c.Client.Do(ctx, func(api *hms.ThriftHiveMetastoreClient) error {
		return api.AlterTableWithEnvironmentContext(ctx, known.Database, known.Table, t, hive.KeepStatistics)
	})
}

// CheckName returns a fault if the metastore has a table of that name, other than the mirror at an address.
func CheckName(ctx context.Context, client *hive.Client, name hive.Name, address string) error {
	t, err := client.Table(ctx, name)
	if t != nil && t.Parameters[ownerKey] != address {
		return taken(name)
	}
	return err
}

func taken(name hive.Name) error {
	return fault.New(fmt.Sprintf("Hive has a table %s that is not this mirror", name),
		"drop or rename that table, or choose another name with --hive-database or --hive-table")
}

func (c Metastore) create(ctx context.Context, name hive.Name, meta *Metadata, pointer string) error {
	if err := c.Client.EnsureDatabase(ctx, name.Database); err != nil {
		return err
	}
	t := &hms.Table{
		DbName: name.Database, TableName: name.Table, Owner: c.Client.User(), CreateTime: int32(time.Now().Unix()),
		TableType: "EXTERNAL_TABLE", OwnerType: hms.PrincipalType_USER,
		Parameters: map[string]string{"EXTERNAL": "TRUE", "table_type": "ICEBERG", ownerKey: meta.Location},
	}
	describe(t, meta, pointer)
	return c.Client.Do(ctx, func(api *hms.ThriftHiveMetastoreClient) error { return api.CreateTable(ctx, t) })
}

// describe makes t the Iceberg table whose metadata is at pointer, as Hive 4 itself would.
func describe(t *hms.Table, meta *Metadata, pointer string) {
	const classes = "org.apache.iceberg.mr.hive.HiveIceberg"
	t.Parameters[pointerKey], t.Parameters["uuid"], t.Parameters["storage_handler"] = pointer, meta.UUID, classes+"StorageHandler"
	t.Sd = &hms.StorageDescriptor{
		Location: hive.Location(meta.Location), NumBuckets: -1, InputFormat: classes + "InputFormat", OutputFormat: classes + "OutputFormat",
		SerdeInfo: &hms.SerDeInfo{SerializationLib: classes + "SerDe"},
	}
	for _, f := range meta.schema(meta.SchemaID).Fields() {
		t.Sd.Cols = append(t.Sd.Cols, &hms.FieldSchema{Name: f.Name, Type: hiveType(f.Type)})
	}
}

// hiveType serves only those who browse the metastore: readers go by the metadata.
func hiveType(t iceberg.Type) string {
	for kind, known := range types {
		if known.Equals(t) {
			return hive.TypeName(row.Type{Kind: kind})
		}
	}
	return strings.ReplaceAll(t.String(), " ", "")
}
