package line

import (
	"slices"
	"strings"
)

// A kind says what a flag's value is, and so how a pasted one may be mended.
type kind int

const (
	none     kind = iota // the flag takes no value
	name                 // a name, a number or a path
	list                 // names with commas between them
	sql                  // SQL text
	verbatim             // text in which every character counts
)

// A flag without help is accepted for the sake of old lines, and has no effect.
type flag struct {
	name string
	kind kind
	help string
}

type group struct {
	title string
	flags []flag
}

// without returns the group less some flags.
func (g group) without(names ...string) group {
	return group{g.title, slices.DeleteFunc(slices.Clone(g.flags), func(f flag) bool { return slices.Contains(names, f.name) })}
}

var shortNames = map[string]string{"m": "num-mappers", "e": "query", "z": "compress"}

var genericFlags = group{"Generic Hadoop arguments", []flag{
	{"D", verbatim, "set a property, as name=value"},
	{"conf", name, "read properties from this XML file"},
	{"fs", name, "the default file system"},
	{"libjars", list, "jars that hold a JDBC driver"},
	{"jt", name, ""}, {"files", list, ""}, {"archives", list, ""},
}}

var processFlags = group{"Process arguments", []flag{
	{"verbose", none, "log more"},
	{"help", none, "print this text"},
	{"memory", name, "the most memory that the process takes (default 256MiB)"},
	{"keytab", name, "log in to HDFS and Hive with this Kerberos keytab"},
	{"principal", name, "the name to log in as, if the keytab has several"},
}}

var commonFlags = group{"Common arguments", []flag{
	{"connect", name, "the database's JDBC URL"},
	{"username", name, "the database user"},
	{"password", verbatim, "the password, which other users of the machine can see"},
	{"P", none, "ask for the password, or read it from standard input"},
	{"password-file", name, "read the password from this file, on the default file system or else the local disk"},
	{"password-alias", name, "read the password from the store in hadoop.security.credential.provider.path"},
	{"connection-param-file", name, "a properties file of the driver's parameters"},
	{"driver", name, "the JDBC driver's class, for a database other than MySQL, MariaDB or PostgreSQL"},
	{"connection-manager", name, ""}, {"temporary-rootdir", name, ""},
	{"relaxed-isolation", none, "on MySQL, read the splits in parallel even if they cannot share a snapshot"},
	{"metadata-transaction-isolation-level", name, ""}, {"hadoop-home", name, ""}, {"hadoop-mapred-home", name, ""},
	{"skip-dist-cache", none, ""}, {"throw-on-error", none, ""}, {"oracle-escaping-disabled", name, ""},
}}

var (
	tableFlag   = flag{"table", name, "the table or view"}
	queryFlag   = flag{"query", sql, "the SQL statement"}
	mappersFlag = flag{"num-mappers", name, "how many splits to work on (default 4)"}
	classFlag   = flag{"class-name", name, "the generated class's name"}
)

var importFlags = group{"Import control arguments", []flag{
	tableFlag,
	{"query", sql, "a SELECT with $CONDITIONS in its WHERE clause"},
	{"columns", list, "only these columns, in this order"},
	{"where", sql, "only the rows that meet this condition"},
	mappersFlag,
	{"split-by", name, "the column by which to split (default: the first of the primary key)"},
	{"split-limit", name, "the widest range of a split; in seconds for a date or time"},
	{"boundary-query", sql, "a query for the least and greatest value to split between"},
	{"autoreset-to-one-mapper", none, "use one split for a table without a key"},
	{"target-dir", name, "the directory to write"},
	{"warehouse-dir", name, "the parent of a directory named after the table"},
	{"append", none, "add files to the directory"},
	{"delete-target-dir", none, "replace the directory, once the import has succeeded"},
	{"as-textfile", none, "write text (the default)"},
	{"as-sequencefile", none, "write SequenceFiles"},
	{"as-avrodatafile", none, "write Avro"},
	{"as-parquetfile", none, "write Parquet"},
	{"as-orcfile", none, "write ORC"},
	{"compress", none, "compress the files"},
	{"compression-codec", name, "gzip, deflate, snappy, bzip2, lz4 or zstd"},
	{"engine", name, "spark, to have spark-submit run the splits"},
	{"direct", none, ""}, {"mapreduce-job-name", verbatim, ""}, {"direct-split-size", name, ""}, {"inline-lob-limit", name, ""},
	{"fetch-size", name, ""}, {"parquet-configurator-implementation", name, ""},
}}

var incrementalFlags = group{"Incremental import arguments", []flag{
	{"incremental", name, "append or lastmodified"},
	{"check-column", name, "the column that tells new rows"},
	{"last-value", name, "its value at the last import"},
	{"merge-key", list, "the columns by which new rows replace old ones"},
}}

var followFlags = group{"Continuous import arguments", []flag{
	{"follow", none, "go on, and keep the target fresh"},
	{"once", none, "stop following when all that was committed at the start is published"},
	{"deletes", name, "apply, to have deletes reach an incremental import that follows; or ignore"},
	{"every", name, "the least time between two states of the target, such as 30s"},
}}

var validationFlags = group{"Validation arguments", []flag{
	{"validate", none, "compare the numbers of rows afterwards"},
	{"validator", name, ""}, {"validation-threshold", name, ""}, {"validation-failurehandler", name, ""},
}}

var outputFlags = group{"Output line formatting arguments", []flag{
	{"fields-terminated-by", verbatim, "the character between fields (default ,)"},
	{"lines-terminated-by", verbatim, `the character after a record (default \n)`},
	{"enclosed-by", verbatim, "a character around every field"},
	{"optionally-enclosed-by", verbatim, "a character around a field that holds a delimiter"},
	{"escaped-by", verbatim, "the escape character"},
	{"mysql-delimiters", none, `fields , lines \n escape \ and the optional encloser '`},
}}

var inputFlags = group{"Input parsing arguments", []flag{
	{"input-fields-terminated-by", verbatim, "the character between fields"},
	{"input-lines-terminated-by", verbatim, "the character after a record"},
	{"input-enclosed-by", verbatim, "a character around every field"},
	{"input-optionally-enclosed-by", verbatim, "a character that may be around a field"},
	{"input-escaped-by", verbatim, "the escape character"},
}}

var codegenFlags = group{"Code generation arguments", []flag{
	{"null-string", verbatim, "what to write for a NULL string (default null)"},
	{"null-non-string", verbatim, "what to write for any other NULL (default null)"},
	{"input-null-string", verbatim, "what to read as a NULL string (default null)"},
	{"input-null-non-string", verbatim, "what to read as any other NULL (default null)"},
	{"map-column-java", list, "column=Class, to hold a column in another Java class"},
	classFlag,
	{"package-name", name, "the generated class's package"},
	{"outdir", name, "the directory for generated source (default .)"},
	{"bindir", name, "the directory for the compiled class and its jar"},
	{"jar-file", name, ""}, {"escape-mapping-column-names", name, ""}, {"delete-compile-dir", none, ""},
}}

var metastoreFlag = flag{"hive", list, "the metastore, as thrift://host:9083 (default: that of hive-site.xml)"}

var hiveFlags = group{"Hive arguments", []flag{
	{"hive-import", none, "import into a Hive table"},
	{"hive-table", name, "its name (default: the source table's)"},
	{"hive-database", name, "its database"},
	{"hive-overwrite", none, "replace its data, or that of the partition"},
	{"create-hive-table", none, "fail if it exists"},
	{"external-table-dir", name, "make it an external table in this directory"},
	{"hive-drop-import-delims", none, `drop \n, \r and \01 from strings`},
	{"hive-delims-replacement", verbatim, "replace them with this text"},
	{"hs2-url", name, ""}, {"hs2-user", name, ""}, {"hs2-password", verbatim, ""}, {"hs2-keytab", name, ""},
}}

var warehouseFlags = group{"Hive and HCatalog arguments", []flag{
	metastoreFlag,
	{"hive-partition-key", name, "the partition's key"},
	{"hive-partition-value", name, "the partition's value"},
	{"map-column-hive", list, "column=TYPE, to give a column another type"},
	{"hive-home", name, ""},
}}

var hcatalogFlags = group{"HCatalog arguments", []flag{
	{"hcatalog-table", name, "a Hive table, in its own format"},
	{"hcatalog-database", name, "its database (default: default)"},
	{"hcatalog-partition-keys", list, "the keys of a partition"},
	{"hcatalog-partition-values", list, "their values"},
	{"hcatalog-home", name, ""},
}}

var hcatalogImportFlags = group{"HCatalog import specific options", []flag{
	{"create-hcatalog-table", none, "create the table"},
	{"drop-and-create-hcatalog-table", none, "replace the table"},
	{"hcatalog-external-table", none, "make it an external table"},
	{"hcatalog-storage-stanza", name, "the end of its CREATE TABLE, such as 'stored as orc'"},
}}

var hbaseFlags = group{"HBase arguments", []flag{
	{"hbase-table", name, "import into this HBase table"},
	{"column-family", name, "the family of the cells"},
	{"hbase-row-key", list, "the columns of the row key"},
	{"hbase-create-table", none, "create the table and the family if they are missing"},
	{"hbase-null-incremental-mode", name, "delete (the default) or ignore: what a NULL does to its cell"},
	{"hbase-bulkload", none, ""},
}}

var exportFlags = group{"Export control arguments", []flag{
	tableFlag,
	{"call", name, "a stored procedure to call for each record"},
	{"export-dir", name, "the directory, file or glob to read"},
	{"columns", list, "the columns that the fields go to"},
	mappersFlag,
	{"update-key", list, "update the rows that match on these columns"},
	{"update-mode", name, "updateonly (the default) or allowinsert"},
	{"staging-table", name, "a table that the rows pass through"},
	{"clear-staging-table", none, "empty it first"},
	{"batch", none, ""}, {"direct", none, ""}, {"mapreduce-job-name", verbatim, ""},
}}

var mergeFlags = group{"Merge arguments", []flag{
	{"new-data", name, "the newer files"},
	{"onto", name, "the older files"},
	{"target-dir", name, "the directory to write"},
	{"merge-key", list, "the columns by which new rows replace old ones"},
	classFlag,
	{"jar-file", name, "the jar that import or codegen wrote for it"},
}}

var jobFlags = group{"Job management arguments", []flag{
	{"create", name, "save the line after -- under this name"},
	{"exec", name, "run a job; flags after -- hold for this run"},
	{"show", name, "print a job"},
	{"delete", name, "delete a job"},
	{"list", none, "print the names of the jobs"},
	{"meta-connect", name, "the folder that holds the jobs (default ~/.sqoop)"},
	{"meta-username", name, ""}, {"meta-password", verbatim, ""},
}}

// spell returns a flag as the manual writes it.
func spell(flagName string) string {
	if len(flagName) == 1 || slices.ContainsFunc(genericFlags.flags, func(f flag) bool { return f.name == flagName }) {
		return "-" + flagName
	}
	return "--" + strings.TrimLeft(flagName, "-")
}
