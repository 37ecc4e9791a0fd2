package journal

import (
	"testing"

	"freshet/internal/segment"
	"freshet/internal/store"
)

func TestTheHoldEndsAtAGap(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	st, err := store.Open(t.Context(), t.TempDir())
	check(err)
	defer st.Close()
	w, err := st.Writer(t.Context(), store.StateDir+"/desk")
	check(err)
	var last *segment.Footer
	for _, n := range []uint64{2, 4, 5, 6} {
		draft, err := segment.NewDraft(t.Context(), w)
		check(err)
		last = &segment.Footer{Number: n, Floor: n}
		check(draft.Commit(t.Context(), last))
	}
	j := New(w, last)
	if check(j.HoldAll(t.Context())); j.OldestHeld() != 4 {
		t.Errorf("the feed is promised the segments from %d on", j.OldestHeld())
	}
}
