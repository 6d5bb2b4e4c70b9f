package activities

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/forewarn/forewarn/internal/artifact"
	"github.com/forewarn/forewarn/internal/describe"
	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/parallel"
	"github.com/forewarn/forewarn/internal/report"
	"github.com/forewarn/forewarn/internal/sitedata"
	"github.com/forewarn/forewarn/internal/study"
	"github.com/forewarn/forewarn/internal/system"
)

var dropProfiles = artifact.Of[describe.Profile]{Kind: "profiles.json"}

// recall reads a record that cannot be made again. It is nil if there is none yet.
func recall[T any](ctx context.Context, e *Env, kind artifact.Of[T], key artifact.Key) (*T, error) {
	record, err := kind.Get(ctx, e.store, key)
	var lost *artifact.LostError
	switch {
	case !errors.As(err, &lost):
		return record, err
	case lost.Damaged:
		return nil, public(Permanent, "%v, and it holds a schedule's memory. Restore it from a backup, or create the schedule under a new name", lost)
	}
	return nil, nil
}

// addDropPanels adds, for each site, the stays of its latest drops that no model was trained on.
// It stops at a guarded site where too few patients have changed, and returns its name.
func (d *drafting) addDropPanels(ctx context.Context) (heldBack string, _ error) {
	trainedOn, err := d.trainedOn(ctx)
	if err != nil {
		return "", err
	}
	least := eval.MinPatients
	if d.guardsSite() {
		least = max(least, d.policy.MinCohort)
	}
	for s := range d.Sites {
		site := &d.Sites[s]
		siteRoster, err := shared(ctx, d.Env, rosters, site.Roster)
		if err != nil {
			return "", err
		}
		book, err := d.arrivalsOf(ctx, site.Name)
		if err != nil {
			return "", err
		}
		patients := book.note(d.job.Tick, d.stays[s], siteRoster.Excluded, least)
		drops := book.drops(d.stays[s], siteRoster.Excluded)
		since := drops[max(0, len(drops)-d.job.Study.Monitor.Drops)]
		site.HasNews = drops[len(drops)-1] == d.job.Tick
		set := d.choose(func(at int, stay *icu.Stay) bool {
			return at == s && book.Stays[stay.ID].Included >= since && !trainedOn(at, stay)
		})
		if set.Patients >= least {
			d.Panels = append(d.Panels, panel{Name: site.Name, IsDrop: true, Set: set})
		}
		if exposes, err := d.view().wouldExpose(ctx, s); err != nil {
			return "", err
		} else if exposes || patients > 0 && d.tooFew(patients) {
			return site.Name, nil
		}
		if err := d.updateBaseline(ctx, s, &book.Baseline, patients, least); err != nil {
			return "", err
		}
		if err := arrivalBooks.Put(ctx, d.store, arrivalBooks.Name(d.job.Series, site.Name), book); err != nil {
			return "", err
		}
	}
	return "", nil
}

// arrivalsOf is a site's book without the entries of ticks that failed, or that went on without the site.
func (d *drafting) arrivalsOf(ctx context.Context, site string) (*arrivals, error) {
	book, err := recall(ctx, d.Env, arrivalBooks, arrivalBooks.Name(d.job.Series, site))
	if book == nil {
		return newArrivals(), err
	}
	book.forgetAfter(d.job.Reported[site])
	return book, checkFormat("a schedule's list of stays", book.Format, arrivalsFormat)
}

// updateBaseline sets a site's baseline at its first drop of least patients, and then follows corrections.
func (d *drafting) updateBaseline(ctx context.Context, site int, b *baseline, newPatients, least int) error {
	if b.Tick == 0 && newPatients >= least {
		description, err := d.describeSite(ctx, d.Sites[site])
		*b = newBaseline(d.job.Tick, d.stays[site], description.Profile)
		return err
	}
	stays := b.revise(d.job.Tick, d.job.Reported[d.Sites[site].Name], d.stays[site], least)
	if stays == nil {
		return nil
	}
	ids := map[string]bool{}
	for _, stay := range stays {
		ids[stay.ID] = true
	}
	profile, err := d.view().profile(ctx, d.choose(func(at int, stay *icu.Stay) bool { return at == site && ids[stay.ID] }))
	if err == nil {
		b.describe(stays, *profile)
	}
	return err
}

// trainedOn tells the stays that any system but a baseline would score in-sample.
func (d *drafting) trainedOn(ctx context.Context) (func(site int, stay *icu.Stay) bool, error) {
	science := &d.job.Study.Science
	var tests []func(int, *icu.Stay) bool
	for i, spec := range science.Systems {
		c := &d.Candidates[i]
		switch {
		case spec.Model != "" || d.Inherited != "" && system.NeedsOf(spec).Training:
			m, err := d.loadModel(ctx, science, c.Model)
			if err != nil {
				return nil, err
			}
			if list, err := d.trainingListOf(ctx, m.Model); err != nil {
				return nil, err
			} else if list != nil {
				tests = append(tests, func(_ int, stay *icu.Stay) bool { return list.saw(stay, len(c.Folds) > 0) })
			}
		case system.NeedsOf(spec).Training && len(c.Folds) == 0:
			tests = append(tests, func(site int, stay *icu.Stay) bool {
				return d.Sites[site].Trains && (science.Validation == study.InSample || !d.heldOut(stay))
			})
		}
	}
	return func(site int, stay *icu.Stay) bool {
		return slices.ContainsFunc(tests, func(test func(int, *icu.Stay) bool) bool { return test(site, stay) })
	}, nil
}

// drop reports on the newest stays of the site of panel Index.
func (r releaser) drop(ctx context.Context, task Task) (*report.Drop, error) {
	name, repeated := r.design.Sites[task.Index].Name, !r.design.Sites[task.Index].HasNews
	if task.Index = r.design.dropPanel(name); task.Index < 0 {
		return &report.Drop{Repeated: repeated}, nil
	}
	set := r.design.Panels[task.Index].Set
	figures, err := r.figures(ctx, task)
	if err != nil {
		return nil, err
	}
	profile, err := r.profile(ctx, set)
	if err != nil {
		return nil, err
	}
	book, err := arrivalBooks.Get(ctx, r.store, arrivalBooks.Name(r.job.Series, name))
	if err != nil {
		return nil, err
	}
	return &report.Drop{Repeated: repeated, Stays: set.Stays, Profile: *profile, Figures: figures, Shift: describe.Shift(book.Baseline.Profile, *profile)}, nil
}

func (v *view) profile(ctx context.Context, set staySet) (*describe.Profile, error) {
	request, err := sitedata.Request(&v.job.Study, &study.Site{}, v.job.Saved)
	if err != nil {
		return nil, err
	}
	key := dropProfiles.Name(set.Digest, request.Variables)
	return dropProfiles.Obtain(ctx, v.store, key, func() (*describe.Profile, error) { return v.tallyProfile(ctx, set, request.Variables) })
}

func (v *view) tallyProfile(ctx context.Context, set staySet, variables []icu.Variable) (*describe.Profile, error) {
	g, err := v.gather(ctx, set)
	if err != nil {
		return nil, err
	}
	var (
		tally describe.Tally
		mutex sync.Mutex
	)
	err = parallel.For(ctx, len(g.shards), func(i int) error {
		cohort, err := v.take(ctx, g.shards[i].shard, g.shards[i].stays(g.stays))
		if err != nil {
			return err
		}
		part := describe.NewTally(cohort, variables)
		mutex.Lock()
		defer mutex.Unlock()
		tally.Add(part)
		return nil
	})
	return new(tally.Profile(g.stays)), err
}
