package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"

	"github.com/forewarn/forewarn/activities"
	"github.com/forewarn/forewarn/worker"
)

func triggerScheduleCommand(flags *connectFlags) *cobra.Command {
	var detached bool
	command := &cobra.Command{
		Use:   "trigger NAME",
		Short: "Look for new data now, and wait for the result",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, arguments []string) error {
			return flags.with(command.Context(), func(ctx context.Context, s *session) error { return trigger(ctx, s, arguments[0], detached) })
		},
	}
	command.Flags().BoolVar(&detached, "detach", false, "do not wait")
	return command
}

func trigger(ctx context.Context, s *session, name string, detached bool) error {
	handle, before, err := s.schedule(ctx, name)
	if err != nil {
		return err
	}
	queue, request, err := scheduledRequest(before)
	if err != nil {
		return err
	}
	if s.Hosted && !detached && queue == s.queue {
		stop, err := worker.Serve(s.Connection, worker.Config{TaskQueue: queue}, s.store, activities.SitePolicy{})
		if err != nil {
			return err
		}
		defer stop()
	} else {
		s.queue = queue
		s.warnIfUnserved(ctx)
	}
	// Behind a run that is under way, this one waits its turn.
	if err := handle.Trigger(ctx, client.ScheduleTriggerOptions{Overlap: enums.SCHEDULE_OVERLAP_POLICY_BUFFER_ONE}); err != nil || detached {
		return err
	}
	started, err := nextRun(ctx, handle, before)
	if err != nil {
		return err
	}
	result, err := s.follow(ctx, s.Client.GetWorkflow(ctx, started.WorkflowID, started.FirstExecutionRunID))
	switch {
	case err != nil:
		return err
	case result.Skipped == "":
		return conclude(ctx, s, result, request.Out, true)
	}
	say("Skipped: %s.\n", result.Skipped)
	if result.GatesFailed > 0 {
		return errGateFailed
	}
	return nil
}

// nextRun waits for the first run that the schedule starts after it was described as before.
func nextRun(ctx context.Context, handle client.ScheduleHandle, before *client.ScheduleDescription) (*client.ScheduleWorkflowExecution, error) {
	earlier := map[client.ScheduleWorkflowExecution]bool{}
	for _, action := range before.Info.RecentActions {
		if action.StartWorkflowResult != nil {
			earlier[*action.StartWorkflowResult] = true
		}
	}
	for wait := 10 * time.Millisecond; pause(ctx, wait); wait = min(2*wait, time.Second) {
		now, err := handle.Describe(ctx)
		if err != nil {
			return nil, err
		}
		for _, action := range now.Info.RecentActions {
			if run := action.StartWorkflowResult; run != nil && run.FirstExecutionRunID != "" && !earlier[*run] {
				return run, nil
			}
		}
	}
	return nil, ctx.Err()
}
