// Package job is Sqoop's job tool: lines that are saved under a name, with the last value of an incremental import.
package job

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"slices"
	"strings"

	"freshet/internal/fault"
	"freshet/internal/sqoop/console"
	"freshet/internal/sqoop/line"
)

const logger = "tool.JobTool"

// A Runner runs the lines of jobs.
type Runner interface {
	// Run returns the next last value, or nil if it stays. It commits that with the data, under o.Job.
	Run(ctx context.Context, o *line.Options) (next *string, err error)
	// Settle finishes or undoes a Run that was cut short, and returns the next last value if it had committed.
	Settle(ctx context.Context, o *line.Options) (next *string, err error)
}

// Run does what a line of the job tool says.
func Run(ctx context.Context, o *line.Options, c *console.Console, runner Runner) error {
	s, err := openShelf(ctx, o)
	if err != nil {
		return err
	}
	defer s.Close()
	switch o.Job.Action {
	case "list":
		return list(ctx, s, c)
	case "show":
		return show(s, o.Job.Name, c)
	}
	unlock, err := s.lock(ctx, o.Job.Name, c)
	if err != nil {
		return err
	}
	defer unlock()
	switch o.Job.Action {
	case "create":
		return create(ctx, s, o, c)
	case "delete":
		return remove(ctx, s, o.Job.Name, c)
	}
	return exec(ctx, s, o, c, runner)
}

// Line returns the line that `job --create` names, checked.
func Line(o *line.Options) (*line.Line, error) {
	given, err := line.Scan(o.Job.Args)
	if err != nil {
		return nil, err
	}
	if slices.Contains([]string{"job", "help", "version"}, given.Tool) {
		return nil, fault.New("No such tool available: "+given.Tool, "save a line of a tool that does work, such as import")
	}
	l := generic(o, given.Tool).With(given)
	_, err = l.Options()
	return l, err
}

// generic returns those flags of the job tool's own line that hold for the line that it runs.
func generic(o *line.Options, tool string) *line.Line {
	l := &line.Line{Tool: tool, Flags: map[string]string{}, Properties: o.Line.Properties, ConfFiles: o.ConfFiles}
	for _, name := range []string{"fs", "libjars", "keytab", "principal", "memory"} {
		if value, given := o.Line.Flags[name]; given {
			l.Flags[name] = value
		}
	}
	return l
}

func create(ctx context.Context, s *shelf, o *line.Options, c *console.Console) error {
	l, err := Line(o)
	if err != nil {
		return err
	}
	for _, warning := range l.Warnings {
		c.Warn(logger, "%s", warning)
	}
	if old, err := s.load(o.Job.Name); err != nil {
		return err
	} else if old != nil {
		return fault.New("Cannot create job "+o.Job.Name+": it already exists", "delete it first, which forgets its last value")
	}
	const record = "sqoop.metastore.client.record.password"
	if !strings.EqualFold(l.Properties[record], "true") && !strings.EqualFold(o.Site[record], "true") {
		forgetPassword(l, c)
	} else if err := keepPrompted(ctx, l, c.Err); err != nil {
		return err
	}
	if _, validates := l.Flags["validate"]; validates {
		c.Warn(logger, "--validate is not saved, as in Sqoop. Give it after `--exec %s --`.", o.Job.Name)
	}
	delete(l.Flags, "validate")
	delete(l.Flags, "hs2-password")
	return s.save(ctx, o.Job.Name, &saved{ID: rand.Text(), Line: l})
}

// forgetPassword has each run ask for a password that the line spells out, in a flag or within its URL.
func forgetPassword(l *line.Line, c *console.Console) {
	_, typed := l.Flags["password"]
	delete(l.Flags, "password")
	url, within := line.CutPassword(l.Flags["connect"])
	if within {
		l.Flags["connect"] = url
	}
	if (typed || within) && l.Flags["password-file"]+l.Flags["password-alias"] == "" {
		c.Warn(logger, "The password is not saved, so each run asks for it. --password-file saves that.")
		l.Flags["P"] = ""
	}
	if line.Hide(url) != url {
		c.Warn(logger, "--connect has a secret that no run can ask for, so it is saved with the job. --connection-param-file keeps it out of there.")
	}
}

func keepPrompted(ctx context.Context, l *line.Line, prompt io.Writer) (err error) {
	if _, asked := l.Flags["P"]; !asked {
		return nil
	}
	delete(l.Flags, "P")
	l.Flags["password"], err = line.AskPassword(ctx, prompt)
	return err
}

func remove(ctx context.Context, s *shelf, name string, c *console.Console) error {
	if j, err := s.load(name); j == nil && err == nil {
		c.Error("hsqldb.HsqldbJobStorage", "No such job: %s", name) // which Sqoop counts as success
		return nil
	}
	return s.remove(ctx, name)
}

func list(ctx context.Context, s *shelf, c *console.Console) error {
	names, err := s.names(ctx)
	if err != nil {
		return err
	}
	c.Printf("Available jobs:\n")
	for _, name := range names {
		c.Printf("  %s\n", name)
	}
	return nil
}

// restore loads a job that must exist.
func restore(s *shelf, name string) (*saved, error) {
	j, err := s.load(name)
	if j == nil && err == nil {
		err = fault.New(fmt.Sprintf("Cannot restore job: %s (No such job)", name), "`sqoop job --list` prints the names of the jobs in "+s.URL(""))
	}
	return j, err
}

func show(s *shelf, name string, c *console.Console) error {
	j, err := restore(s, name)
	if err != nil {
		return err
	}
	o, err := j.Line.Options()
	if err != nil {
		return err
	}
	if j.Attempt != nil {
		c.Warn(logger, "A run has not ended, or was killed. If it has committed its data, the last value is a later one.")
	}
	c.Printf("Job: %s\nTool: %s\nOptions:\n%s\n%s\n", name, o.Tool, strings.Repeat("-", 28), strings.Join(properties(o), "\n"))
	return nil
}
