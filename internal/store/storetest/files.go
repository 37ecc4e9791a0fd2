package storetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"freshet/internal/store"
)

func missingPaths(r rig) {
	_, err := r.s.Open(r.ctx, "a/b")
	r.expectError("Open", err, fs.ErrNotExist)
	_, err = r.s.OpenRecord(r.ctx, "a/b")
	r.expectError("OpenRecord", err, fs.ErrNotExist)
	_, err = r.s.Pointer(r.ctx, "a/b")
	r.expectError("Pointer", err, fs.ErrNotExist)
	r.expectNames("a")
	r.expectNames("")

	w := r.writer("1")
	r.expectError("Clone", w.Clone(r.ctx, "a/b", "c/d"), fs.ErrNotExist)
	r.expectError("Move", w.Move(r.ctx, "a/b", "c/d"), fs.ErrNotExist)
	r.must(w.Remove(r.ctx, "a/b"))
	r.must(w.Sync(r.ctx, "a"))
	r.expectNames("", store.StateDir)
}

func filesAppearWhole(r rig) {
	w := r.writer("1")
	for _, size := range []int{0, 1, 256 << 10, large} {
		dir, data := fmt.Sprintf("a/b/%d", size), content(size)
		file, record := r.draft(w, data), r.draft(w, data)
		r.expectNames(dir)
		r.must(file.Place(r.ctx, dir+"/file"))
		r.must(record.Commit(r.ctx, dir+"/records/1"))
		r.must(w.Sync(r.ctx, dir))
		file.Discard()
		record.Discard()
		r.expectContent(r.s.Open, dir+"/file", data)
		r.expectContent(w.OpenRecord, dir+"/records/1", data)
	}
	r.expectNames(desk("1"))
}

func readAt(r rig) {
	w := r.writer("1")
	for _, size := range []int{1000, large} {
		path, data := fmt.Sprint(size), content(size)
		r.place(w, path, data)
		f, err := r.s.Open(r.ctx, path)
		r.must(err)
		var readers sync.WaitGroup
		for seed := range uint64(4) {
			readers.Go(func() { r.readAnywhere(f, data, rand.New(rand.NewPCG(seed, 0))) })
		}
		readers.Wait()
		r.must(f.Close())
	}
}

func (r rig) readAnywhere(f store.File, data []byte, random *rand.Rand) {
	for range 15 {
		offset, p := random.IntN(len(data)*11/10), make([]byte, 1+random.IntN(len(data)/4))
		want := data[min(offset, len(data)):min(offset+len(p), len(data))]
		n, err := f.ReadAt(p, int64(offset))
		if short := n < len(p); !bytes.Equal(p[:n], want) || errors.Is(err, io.EOF) != short || (err != nil) != short {
			r.Errorf("reading %d bytes at %d of %d gave %d and %v", len(p), offset, len(data), n, err)
		}
	}
}

func discard(r rig) {
	w := r.writer("1")
	for _, size := range []int{1, large} {
		d := r.draft(w, content(size))
		d.Discard()
		if _, err := d.Write([]byte{1}); err == nil || d.Place(r.ctx, "file") == nil || d.Commit(r.ctx, "record") == nil {
			r.Error("a discarded draft is still of use")
		}
	}
	r.expectNames(desk("1"))
	r.expectNames("", store.StateDir)
}

func list(r rig) {
	w := r.writer("1")
	for _, name := range []string{"é x%20", "b/inner", "a=1", "Z"} {
		r.place(w, "t/"+name, content(5))
	}
	r.must(w.Point(r.ctx, "t/current", "b"))
	r.expectNames("t", "Z", "a=1", "b", "current", "é x%20")
	entries, err := r.s.List(r.ctx, "t")
	r.must(err)
	for _, e := range entries {
		file := e.Name != "b" && e.Name != "current"
		if e.Dir != (e.Name == "b") || file && e.Size != 5 || time.Since(e.Modified).Abs() > 5*time.Minute {
			r.Errorf("entry %+v", e)
		}
	}
	if url := r.s.URL("t/Z"); url != r.s.URL("")+"/t/Z" || !strings.HasPrefix(url, "/") && !strings.Contains(url, "://") {
		r.Errorf("address %s", url)
	}
}

func cloneAndMove(r rig) {
	w, data := r.writer("1"), content(large)
	r.place(w, "1/a", data)
	r.place(w, "é +%20&/a", nil)
	r.must(w.Clone(r.ctx, "é +%20&/a", "é +%20&/b"))
	r.expectNames("é +%20&", "a", "b")
	r.must(w.Clone(r.ctx, "1/a", "2/a"))
	r.must(w.Clone(r.ctx, "1/a", "2/a")) // as a restart may
	r.must(w.Move(r.ctx, "1/a", "3/x/a"))
	r.expectNames("1")
	r.expectContent(r.s.Open, "3/x/a", data)
	r.must(w.Remove(r.ctx, "3"))
	r.expectContent(r.s.Open, "2/a", data)

	if w.Move(r.ctx, "2/a", "2") == nil {
		r.Error("moved a file onto a folder")
	}
	r.expectContent(r.s.Open, "2/a", data)
	r.expectNames(desk("1"))
}

func replace(r rig) {
	w := r.writer("1")
	for _, size := range []int{2, 1, 1, 0} {
		r.must(w.Replace(r.ctx, "t/hint", content(size)))
		r.expectContent(r.s.Open, "t/hint", content(size))
	}
	r.expectNames(desk("1"))
}

func remove(r rig) {
	w := r.writer("1")
	r.place(w, "t/file", nil)
	r.place(w, "t/folder/deep/file", nil)
	r.must(r.write(w, store.Draft.Commit, "t/record", nil))
	r.must(w.Point(r.ctx, "t/pointer", "folder"))
	r.must(w.Remove(r.ctx, "t/pointer"))
	r.expectNames("t/folder/deep", "file")
	for _, outside := range []string{"", ".", "..", "t/../.."} {
		if w.Remove(r.ctx, outside) == nil {
			r.Errorf("removed %q", outside)
		}
	}
	for _, name := range []string{"file", "folder", "record"} {
		r.must(w.Remove(r.ctx, "t/"+name))
	}
	r.expectNames("t")
	r.expectNames(desk("1"))
	r.place(w, "t/file", nil) // on S3 an empty folder is none
	r.must(w.Remove(r.ctx, store.StateDir))
	r.expectNames("", "t")
}

func pointersSwitchInOneStep(r rig) {
	w, names := r.writer("1"), []string{"1", "1-and-longer"}
	r.must(w.Point(r.ctx, "t/current", "first"))
	r.must(w.Point(r.ctx, "t/current", names[1]))
	done := make(chan error, 1)
	go func() {
		var err error
		for i := 0; i < 21 && err == nil; i++ {
			err = w.Point(r.ctx, "t/current", names[i%2])
		}
		done <- err
	}()
	for last := false; !last; {
		last = len(done) > 0
		name, err := r.s.Pointer(r.ctx, "t/current")
		if err != nil || name != names[0] && (last || name != names[1]) {
			r.Errorf("the pointer names %q: %v", name, err)
			break
		}
	}
	r.must(<-done)
}

func filesOutliveTheirContext(r rig) {
	r.place(r.writer("1"), "file", content(large))
	r.expectContent(func(ctx context.Context, path string) (store.File, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		return r.s.Open(ctx, path)
	}, "file", content(large))
}

func spill(r rig) {
	w := r.writer("1")
	for _, size := range []int{1, large} {
		s, err := store.Spill(r.ctx, w, r.draft(w, content(size)), desk("1")+"/spill")
		r.must(err)
		r.expectContent(func(context.Context, string) (store.File, error) { return s, nil }, "the spill", content(size))
		s.Remove(r.ctx)
		r.expectNames(desk("1"))
	}
}
