package workflows

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

var (
	// patientRetries outlasts a store's outage of some minutes, or many lost workers.
	// Bad input and other permanent failures are not retried at all.
	patientRetries = &temporal.RetryPolicy{
		InitialInterval: 100 * time.Millisecond, BackoffCoefficient: 1.5, MaximumInterval: 30 * time.Second, MaximumAttempts: 20,
	}
	// briefRetries is for what a run can do without.
	briefRetries = &temporal.RetryPolicy{InitialInterval: 500 * time.Millisecond, MaximumAttempts: 4}
)

// longestActivity only ends one that hangs while its worker lives: heartbeats find a dead worker.
const longestActivity = 24 * time.Hour

// Place is where activities run.
type Place struct {
	Queue            string        `json:",omitempty"` // "" for the workflow's own
	Patience         time.Duration `json:",omitempty"` // how long to wait for a worker; 0 for ever
	HeartbeatTimeout time.Duration
}

func (p Place) execute(ctx workflow.Context, retries *temporal.RetryPolicy, activity string, input any) workflow.Future {
	return workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue: p.Queue, ScheduleToStartTimeout: p.Patience, StartToCloseTimeout: longestActivity,
		HeartbeatTimeout: p.HeartbeatTimeout, RetryPolicy: retries,
	}), activity, input)
}
