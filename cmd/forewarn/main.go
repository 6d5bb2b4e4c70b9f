// Forewarn tells a hospital what an early-warning system will catch, how early, and how many false
// alerts a day it costs.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/forewarn/forewarn/internal/fault"
)

const (
	exitFailed     = 1
	exitWrongInput = 2
	exitGateFailed = 3
)

var errGateFailed = errors.New("a gate of the study failed")

func main() {
	paceCollector()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(execute(ctx))
}

func execute(ctx context.Context) int {
	understood := false
	root := &cobra.Command{
		Use:   "forewarn",
		Short: "What will an early-warning system catch, how early, and at how many false alerts a day?",
		Long: "forewarn judges sepsis early-warning systems on a hospital's own stays.\n" +
			"It is for research and evaluation, and is not a medical device.\n\n" +
			"Exit status: 0 done, 1 failed, 2 wrong usage or input, 3 a study's gate failed.",
		Version: release(), SilenceErrors: true, SilenceUsage: true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			err := errors.Join(command.ValidateRequiredFlags(), command.ValidateFlagGroups())
			understood = err == nil
			return err
		},
	}
	root.AddCommand(demoCommand(), runCommand(), checkCommand(), scoreCommand(), explainCommand(), challengeScoreCommand(),
		workerCommand(), scheduleCommand(), statusCommand(), cancelCommand(), pruneCommand(), versionCommand())

	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if ctx.Err() != nil {
		err = errors.New("stopped. The same command continues from the work already done")
	}
	fmt.Fprintln(os.Stderr, "forewarn:", printable(err.Error()))
	switch {
	case !understood:
		fmt.Fprintf(os.Stderr, "See `%s --help`.\n", command.CommandPath())
		return exitWrongInput
	case fault.IsInput(err):
		return exitWrongInput
	case errors.Is(err, errGateFailed):
		return exitGateFailed
	}
	return exitFailed
}

// printable keeps text from users' files from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// say writes a result to stdout.
func say(format string, args ...any) { fmt.Print(printable(fmt.Sprintf(format, args...))) }

// note writes a line about the work to stderr.
func note(format string, args ...any) {
	fmt.Fprintln(os.Stderr, printable(fmt.Sprintf(format, args...)))
}
