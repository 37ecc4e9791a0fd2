package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
)

// A writer is a running freshet, which is watched through its metrics.
type writer struct {
	cmd     *exec.Cmd
	address string
}

func startWriter(ctx context.Context, args ...string) (*writer, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	w := &writer{address: free.Addr().String()}
	free.Close()
	w.cmd = exec.CommandContext(ctx, *freshetPath, slices.Concat([]string{"run", "--http", w.address}, strings.Fields(*freshetFlags), args)...)
	return w, w.cmd.Start()
}

// metrics returns the greatest value of each metric.
func (w *writer) metrics() (map[string]float64, error) {
	response, err := http.Get("http://" + w.address + "/metrics")
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	values := map[string]float64{}
	for line := range strings.Lines(string(text)) {
		fields := strings.Fields(line)
		if value, err := strconv.ParseFloat(fields[len(fields)-1], 64); err == nil && fields[0] != "#" {
			name, _, _ := strings.Cut(fields[0], "{")
			values[name] = max(values[name], value)
		}
	}
	return values, err
}

// cpu returns the seconds that it has used, and unlike metrics costs it none.
func (w *writer) cpu() (float64, error) {
	const userTicks, ticksPerSecond = 13, 100
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", w.cmd.Process.Pid))
	if err != nil {
		return 0, err
	}
	var user, system float64
	_, err = fmt.Sscan(strings.Join(strings.Fields(string(stat))[userTicks:], " "), &user, &system)
	return (user + system) / ticksPerSecond, err
}

// stop ends it, and returns its peak memory.
func (w *writer) stop() (int64, error) {
	_ = w.cmd.Process.Signal(os.Interrupt)
	if err := w.cmd.Wait(); err != nil {
		return 0, err
	}
	return peakOf(w.cmd), nil
}
