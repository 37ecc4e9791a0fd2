package debezium

import (
	"encoding/binary"
	"strings"
	"time"

	"freshet/internal/row"
	"freshet/internal/source"
)

// Format is one of Kafka Connect's converters.
type Format string

// The formats.
const (
	JSON            Format = "json"
	JSONWithSchemas Format = "json-schemas"
	Avro            Format = "avro"
)

// Op is what an event reports.
type Op byte

// The operations.
const (
	Read     Op = 'r'
	Create   Op = 'c'
	Update   Op = 'u'
	Delete   Op = 'd'
	Truncate Op = 't'
)

// None stands for a row that an event does not have.
const None = -1

// Options say how a table's messages are encoded.
type Options struct {
	Format Format
	// Server is the name that Debezium calls topic.prefix, and Topic the table's default topic, which names its schemas.
	Server, Topic string
	Source        source.Identity
}

// An Encoder encodes one table's keys and values. It is not safe for concurrent use.
type Encoder struct {
	writer
	columns, key []field
	keySchema    schema
	envelope     schema
	// keyStart and valueStart precede each key and value, and end follows them.
	keyStart, valueStart []byte
	end                  string

	source sourceBlock
	// origin and stamp are the parts of the envelope before and after its operation, as At left them.
	origin, stamp []byte
}

// field is a column in a struct.
type field struct {
	codec
	column int
	start  string // in JSON
}

// generated holds the default that Debezium's schemas give a sequence or a random UUID, by type.
var generated = map[string]string{"smallint": "0", "integer": "0", "bigint": "0", "uuid": `"00000000-0000-0000-0000-000000000000"`}

// NewEncoder returns an encoder for t. For Avro, call UseIDs next.
func NewEncoder(t Table, o Options) *Encoder {
	connector, database, codecOf := o.Source.Product, t.Name.Namespace, mysqlCodec
	if isPostgres(o.Source) {
		connector, database, codecOf = "postgresql", strings.Join(o.Source.Databases, ","), postgresCodec
	}
	e, origin := &Encoder{writer: writer{avro: o.Format == Avro}}, sourceSchema(connector)
	e.source = newSourceBlock(origin, map[string]string{
		"version": version, "connector": connector, "name": o.Server, "db": database, "schema": t.Name.Namespace, "table": t.Name.Table,
	}, e.avro)
	for i, c := range t.Schema.Columns {
		f := field{codec: codecOf(c.Type, t.Columns[i]), column: i}
		if f.schema = f.as(c.Name, !t.Columns[i].Required); t.Columns[i].Generated {
			f.initial = generated[t.Columns[i].Type]
		}
		e.columns = append(e.columns, f)
	}
	for _, i := range t.Schema.Key {
		e.key = append(e.key, e.columns[i])
	}
	e.keySchema, e.envelope = structOf(o.Topic+".Key", e.key), envelope(o.Topic, structOf(o.Topic+".Value", e.columns), origin)
	if o.Format == JSONWithSchemas {
		wrap := func(s schema) []byte { return []byte(`{"schema":` + s.json() + `,"payload":`) }
		e.keyStart, e.valueStart, e.end = wrap(e.keySchema), wrap(e.envelope), "}"
	}
	return e
}

// structOf returns the schema of the fields, and sets their starts.
func structOf(name string, fields []field) schema {
	s, separator := schema{kind: "struct", name: name}, "{"
	for i := range fields {
		fields[i].start, separator = separator+quoted(fields[i].field)+":", ","
		s.parts = append(s.parts, fields[i].schema)
	}
	return s
}

func envelope(topic string, value, source schema) schema {
	transaction := schema{kind: "struct", name: "event.block", version: 1}.holding("",
		required("id", "string"), required("total_order", "int64"), required("data_collection_order", "int64"))
	return schema{kind: "struct", name: topic + ".Envelope", version: 2}.holding("",
		value.as("before", true), value.as("after", true), source.as("source", false), transaction.as("transaction", true),
		required("op", "string"), optional("ts_ms", "int64"), optional("ts_us", "int64"), optional("ts_ns", "int64"))
}

// AvroSchemas returns the schemas to register.
func (e *Encoder) AvroSchemas() (key, value string) {
	return avroSchema(e.keySchema), avroSchema(e.envelope)
}

// SameKeys reports that a row's key has the same bytes under both definitions of its table.
func SameKeys(a, b Table, o Options) bool {
	return NewEncoder(a, o).keyForm(o.Format) == NewEncoder(b, o).keyForm(o.Format)
}

// keyForm returns all that a key's bytes depend on besides its values.
func (e *Encoder) keyForm(format Format) string {
	if format != JSON {
		return string(e.keyStart) + avroSchema(e.keySchema)
	}
	var form []string
	for _, f := range e.key {
		form = append(form, f.start, f.name, strings.TrimRight(f.kind, "0123456789")) // integers of all widths look alike
		if f.kind == "bytes" && f.parameters != nil {
			form = append(form, f.parameters[1]) // the scale, or the number of bits
		}
	}
	return strings.Join(form, " ")
}

// UseIDs has Avro messages start with the ids that a registry gave their schemas.
func (e *Encoder) UseIDs(key, value int) {
	e.keyStart, e.valueStart = binary.BigEndian.AppendUint32([]byte{0}, uint32(key)), binary.BigEndian.AppendUint32([]byte{0}, uint32(value))
}

// At sets the origin of the values that follow, and the time at which they are sent.
func (e *Encoder) At(o Origin, now time.Time) {
	e.out = e.origin[:0]
	e.mark(`,"source":`)
	e.source.write(&e.writer, o)
	e.either(`,"transaction":null,"op":`, 0)
	e.origin, e.out = e.out, e.stamp[:0]
	for i, name := range [...]string{`,"ts_ms":`, `,"ts_us":`, `,"ts_ns":`} {
		e.mark(name)
		e.optionalLong(now.UnixNano()/[...]int64{1e6, 1e3, 1}[i], true)
	}
	e.mark("}")
	e.stamp = append(e.out, e.end...)
}

// AppendKey appends the key of row i, in a table that has one.
func (e *Encoder) AppendKey(dst []byte, b *row.Batch, i int) []byte {
	e.out = append(dst, e.keyStart...)
	e.row(e.key, b, i)
	return append(e.out, e.end...)
}

// AppendKeyHeader appends that key as a header has it: in JSON, whatever the format.
func (e *Encoder) AppendKeyHeader(dst []byte, b *row.Batch, i int) []byte {
	avro := e.avro
	e.out, e.avro = dst, false
	e.row(e.key, b, i)
	e.avro = avro
	return e.out
}

// AppendValue appends an envelope. before and after are rows of b, or None.
func (e *Encoder) AppendValue(dst []byte, op Op, b *row.Batch, before, after int) []byte {
	e.out = append(dst, e.valueStart...)
	e.mark(`{"before":`)
	e.image(b, before)
	e.mark(`,"after":`)
	e.image(b, after)
	e.out = append(e.out, e.origin...)
	e.text([]byte{byte(op)})
	return append(e.out, e.stamp...)
}

func (e *Encoder) image(b *row.Batch, i int) {
	if i == None {
		e.null()
		return
	}
	e.present()
	e.row(e.columns, b, i)
}

func (e *Encoder) row(fields []field, b *row.Batch, i int) {
	for n := range fields {
		f := &fields[n]
		v := &b.Vectors[f.column]
		e.mark(f.start)
		f.put(&e.writer, v.Cells[i], v.Bytes(i))
	}
	e.mark("}")
}
