package mirror

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"freshet/internal/fault"
	"freshet/internal/table"
	"freshet/sink/hive"
	"freshet/sink/iceberg"
)

// IcebergSettings say how Iceberg tables are kept.
type IcebergSettings struct {
	// PurgeWithin bounds the time for which a deleted row's bytes stay in the target.
	PurgeWithin time.Duration `json:"purge_within,omitempty"`
	// Catalog is nil without --catalog. Its login is not stored, only that it has one.
	Catalog    *iceberg.REST `json:"catalog,omitempty"`
	NeedsLogin bool          `json:"needs_login,omitempty"`
}

// newIcebergSink returns a sink that serves until ctx ends.
func (s *session) newIcebergSink(ctx context.Context) (sink, error) {
	catalog, err := s.icebergCatalog(ctx)
	return &iceberg.Sink{
		Store: s.store, Catalog: catalog, Log: s.Log, Epoch: s.footer.Number, Stamp: s.stamp,
		Every: s.Every, Retain: s.Retain, PurgeWithin: s.Iceberg.PurgeWithin,
	}, err
}

func (s *session) icebergCatalog(ctx context.Context) (iceberg.Catalog, error) {
	folders := iceberg.Folders{Store: s.store}
	if s.Iceberg.Catalog != nil {
		return s.Iceberg.Catalog, nil
	}
	if s.Hive.Metastores == nil {
		return folders, nil
	}
	client, err := hive.New(s.Hive.Metastores...)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, client.Close)
	return iceberg.Metastore{Folders: folders, Client: client, NameOf: s.Hive.NameOf, Log: s.Log}, nil
}

// checkIceberg finds a catalog that cannot be used, before anything is written.
// A mirror that has begun must go on capturing while its catalog is down.
func (c *contender) checkIceberg(ctx context.Context) error {
	switch catalog := c.Iceberg.Catalog; {
	case c.Iceberg.NeedsLogin && catalog.Login == nil:
		return fault.New(fmt.Sprintf("the catalog at %s needs a login, which only `freshet run` is given", catalog.URL),
			"start `freshet run`, which carries out what was asked")
	case c.newest != nil:
		return c.checkSameCatalog(ctx)
	case catalog != nil:
		return catalog.Check(ctx)
	default:
		return nil
	}
}

// checkSameCatalog refuses to leave the former writer's catalog, whose tables
// would go stale and then lose their files. One that has moved still has them.
func (c *contender) checkSameCatalog(ctx context.Context) error {
	former, err := c.formerSettings()
	if err != nil || former.Storage != table.Iceberg {
		return err
	}
	var flags string
	switch was, now := former.Iceberg.Catalog, c.Iceberg.Catalog; {
	case was != nil && (now == nil || now.URL != was.URL || now.Warehouse != was.Warehouse):
		flags = strings.TrimSuffix("--catalog "+was.URL+" --catalog-warehouse "+was.Warehouse, " --catalog-warehouse ")
	case former.Hive.Metastores != nil && c.Hive.Metastores == nil:
		flags = "--hive " + strings.Join(former.Hive.Metastores, ",")
	default:
		return nil
	}
	shown := slices.IndexFunc(c.mirrored, func(m *table.Manifest) bool { return m.Published != nil })
	if shown < 0 {
		return nil
	}
	if catalog := c.Iceberg.Catalog; catalog != nil {
		name := c.mirrored[shown].Name
		if meta, err := catalog.Load(ctx, name, nil); err != nil || meta != nil && meta.Location == c.Target.URL(table.Dir(name)) {
			return err
		}
	}
	return fault.New("the target's Iceberg tables were published with "+flags, "run with that again, or give the other catalog a target of its own")
}
