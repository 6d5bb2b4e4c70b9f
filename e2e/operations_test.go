package e2e

import (
	"encoding/json"
	"strings"
	"syscall"
	"testing"
	"time"
)

// detach starts study.yaml and returns the run's id.
func (d *desk) detach(flags ...string) string {
	d.Helper()
	return strings.TrimSpace(d.succeed(runArguments(append(flags, "--detach")...)...))
}

func TestDetachedRunWaitsForAWorker(t *testing.T) {
	t.Parallel()
	d := twoHospitals(t)
	d.mentions(d.succeed("status"), "No runs")
	id := d.detach()
	d.mentions(d.succeed("status", id), "waiting for a worker")
	d.startWorker()
	d.awaitStatus("done", id)
	d.output("out").equals(unbroken(t))
	d.mentions(d.refuse("cancel", id), "ended")
	d.mentions(d.refuse("status", "run-unknown"), "no run")
}

func TestCancelledRunKeepsItsWork(t *testing.T) {
	t.Parallel()
	d, hold := heldHospitals(t)
	d.startWorker()
	run := d.start(runArguments()...)
	run.awaitHold(hold)
	id := firstRun(d.awaitStatus("running; parse"))
	d.succeed("cancel", id)
	d.mentions(run.expect(failed).message(), "cancelled")
	d.awaitStatus("cancelled", id)
	equal(t, "the output's presence", d.exists("out"), false)

	hold.release()
	out := d.run()
	out.equals(unbroken(t))
	if out.stages()["parse"].Reused == 0 {
		t.Error("no shard of the cancelled run was reused")
	}
}

func TestPruneIsSafeBesideARunningJob(t *testing.T) {
	t.Parallel()
	d, hold := heldHospitals(t)
	d.write("earlier.yaml", "sites: [{data: north, limit: 50}]\nsystems: [sirs]\nresamples: 0\n")
	d.succeed("run", "earlier.yaml")
	d.write(defaultStore+"/notes.txt", "not forewarn's")
	d.backdate(defaultStore, 30*24*time.Hour)
	stale := d.artifacts("hours")[0]

	d.startWorker()
	run := d.start(runArguments()...)
	run.await("the study to be held", hold.reached.Load)
	d.awaitStatus("running")
	inUse := d.artifacts("plans")
	d.mentions(d.succeed("prune", "--dry-run"), "Would remove")
	equal(t, "the old table's presence after a dry run", d.exists(stale), true)
	d.succeed("prune", "--unused-for", "0")
	equal(t, "the old table's presence", d.exists(stale), false)
	equal(t, "the plans left", len(d.artifacts("plans")), len(inUse)-1)

	hold.release()
	run.expect(done)
	out := d.output("out")
	out.equals(unbroken(t))
	equal(t, "the shards parsed", out.stages()["parse"].Computed, 6)

	d.awaitStatus("No runs", "--ended", "0")
	d.succeed("prune", "--unused-for", "0")
	equal(t, "the tables left", len(d.artifacts("hours")), 0)
	equal(t, "a stranger's file", d.read(defaultStore+"/notes.txt"), "not forewarn's")
	d.run().equals(out)
}

func TestAWorkerRefusesAGuardThatWouldDoNothing(t *testing.T) {
	t.Parallel()
	d := oneWard(t, stays(north, 0, 1))
	d.mentions(d.refuse("worker", "--allow", "."), "--task-queue")
	d.mentions(d.refuse("worker", "--min-cohort", "100"), "--allow")
}

func TestWorkerReportsOnItselfAndStopsGracefully(t *testing.T) {
	t.Parallel()
	d := oneWard(t, stays(north, 0, 40))
	worker := d.startWorker("--listen", "127.0.0.1:0", "--log-format", "json", "--memory-limit", "256MiB")
	d.run()
	var logged struct {
		Address     string
		Concurrency int
	}
	for line := range strings.Lines(worker.stderr.String()) {
		must(t, json.Unmarshal([]byte(line), &logged))
	}
	equal(t, "the concurrency under a memory limit", logged.Concurrency, 1)
	for path, want := range map[string]string{"/healthz": "", "/readyz": "", "/metrics": "temporal_activity"} {
		d.mentions(d.fetch("http://"+logged.Address+path), want)
	}
	worker.signal(syscall.SIGTERM).expect(done)
}
