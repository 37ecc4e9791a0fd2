package row

import "slices"

// Slack is how far past a short value CopyShort may read and write.
const Slack = 48

// CopyShort copies the first n bytes of src, and may spoil the Slack after
// them in dst. Fixed-size moves spare short values the call to memmove and its
// unpredictable branches.
func CopyShort(dst, src []byte, n int) {
	if n > Slack || len(src) < Slack {
		copy(dst, src[:n])
		return
	}
	d, s := (*[Slack]byte)(dst), (*[Slack]byte)(src)
	*(*[16]byte)(d[:]) = *(*[16]byte)(s[:])
	*(*[16]byte)(d[16:]) = *(*[16]byte)(s[16:])
	*(*[16]byte)(d[32:]) = *(*[16]byte)(s[32:])
}

// withSlack lengthens a slice by n bytes, and returns all of it with Slack behind.
func withSlack(s *[]byte, n int) []byte {
	size := len(*s) + n
	*s = slices.Grow(*s, n+Slack)[:size]
	return (*s)[:size+Slack]
}

// extend lengthens a slice by n elements, and returns them to be filled.
func extend[T any](s *[]T, n int) []T {
	at := len(*s)
	*s = slices.Grow(*s, n)[:at+n]
	return (*s)[at:]
}
