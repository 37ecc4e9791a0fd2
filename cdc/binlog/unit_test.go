package binlog

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"
	"testing"

	"freshet/cdc"
	"freshet/internal/mysql"
	"freshet/internal/mysql/ddl"
	"freshet/internal/mysql/value"
	"freshet/internal/mysql/wire"
	"freshet/internal/row"
	"freshet/internal/source"
)

func TestOffsetsPassFourGiB(t *testing.T) {
	const start = 1<<32 - 100
	d := &dump{at: must(mysql.PointAt("log.000007", start)), inGroup: true}
	for _, step := range []struct {
		event
		end uint64
	}{
		{event{size: 60, next: start + 60}, start + 60},
		{event{size: 60, next: 20}, 1<<32 + 20},
		{event{kind: heartbeatEvent, size: 40, next: 20}, 1<<32 + 20},
		{event{size: 30}, 1<<32 + 50},             // MariaDB 11.4 gives no position
		{event{size: 10, next: 100}, 1<<32 + 100}, // the server left an event out
	} {
		if err := d.place(&step.event); err != nil || mysql.Offset(step.event.end) != step.end {
			t.Fatalf("ends at %d (%v), want %d", mysql.Offset(step.event.end), err, step.end)
		}
	}
	if from := reachable(d.at); mysql.Offset(from) != firstOffset || mysql.FileOf(from, "log.1") != "log.000007" {
		t.Errorf("a dump would start at %x", from)
	}
}

func TestHistoryKeepsHoles(t *testing.T) {
	const server = "00000000-0000-0000-0000-000000000000"
	h := must(parseHistory(server+":1-5", false))
	for _, n := range []uint64{6, 7, 9, 10} {
		h.add(gtid{number: n})
	}
	if got := h.String(); got != server+":1-7:9-10" {
		t.Fatal(got)
	}
	if h = must(parseHistory(h.String(), false)); h.has(gtid{number: 8}) || !h.has(gtid{number: 9}) {
		t.Error("the hole is lost")
	}
}

func TestSpoolIsCutBackAcrossItsFile(t *testing.T) {
	var s spool
	defer s.close()
	var want []byte
	for i, keep := range []int{10, 3 * spoolMemory, spoolMemory + 1, spoolMemory + 2, 0, 5} {
		for range 40 {
			chunk := bytes.Repeat([]byte{byte(i), byte(len(want))}, spoolMemory/20)
			must(s.Write(chunk))
			want = append(want, chunk...)
		}
		s.truncate(int64(keep))
		if want = want[:keep]; !bytes.Equal(must(io.ReadAll(s.reader())), want) {
			t.Fatalf("wrong after step %d", i)
		}
	}
}

func TestUnknownEventsBreakEveryTable(t *testing.T) {
	for kind, want := range map[byte][]string{incidentEvent: {"broken"}, 99: {"broken"}, deleteRowsEvent: {"broken"}, stopEvent: nil} {
		table, schema := parseTestTable("CREATE TABLE t (`id` int)")
		f := &follower{changes: row.NewChanges(schema.Columns), until: 1000}
		f.streams.Follow(&cdc.Stream{Table: source.Table{Schema: schema, Native: (&mysql.Definition{Format: 1, Table: *table}).Encode()}})
		r := must(newReader(nil, mysql.Instance{}, resume{}, 4, &f.streams, f))
		if err := r.handle(t.Context(), &event{kind: kind, start: 4, end: 40}, ""); err != nil || !slices.Equal(f.seen, want) {
			t.Errorf("event %d gave %q and %v", kind, f.seen, err)
		}
	}
}

func parseTestTable(sql string) (*ddl.Table, row.Schema) {
	table, schema := must(ddl.ParseTable(sql, ddl.Dialect{})), row.Schema{Key: []int{0}, Unique: true}
	for i, c := range table.Columns {
		schema.Columns = append(schema.Columns, c.InMirror(i+1))
	}
	return table, schema
}

// everyType is a table with a column for each decoder, and its table map.
func everyType() (*ddl.Table, row.Schema, []byte) {
	table, schema := parseTestTable("CREATE TABLE t (`a` int, `b` mediumint unsigned, `c` double, `d` decimal(15,2), `e` decimal(30,9)," +
		"`f` decimal(65,30), `g` bit(9), `h` year, `i` date, `j` time(3), `k` datetime(6), `l` timestamp(1), `m` time(2), `n` datetime," +
		"`o` timestamp(4), `p` binary(4), `q` varchar(9), `r` text, `s` enum('x'), `t` set('x','y'), `u` json, `v` inet6, `w` blob) CHARSET=utf8mb4")
	types := []byte{3, 9, 5, 246, 246, 246, 16, 13, 10, 19, 18, 17, 11, 12, 7, 254, 15, 252, 254, 254, 245, 254, compressedBlob}
	metadata := []byte{8, 15, 2, 30, 9, 65, 30, 1, 1, 3, 6, 1, 254, 4, 36, 0, 2, 247, 1, 248, 1, 4, 254, 16, 2}
	return table, schema, slices.Concat([]byte("\x01d\x00\x01t\x00"), []byte{byte(len(types))}, types, []byte{byte(len(metadata))}, metadata, []byte{0, 0, 0})
}

func TestDecodingDoesNotAllocate(t *testing.T) {
	table, schema, tableMap := everyType()
	m, out := must(parseTableMap(tableMap)), row.NewChanges(schema.Columns)
	samples := map[string]string{
		"q": "é", "r": "é", "s": "\x01", "t": "\x03", "w": "\x00plain",
		"u": "\x02\x02\x00\x14\x00\x0b\x0a\x00\x0c\x12\x00\x00\x00\x00\x00\x00\x00\xf8\x3f\x01\n", // [1.5, "\n"]
	}
	for i := range table.Columns {
		c, v := &table.Columns[i], &out.Vectors[i]
		if !m.columns[i].adopt(c) {
			t.Fatalf("column %s does not match", c.Name)
		}
		decode, stored := newDecoder(&m.columns[i], c, value.Unicode(c.Charset), false), []byte(samples[c.Name])
		if len(stored) == 0 {
			stored = bytes.Repeat([]byte{1}, m.columns[i].size)
		}
		if n := testing.AllocsPerRun(10, func() {
			out.Reset()
			if err := decode(v, stored); err != nil {
				t.Fatal(c.Name, err)
			}
		}); n > 0 {
			t.Errorf("%v allocations for a %s", n, c.Declared())
		}
	}
}

func FuzzRows(f *testing.F) {
	table, schema, tableMap := everyType()
	charsets := make([]*value.Charset, len(table.Columns))
	for i, c := range table.Columns {
		charsets[i] = value.Unicode(c.Charset)
	}
	must(newBinding(must(parseTableMap(tableMap)), table, schema, false, charsets))
	header, image := []byte{23, 0xff, 0xff, 0xff}, make([]byte, 3+115)
	f.Add(tableMap, byte(writeRowsV1Event), slices.Concat(header, image))
	f.Add(tableMap, byte(updateRowsV1Event), slices.Concat(header, header[1:], image, image))
	f.Add(tableMap, byte(partialUpdateEvent), slices.Concat([]byte{2, 0}, header, header[1:], image, []byte{1, 1}, image))
	f.Add(tableMap, byte(firstCompressedRowsV1), append(header, 0x84, 0x7f, 0xff, 0xff, 0xff, 0x78, 0x9c, 3, 0))
	f.Fuzz(func(t *testing.T, tableMap []byte, kind byte, body []byte) {
		m, err := parseTableMap(tableMap)
		if err != nil || rowsKindOf(kind) == nil {
			return
		}
		var d rowsDecoder
		b, err := newBinding(m, table, schema, false, charsets)
		if err != nil || d.open(rowsKindOf(kind), m, wire.Cursor{Rest: body}) != nil {
			return
		}
		out := row.NewChanges(schema.Columns)
		err = d.decode(b, out)
		for _, v := range out.Vectors {
			if v.Len() != len(out.Ops) || len(v.Data) != v.Offset(v.Len()) || err != nil && v.Len() > 0 {
				t.Fatalf("a column has %d cells for %d changes (%v)", v.Len(), len(out.Ops), err)
			}
		}
	})
}

func FuzzEvents(f *testing.F) {
	f.Add(byte(gtidEvent), make([]byte, 56))
	f.Add(byte(taggedGTIDEvent), []byte{2, 40, 0, 0, 2})
	f.Add(byte(mariadbGTIDEvent), make([]byte, 19))
	f.Add(byte(queryEvent), append(make([]byte, 11), 5, 0, statusDatabases, 1, 'd', 0, 0, 0, 'x'))
	f.Add(byte(payloadEvent), append([]byte{1, 1, 20, 0}, binary.LittleEndian.AppendUint32(make([]byte, 9), 1<<30)...))
	f.Fuzz(func(t *testing.T, kind byte, body []byte) {
		e := &event{kind: kind, body: body}
		_, _ = parseOpening(e)
		if _, status, database, text, err := queryParts(e); err == nil {
			if new(query).parseStatus(status, true); len(status)+len(database)+len(text) > len(body) {
				t.Error("a query's parts outgrow it")
			}
		}
		var p payloads
		defer p.close()
		_ = p.each(e, func(*event) error { return nil })
	})
}
