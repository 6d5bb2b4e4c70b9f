package main

import (
	"bytes"
	"compress/gzip"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/sdk/client"
	sdkworker "go.temporal.io/sdk/worker"

	"github.com/forewarn/forewarn/activities"
	"github.com/forewarn/forewarn/internal/simulate"
	"github.com/forewarn/forewarn/internal/studyfile"
	"github.com/forewarn/forewarn/worker"
	"github.com/forewarn/forewarn/workflows"
)

var record = flag.String("record", "", "save the histories for the replay test, under this `prefix`")

// TestHistories runs a study to each of its ends on a real server, and replays it. At a release,
// `go test ./cmd/forewarn -run Histories -record VERSION` keeps the histories for later code to replay.
func TestHistories(t *testing.T) {
	testdata, err := filepath.Abs("../../workflows/testdata")
	require.NoError(t, err)
	t.Chdir(t.TempDir())
	require.NoError(t, simulate.WriteFolder("stays", simulate.Cohort(simulate.Hospitals[0], 1, 0, 150)))
	flags := connectFlags{State: "state"}
	s, err := flags.connect(t.Context())
	require.NoError(t, err)
	defer s.Close()
	stop, err := worker.Serve(s.Connection, worker.Config{TaskQueue: s.queue}, s.store, activities.SitePolicy{})
	require.NoError(t, err)
	defer stop()

	for id, c := range map[string]struct {
		data, queue string
		end         enums.EventType
	}{
		"success":      {"stays", "", enums.EVENT_TYPE_WORKFLOW_EXECUTION_COMPLETED},
		"failure":      {"absent", "", enums.EVENT_TYPE_WORKFLOW_EXECUTION_FAILED},
		"cancellation": {"stays", "offline", enums.EVENT_TYPE_WORKFLOW_EXECUTION_CANCELED},
	} {
		study, err := studyfile.Parse("s.yaml", []byte("{sites: [{name: A, data: a}], train: A, systems: [trend-logistic], shard_size: 80, resamples: 0}"))
		require.NoError(t, err)
		study.Sites[0].Data, study.Sites[0].TaskQueue = c.data, c.queue
		running, err := s.Client.ExecuteWorkflow(t.Context(), client.StartWorkflowOptions{ID: id, TaskQueue: s.queue},
			workflows.Study, workflows.Request{Format: workflows.RequestFormat, Study: *study})
		require.NoError(t, err)
		if c.queue != "" {
			require.Eventually(t, func() bool {
				progress, _ := s.progress(t.Context(), id, "")
				return progress.Awaiting["A"] == c.queue
			}, time.Minute, 20*time.Millisecond)
			require.NoError(t, s.Client.CancelWorkflow(t.Context(), id, ""))
		}
		require.Equal(t, id == "success", running.Get(t.Context(), nil) == nil, id)

		var all history.History
		for events := s.Client.GetWorkflowHistory(t.Context(), id, "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
			event, err := events.Next()
			require.NoError(t, err)
			all.Events = append(all.Events, event)
		}
		require.Equal(t, c.end, all.Events[len(all.Events)-1].GetEventType())
		replayer, err := sdkworker.NewWorkflowReplayerWithOptions(sdkworker.WorkflowReplayerOptions{DisableDeadlockDetection: true})
		require.NoError(t, err)
		replayer.RegisterWorkflow(workflows.Study)
		require.NoError(t, replayer.ReplayWorkflowHistory(nil, &all), id)
		if *record != "" {
			saveHistory(t, filepath.Join(testdata, *record+"-"+id+".json.gz"), &all)
		}
	}
}

func saveHistory(t *testing.T, name string, all *history.History) {
	text, err := temporalproto.CustomJSONMarshalOptions{}.Marshal(all)
	require.NoError(t, err)
	host, err := os.Hostname()
	require.NoError(t, err)
	var file bytes.Buffer
	packer := gzip.NewWriter(&file)
	_, err = packer.Write(regexp.MustCompile(`(["@])`+regexp.QuoteMeta(host)+`\b`).ReplaceAll(text, []byte("${1}host")))
	require.NoError(t, err)
	require.NoError(t, packer.Close())
	require.NoError(t, os.WriteFile(name, file.Bytes(), 0o644))
}
