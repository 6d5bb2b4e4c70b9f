package main

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/forewarn/forewarn/internal/artifact"
	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/report"
	"github.com/forewarn/forewarn/internal/study"
	"github.com/forewarn/forewarn/internal/studyfile"
	"github.com/forewarn/forewarn/workflows"
)

type scheduleOptions struct {
	name, cron, out string
	every           time.Duration
	paused          bool
}

func createScheduleCommand(flags *connectFlags) *cobra.Command {
	var options scheduleOptions
	command := &cobra.Command{
		Use:     "create STUDY.yaml (--every TIME | --cron LINE)",
		Short:   "Schedule a study as it stands now",
		Example: "  forewarn schedule create study.yaml --cron '0 6 * * MON' --out monitoring",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, arguments []string) error {
			if options.cron == "" && options.every < time.Second {
				return fault.Inputf("--every must be 1s or more")
			}
			s, err := loadStudy(command.Context(), arguments)
			if err != nil {
				return err
			}
			return flags.with(command.Context(), func(ctx context.Context, session *session) error { return options.create(ctx, session, s) })
		},
	}
	command.Flags().StringVar(&options.name, "name", "", "the schedule's `name` (default: the study's)")
	command.Flags().DurationVar(&options.every, "every", 0, "the `time` between ticks, such as 24h")
	command.Flags().StringVar(&options.cron, "cron", "", "a cron `line`, in UTC unless it starts with CRON_TZ=Zone")
	command.Flags().StringVar(&options.out, "out", "", "the `folder` or s3://bucket/prefix in which the worker keeps the runs (default: NAME-runs)")
	command.Flags().BoolVar(&options.paused, "paused", false, "start no run until resumed or triggered")
	command.MarkFlagsOneRequired("every", "cron")
	command.MarkFlagsMutuallyExclusive("every", "cron")
	return command
}

func (o *scheduleOptions) create(ctx context.Context, session *session, s *study.Study) error {
	name := cmp.Or(o.name, s.Name)
	out, err := studyfile.Resolve(".", cmp.Or(o.out, report.FileNames([]string{name})[name]+"-runs"))
	if err != nil {
		return err
	}
	if err := session.refuseSharedOutput(ctx, name, out); err != nil {
		return err
	}
	spec := client.ScheduleSpec{Intervals: []client.ScheduleIntervalSpec{{Every: o.every}}}
	if o.cron != "" {
		spec = client.ScheduleSpec{CronExpressions: []string{o.cron}}
	}
	request := workflows.Request{Format: workflows.RequestFormat, Study: *s, Series: seriesOf(name, out, s), Created: time.Now().UTC(), Out: out}
	_, err = session.Client.ScheduleClient().Create(ctx, client.ScheduleOptions{
		ID: schedulePrefix + name, Spec: spec, Overlap: enums.SCHEDULE_OVERLAP_POLICY_SKIP, Paused: o.paused,
		Action: &client.ScheduleWorkflowAction{
			ID: name, Workflow: workflows.Study, Args: []any{request}, TaskQueue: session.queue, Memo: map[string]any{studyMemo: s.Name},
		},
	})
	invalid := new(serviceerror.InvalidArgument)
	switch {
	case errors.Is(err, temporal.ErrScheduleAlreadyRunning):
		return fault.Inputf("there is already a schedule %q. Delete it first, or give another --name", name)
	case errors.As(err, &invalid):
		return fault.Inputf("%s. Correct --cron or --name", invalid.Message)
	case err != nil:
		return err
	}
	session.awaitListed(ctx, name)
	session.warnIfUnserved(ctx)
	say("Created schedule %s. Its runs go to %s.\n", name, out)
	return nil
}

// seriesOf names what a schedule remembers. One that is created again goes on where it was, unless
// its figures would no longer compare with the earlier ones.
func seriesOf(name, out string, s *study.Study) string {
	science := s.Science
	science.Gates, science.Beds, science.Resamples = nil, 0, 0
	identity := []any{name, out, science, s.Monitor.Retrain}
	for _, site := range s.Sites {
		identity = append(identity, site.Name, site.Reading)
	}
	return artifact.Digest(identity...)
}
