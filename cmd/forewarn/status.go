package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/workflows"
)

const (
	isStudy   = "WorkflowType = 'Study'"
	isRunning = isStudy + " AND ExecutionStatus = 'Running'"
	hasEnded  = isStudy + " AND ExecutionStatus != 'Running'"
)

func statusCommand() *cobra.Command {
	var (
		flags connectFlags
		ended int
	)
	command := &cobra.Command{
		Use:   "status [RUN]",
		Short: "Show running studies, what they wait for, and how the latest ended",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, arguments []string) error {
			flags.Attach = true
			return flags.with(command.Context(), func(ctx context.Context, s *session) error {
				if len(arguments) == 1 {
					run, err := s.describeRun(ctx, arguments[0])
					if err != nil {
						return err
					}
					return s.printRuns(ctx, []*workflow.WorkflowExecutionInfo{run})
				}
				runs, err := s.listRuns(ctx, isRunning, 0)
				if err == nil && ended > 0 {
					var past []*workflow.WorkflowExecutionInfo
					past, err = s.listRuns(ctx, hasEnded, ended)
					runs = append(runs, past...)
				}
				if err != nil {
					return err
				}
				return s.printRuns(ctx, runs)
			})
		},
	}
	flags.add(command.Flags())
	command.Flags().IntVar(&ended, "ended", 10, "how many ended runs to show")
	return command
}

// listRuns lists the latest runs that match a query: all of them if most is 0.
func (s *session) listRuns(ctx context.Context, query string, most int) (runs []*workflow.WorkflowExecutionInfo, _ error) {
	request := &workflowservice.ListWorkflowExecutionsRequest{Query: query, PageSize: 100}
	for {
		page, err := s.Client.ListWorkflow(ctx, request)
		if err != nil {
			return nil, err
		}
		if runs = append(runs, page.GetExecutions()...); most > 0 && len(runs) >= most {
			return runs[:most], nil
		}
		if request.NextPageToken = page.GetNextPageToken(); len(request.NextPageToken) == 0 {
			return runs, nil
		}
	}
}

func (s *session) describeRun(ctx context.Context, id string) (*workflow.WorkflowExecutionInfo, error) {
	description, err := s.Client.DescribeWorkflowExecution(ctx, id, "")
	return description.GetWorkflowExecutionInfo(), notFound(err, "there is no run %q. `forewarn status` lists them", id)
}

// notFound makes Temporal's "not found" the user's mistake.
func notFound(err error, format string, args ...any) error {
	if missing := new(serviceerror.NotFound); errors.As(err, &missing) {
		return fault.Inputf(format, args...)
	}
	return err
}

func (s *session) printRuns(ctx context.Context, runs []*workflow.WorkflowExecutionInfo) error {
	if len(runs) == 0 {
		say("No runs.\n")
		return nil
	}
	rows := [][]string{{"RUN", "STUDY", "STARTED (UTC)", "STATE"}}
	for _, run := range runs {
		var name string
		_ = converter.GetDefaultDataConverter().FromPayload(run.GetMemo().GetFields()[studyMemo], &name) // a run started elsewhere has none
		rows = append(rows, []string{run.GetExecution().GetWorkflowId(), name, run.GetStartTime().AsTime().Format(time.DateTime), s.stateOf(ctx, run)})
	}
	return printTable(rows)
}

func printTable(rows [][]string) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		if _, err := fmt.Fprintln(table, printable(strings.Join(row, "\t"))); err != nil {
			return err
		}
	}
	return table.Flush()
}

func (s *session) stateOf(ctx context.Context, run *workflow.WorkflowExecutionInfo) string {
	id, runID := run.GetExecution().GetWorkflowId(), run.GetExecution().GetRunId()
	if run.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
		if !s.Hosted {
			if progress, err := s.progress(ctx, id, runID); err == nil {
				return s.describeProgress(ctx, progress)
			}
		}
		if strings.HasPrefix(run.GetTaskQueue(), privateQueuePrefix) {
			return "interrupted: the same `forewarn run` resumes it"
		}
		return "waiting for a worker on " + run.GetTaskQueue()
	}
	var result workflows.Result
	switch err := s.Client.GetWorkflow(ctx, id, runID).Get(ctx, &result); {
	case temporal.IsCanceledError(err):
		return "cancelled"
	case temporal.IsTerminatedError(err):
		return "replaced or ended"
	case err != nil:
		message, _, _ := strings.Cut(s.explain(ctx, err).Error(), "\n")
		return "failed: " + message
	case result.Skipped != "":
		return "skipped: " + result.Skipped
	case result.GatesFailed > 0:
		return strings.TrimSuffix(fmt.Sprintf("done, failed gates: %d; %s", result.GatesFailed, result.Warning), "; ")
	}
	return "done"
}

func (s *session) describeProgress(ctx context.Context, progress workflows.Progress) string {
	parts := []string{"running"}
	for _, stage := range workflows.Stages {
		if count := progress.Stages[stage]; count.Done < count.Total {
			parts = append(parts, fmt.Sprintf("%s %d/%d", stage, count.Done, count.Total))
		}
	}
	for _, site := range slices.Sorted(maps.Keys(progress.Awaiting)) {
		state := "waiting for site " + site
		if queue := progress.Awaiting[site]; !s.isServed(ctx, queue) {
			state += ", which is offline: no worker polls " + queue
		}
		parts = append(parts, state)
	}
	return strings.Join(parts, "; ")
}
