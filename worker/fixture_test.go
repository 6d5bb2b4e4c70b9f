package worker

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	sdkworker "go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/forewarn/forewarn/internal/fault"
)

const testQueue = "test"

// TestMain turns the test binary into a host that tests can kill, if hostState is set.
func TestMain(m *testing.M) {
	state := os.Getenv(hostState)
	if state == "" {
		os.Exit(m.Run())
	}
	fmt.Println("starting")
	if err := hostForever(state); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

const hostState = "FOREWARN_TEST_HOST_STATE"

func hostForever(state string) error {
	conn, err := Connect(context.Background(), Options{State: state, Serve: true})
	if err != nil {
		return err
	}
	if _, err := Start(conn, Config{TaskQueue: testQueue, Register: new(fixture).register}); err != nil {
		return err
	}
	fmt.Println("ready")
	ctx, cancel := conn.Watch(context.Background())
	defer cancel()
	for {
		if _, err := runSum(ctx, conn, 20); err != nil {
			return cmp.Or(conn.Err(), err)
		}
	}
}

// hostProcess is another process that hosts the server and keeps it busy.
type hostProcess struct {
	command *exec.Cmd
	lines   *bufio.Scanner
}

func startHost(t *testing.T, state string, wrapper ...string) *hostProcess {
	t.Helper()
	arguments := append(slices.Clone(wrapper), os.Args[0])
	command := exec.Command(arguments[0], arguments[1:]...)
	command.Env = append(os.Environ(), hostState+"="+state)
	output, err := command.StdoutPipe()
	check(t, err)
	check(t, command.Start())
	h := &hostProcess{command, bufio.NewScanner(output)}
	t.Cleanup(h.kill)
	h.expect(t, "starting")
	return h
}

func (h *hostProcess) expect(t *testing.T, text string) {
	t.Helper()
	if h.lines.Scan(); !strings.Contains(h.lines.Text(), text) {
		t.Fatalf("the host said %q, want %q", h.lines.Text(), text)
	}
}

func (h *hostProcess) kill() {
	_ = h.command.Process.Kill()
	_ = h.command.Wait()
}

// fixture has small workflows, and counts the activities that wait.
type fixture struct{ waiting, cancelled atomic.Int32 }

func (f *fixture) register(r sdkworker.Registry) {
	r.RegisterWorkflow(sum)
	r.RegisterWorkflow(chain)
	r.RegisterWorkflow(parent)
	r.RegisterWorkflow(hold)
	r.RegisterActivity(echo)
	r.RegisterActivityWithOptions(f.wait, activity.RegisterOptions{Name: "wait"})
}

func echo(_ context.Context, n int) (int, error) { return n, nil }

func (f *fixture) wait(ctx context.Context, length time.Duration) error {
	f.waiting.Add(1)
	for start := time.Now(); time.Since(start) < length; time.Sleep(10 * time.Millisecond) {
		if activity.RecordHeartbeat(ctx); ctx.Err() != nil {
			f.cancelled.Add(1)
			return ctx.Err()
		}
	}
	return nil
}

func withOptions(ctx workflow.Context) workflow.Context {
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{StartToCloseTimeout: time.Hour, HeartbeatTimeout: time.Minute})
}

// sum adds 1 … n, an activity for each.
func sum(ctx workflow.Context, n int) (total int, err error) {
	futures := make([]workflow.Future, n)
	for i := range futures {
		futures[i] = workflow.ExecuteActivity(withOptions(ctx), echo, i+1)
	}
	for _, future := range futures {
		var term int
		if err := future.Get(ctx, &term); err != nil {
			return 0, err
		}
		total += term
	}
	return total, nil
}

// chain runs n activities one after another.
func chain(ctx workflow.Context, n int) (err error) {
	for i := 0; i < n && err == nil; i++ {
		_, err = sum(ctx, 1)
	}
	return err
}

func hold(ctx workflow.Context, length time.Duration) error {
	return workflow.ExecuteActivity(withOptions(ctx), "wait", length).Get(ctx, nil)
}

// parent starts children and ends without waiting for them.
func parent(ctx workflow.Context, children int) error {
	for i := range children {
		options := workflow.ChildWorkflowOptions{WorkflowID: fmt.Sprint("child", i), TaskQueue: "unattended"}
		if err := workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, options), hold, time.Hour).GetChildWorkflowExecution().Get(ctx, nil); err != nil {
			return err
		}
	}
	return nil
}

func runSum(ctx context.Context, conn *Connection, n int) (total int, err error) {
	run, err := conn.Client.ExecuteWorkflow(ctx, client.StartWorkflowOptions{TaskQueue: testQueue}, sum, n)
	if err == nil {
		err = run.Get(ctx, &total)
	}
	return total, err
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func checkError(t *testing.T, err error, input bool, text string) {
	t.Helper()
	if err == nil || fault.IsInput(err) != input || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want an error with %q (the user's: %t)", err, text, input)
	}
}

func checkSum(t testing.TB, conn *Connection) {
	t.Helper()
	if total, err := runSum(t.Context(), conn, 4); total != 10 || err != nil {
		t.Fatalf("sum = %d, %v; want 10", total, err)
	}
}

func connect(t testing.TB, options Options) *Connection {
	t.Helper()
	conn, err := Connect(t.Context(), options)
	check(t, err)
	t.Cleanup(conn.Close)
	return conn
}

func work(t testing.TB, conn *Connection, stopTimeout time.Duration) (f *fixture, stop func()) {
	t.Helper()
	f = new(fixture)
	stop, err := Start(conn, Config{TaskQueue: testQueue, StopTimeout: stopTimeout, Register: f.register})
	check(t, err)
	t.Cleanup(stop)
	return f, stop
}

func begin(t testing.TB, conn *Connection, flow, argument any) client.WorkflowRun {
	t.Helper()
	run, err := conn.Client.ExecuteWorkflow(t.Context(), client.StartWorkflowOptions{TaskQueue: testQueue}, flow, argument)
	check(t, err)
	return run
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it never happened that", what)
		}
	}
}

func unusedAddress(t *testing.T) string {
	t.Helper()
	ports, err := freePorts("")
	check(t, err)
	return loopbackAddress(ports.frontend)
}

func recordedHost(t *testing.T, state string) (found host) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(state, serverFolder, hostFile))
	check(t, err)
	check(t, json.Unmarshal(data, &found))
	return found
}
