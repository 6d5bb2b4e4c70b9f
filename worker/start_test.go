package worker

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"go.temporal.io/sdk/client"
)

func TestStopLetsActivitiesFinish(t *testing.T) {
	conn := connect(t, Options{State: t.TempDir()})
	first, stop := work(t, conn, time.Minute)
	run := begin(t, conn, hold, 300*time.Millisecond)
	eventually(t, "the activity began", func() bool { return first.waiting.Load() == 1 })
	stop()
	second, _ := work(t, conn, 0)
	check(t, run.Get(t.Context(), nil))
	if first.cancelled.Load() != 0 || second.waiting.Load() != 0 {
		t.Error("the activity was cut short")
	}
}

func TestStopHandsOnWhatTakesTooLong(t *testing.T) {
	conn := connect(t, Options{State: t.TempDir()})
	first, stop := work(t, conn, 50*time.Millisecond)
	run := begin(t, conn, hold, time.Hour)
	eventually(t, "the activity began", func() bool { return first.waiting.Load() == 1 })
	stop()
	second, _ := work(t, conn, 0)
	eventually(t, "the next worker took over", func() bool { return first.cancelled.Load() == 1 && second.waiting.Load() == 1 })
	check(t, conn.Client.CancelWorkflow(t.Context(), run.GetID(), ""))
	eventually(t, "cancellation reached the activity", func() bool { return second.cancelled.Load() == 1 })
}

func TestActivityOutlivesARestartOfTheServer(t *testing.T) {
	const queue = "attached"
	state, f := t.TempDir(), new(fixture)
	first := startHost(t, state)
	first.expect(t, "ready")
	conn := connect(t, Options{State: state})
	stop, err := Start(conn, Config{TaskQueue: queue, Register: f.register})
	check(t, err)
	defer stop()
	run, err := conn.Client.ExecuteWorkflow(t.Context(), client.StartWorkflowOptions{TaskQueue: queue}, hold, time.Hour)
	check(t, err)
	eventually(t, "the activity began", func() bool { return f.waiting.Load() == 1 })

	first.kill()
	time.Sleep(2 * time.Second) // longer than the SDK gives a heartbeat
	startHost(t, state).expect(t, "ready")
	if f.cancelled.Load() != 0 {
		t.Fatal("the outage cancelled the activity")
	}
	check(t, conn.Client.TerminateWorkflow(t.Context(), run.GetID(), "", ""))
	eventually(t, "the activity learned that its run had ended", func() bool { return f.cancelled.Load() == 1 })
}

func TestEndpoints(t *testing.T) {
	endpoints, err := Listen(loopbackAddress(0))
	check(t, err)
	defer endpoints.Close()
	expect := func(path string, status int, text string) {
		t.Helper()
		if got, body := fetch(t, http.MethodGet, "http://"+endpoints.Address+path); got != status || !strings.Contains(body, text) {
			t.Errorf("%s gave %d, want %d with %q:\n%s", path, got, status, text, body)
		}
	}
	expect("/healthz", http.StatusOK, "")
	expect("/readyz", http.StatusServiceUnavailable, "starting")

	conn := connect(t, Options{State: t.TempDir(), Metrics: endpoints.Metrics})
	_, stop := work(t, conn, 0)
	endpoints.SetReady(conn)
	checkSum(t, conn)
	expect("/readyz", http.StatusOK, "")
	expect("/metrics", http.StatusOK, `temporal_activity_execution_latency_seconds_count{activity_type="echo"`)
	expect("/metrics", http.StatusOK, "temporal_worker_task_slots_available")
	stop()
	conn.Close()
	expect("/readyz", http.StatusServiceUnavailable, "does not answer")
}

func BenchmarkActivities(b *testing.B) {
	conn := connect(b, Options{State: b.TempDir()})
	work(b, conn, 0)
	for name, flow := range map[string]any{"100 at once": sum, "100 in turn": chain} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				check(b, begin(b, conn, flow, 100).Get(b.Context(), nil))
			}
		})
	}
}
