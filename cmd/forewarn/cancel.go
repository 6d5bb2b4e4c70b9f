package main

import (
	"context"

	"github.com/spf13/cobra"
	"go.temporal.io/api/enums/v1"

	"github.com/forewarn/forewarn/internal/fault"
)

func cancelCommand() *cobra.Command {
	var flags connectFlags
	command := &cobra.Command{
		Use:   "cancel RUN",
		Short: "Stop a run; the work it has done is kept for the next",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, arguments []string) error {
			flags.Attach = true
			return flags.with(command.Context(), func(ctx context.Context, s *session) error { return cancelRun(ctx, s, arguments[0]) })
		},
	}
	flags.add(command.Flags())
	return command
}

func cancelRun(ctx context.Context, s *session, id string) error {
	run, err := s.describeRun(ctx, id)
	if err != nil {
		return err
	}
	runID := run.GetExecution().GetRunId()
	switch {
	case run.GetStatus() != enums.WORKFLOW_EXECUTION_STATUS_RUNNING:
		return fault.Inputf("run %s has ended already", id)
	case s.isServed(ctx, run.GetTaskQueue()):
		err = s.Client.CancelWorkflow(ctx, id, runID)
	default:
		// A cancellation takes a worker to carry it out.
		err = s.Client.TerminateWorkflow(ctx, id, runID, "cancelled")
	}
	if err == nil {
		say("Cancelled %s.\n", id)
	}
	return err
}
