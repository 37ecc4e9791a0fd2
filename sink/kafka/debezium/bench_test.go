package debezium

import (
	"strings"
	"testing"
	"time"

	"freshet/internal/row"
	"freshet/internal/source"
)

func BenchmarkPrintedValues(b *testing.B) {
	for _, v := range []struct{ cast, text string }{
		{"text", strings.Repeat("a few plain words ", 200)},
		{"jsonb", strings.Repeat(`{"name": "a few words", "size": 12345}, `, 100)},
		{"uuid", "6ba7b810-9dad-11d1-80b4-00c04fd430c8"},
		{"numeric", "123456789.25"},
	} {
		b.Run(v.cast, func(b *testing.B) {
			c, w, text := postgresCodec(row.Type{Kind: row.Text}, postgresColumn(v.cast, -1)), &writer{}, []byte(v.text)
			for b.Loop() {
				w.out = w.out[:0]
				c.put(w, row.Value, text)
			}
		})
	}
}

func BenchmarkTransaction(b *testing.B) {
	e, now := NewEncoder(Table{}, Options{Format: JSON, Source: source.Identity{Product: "postgres"}}), time.Now()
	for b.Loop() {
		e.At(Origin{Point: 1 << 32, Time: now.UnixMicro(), ID: 1 << 20}, now)
	}
}
