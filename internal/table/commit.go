package table

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"freshet/internal/fault"
	"freshet/internal/row"
	"freshet/internal/store"
)

// Commit stores m under the next number, and removes the manifest before it.
func (m *Manifest) Commit(ctx context.Context, w store.Writer) error {
	draft, err := w.Draft(ctx)
	if err != nil {
		return err
	}
	defer draft.Discard()
	m.Format = Format
	if err := json.NewEncoder(draft).Encode(m); err != nil {
		return err
	}
	if err := series(m.Name).Commit(ctx, draft, m.Number+1); err != nil {
		return fmt.Errorf("commit the manifest of %s: %w", m.Name, err)
	}
	// The manifest before the last stays too: a listing that runs while one is
	// added and another removed may miss both, and must still find the table.
	if m.Number++; m.Number <= keptManifests {
		return nil
	}
	return w.Remove(ctx, series(m.Name).Path(m.Number-keptManifests))
}

const keptManifests = 2

// Prune removes the older manifests that a killed writer left.
func (m *Manifest) Prune(ctx context.Context, w store.Writer) error {
	numbers, err := series(m.Name).Numbers(ctx, w)
	for _, n := range numbers {
		if err == nil && n+keptManifests <= m.Number {
			err = w.Remove(ctx, series(m.Name).Path(n))
		}
	}
	return err
}

// Load returns a table's newest manifest, or nil if it has none.
func Load(ctx context.Context, st store.Store, name row.Name) (*Manifest, error) {
	return load(ctx, st, series(name))
}

func load(ctx context.Context, st store.Store, s store.Series) (*Manifest, error) {
	var m *Manifest
	err := s.Newest(ctx, st, func(n uint64) error {
		file, err := st.OpenRecord(ctx, s.Path(n))
		if err != nil {
			return err
		}
		defer file.Close()
		data := make([]byte, file.Size())
		if _, err := io.ReadFull(io.NewSectionReader(file, 0, file.Size()), data); err != nil {
			return err
		}
		m = &Manifest{Number: n}
		err = json.Unmarshal(data, m)
		if m.Format != Format && (m.Format != 0 || err == nil) {
			return fault.Format(st.URL(s.Path(n)), m.Format)
		}
		if err != nil {
			return fault.New(fmt.Sprintf("%s is damaged: %v", st.URL(s.Path(n)), err),
				"restore it, or remove the folder that holds it to have the table copied again")
		}
		return nil
	})
	return m, err
}

// LoadAll returns the newest manifest of every table, in order of name.
func LoadAll(ctx context.Context, st store.Store) ([]*Manifest, error) {
	namespaces, err := st.List(ctx, manifestsDir)
	if err != nil {
		return nil, err
	}
	var dirs []string
	for _, namespace := range namespaces {
		tables, err := st.List(ctx, path.Join(manifestsDir, namespace.Name))
		if err != nil {
			return nil, err
		}
		for _, t := range tables {
			dirs = append(dirs, path.Join(manifestsDir, namespace.Name, t.Name))
		}
	}
	manifests := make([]*Manifest, len(dirs))
	var loads errgroup.Group
	loads.SetLimit(8)
	for i, dir := range dirs {
		loads.Go(func() (err error) {
			manifests[i], err = load(ctx, st, store.Series(dir))
			return err
		})
	}
	if err := loads.Wait(); err != nil {
		return nil, err
	}
	manifests = slices.DeleteFunc(manifests, func(m *Manifest) bool { return m == nil })
	slices.SortFunc(manifests, func(a, b *Manifest) int { return strings.Compare(a.Name.String(), b.Name.String()) })
	return manifests, nil
}
