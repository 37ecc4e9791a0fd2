package servers

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"
)

// The limits are generous because test packages run side by side on few cores.
const (
	startTimeout = 3 * time.Minute
	stopTimeout  = 30 * time.Second
)

// A process is a running server whose output goes to a log file.
type process struct {
	cmd    *exec.Cmd
	log    string
	crash  syscall.Signal // ends it at once
	exited chan struct{}
}

// spawn starts cmd, which gets the crash signal if this process dies first.
func spawn(cmd *exec.Cmd, log string, crash syscall.Signal) (*process, error) {
	out, err := os.OpenFile(log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	defer out.Close()
	cmd.Stdout, cmd.Stderr = out, out
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	dieWithParent(cmd.SysProcAttr, crash)

	p := &process{cmd: cmd, log: log, crash: crash, exited: make(chan struct{})}
	started := make(chan error)
	go func() {
		// To the kernel the parent is this thread, so it has to outlive the child.
		runtime.LockOSThread()
		defer close(p.exited)
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait()
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

func (p *process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// stop asks the process to end, and insists if it takes too long.
func (p *process) stop(signal syscall.Signal) {
	for _, s := range []syscall.Signal{signal, p.crash, syscall.SIGKILL} {
		_ = p.cmd.Process.Signal(s)
		select {
		case <-p.exited:
			return
		case <-time.After(stopTimeout):
		}
	}
}

func (p *process) kill() { p.stop(p.crash) }

func (p *process) logTail() string {
	log, _ := os.ReadFile(p.log)
	return string(log[max(0, len(log)-4096):])
}

// logged is for await: it succeeds once the log has a text so many times.
func (p *process) logged(text string, times int) func(context.Context) error {
	return func(context.Context) error {
		if log, _ := os.ReadFile(p.log); bytes.Count(log, []byte(text)) < times {
			return fmt.Errorf("it has yet to log %q", text)
		}
		return nil
	}
}

// await polls until ready succeeds, and gives up as soon as a process dies.
func await(ready func(context.Context) error, procs ...*process) error {
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	for {
		err := ready(ctx)
		if err == nil {
			return nil
		}
		for _, p := range procs {
			if !p.running() {
				return fmt.Errorf("%s ended (%s):\n%s", p.cmd.Path, p.cmd.ProcessState, p.logTail())
			}
		}
		if ctx.Err() != nil {
			return fmt.Errorf("not ready after %s: %w\n%s", startTimeout, err, procs[0].logTail())
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// run runs cmd to its end, and reports a failure with its output.
func run(cmd *exec.Cmd) error {
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd.Path, err, out)
	}
	return nil
}

// Servers' ports lie below the kernel's ephemeral range, where no outgoing connection can take them.
const firstPort, portCount = 20000, 6000

// freePort returns a port that no test of any package gets until this process
// ends, even while its server starts or restarts. A twin port is held to say so.
func freePort() (int, error) {
	for range 100 {
		port := firstPort + rand.IntN(portCount)
		twin, err := net.ListenPacket("udp", loopback(port+portCount))
		if err != nil {
			continue
		}
		twins.Store(twin, nil)
		if l, err := net.Listen("tcp", loopback(port)); err == nil {
			return port, l.Close()
		}
	}
	return 0, errors.New("no free port on loopback")
}

// twins keeps the garbage collector from closing them.
var twins sync.Map

// ClosedAddress returns a host and port on loopback where nothing listens, or will.
func ClosedAddress(t testing.TB) string {
	t.Helper()
	port, err := freePort()
	if err != nil {
		t.Fatal(err)
	}
	return loopback(port)
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }
