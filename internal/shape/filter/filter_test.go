package filter

import (
	"context"
	"slices"
	"strings"
	"testing"

	"freshet/internal/fault"
	"freshet/internal/row"
	"freshet/internal/source"
)

// caseless is a server that ignores case, and counts the values that it is asked about.
type caseless struct {
	source.Dialect
	asked int
}

func (*caseless) Collation(context.Context, source.Table, int) (source.Collation, error) {
	return source.Collation{Type: "text"}, nil
}

func (c *caseless) Test(_ context.Context, _ source.Collation, _ string, literals, values []string) (holds []bool, _ error) {
	for _, value := range values {
		holds = append(holds, slices.ContainsFunc(literals, func(l string) bool { return strings.EqualFold(l, value) }))
	}
	c.asked += len(values)
	return holds, nil
}

var columns = []row.Column{
	{Name: "n", Type: row.Type{Kind: row.Int32}},
	{Name: "s", Type: row.Type{Kind: row.Text}},
	{Name: "d", Type: row.Type{Kind: row.Date}},
	{Name: "i", Type: row.Type{Kind: row.Instant}},
	{Name: "w", Type: row.Type{Kind: row.Decimal, Precision: 30, Scale: 2}},
	{Name: "y", Type: row.Type{Kind: row.Int32}, Declared: "year"},
}

// sample has a row of zeros and "a", one of NULLs, and one in which only n is known.
func sample() *row.Batch {
	b := row.NewBatch(columns)
	for i := range b.Vectors {
		v := &b.Vectors[i]
		if v.Width == 0 {
			v.AppendBytes([]byte("a"))
		} else {
			v.AppendRepeated(make([]byte, v.Width), 1)
		}
		if v.AppendEmpty(row.Null); i == 0 {
			v.Append32(1)
		} else {
			v.AppendEmpty(row.Unchanged)
		}
	}
	return b
}

func bind(d source.Dialect, text string) (*Filter, error) {
	e, err := Parse(text)
	if err != nil {
		return nil, err
	}
	find := func(name string) int {
		return max(0, slices.IndexFunc(columns, func(c row.Column) bool { return c.Name == name }))
	}
	return Bind(context.Background(), d, source.Table{Schema: row.Schema{Columns: columns}}, []*Expr{e}, find)
}

// verdicts spells each of the sample's rows as y, n, or ? if it is undecided.
func verdicts(t *testing.T, f *Filter) (spelt string) {
	truths, err := f.Evaluate(context.Background(), sample())
	if err != nil {
		t.Fatal(err)
	}
	for _, truth := range truths {
		switch {
		case truth.Matches():
			spelt += "y"
		case truth.Fails():
			spelt += "n"
		default:
			spelt += "?"
		}
	}
	return spelt
}

var examples = map[string]string{
	"n = 0":                           "ynn",
	"NOT n = 0":                       "nny",
	"n > -.5 AND n < 0.5":             "ynn",
	"n IS NULL":                       "nyn",
	"n IS NOT FALSE":                  "nyy",
	"s = 'A'":                         "yn?",
	"`s` IN ('b', 'c') OR \"n\" = 1":  "nny",
	"s = 'a' AND n = 0":               "ynn",
	"NOT (s = 'b' AND n = 0)":         "yny",
	"n = 1 OR n = 0 AND s = 'b'":      "nny",
	"d < '1970-01-01'":                "nn?",
	"i = '1969-12-31T22:30:00-01:30'": "yn?",
	"w BETWEEN -0.001 AND 0.001":      "yn?",
	"w > -184467440737095516.16 AND w < 184467440737095516.16": "yn?",
	"w > 9999999999999999999999999999999999999999":             "nn?",
	"y < 1901": "yn?",
}

func TestVerdicts(t *testing.T) {
	for text, want := range examples {
		f, err := bind(&caseless{}, text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := verdicts(t, f); got != want {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
	}
}

var refusals = map[string]string{
	"":                          "needs a column",
	"n = 1 n":                   "AND, OR or its end",
	"n = 1e3":                   "AND, OR or its end",
	"n = 1; DROP TABLE t":       "AND, OR or its end",
	"n = NULL":                  "never true",
	"n IN ()":                   "a number",
	"n = '1'":                   "not an exact number",
	"n LIKE '1%'":               "LIKE is for text",
	"s = 'a":                    "a number",
	`s = "a"`:                   "quoted text",
	`s = 'a\n'`:                 "backslash",
	"s":                         "not a number or a truth",
	"d = '0000-00-00'":          "calendar",
	"d = '2023-02-29'":          "calendar",
	"d = 20240101":              "ISO",
	"d < '2024-01-01 10:00:00'": "says more",
	"i < '2024-01-01 10:00:00'": "time zone",
	"y = 24":                    "which year",
	strings.Repeat("(", 1e5):    "too deeply",
}

func TestRefusals(t *testing.T) {
	for text, want := range refusals {
		if _, err := bind(&caseless{}, text); fault.Of(err) == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want a fault with %q", text, err, want)
		}
	}
}

func TestServerIsAskedOnceForEachValue(t *testing.T) {
	server := &caseless{}
	f, err := bind(server, "s = 'A'")
	if err != nil {
		t.Fatal(err)
	}
	if first, second := verdicts(t, f), verdicts(t, f); first != second || server.asked != 1 {
		t.Errorf("got %s and then %s, with %d questions", first, second, server.asked)
	}
}

// FuzzFilter wants a fault, or a filter that never selects a row together with its negation.
func FuzzFilter(f *testing.F) {
	for _, seeds := range []map[string]string{examples, refusals} {
		for text := range seeds {
			f.Add(text[:min(len(text), 200)])
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		filter, err := bind(&caseless{}, text)
		if err != nil {
			if fault.Of(err) == nil {
				t.Fatalf("an error with no cure: %v", err)
			}
			return
		}
		negation, err := bind(&caseless{}, "NOT ("+text+")")
		if err != nil {
			if !strings.Contains(err.Error(), "too deeply") {
				t.Fatalf("its negation is refused: %v", err)
			}
			return
		}
		is, isNot := verdicts(t, filter), verdicts(t, negation)
		if is[0] == isNot[0] || is[1] == 'y' && isNot[1] != 'n' || is[2] == 'y' && isNot[2] != 'n' {
			t.Fatalf("it gives %s, and its negation %s", is, isNot)
		}
	})
}
