// Package line reads Sqoop's command lines: flags, options files, Hadoop's settings and passwords.
package line

import (
	"time"

	"freshet/internal/record"
)

// Options are what a command line asks for, checked and with the defaults filled in. They marshal to JSON without
// their secrets, unless Connect holds one.
type Options struct {
	Tool string
	// Line is what the options were read from.
	Line *Line `json:"-"`
	Help bool
	// Verbose asks for the DEBUG log.
	Verbose bool
	// Warnings are about the line itself.
	Warnings []string `json:"-"`

	Connection
	Rows
	Incremental
	Place
	Files
	Class
	Hive     Hive
	HCatalog HCatalog
	HBase    HBase
	Export   Export
	Merge    Merge
	Job      Job
	Settings
	Beyond
}

// Connection says how to reach the database.
type Connection struct {
	Connect  string
	Username string
	// Password is that of --password, and after Load that of whichever flag gives it.
	Password      string `json:"-"`
	Prompt        bool
	PasswordFile  string
	PasswordAlias string
	Driver        string
	// Manager is the class of --connection-manager.
	Manager   string
	ParamFile string
	// Params are the driver's parameters, which Load reads from ParamFile. Those in Connect go before them.
	Params map[string]string `json:"-"`
	// LibJars are the paths of -libjars.
	LibJars []string
	// Schema is that of `-- --schema`.
	Schema string
}

// Rows chooses what is read, and how it is split. An export has Table, Columns, Mappers and Validate too.
type Rows struct {
	Table         string
	Query         string
	Columns       []string
	Where         string
	ExcludeTables []string
	SplitBy       string
	SplitLimit    int64
	BoundaryQuery string
	// Mappers is at least 1.
	Mappers   int
	AutoReset bool
	Validate  bool
	// RelaxedIsolation lets MySQL's splits be read at different moments.
	RelaxedIsolation bool
	// Direct has no effect on the bytes.
	Direct bool
}

// Mode is the value of --incremental, or empty.
type Mode string

// The modes.
const (
	AppendRows   Mode = "append"
	LastModified Mode = "lastmodified"
)

// Incremental says which rows are new. MergeKey is also that of the merge tool.
type Incremental struct {
	Mode        Mode
	CheckColumn string
	// LastValue is nil for a first run.
	LastValue *string
	MergeKey  []string
}

// Place says where files go. The paths are as typed: Options.Address resolves one.
type Place struct {
	TargetDir    string
	WarehouseDir string
	// Append is also set by --incremental append.
	Append          bool
	DeleteTargetDir bool
}

// Files says how files are written and read.
type Files struct {
	Format record.Format
	// Compress is set by -z and by a codec.
	Compress bool
	// Codec is in lower case and short ("snappy", "gzip", "deflate", "bzip2", "lz4", "zstd"), or empty for the format's own.
	Codec string
	// Out has Hive's field delimiter where Sqoop would pick it. In falls back to Out, but for its null texts.
	Out, In record.Delimiters
	// OutGiven and InGiven report a delimiter flag of that side; NullGiven reports --null-string or --null-non-string.
	OutGiven, InGiven, NullGiven bool
	// HiveDelims replaces \n, \r and \x01 in strings. It is empty for --hive-drop-import-delims, and else nil by default.
	HiveDelims *string
}

// Class describes the generated class.
type Class struct {
	ClassName   string
	PackageName string
	OutDir      string
	// BinDir is empty unless it is given.
	BinDir  string
	JarFile string
	// MapJava holds, by column, a class that record names.
	MapJava map[string]record.Java
}

// Hive holds the flags of --hive-import.
type Hive struct {
	Import bool
	// Database and Table are empty unless they are given. `--hive-table db.t` gives both.
	Database, Table string
	Overwrite       bool
	// Create fails if the table exists.
	Create                       bool
	PartitionKey, PartitionValue string
	// Types are those of --map-column-hive, by column.
	Types       map[string]string
	ExternalDir string
}

// HCatalog holds the flags of --hcatalog-table.
type HCatalog struct {
	Database, Table       string
	Create, DropAndCreate bool
	External              bool
	// Stanza is empty unless it is given.
	Stanza string
	// PartitionKeys and PartitionValues are as many. They take in --hive-partition-key and --hive-partition-value.
	PartitionKeys, PartitionValues []string
}

// HBase holds the flags of --hbase-table.
type HBase struct {
	Table, Family string
	RowKey        []string
	Create        bool
	// KeepOnNull is `--hbase-null-incremental-mode ignore`: a NULL leaves the cell as it is.
	KeepOnNull bool
}

// Export holds the flags that only export has.
type Export struct {
	Dir          string
	Call         string
	UpdateKey    []string
	AllowInsert  bool
	StagingTable string
	ClearStaging bool
}

// Merge holds the paths that only merge has.
type Merge struct{ NewData, Onto string }

// Job holds the flags of the job tool. In the options of a line that a saved job runs, it has Name, ID and Run.
type Job struct {
	// Action is "create", "exec", "show", "delete" or "list".
	Action string
	Name   string
	// Args are the words after `--`.
	Args []string `json:"-"`
	// Store is the address of --meta-connect.
	Store string
	// ID is random, so that a job that is made again under its name is another.
	ID string
	// Run numbers the attempts to run the job, from 1.
	Run int
}

// Settings come from -D, -conf and -fs, and after Load from the site files too.
type Settings struct {
	// Site has all of them, by Hadoop's names. Load also hands them to hadoop.LoadSite.
	Site map[string]string `json:"-"`
	// ConfFiles are the paths of -conf.
	ConfFiles []string
	// DefaultFS is empty for the local disk.
	DefaultFS string
	// Zone is the -Duser.timezone of the mappers' JVMs, which becomes time.Local.
	Zone              string
	AllowTextSplitter bool
	// ExponentDecimals is sqoop.bigdecimal.format.string=false.
	ExponentDecimals bool
	// LogicalDecimals is sqoop.avro.logical_types.decimal.enable=true.
	LogicalDecimals bool
	// RowKeyCells is sqoop.hbase.add.row.key=true.
	RowKeyCells bool
	// RecordsPerStatement is sqoop.export.records.per.statement, or zero.
	RecordsPerStatement int
}

// Beyond holds the flags that Sqoop lacks.
type Beyond struct {
	Follow bool
	// Once ends --follow when all that was committed at its start is published.
	Once bool
	// Deletes is "apply", "ignore" or empty.
	Deletes string
	// Every is zero unless it is given.
	Every time.Duration
	// Engine is "spark" or empty.
	Engine string
	// Memory bounds the process, in bytes.
	Memory int64
	// Metastores are the addresses of --hive; with none, hive-site.xml names them.
	Metastores        []string
	Keytab, Principal string
}
