package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"go.temporal.io/api/common/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/workflows"
)

func scheduleCommand() *cobra.Command {
	var flags connectFlags
	command := &cobra.Command{
		Use:   "schedule",
		Short: "Run a study again whenever new data has come",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return fault.Inputf("say what to do: create, list, trigger, pause, resume or delete")
		},
	}
	flags.add(command.PersistentFlags())
	change := func(verb, short, done string, apply func(context.Context, client.ScheduleHandle) error) *cobra.Command {
		return &cobra.Command{
			Use: verb + " NAME", Short: short, Args: cobra.ExactArgs(1),
			RunE: func(command *cobra.Command, arguments []string) error {
				return flags.with(command.Context(), func(ctx context.Context, s *session) error {
					handle, _, err := s.schedule(ctx, arguments[0])
					if err == nil {
						err = apply(ctx, handle)
					}
					if err == nil {
						say("%s %s.\n", done, arguments[0])
					}
					return err
				})
			},
		}
	}
	command.AddCommand(
		createScheduleCommand(&flags), triggerScheduleCommand(&flags),
		&cobra.Command{
			Use: "list", Short: "List the schedules", Args: cobra.NoArgs,
			RunE: func(command *cobra.Command, _ []string) error {
				flags.Attach = true
				return flags.with(command.Context(), listSchedules)
			},
		},
		change("pause", "Start no more runs until resumed", "Paused", func(ctx context.Context, h client.ScheduleHandle) error {
			return h.Pause(ctx, client.SchedulePauseOptions{})
		}),
		change("resume", "Start runs again", "Resumed", func(ctx context.Context, h client.ScheduleHandle) error {
			return h.Unpause(ctx, client.ScheduleUnpauseOptions{})
		}),
		change("delete", "Remove a schedule; its reports and its history stay", "Deleted", func(ctx context.Context, h client.ScheduleHandle) error {
			return h.Delete(ctx)
		}),
	)
	return command
}

// schedulePrefix keeps forewarn's schedules apart from others in a shared namespace.
const schedulePrefix = "forewarn-"

func (s *session) schedule(ctx context.Context, name string) (client.ScheduleHandle, *client.ScheduleDescription, error) {
	handle := s.Client.ScheduleClient().GetHandle(ctx, schedulePrefix+name)
	description, err := handle.Describe(ctx)
	return handle, description, notFound(err, "there is no schedule %q. `forewarn schedule list` shows them", name)
}

// scheduled is one of forewarn's schedules.
type scheduled struct {
	name        string
	description *client.ScheduleDescription
	request     workflows.Request
}

func (s *session) schedules(ctx context.Context) (all []scheduled, _ error) {
	entries, err := s.Client.ScheduleClient().List(ctx, client.ScheduleListOptions{})
	if err != nil {
		return nil, err
	}
	for entries.HasNext() {
		entry, err := entries.Next()
		if err != nil {
			return nil, err
		}
		name, isOurs := strings.CutPrefix(entry.ID, schedulePrefix)
		if !isOurs {
			continue
		}
		// The list lags behind changes; a description does not.
		_, description, err := s.schedule(ctx, name)
		if fault.IsInput(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		_, request, err := scheduledRequest(description)
		if err != nil {
			return nil, err
		}
		all = append(all, scheduled{name, description, request})
	}
	return all, nil
}

func listSchedules(ctx context.Context, s *session) error {
	all, err := s.schedules(ctx)
	if err != nil {
		return err
	}
	rows := [][]string{{"NAME", "STATE", "RUNS", "NEXT (UTC)", "OUTPUT"}}
	for _, one := range all {
		description := one.description
		state, next := "active", "-"
		if description.Schedule.State.Paused {
			state = "paused"
		} else if times := description.Info.NextActionTimes; len(times) > 0 {
			next = times[0].UTC().Format(time.DateTime)
		}
		rows = append(rows, []string{one.name, state, fmt.Sprint(description.Info.NumActions), next, one.request.Out})
	}
	if len(rows) == 1 {
		say("No schedules.\n")
		return nil
	}
	return printTable(rows)
}

func scheduledRequest(description *client.ScheduleDescription) (queue string, request workflows.Request, _ error) {
	if action, ok := description.Schedule.Action.(*client.ScheduleWorkflowAction); ok && len(action.Args) == 1 {
		if payload, ok := action.Args[0].(*common.Payload); ok {
			err := converter.GetDefaultDataConverter().FromPayload(payload, &request)
			return action.TaskQueue, request, err
		}
	}
	return "", request, errors.New("the schedule does not run a study")
}
