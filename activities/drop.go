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
// It stops at a guarded site with too few new patients, and returns its name.
func (d *drafting) addDropPanels(ctx context.Context) (tooFewNew string, _ error) {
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
		book, patients, err := d.noteArrivals(ctx, s, least)
		if err != nil {
			return "", err
		}
		if patients > 0 && d.tooFew(patients) {
			return site.Name, nil
		}
		drops := book.drops(d.stays[s])
		since := drops[max(0, len(drops)-d.job.Study.Monitor.Drops)]
		site.HasNews = drops[len(drops)-1] == d.job.Tick
		set := d.choose(func(at int, stay *icu.Stay) bool {
			return at == s && book.Stays[stay.ID].Tick >= since && !trainedOn(at, stay)
		})
		if set.Patients >= least {
			d.Panels = append(d.Panels, panel{Name: site.Name, IsDrop: true, Set: set})
		}
	}
	return "", nil
}

func (d *drafting) noteArrivals(ctx context.Context, site, least int) (book *arrivals, patients int, err error) {
	key := arrivalBooks.Name(d.job.Series, d.Sites[site].Name)
	if book, err = recall(ctx, d.Env, arrivalBooks, key); err != nil {
		return nil, 0, err
	} else if book == nil {
		book = newArrivals()
	}
	if err := checkFormat("a schedule's list of stays", book.Format, arrivalsFormat); err != nil {
		return nil, 0, err
	}
	description, err := d.describeSite(ctx, d.Sites[site])
	if err != nil {
		return nil, 0, err
	}
	patients = book.note(d.job.Tick, d.stays[site], description.Exclusions.Total(), description.Profile, least)
	return book, patients, arrivalBooks.Put(ctx, d.store, key, book)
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
	task.Index = slices.IndexFunc(r.design.Panels, func(p panel) bool { return p.IsDrop && p.Name == name })
	if task.Index < 0 {
		return &report.Drop{Repeated: repeated}, nil
	}
	set := r.design.Panels[task.Index].Set
	figures, err := r.figures(ctx, task)
	if err != nil {
		return nil, err
	}
	request, err := sitedata.Request(&r.job.Study, &study.Site{}, r.job.Saved)
	if err != nil {
		return nil, err
	}
	key := dropProfiles.Name(set.Digest, request.Variables)
	profile, err := dropProfiles.Obtain(ctx, r.store, key, func() (*describe.Profile, error) { return r.profile(ctx, set, request.Variables) })
	if err != nil {
		return nil, err
	}
	book, err := arrivalBooks.Get(ctx, r.store, arrivalBooks.Name(r.job.Series, name))
	if err != nil {
		return nil, err
	}
	return &report.Drop{Repeated: repeated, Stays: set.Stays, Profile: *profile, Figures: figures, Shift: describe.Shift(book.Baseline, *profile)}, nil
}

func (r releaser) profile(ctx context.Context, set staySet, variables []icu.Variable) (*describe.Profile, error) {
	g, err := r.gather(ctx, set)
	if err != nil {
		return nil, err
	}
	var (
		tally describe.Tally
		mutex sync.Mutex
	)
	err = parallel.For(ctx, len(g.shards), func(i int) error {
		cohort, err := r.take(ctx, g.shards[i].shard, g.shards[i].stays(g.stays))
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
