package workflows

import (
	"compress/gzip"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
)

// The histories come from a real server. If this fails, a run that is open during an upgrade would
// be stuck: guard the change with workflow.GetVersion. To add a history, see cmd/forewarn's TestHistories.
func TestRecordedHistoriesReplay(t *testing.T) {
	names, err := filepath.Glob("testdata/*.json.gz")
	require.NoError(t, err)
	require.GreaterOrEqual(t, len(names), 3)
	replayer, err := worker.NewWorkflowReplayerWithOptions(worker.WorkflowReplayerOptions{DisableDeadlockDetection: true})
	require.NoError(t, err)
	replayer.RegisterWorkflow(Study)
	for _, name := range names {
		file, err := os.Open(name)
		require.NoError(t, err)
		text, err := gzip.NewReader(file)
		require.NoError(t, err)
		history, err := client.HistoryFromJSON(text, client.HistoryJSONOptions{})
		require.NoError(t, err)
		require.NoError(t, file.Close())
		require.NoError(t, replayer.ReplayWorkflowHistory(quiet, history), name)
	}
}
