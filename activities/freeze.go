package activities

import (
	"context"
	"encoding/json"
	"math"
	"slices"

	"github.com/forewarn/forewarn/internal/artifact"
	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/parallel"
	"github.com/forewarn/forewarn/internal/study"
	"github.com/forewarn/forewarn/internal/system"
)

// handover is a study's finished models, as they go to other sites and to a schedule's later runs.
type handover struct {
	Candidates []finished `json:"candidates"`
}

// finished is a candidate with its thresholds and frozen point.
type finished struct {
	System    int               `json:"system"`
	TrainSite string            `json:"train_site,omitempty"`
	Frozen    *eval.Frozen      `json:"frozen,omitempty"` // with its basis in this study
	Model     json.RawMessage   `json:"model"`
	Folds     []json.RawMessage `json:"folds,omitempty"`
}

var (
	handovers      = artifact.Of[handover]{Kind: "handovers.json"}
	thresholdLists = artifact.Of[[]eval.Threshold]{Kind: "thresholds.json"}
)

type freezer struct{ *view }

// calibrate sets the thresholds of candidate Subject. Count is how many slices they make.
func (f freezer) calibrate(ctx context.Context, task Task) (Done, error) {
	thresholds, err := f.thresholds(ctx, task.Subject)
	if err != nil {
		return Done{}, err
	}
	return Done{Count: len(f.slicesOf(thresholds))}, nil
}

func (v *view) slicesOf(thresholds []eval.Threshold) [][]eval.Threshold {
	size := v.job.Study.ThresholdsPerActivity
	if size == 0 {
		// A sweep takes all thresholds in one pass, so one slice is fastest.
		return [][]eval.Threshold{thresholds}
	}
	return slices.Collect(slices.Chunk(thresholds, size))
}

func (v *view) thresholds(ctx context.Context, index int) ([]eval.Threshold, error) {
	c := &v.design.Candidates[index]
	m, err := v.model(ctx, c.Model)
	if err != nil {
		return nil, err
	}
	named := v.science().Systems[c.System].Thresholds
	switch {
	case v.design.Inherited != "":
		return m.Thresholds, nil
	case len(m.Thresholds) > 0:
		return eval.WithValues(m.Thresholds, named), nil
	case m.Points() != nil:
		return eval.Thresholds(m.Points(), nil, named), nil
	}
	reference, err := v.scoreSet(ctx, c, c.Reference, forThresholds)
	if err != nil {
		return nil, err
	}
	key := thresholdLists.Name(reference.id, named)
	return cached(v.Env, key, func() ([]eval.Threshold, error) {
		thresholds, err := thresholdLists.Obtain(ctx, v.store, key, func() (*[]eval.Threshold, error) {
			return withScores(ctx, v, reference, func(scored eval.Scored) (*[]eval.Threshold, error) {
				if err := v.checkReference(m, scored); err != nil {
					return nil, err
				}
				return new(eval.Thresholds(nil, scored.Scores, named)), nil
			})
		})
		if err != nil {
			return nil, err
		}
		return *thresholds, nil
	})
}

// checkReference refuses outside scores whose quantiles would not make a sweep, or would name patients.
func (v *view) checkReference(m model, reference eval.Scored) error {
	if m.Outside == nil {
		return nil
	}
	scored, varying := 0, 0
	for i := range reference.Stays {
		scores := slices.DeleteFunc(slices.Clone(icu.Of(&reference.Stays[i], reference.Scores)), math.IsNaN)
		scored, varying = scored+min(1, len(scores)), varying+min(1, max(0, len(slices.Compact(scores))-1))
	}
	switch site := reference.Stays[0].Site; {
	case scored < eval.MinPatients && 2*scored < len(reference.Stays):
		return public(BadInput, "the thresholds of %s come from site %s, where few stays or none have that score. "+
			"Train on a site that has it or, with no training, list such a site first", m.Name, site)
	case v.guardsSite() && 2*varying < scored:
		return public(BadInput, "%s is one number for each stay at site %s, so its thresholds would be single patients' values, "+
			"which that site's worker does not release. Take the thresholds from another site", m.Name, site)
	}
	return nil
}

// freeze finishes every candidate's model. Key is the handover.
func (f freezer) freeze(ctx context.Context, _ Task) (Done, error) {
	all := handover{make([]finished, len(f.design.Candidates))}
	err := parallel.Limit(ctx, len(all.Candidates), requestsAtOnce, func(i int) (err error) {
		all.Candidates[i], err = f.finish(ctx, i)
		return err
	})
	if err != nil {
		return Done{}, err
	}
	key, err := handovers.Add(ctx, f.store, &all)
	return Done{Key: key}, err
}

func (f freezer) finish(ctx context.Context, index int) (one finished, _ error) {
	c := &f.design.Candidates[index]
	one = finished{System: c.System, TrainSite: c.TrainSite}
	loaded, err := f.model(ctx, c.Model)
	if err != nil {
		return one, err
	}
	m := *loaded.Model
	m.Outcome = f.science().Outcome
	if m.Thresholds, err = f.thresholds(ctx, index); err != nil {
		return one, err
	}
	if c.TrainSite == "" {
		if one.Frozen, err = f.frozenPoint(ctx, index, &m); err != nil {
			return one, err
		}
		if m.Frozen = one.Frozen; m.Frozen != nil {
			m.Frozen.Snooze = f.science().Snooze
		}
		if needs := system.NeedsOf(f.science().Systems[c.System]); needs.Training || needs.Stays {
			if m.Cohort, err = f.recordCohort(ctx, c.Reference); err != nil {
				return one, err
			}
		}
	}
	// Only a schedule that keeps its models needs the folds again.
	if f.job.Series != "" && !f.job.Study.Monitor.Retrain {
		for _, key := range c.Folds {
			encoded, err := f.store.Get(ctx, key)
			if err != nil {
				return one, err
			}
			one.Folds = append(one.Folds, encoded)
		}
	}
	one.Model, err = json.Marshal(&m)
	return one, err
}

// frozenPoint is nil if the reference site has no septic stay to set one by.
func (f freezer) frozenPoint(ctx context.Context, index int, m *system.Model) (*eval.Frozen, error) {
	s := &f.job.Study
	if named := s.Systems[index].Thresholds; len(named) > 0 {
		at := slices.IndexFunc(m.Thresholds, func(t eval.Threshold) bool { return t.Value == named[0] })
		return &eval.Frozen{Threshold: m.Thresholds[at], Basis: eval.Named}, nil
	}
	if m.Frozen != nil && m.Frozen.Basis == eval.Hindsight && f.design.Inherited != "" {
		return new(*m.Frozen), nil
	} else if m.Frozen != nil {
		return &eval.Frozen{Threshold: m.Frozen.Threshold, Basis: eval.Saved}, nil
	}
	reference := slices.IndexFunc(f.design.Panels, func(p panel) bool {
		return !p.IsDrop && (p.Name == study.PooledSite || len(s.Train) < 2 && s.IsReference(p.Name))
	})
	scores, err := f.scoreSet(ctx, &f.design.Candidates[index], f.design.Panels[reference].Set, forJudging)
	if err != nil {
		return nil, err
	}
	chosen, err := thresholdLists.Obtain(ctx, f.store, thresholdLists.Name("frozen", scores.id, m.Thresholds, f.settings()), func() (*[]eval.Threshold, error) {
		swept, err := f.sweeps(ctx, reference, index)
		if err != nil {
			return nil, err
		}
		if threshold, found := eval.Freeze(swept, f.settings()); found {
			return &[]eval.Threshold{threshold}, nil
		}
		return new([]eval.Threshold), nil
	})
	if err != nil || len(*chosen) == 0 {
		return nil, err
	}
	frozen := &eval.Frozen{Threshold: (*chosen)[0], Basis: eval.HeldOut, Site: f.design.Panels[reference].Name}
	if len(s.Train) == 0 || s.Validation == study.InSample {
		frozen.Basis = eval.Hindsight
	}
	return frozen, nil
}
