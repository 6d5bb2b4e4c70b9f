package main

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"

	"github.com/forewarn/forewarn"
	"github.com/forewarn/forewarn/activities"
	"github.com/forewarn/forewarn/internal/artifact"
	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/output"
	"github.com/forewarn/forewarn/internal/sitedata"
	"github.com/forewarn/forewarn/internal/study"
	"github.com/forewarn/forewarn/internal/studyfile"
	"github.com/forewarn/forewarn/worker"
	"github.com/forewarn/forewarn/workflows"
)

type runOptions struct {
	connectFlags
	out         string
	predictions bool
	detach      bool
}

func (o *runOptions) addTo(command *cobra.Command, out string) {
	o.add(command.Flags())
	command.Flags().StringVar(&o.out, "out", out, "the `folder` or s3://bucket/prefix for the report")
	command.Flags().BoolVar(&o.predictions, "predictions", false, "also write every judged stay's scores, which are patient data")
}

func runCommand() *cobra.Command {
	var options runOptions
	command := &cobra.Command{
		Use:   "run STUDY.yaml | DATA...",
		Short: "Run a study, or resume it",
		Long: "Run a study, or resume it. Given data instead of a study file, it takes each path as a site,\n" +
			"trains on the first, and compares the default systems.",
		Example: "  forewarn run study.yaml\n  forewarn run training_setA.tar.gz training_setB.tar.gz --out results",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, arguments []string) error {
			s, err := loadStudy(command.Context(), arguments)
			if err != nil {
				return err
			}
			return options.run(command.Context(), s, nil)
		},
	}
	options.addTo(command, "forewarn-out")
	command.Flags().BoolVar(&options.detach, "detach", false, "leave the study to the running workers, which write the report")
	return command
}

func loadStudy(ctx context.Context, arguments []string) (*study.Study, error) {
	s, err := studyfile.FromArguments(arguments)
	if err != nil {
		return nil, err
	}
	return s, sitedata.AdoptOffer(ctx, s)
}

// run takes a study to its report. prepare, if set, runs once the state folder is ours.
func (o *runOptions) run(ctx context.Context, s *study.Study, prepare func() error) error {
	out, err := studyfile.Resolve(".", o.out)
	if err != nil {
		return err
	}
	for _, spec := range s.Systems {
		if isSameFolder(filepath.Dir(spec.Model), filepath.Join(out, "models")) && spec.Model != "" {
			return fault.Place{File: spec.Model}.Errorf("this run would replace the output folder that holds the model it reads. Copy the model elsewhere, or give another --out")
		}
	}
	for _, site := range s.Sites {
		if o.store != "" && isSameFolder(site.Data, o.store) {
			return fault.Inputf("--store is the folder of site %s's data. Give the store a folder of its own", site.Name)
		}
	}
	if !o.detach && !isURL(out) {
		if err := output.Check(out); err != nil {
			return err
		}
	}
	session, err := o.connect(ctx)
	if err != nil {
		return err
	}
	defer session.Close()
	if err := o.checkSiteWorkers(s, session); err != nil {
		return err
	}
	if prepare != nil {
		if err := prepare(); err != nil {
			return err
		}
	}
	request := workflows.Request{Format: workflows.RequestFormat, Study: *s, Version: forewarn.Version(), Predictions: o.predictions}
	// A run that was killed may still be open. The new one replaces it and reuses its artifacts.
	start := client.StartWorkflowOptions{
		ID: "run-" + artifact.Digest(session.queue, s.Name, out)[:12], TaskQueue: session.queue, Memo: map[string]any{studyMemo: s.Name},
		WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_TERMINATE_EXISTING,
	}
	if o.detach {
		request.Out = out
		return detach(ctx, session, start, request)
	}
	result, err := o.attend(ctx, session, start, request)
	if err != nil {
		return err
	}
	setAside, err := result.Output.Write(ctx, session.store, out)
	if err != nil {
		return err
	}
	for _, name := range setAside {
		note("Your edits to the earlier output are kept as %s.", name)
	}
	return conclude(ctx, session, result, o.out, isURL(out))
}

func (o *runOptions) checkSiteWorkers(s *study.Study, session *session) error {
	remote := slices.IndexFunc(s.Sites, func(site study.Site) bool { return site.TaskQueue != "" })
	switch {
	case remote < 0:
	case session.Hosted && !o.detach:
		return fault.Inputf("site %s has its own worker, which cannot reach this command's embedded server. Give a cluster with --temporal", s.Sites[remote].Name)
	case o.predictions:
		note("Sites with their own worker release no predictions.")
	}
	return nil
}

// attend runs the study and waits. It does the work itself unless workers are there for it.
func (o *runOptions) attend(ctx context.Context, session *session, start client.StartWorkflowOptions, request workflows.Request) (workflows.Result, error) {
	hasWorkers := !session.Hosted && session.isServed(ctx, session.queue)
	if !hasWorkers && (o.taskQueue == "" || session.Hosted) {
		// A queue of its own keeps this passing worker from taking tasks of other studies.
		start.TaskQueue = privateQueuePrefix + rand.Text()
		stop, err := worker.Serve(session.Connection, worker.Config{TaskQueue: start.TaskQueue, Concurrency: o.concurrency()}, session.store, activities.SitePolicy{})
		if err != nil {
			return workflows.Result{}, err
		}
		defer stop()
	} else if !hasWorkers {
		note("Waiting for a worker on task queue %s.", session.queue)
	}
	running, err := session.Client.ExecuteWorkflow(ctx, start, workflows.Study, request)
	if err != nil {
		return workflows.Result{}, err
	}
	result, err := session.follow(ctx, running)
	if ctx.Err() != nil {
		session.abandon(running)
	}
	return result, err
}

func detach(ctx context.Context, session *session, start client.StartWorkflowOptions, request workflows.Request) error {
	running, err := session.Client.ExecuteWorkflow(ctx, start, workflows.Study, request)
	if err != nil {
		return err
	}
	session.warnIfUnserved(ctx)
	note("A worker will write the report to %s. `forewarn status` shows how far it is.", request.Out)
	say("%s\n", running.GetID())
	return nil
}

// conclude prints a finished run's table and where its report is.
func conclude(ctx context.Context, session *session, result workflows.Result, out string, keptByRun bool) error {
	summary, err := result.Output.Summary(ctx, session.store)
	if err != nil {
		return err
	}
	report := filepath.Join(out, "report.html")
	if keptByRun {
		report = strings.TrimSuffix(out, "/") + "/" + result.Output.Folder() + "/report.html"
	}
	say("\n%s\nReport: %s\n", summary, report)
	if result.Warning != "" {
		note("Warning: %s", result.Warning)
	}
	if result.GatesFailed > 0 {
		return errGateFailed
	}
	return nil
}

func isSameFolder(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

func isURL(location string) bool { return strings.Contains(location, "://") }
