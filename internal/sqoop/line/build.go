package line

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"freshet/internal/fault"
	"freshet/internal/record"
)

const (
	defaultMappers = 4
	maxMappers     = 100_000 // a part file's number has five digits
	defaultMemory  = 256 << 20
	minMemory      = 64 << 20
)

// Options understands the line, or refuses it.
func (l *Line) Options() (*Options, error) {
	t := findTool(l.Tool)
	if t == nil {
		return nil, refusal("No such tool available: " + l.Tool)
	}
	o := &Options{Tool: l.Tool, Line: l, Help: l.has("help"), Verbose: l.has("verbose")}
	if o.Help || t.check == nil {
		return o, nil
	}
	b := &builder{Line: l}
	o.Connection, o.Rows, o.Incremental, o.Place = b.connection(), b.rows(), b.incremental(), b.place()
	o.Class, o.Hive, o.HCatalog, o.HBase, o.Export = b.class(), b.hive(), b.hcatalog(), b.hbase(), b.export()
	o.Files, o.Job, o.Beyond = b.files(o.Hive.Import), b.job(), b.beyond()
	o.Merge = Merge{NewData: l.Flags["new-data"], Onto: l.Flags["onto"]}
	o.Settings = Settings{ConfFiles: l.ConfFiles}
	b.fail(o.configure(l.properties()))
	if l.Tool != "job" {
		b.fail(l.readExtra(o))
	}
	if b.err == nil {
		b.fail(t.check(o, l))
	}
	o.Warnings = l.Warnings
	return o, b.err
}

// properties returns those that the line itself sets.
func (l *Line) properties() map[string]string {
	properties := map[string]string{}
	if l.has("fs") {
		properties["fs.defaultFS"] = l.Flags["fs"]
	}
	maps.Copy(properties, l.Properties)
	return properties
}

// A builder reads the values of flags, and keeps the first error.
type builder struct {
	*Line
	err error
}

func (b *builder) fail(err error) { b.err = cmp.Or(b.err, err) }

func (b *builder) connection() Connection {
	f := b.Flags
	return Connection{Connect: strings.TrimSpace(f["connect"]), Username: f["username"], Password: f["password"], Prompt: b.has("P"),
		PasswordFile: f["password-file"], PasswordAlias: f["password-alias"], Driver: f["driver"], Manager: f["connection-manager"],
		ParamFile: f["connection-param-file"], LibJars: b.list("libjars")}
}

func (b *builder) rows() Rows {
	f := b.Flags
	r := Rows{Table: f["table"], Query: f["query"], Columns: b.list("columns"), Where: strings.TrimSpace(f["where"]),
		ExcludeTables: b.list("exclude-tables"), SplitBy: f["split-by"], SplitLimit: max(b.number("split-limit"), 0),
		BoundaryQuery: f["boundary-query"], Mappers: defaultMappers, AutoReset: b.has("autoreset-to-one-mapper"),
		Validate: b.has("validate"), Direct: b.has("direct"), RelaxedIsolation: b.has("relaxed-isolation")}
	b.number("fetch-size")
	b.number("direct-split-size")
	b.number("inline-lob-limit")
	switch n := b.number("num-mappers"); {
	case n > maxMappers:
		b.fail(fault.New(fmt.Sprintf("--num-mappers is %d, and at most %d are possible.", n, maxMappers), "give a smaller number"))
	case n >= 1:
		r.Mappers = int(n)
	case b.has("num-mappers"):
		b.warn("Invalid mapper count; using %d mappers.", defaultMappers)
	}
	return r
}

func (b *builder) incremental() Incremental {
	i := Incremental{Mode: Mode(b.Flags["incremental"]), CheckColumn: b.Flags["check-column"], MergeKey: b.list("merge-key")}
	if b.has("incremental") && i.Mode != AppendRows && i.Mode != LastModified {
		b.fail(refusal(fmt.Sprintf("Unknown incremental import mode: %s. Use 'append' or 'lastmodified'.", i.Mode)))
	}
	if i.Mode != "" && b.has("last-value") {
		i.LastValue = new(b.Flags["last-value"])
	}
	return i
}

func (b *builder) place() Place {
	return Place{TargetDir: b.path("target-dir"), WarehouseDir: b.path("warehouse-dir"),
		Append: b.has("append") || Mode(b.Flags["incremental"]) == AppendRows, DeleteTargetDir: b.has("delete-target-dir")}
}

var formats = map[string]record.Format{"as-orcfile": record.ORC, "as-parquetfile": record.Parquet,
	"as-avrodatafile": record.Avro, "as-textfile": record.Text, "as-sequencefile": record.Sequence}

func (b *builder) files(hive bool) Files {
	f := Files{Format: record.Text}
	if given := b.given(formatFlags...); len(given) > 0 {
		f.Format = formats[given[0]]
	}
	b.compression(&f)
	b.text(&f, hive)
	return f
}

func (b *builder) class() Class {
	f := b.Flags
	c := Class{ClassName: f["class-name"], PackageName: f["package-name"], OutDir: cmp.Or(f["outdir"], "."), BinDir: f["bindir"], JarFile: f["jar-file"]}
	for column, class := range b.mapping("map-column-java") {
		if c.MapJava == nil {
			c.MapJava = map[string]record.Java{}
		}
		c.MapJava[column] = b.javaClass(class)
	}
	return c
}

func (b *builder) hive() Hive {
	f := b.Flags
	h := Hive{Import: b.has("hive-import") || b.Tool == "create-hive-table", Database: f["hive-database"], Table: f["hive-table"],
		Overwrite: b.has("hive-overwrite"), Create: b.has("create-hive-table"), PartitionKey: f["hive-partition-key"],
		PartitionValue: f["hive-partition-value"], Types: b.mapping("map-column-hive"), ExternalDir: b.path("external-table-dir")}
	if database, table, both := strings.Cut(h.Table, "."); both {
		if h.Database != "" && !strings.EqualFold(h.Database, database) {
			b.fail(fault.New("--hive-table and --hive-database name two databases.", "leave one of them out"))
		}
		h.Database, h.Table = database, table
	}
	return h
}

func (b *builder) hcatalog() HCatalog {
	f := b.Flags
	h := HCatalog{Database: cmp.Or(f["hcatalog-database"], "default"), Table: f["hcatalog-table"], Create: b.has("create-hcatalog-table"),
		DropAndCreate: b.has("drop-and-create-hcatalog-table"), External: b.has("hcatalog-external-table"), Stanza: f["hcatalog-storage-stanza"],
		PartitionKeys: b.list("hcatalog-partition-keys"), PartitionValues: b.list("hcatalog-partition-values")}
	if h.Table != "" && h.PartitionKeys == nil && b.has("hive-partition-key") {
		h.PartitionKeys, h.PartitionValues = []string{f["hive-partition-key"]}, []string{f["hive-partition-value"]}
	}
	return h
}

func (b *builder) hbase() HBase {
	return HBase{Table: b.Flags["hbase-table"], Family: b.Flags["column-family"], RowKey: b.list("hbase-row-key"),
		Create: b.has("hbase-create-table"), KeepOnNull: b.choice("hbase-null-incremental-mode", "delete", "ignore") == "ignore"}
}

func (b *builder) export() Export {
	mode := b.Flags["update-mode"]
	if b.has("update-mode") && !slices.Contains([]string{"updateonly", "allowinsert"}, mode) {
		b.fail(refusal(fmt.Sprintf("Unknown new update mode: %s. Use 'updateonly' or 'allowinsert'.", mode)))
	}
	return Export{Dir: b.path("export-dir"), Call: b.Flags["call"], UpdateKey: b.list("update-key"), AllowInsert: mode == "allowinsert",
		StagingTable: b.Flags["staging-table"], ClearStaging: b.has("clear-staging-table")}
}

var jobActions = []string{"create", "delete", "exec", "list", "show"}

func (b *builder) job() Job {
	actions := b.given(jobActions...)
	if len(actions) == 0 {
		return Job{}
	}
	return Job{Action: actions[0], Name: b.Flags[actions[0]], Args: b.Extra, Store: b.Flags["meta-connect"]}
}

func (b *builder) beyond() Beyond {
	return Beyond{Follow: b.has("follow"), Once: b.has("once"), Deletes: b.choice("deletes", "apply", "ignore"), Every: b.duration("every"),
		Engine: b.choice("engine", "spark"), Memory: b.memory(), Metastores: b.list("hive"), Keytab: b.Flags["keytab"], Principal: b.Flags["principal"]}
}
