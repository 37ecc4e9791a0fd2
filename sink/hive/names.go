package hive

import (
	"fmt"
	"hash/crc32"
	"strings"
	"unicode"

	"freshet/internal/row"
)

// maxNameBytes leaves room for our suffixes within the 128 that the metastore stores.
const maxNameBytes = 100

// Name is a table's name in the metastore.
type Name struct{ Database, Table string }

func (n Name) String() string { return n.Database + "." + n.Table }

// quoted returns the name as HiveQL and Spark SQL spell it.
func (n Name) quoted() string { return Quote(n.Database) + "." + Quote(n.Table) }

// Quote makes an identifier of any text.
func Quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// Identifier maps a name to one that the metastore takes for a database or a
// table: lower-case ASCII letters, digits and underscores.
func Identifier(name string) string {
	var b strings.Builder
	for _, r := range strings.ToLower(name) {
		switch {
		case !unicode.IsLetter(r) && !unicode.IsDigit(r):
			b.WriteByte('_')
		case r > unicode.MaxASCII:
			fmt.Fprintf(&b, "u%04x", r)
		default:
			b.WriteRune(r)
		}
	}
	if b.Len() <= maxNameBytes {
		return b.String()
	}
	return fmt.Sprintf("%s_%08x", b.String()[:maxNameBytes-9], crc32.ChecksumIEEE([]byte(name)))
}

var typeNames = map[row.Kind]string{
	row.Bool: "boolean", row.Int32: "int", row.Int64: "bigint", row.Float32: "float", row.Float64: "double",
	row.Text: "string", row.Binary: "binary", row.Date: "date", row.Timestamp: "timestamp", row.Instant: "timestamp",
}

// TypeName returns Hive's name for a type.
func TypeName(t row.Type) string {
	if t.Kind == row.Decimal {
		return t.String()
	}
	return typeNames[t.Kind]
}
