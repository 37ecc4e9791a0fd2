package layout

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAheadGivesTheFilesBytes(t *testing.T) {
	file, r := make([]byte, 2*aheadBytes), rand.New(rand.NewPCG(1, 2))
	_, _ = rand.NewChaCha8([32]byte{}).Read(file)
	a := &Ahead{Source: bytes.NewReader(file)}
	for _, spans := range [][]Span{
		{{2000, 9000}, {10, 1000}},
		{{0, 5}, {5, 5000}, {5000, 4 << 20}, {5 << 20, 2 * aheadBytes}},
		{{-1, 10}, {100, 9000}, {200, 300}, {400, 300}, {1 << 20, 3 * aheadBytes}}, // as a damaged file may have
	} {
		a.Expect(slices.Clone(spans))
		for range 100 {
			for i := range spans {
				at := max(spans[i].From, 0)
				n := min(r.Int64N(1<<r.IntN(23)), r.Int64N(max(spans[i].To-at, 0)+9), a.Size()-at)
				got, err := ReadAt(a, at, n)
				if err != nil || !bytes.Equal(got, file[at:at+n]) {
					t.Fatalf("%d bytes at %d differ, with the error %v", n, at, err)
				}
				spans[i].From = at + n - r.Int64N(n+1)/4 // a header is read before its length is known
			}
		}
	}
}
