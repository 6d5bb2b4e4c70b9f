package activities

import (
	"context"
	"path"
	"slices"
	"time"

	"github.com/forewarn/forewarn/internal/artifact"
	"github.com/forewarn/forewarn/internal/gate"
	"github.com/forewarn/forewarn/internal/output"
	"github.com/forewarn/forewarn/internal/report"
)

// series is what a schedule remembers between its runs.
type series struct {
	Format  int       `json:"format"`
	Tick    int       `json:"tick"`
	Created time.Time `json:"created"`
	// These are digests of what the last run read.
	Settings string            `json:"settings"`
	Saved    string            `json:"saved_models"`
	Inputs   map[string]string `json:"inputs"`
	Failed   int               `json:"gates_failed"`
	Reported map[string]int    `json:"reported"` // by site, the last tick that had its figures
	Models   *handover         `json:"models"`
	History  report.History    `json:"history"`
}

const seriesFormat = 1

var seriesRecords = artifact.Of[series]{Kind: "kept/schedules.json"}

func (e *Env) series(ctx context.Context, name string) (*series, error) {
	past, err := recall(ctx, e, seriesRecords, seriesRecords.Name(name))
	if past == nil {
		return &series{Format: seriesFormat, Reported: map[string]int{}}, err
	}
	return past, checkFormat("a schedule's record", past.Format, seriesFormat)
}

// PublishInput is a finished run and where it goes.
type PublishInput struct {
	Task
	Output   Output
	Location string
	Inputs   map[string]string `json:",omitempty"` // for a schedule: a digest of the files of each site that answered
}

type publisher struct{ *Env }

// publish writes the output of a run that no client waits for.
func (p publisher) publish(ctx context.Context, input PublishInput) (Done, error) {
	j, err := p.job(ctx, input.Job)
	if err != nil {
		return Done{}, err
	}
	if j.Series == "" {
		_, err := input.Output.Write(ctx, p.store, input.Location)
		return Done{}, err
	}
	next, err := p.nextInSeries(ctx, j, input)
	if err != nil {
		return Done{}, err
	}
	page, err := report.RenderHistory(&next.History)
	if err != nil {
		return Done{}, err
	}
	if err := input.Output.keep(ctx, p.store, input.Location, map[string][]byte{historyFile: page}); err != nil {
		return Done{}, err
	}
	return Done{}, keepHistory(ctx, input.Location, next.History)
}

const historyFile = "history.html"

// keepHistory writes a copy of the page, named by its first run, that another study's will not replace.
func keepHistory(ctx context.Context, location string, history report.History) error {
	folder := "histories/" + path.Base(history.Runs[0].Folder)
	history.Runs = slices.Clone(history.Runs)
	for i := range history.Runs {
		history.Runs[i].Folder = "../../" + history.Runs[i].Folder
	}
	page, err := report.RenderHistory(&history)
	if err != nil {
		return err
	}
	return output.PublishBeside(ctx, location, folder, map[string][]byte{historyFile: page})
}

// commit makes a schedule's run count. It comes last, so that a run that fails is done again.
func (p publisher) commit(ctx context.Context, input PublishInput) (Done, error) {
	j, err := p.job(ctx, input.Job)
	if err != nil {
		return Done{}, err
	}
	next, err := p.nextInSeries(ctx, j, input)
	if err != nil {
		return Done{}, err
	}
	return Done{}, seriesRecords.Put(ctx, p.store, seriesRecords.Name(j.Series), next)
}

func (p publisher) nextInSeries(ctx context.Context, j *job, input PublishInput) (*series, error) {
	record, err := p.series(ctx, j.Series)
	if err != nil || record.Tick >= j.Tick {
		return record, err
	}
	results, err := p.resultsOf(ctx, input.Output.Bundle)
	if err != nil {
		return nil, err
	}
	record.Tick, record.Created, record.Failed = j.Tick, j.Created, len(gate.Failed(results.Gates))
	record.Settings, record.Saved, record.Inputs = j.settingsDigest(), artifact.Digest(j.Saved), input.Inputs
	for site := range input.Inputs {
		record.Reported[site] = j.Tick
	}
	run := report.NewHistoryRun(input.Output.Record.Started, input.Output.Folder(), results)
	record.History = report.History{Format: report.HistoryFormat, Study: j.Study.Name, Runs: append(record.History.Runs, run)}
	record.Models, err = handovers.Get(ctx, p.store, input.Models)
	return record, err
}

func (e *Env) resultsOf(ctx context.Context, key artifact.Key) (*report.Results, error) {
	made, err := bundles.Get(ctx, e.store, key)
	if err != nil {
		return nil, err
	}
	return report.ReadResults(made.Files["results.json"])
}
