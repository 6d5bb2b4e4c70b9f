package activities

import (
	"context"

	"github.com/forewarn/forewarn/internal/artifact"
	"github.com/forewarn/forewarn/internal/describe"
	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/report"
	"github.com/forewarn/forewarn/internal/study"
	"github.com/forewarn/forewarn/internal/system"
)

// release is the final figures of one worker's sites: all that leaves a hospital, besides a model
// that was trained there.
type release struct {
	Sites     []report.Site
	Transport []report.TransportCell
}

var releases = artifact.Of[release]{Kind: "releases.json"}

type releaser struct{ *view }

// release collects the figures of all panels. Key is the release.
func (r releaser) release(ctx context.Context, task Task) (Done, error) {
	var all release
	for i := range r.design.Panels {
		if !r.design.Panels[i].IsDrop {
			task.Index = i
			site, err := r.site(ctx, task)
			if err != nil {
				return Done{}, err
			}
			all.Sites = append(all.Sites, site)
		}
	}
	for task.Subject = len(r.science().Systems); task.Subject < len(r.design.Candidates); task.Subject++ {
		c := &r.design.Candidates[task.Subject]
		for task.Index = range r.design.Sites {
			headline, err := outcome(ctx, r.Env, headlines, evaluator(r).transport, task)
			if err != nil {
				return Done{}, err
			}
			if headline != nil {
				all.Transport = append(all.Transport, report.TransportCell{
					System: r.science().Systems[c.System].Name, Train: c.TrainSite, Test: r.design.Sites[task.Index].Name, Headline: *headline,
				})
			}
		}
	}
	if err := r.recordDisclosures(ctx); err != nil {
		return Done{}, err
	}
	key, err := releases.Add(ctx, r.store, &all)
	return Done{Key: key}, err
}

// outcome reads what an earlier task made, nil if nothing. Running it again only finds its key.
func outcome[T any](ctx context.Context, e *Env, kind artifact.Of[T], run func(context.Context, Task) (Done, error), task Task) (*T, error) {
	done, err := run(ctx, task)
	if err != nil || done.Key == "" {
		return nil, err
	}
	return kind.Get(ctx, e.store, done.Key)
}

func (v *view) figures(ctx context.Context, task Task) (*eval.Site, error) {
	return outcome(ctx, v.Env, siteFigures, evaluator{v}.merge, task)
}

// site reports on panel Index. The first panels are the sites', in order.
func (r releaser) site(ctx context.Context, task Task) (site report.Site, err error) {
	p := &r.design.Panels[task.Index]
	if p.Name == study.PooledSite {
		site, err = r.pool(ctx)
	} else {
		site, err = r.describeSite(ctx, r.design.Sites[task.Index])
		site.Trains = r.design.Sites[task.Index].Trains
	}
	if err != nil {
		return site, err
	}
	site.Name, site.Judged = p.Name, judgedAs(r.science(), site.Trains)
	if site.Figures, err = r.figures(ctx, task); err != nil {
		return site, err
	}
	if site.Notes, err = r.notes(ctx, task, site.Profile.Measured()); err != nil {
		return site, err
	}
	if r.job.Series != "" && !site.Pooled {
		site.Drop, err = r.drop(ctx, task)
	}
	return site, err
}

// pool describes the training sites as one.
func (r releaser) pool(ctx context.Context) (report.Site, error) {
	pooled := report.Site{Pooled: true, Trains: true}
	var (
		tally   describe.Tally
		stays   []icu.Stay
		digests []any
	)
	for _, s := range r.design.sitesByName() {
		site := r.design.Sites[s]
		if !site.Trains {
			continue
		}
		siteRoster, err := shared(ctx, r.Env, rosters, site.Roster)
		if err != nil {
			return pooled, err
		}
		description, err := r.describeSite(ctx, site)
		if err != nil {
			return pooled, err
		}
		tally.Add(siteRoster.Tally)
		pooled.Exclusions.Add(description.Exclusions)
		stays, digests = append(stays, siteRoster.stays(site.Name)...), append(digests, site.Digest)
	}
	pooled.Digest, pooled.Profile = artifact.Digest(digests...), tally.Profile(stays)
	return pooled, nil
}

func (r releaser) notes(ctx context.Context, task Task, measured []string) (map[string]report.SystemNotes, error) {
	effects, err := outcome(ctx, r.Env, effectSets, explainer(r).explain, task)
	if err != nil {
		return nil, err
	}
	finishedModels, err := r.finishedModels(ctx, r.job, task.Models)
	if err != nil {
		return nil, err
	}
	all := map[string]report.SystemNotes{}
	for i, m := range finishedModels {
		notes := report.SystemNotes{Lacking: m.Lacking(measured)}
		if effects != nil {
			notes.Effects = (*effects)[m.Name]
		}
		if err := r.noteOverlap(ctx, &notes, &r.design.Panels[task.Index], &r.design.Candidates[i], m); err != nil {
			return nil, err
		}
		all[m.Name] = notes
	}
	return all, nil
}

// finishedModels loads the study's systems from a handover.
func (e *Env) finishedModels(ctx context.Context, j *job, key artifact.Key) ([]*system.Model, error) {
	return cached(e, key, func() ([]*system.Model, error) {
		finishedModels, err := shared(ctx, e, handovers, key)
		loaded := make([]*system.Model, len(j.Study.Systems))
		for i := 0; i < len(loaded) && err == nil; i++ {
			loaded[i], err = system.Load(finishedModels.Candidates[i].Model, &j.Study.Science)
		}
		return loaded, err
	})
}
