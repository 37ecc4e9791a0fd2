package layout

import (
	"fmt"
	"slices"
)

// Flaw is a way in which a file does not give a value back as it was.
type Flaw string

// The flaws.
const (
	RawDelimiter Flaw = "raw delimiter"
	Escaped      Flaw = "escaped"
	BareEncloser Flaw = "bare encloser"
	Quadrupled   Flaw = "quadrupled encloser"
	LikeNull     Flaw = "like NULL"
	Replaced     Flaw = "replaced"
	CutFraction  Flaw = "cut fraction"
	NoSuchTime   Flaw = "no such time"
)

var wording = map[Flaw]struct{ what, cure string }{
	RawDelimiter: {"hold a field delimiter or a line end, which readers will take for the end of the field or row",
		`protect them with --escaped-by '\\' and --optionally-enclosed-by '"', or remove line ends with --hive-drop-import-delims`},
	Escaped: {"hold a delimiter, a line end or the enclosing character, before which the byte 0x1B was put so that later merges find the rows whole",
		`other readers need to be told of it, as with --input-escaped-by '\033'`},
	BareEncloser: {"hold the enclosing character, which is not escaped", `protect them with --escaped-by '\\'`},
	Quadrupled: {"hold the enclosing character, which is also the escape and is therefore written four times",
		`use --escaped-by '\\'`},
	LikeNull: {"equal the text that stands for NULL, and will be read as NULL", `choose another with --null-string or --null-non-string, such as '\\N'`},
	Replaced: {"were changed by --hive-drop-import-delims or --hive-delims-replacement",
		"a binary format, such as --as-parquetfile, keeps them as they are"},
	CutFraction: {"lost their microseconds, as this format holds milliseconds", "keep them with --map-column-java COLUMN=String"},
	NoSuchTime: {"were moved, as Java's calendar or the time zone skips that day or hour",
		"keep them with --map-column-java COLUMN=String, or run with TZ=UTC"},
}

// Explain returns what is wrong with values that have the flaw, and the cure.
func (f Flaw) Explain() (what, cure string) { return wording[f].what, wording[f].cure }

// A Note counts the values that have one flaw, and names the first.
type Note struct {
	Flaw   Flaw   `json:"flaw"`
	Count  int64  `json:"count"`
	File   string `json:"file,omitempty"`
	Row    int64  `json:"row"` // from 1
	Column string `json:"column"`
}

// String is the note as a warning.
func (n Note) String() string {
	place := fmt.Sprintf("row %d", n.Row)
	if n.File != "" {
		place += " of " + n.File
	}
	what, cure := n.Flaw.Explain()
	return fmt.Sprintf("%d value(s) %s. The first is in %s, column %s; %s.", n.Count, what, place, n.Column, cure)
}

// Notes has one note for each flaw that was met.
type Notes []Note

// Add counts one value.
func (ns *Notes) Add(flaw Flaw, row int64, column string) {
	ns.add(Note{Flaw: flaw, Count: 1, Row: row, Column: column})
}

// Merge adds the notes on a file.
func (ns *Notes) Merge(file string, notes Notes) {
	for _, n := range notes {
		if n.File == "" {
			n.File = file
		}
		ns.add(n)
	}
}

func (ns *Notes) add(n Note) {
	i := slices.IndexFunc(*ns, func(have Note) bool { return have.Flaw == n.Flaw })
	if i < 0 {
		*ns = append(*ns, n)
		return
	}
	first := &(*ns)[i]
	if n.Count += first.Count; n.File < first.File || n.File == first.File && n.Row < first.Row {
		*first = n
	}
	first.Count = n.Count
}
