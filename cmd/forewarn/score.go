package main

import (
	"bytes"
	"context"
	"errors"
	"math"
	"net/url"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/spf13/cobra"

	"github.com/forewarn/forewarn/internal/challenge"
	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/output"
	"github.com/forewarn/forewarn/internal/predictions"
)

func scoreCommand() *cobra.Command {
	var (
		flags       applyFlags
		out, format string
	)
	command := &cobra.Command{
		Use:     "score MODEL DATA --out DIR",
		Short:   "Apply a saved model or a rule to stays, labelled or not",
		Long:    "Apply a saved model or a rule to stays, and write each hour's score. The output is patient data.\n\n" + applyHelp,
		Example: "  forewarn score forewarn-out/models/history-trees.json new-stays/ --out scores",
		Args:    cobra.ExactArgs(2),
		RunE: func(command *cobra.Command, arguments []string) error {
			write, known := map[string]func(context.Context, *application, *output.Folder) error{"parquet": writeParquet, "challenge": writeChallenge}[format]
			if !known || isURL(out) {
				return fault.Inputf("--format must be parquet or challenge, and --out a local folder")
			}
			a, err := flags.resolve(command, arguments[0], arguments[1])
			if err != nil {
				return err
			}
			folder, err := output.Stage(out)
			if err != nil {
				return err
			}
			if err := write(command.Context(), a, folder); err != nil {
				folder.Abort()
				return err
			}
			if err := folder.Commit(); err != nil {
				return err
			}
			say("Scores: %s\n", filepath.Clean(out))
			return nil
		},
	}
	flags.addTo(command)
	command.Flags().StringVar(&out, "out", "", "the `folder` for the scores")
	command.Flags().StringVar(&format, "format", "parquet", "parquet: one scores.parquet; challenge: a prediction file for each stay")
	cobra.CheckErr(command.MarkFlagRequired("out"))
	return command
}

// scoreAll scores shards on all cores while more are read, and hands them to write in order.
func (a *application) scoreAll(ctx context.Context, write func(stays []icu.Stay, scores []float64) error) error {
	type scored struct {
		stays  []icu.Stay
		scores func() []float64
	}
	var queue []scored
	drainTo := func(length int) (err error) {
		for ; len(queue) > length && err == nil; queue = queue[1:] {
			err = write(queue[0].stays, queue[0].scores())
		}
		return err
	}
	_, err := a.read(ctx, func(cohort *icu.Cohort) error {
		scores := sync.OnceValue(func() []float64 { return a.model.Score(cohort) })
		go scores()
		queue = append(queue, scored{cohort.Stays, scores})
		return drainTo(runtime.GOMAXPROCS(0))
	})
	if err != nil {
		return err
	}
	return drainTo(0)
}

func writeParquet(ctx context.Context, a *application, folder *output.Folder) error {
	var file bytes.Buffer
	writer := predictions.NewWriter(&file, predictions.Options{Policy: a.policy(), Frozen: a.frozen})
	if err := errors.Join(a.scoreAll(ctx, writer.Write), writer.Close()); err != nil {
		return err
	}
	return folder.WritePrivate("scores.parquet", file.Bytes())
}

func writeChallenge(ctx context.Context, a *application, folder *output.Folder) error {
	if a.frozen == nil {
		return fault.Inputf("prediction files need a label for each hour, and %s has no threshold. Give --threshold", a.model.Name)
	}
	// The format holds numbers from 0 to 1. Any map that keeps the order keeps the scorer's figures.
	probability := func(score float64) float64 { return (1 + score/(1+math.Abs(score))) / 2 }
	if card := a.model.Card(); card.Percent {
		probability = func(score float64) float64 { return score / 100 }
	} else if card.Probability {
		probability = func(score float64) float64 { return score }
	}
	return a.scoreAll(ctx, func(stays []icu.Stay, scores []float64) error {
		for i, score := range scores {
			scores[i] = probability(score)
		}
		for i := range stays {
			file := challenge.Predictions(icu.Of(&stays[i], scores), probability(a.frozen.Threshold.Value))
			if err := folder.WritePrivate(url.QueryEscape(stays[i].ID)+".psv", file); err != nil {
				return err
			}
		}
		return nil
	})
}
