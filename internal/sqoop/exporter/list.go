package exporter

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"freshet/internal/fault"
	"freshet/internal/store"
	"freshet/internal/table"
	"freshet/sink/folder"
)

// hidden reports a name that Hadoop's readers skip.
func hidden(name string) bool {
	return strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".") || strings.HasSuffix(name, "_$folder$")
}

var errGenerations = fault.New("--export-dir takes in the generations of a mirror, each of which has all its rows",
	"give just the mirror's folder, TARGET/namespace/table, as the user who owns it")

func isGeneration(entry store.Entry) bool {
	_, stamped := table.Stamped(folder.Prefix, entry.Name)
	return stamped && entry.Dir
}

// filesIn returns the files of a folder that have any bytes, with those of its folders if deep is set.
func filesIn(ctx context.Context, st store.Store, dir string, deep bool) (found []file, err error) {
	entries, err := st.List(ctx, dir)
	for _, entry := range entries {
		f := file{st, path.Join(dir, entry.Name), entry}
		switch {
		case hidden(entry.Name):
		case isGeneration(entry):
			return nil, errGenerations
		case entry.Dir && !deep:
			return nil, fault.New(f.url()+" is a directory, and an export does not enter those",
				fmt.Sprintf("give --export-dir a pattern, such as '%s/*', or for the partitions of a Hive table use --hcatalog-table", st.URL(dir)))
		case entry.Dir:
			within, err := filesIn(ctx, st, f.path, deep)
			if err != nil {
				return nil, err
			}
			found = append(found, within...)
		case entry.Size > 0:
			found = append(found, f)
		}
	}
	return found, err
}

// splitGlob cuts an address before its first name that is a pattern, or else before its last.
func splitGlob(address string) (root, pattern string) {
	address = strings.TrimRight(address, "/")
	end := len(address)
	_, afterHost, _ := strings.Cut(address, "]") // of an IPv6 address
	if !strings.Contains(address, "://[") {
		afterHost = address
	}
	if i := strings.IndexAny(afterHost, "*?[{"); i >= 0 {
		end -= len(afterHost) - i
	}
	slash := strings.LastIndexByte(address[:end], '/')
	if slash < 0 {
		return ".", address
	}
	return address[:slash+1], address[slash+1:]
}

// maxAlternatives is far above the days of a year.
const maxAlternatives = 10_000

// alternatives spells out Hadoop's {a,b}, which path.Match lacks.
func alternatives(pattern string) ([]string, error) {
	var done []string
	for todo := []string{strings.ReplaceAll(pattern, "[!", "[^")}; len(todo) > 0; todo = todo[1:] {
		head, tail, closed := strings.Cut(todo[0], "}")
		open := strings.LastIndexByte(head, '{')
		if !closed || open < 0 {
			done = append(done, todo[0])
			continue
		}
		for choice := range strings.SplitSeq(head[open+1:], ",") {
			todo = append(todo, head[:open]+choice+tail)
		}
		if len(todo)+len(done) > maxAlternatives {
			return nil, fault.New(fmt.Sprintf("--export-dir has more than the limit of %d alternatives", maxAlternatives), "use * instead")
		}
	}
	return done, nil
}

// glob returns what a pattern names, in order of path.
func glob(ctx context.Context, st store.Store, pattern string) ([]file, error) {
	patterns, err := alternatives(pattern)
	var found []file
	for _, p := range patterns {
		matches, err := match(ctx, st, "", strings.Split(p, "/"))
		if err != nil {
			return nil, err
		}
		found = append(found, matches...)
	}
	slices.SortFunc(found, func(a, b file) int { return strings.Compare(a.path, b.path) })
	return slices.CompactFunc(found, func(a, b file) bool { return a.path == b.path }), err
}

func match(ctx context.Context, st store.Store, dir string, parts []string) (found []file, err error) {
	entries, err := st.List(ctx, dir)
	for _, entry := range entries {
		f := file{st, path.Join(dir, entry.Name), entry}
		switch matches, _ := path.Match(parts[0], entry.Name); { // a broken pattern may still be a name
		case entry.Name != parts[0] && (!matches || hidden(entry.Name)):
		case entry.Name != parts[0] && isGeneration(entry):
			return nil, errGenerations
		case len(parts) == 1:
			found = append(found, f)
		case entry.Dir:
			within, err := match(ctx, st, f.path, parts[1:])
			if err != nil {
				return nil, err
			}
			found = append(found, within...)
		}
	}
	return found, err
}

// unchanged fails if a file of one listing is not as it was in a later one: the rows could then be of two states.
func unchanged(before, after []file) error {
	now := map[string]store.Entry{}
	for _, f := range after {
		now[f.path] = f.Entry
	}
	for _, f := range before {
		if entry, ok := now[f.path]; !ok || entry.Size != f.Size || !entry.Modified.Equal(f.Modified) {
			return fault.New(f.url()+" has changed during the export", "export again once nothing is writing there"+nothingChanged)
		}
	}
	return nil
}

func sizeOf(list []file) (bytes int64) {
	for _, f := range list {
		bytes += f.Size
	}
	return bytes
}
