package debezium

import (
	"encoding/json"
	"strconv"

	"freshet/internal/mysql"
	"freshet/internal/row"
	"freshet/internal/source"
)

// version names the release of Debezium whose messages these are, and who wrote them.
const version = "3.7.1.Freshet"

// Origin says where in the log some changes were made.
type Origin struct {
	Point source.Point
	Time  int64 // of the commit, in microseconds since 1970
	ID    uint64
	// Copied is set for rows that come from a copy of the table.
	Copied bool
	// File is the name of any of MySQL's log files.
	File string
}

// FileOf returns an Origin's File.
func FileOf(p *source.Position) string {
	var resume struct{ File string }
	if p != nil {
		_ = json.Unmarshal([]byte(p.Resume), &resume) // other logs have no files
	}
	return resume.File
}

func sourceSchema(connector string) schema {
	snapshot := named("string", "data.Enum", "allowed", "true,first,first_in_data_collection,last_in_data_collection,last,false,incremental")
	snapshot.initial = `"false"`
	own := []schema{
		optional("table", "string"), required("server_id", "int64"), optional("gtid", "string"), required("file", "string"),
		required("pos", "int64"), required("row", "int32"), optional("thread", "int64"), optional("query", "string"),
	}
	if connector == "postgresql" {
		own = []schema{
			required("schema", "string"), required("table", "string"), optional("txId", "int64"), optional("lsn", "int64"),
			optional("xmin", "int64"), optional("origin", "string"), optional("origin_lsn", "int64"),
		}
	}
	return named("struct", "connector."+connector+".Source").holding("", append([]schema{
		required("version", "string"), required("connector", "string"), required("name", "string"), required("ts_ms", "int64"),
		snapshot.as("snapshot", true), required("db", "string"), optional("sequence", "string"),
		optional("ts_us", "int64"), optional("ts_ns", "int64"),
	}, own...)...)
}

// A sourceBlock writes the envelope's source, which changes with each transaction. Most of it is encoded just once.
type sourceBlock struct {
	parts []sourcePart
	end   []byte
}

// A sourcePart is a field that depends on the origin, and all that comes before it.
type sourcePart struct {
	before []byte
	write  func(w *writer, o Origin)
}

// newSourceBlock takes the text of the fields that never change. What we do not know is absent.
func newSourceBlock(s schema, constants map[string]string, avro bool) (b sourceBlock) {
	w, varying := &writer{avro: avro}, varyingFields(constants["connector"])
	for i, f := range s.parts {
		w.field(&s, i)
		if write := varying[f.field]; write != nil {
			b.parts, w.out = append(b.parts, sourcePart{w.out, write}), nil
		} else if constant, known := constants[f.field]; known {
			c := text(f)
			c.put(w, row.Value, []byte(constant))
		} else {
			w.absent(&f)
		}
	}
	w.mark("}")
	b.end = w.out
	return b
}

func (b *sourceBlock) write(w *writer, o Origin) {
	for _, part := range b.parts {
		w.out = append(w.out, part.before...)
		part.write(w, o)
	}
	w.out = append(w.out, b.end...)
}

func varyingFields(connector string) map[string]func(*writer, Origin) {
	var file []byte
	var fileStart source.Point
	fields := map[string]func(*writer, Origin){
		"ts_ms": func(w *writer, o Origin) { w.long(o.Time / 1000) },
		"ts_us": func(w *writer, o Origin) { w.optionalLong(o.Time, true) },
		"ts_ns": func(w *writer, o Origin) { w.optionalLong(o.Time*1000, true) },
		"txId":  func(w *writer, o Origin) { w.optionalLong(int64(o.ID), !o.Copied) },
		"lsn":   func(w *writer, o Origin) { w.optionalLong(int64(o.Point), true) },
		"pos":   func(w *writer, o Origin) { w.long(int64(mysql.Offset(o.Point))) },
		"snapshot": func(w *writer, o Origin) {
			w.scratch = strconv.AppendBool(w.scratch[:0], o.Copied)
			w.present()
			w.text(w.scratch)
		},
		"file": func(w *writer, o Origin) {
			if start := o.Point - source.Point(mysql.Offset(o.Point)); len(file) == 0 || start != fileStart {
				file, fileStart = []byte(mysql.FileOf(o.Point, o.File)), start
			}
			w.text(file)
		},
	}
	if connector == "postgresql" {
		fields["sequence"] = func(w *writer, o Origin) {
			w.scratch = append(strconv.AppendUint(append(w.scratch[:0], `[null,"`...), uint64(o.Point), 10), `"]`...)
			w.present()
			w.text(w.scratch)
		}
	}
	return fields
}
