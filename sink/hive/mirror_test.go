package hive_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	hms "github.com/beltran/gohive/hive_metastore"

	"freshet/internal/fault"
	"freshet/internal/row"
	"freshet/internal/source"
	"freshet/internal/table"
	"freshet/sink/hive"
	"freshet/test/servers"
)

var (
	sourceName = row.Name{Namespace: "shop", Table: "orders"}

	id     = row.Column{ID: 1, Name: "ID", Type: row.Type{Kind: row.Int64}}
	region = row.Column{ID: 2, Name: "region", Type: row.Type{Kind: row.Text}}
	price  = row.Column{ID: 3, Name: "unit price", Type: row.Type{Kind: row.Decimal, Precision: 9, Scale: 2}}
)

// A rig is one mirror's table in a database of its own. Its files do not exist.
type rig struct {
	*hive.Mirror
	t    *testing.T
	root string
}

func newRig(t *testing.T, uri string) *rig {
	root := t.TempDir()
	owner := hive.Owner{
		Client: connect(t, uri), Source: sourceName, Target: "target", Epoch: 5,
		URL: func(p string) string { return path.Join(root, p) },
	}
	return &rig{&hive.Mirror{Owner: owner, Name: hive.Name{Database: hive.Identifier(t.Name()), Table: "orders"}}, t, root}
}

func generation(dir string, rows int64, columns ...row.Column) *table.Generation {
	return &table.Generation{
		Dir: dir, Table: source.Table{Name: sourceName, Schema: row.Schema{Columns: columns, Key: []int{0}, Unique: true}},
		Files: []table.File{{Name: "f", Rows: rows, Bytes: 100}}, Published: time.Now().UTC(),
	}
}

func (r *rig) show(g *table.Generation) {
	r.t.Helper()
	must(r.t, r.Show(r.t.Context(), g, nil))
}

func (r *rig) do(calls func(*hms.ThriftHiveMetastoreClient) error) {
	r.t.Helper()
	must(r.t, r.Client.Do(r.t.Context(), calls))
}

func (r *rig) table(name string) *hms.Table {
	r.t.Helper()
	found, err := r.Client.Table(r.t.Context(), hive.Name{Database: r.Name.Database, Table: name})
	must(r.t, err)
	return found
}

// tamper alters the table as someone else would.
func (r *rig) tamper(change func(*hms.Table)) {
	r.t.Helper()
	found := r.table("orders")
	change(found)
	r.do(func(api *hms.ThriftHiveMetastoreClient) error {
		return api.AlterTable(r.t.Context(), found.DbName, found.TableName, found)
	})
}

func (r *rig) within(location string) string {
	return strings.TrimPrefix(location, "file:"+r.root+"/shop/orders/")
}

// expect compares the table's location, row count and columns.
func (r *rig) expect(want string) {
	r.t.Helper()
	found := r.table("orders")
	got := fmt.Sprint(r.within(found.Sd.Location), " ", found.Parameters["numRows"])
	for _, c := range slices.Concat(found.Sd.Cols, found.PartitionKeys) {
		got += strings.TrimSpace(fmt.Sprintf(", %s %s %s", c.Name, c.Type, c.Comment))
	}
	if got != want {
		r.t.Fatalf("got  %s\nwant %s", got, want)
	}
}

// partitions returns the location of each, by value.
func (r *rig) partitions(name string) map[string]string {
	r.t.Helper()
	locations := map[string]string{}
	r.do(func(api *hms.ThriftHiveMetastoreClient) error {
		list, err := api.GetPartitions(r.t.Context(), r.Name.Database, name, -1)
		for _, p := range list {
			locations[p.Values[0]] = r.within(p.Sd.Location)
		}
		return err
	})
	return locations
}

func TestTableFollowsItsMirror(t *testing.T) {
	eachMetastore(t, func(t *testing.T, uri string) {
		r, first := newRig(t, uri), generation("gen-1", 7, id, region, price)
		must(t, r.Show(t.Context(), first, &source.Comments{Table: "sold", Columns: map[string]string{"unit price": "in €"}}))
		r.expect("gen-1 7, id bigint, region string, unit_price decimal(9,2) in €")
		if since, err := r.ShownSince(t.Context()); !since.Equal(first.Published) || r.table("orders").Parameters["comment"] != "sold" {
			t.Errorf("shown since %v, %v: %v", since, err, r.table("orders"))
		}

		r.tamper(func(t *hms.Table) { t.Parameters["team"], t.Owner = "sales", "alice" })
		second := generation("gen-2", 0, id, price)
		r.show(second)
		r.expect("gen-2 0, id bigint, unit_price decimal(9,2)")
		if found := r.table("orders"); found.Parameters["team"] != "sales" || found.Owner != "alice" || found.TableType != "EXTERNAL_TABLE" {
			t.Errorf("after a switch: %v", found)
		}

		r.tamper(func(t *hms.Table) { t.Sd.Location = strings.Replace(t.Sd.Location, "gen-2", "gen-1", 1) })
		r.show(second)
		if got := r.within(r.table("orders").Sd.Location); got != "gen-2" {
			t.Errorf("a wrong location was left at %s", got)
		}
	})
}

func TestOnlyOurTableIsAltered(t *testing.T) {
	eachMetastore(t, func(t *testing.T, uri string) {
		r, next := newRig(t, uri), generation("gen-2", 2, id)
		r.show(generation("gen-1", 1, id))

		former := *r.Mirror
		former.Epoch--
		if err := former.Show(t.Context(), next, nil); !errors.Is(err, hive.ErrSuperseded) {
			t.Errorf("a former writer got %v", err)
		}
		twin := *r.Mirror
		twin.Source.Table = "Orders"
		if f := fault.Of(twin.Show(t.Context(), next, nil)); f == nil || !strings.Contains(f.Cause, "the mirror of shop.orders") {
			t.Errorf("a colliding name got %v", f)
		}
		r.expect("gen-1 1, id bigint")

		r.tamper(func(t *hms.Table) { delete(t.Parameters, "freshet.folder") })
		if f := fault.Of(r.Show(t.Context(), next, nil)); f == nil || !strings.Contains(f.Cause, "did not make") {
			t.Errorf("a foreign table got %v", f)
		}
		if got := r.within(r.table("orders").Sd.Location); got != "gen-1" {
			t.Errorf("a foreign table was moved to %s", got)
		}
	})
}

// partitioned returns a generation with one row in each partition, whose files lie in the given generations.
func partitioned(by row.Column, dirs map[string]string) *table.Generation {
	g := generation("gen-9", 0, id, region)
	g.Form.PartitionBy, g.Files = by.ID, nil
	for value, dir := range dirs {
		f := table.File{Dir: dir, Rows: 1, Partition: []byte(value)}
		if value == "NULL" {
			f.Partition = nil
		}
		f.Name = table.PartitionFolder(by, row.Whole, f.Partition) + "/f"
		g.Files = append(g.Files, f)
	}
	return g
}

func TestPartitionsComeMoveAndGo(t *testing.T) {
	eachMetastore(t, func(t *testing.T, uri string) {
		r := newRig(t, uri)
		r.show(generation("gen-0", 1, id, region))
		odd := map[string]string{"eu": "gen-1"}
		for _, value := range []string{"NULL", "", "__EMPTY__", "eu ", "EU", "a/b=c%2F:'é' [x]^#*?\\\"", "a\x00\nb", strings.Repeat("é", 999), "../.."} {
			odd[value] = "gen-1"
		}
		r.show(partitioned(region, odd))
		r.Forget()
		r.show(partitioned(region, odd)) // which must find each by its name
		r.expect("empty 10, id bigint, region string")
		if got := r.partitions("orders"); len(got) != len(odd) || got["eu"] != "gen-1/region=eu" {
			t.Fatalf("got %q", got)
		}

		for _, forget := range []bool{false, true} {
			dirs := map[string]string{"eu": "gen-2", "us": fmt.Sprint("gen-", forget)}
			if forget {
				r.Forget()
			}
			r.show(partitioned(region, dirs))
			want := map[string]string{"eu": "gen-2/region=eu", "us": dirs["us"] + "/region=us"}
			if got := r.partitions("orders"); !maps.Equal(got, want) {
				t.Fatalf("got %q, want %q", got, want)
			}
		}
	})
}

func TestFiveThousandPartitions(t *testing.T) {
	t.Parallel()
	r, dirs := newRig(t, servers.Hive3(t).URI), map[string]string{}
	number := func(n int) string { return string(binary.LittleEndian.AppendUint64(nil, uint64(n))) }
	for n := range 5000 {
		dirs[number(n)] = "gen-1"
	}
	began := time.Now()
	r.show(partitioned(id, dirs))
	all := time.Since(began)
	one := all
	for _, dir := range []string{"gen-4", "gen-3", "gen-2"} { // the quickest counts, as the cores are shared
		dirs[number(77)], began = dir, time.Now()
		r.show(partitioned(id, dirs))
		one = min(one, time.Since(began))
	}
	t.Logf("all took %v, and one %v", all, one)
	if got := r.partitions("orders"); len(got) != 5000 || got["77"] != "gen-2/ID=77" || got["78"] != "gen-1/ID=78" || one > all/4 {
		t.Errorf("%d partitions, with %s and %s", len(got), got["77"], got["78"])
	}
}

func TestCollidingColumns(t *testing.T) {
	m := &hive.Mirror{}
	f := fault.Of(m.Show(t.Context(), generation("gen-1", 1, price, row.Column{ID: 9, Name: "Unit-Price"}), nil))
	if f == nil || !strings.Contains(f.Cause, `"unit price" and "Unit-Price" would both be unit_price`) {
		t.Fatalf("got %v", f)
	}
}

func TestLiveViewKeepsItsPartsForItsReaders(t *testing.T) {
	eachMetastore(t, func(t *testing.T, uri string) {
		r := newRig(t, uri)
		live := &hive.Live{Owner: r.Owner, Name: r.Name.LiveName()}
		layer := func(serial uint64) hive.Layer {
			return hive.Layer{Generation: generation(table.Stamp("live", 5, serial), 1, id), Through: serial}
		}
		sweep := func(l *hive.Live, retain time.Duration, wantLayers, wantTables int) {
			t.Helper()
			kept, err := l.Sweep(t.Context(), retain)
			must(t, err)
			r.do(func(api *hms.ThriftHiveMetastoreClient) error {
				tables, err := api.GetAllTables(t.Context(), r.Name.Database)
				if len(kept) != wantLayers || len(tables) != wantTables {
					t.Fatalf("kept the layers %v and the tables %v", kept, tables)
				}
				return err
			})
		}
		base := generation("gen-1", 1, id)
		must(t, live.Show(t.Context(), base, []hive.Layer{layer(1), layer(2)}, nil))
		must(t, live.Show(t.Context(), base, []hive.Layer{layer(3)}, nil))
		sweep(live, time.Hour, 3, 2)
		sweep(live, 0, 1, 2)

		successor := &hive.Live{Owner: r.Owner, Name: live.Name}
		successor.Epoch++
		must(t, successor.Show(t.Context(), generation("gen-2", 1, id, region), nil, nil))
		sweep(successor, time.Hour, 1, 3)
		sweep(successor, 0, 0, 2)
		if view := r.table("orders_live"); view.TableType != "VIRTUAL_VIEW" || len(view.Sd.Cols) != 2 {
			t.Errorf("got %v", view)
		}
		must(t, successor.Remove(t.Context()))
		sweep(&hive.Live{}, 0, 0, 0)
	})
}
