// Bench measures Freshet beside the bare read and its peers, on one machine and
// in one run, and checks Freshet's output against the source with DuckDB.
//
// For each server and table shape it times the first copy, writes a backlog of
// changes, and times catching up with it. Results go to standard output as
// Markdown, progress to standard error.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"freshet/test/servers"
)

var (
	freshetPath  = flag.String("freshet", "bin/freshet", "the `program` to measure")
	freshetFlags = flag.String("freshet-flags", "", "more `flags` for freshet run, separated by spaces")
	databases    = flag.String("databases", "mysql-8.4,postgres-18", "`kinds` of server")
	shapeList    = flag.String("shapes", "main", "table `shapes`, or all: "+strings.Join(shapeNames(), ","))
	rowCount     = flag.Int("rows", 0, "rows in the table (default: 4000000, fewer where rows are large)")
	changeCount  = flag.Int("changes", -1, "changes in the backlog, in whole thousands; 0 for none, -1 for a quarter of the rows")
	withPeers    = flag.Bool("peers", true, "also run ConnectorX, DuckDB and Debezium")
	runs         = flag.Int("runs", 1, "repeat each tool's first copy, and report its fastest")
	readers      = flag.Int("readers", runtime.NumCPU(), "parallel connections for the bare read and the peers")
	suiteList    = flag.String("suites", "", "`names` of the suites to run, separated by commas (default: all but steady)")
	keepDir      = flag.String("keep", "", "keep loaded databases in this `folder`, and start from those found there")
)

func main() {
	log.SetFlags(log.Ltime)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	if len(os.Args) > 3 && os.Args[1] == bareVerb {
		err = bareRead(ctx, os.Args[2], os.Args[3:])
	} else {
		flag.Parse()
		err = run(ctx)
	}
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

// suites are the sets of measurements. Each is added by the file that holds it.
var suites = map[string]func(context.Context) error{"mirror": onChosen((*trial).run)}

// The values of -databases and -shapes.
var (
	kinds  []servers.Kind
	chosen []shape
)

func run(ctx context.Context) error {
	names := slices.Sorted(maps.Keys(suites))
	if *suiteList != "" {
		asked := strings.Split(*suiteList, ",")
		if slices.ContainsFunc(asked, func(name string) bool { return suites[name] == nil }) {
			return fmt.Errorf("-suites takes some of %s", strings.Join(names, ","))
		}
		names = asked
	} else {
		names = slices.DeleteFunc(names, func(name string) bool { return name == "steady" }) // it takes half an hour
	}
	if err := checkFlags(); err != nil {
		return err
	}
	var failures []error
	for _, name := range names {
		failures = append(failures, suites[name](ctx))
	}
	return errors.Join(failures...)
}

// checkFlags shows a mistake before any work is done.
func checkFlags() (err error) {
	if *runs < 1 || *readers < 1 || *rowCount < 0 || *kafkaSeconds < 1 || *icebergSeconds < 1 {
		return errors.New("-runs, -readers, -rows and any seconds must be positive")
	}
	if _, err := os.Stat(*freshetPath); err != nil {
		return fmt.Errorf("%w: run make build", err)
	}
	if kinds, err = servers.ParseKinds(*databases); err != nil {
		return err
	}
	chosen, err = parseShapes(*shapeList)
	return err
}

// work is what a suite does with a loaded server.
type work func(*trial, context.Context) error

// onChosen returns a suite that does its work for each server and shape that the flags choose.
func onChosen(w work) func(context.Context) error {
	return func(ctx context.Context) error { return w.on(ctx, kinds, chosen...) }
}

// on does the work for each shape on each kind of server. One failure does not cost the others their figures.
func (w work) on(ctx context.Context, kinds []servers.Kind, shapes ...shape) error {
	var failures []error
	for _, s := range shapes {
		for _, kind := range kinds {
			t, err := newTrial(kind, s)
			if err == nil {
				err = t.withServer(ctx, w)
			}
			if ctx.Err() != nil {
				return ctx.Err()
			} else if err != nil {
				failures = append(failures, fmt.Errorf("%s, %s table: %w", kind, s.name, err))
			}
		}
	}
	return errors.Join(failures...)
}
