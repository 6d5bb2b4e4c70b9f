package worker

import (
	"bytes"
	"context"
	"crypto/tls"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/server/common/dynamicconfig"
	"go.temporal.io/server/common/log"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/forewarn/forewarn/internal/blob"
)

func TestRunsAreKeptAcrossRestarts(t *testing.T) {
	state := filepath.Join(t.TempDir(), "ward #3 100% é")
	first := connect(t, Options{State: state})
	_, stop := work(t, first, 0)
	run := begin(t, first, sum, 100)
	check(t, run.Get(t.Context(), nil))
	address := recordedHost(t, state).Address
	stop()
	first.Close()

	second := connect(t, Options{State: state})
	var total int
	check(t, second.Client.GetWorkflow(t.Context(), run.GetID(), "").Get(t.Context(), &total))
	if total != 5050 || !second.Hosted || recordedHost(t, state).Address != address {
		t.Errorf("total %d, hosted %t, address %s after %s", total, second.Hosted, recordedHost(t, state).Address, address)
	}
	namespace, err := second.Client.WorkflowService().DescribeNamespace(t.Context(), &workflowservice.DescribeNamespaceRequest{Namespace: "default"})
	check(t, err)
	if kept := namespace.Config.WorkflowExecutionRetentionTtl.AsDuration(); kept != 720*time.Hour {
		t.Errorf("runs are kept for %s", kept)
	}
	if beside, _ := os.ReadDir(filepath.Dir(state)); len(beside) != 1 {
		t.Errorf("files were written beside the state folder: %v", beside)
	}
	for _, name := range []string{hostFile, certificateFile} {
		info, err := os.Stat(filepath.Join(state, serverFolder, name))
		if check(t, err); info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %s", name, info.Mode())
		}
	}
}

func TestVersionCheckIsOff(t *testing.T) {
	if dynamicconfig.EnableServerVersionCheck.Get(dynamicconfig.NewCollection(serverSettings, log.NewNoopLogger()))() {
		t.Error("the server would ask Temporal's site for its newest version")
	}
}

func TestPortsRefuseStrangers(t *testing.T) {
	keysOf := func(dir string) *tls.Config {
		files, err := blob.Open(t.Context(), dir, blob.Options{})
		check(t, err)
		keys, err := embedded{files: files}.ensureCertificate(t.Context())
		check(t, err)
		return keys
	}
	dir := t.TempDir()
	keys, database := keysOf(dir), sqliteConfig(filepath.Join(dir, databaseFile))
	check(t, prepareDatabase(database, dir, "default"))
	ports, err := freePorts("")
	check(t, err)
	logger := serverLogger{slog.New(slog.DiscardHandler), func(error) {}}
	stop, err := startServer(database, ports, keys, logger)
	check(t, err)
	defer stop()

	for _, port := range []int{ports.frontend, ports.history, ports.matching} {
		for name, identity := range map[string]credentials.TransportCredentials{
			"owner":               credentials.NewTLS(keys),
			"no TLS":              insecure.NewCredentials(),
			"no certificate":      credentials.NewTLS(&tls.Config{RootCAs: keys.RootCAs}),
			"another certificate": credentials.NewTLS(&tls.Config{RootCAs: keys.RootCAs, Certificates: keysOf(t.TempDir()).Certificates}),
		} {
			conn, err := grpc.NewClient(loopbackAddress(port), grpc.WithTransportCredentials(identity))
			check(t, err)
			_, err = grpc_health_v1.NewHealthClient(conn).Check(t.Context(), &grpc_health_v1.HealthCheckRequest{})
			if (err == nil) != (name == "owner") {
				t.Errorf("port %d, %s: %v", port, name, err)
			}
			check(t, conn.Close())
		}
	}
	if _, err := startServer(database, ports, keys, logger); !errors.Is(err, errPortTaken) {
		t.Errorf("a second server on the same ports: %v", err)
	}
}

func TestPassingHostIsWaitedFor(t *testing.T) {
	state := t.TempDir()
	first := connect(t, Options{State: state})
	if connect(t, Options{State: state, Attach: true}).Hosted {
		t.Error("Attach started a second server")
	}

	ctx, cancel := context.WithCancel(t.Context())
	if _, err := Connect(ctx, Options{State: state, Waiting: func(string) { cancel() }}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled wait gave %v", err)
	}

	waits := 0
	second := connect(t, Options{State: state, Waiting: func(string) {
		waits++
		time.AfterFunc(4*lockPoll, first.Close)
	}})
	if !second.Hosted || waits != 1 {
		t.Errorf("hosted %t after %d notices", second.Hosted, waits)
	}
}

func TestAttachedClientFollowsItsHostToAnotherPort(t *testing.T) {
	state := t.TempDir()
	first := startHost(t, state)
	first.expect(t, "ready")
	conn := connect(t, Options{State: state})
	if conn.Hosted {
		t.Fatal("a second server was started")
	}
	checkSum(t, conn)

	first.kill()
	squatter, err := net.Listen("tcp", recordedHost(t, state).Address)
	check(t, err)
	go func() {
		for taken, err := squatter.Accept(); err == nil; taken, err = squatter.Accept() {
			_ = taken.Close()
		}
	}()
	defer func() { check(t, squatter.Close()) }()
	startHost(t, state).expect(t, "ready")
	checkSum(t, conn)
}

func TestKillAtAnyMomentIsHarmless(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 6 {
		state := t.TempDir()
		// The first kill falls in the set-up, the second mostly in the work.
		for _, span := range []time.Duration{time.Duration(round+1) * 8 * time.Millisecond, 400 * time.Millisecond} {
			victim := startHost(t, state)
			time.Sleep(time.Duration(random.Int64N(int64(span))))
			victim.kill()
		}
		conn := connect(t, Options{State: state})
		_, stop := work(t, conn, 0)
		checkSum(t, conn)
		stop()
		conn.Close()
	}
}

// A limit on the size of files stands in for a full disk.
func TestFullDiskIsNamedAndSpoilsNothing(t *testing.T) {
	if _, err := exec.LookPath("prlimit"); err != nil {
		t.Skip("needs prlimit")
	}
	state := t.TempDir()
	startHost(t, state, "prlimit", "--fsize=100000").expect(t, "the disk is full")
	working := startHost(t, state, "prlimit", "--fsize=3000000")
	working.expect(t, "ready")
	working.expect(t, "the disk is full")
	conn := connect(t, Options{State: state, Namespace: "fresh"})
	work(t, conn, 0)
	checkSum(t, conn)
}

func TestForeignDatabaseIsRefused(t *testing.T) {
	state := t.TempDir()
	connect(t, Options{State: state}).Close()
	db, err := sql.Open("sqlite", filepath.Join(state, serverFolder, databaseFile)+"?_pragma=busy_timeout(10000)")
	check(t, err)
	_, err = db.Exec("UPDATE schema_version SET curr_version = '9.9'")
	check(t, errors.Join(err, db.Close()))
	_, err = Connect(t.Context(), Options{State: state})
	checkError(t, err, true, "schema 9.9")

	state = t.TempDir()
	check(t, os.Mkdir(filepath.Join(state, serverFolder), 0o700))
	check(t, os.WriteFile(filepath.Join(state, serverFolder, databaseFile), bytes.Repeat([]byte("text"), 2000), 0o600))
	_, err = Connect(t.Context(), Options{State: state})
	checkError(t, err, false, "is damaged")
}

func TestChildrenEndWithTheirParent(t *testing.T) {
	const children = 25 // past the number at which the server would leave it to its worker service
	conn := connect(t, Options{State: t.TempDir()})
	work(t, conn, 0)
	check(t, begin(t, conn, parent, children).Get(t.Context(), nil))
	for i := range children {
		eventually(t, "a child was terminated", func() bool {
			child, err := conn.Client.DescribeWorkflowExecution(t.Context(), fmt.Sprint("child", i), "")
			return err == nil && child.WorkflowExecutionInfo.Status == enums.WORKFLOW_EXECUTION_STATUS_TERMINATED
		})
	}
}

func TestSchedulesFireAndAreListed(t *testing.T) {
	conn := connect(t, Options{State: t.TempDir(), Serve: true})
	f, _ := work(t, conn, 0)
	schedules := conn.Client.ScheduleClient()
	schedule, err := schedules.Create(t.Context(), client.ScheduleOptions{
		ID: "often", Spec: client.ScheduleSpec{Intervals: []client.ScheduleIntervalSpec{{Every: time.Second}}},
		Action: &client.ScheduleWorkflowAction{Workflow: hold, Args: []any{time.Duration(0)}, TaskQueue: testQueue},
	})
	check(t, err)
	eventually(t, "the schedule fired twice", func() bool { return f.waiting.Load() >= 2 })
	_, err = schedule.Describe(t.Context())
	check(t, err)
	listed, err := schedules.List(t.Context(), client.ScheduleListOptions{})
	check(t, err)
	if !listed.HasNext() {
		t.Error("the schedule is not listed")
	}
	check(t, schedule.Delete(t.Context()))
}

func TestWebUIIsReadOnlyAndOnLoopback(t *testing.T) {
	_, err := Connect(t.Context(), Options{State: t.TempDir(), UIAddress: "0.0.0.0:8233"})
	checkError(t, err, true, "loopback")

	address := unusedAddress(t)
	conn := connect(t, Options{State: t.TempDir(), UIAddress: address})
	run := begin(t, conn, hold, time.Hour)
	page := "http://" + address + "/api/v1/namespaces/default/workflows/" + run.GetID()
	eventually(t, "the UI showed the run", func() bool {
		status, body := fetch(t, http.MethodGet, page)
		return status == http.StatusOK && strings.Contains(body, run.GetRunID())
	})
	if status, body := fetch(t, http.MethodPost, page+"/terminate"); status < 400 {
		t.Errorf("terminating gave %d %s", status, body)
	}
}

func fetch(t *testing.T, method, url string) (status int, body string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, nil)
	check(t, err)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	data, err := io.ReadAll(response.Body)
	check(t, errors.Join(err, response.Body.Close()))
	return response.StatusCode, string(data)
}

func BenchmarkStartAndStop(b *testing.B) {
	kept := b.TempDir()
	for name, state := range map[string]func() string{"new": b.TempDir, "kept": func() string { return kept }} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				conn := connect(b, Options{State: state()})
				_, stop := work(b, conn, 0)
				checkSum(b, conn)
				stop()
				conn.Close()
			}
		})
	}
}
