package hive

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	hms "github.com/beltran/gohive/hive_metastore"

	"freshet/internal/fault"
	"freshet/internal/row"
	"freshet/internal/table"
)

// The properties of the tables and views that Freshet makes.
const (
	folderKey    = "freshet.folder"    // of the mirror: what makes a table ours
	sourceKey    = "freshet.source"    // the table's name there
	writerKey    = "freshet.writer"    // the target's id and the epoch
	publishedKey = "freshet.published" // when the generation was
	digestKey    = "freshet.digest"    // of all that we set
)

// ErrSuperseded means that a later writer of the target has altered the table.
var ErrSuperseded = errors.New("a later process has announced the table")

// Owner is one writer of one mirrored table. It alters only what was made for that table.
type Owner struct {
	Client *Client
	Source row.Name
	// URL gives the address of a path in the target, whose id is Target.
	URL    func(path string) string
	Target string
	Epoch  uint64
	// Spark3 leaves out the types that only Spark 4 reads.
	Spark3 bool
}

func (o *Owner) location(path string) string { return Location(o.URL(path)) }
func (o *Owner) folder() string              { return o.location(table.Dir(o.Source)) }

// emptyFolder is the location of what must have one, but holds no rows.
func (o *Owner) emptyFolder() string { return o.folder() + "/empty" }

func (o *Owner) owns(t *hms.Table) bool { return t != nil && t.Parameters[folderKey] == o.folder() }

// find returns our table of that name, or nil if the name is free.
func (o *Owner) find(ctx context.Context, name Name) (*hms.Table, error) {
	t, err := o.Client.Table(ctx, name)
	if t == nil {
		return nil, err
	}
	cure := fmt.Sprintf("choose another name with --hive-table %s=NAME or --hive-database", o.Source)
	var target string
	var epoch uint64
	_, _ = fmt.Sscan(t.Parameters[writerKey], &target, &epoch) // someone may have unset it
	switch other := t.Parameters[folderKey]; {
	case other == "":
		return nil, fault.New(fmt.Sprintf("Hive has a table %s already, which Freshet did not make", name), "rename that table, or "+cure)
	case !o.owns(t):
		return nil, fault.New(fmt.Sprintf("%s would be %s in Hive, which is the mirror of %s in %s", o.Source, name, t.Parameters[sourceKey], other), cure)
	case target == o.Target && epoch > o.Epoch:
		return nil, ErrSuperseded
	default:
		return t, nil
	}
}

// CheckName returns a fault if another table has the name.
func (o *Owner) CheckName(ctx context.Context, name Name) error {
	_, err := o.find(ctx, name)
	return err
}

// shownSince returns when the generation was published that our table or view shows, or the zero time if there is none.
func (o *Owner) shownSince(ctx context.Context, name Name) (time.Time, error) {
	t, err := o.Client.Table(ctx, name)
	if !o.owns(t) {
		return time.Time{}, err
	}
	published, err := time.Parse(time.RFC3339Nano, t.Parameters[publishedKey])
	if err != nil {
		return time.Unix(0, 0), nil // it may show any
	}
	return published, nil
}

// define returns an external table over a location.
func (o *Owner) define(name Name, s shape, location string) *hms.Table {
	t := hms.NewTable()
	t.DbName, t.TableName, t.TableType = name.Database, name.Table, "EXTERNAL_TABLE"
	t.Sd, t.PartitionKeys = parquetStorage(fields(s.columns), location), fields(s.key)
	t.Parameters = map[string]string{
		"EXTERNAL": "TRUE", folderKey: o.folder(), sourceKey: o.Source.String(), writerKey: fmt.Sprint(o.Target, " ", o.Epoch),
	}
	if s.comment != "" {
		t.Parameters["comment"] = s.comment
	}
	if s.key != nil {
		t.Parameters["discover.partitions"] = "false" // the folder holds every generation
	}
	adviseSpark(t, s, !o.Spark3)
	return t
}

// put creates a table or a view, or alters found to be it if they differ.
func (o *Owner) put(ctx context.Context, want, found *hms.Table) error {
	want.Parameters[digestKey] = digest(want)
	if found != nil && found.Parameters[digestKey] == want.Parameters[digestKey] &&
		sameFields(found.Sd.Cols, want.Sd.Cols) && SamePlace(found.Sd.Location, want.Sd.Location) {
		return nil
	}
	return o.Client.Do(ctx, func(api *hms.ThriftHiveMetastoreClient) error {
		if found != nil {
			return api.AlterTableWithEnvironmentContext(ctx, found.DbName, found.TableName, amend(found, want), KeepStatistics)
		}
		if err := o.Client.ensureDatabase(ctx, api, want.DbName); err != nil {
			return err
		}
		want.Owner = o.Client.User()
		return api.CreateTableWithEnvironmentContext(ctx, want, KeepStatistics)
	})
}

// drop removes a table or a view, and never its files.
func (o *Owner) drop(ctx context.Context, t *hms.Table) error {
	if t == nil {
		return nil
	}
	return o.Client.Do(ctx, func(api *hms.ThriftHiveMetastoreClient) error {
		return api.DropTable(ctx, t.DbName, t.TableName, false)
	})
}

// stale begins the properties that describe a table's former state. Hive
// answers count(*) from statistics that ANALYZE has marked as accurate.
var stale = []string{"comment", "COLUMN_STATS_ACCURATE", "rawDataSize", "transient_lastDdlTime", "spark.sql.statistics.", sparkSchema}

// amend returns want with what people have given to found: its owner, and their own properties.
func amend(found, want *hms.Table) *hms.Table {
	t := *want
	t.Owner, t.OwnerType, t.CreateTime, t.CatName = found.Owner, found.OwnerType, found.CreateTime, found.CatName
	t.Parameters = maps.Clone(found.Parameters)
	for _, prefix := range stale {
		maps.DeleteFunc(t.Parameters, func(key, _ string) bool { return strings.HasPrefix(key, prefix) })
	}
	maps.Copy(t.Parameters, want.Parameters)
	return &t
}

func digest(v any) string {
	text, _ := json.Marshal(v) // the stubs' types always have a form
	return fmt.Sprintf("%.4x", sha256.Sum256(text))
}

// SamePlace compares locations by path, since the metastore may respell the namenode.
func SamePlace(a, b string) bool { return pathOf(a) == pathOf(b) }

func pathOf(location string) string {
	_, rest, _ := strings.Cut(location, ":")
	if rest, ok := strings.CutPrefix(rest, "//"); ok {
		_, path, _ := strings.Cut(rest, "/")
		return "/" + path
	}
	return rest
}
