package store

import (
	"context"
	"os"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// A Spilled is a file that only its writer reads.
type Spilled struct {
	File
	free func(context.Context)
}

// Spill ends one of w's drafts as such a file. It waits at path, on w's desk, unless it is at hand anyway.
func Spill(ctx context.Context, w Writer, d Draft, path string) (*Spilled, error) {
	if d, ok := d.(*bucketDraft); ok {
		if s := d.keep(); s != nil {
			return s, nil
		}
	}
	if err := d.Place(ctx, path); err != nil {
		return nil, err
	}
	s := &Spilled{free: func(ctx context.Context) { _ = w.Remove(ctx, path) }}
	var err error
	if s.File, err = w.Open(ctx, path); err != nil {
		s.free(ctx)
		return nil, err
	}
	return s, nil
}

// Remove closes and removes the file. If that fails, it goes with the desk.
func (s *Spilled) Remove(ctx context.Context) {
	_ = s.Close()
	s.free(ctx)
}

// maxKept bounds the spills that stay in TMPDIR, and are spared the way to S3 and back.
const maxKept = 512 << 20

var kept atomic.Int64

// keep ends the draft and returns its temporary file, if it has one and that may stay.
func (d *bucketDraft) keep() *Spilled {
	if d.spool == nil || !roomy(d.spool) {
		return nil
	}
	d.spill(d.buffer)
	d.buffer = d.buffer[:0]
	file := localFile{d.spool, d.size}
	if kept.Add(file.size) > maxKept || d.err != nil {
		kept.Add(-file.size)
		return nil
	}
	d.spool = nil
	d.Discard()
	return &Spilled{file, func(context.Context) { kept.Add(-file.size) }}
}

// roomy reports that a file is on a disk, not in memory, and that this has room for the largest data files.
func roomy(f *os.File) bool {
	const tmpfs, spare = 0x01021994, 4 << 30
	var disk unix.Statfs_t
	return unix.Fstatfs(int(f.Fd()), &disk) == nil && disk.Type != tmpfs && disk.Bavail*uint64(disk.Bsize) > spare
}
