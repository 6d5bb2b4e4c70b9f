package activities

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/forewarn/forewarn/internal/artifact"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/study"
	"github.com/forewarn/forewarn/internal/system"
)

// candidate is a model to be judged.
type candidate struct {
	System    int          // its entry in the study
	TrainSite string       // set if it was trained on that site alone, for the table of transport
	Model     artifact.Key // scores every stay that Folds does not
	// Folds score the training sites' stays: one per fold of cv, or one per site left out, in the
	// order of the study's train.
	Folds     []artifact.Key
	Reference staySet // the stays whose scores give its thresholds; empty if it was inherited
}

// fit is a model that is still to be trained.
type fit struct {
	System   int
	Model    artifact.Key
	Features string
	Rungs    []int
	Set      staySet
}

func (d *design) featureSets(site int) (sets []string) {
	for _, f := range d.Fits {
		if len(f.Set.Members[site]) > 0 && !slices.Contains(sets, f.Features) {
			sets = append(sets, f.Features)
		}
	}
	return sets
}

func (d *drafting) addCandidates(ctx context.Context) error {
	if d.Inherited != "" {
		return d.inheritCandidates(ctx)
	}
	s := &d.job.Study
	training := d.choose(func(at int, stay *icu.Stay) bool {
		isHeldOut := d.Sites[at].Trains && s.Validation == study.Holdout && d.heldOut(stay)
		return s.IsReference(stay.Site) && !isHeldOut
	})
	foldSets := d.foldSets()
	for i, spec := range s.Systems {
		needs, c := system.NeedsOf(spec), candidate{System: i, Reference: training}
		sets := []staySet{training}
		if needs.Training || needs.Stays {
			sets = append(sets, foldSets...)
		}
		for _, set := range sets {
			key, err := d.planModel(ctx, i, set)
			if err != nil {
				return err
			}
			c.Folds = append(c.Folds, key)
		}
		c.Model, c.Folds = c.Folds[0], c.Folds[1:]
		d.Candidates = append(d.Candidates, c)
	}
	if len(s.Train) < 2 {
		return nil
	}
	for _, name := range s.Train {
		set := d.choose(func(_ int, stay *icu.Stay) bool { return stay.Site == name && !d.heldOut(stay) })
		// A site that cannot train alone still serves in the pool.
		if d.septicAmong(set) < minSepticToTrainAlone || d.tooFew(set.Patients) {
			continue
		}
		for i, spec := range s.Systems {
			if system.NeedsOf(spec).Training {
				key, err := d.planModel(ctx, i, set)
				if err != nil {
					return err
				}
				d.Candidates = append(d.Candidates, candidate{System: i, TrainSite: name, Model: key, Reference: set})
			}
		}
	}
	return nil
}

const minSepticToTrainAlone = 11

func (d *drafting) members(set staySet) []icu.Stay {
	stays := make([]icu.Stay, 0, set.Stays)
	for _, s := range d.sitesByName() {
		for i, isMember := range set.Members[s] {
			if isMember {
				stays = append(stays, d.stays[s][i])
			}
		}
	}
	icu.Pack(stays)
	return stays
}

func (d *drafting) septicAmong(set staySet) int {
	return len(slices.DeleteFunc(d.members(set), func(stay icu.Stay) bool { return !stay.Septic }))
}

// foldSets lists the training stays of each model in candidate.Folds.
func (d *drafting) foldSets() (sets []staySet) {
	s := &d.job.Study
	switch {
	case s.Validation == study.CrossValidation && len(s.Train) > 0:
		for fold := range folds {
			sets = append(sets, d.choose(func(at int, stay *icu.Stay) bool { return d.Sites[at].Trains && foldOf(stay, s.Seed) != fold }))
		}
	case s.Validation == study.LeaveOneSiteOut:
		for _, leftOut := range s.Train {
			sets = append(sets, d.choose(func(at int, stay *icu.Stay) bool { return d.Sites[at].Trains && stay.Site != leftOut }))
		}
	}
	return sets
}

// planModel returns the key of a system's model. It makes the model at once unless that takes training.
func (d *drafting) planModel(ctx context.Context, index int, set staySet) (artifact.Key, error) {
	science := &d.job.Study.Science
	spec := science.Systems[index]
	needs := system.NeedsOf(spec)
	if needs.Training || needs.Stays {
		if err := d.requireCohort(set, "the training cohort"); err != nil {
			return "", err
		}
	}
	if needs.Training {
		return d.planFit(ctx, index, set)
	}
	var stays []icu.Stay
	if needs.Stays {
		stays = d.members(set)
	}
	model, err := d.job.Saved.Model(ctx, spec, science, stays)
	if err != nil {
		return "", err
	}
	encoded, err := json.Marshal(model)
	if err != nil {
		return "", err
	}
	return d.store.Add(ctx, models, encoded)
}

func (d *drafting) planFit(ctx context.Context, index int, set staySet) (artifact.Key, error) {
	// What is cleared here cannot change a model, so changing it trains nothing again.
	science, spec := d.job.Study.Science, d.job.Study.Systems[index]
	science.Name, science.Train, science.Validation, science.Systems, science.Gates = "", nil, "", nil, nil
	science.Beds, science.Resamples, spec.Thresholds = 0, 0, nil
	measured, err := d.measuredIn(ctx, &d.design, set)
	if err != nil {
		return "", err
	}
	key := models.Name(spec, science, set.Digest, measured)
	if slices.ContainsFunc(d.Fits, func(f fit) bool { return f.Model == key }) {
		return key, nil
	}
	exists, err := d.store.Has(ctx, key)
	if exists {
		d.reused++
	} else {
		d.Fits = append(d.Fits, fit{System: index, Model: key, Features: system.NeedsOf(spec).Features, Rungs: system.SearchRungs(spec), Set: set})
	}
	return key, err
}

func (d *drafting) inheritCandidates(ctx context.Context) error {
	inherited, err := shared(ctx, d.Env, handovers, d.Inherited)
	if err != nil {
		return err
	}
	for _, finished := range inherited.Candidates {
		c := candidate{System: finished.System, TrainSite: finished.TrainSite}
		for _, encoded := range append([]json.RawMessage{finished.Model}, finished.Folds...) {
			key, err := d.store.Add(ctx, models, encoded)
			if err != nil {
				return err
			}
			c.Folds = append(c.Folds, key)
		}
		c.Model, c.Folds = c.Folds[0], c.Folds[1:]
		d.Candidates = append(d.Candidates, c)
	}
	return nil
}

// measuredIn lists the variables that were recorded at any site of the set.
func (e *Env) measuredIn(ctx context.Context, d *design, set staySet) (names []string, _ error) {
	for s, site := range d.Sites {
		if len(set.Members[s]) > 0 {
			description, err := e.describeSite(ctx, site)
			if err != nil {
				return nil, err
			}
			names = append(names, description.Profile.Measured()...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}
