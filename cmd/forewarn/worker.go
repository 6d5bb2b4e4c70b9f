package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/forewarn/forewarn/activities"
	"github.com/forewarn/forewarn/worker"
)

type workerOptions struct {
	connectFlags
	policy activities.SitePolicy
}

func workerCommand() *cobra.Command {
	var options workerOptions
	command := &cobra.Command{
		Use:   "worker",
		Short: "Work on studies and schedules until stopped",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return options.serve(command.Context()) },
	}
	options.add(command.Flags())
	command.Flags().StringArrayVar(&options.policy.Allow, "allow", nil, "make this a site's own worker, which reads only this `location` (repeatable) and releases only final figures")
	command.Flags().IntVar(&options.policy.MinCohort, "min-cohort", 50, "with --allow, the fewest `patients` that a figure or model may come from")
	return command
}

func (o *workerOptions) serve(ctx context.Context) error {
	o.Serve = true
	s, err := o.connect(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	stop, err := worker.Serve(s.Connection, worker.Config{TaskQueue: s.queue}, s.store, o.policy)
	if err != nil {
		return err
	}
	defer stop()
	<-ctx.Done()
	return nil
}
