package main

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/taskqueue/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"google.golang.org/grpc/codes"

	"github.com/forewarn/forewarn/activities"
	"github.com/forewarn/forewarn/workflows"
)

const (
	studyMemo          = "study"
	privateQueuePrefix = "forewarn-run-"

	progressInterval = 250 * time.Millisecond
	queryTimeout     = 2 * time.Second
	// An idle worker polls again once a minute.
	pollerSilence = 75 * time.Second
)

// follow shows a run's progress until it ends.
func (s *session) follow(ctx context.Context, running client.WorkflowRun) (result workflows.Result, err error) {
	watched, cancel := s.Watch(ctx)
	defer cancel()
	display := newDisplay()
	shown := make(chan struct{})
	go func() {
		defer close(shown)
		for answered := time.Now(); pause(watched, progressInterval); {
			if progress, err := s.progress(watched, running.GetID(), running.GetRunID()); err == nil {
				display.show(progress)
				answered = time.Now()
			} else if !s.Hosted && time.Since(answered) > awaitedGrace {
				display.print("No worker answers. The run goes on when one does.")
				answered = time.Now().Add(time.Hour)
			}
		}
	}()
	for {
		// The run outlives a restart of its server, so its client does too.
		if err = running.Get(watched, &result); !isOutage(err) || !pause(watched, time.Second) {
			break
		}
	}
	if err != nil && watched.Err() != nil {
		err = context.Cause(watched)
	}
	cancel()
	<-shown
	display.finish(result.Output.Record.Stages)
	if err != nil {
		return result, s.explain(ctx, err)
	}
	return result, nil
}

func isOutage(err error) bool {
	ended := new(temporal.WorkflowExecutionError)
	code := serviceerror.ToStatus(err).Code()
	return !errors.As(err, &ended) && (code == codes.Unavailable || code == codes.DeadlineExceeded || errors.Is(err, context.DeadlineExceeded))
}

// pause waits, and reports whether ctx is still live.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}

// explain turns a run's error into its cause.
func (s *session) explain(ctx context.Context, err error) error {
	switch {
	case temporal.IsCanceledError(err):
		return errors.New("the run was cancelled")
	case temporal.IsTerminatedError(err):
		return errors.New("the run was ended, or replaced by a newer run of the same study and output folder")
	}
	return activities.Reveal(ctx, s.store, err)
}

func (s *session) progress(ctx context.Context, id, runID string) (progress workflows.Progress, _ error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	answer, err := s.Client.QueryWorkflow(ctx, id, runID, workflows.ProgressQuery)
	if err == nil {
		err = answer.Get(&progress)
	}
	return progress, err
}

// abandon cancels a run whose client was interrupted.
func (s *session) abandon(running client.WorkflowRun) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if s.Client.CancelWorkflow(ctx, running.GetID(), running.GetRunID()) == nil {
		_ = running.Get(ctx, nil) // gives the worker a moment to close it; the next run would otherwise
	}
}

// isServed reports whether a worker has lately asked a queue for tasks.
func (s *session) isServed(ctx context.Context, queue string) bool {
	description, err := s.Client.DescribeTaskQueue(ctx, queue, enums.TASK_QUEUE_TYPE_ACTIVITY)
	if err != nil {
		return false
	}
	return slices.ContainsFunc(description.GetPollers(), func(poller *taskqueue.PollerInfo) bool {
		return time.Since(poller.GetLastAccessTime().AsTime()) < pollerSilence
	})
}

func (s *session) warnIfUnserved(ctx context.Context) {
	if s.Hosted || !s.isServed(ctx, s.queue) {
		note("No worker is running. Nothing happens until `forewarn worker` runs with the same --state, --store and --temporal.")
	}
}
