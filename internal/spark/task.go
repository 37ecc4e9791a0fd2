package spark

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"strings"

	"freshet/internal/fault"
	"freshet/internal/hadoop"
)

// envelope is what a task reads. Site and Variables say how the coordinator reaches the source and the stores, which an executor may not know.
type envelope[Input any] struct {
	Site      hadoop.Site       `json:"site,omitempty"`
	Variables map[string]string `json:"variables"`
	Input     Input             `json:"input"`
}

func seal(input any) (string, error) {
	site, err := hadoop.LoadSite()
	if err != nil {
		return "", err
	}
	maps.DeleteFunc(site, func(name, _ string) bool { return !concernsHDFS.MatchString(name) })
	variables := map[string]string{"HADOOP_USER_NAME": hadoop.SimpleUser()}
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); value != "" && handedOn.MatchString(name) {
			variables[name] = value
		}
	}
	return encode(envelope[any]{site, variables, input})
}

var concernsHDFS = regexp.MustCompile(`^(dfs\.|fs\.default|hadoop\.security\.authentication|hadoop\.rpc\.)`)

// handedOn are the variables for S3, libpq's, which may demand TLS, and those that lead to JDBC drivers.
var handedOn = regexp.MustCompile(`^(AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN|(DEFAULT_)?REGION|ENDPOINT_URL(_S3)?|EC2_METADATA_DISABLED)|` +
	`PG[A-Z]+|SQOOP_HOME|HADOOP_CLASSPATH)$`)

// open makes the whole process reach the source and the stores as the coordinator does.
func (e envelope[Input]) open() error {
	err := hadoop.Override(nil, e.Site)
	for name, value := range e.Variables {
		err = errors.Join(err, os.Setenv(name, value))
	}
	return err
}

// outcome is what a task prints.
type outcome struct {
	Result  json.RawMessage `json:"result,omitempty"`
	Failure *Failure        `json:"failure,omitempty"`
}

// A Failure is the error of a task: a fault.Fault with all its fields in its JSON. It unwraps to a fault if it was one.
type Failure struct {
	Cause, Cure, Statement string
	Denied, Quoting        bool
}

func (f *Failure) Error() string { return f.Cause }

func (f *Failure) Unwrap() error {
	if f.Cure == "" {
		return nil
	}
	return (*fault.Fault)(f)
}

// FailureOf returns nil for no error.
func FailureOf(err error) *Failure {
	if f := fault.Of(err); f != nil || err == nil {
		return (*Failure)(f)
	}
	return &Failure{Cause: err.Error()}
}

// encode returns a line of ASCII, since Spark's pipes have the executor's own character set.
func encode(v any) (string, error) {
	text, err := json.Marshal(v)
	return base64.StdEncoding.EncodeToString(text), err
}

func decode(line string, v any) error {
	text, err := base64.StdEncoding.DecodeString(strings.TrimSpace(line))
	if err != nil {
		return err
	}
	return json.Unmarshal(text, v)
}

// A Handler is an executor's side of one kind of task.
type Handler func(ctx context.Context, in io.Reader, out io.Writer) error

// Handle returns the handler that calls run. An error from that is printed as the outcome, for only the coordinator
// knows whether to try again. So Spark itself repeats only a task that was cut short.
func Handle[Input, Result any](run func(context.Context, Input) (Result, error)) Handler {
	return func(ctx context.Context, in io.Reader, out io.Writer) error {
		var e envelope[Input]
		line, err := io.ReadAll(in)
		if err != nil || decode(string(line), &e) != nil {
			return fault.New("standard input holds no task", "leave this verb to --engine spark")
		}
		if err := e.open(); err != nil {
			return err
		}
		result, err := run(ctx, e.Input)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		o := outcome{Failure: FailureOf(err)}
		if o.Result, err = json.Marshal(result); err != nil {
			return err
		}
		output, err := encode(o)
		if err == nil {
			_, err = fmt.Fprintln(out, output)
		}
		return err
	}
}
