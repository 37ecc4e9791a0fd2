package follow

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"freshet/internal/record"
	"freshet/internal/row"
	"freshet/internal/sqoop/directory"
	"freshet/internal/store"
	"freshet/internal/table"
	"freshet/sink/files"
	"freshet/sink/folder"
)

// fileSet is the files that readers see.
type fileSet struct {
	// Layout is a digest of how the parts are written.
	Layout string `json:"layout"`
	// Parts holds the file that was made of each data file, by that one's ID.
	Parts map[string]part `json:"parts"`
	// Next is the number of the next part. None is used twice, so a reader that has listed the files gets those or an error.
	Next int `json:"next"`
	// Kept are files that were there before, and stay as they are.
	Kept []part `json:"kept,omitempty"`
	// Merged, if the rows that were there before can be replaced, holds them and all later ones. The parts are then
	// made of its data files, and not of the mirror's.
	Merged *table.Generation `json:"merged,omitempty"`

	// Stage is the folder to which the new parts were written, and Drop names the files that they replace.
	Stage string   `json:"stage"`
	Drop  []string `json:"drop,omitempty"`
	// Hive is the state of a Hive table's folders.
	Hive *shelf `json:"hive,omitempty"`
}

type part struct {
	Name  string `json:"name"`
	Bytes int64  `json:"bytes"`
}

// A site is where one table's files appear.
type site interface {
	// open returns how records are written there.
	open(ctx context.Context, fields []record.Field, first bool) (form, error)
	// address returns where a set's files are, or for nil those that are there at the start. open comes first.
	address(set *fileSet) string
	// arrange completes a set whose new parts are in its Stage.
	arrange(ctx context.Context, s step, f form) error
	show(ctx context.Context, r rendering) error
	tidy(ctx context.Context, r rendering) error
}

// form is a file's layout, and the way from records to its fields.
type form struct {
	files.Layout
	conform func(*row.Batch) (*row.Batch, error)
}

// fileOutput keeps a table's files.
type fileOutput struct {
	*renderer
	name row.Name
	site site
}

func (r *renderer) newFileOutput(name row.Name) *fileOutput {
	o := &fileOutput{renderer: r, name: name}
	if o.site = (targetDir{o}); r.toHive() {
		o.site = &hiveTable{fileOutput: o}
	}
	return o
}

// shown is the name under which the workshop's store has the table's folders of parts.
func (o *fileOutput) shown() row.Name {
	return row.Name{Namespace: "_parts." + o.name.Namespace, Table: o.name.Table}
}

func (o *fileOutput) render(ctx context.Context, s step) error {
	f, err := o.site.open(ctx, s.view.Fields, s.was.Files == nil)
	if err != nil {
		return err
	}
	set, err := o.begin(ctx, s.was.Files)
	if err != nil {
		return err
	}
	s.next.Files, set.Stage = set, path.Join(table.Dir(o.shown()), o.Stamp(folder.Prefix))
	source, into := s.to, func(w *files.Writer) func(*row.Batch) error {
		return through(s.view.records, through(f.conform, w.Write))
	}
	if o.merges() {
		if source, err = o.merge(ctx, s, f); err != nil {
			return err
		}
		set.Merged, into = source, func(w *files.Writer) func(*row.Batch) error { return w.Write }
	}
	if err := o.renew(ctx, set, f.Layout, source, into); err != nil {
		return err
	}
	return o.site.arrange(ctx, s, f)
}

// begin returns a set to change, which has the files of the last, or else those that are there.
func (o *fileOutput) begin(ctx context.Context, was *fileSet) (*fileSet, error) {
	entries, err := list(ctx, o.site.address(was))
	if err != nil {
		return nil, err
	}
	if was != nil {
		return was.among(entries), nil
	}
	if err := o.claim(o.site.address(nil), entries); err != nil {
		return nil, refuse(err)
	}
	set := &fileSet{Parts: map[string]part{}, Next: directory.NextPart(entries)}
	for _, e := range entries {
		switch {
		case !isData(e):
		case o.keeps() && !o.merges():
			set.Kept = append(set.Kept, part{e.Name, e.Size})
		default:
			set.Drop = append(set.Drop, e.Name)
		}
	}
	return set, nil
}

// among returns a copy without the files that someone has removed, so that the parts among them are made again.
func (s fileSet) among(entries []store.Entry) *fileSet {
	present := map[string]bool{}
	for _, e := range entries {
		present[e.Name] = true
	}
	s.Parts, s.Drop = maps.Clone(s.Parts), nil
	maps.DeleteFunc(s.Parts, func(_ string, p part) bool { return !present[p.Name] })
	s.Kept = slices.DeleteFunc(slices.Clone(s.Kept), func(p part) bool { return !present[p.Name] })
	return &s
}

// isData reports an entry that Hadoop's readers do not pass over.
func isData(e store.Entry) bool {
	return !strings.HasPrefix(e.Name, "_") && !strings.HasPrefix(e.Name, ".")
}

func (o *fileOutput) accept(ctx context.Context, v *view, was rendering) error {
	_, err := o.site.open(ctx, v.Fields, was.Files == nil)
	return err
}

func (o *fileOutput) show(ctx context.Context, _ *table.Manifest, r rendering) error {
	return o.site.show(ctx, r)
}

func (o *fileOutput) tidy(ctx context.Context, r rendering) error {
	if o.merges() {
		if err := o.sweepMerged(ctx, r.Files); err != nil {
			return err
		}
	}
	return o.site.tidy(ctx, r)
}
