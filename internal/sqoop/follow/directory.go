package follow

import (
	"context"
	"io/fs"
	"maps"
	"path"

	"freshet/internal/fault"
	"freshet/internal/mirror"
	"freshet/internal/record"
	"freshet/internal/row"
	"freshet/internal/sqoop/directory"
	"freshet/internal/sqoop/importer"
	"freshet/internal/store"
	"freshet/internal/table"
	"freshet/sink/files"
)

// targetDir is the site of --target-dir.
type targetDir struct{ *fileOutput }

// below returns the table's directory, given the home's path or address.
func (d targetDir) below(home string) string {
	if d.all {
		return home + "/" + d.name.Table
	}
	return home
}

func (d targetDir) address(*fileSet) string { return d.below(d.home) }

func (d targetDir) open(_ context.Context, fields []record.Field, _ bool) (form, error) {
	if name := d.name.Table; d.all && (name == store.StateDir || name != path.Base(name) || !fs.ValidPath(name) || name == ".") {
		return form{}, mirror.Refuse(fault.New("its name cannot be that of a directory", "leave it out with --exclude-tables, and follow it with --table and --target-dir"))
	}
	l, err := importer.Layout(d.lineOf(d.name), fields)
	if d.merges() {
		l = l.Mergeable()
	}
	return form{l, func(b *row.Batch) (*row.Batch, error) { return b, nil }}, refuse(err)
}

func (d targetDir) arrange(ctx context.Context, s step, f form) (err error) {
	set, beside := s.next.Files, map[string][]byte{}
	if s.was.Files == nil || s.was.Files.Layout != set.Layout {
		companions, err := files.Companions(f.Layout, d.address(set))
		if err != nil {
			return err
		}
		maps.Copy(beside, companions)
	}
	beside[directory.Success] = nil // which also gives a stage with no new part something to tell that it is yet to be shown
	for name, data := range beside {
		if err := d.Store.Replace(ctx, path.Join(set.Stage, name), data); err != nil {
			return err
		}
	}
	return d.Store.Sync(ctx, set.Stage)
}

func (d targetDir) show(ctx context.Context, r rendering) error {
	set := r.Files
	return store.Refill(ctx, d.Store, store.Refilling{Dir: d.below(d.path), From: set.Stage, Drop: set.Drop, Epoch: d.Epoch})
}

func (d targetDir) tidy(ctx context.Context, _ rendering) error {
	return d.Store.Remove(ctx, table.Dir(d.shown()))
}
