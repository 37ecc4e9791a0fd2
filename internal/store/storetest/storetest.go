// Package storetest holds the suite that every store must pass, and a wrapper
// with which tests fail or pause a store's operations.
package storetest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"freshet/internal/store"
)

// Run checks the contract of package store. Each call of open must return a new, empty target.
func Run(t *testing.T, open func(t *testing.T) store.Store) {
	for _, test := range []struct {
		name string
		run  func(rig)
	}{
		{"MissingPaths", missingPaths},
		{"FilesAppearWhole", filesAppearWhole},
		{"ReadAt", readAt},
		{"FilesOutliveTheirContext", filesOutliveTheirContext},
		{"Spill", spill},
		{"Discard", discard},
		{"List", list},
		{"CloneAndMove", cloneAndMove},
		{"Replace", replace},
		{"Remove", remove},
		{"PointersSwitchInOneStep", pointersSwitchInOneStep},
		{"RecordsAreNotReplaced", recordsAreNotReplaced},
		{"OneRacerWins", oneRacerWins},
		{"FencedWriterChangesNothing", fencedWriterChangesNothing},
		{"FenceStopsCallsUnderWay", fenceStopsCallsUnderWay},
		{"DeskIsNotMadeAgain", deskIsNotMadeAgain},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := open(t)
			t.Cleanup(func() { _ = s.Close() })
			test.run(rig{t, t.Context(), s})
		})
	}
}

// large is more than a draft buffers, so that it has a file of its own before it ends.
const large = 700 << 10

// A rig is one test and its store.
type rig struct {
	*testing.T
	ctx context.Context
	s   store.Store
}

func desk(name string) string { return store.StateDir + "/desks/" + name }

func content(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(data)
	return data
}

func (r rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r rig) expectError(what string, err, want error) {
	r.Helper()
	if !errors.Is(err, want) {
		r.Errorf("%s: got %v, want %v", what, err, want)
	}
}

func (r rig) writer(name string) store.Writer {
	r.Helper()
	w, err := r.s.Writer(r.ctx, desk(name))
	r.must(err)
	return w
}

// An ending is Draft.Place or Draft.Commit.
type ending = func(store.Draft, context.Context, string) error

func (r rig) write(w store.Writer, end ending, path string, data []byte) error {
	d, err := w.Draft(r.ctx)
	if err != nil {
		return err
	}
	defer d.Discard()
	if _, err := d.Write(data); err != nil {
		return err
	}
	return end(d, r.ctx, path)
}

func (r rig) draft(w store.Writer, data []byte) store.Draft {
	r.Helper()
	d, err := w.Draft(r.ctx)
	r.must(err)
	r.Cleanup(d.Discard)
	// Uneven parts cross the edge of a buffer in every way.
	for size := 1; len(data) > 0; size = size*7 + 3 {
		n, err := d.Write(data[:min(size, len(data))])
		r.must(err)
		data = data[n:]
	}
	return d
}

func (r rig) place(w store.Writer, path string, data []byte) {
	r.Helper()
	r.must(r.write(w, store.Draft.Place, path, data))
}

func (r rig) expectContent(open func(context.Context, string) (store.File, error), path string, want []byte) {
	r.Helper()
	f, err := open(r.ctx, path)
	r.must(err)
	defer f.Close()
	got, err := io.ReadAll(io.NewSectionReader(f, 0, f.Size()))
	r.must(err)
	if !bytes.Equal(got, want) {
		r.Errorf("%s holds %d bytes that are not the %d written", path, len(got), len(want))
	}
}

func (r rig) names(dir string) (names []string) {
	r.Helper()
	entries, err := r.s.List(r.ctx, dir)
	r.must(err)
	for _, e := range entries {
		names = append(names, e.Name)
	}
	return names
}

func (r rig) expectNames(dir string, want ...string) {
	r.Helper()
	if got := r.names(dir); !slices.Equal(got, want) {
		r.Errorf("%q holds [%s], want [%s]", dir, strings.Join(got, " "), strings.Join(want, " "))
	}
}
