// Package workflows says in which order a study's activities run, where, and how often they are
// tried. It does no I/O and no maths.
package workflows

import (
	"errors"
	"maps"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/forewarn/forewarn/activities"
	"github.com/forewarn/forewarn/internal/artifact"
	"github.com/forewarn/forewarn/internal/study"
)

// RequestFormat is the version of Request, which schedules keep.
const RequestFormat = 1

// Request asks for one run of a study.
type Request struct {
	Format      int         `json:"format"`
	Study       study.Study `json:"study"`
	Version     string      `json:"version,omitempty"` // the build that every worker must have; empty for a schedule
	Series      string      `json:"series,omitempty"`  // names what a schedule remembers between runs
	Created     time.Time   `json:"created,omitzero"`  // when the schedule was
	Out         string      `json:"out,omitempty"`     // where a worker writes the output; empty if the client will
	Predictions bool        `json:"predictions,omitempty"`
}

// Result is how a run ended.
type Result struct {
	Skipped     string `json:",omitempty"` // why a scheduled run did no work
	Output      activities.Output
	GatesFailed int    `json:",omitempty"` // of the last run that did work
	Warning     string `json:",omitempty"`
}

// maxPasses bounds how often a run starts again because its data changed or an artifact was lost.
const maxPasses = 5

// Study is the workflow that takes a study from its sites' files to its report.
func Study(ctx workflow.Context, request Request) (Result, error) {
	if request.Format > RequestFormat {
		return Result{}, temporal.NewNonRetryableApplicationError("a newer forewarn made this request. Upgrade the worker", activities.Permanent, nil)
	}
	r := &run{Request: request, ledger: Ledger{}, home: Place{HeartbeatTimeout: request.Study.HeartbeatTimeout}}
	if err := workflow.SetQueryHandler(ctx, ProgressQuery, r.progress); err != nil {
		return Result{}, err
	}
	for pass := 1; ; pass++ {
		// Whatever is intact is reused, so starting again makes only what is missing.
		result, err := r.pass(ctx)
		if unfinished := new(unfinishedDrop); errors.As(err, &unfinished) {
			return Result{Skipped: unfinished.Error(), GatesFailed: r.failedBefore}, nil
		}
		if activities.FailureType(err) != activities.Stale || pass == maxPasses {
			if err != nil && r.Series != "" && ctx.Err() == nil {
				// Nobody watches a schedule, whose history would go on showing the last good run.
				r.notify(ctx, activities.NotifyInput{Failure: "a scheduled run failed. `forewarn status` gives the cause"})
			}
			return result, err
		}
		workflow.GetLogger(ctx).Warn("starting the study again", "cause", err)
		for _, stage := range Stages {
			r.ledger.stage(stage).Count = Count{}
		}
	}
}

// run is the state of one Study.
type run struct {
	Request
	runner
	home   Place
	groups []*group
	job    artifact.Key
	models artifact.Key // the handover in the home store, once it is there

	// What a schedule's last run read, and how many of its gates failed.
	known        map[string]string
	failedBefore int
}

func (r *run) pass(ctx workflow.Context) (Result, error) {
	input := activities.OpenInput{Study: r.Study, Version: r.Version, Series: r.Series, Created: r.Created}
	opened, err := call[activities.Opened](ctx, &r.runner, r.home, activities.Open, input)
	if err != nil {
		return Result{}, err
	}
	r.job, r.models, r.groups = opened.Key, opened.Models, r.groupSites()
	r.known, r.failedBefore = opened.Inputs, opened.GatesFailed
	if err := r.inEachGroup(ctx, (*group).plan); err != nil {
		return Result{}, err
	}
	if r.known != nil && maps.Equal(r.inputs(), r.known) {
		return Result{Skipped: "nothing is new", GatesFailed: r.failedBefore}, nil
	}
	if err := r.inEachGroup(ctx, (*group).evaluate); err != nil {
		return Result{}, err
	}
	result, err := r.report(ctx)
	if err != nil {
		return Result{}, err
	}
	err = r.deliver(ctx, &result)
	return result, err
}

// inputs identifies the files that each site has now.
func (r *run) inputs() map[string]string {
	digests := map[string]string{}
	for _, g := range r.groups {
		for i := 0; i < len(g.plans) && !g.absent; i++ {
			digests[g.Study.Sites[g.sites[i]].Name] = g.plans[i].Inputs
		}
	}
	return digests
}

func (r *run) report(ctx workflow.Context) (result Result, _ error) {
	input := activities.ReportInput{Job: r.job, Models: r.models}
	for _, g := range r.groups {
		if g.absent {
			input.Absent = append(input.Absent, g.siteNames()...)
			continue
		}
		input.Releases = append(input.Releases, g.release)
		if r.Predictions && g.at.Queue == "" {
			predicted, err := call[activities.Done](ctx, &r.runner, r.home, activities.Predict, g.task(0))
			if err != nil {
				return result, err
			}
			result.Output.Predictions = predicted.Key
		}
	}
	reported, err := call[activities.Reported](ctx, &r.runner, r.home, activities.Report, input)
	result.Output.Bundle, result.GatesFailed, result.Output.Record = reported.Key, reported.GatesFailed, r.record(ctx)
	return result, err
}

func (r *run) record(ctx workflow.Context) activities.Record {
	info := workflow.GetInfo(ctx)
	record := activities.Record{
		Format: activities.RecordFormat, Workflow: info.WorkflowExecution.ID, Started: info.WorkflowStartTime.UTC(),
		Seconds: workflow.Now(ctx).Sub(info.WorkflowStartTime).Seconds(),
		Sites:   map[string]string{}, Execution: r.Study.Execution, Stages: r.ledger.stages(),
	}
	for _, site := range r.Study.Sites {
		record.Sites[site.Name] = site.Data
	}
	return record
}

func (r *run) deliver(ctx workflow.Context, result *Result) error {
	input := activities.PublishInput{Job: r.job, Models: r.models, Output: result.Output, Location: r.Out, Inputs: r.inputs()}
	if r.Out != "" {
		if err := r.home.execute(ctx, patientRetries, activities.Publish, input).Get(ctx, nil); err != nil {
			return err
		}
	}
	if result.GatesFailed > 0 {
		result.Warning = r.notify(ctx, activities.NotifyInput{Output: result.Output})
	}
	if r.Series == "" {
		return nil
	}
	return r.home.execute(ctx, patientRetries, activities.Commit, input).Get(ctx, nil)
}

// notify calls the study's webhook, if it has one, and returns a warning if that failed.
func (r *run) notify(ctx workflow.Context, input activities.NotifyInput) (warning string) {
	if input.Study, input.Webhook = r.Study.Name, r.Study.Monitor.Webhook; input.Webhook == "" {
		return ""
	}
	err := r.home.execute(ctx, briefRetries, activities.Notify, input).Get(ctx, nil)
	if err == nil {
		return ""
	}
	warning = "nobody was told: the webhook could not be called"
	if cause := new(temporal.ApplicationError); errors.As(err, &cause) {
		warning = "nobody was told of the failed gates: " + cause.Message()
	}
	workflow.GetLogger(ctx).Error(warning)
	return warning
}

func (r *run) progress() (Progress, error) {
	progress := Progress{Stages: r.ledger.counts(), Awaiting: map[string]string{}}
	for _, g := range r.groups {
		if g.busy && g.at.Queue != "" {
			for _, name := range g.siteNames() {
				progress.Awaiting[name] = g.at.Queue
			}
		}
	}
	return progress, nil
}

// Register makes a worker run the workflows.
func Register(registry worker.WorkflowRegistry) {
	for _, function := range []any{Study, Share, Ship} {
		registry.RegisterWorkflow(function)
	}
}
