package main

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/forewarn/forewarn/internal/fault"
)

// clockSlack covers a store whose clock is behind Temporal's, and times cut to whole seconds.
const clockSlack = time.Minute

func pruneCommand() *cobra.Command {
	var (
		flags     connectFlags
		unusedFor time.Duration
		dryRun    bool
	)
	command := &cobra.Command{
		Use:   "prune",
		Short: "Remove intermediate results that no run has used lately",
		Long: "Remove intermediate results that no run has used lately; they are made again when needed.\n" +
			"It keeps what running studies may need, what schedules remember, and the lists of saved models' training stays.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if unusedFor < 0 {
				return fault.Inputf("--unused-for must not be negative")
			}
			flags.Attach = true
			return flags.with(command.Context(), func(ctx context.Context, s *session) error { return prune(ctx, s, unusedFor, dryRun) })
		},
	}
	flags.add(command.Flags())
	command.Flags().DurationVar(&unusedFor, "unused-for", 7*24*time.Hour, "keep what was used within this `time`; 0 keeps only what running studies use")
	command.Flags().BoolVar(&dryRun, "dry-run", false, "only say what would be removed")
	return command
}

func prune(ctx context.Context, s *session, unusedFor time.Duration, dryRun bool) error {
	cutoff := time.Now().Add(-unusedFor)
	if !s.Hosted {
		running, err := s.listRuns(ctx, isRunning, 0)
		if err != nil {
			return err
		}
		for _, run := range running {
			if queue := run.GetTaskQueue(); strings.HasPrefix(queue, privateQueuePrefix) && !s.isServed(ctx, queue) {
				continue // its client was killed
			}
			if started := run.GetStartTime().AsTime().Add(-clockSlack); started.Before(cutoff) {
				cutoff = started
			}
		}
	}
	pruned, err := s.store.Prune(ctx, cutoff, dryRun)
	if err != nil {
		return err
	}
	verb := "Removed"
	if dryRun {
		verb = "Would remove"
	}
	say("%s %d artifacts (%.1f MB), keeping %d (%.1f MB).\n", verb, pruned.Removed, float64(pruned.RemovedBytes)/1e6, pruned.Kept, float64(pruned.KeptBytes)/1e6)
	return nil
}
