package main

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"freshet/test/servers"
)

//go:embed scripts/*.py scripts/*.java
var scripts embed.FS

// A result is what one tool took for one piece of work. The server's share is not in cpu or peak.
type result struct {
	tool      string
	wall, cpu time.Duration
	peak      int64 // resident bytes
	size      int64 // bytes of Parquet, if it wrote any
	printed   string
	err       error
}

// measure runs a command to its end. Linux counts a child's peak memory from
// its parent's, so this process has to stay small: 15 to 30 MiB is the floor.
func measure(cmd *exec.Cmd) (result, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	start := time.Now()
	if err := cmd.Run(); err != nil {
		log := stderr.Bytes()
		return result{}, fmt.Errorf("%s: %w\n%s", filepath.Base(cmd.Path), err, log[max(0, len(log)-4096):])
	}
	return result{
		wall:    time.Since(start),
		cpu:     cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(),
		peak:    peakOf(cmd),
		printed: strings.TrimSpace(stdout.String()),
	}, nil
}

func peakOf(ended *exec.Cmd) int64 {
	return ended.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10
}

// python measures one of the scripts, in an environment that install.sh knows.
func (t *trial) python(ctx context.Context, environment, script string, args ...string) (result, error) {
	home, err := servers.Install(environment)
	if err != nil {
		return result{}, err
	}
	cmd := exec.CommandContext(ctx, filepath.Join(home, "bin", "python"), append([]string{t.path("scripts", script)}, args...)...)
	cmd.Dir = t.dir // where DuckDB spills
	return measure(cmd)
}

func parquetSize(dir string) (size int64, err error) {
	// The separator makes the walk follow dir if it is a link.
	err = filepath.Walk(dir+"/", func(path string, info fs.FileInfo, err error) error {
		if err == nil && filepath.Ext(path) == ".parquet" {
			size += info.Size()
		}
		return err
	})
	return size, err
}
