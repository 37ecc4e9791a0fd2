package debezium

import (
	"math/big"
	"strings"
	"testing"
	"time"

	"freshet/internal/row"
	"freshet/internal/source"
)

// printedValues are PostgreSQL's values that the mirror holds as text, with what Debezium makes of them.
var printedValues = []struct {
	cast       string
	modifier   int
	text, want string
}{
	{"text", -1, "a\"\\\x1f😀", `"a\"\\\u001F\uD83D\uDE00"`},
	{"numeric", -1, "-1.2800", `{"scale":2,"value":"gA=="}`},
	{"numeric", -1, "100", `{"scale":0,"value":"ZA=="}`},
	{"numeric", -1, "-Infinity", `null`},
	{"money", -1, "-$1,234.56", `"/h3A"`},
	{"interval", -1, "-1 mons +2 days -00:00:00.5", `-2457000500000`},
	{"time with time zone", -1, "01:02:03.45+05:30", `"19:32:03.45Z"`},
	{"bit varying", 20, "100000000", `"AAE="`},
	{"public.hstore", -1, `"a"=>"1,}", "b"=>NULL`, `"{\"a\":\"1,}\",\"b\":null}"`},
	{"integer[]", -1, "[0:1][1:2]={{1,NULL},{3,4}}", `[1,null,3,4]`},
	{"text[]", -1, `{"{",NULL,"NULL",""}`, `["{",null,"NULL",""]`},
	{"double precision[]", -1, "{1e+21,0.001,-0}", `[1.0E21,0.001,-0.0]`},
	{"point", -1, "(1.5,-2)", `{"x":1.5,"y":-2.0,"wkb":"AQEAAAAAAAAAAAD4PwAAAAAAAADA","srid":null}`},
}

func TestPrintedValues(t *testing.T) {
	for _, v := range printedValues {
		c, w := postgresCodec(row.Type{Kind: row.Text}, postgresColumn(v.cast, v.modifier)), &writer{}
		c.optional = true
		if c.put(w, row.Value, []byte(v.text)); string(w.out) != v.want {
			t.Errorf("%s %s is %s, want %s", v.cast, v.text, w.out, v.want)
		}
	}
}

func TestNoValueAllocates(t *testing.T) {
	var table Table
	add := func(t row.Type, c Column) {
		table.Schema.Columns, table.Columns = append(table.Schema.Columns, row.Column{Name: "c", Type: t}), append(table.Columns, c)
	}
	for _, v := range printedValues {
		add(row.Type{Kind: row.Text}, postgresColumn(v.cast, v.modifier))
	}
	for _, kind := range []row.Kind{row.Int64, row.Float64, row.Decimal, row.Timestamp, row.Instant} {
		add(row.Type{Kind: kind}, Column{Scale: 6})
	}
	b := row.NewBatch(table.Schema.Columns)
	for i := range b.Vectors {
		if i < len(printedValues) {
			b.Vectors[i].AppendBytes([]byte(printedValues[i].text))
		} else {
			b.Vectors[i].Append64(1 << 50)
		}
	}
	for _, format := range []Format{JSON, Avro} {
		e, out := NewEncoder(table, Options{Format: format, Source: source.Identity{Product: "postgres"}}), []byte(nil)
		allocations := testing.AllocsPerRun(100, func() {
			e.At(Origin{Point: 1, ID: 2}, time.Now())
			out = e.AppendValue(out[:0], Update, b, 0, 0)
		})
		if allocations > 0 {
			t.Errorf("%s: %v allocations for a change", format, allocations)
		}
	}
}

func TestUnscaledNumbersOfEveryLength(t *testing.T) {
	for digits := range 60 {
		for _, text := range []string{"9" + strings.Repeat("9", digits), "-128" + strings.Repeat("0", digits), "-0." + strings.Repeat("0", digits)} {
			w := &writer{avro: true}
			writeUnscaled(w, []byte(text))
			number := w.out[1:] // past its length
			got := new(big.Int).SetBytes(number)
			if number[0] >= 0x80 {
				got.Sub(got, new(big.Int).Lsh(big.NewInt(1), uint(8*len(number))))
			}
			if want, _ := new(big.Int).SetString(strings.ReplaceAll(text, ".", ""), 10); got.Cmp(want) != 0 || len(row.Shortest(number)) != len(number) {
				t.Errorf("%s is %x", text, number)
			}
		}
	}
}
