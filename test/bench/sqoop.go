package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"freshet/internal/sqoop/codegen"
	"freshet/sink/files"
	"freshet/test/servers"
)

func init() { suites["sqoop"] = onChosen((*trial).imports) }

// sqoopLogin returns the flags that reach the trial's database, for Freshet and for Sqoop.
func (t *trial) sqoopLogin() []string {
	return []string{"--connect", t.db.JDBC(), "--username", servers.User, "--password", servers.Password}
}

// realSqoop measures Apache Sqoop.
func realSqoop(ctx context.Context, tool string, args ...string) (result, error) {
	s, err := servers.InstallSqoop()
	if err != nil {
		return result{}, err
	}
	defer s.Close()
	return measure(s.Command(ctx, tool, args...))
}

// asSqoop measures one of Freshet's Sqoop tools, as realSqoop does Sqoop's.
func (t *trial) asSqoop(ctx context.Context, tool string, args ...string) (result, error) {
	cmd := exec.CommandContext(ctx, *freshetPath, slices.Concat([]string{tool, "--bindir", t.dir, "--outdir", t.dir}, args)...)
	cmd.Env = append(os.Environ(), "TZ=UTC")
	return measure(cmd)
}

type sqoopTool func(ctx context.Context, tool string, args ...string) (result, error)

// importInto measures an import into a new folder.
func (t *trial) importInto(ctx context.Context, name string, run sqoopTool, dir string, args ...string) result {
	return t.fastest(name, func() (result, error) {
		if err := os.RemoveAll(t.path(dir)); err != nil {
			return result{}, err
		}
		return run(ctx, "import", slices.Concat(t.sqoopLogin(), []string{"--target-dir", "file://" + t.path(dir)}, args)...)
	})
}

func (t *trial) wholeTable(flags ...string) []string {
	return append([]string{"--table", table, "--split-by", "id", "-m", strconv.Itoa(*readers)}, flags...)
}

// The text of an import in these delimiters is what the check reads as the server's export.
var asExport = []string{"--fields-terminated-by", `\t`, "--null-string", `\\N`, "--null-non-string", `\\N`}

func (t *trial) imports(ctx context.Context) error {
	fmt.Printf("\n## Sqoop's import from %s, %s table: %s rows of %d columns\n", t.kind, t.shape.name, humanize.Comma(int64(t.rows)), len(t.shape.columns))
	for _, part := range []func(context.Context) error{t.textImport, t.smallImport, t.mergeImport, t.formatImports} {
		if err := part(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) textImport(ctx context.Context) error {
	queries, err := t.splitQueries(ctx)
	if err != nil {
		return err
	}
	bare := func() (result, error) { return t.bareRead(ctx, queries) }
	if _, err := bare(); err != nil { // which fills the server's cache
		return err
	}
	others := []result{t.fastest("bare read", bare), t.fastest("Freshet: the mirror's first copy", func() (result, error) { return t.freshetCopy(ctx) })}
	if *withPeers {
		others = append(others, t.importInto(ctx, "Sqoop 1.4.7", realSqoop, "sqoop", t.wholeTable(asExport...)...))
	}
	ours := t.importInto(ctx, "Freshet", t.asSqoop, "text", t.wholeTable(asExport...)...)
	if report("Import as text, each as a whole command", ours, others); ours.err != nil {
		return ours.err
	}
	if err := t.check(ctx); err != nil { // of the mirror, against which text is checked
		return err
	}
	if *withPeers && others[2].err == nil {
		if out, err := exec.CommandContext(ctx, "diff", "--recursive", "--brief", "--exclude=.*.crc", t.path("sqoop"), t.path("text")).CombinedOutput(); err != nil {
			fmt.Printf("\nThe files differ from Sqoop's: %s\n", out)
		} else {
			fmt.Println("\nThe files equal Sqoop's, byte for byte.")
		}
	}
	return errors.Join(os.RemoveAll(t.path("sqoop")), t.checkText(ctx, "text"))
}

// checkText has DuckDB compare a folder of text with the mirror, which has been checked against the source.
func (t *trial) checkText(ctx context.Context, dir string) error {
	r, err := t.python(ctx, "python", "check.py", t.shape.definitions(), t.path(dir, "part-*"), t.published())
	if err == nil {
		fmt.Printf("\nDuckDB finds the %s rows of text equal to the source.\n", r.printed)
	}
	return err
}

func (t *trial) formatImports(ctx context.Context) error {
	const dir = "formats/out" // Sqoop's Parquet takes the name of the parent for an identifier
	var results []result
	for _, format := range []string{"parquetfile", "textfile", "avrodatafile", "sequencefile", "orcfile"} {
		r := t.importInto(ctx, "Freshet: --as-"+format, t.asSqoop, dir, t.wholeTable("--as-"+format)...)
		if r.err == nil {
			r.err = t.checkRows(dir)
		}
		if r.err != nil {
			return r.err
		}
		results = append(results, r)
	}
	if *withPeers {
		results = append(results, t.importInto(ctx, "Sqoop 1.4.7: --as-parquetfile", realSqoop, dir, t.wholeTable("--as-parquetfile")...))
	}
	report("Import in each format, against Parquet", results[0], results[1:])
	return os.RemoveAll(t.path(dir))
}

// checkRows reads a folder back as the class of the last import, and counts its rows.
func (t *trial) checkRows(dir string) error {
	class, err := codegen.Find(table, t.path(table+".jar"))
	names, _ := filepath.Glob(t.path(dir, "[^._]*"))
	rows := 0
	for i := 0; i < len(names) && err == nil; i++ {
		var n int
		n, err = countRows(names[i], class.Layout)
		rows += n
	}
	return cmp.Or(err, t.checkCount(result{printed: strconv.Itoa(rows)}))
}

func countRows(name string, l files.Layout) (rows int, err error) {
	f, err := os.Open(name)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	size, _ := f.Seek(0, io.SeekEnd)
	r, err := files.Open(name, io.NewSectionReader(f, 0, size), l)
	if err != nil {
		return 0, err
	}
	defer r.Close()
	for {
		b, err := r.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return 0, err
		}
		rows += b.Len()
	}
}

func (t *trial) smallImport(ctx context.Context) error {
	const rows = "1,one\n2,two\n3,three\n"
	if _, err := t.db.ExecContext(ctx, `CREATE TABLE three (id int PRIMARY KEY, name varchar(10));
		INSERT INTO three VALUES (1, 'one'), (2, 'two'), (3, 'three')`); err != nil {
		return err
	}
	var others []result
	if *withPeers {
		others = append(others, t.importInto(ctx, "Sqoop 1.4.7", realSqoop, "three", "--table", "three"))
	}
	ours := t.importInto(ctx, "Freshet", t.asSqoop, "three", "--table", "three")
	if report("Import of three rows", ours, others); ours.err != nil {
		return ours.err
	}
	var written strings.Builder
	for part := range 3 {
		content, err := os.ReadFile(t.path("three", fmt.Sprintf("part-m-%05d", part)))
		if written.Write(content); err != nil {
			return err
		}
	}
	if written.String() != rows {
		return fmt.Errorf("the three rows were written as %q", written.String())
	}
	fmt.Printf("\nFreshet took %s.\n", ours.wall.Round(time.Millisecond))
	return nil
}

// mergeImport merges half of the rows onto all of them, among which that half is outdated.
func (t *trial) mergeImport(ctx context.Context) error {
	outdated := t.shape.join(func(c column) string {
		if c.name == "part_id" {
			return "CASE WHEN MOD(part_id, 2) = 0 THEN -1 ELSE part_id END AS part_id"
		}
		return c.name
	})
	old := t.importInto(ctx, "the old rows", t.asSqoop, "old", slices.Concat(asExport,
		[]string{"--query", "SELECT " + outdated + " FROM " + table + " WHERE $CONDITIONS", "-m", "1"})...)
	fresh := t.importInto(ctx, "the new rows", t.asSqoop, "new", t.wholeTable(append([]string{"--where", "MOD(part_id, 2) = 0"}, asExport...)...)...)
	if err := errors.Join(old.err, fresh.err); err != nil {
		return err
	}
	merged := t.once("Freshet", func() (result, error) {
		return freshet(ctx, "merge", "--onto", t.path("old"), "--new-data", t.path("new"), "--target-dir", t.path("merged"),
			"--merge-key", "id", "--class-name", table, "--jar-file", t.path(table+".jar"))
	})
	if report(fmt.Sprintf("Merge of half of the rows onto all of them, which are %s of text", humanize.IBytes(uint64(t.textBytes))), merged, nil); merged.err != nil {
		return merged.err
	}
	return t.checkText(ctx, "merged")
}
