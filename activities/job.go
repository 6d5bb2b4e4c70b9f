package activities

import (
	"context"
	"slices"
	"time"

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
	Series  string    // set for a schedule's runs
	Tick    int       // counts the schedule's runs that did work, from 1
	Created time.Time // when the schedule was
	// Reported has, by site, the last tick that counted with that site's figures in it.
	Reported map[string]int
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
	Created time.Time `json:",omitzero"` // when the schedule was
}

// Opened is a run's job, under Key, and what the schedule's last run left.
type Opened struct {
	Done
	// Inputs has the digest of each site's files at that run. It is empty if the schedule was created,
	// or the build has changed, since.
	Inputs      map[string]string `json:",omitempty"`
	GatesFailed int               `json:",omitempty"`
	Models      artifact.Key      `json:",omitempty"` // the models to keep frozen
}

type opener struct{ *Env }

func (o opener) open(ctx context.Context, input OpenInput) (opened Opened, err error) {
	j := job{Version: forewarn.Version(), Study: input.Study, Series: input.Series, Created: input.Created}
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
		if opened, err = o.continueSeries(ctx, &j); err != nil {
			return opened, err
		}
	}
	opened.Key, err = jobs.Add(ctx, o.store, &j)
	return opened, err
}

func (o opener) continueSeries(ctx context.Context, j *job) (opened Opened, _ error) {
	past, err := o.series(ctx, j.Series)
	if err != nil {
		return opened, err
	}
	j.Tick, j.Reported, opened.GatesFailed = past.Tick+1, past.Reported, past.Failed
	// Since an earlier schedule's last run, its output may have been removed or replaced.
	if past.Created.Equal(j.Created) && past.Settings == j.settingsDigest() {
		opened.Inputs = past.Inputs
	}
	switch {
	case past.Models == nil || j.Study.Monitor.Retrain:
	case past.Saved == artifact.Digest(j.Saved):
		opened.Models, err = handovers.Add(ctx, o.store, past.Models)
	case past.Created.Equal(j.Created):
		err = public(BadInput, "a model file of this schedule has changed, and the schedule keeps its models frozen. "+
			"Put the file back or, to monitor the new model, delete the schedule and create it again")
	}
	return opened, err
}

// settingsDigest changes with all but the data that could change a scheduled run's output.
func (j *job) settingsDigest() string {
	return artifact.Digest(j.Version, j.Study.Science, j.Study.Sites, j.Study.Monitor.Drops, j.Saved)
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
