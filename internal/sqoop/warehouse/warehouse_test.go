package warehouse

import (
	"fmt"
	"strings"
	"testing"

	"freshet/internal/fault"
	"freshet/internal/record"
	"freshet/internal/row"
	"freshet/internal/sqoop/line"
	"freshet/sink/files/layout"
)

func TestScriptHasTypesThatHoldEveryValue(t *testing.T) {
	o, err := line.Parse(strings.Fields(`codegen --connect jdbc:mysql://db/shop --table t --hive-import --hive-database shop
		--hive-partition-key at --hive-partition-value 1 --map-column-hive Mapped=numeric(5)`))
	if err != nil {
		t.Fatal(err)
	}
	small := layout.Field("small", row.Type{Kind: row.Int32})
	small.SQL, small.Declared = record.SQLTinyInt, "tinyint unsigned"
	r := requestOf(o)
	table, err := r.define([]record.Field{
		small, layout.DecimalField("Price", 10, 2), layout.Field("a`b", row.Type{Kind: row.Date}), layout.Field("Mapped", row.Type{Kind: row.Int64}),
	})
	if err != nil {
		t.Fatal(err)
	}
	table.Parameters["comment"] = "it's"
	want := "CREATE TABLE IF NOT EXISTS `shop`.`t` ( `small` SMALLINT, `price` DECIMAL(10,2), `a``b` STRING, `mapped` DECIMAL(5,0)) COMMENT 'it\\'s' " +
		"PARTITIONED BY (`at` STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\001' LINES TERMINATED BY '\\012' STORED AS TEXTFILE " +
		"TBLPROPERTIES ('serialization.null.format'='null', 'escape.delim'='27', 'serialization.escape.crlf'='true')"
	if got := r.script(table); got != want {
		t.Errorf("got\n%s, want\n%s", got, want)
	}
}

// stanzas have what each gives: the format, the field delimiter, the location and the keys, or else words of the error.
var stanzas = map[string]string{
	"":                                  "orc 0  []",
	"STORED AS\n orcfile;":              "orc 0  []",
	`stored as parquet location '/a b'`: "parquet 0 file:/a b []",
	`partitioned by (k decimal(5, 2), Z int) row format delimited fields terminated by '\t' lines terminated by "\n"`: "text 9  [k:decimal(5,2) z:int]",
	`row format delimited fields terminated by '\054' stored as sequencefile tblproperties ('a' = "(b)", 'c'='')`:     "sequence 44  []",
	"stored as rcfile":                  "rcfile, which Freshet does not write",
	"clustered by (id) into 2 buckets":  "not supported",
	"row format serde 'com.acme.Serde'": "Serde, and Freshet knows",
}

func describeStanza(stanza string) (string, error) {
	r := requestOf(&line.Options{HCatalog: line.HCatalog{Table: "t", Stanza: stanza}})
	table, err := r.define([]record.Field{layout.Field("id", row.Type{Kind: row.Int32})})
	if err != nil {
		return err.Error(), err
	}
	l, err := layoutOf(table, table.Sd)
	keys := []string{}
	for _, key := range table.PartitionKeys {
		keys = append(keys, key.Name+":"+key.Type)
	}
	return fmt.Sprint(l.Format, " ", l.Delimiters.Field, " ", table.Sd.Location, " ", keys), err
}

func TestStanzas(t *testing.T) {
	for stanza, want := range stanzas {
		if got, _ := describeStanza(stanza); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", stanza, got, want)
		}
	}
}

func FuzzStanza(f *testing.F) {
	for stanza := range stanzas {
		f.Add(stanza)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := describeStanza(text); err != nil && fault.Of(err) == nil {
			t.Errorf("no cure for %v", err)
		}
		if text = strings.ToValidUTF8(text, ""); unquote(literal(text)) != text {
			t.Errorf("%q comes back as %q", text, unquote(literal(text)))
		}
	})
}

func TestHeapGivesRowsBackInOrderAfterSpilling(t *testing.T) {
	const rows, folders = 3 * heapBytes / 1000, 7
	columns := []row.Column{{Type: row.Type{Kind: row.Int64}}, {Type: row.Type{Kind: row.Text}}}
	h, b := newHeap(columns), row.NewBatch(columns)
	defer h.close()
	for n := range rows {
		b.Reset()
		b.Vectors[0].Append64(uint64(n))
		b.Vectors[1].AppendBytes(fmt.Appendf(nil, "%01000d", n))
		if err := h.add(b, []string{fmt.Sprint(n % folders)}); err != nil {
			t.Fatal(err)
		}
	}
	next := 3
	err := h.each("3", func(b *row.Batch) error {
		for i := range b.Len() {
			if b.Vectors[0].Int64(i) != int64(next) || string(b.Vectors[1].Bytes(i)) != fmt.Sprintf("%01000d", next) {
				return fmt.Errorf("got row %d, want %d", b.Vectors[0].Int64(i), next)
			}
			next += folders
		}
		return nil
	})
	if err != nil || next < rows || h.size < 2*heapBytes {
		t.Errorf("stopped before row %d of %d, with %d bytes spilled: %v", next, rows, h.size, err)
	}
}
