// Package follow is `import --follow`. It runs a mirror, hidden in a folder _freshet, and renders each of its
// generations as the files or cells that the line asks for.
package follow

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"freshet/internal/fault"
	"freshet/internal/mirror"
	"freshet/internal/row"
	"freshet/internal/sqoop/console"
	"freshet/internal/sqoop/database"
	"freshet/internal/sqoop/line"
	"freshet/internal/store"
	"freshet/internal/table"
	"freshet/sink/files"
	"freshet/sink/hbase"
)

// job is a line that is followed.
type job struct {
	*line.Options
	choice
	console *console.Console
	log     *slog.Logger
	db      database.DB
	// all is set for import-all-tables, which has no primaryKey either.
	all        bool
	primaryKey []string
	// first is the table, or the first of them.
	first database.Table
	// lateCondition is that of --last-value, where the mirror must have the rows that fail it too, to see them go.
	lateCondition string
	digest        string
	every         time.Duration

	// home is the address of the folder that holds the mirror, and path its path.
	home, path string
	hbase      *hbase.Table // nil for files

	// checkHome ends the run if the mirror is no longer there.
	checkHome func(context.Context) error

	// turns bounds the tables that are rendered at once.
	turns  *semaphore.Weighted
	warned sync.Map
	// objects holds the answers of objectName.
	objects sync.Map
}

func (j *job) toHive() bool { return j.Hive.Import || j.HCatalog.Table != "" }

// deletes reports that a row goes when the source's does.
func (j *job) deletes() bool { return j.Mode == "" || j.Deletes == "apply" }

// keeps reports that the rows that are there at the start stay.
func (j *job) keeps() bool { return (j.Mode != "" || j.Append) && !j.Hive.Overwrite }

// lasting reports that the output has rows that could not be rendered again.
func (j *job) lasting() bool { return j.Mode != "" || j.Append || j.HBase.Table != "" }

// versions reports that each version of a row is added to those before it.
func (j *job) versions() bool { return j.Mode == line.LastModified && j.Append && j.HBase.Table == "" }

// merges reports that a change may replace or remove a row that the mirror does not hold as the files do.
func (j *job) merges() bool {
	return j.HBase.Table == "" && j.Mode != "" && !j.versions() && (j.Mode == line.LastModified || j.deletes())
}

// claim returns a fault unless the line says what becomes of the files that are there at the start.
func (j *job) claim(url string, entries []store.Entry) error {
	data := slices.DeleteFunc(slices.Clone(entries), func(e store.Entry) bool { return !isData(e) })
	folder := slices.IndexFunc(data, func(e store.Entry) bool { return e.Dir })
	switch {
	case len(data) == 0:
	case j.keeps() && folder >= 0 && (j.merges() || j.toHive()):
		return fault.New(fmt.Sprintf("%s holds the folder %s, whose rows cannot be kept", url, data[folder].Name), "move its files up, or out")
	case j.keeps():
	case j.toHive() && !j.Hive.Overwrite && !j.HCatalog.DropAndCreate:
		return fault.New(fmt.Sprintf("the Hive table at %s has rows already, which a new import would double", url),
			"add --hive-overwrite to replace them, or --incremental with --last-value to keep them")
	case !j.toHive() && !j.DeleteTargetDir:
		cure := "add --delete-target-dir to replace its files, or --incremental with --last-value to keep them"
		if j.all {
			cure = "remove it, or choose another --warehouse-dir"
		}
		return fault.New(fmt.Sprintf("org.apache.hadoop.mapred.FileAlreadyExistsException: Output directory %s already exists", url), cure)
	}
	return nil
}

// lineOf returns the options for one table.
func (j *job) lineOf(name row.Name) *line.Options {
	o := *j.Options
	if j.all {
		o.Table = name.Table
	}
	return &o
}

// warn logs each kind of flaw of a table's values once.
func (j *job) warn(name row.Name, file string, found files.Notes) {
	var notes files.Notes
	notes.Merge(file, found)
	for _, note := range notes {
		j.warnOnce(note.String(), name, note.Flaw)
	}
}

func (j *job) warnOnce(message string, name row.Name, kind ...any) {
	if _, told := j.warned.LoadOrStore(digest(name, kind), true); !told {
		j.log.Warn(message, "table", name.String())
	}
}

// checkLost tells of the values that the mirror holds as NULL, and refuses them unless an import writes NULL too.
func (j *job) checkLost(g *table.Generation) error {
	if g.Lost == 0 {
		return nil
	}
	if j.db.Rules().Driver == string(database.Postgres) {
		return mirror.Refuse(fault.New("it has a value that fails an import, such as a decimal NaN or text in no encoding",
			"correct those rows, or leave the column out with --columns; an import without --follow names it"))
	}
	if asked := j.db.Rules().ZeroDates; asked != "" {
		return mirror.Refuse(fault.New("it has zero dates, which --follow writes as NULL, and the URL has zeroDateTimeBehavior="+asked,
			"correct those rows, or set zeroDateTimeBehavior=convertToNull"))
	}
	j.warnOnce("values such as zero dates are written as NULL; `freshet status` counts them", g.Table.Name)
	return nil
}

// lineDigest sums up the flags that decide the result's bytes, and the zone that times are shown in.
func (j *job) lineDigest() string {
	_, winter := time.Date(2020, 1, 1, 0, 0, 0, 0, time.Local).Zone()
	_, summer := time.Date(2020, 7, 1, 0, 0, 0, 0, time.Local).Zone()
	rules := j.db.Rules()
	rules.ServerZone, rules.ZeroDates = "", "" // the first may be only today's offset
	return digest(j.table, j.columns, j.Incremental, j.deletes(), j.Append, j.Files, j.ClassName, j.PackageName, j.MapJava,
		rules, j.ExponentDecimals, j.LogicalDecimals, j.HBase.Table, j.HBase.Family, j.HBase.KeepOnNull, j.RowKeyCells, winter, summer)
}

func digest(values ...any) string {
	text, _ := json.Marshal(values) // they are plain data
	return fmt.Sprintf("%.12x", sha256.Sum256(text))
}
