// Package target reads a target as a whole, as those do who are not its writer.
package target

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"freshet/internal/fault"
	"freshet/internal/segment"
	"freshet/internal/source"
	"freshet/internal/store"
	"freshet/internal/table"
)

// State is a target at one moment. The manifests may be a little newer than the footer.
type State struct {
	Footer *segment.Footer
	Tables []*table.Manifest
	// Pending holds, by stream, the entries that its table has yet to apply.
	Pending map[uint64][]segment.Entry
}

var errNoMirror = fault.New("holds no mirror", "give the target of a `freshet run`")

// Newest returns the newest footer, or a fault if the target is not Freshet's.
func Newest(ctx context.Context, st store.Store) (*segment.Footer, error) {
	footer, err := segment.Newest(ctx, st)
	if err == nil && footer == nil {
		err = fmt.Errorf("%s %w", st.URL(""), errNoMirror)
	}
	return footer, err
}

// Load reads a target's state.
func Load(ctx context.Context, st store.Store) (*State, error) {
	newest, err := Newest(ctx, st)
	if err != nil {
		return nil, err
	}
	return LoadFrom(ctx, st, newest)
}

// LoadFrom is Load for one who has the newest footer already.
func LoadFrom(ctx context.Context, st store.Store, newest *segment.Footer) (*State, error) {
	footers, err := segment.Since(ctx, st, newest)
	if errors.Is(err, fs.ErrNotExist) && moved(ctx, st, newest) {
		return Load(ctx, st)
	}
	if err != nil {
		return nil, err
	}
	// Manifests come last, so that none needs a segment that had already gone.
	tables, err := table.LoadAll(ctx, st)
	if err != nil {
		return nil, err
	}
	return &State{Footer: newest, Tables: tables, Pending: pending(footers, tables)}, nil
}

func moved(ctx context.Context, st store.Store, from *segment.Footer) bool {
	newest, err := Newest(ctx, st)
	return err == nil && newest.Floor > from.Floor
}

func pending(footers []*segment.Footer, tables []*table.Manifest) map[uint64][]segment.Entry {
	applied, entries := map[uint64]uint64{}, map[uint64][]segment.Entry{}
	for _, m := range tables {
		if m.Stream != nil {
			applied[m.Stream.ID] = m.Stream.Applied
		}
	}
	for _, f := range footers {
		for _, e := range f.Entries {
			if last, followed := applied[e.Stream]; followed && e.Segment > last {
				entries[e.Stream] = append(entries[e.Stream], e)
			}
		}
	}
	return entries
}

// Unapplied returns the entries that a table has yet to apply.
func (s *State) Unapplied(m *table.Manifest) []segment.Entry {
	if m.Stream == nil {
		return nil
	}
	return s.Pending[m.Stream.ID]
}

// CheckSource returns a fault unless the target mirrors the source with that identity.
func CheckSource(st store.Store, f *segment.Footer, id source.Identity) error {
	theirs := f.Writer.Identity
	related := slices.ContainsFunc(id.Lineage, func(server string) bool { return slices.Contains(theirs.Lineage, server) })
	// An address may come to name more databases, but none fewer: their tables would be taken for dropped.
	left := slices.ContainsFunc(theirs.Databases, func(name string) bool { return !slices.Contains(id.Databases, name) })
	if related && id.Product == theirs.Product && !left && (len(id.Databases) == 0) == (len(theirs.Databases) == 0) {
		return nil
	}
	return OtherSource(st, f)
}

// OtherSource is the fault of giving a target a source that is not its own.
func OtherSource(st store.Store, f *segment.Footer) error {
	return fault.New(fmt.Sprintf("%s is the mirror of a different source, last seen at %s", st.URL(""), f.Writer.Address),
		"give each source a target of its own")
}

// CheckEmpty returns a fault if a target that has no segment holds anything
// but what a first start may have left.
func CheckEmpty(ctx context.Context, st store.Store) error {
	entries, err := st.List(ctx, "")
	if err != nil {
		return err
	}
	for _, e := range entries {
		if e.Name != store.StateDir && e.Name != "lost+found" {
			return fault.New(fmt.Sprintf("%s holds files that Freshet did not write, such as %q", st.URL(""), e.Name),
				"give an empty or new folder as the target")
		}
	}
	return nil
}
