package activities

import (
	"context"
	"slices"

	"github.com/forewarn/forewarn"
	"github.com/forewarn/forewarn/internal/artifact"
	"github.com/forewarn/forewarn/internal/sitedata"
	"github.com/forewarn/forewarn/internal/study"
)

// job is all that a worker needs to know of a run. It goes to every site, so it holds no patient data.
type job struct {
	Version string
	Study   study.Study
	Saved   sitedata.SavedModels
	Series  string // set for a schedule's runs
	Tick    int    // counts the schedule's runs that did work, from 1
	FitTick int    // the tick whose stays the models were made from
}

var jobs = artifact.Of[job]{Kind: "jobs.json"}

func (e *Env) job(ctx context.Context, key artifact.Key) (*job, error) {
	j, err := shared(ctx, e, jobs, key)
	if err != nil {
		return nil, err
	}
	return j, checkVersion(j.Version)
}

func checkVersion(version string) error {
	if version == forewarn.Version() {
		return nil
	}
	return public(Permanent, "a worker runs forewarn build %s, but the study was started with build %s, and their figures may differ. "+
		"Run the same build everywhere: `forewarn version` shows it", forewarn.Version(), version)
}

// OpenInput starts a run.
type OpenInput struct {
	Study   study.Study
	Version string // the client's build; a schedule has none, and takes the worker's
	Series  string
}

// Opened is a run's job, under Key, and what the schedule's last run left.
type Opened struct {
	Done
	Inputs      string       `json:",omitempty"` // what that run read
	GatesFailed int          `json:",omitempty"`
	Models      artifact.Key `json:",omitempty"` // the models to keep frozen
}

type opener struct{ *Env }

func (o opener) open(ctx context.Context, input OpenInput) (opened Opened, err error) {
	j := job{Version: forewarn.Version(), Study: input.Study, Series: input.Series}
	if input.Version != "" {
		if err := checkVersion(input.Version); err != nil {
			return opened, err
		}
	}
	j.Study.Monitor.Webhook = ""
	if j.Saved, err = sitedata.ReadSavedModels(ctx, &j.Study.Science); err != nil {
		return opened, err
	}
	if j.Series != "" {
		past, err := o.series(ctx, j.Series)
		if err != nil {
			return opened, err
		}
		j.Tick, j.FitTick = past.Tick+1, past.Tick+1
		opened.Inputs, opened.GatesFailed = past.Inputs, past.Failed
		if past.Models != nil && !j.Study.Monitor.Retrain {
			j.FitTick = past.FitTick
			if opened.Models, err = handovers.Add(ctx, o.store, past.Models); err != nil {
				return opened, err
			}
		}
	}
	opened.Key, err = jobs.Add(ctx, o.store, &j)
	return opened, err
}

// publicScience is the study's settings without the paths of its saved models.
func (j *job) publicScience() study.Science {
	science := j.Study.Science
	science.Systems = slices.Clone(science.Systems)
	for i := range science.Systems {
		if spec := &science.Systems[i]; spec.Model != "" {
			spec.Model = "digest " + artifact.Digest(j.Saved[spec.Name])
		}
	}
	return science
}
