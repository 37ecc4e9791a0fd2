package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"freshet/internal/mirror"
	"freshet/internal/source"
	"freshet/internal/store"
	"freshet/internal/target"
	"freshet/internal/verify"
)

// shownDifferences is how many of a table's differences are printed without --json.
const shownDifferences = 20

func verifyCommand() *cobra.Command {
	var from sourceFlags
	var key maskKeyFlag
	var asJSON, repair bool
	c := mirror.Config{Settings: mirror.Settings{Memory: defaultMemory}}
	cmd := &cobra.Command{
		Use:   "verify SOURCE TARGET",
		Short: "Compare every value of the mirrors with the source",
		Long: `Compares the mirrors with the source, which may be written meanwhile, and names the rows that differ.
Rows that have changed since a mirror was published are left out, and counted.
Exits with 1 if a table differs or cannot be compared.`,
		Example: "  freshet verify mysql://user:password@host/shop ./lake --tables orders --repair",
		Args:    arguments,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if err := checkReading(c.Settings); err != nil {
				return usageError{err}
			}
			if c.Dial, err = from.dialer(args[0]); err != nil {
				return err
			}
			if c.Shape.Key, err = key.read(); err != nil {
				return usageError{err}
			}
			limitMemory(c.Memory)
			return withTarget(cmd.Context(), args[1], func(st store.Store) error {
				c.Target = st
				var report verification
				if report.Tables, err = compare(cmd, c, c.Selection); err == nil && repair {
					err = report.repair(cmd, c)
				}
				if err != nil {
					return err
				}
				return report.print(cmd.OutOrStdout(), asJSON)
			})
		},
	}
	cmd.Flags().SortFlags = false
	addSelection(cmd, &c.Selection)
	cmd.Flags().BoolVar(&repair, "repair", false, "mend the rows that differ, and compare again")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	addReading(cmd, &c.Settings)
	from.add(cmd)
	key.add(cmd)
	return cmd
}

type verification struct {
	// Equal is the state at the end, after any repair.
	Equal  bool             `json:"equal"`
	Tables []*verify.Result `json:"tables"`
	// Repaired holds the results of comparing the repaired tables again.
	Repaired []*verify.Result `json:"repaired,omitempty"`
}

// lastWriter returns the configuration of a run that stands in for the target's last writer.
func lastWriter(cmd *cobra.Command, c mirror.Config) (mirror.Config, error) {
	writer := mirror.Config{Once: true, Dial: c.Dial, Target: c.Target}
	newest, err := target.Newest(cmd.Context(), c.Target)
	if err != nil {
		return writer, err
	}
	if err := json.Unmarshal(newest.Writer.Settings, &writer.Settings); err != nil {
		return writer, err
	}
	writer.MaxReadRate = cmp.Or(c.MaxReadRate, writer.MaxReadRate)
	err = writer.Shape.RestoreKey(c.Shape.Key)
	return writer, err
}

func compare(cmd *cobra.Command, c mirror.Config, tables source.Selection) ([]*verify.Result, error) {
	writer, err := lastWriter(cmd, c)
	if err != nil {
		return nil, err
	}
	src, err := writer.Dialer()(cmd.Context())
	if err != nil {
		return nil, err
	}
	defer src.Close()
	return verify.Run(cmd.Context(), verify.Config{
		Source: src, Target: c.Target, Tables: tables, Readers: c.Readers(), Memory: c.Memory, MaxReadRate: c.MaxReadRate,
	})
}

func differs(r *verify.Result) bool { return !r.Equal }

// repair leaves the work to the writer. If none is running, this process is
// the writer for a moment, with the settings of the last.
func (v *verification) repair(cmd *cobra.Command, c mirror.Config) error {
	var again source.Selection
	for _, r := range v.Tables {
		if differs(r) {
			again.Tables = append(again.Tables, r.Table)
			if err := r.Repair(cmd.Context(), c.Target); err != nil {
				return err
			}
		}
	}
	writer, err := lastWriter(cmd, c)
	if err != nil || again.Tables == nil {
		return err
	}
	// Tables that cannot be mirrored show in the comparison.
	if err := standIn(cmd, writer); err != nil && !errors.As(err, new(mirror.Unmirrored)) {
		return err
	}
	v.Repaired, err = compare(cmd, c, again)
	return err
}

func standIn(cmd *cobra.Command, c mirror.Config) error {
	c.Progress = &mirror.Progress{}
	screen, stop := showProgress(cmd.ErrOrStderr(), c.Progress)
	defer stop()
	c.Log = logFormat("text").logger(screen)
	return mirror.Run(cmd.Context(), c)
}

func (v *verification) print(w io.Writer, asJSON bool) error {
	final := v.Tables
	if v.Repaired != nil {
		final = v.Repaired
	}
	if v.Equal = !slices.ContainsFunc(final, differs); asJSON {
		if err := printJSON(w, v); err != nil {
			return err
		}
	} else {
		if len(v.Tables) == 0 {
			fmt.Fprintln(w, "there is no table to compare")
		}
		for _, r := range v.Tables {
			printResult(w, r, "")
		}
		for _, r := range v.Repaired {
			printResult(w, r, " after the repair")
		}
	}
	if !v.Equal {
		return errReported
	}
	return nil
}

func printResult(w io.Writer, r *verify.Result, when string) {
	compared := count(int(r.Rows), "row") + " compared"
	if r.InFlight > 0 {
		compared += fmt.Sprintf(", %d in flight", r.InFlight)
	}
	switch name := printable(r.Table) + when; {
	case r.Equal:
		fmt.Fprintf(w, "%s: equal (%s)\n", name, compared)
	case r.Cure != "":
		fmt.Fprintf(w, "%s: not compared: %s\n  fix: %s\n", name, printable(r.Cause), r.Cure)
		return
	case r.More:
		fmt.Fprintf(w, "%s: differs in more than %s (%s)\n", name, count(int(r.Differing), "row"), compared)
	default:
		fmt.Fprintf(w, "%s: differs in %s (%s)\n", name, count(int(r.Differing), "row"), compared)
	}
	if r.Cause != "" {
		fmt.Fprintf(w, "  cause: %s\n", printable(r.Cause))
	}
	for _, d := range r.Differences[:min(len(r.Differences), shownDifferences)] {
		fmt.Fprintf(w, "  %s\n", printable(describeDifference(d)))
	}
	if len(r.Differences) > shownDifferences {
		fmt.Fprintln(w, "  ... --json names more")
	}
}

func describeDifference(d verify.Difference) string {
	key := make([]string, len(d.Key))
	for i, f := range d.Key {
		value := "NULL"
		if f.Value != nil {
			if value = *f.Value; value == "" || value == "NULL" || strings.ContainsAny(value, ` ,"`) {
				value = strconv.Quote(value)
			}
		}
		key[i] = f.Column + "=" + value
	}
	finding := map[verify.Kind]string{
		verify.Missing: "missing from the mirror",
		verify.Extra:   "only in the mirror",
		verify.Changed: "differs in " + strings.Join(d.Columns, ", "),
	}
	return strings.Join(key, ", ") + ": " + finding[d.Kind]
}
