//go:build !(mips || mips64 || ppc64 || s390x)

package parquet

import (
	"slices"
	"sync"

	"github.com/parquet-go/bitpack/unsafecast"
)

// keepBytes is the largest buffer worth keeping for the next page or row group.
const keepBytes = 24 << 20

// cast views little-endian bytes as numbers, which is why this file does not
// build for big-endian processors.
func cast[T any](b []byte) []T { return unsafecast.Slice[T](b) }

// resize returns a slice of n elements with any content, in s's memory if it has room.
func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// modest returns b, or nil if it is too large to keep.
func modest(b []byte) []byte {
	if cap(b) > keepBytes {
		return nil
	}
	return b
}

// A pool shares working memory among files, so that a small one allocates little.
type pool[T any] struct{ free sync.Pool }

func (p *pool[T]) get() *T {
	if x, ok := p.free.Get().(*T); ok {
		return x
	}
	return new(T)
}

func (p *pool[T]) put(x *T) { p.free.Put(x) }
