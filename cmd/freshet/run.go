package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"freshet/internal/config"
	"freshet/internal/mirror"
	"freshet/internal/source"
	"freshet/internal/store"
	"freshet/internal/table"
)

const (
	defaultMemory = 256 << 20
	minMemory     = 64 << 20
)

// runCommand is called once for each source, and only then does the service start.
func runCommand(s *service) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run SOURCE TARGET",
		Short: "Copy the tables, then follow the log",
		Long: `Copies the source's tables to the target, then follows the log and keeps them fresh.
It may be killed at any time: run it again and it goes on where it was.
A second process on the same target stands by.

SOURCE is mysql://user:password@host:3306/database or postgres://user:password@host:5432/database.
TARGET is a folder, hdfs://namenode:8020/path or s3://bucket/path.

Each flag is also a variable, as FRESHET_PASSWORD_FILE, and a key of the --config file, as
password-file. So are SOURCE and TARGET.`,
		Example: `  freshet run mysql://user:password@host/shop hdfs://namenode:8020/lake
  freshet run postgres://user@host/shop ./lake --password-file pw --tables 'orders,item*' --once`,
		Args:     arguments,
		PostRunE: func(cmd *cobra.Command, _ []string) error { return s.serve(cmd) },
	}
	j := newJob(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		s.jobs = append(s.jobs, j)
		return j.complete(args)
	}
	return cmd
}

// A job is the mirror of one source, as flags describe it.
type job struct {
	mirror.Config
	// name is the source's in the config file, if it has one.
	name string
	// address is the target's.
	address    string
	logFormat  logFormat
	http       httpFlag
	keepTrying bool

	cmd         *cobra.Command
	from        sourceFlags
	completions []func() error
}

// newJob gives a verb all the flags that describe a mirror.
func newJob(cmd *cobra.Command) *job {
	j := &job{cmd: cmd, logFormat: "text"}
	c, flags := &j.Config, cmd.Flags()
	c.Memory, flags.SortFlags = defaultMemory, false
	flags.BoolVar(&c.Once, "once", false, "stop when all that was committed at the start is published")
	addSelection(cmd, &c.Selection)
	flags.Var(choiceFlag(&c.MergeKey, nil), "merge-key", "`[TABLE=]COLUMNS` that identify a row, for tables without a key")
	flags.Var(choiceFlag(&c.SplitBy, oneOf()), "split-by", "`[TABLE=]COLUMN` by which to divide a copy (default: the key)")
	flags.Var(choiceFlag(&c.PartitionBy, oneOf()), "partition-by", "`[TABLE=]COLUMN`, or day(COLUMN) or month(COLUMN), by which to divide a table")
	flags.Var(choiceFlag(&c.Mode, oneOf("upsert", "append", "history")), "mode",
		"`[TABLE=]MODE`: keep each row's last version (upsert, the default), its first (append) or all (history)")
	flags.Var(choiceFlag(&c.OnDelete, oneOf("apply", "mark", "ignore")), "deletes",
		"`[TABLE=]HOW`: apply them (the default), mark the row with _deleted_at, or ignore them")
	j.completions = append(j.completions, addShardFlags(cmd, c), addShapeFlags(cmd, c), addPollFlags(cmd, c))
	addReading(cmd, &c.Settings)
	j.completions = append(j.completions, addEngineFlags(cmd, c))
	flags.DurationVar(&c.Roll, "roll", 0, "time between segments (default 50ms on local disk, else 1s)")
	flags.DurationVar(&c.Every, "every", 0, "least time between a table's generations (default 1s on local disk, else 10s)")
	flags.DurationVar(&c.Retain, "retain", 15*time.Minute, "how long a replaced generation stays for its readers")
	flags.StringVar((*string)(&c.Recopy), "recopy", string(mirror.RecopyAuto), "`when` a table may be copied again: auto, manual, or a window such as 01:00-05:00")
	flags.StringVar((*string)(&c.Storage), "format", string(table.Parquet), "`kind` of table: parquet, iceberg, or none to feed Kafka alone")
	j.completions = append(j.completions, addHiveFlags(cmd, c), addIcebergFlags(cmd, c), addKafkaFlags(cmd, c), addCutFlags(cmd, c))
	j.from.add(cmd)
	flags.BoolVar(&j.keepTrying, "keep-trying", false, "log what keeps the mirror from starting and try again, instead of ending (always so with several sources)")
	flags.Var(&j.logFormat, "log-format", "`kind` of log line: text or json")
	flags.Var(&j.http, "http", "serve a status page, /metrics, /healthz and /readyz at this `address`, such as 127.0.0.1:9464")
	config.ForProcess(flags, "http", "once", "memory", "log-format")
	return j
}

// complete checks the flags once they are parsed, and takes the SOURCE and the TARGET. It opens neither.
func (j *job) complete(args []string) (err error) {
	if err := checkSettings(j.Settings); err != nil {
		return usageError{err}
	}
	for _, complete := range j.completions {
		if err := complete(); err != nil {
			return usageError{err}
		}
	}
	j.name, j.address = sourceName(j.cmd), args[1]
	j.Dial, err = j.from.dialer(args[0])
	return err
}

// open gives a verb the job's configuration, with its target open.
func (j *job) open(ctx context.Context, use func(mirror.Config) error) error {
	return withTarget(ctx, j.address, func(st store.Store) error {
		c := j.Config
		c.Target = st
		setPace(j.cmd, &c)
		return use(c)
	})
}

func addSelection(cmd *cobra.Command, s *source.Selection) {
	cmd.Flags().Var(listFlag{&s.Tables}, "tables", "only these tables; * and ? are wildcards (default: all, new ones too)")
	cmd.Flags().Var(listFlag{&s.Exclude}, "exclude", "not these tables")
}

// addReading adds the flags that bound how tables are read.
func addReading(cmd *cobra.Command, s *mirror.Settings) {
	cmd.Flags().IntVarP(&s.Parallel, "parallel", "m", runtime.GOMAXPROCS(0), "connections that read tables, in all")
	cmd.Flags().Var(sizeFlag{&s.Memory}, "memory", "the most memory that the process takes")
	cmd.Flags().Var(sizeFlag{&s.MaxReadRate}, "max-read-rate", "the most bytes a second to read from tables (default: no limit)")
}

func checkReading(s mirror.Settings) error {
	switch {
	case s.Parallel < 1:
		return errors.New("--parallel must be at least 1")
	case s.Memory < minMemory:
		return fmt.Errorf("--memory must be at least %s, with its unit", sizeFlag{new(int64(minMemory))})
	}
	return nil
}

func checkSettings(s mirror.Settings) error {
	switch {
	case !slices.Contains([]table.Storage{table.Parquet, table.Iceberg, table.None}, s.Storage):
		return fmt.Errorf("--format is parquet, iceberg or none, not %q", s.Storage)
	case s.OnDelete[""] != nil && s.Mode[""] != nil && s.Mode[""][0] != string(table.Upsert) && len(s.Mode) == 1:
		return fmt.Errorf("--deletes is for --mode upsert; with %s no row is ever removed", s.Mode[""][0])
	case s.Roll < 0 || s.Every < 0 || s.Retain < 0:
		return errors.New("--roll, --every and --retain cannot be negative")
	}
	if err := s.Recopy.Check(); err != nil {
		return fmt.Errorf("--recopy: %w", err)
	}
	return checkReading(s)
}

// setPace fills in the defaults that depend on what a commit costs in the target.
func setPace(cmd *cobra.Command, c *mirror.Config) {
	roll, every := time.Second, 10*time.Second
	if filepath.IsAbs(c.Target.URL("")) {
		roll, every = 50*time.Millisecond, time.Second
	}
	if !cmd.Flags().Changed("roll") {
		c.Roll = roll
	}
	if !cmd.Flags().Changed("every") {
		c.Every = every
	}
}
