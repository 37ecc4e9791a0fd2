package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"strings"
	"sync"

	"github.com/colinmarc/hdfs/v2"
)

// smallFile is a size that is read whole at once. Each jump within a file costs a new connection.
const smallFile = 128 << 10

func (c *cluster) Open(ctx context.Context, name string) (f File, err error) {
	err = c.call(ctx, func() (err error) {
		f, err = c.open(ctx, name)
		return err
	})
	return f, err
}

func (c *cluster) OpenRecord(ctx context.Context, name string) (File, error) {
	return c.Open(ctx, name+"/"+recordFile)
}

func (c *cluster) Pointer(ctx context.Context, pointer string) (name string, err error) {
	err = c.call(ctx, func() error {
		line, err := c.client().ReadFile(c.path(pointer))
		var whole bool
		if name, whole = strings.CutSuffix(string(line), "\n"); err == nil && !whole {
			// The library asks for a file's size and then for its bytes, and it was replaced in between.
			return errors.New(c.URL(pointer) + " is not a whole line")
		}
		return err
	})
	return name, err
}

func (c *cluster) open(ctx context.Context, name string) (File, error) {
	reader, err := c.openReader(name)
	if err != nil {
		return nil, err
	}
	info := reader.Stat()
	if info.Size() > smallFile {
		return &hdfsFile{ctx: context.WithoutCancel(ctx), store: c, name: name, status: statusOf(info), reader: reader}, nil
	}
	defer reader.Close()
	data := make([]byte, info.Size())
	if _, err := io.ReadFull(reader, data); err != nil {
		return nil, err
	}
	return InMemory(data), nil
}

// openReader also looks up the file's blocks, which the library would do later, when its path may have changed.
func (c *cluster) openReader(name string) (*hdfs.FileReader, error) {
	reader, err := c.client().Open(c.path(name))
	if err != nil {
		return nil, err
	}
	if reader.Stat().IsDir() {
		return nil, &fs.PathError{Op: "open folder", Path: c.URL(name), Err: fs.ErrInvalid}
	}
	if reader.Stat().Size() > 0 {
		_, err = reader.Read(nil)
	}
	return reader, err
}

func statusOf(info fs.FileInfo) *hdfs.FileStatus {
	status, _ := info.Sys().(*hdfs.FileStatus)
	return status
}

type hdfsFile struct {
	ctx    context.Context // for ReadAt, which is given none
	store  *cluster
	name   string
	status *hdfs.FileStatus

	mu     sync.Mutex // the library's ReadAt is a seek and a read
	reader *hdfs.FileReader
	next   int64 // where reader stands
	broken bool
	closed bool
}

func (f *hdfsFile) Size() int64 { return int64(f.status.GetLength()) }

func (f *hdfsFile) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, &fs.PathError{Op: "read", Path: f.store.URL(f.name), Err: fs.ErrInvalid}
	}
	n := int(min(int64(len(p)), max(0, f.Size()-offset)))
	if n > 0 {
		f.mu.Lock()
		defer f.mu.Unlock()
		if err := f.store.call(f.ctx, func() error { return f.read(p[:n], offset) }); err != nil {
			return 0, err
		}
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

func (f *hdfsFile) read(p []byte, offset int64) error {
	if f.closed {
		return fs.ErrClosed
	}
	if f.broken {
		if err := f.reopen(); err != nil {
			return err
		}
	}
	// Beyond the first block, the library confuses offsets in the file with
	// those in the block, and may skip to the wrong bytes. From the end it cannot.
	if offset != f.next && f.next >= int64(f.status.GetBlocksize()) {
		_, _ = f.reader.Seek(0, io.SeekEnd) // always valid
	}
	_, err := f.reader.ReadAt(p, offset)
	f.next, f.broken = offset+int64(len(p)), err != nil
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF // a broken connection, since p ends within the file
	}
	return err
}

// reopen learns where the blocks are now.
func (f *hdfsFile) reopen() error {
	reader, err := f.store.openReader(f.name)
	if err != nil {
		return err
	}
	if statusOf(reader.Stat()).GetFileId() != f.status.GetFileId() {
		return &fs.PathError{Op: "read replaced file", Path: f.store.URL(f.name), Err: fs.ErrNotExist}
	}
	_ = f.reader.Close()
	f.reader, f.next = reader, 0
	return nil
}

func (f *hdfsFile) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.closed = true
	return f.reader.Close()
}
