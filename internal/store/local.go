package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"freshet/internal/fault"
	"freshet/internal/hadoop"
)

// local is a folder on a file system that has hard links.
type local struct {
	root string
	held *os.File // what root leads through, once it is anchored

	mu      sync.Mutex
	durable map[string]bool // folders whose names are known to be on disk
}

func openLocal(dir string) (backend, error) {
	root, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	l := &local{root: root, durable: map[string]bool{}}
	info, err := os.Stat(root)
	switch {
	case errors.Is(err, syscall.ENOTDIR), err == nil && !info.IsDir():
		return nil, notAFolder(root)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return nil, l.explain(err)
	}
	return l, nil
}

func notAFolder(address string) error {
	return fault.New(fmt.Sprintf("the target %s is a file, or lies within one", address),
		"name a folder, or a path that does not exist yet")
}

func (l *local) URL(path string) string { return filepath.Join(l.root, path) }
func (l *local) Shares() bool           { return true }

func (l *local) Close() error {
	if l.held == nil {
		return nil
	}
	return l.held.Close()
}

type localFile struct {
	*os.File
	size int64
}

func (f localFile) Size() int64 { return f.size }

func (l *local) Open(_ context.Context, path string) (File, error) {
	f, err := os.Open(l.URL(path))
	if err != nil {
		return nil, l.explain(err)
	}
	info, err := f.Stat()
	if err != nil {
		_ = f.Close()
		return nil, err
	}
	return localFile{f, info.Size()}, nil
}

func (l *local) OpenRecord(ctx context.Context, path string) (File, error) { return l.Open(ctx, path) }

func (l *local) List(_ context.Context, dir string) ([]Entry, error) {
	found, err := os.ReadDir(l.URL(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, l.explain(err)
	}
	entries := make([]Entry, len(found))
	for i, f := range found {
		entries[i] = Entry{Name: f.Name(), Dir: f.IsDir()}
		switch info, err := f.Info(); {
		case err == nil:
			entries[i].Size, entries[i].Modified = info.Size(), info.ModTime()
		case errors.Is(err, fs.ErrNotExist):
			// The entry stays: the list may predate the record that replaced it, and would show neither.
			entries[i].Modified = time.Now()
		default:
			return nil, l.explain(err)
		}
	}
	return entries, nil
}

func (l *local) Pointer(_ context.Context, path string) (string, error) {
	name, err := os.Readlink(l.URL(path))
	return name, l.explain(err)
}

// explain makes a fault of an error that will last until a person acts.
func (l *local) explain(err error) error {
	errno, _ := errors.AsType[syscall.Errno](err)
	switch errno {
	case syscall.EACCES, syscall.EPERM:
		return fault.New(err.Error(), fmt.Sprintf(
			"let user %s read and write %s, or run Freshet as the folder's owner", hadoop.SystemUser(), l.root))
	case syscall.EROFS:
		return fault.New(err.Error(), "mount the file system for writing, or choose another target")
	case syscall.ENOSPC:
		return fault.New(err.Error(), fmt.Sprintf("free some space on the disk that holds %s", l.root))
	case syscall.EDQUOT:
		return fault.New(err.Error(), fmt.Sprintf("raise the disk quota of user %s, or free some space", hadoop.SystemUser()))
	case syscall.EXDEV:
		return fault.New(err.Error(), fmt.Sprintf("keep all of %s on one file system", l.root))
	default:
		return err
	}
}
