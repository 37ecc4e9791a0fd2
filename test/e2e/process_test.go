package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"freshet/test/servers"
)

// writerZone is far from UTC, as no value may depend on the local zone.
const writerZone = "Asia/Tokyo"

// A process is one run of the binary.
type process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr output
	exited         chan struct{}
}

// output can be read while it is being written.
type output struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (o *output) Write(b []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.Write(b)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.String()
}

// command prepares a process, which is killed when the test ends.
func command(t testing.TB, args ...string) *process {
	t.Helper()
	p := &process{t: t, cmd: exec.Command(binary(t), args...), exited: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr = &p.stdout, &p.stderr
	p.cmd.SysProcAttr = diesWithTests()
	p.cmd.Env = append(os.Environ(), "TZ="+writerZone)
	return p
}

func (p *process) start() *process {
	p.t.Helper()
	started := make(chan error)
	go func() {
		// The child dies with the thread that started it, so no other goroutine may end that thread.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.exited)
		started <- p.cmd.Start()
		_ = p.cmd.Wait() // the tests ask for the exit code
	}()
	check(p.t, <-started)
	p.t.Cleanup(func() {
		p.kill()
		p.audit()
	})
	return p
}

// audit checks what holds for every process of every test.
func (p *process) audit() {
	said := p.stdout.String() + p.stderr.String()
	if strings.Contains(said, servers.Password) {
		p.t.Errorf("the password was printed by %s", p)
	}
	if strings.Contains(p.stderr.String(), "\ngoroutine ") {
		p.t.Errorf("a crash in %s", p)
	}
}

// freshet runs the binary to its end.
func freshet(t testing.TB, args ...string) *process {
	t.Helper()
	p := command(t, args...).start()
	p.wait()
	return p
}

// String gives the command line and the end of the log.
func (p *process) String() string {
	log := p.stderr.String()
	if crash := strings.Index(log, "\ngoroutine "); crash >= 0 {
		log = log[:min(len(log), crash+2000)]
	}
	return fmt.Sprintf("freshet %s\n%s", strings.Join(p.cmd.Args[1:], " "), log[max(0, len(log)-4000):])
}

func (p *process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// wait returns the exit code.
func (p *process) wait() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(2 * patience):
		p.t.Fatalf("no end to %s", p)
	}
	return p.cmd.ProcessState.ExitCode()
}

// exits waits for the process to end with the given code, and returns what it printed.
func (p *process) exits(want int) string {
	p.t.Helper()
	if got := p.wait(); got != want {
		p.t.Fatalf("exit code %d, want %d, from %s%.2000s", got, want, p, p.stdout.String())
	}
	return p.stdout.String()
}

// says waits for the process to end with a code, and checks that its errors have each of the texts.
func (p *process) says(code int, texts ...string) {
	p.t.Helper()
	p.exits(code)
	for _, text := range texts {
		if !p.logged(text) {
			p.t.Fatalf("want %q from %s", text, p)
		}
	}
}

func (p *process) signal(s syscall.Signal) {
	p.t.Helper()
	if err := p.cmd.Process.Signal(s); err != nil {
		p.t.Fatalf("%v: %s", err, p)
	}
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have ended already
	<-p.exited
}

// stop ends a writer in good order.
func (p *process) stop() {
	p.t.Helper()
	p.signal(syscall.SIGTERM)
	p.exits(0)
}

func (p *process) logged(text string) bool { return strings.Contains(p.stderr.String(), text) }

func (p *process) awaitLog(text string) {
	p.t.Helper()
	p.await(func() error {
		if !p.logged(text) {
			return fmt.Errorf("%q was not logged", text)
		}
		return nil
	})
}

// await waits for something that only this process can bring about.
func (p *process) await(condition func() error) {
	p.t.Helper()
	p.awaitWithin(patience, condition)
}

func (p *process) awaitWithin(limit time.Duration, condition func() error) {
	p.t.Helper()
	within(p.t, limit, func() error {
		alive := p.running()
		err := condition()
		if err != nil && !alive {
			return hopeless{fmt.Errorf("%w\nand the process has ended with %s", err, p.cmd.ProcessState)}
		}
		return err
	})
}

// runTool runs a program other than Freshet.
func runTool(t *testing.T, program string, args ...string) {
	t.Helper()
	if out, err := exec.Command(program, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", program, err, out)
	}
}
