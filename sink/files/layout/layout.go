// Package layout is what the file formats have in common: the description of a file, and the notes on its values.
package layout

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"freshet/internal/record"
	"freshet/internal/row"
	"freshet/sink/files/codec"
)

// Layout says how rows lie in a file.
type Layout struct {
	Format record.Format `json:"format"`
	// Codec, if empty, is the format's default: Snappy for Parquet and ORC, and else none.
	Codec  codec.Codec    `json:"codec,omitempty"`
	Fields []record.Field `json:"fields"`
	// Class is the record's Java class, with its package. Table is empty for a query.
	Class string `json:"class,omitempty"`
	Table string `json:"table,omitempty"`
	// Zone shows instants, and places wall-clock values among epoch milliseconds. Nil is the process's zone.
	Zone *time.Location `json:"-"`

	Delimiters record.Delimiters `json:"delimiters"`
	// HiveDelims, if set, replaces each \n, \r and 0x01 of a String in text.
	HiveDelims *string `json:"hive_delims,omitempty"`
	// Hive is for the files of a Hive table. Text follows LazySimpleSerDe: nothing is enclosed, and NULL's text is
	// never escaped. Given an escape, it loses nothing: line ends become \n and \r, and a value that equals NULL's
	// text is set apart. A reader gives NULL for the columns that a file lacks.
	Hive bool `json:"hive,omitempty"`
	// LikeNullRaw, with Hive, only notes a value that equals NULL's text, and keeps Sqoop's bytes.
	LikeNullRaw bool `json:"like_null_raw,omitempty"`
	// NoLineEnds, with Hive, refuses a value that holds one: the table lacks serialization.escape.crlf.
	NoLineEnds bool `json:"no_line_ends,omitempty"`
	// Verbatim is for reading text that an import wrote with these delimiters. Every byte is then data: a CR before
	// a line feed, a byte-order mark, an empty line, a row that looks like a header.
	Verbatim bool `json:"verbatim,omitempty"`
	// Sparing has the escape count only before a delimiter, an encloser or itself, so that text that was written without it
	// reads the same. An import's optional enclosers go only round a value with a delimiter, so those round any other are data.
	Sparing bool `json:"sparing,omitempty"`
	// Unquote has a Sparing reader take those off all the same.
	Unquote bool `json:"unquote,omitempty"`
	// SkipLines is how many lines a reader skips at the start of a text file.
	SkipLines int `json:"skip_lines,omitempty"`
	// Strict makes a value that would split a line or field of text an error, instead of a note.
	Strict bool `json:"strict,omitempty"`

	// Logical keeps the types of the fields' vectors, and their names, as a Hive table does. Otherwise Avro and
	// Parquet hold decimals as strings and times as milliseconds, as Sqoop's do. ORC is always logical.
	Logical bool `json:"logical,omitempty"`
	// HiveTypes, if given, has each field's type in Hive. ORC and Avro take the narrower types from it, such as char(n).
	HiveTypes []string `json:"hive_types,omitempty"`
	// AvroDecimal is sqoop.avro.logical_types.decimal.enable.
	AvroDecimal bool `json:"avro_decimal,omitempty"`
	// Exponents is sqoop.bigdecimal.format.string=false: text has tiny decimals as 1E-7.
	Exponents bool `json:"exponents,omitempty"`
	// RecordAsKey is the SequenceFile that merge writes, whose values are NullWritable.
	RecordAsKey bool `json:"record_as_key,omitempty"`
}

// RareEscape stands before the delimiters or enclosers in a value. Text seldom has it, so unlike a backslash it leaves all other
// values as Sqoop writes them.
const RareEscape = '\x1b'

// Mergeable returns the layout of files that Freshet must read again: text gets an escape, if it has none.
func (l Layout) Mergeable() Layout {
	d := &l.Delimiters
	if l.Format == record.Text && !l.Hive && d.Escape == 0 && d.Enclose != RareEscape && d.Field != RareEscape && d.Record != RareEscape {
		d.Escape, l.Sparing = RareEscape, true
	}
	return l
}

// HiveType returns a field's type in Hive, in lower case, if that is given.
func (l Layout) HiveType(i int) string {
	if i >= len(l.HiveTypes) {
		return ""
	}
	return strings.ToLower(l.HiveTypes[i])
}

// TextType splits char(n) or varchar(n). For any other of Hive's types, the name is empty.
func TextType(hiveType string) (name string, length int) {
	for _, name := range []string{"char", "varchar"} {
		if _, err := fmt.Sscanf(hiveType, name+"(%d)", &length); err == nil {
			return name, length
		}
	}
	return "", 0
}

// Field returns a field of a file that has its own types. An empty kind is a type that no vector holds.
func Field(name string, t row.Type) record.Field {
	like := likeKind[t.Kind]
	like.Name, like.Type, like.Precision, like.Scale = name, t, t.Precision, t.Scale
	return like
}

// TimeField is Field for a time of day.
func TimeField(name string) record.Field {
	f := Field(name, row.Type{Kind: row.Text})
	f.Java, f.SQL = record.Time, record.SQLTime
	return f
}

// DecimalField is Field for a decimal, which has no kind if it has more digits than a vector holds.
func DecimalField(name string, precision, scale int) record.Field {
	if precision < 1 || precision > row.MaxDecimal || scale < 0 || scale > precision {
		return Field(name, row.Type{})
	}
	return Field(name, row.Type{Kind: row.Decimal, Precision: precision, Scale: scale})
}

var likeKind = map[row.Kind]record.Field{
	row.Bool:      {Java: record.Boolean, SQL: record.SQLBit},
	row.Int32:     {Java: record.Integer, SQL: record.SQLInteger},
	row.Int64:     {Java: record.Long, SQL: record.SQLBigInt},
	row.Float32:   {Java: record.Float, SQL: record.SQLReal},
	row.Float64:   {Java: record.Double, SQL: record.SQLDouble},
	row.Decimal:   {Java: record.Decimal, SQL: record.SQLDecimal},
	row.Text:      {Java: record.String, SQL: record.SQLVarChar},
	row.Binary:    {Java: record.Bytes, SQL: record.SQLVarBinary},
	row.Date:      {Java: record.Date, SQL: record.SQLDate},
	row.Timestamp: {Java: record.Timestamp, SQL: record.SQLTimestamp},
	row.Instant:   {Java: record.Timestamp, SQL: record.SQLTimestamp},
}

// Retyped returns f in a vector of another kind.
func Retyped(f record.Field, kind row.Kind) record.Field {
	f.Type, f.Java = row.Type{Kind: kind}, likeKind[kind].Java
	return f
}

// Stored returns f as Sqoop's binary files hold its class: a decimal as a string, and any time as milliseconds.
func Stored(f record.Field) record.Field { return Retyped(f, storedKind[Class(f)]) }

var storedKind = map[record.Java]row.Kind{
	record.Boolean: row.Bool, record.Integer: row.Int32, record.Long: row.Int64, record.Float: row.Float32, record.Double: row.Float64,
	record.String: row.Text, record.Decimal: row.Text, record.Bytes: row.Binary, record.Blob: row.Binary,
	record.Date: row.Int64, record.Time: row.Int64, record.Timestamp: row.Int64,
}

// Class returns a field's Java class, or if it has none that of its vector.
func Class(f record.Field) record.Java { return cmp.Or(f.Java, likeKind[f.Type.Kind].Java) }
