package directory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"freshet/internal/fault"
	"freshet/internal/store"
)

// Success is the empty file that tells readers of a complete directory. It appears last.
const Success = "_SUCCESS"

// Commit shows the files, with the mark. Once it has begun, it goes on even if ctx ends.
func (c *Change) Commit(ctx context.Context, mark Mark) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	slices.SortFunc(c.files, func(a, b string) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b))
	})
	if c.tree.Folders() {
		if done, err := c.commitNew(context.WithoutCancel(ctx), mark); done || err != nil {
			return err
		}
	}
	if c.tree.Folders() && c.mode == Create {
		return c.taken()
	}
	return c.locked(ctx, func(s state) error { return c.commitOver(context.WithoutCancel(ctx), s, mark) })
}

func rank(name string) int {
	if name == Success {
		return 1
	}
	return 0
}

// commitNew renames the staged folder into place, if that is free.
func (c *Change) commitNew(ctx context.Context, mark Mark) (done bool, err error) {
	if exists, err := c.tree.Exists(ctx, c.name); exists || err != nil {
		return false, err
	}
	if c.mode == Rewrite && c.Existed {
		return false, errChanged
	}
	moves, err := c.plan(ctx)
	for i := 0; i < len(moves) && err == nil; i++ {
		if m := moves[i]; m.From != m.To {
			c.files[i], err = m.To, c.move(ctx, c.staged(m.From), c.staged(m.To))
			for dir := path.Dir(m.From); dir != "."; dir = path.Dir(dir) {
				c.tree.RemoveEmpty(ctx, c.staged(dir))
			}
		}
	}
	if err = cmp.Or(err, c.seal(ctx, state{}.with(mark), moves)); err != nil {
		return false, err
	}
	if err := c.tree.Rename(ctx, c.staged(""), c.name); err != nil {
		if taken, _ := c.tree.Exists(ctx, c.name); taken {
			return false, nil
		}
		return false, err
	}
	return true, c.writer.Sync(ctx, ".")
}

// seal makes the staged folder a complete and durable directory.
func (c *Change) seal(ctx context.Context, s state, moves []move) error {
	if err := c.tree.MakeFolder(ctx, c.staged("")); err != nil {
		return err
	}
	if !s.empty() {
		if err := c.writer.Replace(ctx, c.staged(path.Join(store.StateDir, stateFile)), s.encode()); err != nil {
			return err
		}
	}
	return c.sync(ctx, c.staged(""), moves)
}

var errChanged = fault.New("another process has changed the directory meanwhile, so nothing was written", "run the command again")

// commitOver commits to a directory that may have files, under the lock.
func (c *Change) commitOver(ctx context.Context, s state, mark Mark) error {
	exists, old, err := c.look(ctx)
	switch {
	case err != nil:
		return err
	case exists && c.mode == Create:
		return c.taken()
	case c.mode == Rewrite && !slices.EqualFunc(old, c.Old, sameEntry):
		return errChanged
	}
	moves, err := c.plan(ctx)
	if err != nil {
		return err
	}
	if c.mode != Append && c.tree.Folders() {
		if err := c.seal(ctx, s.with(mark), moves); err != nil {
			return err
		}
		return c.swap(ctx)
	}
	if s.Journal = (&journal{Staged: c.staged(""), Moves: moves, Mark: mark}); c.mode != Append {
		s.Journal.Remove = names(old)
		slices.SortStableFunc(s.Journal.Remove, func(a, b string) int { return rank(b) - rank(a) })
	}
	c.needed = len(s.Journal.Remove) > 0
	if err = c.save(ctx, s); err == nil {
		err = c.play(ctx, s, false)
	}
	if err != nil {
		return c.recoverFrom(ctx, err)
	}
	c.needed = false
	return nil
}

// recoverFrom settles our own journal after a failure, which it returns unless the commit has succeeded after all.
func (c *Change) recoverFrom(ctx context.Context, failure error) error {
	s, err := c.load(ctx)
	if err != nil || s.Journal == nil || s.Journal.Staged != c.staged("") {
		return failure
	}
	if _, err := c.settle(ctx, s); err == nil && c.needed {
		c.needed = false
		return nil
	}
	return failure
}

func sameEntry(a, b store.Entry) bool {
	return a.Name == b.Name && (a.Dir && b.Dir || a.Size == b.Size && a.Modified.Equal(b.Modified))
}

// swap replaces the directory in one step, or else in two, between which it is absent.
func (c *Change) swap(ctx context.Context) error {
	err := c.tree.Exchange(c.staged(""), c.name)
	if errors.Is(err, errors.ErrUnsupported) {
		if err = c.tree.Rename(ctx, c.name, path.Join(c.work, oldFolder)); err == nil {
			err = c.tree.Rename(ctx, c.staged(""), c.name)
		}
		if err != nil {
			c.needed = c.restore(ctx, c.work) != nil
		}
	}
	if err != nil {
		return err
	}
	return c.writer.Sync(ctx, ".")
}

var partName = regexp.MustCompile(`^(part.*-)(\d{5,})(\..*)?$`)

// plan gives each file its name in the directory. As in Sqoop, an append numbers part files after the highest, and
// gives hidden folders a counter.
func (c *Change) plan(ctx context.Context) ([]move, error) {
	moves, listed, next := make([]move, len(c.files)), map[string][]string{}, map[string]int{}
	for i, name := range c.files {
		if moves[i] = (move{name, name}); c.mode != Append {
			continue
		}
		dir, base := path.Split(name)
		top, below, nested := strings.Cut(name, "/")
		hidden := nested && top[0] == '.'
		if hidden {
			dir = ""
		}
		if _, ok := listed[dir]; !ok {
			entries, err := c.tree.List(ctx, path.Join(c.name, dir))
			if err != nil {
				return nil, err
			}
			listed[dir] = names(entries)
			next[dir] = NextPart(entries)
		}
		switch part := partName.FindStringSubmatch(base); {
		case hidden && !counted.MatchString(top):
			moves[i].To = path.Join(freeFolder(top, listed[dir]), below)
		case part != nil:
			moves[i].To = fmt.Sprintf("%s%s%05d%s", dir, part[1], next[dir], part[3])
			next[dir]++
		case !hidden && slices.Contains(listed[dir], base), hidden && slices.Contains(listed[dir], top):
			return nil, errChanged
		}
	}
	return moves, nil
}

var counted = regexp.MustCompile(`-\d{5}$`)

var anyPart = regexp.MustCompile(`^part.*?-(\d{5,9})`)

// NextPart returns the number after that of the highest part file.
func NextPart(entries []store.Entry) (next int) {
	for _, e := range entries {
		if part := anyPart.FindStringSubmatch(e.Name); part != nil {
			n, _ := strconv.Atoi(part[1])
			next = max(next, n+1)
		}
	}
	return next
}

func freeFolder(name string, taken []string) string {
	for n := 0; ; n++ {
		if candidate := fmt.Sprintf("%s-%05d", name, n); !slices.Contains(taken, candidate) {
			return candidate
		}
	}
}
