package spark

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"freshet/internal/fault"
)

func TestWithoutSparkThereIsACure(t *testing.T) {
	t.Setenv("SPARK_HOME", t.TempDir())
	if _, err := New(Config{Tasks: 1}); fault.Of(err) == nil || !strings.Contains(fault.Of(err).Cure, "SPARK_HOME") {
		t.Errorf("got %v", err)
	}
}

func TestAFailureToStartTellsWhatSparkWasGiven(t *testing.T) {
	home, scratch := t.TempDir(), t.TempDir()
	if err := os.Mkdir(filepath.Join(home, "bin"), 0o755); err != nil {
		t.Fatal(err)
	}
	script := "#!/bin/sh\necho \"arguments $* and variables [$PGPASSWORD$DATABASE_URL] [$OTHER]\" >&2\nexit 3\n"
	if err := os.WriteFile(filepath.Join(home, "bin", "spark-submit"), []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	for name, value := range map[string]string{
		"SPARK_HOME": home, "TMPDIR": scratch, "PGPASSWORD": "any", "DATABASE_URL": "db://me:long-s3cret@host", "OTHER": "kept",
	} {
		t.Setenv(name, value)
	}
	e, err := New(Config{Tasks: 1, Settings: []string{"spark.master=yarn"}})
	if err != nil {
		t.Fatal(err)
	}
	err = e.Do(t.Context(), Task{Kind: "copy", Input: "long-s3cret", Secrets: []string{"long-s3cret"}}, nil)
	for _, want := range []string{"exit status 3", "--conf spark.master=yarn", "variables [] [kept]"} {
		if fault.Of(err) == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "***") {
			t.Errorf("got %v, want a fault with %q", err, want)
		}
	}
	e.Close()
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

func TestAFaultCrossesFromTheExecutor(t *testing.T) {
	handle := Handle(func(_ context.Context, name string) (int, error) { return 0, fault.Quote("no "+name, "make it") })
	input, _ := seal("table ü")
	var out bytes.Buffer
	if err := handle(t.Context(), strings.NewReader(input+"\n"), &out); err != nil {
		t.Fatal(err)
	}
	var o outcome
	if err := decode(out.String(), &o); err != nil || o.Failure == nil || *fault.Of(o.Failure) != (fault.Fault{Cause: "no table ü", Cure: "make it", Quoting: true}) {
		t.Errorf("got %+v, %v", o, err)
	}
}

func TestAnExecutorReachesTheSourceAsTheCoordinatorDoes(t *testing.T) {
	t.Setenv("PGSSLMODE", "verify-full")
	t.Setenv("SQOOP_HOME", "/sqoop")
	input, _ := seal("")
	t.Setenv("PGSSLMODE", "")
	t.Setenv("SQOOP_HOME", "")
	var got string
	handle := Handle(func(context.Context, string) (int, error) {
		got = os.ExpandEnv("$PGSSLMODE $SQOOP_HOME")
		return 0, nil
	})
	if err := handle(t.Context(), strings.NewReader(input), new(bytes.Buffer)); err != nil || got != "verify-full /sqoop" {
		t.Errorf("got %q, %v", got, err)
	}
}
