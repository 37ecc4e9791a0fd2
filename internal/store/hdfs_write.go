package store

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"

	"github.com/colinmarc/hdfs/v2"
)

func (c *cluster) prepare(ctx context.Context) error {
	c.widen()
	if err := c.call(ctx, c.makeRoot); err != nil {
		return err
	}
	return c.call(ctx, func() error { return ignoreTaken(c.client().Mkdir(c.path(StateDir), 0o700)) })
}

// makeRoot makes the target and its parents, as the nearest folder that exists has them inherit.
func (c *cluster) makeRoot() error {
	for dir := "."; ; dir = path.Join(dir, "..") {
		if inherited, err := c.defaultACL(dir); err == nil {
			return c.client().MkdirAll(c.root, c.folderMode(inherited))
		} else if !errors.Is(translate(err), fs.ErrNotExist) || c.path(dir) == "/" {
			return err
		}
	}
}

func (c *cluster) stat(ctx context.Context, name string) error {
	return c.call(ctx, func() error {
		_, err := c.client().Stat(c.path(name))
		return err
	})
}

func (c *cluster) mkdir(ctx context.Context, dir string) error {
	return c.call(ctx, func() error {
		inherited, err := c.defaultACL(path.Dir(dir))
		if err != nil {
			return err
		}
		if err = c.client().Mkdir(c.path(dir), c.folderMode(inherited)); err == nil {
			c.acls.put(c.path(dir), inherited)
		}
		return ignoreTaken(err)
	})
}

func ignoreTaken(err error) error {
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// Sync has nothing to do: the namenode logs every change before it answers.
func (c *cluster) Sync(context.Context, string) error { return nil }

func (c *cluster) link(context.Context, string, string) error { return errors.ErrUnsupported }

func (c *cluster) startRecord(ctx context.Context, name string) (string, error) {
	return name + "/" + recordFile, c.mkdir(ctx, name)
}

func (c *cluster) putPointer(ctx context.Context, pointer, name string) error {
	return c.put(ctx, pointer, []byte(name+"\n"))
}

func (c *cluster) removeAll(ctx context.Context, name string) error {
	return c.call(ctx, func() error { return c.client().RemoveAll(c.path(name)) })
}

func (c *cluster) rename(ctx context.Context, from, to string) error {
	attempts := 0
	err := c.call(ctx, func() error {
		if err := c.inherit(from, to); err != nil {
			return err
		}
		attempts++
		return c.client().Rename(c.path(from), c.path(to))
	})
	if attempts > 1 && errors.Is(err, fs.ErrNotExist) {
		return c.confirmRename(ctx, from, to, err)
	}
	return err
}

// confirmRename finds out whether an attempt whose reply was lost took effect,
// and otherwise returns failure. That something is at to proves little, for
// it may be a successor's record. But the source can only have left a folder
// that still exists by our own hand.
func (c *cluster) confirmRename(ctx context.Context, from, to string, failure error) error {
	if err := c.stat(ctx, from); err == nil {
		return failure
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := c.stat(ctx, path.Dir(from)); err != nil {
		return err
	}
	return c.stat(ctx, to)
}

func (c *cluster) claim(ctx context.Context, from, to string) error {
	err := c.rename(ctx, from, to)
	// A taken path is refused with no exception of its own.
	if e, ok := errors.AsType[*exception](err); ok && e.class == "IOException" && c.stat(ctx, to) == nil {
		return &fs.PathError{Op: "commit", Path: c.URL(to), Err: fs.ErrExist}
	}
	return err
}

// writeAfresh calls use with a new file. After a failure that may pass, it
// starts again from nothing: the library cannot resume a file.
func (c *cluster) writeAfresh(ctx context.Context, name string, use func(*hdfsOutput) error) error {
	tried := false
	return c.call(ctx, func() error {
		if tried {
			if err := c.client().RemoveAll(c.path(name)); err != nil {
				return err
			}
		}
		tried = true
		file, err := c.client().CreateFile(c.path(name), c.replication, c.blockSize, 0o666&^c.umask)
		if err != nil {
			return err
		}
		return use(&hdfsOutput{store: c, file: file})
	})
}

func (c *cluster) create(ctx context.Context, name string) (out output, err error) {
	err = c.writeAfresh(ctx, name, func(o *hdfsOutput) error {
		out = o
		return nil
	})
	return out, err
}

func (c *cluster) put(ctx context.Context, name string, data []byte) error {
	return c.writeAfresh(ctx, name, func(o *hdfsOutput) error { return writeWhole(ctx, o, data) })
}

type hdfsOutput struct {
	store *cluster
	file  *hdfs.FileWriter
}

func (o *hdfsOutput) Write(p []byte) (n int, err error) {
	// The library copies all that it is given before it sends any.
	for part := range slices.Chunk(p, draftBuffer) {
		if _, err := o.file.Write(part); err != nil {
			return n, o.store.explain(err)
		}
		n += len(part)
	}
	return n, nil
}

// finish has the datanodes sync the file to disk, and waits until the namenode has heard of it.
func (o *hdfsOutput) finish(ctx context.Context) error {
	err := o.file.Sync()
	if err == nil {
		err = o.close(ctx)
	}
	if err != nil {
		o.abandon()
	}
	return o.store.explain(err)
}

// close repeats only the wait for replicas. After any other failure the
// library has forgotten the last block, and can never complete the file.
func (o *hdfsOutput) close(ctx context.Context) error {
	var failure error
	err := persist(ctx, callPatience, func() error {
		if failure = o.file.Close(); hdfs.IsErrReplicating(failure) {
			return failure
		}
		return nil
	})
	return cmp.Or(err, failure)
}

func (o *hdfsOutput) abandon() { _ = o.file.Abandon() }
