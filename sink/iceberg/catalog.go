package iceberg

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"freshet/internal/fault"
	"freshet/internal/row"
	"freshet/internal/store"
	"freshet/internal/table"
)

// A Catalog says which metadata is a table's current one. It is safe for concurrent use on different tables.
type Catalog interface {
	// Load returns a table's metadata, or nil if there is no such table. It may
	// return known, an earlier result or nil, if that is still current.
	Load(ctx context.Context, name row.Name, known *Metadata) (*Metadata, error)
	// Commit replaces base, which is nil for a new table, with next, and returns
	// what Load now would. After an error either may be current.
	Commit(ctx context.Context, name row.Name, base, next *Metadata) (*Metadata, error)
}

const hintName = "version-hint.text"

func hintPath(name row.Name) string { return path.Join(table.Dir(name), metadataDir, hintName) }

func versionName(version int) string { return fmt.Sprintf("v%d.metadata.json", version) }

func versionPath(name row.Name, version int) string {
	return path.Join(table.Dir(name), metadataDir, versionName(version))
}

// versionOf undoes versionName, and returns 0 for any other name.
func versionOf(name string) int {
	number, _, _ := strings.Cut(strings.TrimPrefix(name, "v"), ".")
	if version, err := strconv.Atoi(number); err == nil && name == versionName(version) {
		return version
	}
	return 0
}

// Folders is no catalog at all: a table's folder holds numbered metadata files
// and a hint at the highest, as those of Iceberg's Hadoop catalog do.
//
// Among Freshet's writers the store's fence decides. Another engine that takes
// a number in the same instant loses its commit, which Show would undo anyway.
type Folders struct{ Store store.Writer }

// Load also mends a hint that was left behind.
func (c Folders) Load(ctx context.Context, name row.Name, known *Metadata) (*Metadata, error) {
	if known != nil {
		if current, err := c.isCurrent(ctx, name, known.version); current || err != nil {
			return known, err
		}
	}
	version, err := c.newest(ctx, name)
	if err != nil || version == 0 {
		return nil, err
	}
	meta, err := readMetadata(ctx, c.Store, versionPath(name, version))
	if err != nil {
		return nil, err
	}
	meta.version = version
	if hint, _ := readFile(ctx, c.Store, hintPath(name)); string(hint) != strconv.Itoa(version) {
		err = c.hint(ctx, name, version)
	}
	return meta, err
}

// isCurrent spares a listing, whose cost grows with the files that are retained.
func (c Folders) isCurrent(ctx context.Context, name row.Name, version int) (bool, error) {
	if overtaken, err := c.exists(ctx, versionPath(name, version+1)); overtaken || err != nil {
		return false, err
	}
	return c.exists(ctx, versionPath(name, version))
}

func (c Folders) exists(ctx context.Context, file string) (bool, error) {
	f, err := c.Store.Open(ctx, file)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return true, f.Close()
}

func (c Folders) newest(ctx context.Context, name row.Name) (version int, err error) {
	entries, err := c.Store.List(ctx, path.Dir(hintPath(name)))
	for _, e := range entries {
		version = max(version, versionOf(e.Name))
	}
	return version, err
}

// Commit writes the next number, and then the hint.
func (c Folders) Commit(ctx context.Context, name row.Name, _, next *Metadata) (*Metadata, error) {
	next.version++
	next.dropUnused()
	data, err := json.Marshal(next)
	if err != nil {
		return nil, err
	}
	file := versionPath(name, next.version)
	if err := placeFile(ctx, c.Store, file, data); err != nil {
		return nil, err
	}
	if err := c.Store.Sync(ctx, path.Dir(file)); err != nil {
		return nil, err
	}
	return next, c.hint(ctx, name, next.version)
}

func (c Folders) hint(ctx context.Context, name row.Name, version int) error {
	return c.Store.Replace(ctx, hintPath(name), []byte(strconv.Itoa(version)))
}

func readMetadata(ctx context.Context, st store.Store, file string) (*Metadata, error) {
	data, err := readFile(ctx, st, file)
	if err != nil {
		return nil, err
	}
	meta := &Metadata{}
	if err := json.Unmarshal(data, meta); err != nil {
		return nil, fault.New(fmt.Sprintf("%s is damaged: %v", st.URL(file), err), "remove it; Freshet writes it anew")
	}
	return meta, nil
}
