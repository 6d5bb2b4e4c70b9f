package workflows

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/forewarn/forewarn/activities"
	"github.com/forewarn/forewarn/internal/artifact"
	"github.com/forewarn/forewarn/internal/sitedata"
	"github.com/forewarn/forewarn/internal/study"
)

var quiet = log.NewStructuredLogger(slog.New(slog.DiscardHandler))

// anyResult has the fields of every activity's result.
type anyResult struct {
	activities.Outline
	Inputs     any
	Unfinished *sitedata.Unfinished
}

type ranTask struct {
	queue string
	activities.Task
}

// stubs stand in for the activities of a study with two sites, two fits and three systems.
type stubs struct {
	*testsuite.TestWorkflowEnvironment
	shards int
	// meddle may change an activity's result, or fail it.
	meddle func(name string, task activities.Task, result *anyResult) error

	mutex sync.Mutex
	ran   map[string][]ranTask
}

func newStubs(shards int) *stubs {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(quiet)
	s := &stubs{TestWorkflowEnvironment: suite.NewTestWorkflowEnvironment(), shards: shards, ran: map[string][]ranTask{}}
	s.SetTestTimeout(time.Minute)
	s.SetWorkerOptions(worker.Options{DeadlockDetectionTimeout: time.Minute})
	for _, function := range []any{Study, Share, Ship} {
		s.RegisterWorkflow(function)
	}
	names := slices.AppendSeq([]string{activities.Open, activities.Send, activities.Receive, activities.Publish, activities.Notify, activities.Commit}, maps.Keys(stageOf))
	for _, name := range names {
		s.RegisterActivityWithOptions(s.stub, activity.RegisterOptions{Name: name})
	}
	return s
}

func (s *stubs) stub(ctx context.Context, input activities.DesignInput) (anyResult, error) {
	info := activity.GetInfo(ctx)
	name := info.ActivityType.Name
	s.mutex.Lock()
	s.ran[name] = append(s.ran[name], ranTask{info.TaskQueue, input.Task})
	s.mutex.Unlock()

	result := anyResult{Key: artifact.Key(name), Count: 1}
	switch name {
	case activities.Plan:
		result.Count, result.Inputs = s.shards, "files"
	case activities.Parse:
		result.Computed = 1
	case activities.Design:
		result.Shards, result.Panels = slices.Repeat([]int{s.shards}, len(input.Sites)), len(input.Sites)
		result.Systems, result.Candidates = 3, 3
		if input.Models == "" {
			result.Featured, result.Fits = []int{0}, [][]int{nil, {4, 2}}
		}
	case activities.Calibrate:
		result.Count = 5
	}
	if s.meddle != nil {
		err := s.meddle(name, input.Task, &result)
		return result, err
	}
	return result, nil
}

func (s *stubs) count(name string) int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return len(s.ran[name])
}

func twoSites() Request {
	request := Request{Format: RequestFormat, Study: study.Default()}
	request.Study.Sites, request.Study.Train = []study.Site{{Name: "A"}, {Name: "B"}}, []string{"A"}
	return request
}

func (s *stubs) result(t *testing.T, request Request) (result Result) {
	s.ExecuteWorkflow(Study, request)
	require.NoError(t, s.GetWorkflowResult(&result))
	return result
}

func TestEveryTaskRunsOnce(t *testing.T) {
	for _, shards := range []int{3, inlineBudget/2 + 1} {
		s, children := newStubs(shards), 0
		s.SetOnChildWorkflowStartedListener(func(*workflow.Info, workflow.Context, converter.EncodedValues) { children++ })
		result := s.result(t, twoSites())
		for name, want := range map[string]int{
			activities.Parse: 2 * shards, activities.Features: shards, activities.Trial: 6, activities.Train: 2,
			activities.Score: 2 * shards, activities.Sweep: 3 * 5 * 2, activities.Assess: 3 * 2, activities.Merge: 2,
			activities.Report: 1, activities.Send: 0, activities.Publish: 0,
		} {
			distinct := map[ranTask]bool{}
			for _, task := range s.ran[name] {
				distinct[task] = true
			}
			require.Len(t, s.ran[name], want, name)
			require.Len(t, distinct, want, name)
		}
		require.Equal(t, shards > 3, children > 0, "only a large fan-out takes child workflows")
		require.Equal(t, 2*shards, result.Output.Record.Stages["parse"].Computed)

		var progress Progress
		answer, err := s.QueryWorkflow(ProgressQuery)
		require.NoError(t, err)
		require.NoError(t, answer.Get(&progress))
		require.Equal(t, Count{2 * shards, 2 * shards}, progress.Stages["score"])
	}
}

func failShard(kind string, times int) func(string, activities.Task, *anyResult) error {
	return func(name string, task activities.Task, _ *anyResult) error {
		if name != activities.Parse || task.Subject != 0 || task.Index != 1 || times == 0 {
			return nil
		}
		times--
		return temporal.NewApplicationErrorWithOptions("shard 1", kind, temporal.ApplicationErrorOptions{NonRetryable: kind != activities.Transient})
	}
}

func TestABadShardFailsTheRunAtOnce(t *testing.T) {
	for _, shards := range []int{400, inlineBudget} {
		s := newStubs(shards)
		s.meddle = failShard(activities.BadInput, 1)
		s.ExecuteWorkflow(Study, twoSites())
		require.Equal(t, activities.BadInput, activities.FailureType(s.GetWorkflowError()))
		require.Less(t, s.count(activities.Parse), 2*shards)
		require.Zero(t, s.count(activities.Enrol)+s.count(activities.Report))
	}
}

func TestAPassingFaultIsRetried(t *testing.T) {
	s := newStubs(3)
	s.meddle = failShard(activities.Transient, 2)
	require.Equal(t, 6, s.result(t, twoSites()).Output.Record.Stages["parse"].Computed)
	require.Equal(t, []int{8, 1}, []int{s.count(activities.Parse), s.count(activities.Open)})
}

func TestChangedDataIsPlannedAgainButNotForEver(t *testing.T) {
	s := newStubs(3)
	s.meddle = failShard(activities.Stale, 1)
	s.result(t, twoSites())
	require.Equal(t, []int{4, 1}, []int{s.count(activities.Plan), s.count(activities.Report)})

	s = newStubs(3)
	s.meddle = failShard(activities.Stale, -1)
	s.ExecuteWorkflow(Study, twoSites())
	require.Equal(t, activities.Stale, activities.FailureType(s.GetWorkflowError()))
	require.Equal(t, maxPasses, s.count(activities.Open))
}

func TestCancellationStopsTheStudy(t *testing.T) {
	s := newStubs(3)
	s.SetOnActivityStartedListener(func(info *activity.Info, _ context.Context, _ converter.EncodedValues) {
		if info.ActivityType.Name == activities.Features {
			s.CancelWorkflow()
		}
	})
	s.ExecuteWorkflow(Study, twoSites())
	require.True(t, temporal.IsCanceledError(s.GetWorkflowError()), s.GetWorkflowError())
	require.Zero(t, s.count(activities.Score))
}

func TestASiteWithItsOwnWorkerGetsModelsAndTrainsNone(t *testing.T) {
	s, request := newStubs(3), twoSites()
	request.Study.Sites[1].TaskQueue = "hospital"
	s.result(t, request)
	there := func(name string) int {
		return len(slices.DeleteFunc(slices.Clone(s.ran[name]), func(task ranTask) bool { return task.queue != "hospital" }))
	}
	for name, want := range map[string]int{
		activities.Receive: 2, activities.Parse: 3, activities.Train: 0, activities.Freeze: 0,
		activities.Score: 3, activities.Merge: 1, activities.Send: 1, activities.Report: 0,
	} {
		require.Equal(t, want, there(name), name)
	}
}

func TestScheduledRunsSkipWhatIsUnchangedOrUnfinished(t *testing.T) {
	request := twoSites()
	request.Series, request.Out = "series", "out"
	for _, c := range []struct {
		lastInputs map[string]string
		unfinished *sitedata.Unfinished
		skipped    string
	}{
		{map[string]string{"A": "files", "B": "other files"}, nil, ""},
		{map[string]string{"A": "files", "B": "files"}, nil, "nothing is new"},
		{nil, &sitedata.Unfinished{Reason: "no marker"}, "site A is not ready: no marker"},
		{nil, &sitedata.Unfinished{Reason: "changing", Wait: time.Minute}, "site A is not ready: changing"},
	} {
		s := newStubs(3)
		s.meddle = func(name string, _ activities.Task, result *anyResult) error {
			if result.Unfinished = c.unfinished; name == activities.Open {
				result.Inputs = c.lastInputs
			}
			return nil
		}
		require.Equal(t, c.skipped, s.result(t, request).Skipped)
		for _, name := range []string{activities.Parse, activities.Publish, activities.Commit} {
			require.Equal(t, c.skipped == "", s.count(name) > 0, name)
		}
	}
}

func TestAStageTakesTheTimeInWhichAnyOfItsActivitiesRan(t *testing.T) {
	ledger := Ledger{}
	for _, seconds := range [][2]int64{{10, 12}, {0, 3}, {1, 2}, {2, 5}} {
		ledger.record(activities.Parse, &activities.Done{Start: time.Unix(seconds[0], 0), End: time.Unix(seconds[1], 0), Reused: 1})
	}
	require.Equal(t, activities.Stage{Seconds: 7, Reused: 4}, ledger.stages()["parse"])
}

func TestAScheduledRunThatFailsCallsTheWebhook(t *testing.T) {
	s, request := newStubs(3), twoSites()
	request.Series, request.Study.Monitor.Webhook = "series", "http://127.0.0.1/hook"
	s.meddle = failShard(activities.BadInput, 1)
	s.ExecuteWorkflow(Study, request)
	require.Equal(t, activities.BadInput, activities.FailureType(s.GetWorkflowError()))
	require.Equal(t, []int{1, 0}, []int{s.count(activities.Notify), s.count(activities.Commit)})
}
