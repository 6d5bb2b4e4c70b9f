package activities

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/forewarn/forewarn/internal/artifact"
	"github.com/forewarn/forewarn/internal/gate"
	"github.com/forewarn/forewarn/internal/report"
	"github.com/forewarn/forewarn/internal/study"
)

// bundle is a run's output files, less the predictions and run.json.
type bundle struct {
	Files       map[string][]byte
	Summary     string // for the terminal
	GatesFailed int
}

var bundles = artifact.Of[bundle]{Kind: "reports.gob"}

// ReportInput holds each worker's release, and names the sites that were given up on.
type ReportInput struct {
	Task
	Releases []artifact.Key
	Absent   []string
}

// Reported is a bundle of output files, under Key.
type Reported struct {
	Done
	GatesFailed int
}

type reporter struct{ *Env }

func (r reporter) report(ctx context.Context, input ReportInput) (reported Reported, _ error) {
	j, err := r.job(ctx, input.Job)
	if err != nil {
		return reported, err
	}
	key := bundles.Name(j.publicScience(), j.Study.SiteNames(), input.Models, input.Releases, input.Absent)
	made, err := bundles.Get(ctx, r.store, key)
	computed := artifact.IsLost(err)
	if computed {
		if made, err = r.render(ctx, j, input); err == nil {
			err = bundles.Put(ctx, r.store, key, made)
		}
	}
	if err != nil {
		return reported, err
	}
	reported.Done, _ = counted(computed, nil)
	reported.Key, reported.GatesFailed = key, made.GatesFailed
	return reported, nil
}

func (r reporter) render(ctx context.Context, j *job, input ReportInput) (*bundle, error) {
	results, err := r.results(ctx, j, input)
	if err != nil {
		return nil, err
	}
	made := &bundle{GatesFailed: len(gate.Failed(results.Gates))}
	if made.Files, err = report.Render(ctx, results); err != nil {
		return nil, err
	}
	var summary strings.Builder
	if err := report.Summary(&summary, results); err != nil {
		return nil, err
	}
	made.Summary = summary.String()
	return made, r.addModels(ctx, j, input.Models, made.Files)
}

func (r reporter) results(ctx context.Context, j *job, input ReportInput) (*report.Results, error) {
	results := &report.Results{Format: report.Format, Study: j.publicScience(), Absent: input.Absent}
	finishedModels, err := r.finishedModels(ctx, j, input.Models)
	if err != nil {
		return nil, err
	}
	for _, m := range finishedModels {
		results.Systems = append(results.Systems, m.Card())
	}
	for _, key := range input.Releases {
		released, err := releases.Get(ctx, r.store, key)
		if err != nil {
			return nil, err
		}
		results.Sites = append(results.Sites, released.Sites...)
		results.Transport = append(results.Transport, released.Transport...)
	}

	// The order is the study's, whichever worker a site has.
	sites, systems := append(j.Study.SiteNames(), study.PooledSite), j.Study.SystemNames()
	byName := func(names []string, a, b string) int { return slices.Index(names, a) - slices.Index(names, b) }
	slices.SortFunc(results.Sites, func(a, b report.Site) int { return byName(sites, a.Name, b.Name) })
	slices.SortFunc(results.Transport, func(a, b report.TransportCell) int {
		return cmp.Or(byName(systems, a.System, b.System), byName(sites, a.Train, b.Train), byName(sites, a.Test, b.Test))
	})

	var reference report.Site
	for _, site := range results.Sites {
		if site.Pooled || j.Study.IsReference(site.Name) {
			reference = site
		}
		// A worker finds leakage among its own sites, stay by stay. Across workers only this shows.
		isTwin := func(other report.Site) bool { return other.Name != site.Name && other.Digest == site.Digest }
		if twin := slices.IndexFunc(results.Sites, isTwin); site.Trains && twin >= 0 {
			return nil, public(BadInput, "leakage: site %s holds the same stays as training site %s. Keep each stay under one site",
				results.Sites[twin].Name, site.Name)
		}
	}
	results.Gates = gate.Judge(results, &reference)
	return results, nil
}

func (r reporter) addModels(ctx context.Context, j *job, key artifact.Key, files map[string][]byte) error {
	encoded, err := shared(ctx, r.Env, handovers, key)
	if err != nil {
		return err
	}
	loaded, err := r.finishedModels(ctx, j, key)
	if err != nil {
		return err
	}
	names := report.FileNames(j.Study.SystemNames())
	for i, m := range loaded {
		stem := "models/" + names[m.Name]
		files[stem+".json"] = encoded.Candidates[i].Model
		exported, err := m.XGBoost()
		if err != nil {
			return err
		}
		if exported != nil {
			files[stem+".xgboost.json"] = exported
		}
	}
	return nil
}
