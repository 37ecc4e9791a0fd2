package record

import (
	"testing"

	"freshet/internal/row"
)

// convertText gives a text another class, and returns Sqoop's text of that.
func convertText(text string, class Java) (string, error) {
	read := []Field{{Column: row.Column{Name: "c", Type: row.Type{Kind: row.Text}}, Java: String}}
	c, err := NewConverter(read, Rules{Map: map[string]Java{"c": class}})
	if err != nil {
		return "", err
	}
	b := row.NewBatch(Columns(read))
	b.Vectors[0].AppendBytes([]byte(text))
	if b, err = c.Convert(b); err != nil || b.Vectors[0].Cells[0] != row.Value {
		return "", err
	}
	return string(NewPrinter(c.Fields[0].Type, nil)(nil, &b.Vectors[0], 0)), nil
}

func TestMappedClasses(t *testing.T) {
	const fails = ""
	for _, c := range []struct {
		text  string
		class Java
		want  string
	}{
		{" -4.90", Integer, "-4"}, {"2147483648", Integer, fails}, {"1e3", Long, "1000"}, {"1e19", Long, fails}, {"x", Long, fails},
		{"0.1", Float, "0.1"}, {"1e39", Float, fails}, {"Yes", Boolean, "true"}, {"-5", Boolean, "false"}, {"perhaps", Boolean, fails},
		{"1.50e-3", Decimal, "0.00150"}, {"NaN", Decimal, fails}, {"1969-12-31 23:59:59", Date, "1969-12-31"},
		{"2020-1-2", Timestamp, "2020-01-02 00:00:00.0"}, {"2020-01-02 03:04:05.600", Time, "03:04:05.6"}, {"2020-02-30", Date, fails},
		{"-0.5", Integer, "0"}, {"-9223372036854775808.9", Long, "-9223372036854775808"}, {"12e-5", Long, "0"}, {"+.50", Decimal, "0.50"},
		{"-838:59:59.000", Time, "-838:59:59"}, {"24:00:00", Time, "24:00:00"}, {"01:02:03.123456789", Time, "01:02:03.123456789"},
	} {
		if got, err := convertText(c.text, c.class); got != c.want || (err != nil) != (c.want == fails) {
			t.Errorf("%q as %s is %q, %v; want %q", c.text, c.class, got, err, c.want)
		}
	}
}

func TestMoneyOfAnyLocaleIsANumber(t *testing.T) {
	for text, want := range map[string]string{
		"$1,234.56": "1234.56", "-$0.05": "-0.05", "($12.50)": "-12.50", "1.234.567,8 €": "1234567.8", "￥1,234": "1234", "1 234,00 kr.": "1234.00", "￥12": "12",
	} {
		if got := string(appendMoney(nil, []byte(text))); got != want {
			t.Errorf("%s is %s, want %s", text, got, want)
		}
	}
}

func FuzzMappedClasses(f *testing.F) {
	for _, seed := range []string{"-1.5e3", "2020-01-02 03:04:05.6", "12:00:00+05:30", "t"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, class := range []Java{Integer, Long, Float, Double, Boolean, Decimal, Date, Time, Timestamp} {
			once, err := convertText(text, class)
			if err != nil || once == "" {
				continue
			}
			if twice, err := convertText(once, class); twice != once {
				t.Errorf("%q as %s is %q, and that is %q, %v", text, class, once, twice, err)
			}
		}
	})
}
