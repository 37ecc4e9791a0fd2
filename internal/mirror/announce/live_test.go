package announce

import (
	"math/rand/v2"
	"testing"

	"freshet/internal/row"
	"freshet/sink/hive"
)

func TestFoldsKeepLayersFewAndWorkSmall(t *testing.T) {
	const ticks = 10_000
	random := rand.New(rand.NewPCG(1, 1))
	var layers []layer
	var fresh, rewritten int64
	for range ticks {
		weight := 1 + random.Int64N(100)
		layers, fresh = append(layers, layer{weight: weight}), fresh+weight
		if from := foldable(layers); from < len(layers) {
			var folded layer
			for _, l := range layers[from:] {
				folded.weight += l.weight
			}
			layers, rewritten = append(layers[:from], folded), rewritten+folded.weight
		}
		if len(layers) > 24 {
			t.Fatalf("%d layers", len(layers))
		}
	}
	if rewritten > 10*fresh {
		t.Errorf("each change was rewritten %d times", rewritten/fresh)
	}
}

func TestNamesInHive(t *testing.T) {
	h := Settings{Tables: map[string]string{"a": "First", "sales.b": "other.second"}}
	for table, want := range map[string]hive.Name{"a": {Database: "sales", Table: "first"}, "b": {Database: "other", Table: "second"}, "C c": {Database: "sales", Table: "c_c"}} {
		if got := h.NameOf(row.Name{Namespace: "sales", Table: table}); got != want {
			t.Errorf("%s is %s, want %s", table, got, want)
		}
	}
}
