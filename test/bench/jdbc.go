package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"freshet/test/servers"
)

func init() { suites["jdbc"] = onChosen((*trial).jdbcImport) }

// jdbcImport sends the server's URL through its driver, as another vendor's would go, on the Java that Sqoop runs on.
func (t *trial) jdbcImport(ctx context.Context) error {
	fmt.Printf("\n## Import from %s through JDBC, %s table: %s rows of %d columns\n", t.kind, t.shape.name, humanize.Comma(int64(t.rows)), len(t.shape.columns))
	through, err := t.newDriven()
	if err != nil {
		return err
	}
	flags := t.wholeTable(asExport...)
	// It comes first, and fills the server's cache.
	others := []result{t.importInto(ctx, "Freshet, without JDBC", t.asSqoop, "native", flags...)}
	if *withPeers {
		others = append(others, t.importInto(ctx, "Sqoop 1.4.7", realSqoop, "sqoop", flags...))
	}
	ours := t.importInto(ctx, "Freshet and its JVM", through.run, "jdbc", flags...)
	if report("Import as text, each as a whole command", ours, others); ours.err != nil {
		return ours.err
	}
	fmt.Printf("\nAt their peaks, Freshet took %d MiB and the JVM %d MiB.\n", through.peaks[0]/mib, through.peaks[1]/mib)
	if _, err := t.freshetCopy(ctx); err != nil {
		return err
	}
	if err := t.check(ctx); err != nil { // of the mirror, against which text is checked
		return err
	}
	return t.checkText(ctx, "jdbc")
}

// driven measures Freshet with a java that first writes down Freshet's process and its own.
type driven struct {
	*trial
	drivers string
	peaks   [2]int64
}

func (t *trial) newDriven() (*driven, error) {
	drivers, err := servers.InstallJDBC()
	if err != nil {
		return nil, err
	}
	jdk, err := servers.Install("jdk8")
	if err != nil {
		return nil, err
	}
	script := fmt.Sprintf("#!/bin/sh\necho $PPID $$ >'%s'\nexec '%s' \"$@\"\n", t.path("pids"), filepath.Join(jdk, "bin", "java"))
	return &driven{trial: t, drivers: drivers}, errors.Join(os.Mkdir(t.path("bin"), 0o755), os.WriteFile(t.path("bin", "java"), []byte(script), 0o755))
}

func (d *driven) run(ctx context.Context, tool string, args ...string) (result, error) {
	args[slices.Index(args, "--connect")+1] += "&via=jdbc"
	cmd := exec.CommandContext(ctx, *freshetPath, slices.Concat([]string{tool, "--bindir", d.dir, "--outdir", d.dir}, args)...)
	cmd.Env = append(os.Environ(), "TZ=UTC", "JAVA_HOME="+d.dir, "SQOOP_HOME="+d.drivers)
	ended := make(chan struct{})
	go d.watch(ended)
	r, err := measure(cmd)
	ended <- struct{}{}
	r.peak = d.peaks[0] + d.peaks[1] // the kernel gives only the greater
	return r, err
}

var highWater = regexp.MustCompile(`VmHWM:\s*(\d+)`)

func (d *driven) watch(ended <-chan struct{}) {
	for {
		select {
		case <-ended:
			return
		case <-time.After(20 * time.Millisecond):
		}
		pids, _ := os.ReadFile(d.path("pids")) // neither file is there all the time
		for i, pid := range strings.Fields(string(pids)) {
			status, _ := os.ReadFile("/proc/" + pid + "/status")
			if match := highWater.FindSubmatch(status); match != nil {
				kib, _ := strconv.ParseInt(string(match[1]), 10, 64)
				d.peaks[i] = max(d.peaks[i], kib<<10)
			}
		}
	}
}
