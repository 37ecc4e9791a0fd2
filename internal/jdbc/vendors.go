package jdbc

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"freshet/internal/record"
)

var oracleSQL = dialect{
	now:  "SELECT CAST(CURRENT_TIMESTAMP AS TIMESTAMP) FROM dual",
	date: "DATE '%s'", timestamp: "TIMESTAMP '%s'", numericBools: true,
	upsert: merge("MERGE INTO %s t USING dual", ""),
}

var sqlServerSQL = dialect{
	quotes: [2]string{"[", "]"}, now: "SELECT CURRENT_TIMESTAMP",
	// Beside a datetime2, which is what the driver sends, a datetime's .003 counts as .0033333.
	casts: []string{"datetime"},
	// A bare string would be read by the session's language.
	text: "N'%s'", date: "CAST('%s' AS date)", timestamp: "CAST('%s' AS datetime2(7))", numericBools: true,
	count: "COUNT_BIG", upsert: merge("MERGE INTO %s WITH (HOLDLOCK)"+sqlServerSource, ";"),
}

const sqlServerSource = " AS t USING (SELECT 1 AS one) AS s"

var db2SQL = dialect{
	now:    "SELECT CURRENT TIMESTAMP FROM SYSIBM.SYSDUMMY1",
	upsert: merge("MERGE INTO %s t USING SYSIBM.SYSDUMMY1 s", ""),
}

var oracle = &Vendor{
	Name: "oracle", dialect: oracleSQL, drivers: []string{"oracle.jdbc.OracleDriver"}, jar: "Oracle's ojdbc8.jar",
	Snapshot: serializable, oneRow: "WHERE ROWNUM = 1", databases: "SELECT username FROM all_users ORDER BY 1",
	clock: "SELECT CAST(SYSTIMESTAMP AS TIMESTAMP) FROM dual", zone: "ALTER SESSION SET TIME_ZONE = %s",
	quirks: map[string]quirk{
		"number": oracleNumber, "float": as(Number),
		"date":         like(record.SQLTimestamp, Timestamp), // it has a time of day
		"binary_float": like(record.SQLReal, Float), "binary_double": like(record.SQLDouble, Double),
		"timestamp with time zone": like(sqlInstant, Instant), "timestamp with local time zone": like(sqlInstant, Instant),
	},
}

// oracleNumber knows a NUMBER or FLOAT whose point may be anywhere by its scale.
func oracleNumber(c *Column) {
	if c.Scale == -127 {
		c.Access, c.Precision, c.Scale = Number, 0, 0
	}
}

var sqlServer = &Vendor{
	Name: "sqlserver", dialect: sqlServerSQL, jar: "Microsoft's mssql-jdbc.jar",
	drivers: []string{"com.microsoft.sqlserver.jdbc.SQLServerDriver"},
	quirks:  sqlServerQuirks,
}

var sqlServerQuirks = map[string]quirk{
	"datetimeoffset": func(c *Column) {
		if c.SQL != record.SQLVarChar { // as jTDS has it
			c.Access = Instant
		}
	},
	"smalldatetime": func(c *Column) { c.Keeps = func(micros int64) bool { return micros%60e6 == 0 } },
	// It counts 300ths of a second, which show as .000, .003 and .007.
	"datetime": func(c *Column) {
		c.Keeps = func(micros int64) bool { return slices.Contains([]int64{0, 3000, 7000}, (micros%1e4+1e4)%1e4) }
	},
}

var jtds = &Vendor{Name: "sqlserver", dialect: sqlServerSQL, drivers: []string{"net.sourceforge.jtds.jdbc.Driver"}, jar: "jtds.jar", quirks: sqlServerQuirks}

var db2 = &Vendor{
	Name: "db2", dialect: db2SQL, drivers: []string{"com.ibm.db2.jcc.DB2Driver"}, jar: "IBM's db2jcc4.jar",
	quirks: map[string]quirk{"decfloat": as(String)}, // it may be NaN or infinite
}

var derby = &Vendor{
	// Its MERGE ends the connection if a value is a LOB.
	Name: "derby", dialect: dialect{now: db2SQL.now}, jar: "derbyclient.jar, or derby.jar for an embedded database",
}

var h2 = &Vendor{
	Name: "h2", drivers: []string{"org.h2.Driver"}, jar: "h2.jar", javaTime: true, Snapshot: 6, oneRow: "FETCH FIRST ROW ONLY", zone: "SET TIME ZONE %s",
	dialect: dialect{now: "SELECT LOCALTIMESTAMP", upsert: oracleSQL.upsert},
	quirks:  map[string]quirk{"decfloat": as(Number), "uuid": like(record.SQLOther, String)},
}

// h2Modes are the dialects that H2 can be asked to speak.
var h2Modes = map[string]dialect{"oracle": oracleSQL, "mssqlserver": h2SQLServer(sqlServerSQL), "db2": db2SQL}

// h2SQLServer leaves out the two words that H2 does not know.
func h2SQLServer(d dialect) dialect {
	d.count, d.upsert = "", merge("MERGE INTO %s"+sqlServerSource, ";")
	return d
}

var mysql = &Vendor{
	Name: "mysql", jar: "MySQL's Connector/J", oldest: 8, drivers: []string{"com.mysql.cj.jdbc.Driver"},
	dialect: dialect{now: "SELECT NOW()", escaped: func(text string) string { return fmt.Sprintf("_utf8mb4 x'%x'", text) }},
	properties: map[string]string{
		"useServerPrepStmts": "true", "rewriteBatchedStatements": "true", "characterEncoding": "UTF-8", "yearIsDateType": "false",
		"tinyInt1isBit": "true", "transformedBitIsBoolean": "true",
	},
	session: []string{"SET net_write_timeout = 3600"},
	pins:    []string{"SET time_zone = '+00:00'"}, utcType: "timestamp", infersTypes: true, NeedsUniqueKey: true,
	strict:   "SET sql_mode = CONCAT_WS(',', NULLIF(@@sql_mode, ''), 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO')",
	javaTime: true, prepares: true, streams: true, catalogs: true, Snapshot: repeatableRead,
	clock: "SELECT CONVERT_TZ(NOW(6), '+00:00', @@global.time_zone)",
	quirks: map[string]quirk{
		"int unsigned": like(record.SQLBigInt, Long), "year": as(Int), anyType: mysqlBits,
		"bigint unsigned": func(c *Column) { c.Access, c.Precision = Decimal, 20 },
		"time":            mysqlTime(Duration, "-838:59:59."), "datetime": mysqlTime(Timestamp, time.DateTime+"."), "timestamp": mysqlTime(Timestamp, time.DateTime+"."),
	},
}

// mysqlTime finds the digits of a second, which the driver reports only as part of the length.
func mysqlTime(access Access, whole string) quirk {
	return func(c *Column) { c.Access, c.Scale = access, min(max(c.Scale, c.Precision-len(whole)), 6) }
}

// mysqlBits also knows TINYINT(1), which holds any small number, and which the driver tells apart only by calling it a boolean.
func mysqlBits(c *Column) {
	switch {
	case c.SQL == record.SQLBoolean:
		c.SQL, c.Access, c.TypeName, c.Declared, c.Precision = record.SQLTinyInt, Int, "TINYINT", "tinyint(1)", 1
	case c.SQL == record.SQLBit && c.Precision == 64:
		c.Access, c.Precision = Decimal, 20
	case c.SQL == record.SQLBit && c.Precision > 1:
		c.Access = Long
	}
}

var postgres = &Vendor{
	Name: "postgres", jar: "PostgreSQL's postgresql.jar", drivers: []string{"org.postgresql.Driver"},
	dialect: dialect{now: "SELECT LOCALTIMESTAMP", upsert: onConflict, escaped: func(text string) string {
		return "E'" + strings.NewReplacer(`\`, `\\`, "'", "''").Replace(text) + "'"
	}},
	properties: map[string]string{"stringtype": "unspecified", "binaryTransfer": "false"},
	session:    []string{"SET extra_float_digits = 3"}, pins: []string{"SET IntervalStyle = postgres"}, infersTypes: true, NeedsUniqueKey: true,
	javaTime: true, printsNumbers: true, Snapshot: repeatableRead,
	readsAt: repeatableRead, exportSnapshot: "SELECT pg_export_snapshot()",
	databases: "SELECT datname FROM pg_database", clock: "SELECT clock_timestamp() AT TIME ZONE current_setting('log_timezone')", zone: "SET TIME ZONE %s",
	quirks: map[string]quirk{"timestamptz": as(Instant), "money": as(String), "bit": as(String), "numeric": postgresNumeric},
}

// postgresNumeric mends a negative scale, which the driver reports as its eleven bits.
func postgresNumeric(c *Column) {
	if c.Scale >= 1024 {
		c.Scale -= 2048
	}
}

var sqlite = &Vendor{Name: "sqlite", jar: "sqlite-jdbc.jar", quirks: map[string]quirk{anyType: sqliteAffinity}}

// sqliteAffinity goes by the declared type, as SQLite does. The driver goes by the value in the first row.
func sqliteAffinity(c *Column) {
	switch c.Precision, c.Scale = 0, 0; {
	case strings.Contains(c.Declared, "int"):
		c.SQL, c.Access = record.SQLBigInt, Long
	case c.Declared == "real" || c.Declared == "float" || strings.HasPrefix(c.Declared, "double"):
		c.SQL, c.Access = record.SQLDouble, Double
	case c.Declared == "numeric" || c.Declared == "decimal": // as is any expression
		c.SQL, c.Access = record.SQLNumeric, String
	case c.Declared == "blob":
		c.SQL, c.Access = record.SQLVarBinary, Bytes
	default:
		c.SQL, c.Access = record.SQLVarChar, String
	}
}

var generic = &Vendor{Name: "jdbc", jar: "the vendor's driver"}

// standardClocks are tried in turn where the vendor's is not known.
var standardClocks = []string{"SELECT CURRENT_TIMESTAMP", "VALUES (LOCALTIMESTAMP)", "SELECT CURRENT_TIMESTAMP FROM dual"}

var vendors = map[string]*Vendor{
	"oracle": oracle, "sqlserver": sqlServer, "jtds": jtds, "db2": db2, "derby": derby, "h2": h2, "mysql": mysql, "postgresql": postgres,
	"sqlite": sqlite,
}
