package table

import (
	"os"
	"strings"
	"testing"

	"freshet/internal/row"
	"freshet/internal/store"
)

func TestFindReadsOnlyWhatANameCouldMean(t *testing.T) {
	st, err := store.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	w, err := st.Writer(t.Context(), store.StateDir+"/desk")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range [][2]string{{"shop", "orders"}, {"crm", "orders"}, {"v1.2", "a/b.c"}, {"crm", "shop.orders"}, {"crm", "damaged"}} {
		if err := (&Manifest{Name: row.Name{Namespace: name[0], Table: name[1]}}).Commit(t.Context(), w); err != nil {
			t.Fatal(err)
		}
	}
	damaged := series(row.Name{Namespace: "crm", Table: "damaged"}).Path(1)
	if err := os.WriteFile(st.URL(damaged), []byte("{"), 0o600); err != nil {
		t.Fatal(err)
	}
	for typed, want := range map[string]string{"shop.orders": "shop.orders", "a/b.c": "v1.2.a/b.c", "v1.2.a/b.c": "v1.2.a/b.c"} {
		if m, err := Find(t.Context(), st, typed); err != nil || m.Name.String() != want {
			t.Errorf("%s gives %+v, %v; want %s", typed, m, err, want)
		}
	}
	for typed, want := range map[string]string{"orders": "more than one", "shop": "no table", "": "no table", "..": "no table", "damaged": "is damaged"} {
		if _, err := Find(t.Context(), st, typed); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", typed, err, want)
		}
	}
}
