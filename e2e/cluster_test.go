package e2e

import (
	"crypto/rand"
	"slices"
	"strings"
	"testing"

	"github.com/forewarn/forewarn/internal/blob/blobtest"
)

// onCluster is twoHospitals with its data in a real S3 server, and the flags for a store there and a real Temporal.
func onCluster(t *testing.T, changes ...settings) (d *desk, flags []string) {
	address, server := needEnv(t, "FOREWARN_TEST_TEMPORAL"), blobtest.Real(t)
	d = twoHospitals(t).with(server.Env()...)
	d.study(append(changes, sitesIn(d.upload(server, "north", "south")))...)
	return d, []string{"--temporal", address, "--store", server.Bucket(t)}
}

func TestClusterNeedsNoWorker(t *testing.T) {
	t.Parallel()
	d, flags := onCluster(t)
	d.run(flags...).equals(unbroken(t))
	equal(t, "an embedded server's presence", d.exists(serverFolder), false)
}

func TestClusterSharesWorkAndOutlivesAWorker(t *testing.T) {
	t.Parallel()
	d, flags := onCluster(t, quickRecovery, settings{"shard_size": "30"})
	first := d.startWorker(append(flags, "--concurrency", "2")...)
	d.startWorker(append(flags, "--concurrency", "2")...)
	id, temporal := d.detach(flags...), d.dialAt(flags[1], nil)
	d.await("both workers to parse", func() bool {
		workers := map[string]bool{}
		for _, event := range d.family(temporal, id, "")[0] {
			if completed := event.GetActivityTaskCompletedEventAttributes(); completed != nil {
				workers[completed.GetIdentity()] = true
			}
		}
		return len(workers) == 2
	})
	first.kill()
	must(t, temporal.GetWorkflow(t.Context(), id, "").Get(t.Context(), nil))
	d.output("out").equals(unbroken(t))
	d.awaitStatus("done", append(flags, id)...)
	holdsNoPatientData(t, "the cluster's history", opened(t, d.family(temporal, id, "")))
}

func TestScheduleOnACluster(t *testing.T) {
	t.Parallel()
	cluster, name := []string{"--temporal", needEnv(t, "FOREWARN_TEST_TEMPORAL")}, "test-"+strings.ToLower(rand.Text())
	d := oneWard(t, stays(north, 0, 200), settings{"monitor": "{settle: 0s}", "gates": "[{figure: value_drift, variable: Temp, at_most: 1}]"})
	schedule := func(arguments ...string) *process {
		return d.start(slices.Concat([]string{"schedule"}, arguments, cluster)...)
	}
	d.startWorker(cluster...)
	schedule("create", "study.yaml", "--name", name, "--every", "24h", "--paused", "--out", "watch").expect(done)
	defer func() { schedule("delete", name).expect(done) }()

	schedule("trigger", name).expect(done)
	d.mentions(schedule("trigger", name).expect(done).stdout.String(), "nothing is new")
	d.deliver("ward", withBrokenThermometer(stays(north, 200, 30)))
	schedule("trigger", name).expect(gateFailed)
	equal(t, "the runs kept", len(d.keptRuns()), 2)
}
