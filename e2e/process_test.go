package e2e

import (
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

// The documented exit statuses.
const (
	done       = 0
	failed     = 1
	wrongInput = 2
	gateFailed = 3
)

// A process is a command that a test started. It does not outlive the test.
type process struct {
	desk           *desk
	command        *exec.Cmd
	stdout, stderr transcript
	ended          chan struct{}
}

// A transcript can be read while it is written.
type transcript struct {
	mutex sync.Mutex
	text  strings.Builder
}

func (t *transcript) Write(data []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.text.Write(data)
}

func (t *transcript) String() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.text.String()
}

// childAttributes, where the system has them, end the children of a test program that crashes.
var childAttributes *syscall.SysProcAttr

func (d *desk) start(arguments ...string) *process {
	d.Helper()
	p := &process{desk: d, command: exec.Command(d.program, arguments...), ended: make(chan struct{})}
	p.command.Dir, p.command.Env, p.command.SysProcAttr = d.dir, d.env, childAttributes
	p.command.Stdout, p.command.Stderr = &p.stdout, &p.stderr
	must(d, p.command.Start())
	go func() {
		_ = p.command.Wait() // expect judges the status
		close(p.ended)
	}()
	d.Cleanup(func() {
		if p.kill() && d.Failed() {
			log := p.stderr.String()
			d.Logf("%v was still running. Its log ends:\n%s", arguments, log[max(0, len(log)-2000):])
		}
	})
	return p
}

// succeed runs forewarn and returns its stdout.
func (d *desk) succeed(arguments ...string) string {
	d.Helper()
	return d.start(arguments...).expect(done).stdout.String()
}

// refuse runs forewarn on wrong input and returns its message.
func (d *desk) refuse(arguments ...string) string {
	d.Helper()
	return d.start(arguments...).expect(wrongInput).message()
}

// runArguments runs study.yaml into the folder out.
func runArguments(flags ...string) []string {
	return append([]string{"run", "study.yaml", "--out", "out"}, flags...)
}

// run runs study.yaml and returns its output.
func (d *desk) run(flags ...string) output {
	d.Helper()
	d.succeed(runArguments(flags...)...)
	return d.output("out")
}

// refuseRun also checks that nothing was written.
func (d *desk) refuseRun(flags ...string) string {
	d.Helper()
	message := d.refuse(runArguments(flags...)...)
	if d.exists("out") {
		d.Errorf("a refused run wrote %v", d.list("out"))
	}
	return message
}

func (p *process) String() string {
	return strings.Join(p.command.Args[1:], " ") + "\n" + p.stdout.String() + p.stderr.String()
}

func (p *process) running() bool {
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

// expect waits for the process to end with the given status.
func (p *process) expect(status int) *process {
	p.desk.Helper()
	select {
	case <-p.ended:
	case <-time.After(patience):
		p.desk.Fatalf("gave up waiting for: %s", p)
	}
	if state := p.command.ProcessState; state.ExitCode() != status {
		p.desk.Fatalf("%s, want %d: %s", state, status, p)
	}
	return p
}

// message is the one error that the process printed.
func (p *process) message() string {
	p.desk.Helper()
	parts := strings.Split("\n"+p.stderr.String(), "\nforewarn: ")
	if len(parts) != 2 {
		p.desk.Fatalf("want one error message: %s", p)
	}
	return strings.TrimSpace(parts[1])
}

// await polls for something that the process is to bring about before it ends.
func (p *process) await(what string, holds func() bool) {
	p.desk.Helper()
	p.desk.await(what, func() bool {
		wasRunning := p.running()
		if holds() {
			return true
		} else if !wasRunning {
			p.desk.Fatalf("waiting for %s, but this ended: %s", what, p)
		}
		return false
	})
}

func (p *process) awaitNote(text string) {
	p.desk.Helper()
	p.await("the note "+text, func() bool { return strings.Contains(p.stderr.String(), text) })
}

func (p *process) signal(signal os.Signal) *process {
	p.desk.Helper()
	must(p.desk, p.command.Process.Signal(signal))
	return p
}

// kill sends SIGKILL, and reports whether that is what ended the process.
func (p *process) kill() bool {
	err := p.command.Process.Kill()
	<-p.ended
	return err == nil && !p.command.ProcessState.Exited()
}
