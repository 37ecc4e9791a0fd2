// Package store keeps files on a local disk, HDFS or S3, behind one contract.
//
// Paths are relative to the target, with slashes. A missing path is
// fs.ErrNotExist, a taken one fs.ErrExist. Everything is safe for concurrent
// use, except a single Draft.
package store

import (
	"bytes"
	"context"
	"errors"
	"io"
	"time"
)

// StateDir holds Freshet's own state, and is readable by its owner alone.
const StateDir = "_freshet"

// ErrFenced means that a writer's desk is gone: another has taken over.
var ErrFenced = errors.New("another process has taken over the target")

// A Store is a target, as a reader sees it. Opening one writes nothing.
type Store interface {
	// URL returns a path's address for other tools: an absolute path on local disk.
	URL(path string) string
	// Open reads a file that Draft.Place wrote.
	Open(ctx context.Context, path string) (File, error)
	// OpenRecord reads a file that Draft.Commit wrote.
	OpenRecord(ctx context.Context, path string) (File, error)
	// List returns a folder's entries in order of name; none if it is missing.
	List(ctx context.Context, dir string) ([]Entry, error)
	// Pointer returns the name that Writer.Point last gave to path.
	Pointer(ctx context.Context, path string) (string, error)
	// Writer makes the folder desk, with the target and StateDir if need be,
	// and returns the writer that works from it.
	Writer(ctx context.Context, desk string) (Writer, error)
	Close() error
}

// A Writer changes a target. It prepares every file at its desk and renames it
// from there, and never makes the desk again. So whoever removes the desk
// fences the writer: none of its files, records or pointers appears afterwards,
// even from a call already under way, and such calls fail with ErrFenced.
// S3 cannot rename, and gets there by other means: see s3_fence.go.
//
// Methods make the missing parents of the path that they write.
type Writer interface {
	Store
	// Draft starts a file, whose path is chosen when it is complete.
	Draft(ctx context.Context) (Draft, error)
	// Clone gives a file a second path, as cheaply as the store can.
	Clone(ctx context.Context, from, to string) error
	// Shares reports that a clone takes no space or time of its own.
	Shares() bool
	// Move gives a file another path.
	Move(ctx context.Context, from, to string) error
	// Sync makes the files that were placed, cloned or moved into dir durable
	// under their names, and dir itself too.
	Sync(ctx context.Context, dir string) error
	// Point makes path name its sibling folder, in one durable step: as a
	// symbolic link on local disk, and elsewhere as a file of one line.
	Point(ctx context.Context, path, name string) error
	// Replace gives a small file new content, or its first, in one durable step.
	Replace(ctx context.Context, path string, data []byte) error
	// Remove deletes a file, record or folder, with all in it. The path goes
	// only while the desk exists, and in one step except for a folder on S3.
	// A missing path is no error.
	Remove(ctx context.Context, path string) error
}

// A Draft is a file that nobody can see yet. It ends with one of Place, Commit
// and Discard; Discard after that does nothing, so it can be deferred.
type Draft interface {
	io.Writer
	// Place shows the whole file at path, a name that is never used twice.
	// Its bytes are durable, and its name is so after Writer.Sync.
	Place(ctx context.Context, path string) error
	// Commit shows the whole file at path, durably, as a record: only if the
	// path is free, and else it fails with fs.ErrExist. Of several who race,
	// one wins. After any other error the record may or may not exist.
	Commit(ctx context.Context, path string) error
	Discard()
}

// File is an open file, which outlives the context that it was opened with.
// ReadAt is safe for concurrent use, and fastest in reads that follow one another.
type File interface {
	io.ReaderAt
	io.Closer
	Size() int64
}

// InMemory returns a file that holds data.
func InMemory(data []byte) File { return memoryFile{bytes.NewReader(data)} }

type memoryFile struct{ *bytes.Reader }

func (memoryFile) Close() error { return nil }

// Entry is a name in a folder. A record may show as a file or as a folder.
type Entry struct {
	Name     string
	Dir      bool // false for a pointer
	Size     int64
	Modified time.Time
}
