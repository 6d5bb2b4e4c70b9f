package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/forewarn/forewarn"
	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/parallel"
	"github.com/forewarn/forewarn/internal/simulate"
	"github.com/forewarn/forewarn/internal/study"
	"github.com/forewarn/forewarn/internal/studyfile"
	"github.com/forewarn/forewarn/worker"
)

const (
	minDemoStays, maxDemoStays = 200, 1_000_000
	demoBatch                  = 250
)

func demoCommand() *cobra.Command {
	var (
		options runOptions
		stays   int
	)
	command := &cobra.Command{
		Use:   "demo",
		Short: "Simulate two hospitals and run the whole job on them",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if stays < minDemoStays || stays > maxDemoStays {
				return fault.Inputf("--stays must be %d to %d", minDemoStays, maxDemoStays)
			}
			// Another build may simulate other stays, which must not mix with these.
			folder := filepath.Join(options.State, "demo", fmt.Sprintf("%s-%d", forewarn.Version(), stays))
			var data []string
			for _, hospital := range simulate.Hospitals {
				data = append(data, filepath.Join(folder, hospital.Name))
			}
			s, err := studyfile.FromData(data)
			if err != nil {
				return err
			}
			s.Name, s.Synthetic = "demo", true
			return options.run(command.Context(), s, func() error {
				if err := worker.PrepareState(options.State); err != nil {
					return err
				}
				note("Simulating %d stays at each of two hospitals, in %s", stays, folder)
				return simulateSites(command.Context(), s, stays)
			})
		},
	}
	options.addTo(command, "forewarn-demo")
	command.Flags().IntVar(&stays, "stays", 3000, "how many stays each hospital has")
	return command
}

func simulateSites(ctx context.Context, s *study.Study, stays int) error {
	batches := (stays + demoBatch - 1) / demoBatch
	return parallel.For(ctx, len(s.Sites)*batches, func(i int) error {
		site, first := i/batches, i%batches*demoBatch
		return simulate.WriteFolder(s.Sites[site].Data, simulate.Cohort(simulate.Hospitals[site], s.Seed, first, min(demoBatch, stays-first)))
	})
}
