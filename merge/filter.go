package merge

import (
	"bytes"
	"hash/maphash"
	"math/bits"

	"freshet/internal/table"
)

// filterBytes is what a keyFilter would like for each key. It then errs about once in a thousand times.
const filterBytes = 3

// keyFilter is a Bloom filter: it has every key that was added, and now and then another.
type keyFilter struct {
	seed  maphash.Seed
	words []uint64
	// bounds are those of the keys, and nil while there are none.
	bounds table.Bounds
}

func newKeyFilter(size int) *keyFilter {
	return &keyFilter{seed: maphash.MakeSeed(), words: make([]uint64, size/8+1)}
}

// place returns a key's five bits, which share a word so that a test misses the cache only once.
func (f *keyFilter) place(key []byte) (word *uint64, mask uint64) {
	hash := maphash.Bytes(f.seed, key)
	i, _ := bits.Mul64(hash, uint64(len(f.words)))
	return &f.words[i], 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63) | 1<<(hash>>18&63) | 1<<(hash>>24&63)
}

func (f *keyFilter) add(key []byte) {
	word, mask := f.place(key)
	*word |= mask
	f.bounds.Widen(table.Bounds{Min: key, Max: key})
}

func (f *keyFilter) has(key []byte) bool {
	word, mask := f.place(key)
	return *word&mask == mask
}

func (f *keyFilter) overlaps(b table.Bounds) bool {
	return f.bounds.Min != nil && bytes.Compare(b.Min, f.bounds.Max) <= 0 && bytes.Compare(f.bounds.Min, b.Max) <= 0
}
