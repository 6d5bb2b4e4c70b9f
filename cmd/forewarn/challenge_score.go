package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/forewarn/forewarn/internal/challenge"
)

func challengeScoreCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "challenge-score LABELS PREDICTIONS [OUT]",
		Short: "Score predictions as the PhysioNet 2019 challenge did",
		Long: "Score a folder of prediction files against a folder of labelled stays, with the arguments and output\n" +
			"of the challenge's own scorer. Files are paired by name.",
		Args: cobra.RangeArgs(2, 3),
		RunE: func(command *cobra.Command, arguments []string) error {
			result, err := challenge.Score(command.Context(), arguments[0], arguments[1])
			if err != nil {
				return err
			}
			if result.Note != "" {
				note("%s", result.Note)
			}
			if len(arguments) == 3 {
				return os.WriteFile(arguments[2], []byte(result.String()), 0o666)
			}
			say("%s\n", result.String())
			return nil
		},
	}
}
