package activities

import (
	"context"
	"encoding"

	"github.com/forewarn/forewarn/internal/artifact"
	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/parallel"
)

// Sweeps and assessments hold sums per resample, which could be solved for single patients.
// They stay in the site's store; only what Merge makes of them leaves it.
var (
	sweepSlices = artifact.Kind("sweeps.bin")
	assessments = artifact.Kind("assessments.bin")
	siteFigures = artifact.Of[eval.Site]{Kind: "figures.json"}
	headlines   = artifact.Of[eval.Headline]{Kind: "headlines.json"}
)

type evaluator struct{ *view }

// evaluation is work on one set of scores, and the key of its result.
type evaluation struct {
	scores scoreSet
	key    artifact.Key
	run    func(eval.Scored) (encoding.BinaryMarshaler, error)
}

func (v *view) perform(ctx context.Context, e evaluation) (Done, error) {
	return counted(v.store.Ensure(ctx, e.key, func() ([]byte, error) {
		result, err := withScores(ctx, v, e.scores, e.run)
		if err != nil {
			return nil, err
		}
		return result.MarshalBinary()
	}))
}

func (v *view) resultOf(ctx context.Context, e evaluation, result encoding.BinaryUnmarshaler) error {
	encoded, err := v.store.Get(ctx, e.key)
	if err != nil {
		return err
	}
	return result.UnmarshalBinary(encoded)
}

// sweepsOf lists the slices of one system's sweep on one panel.
func (v *view) sweepsOf(ctx context.Context, panel, system int) (all []evaluation, _ error) {
	thresholds, err := v.thresholds(ctx, system)
	if err != nil {
		return nil, err
	}
	scores, err := v.scoreSet(ctx, &v.design.Candidates[system], v.design.Panels[panel].Set, forJudging)
	for _, slice := range v.slicesOf(thresholds) {
		all = append(all, evaluation{scores, sweepSlices.Name(scores.id, slice, v.settings()), func(scored eval.Scored) (encoding.BinaryMarshaler, error) {
			return eval.Sweep(ctx, scored, slice, v.settings())
		}})
	}
	return all, err
}

// sweep evaluates one slice of system Subject's thresholds. Index counts panels fastest.
func (e evaluator) sweep(ctx context.Context, task Task) (Done, error) {
	panels := len(e.design.Panels)
	all, err := e.sweepsOf(ctx, task.Index%panels, task.Subject)
	if err != nil {
		return Done{}, err
	}
	return e.perform(ctx, all[task.Index/panels])
}

func (v *view) sweeps(ctx context.Context, panel, system int) ([]*eval.Slice, error) {
	all, err := v.sweepsOf(ctx, panel, system)
	if err != nil {
		return nil, err
	}
	swept := make([]*eval.Slice, len(all))
	return swept, parallel.Limit(ctx, len(all), requestsAtOnce, func(i int) error {
		swept[i] = new(eval.Slice)
		return v.resultOf(ctx, all[i], swept[i])
	})
}

func (v *view) assessmentOf(ctx context.Context, handoverKey artifact.Key, panel, system int) (evaluation, error) {
	c := &v.design.Candidates[system]
	finishedModels, err := shared(ctx, v.Env, handovers, handoverKey)
	if err != nil {
		return evaluation{}, err
	}
	m, err := v.model(ctx, c.Model)
	if err != nil {
		return evaluation{}, err
	}
	traits := eval.Traits{Probability: m.Card().Probability, Percent: m.Card().Percent, Frozen: finishedModels.Candidates[system].Frozen}
	traits.Timetables = m.Timetable != nil && len(c.Folds) > 0
	scores, err := v.scoreSet(ctx, c, v.design.Panels[panel].Set, forJudging)
	return evaluation{scores, assessments.Name(scores.id, traits, v.settings()), func(scored eval.Scored) (encoding.BinaryMarshaler, error) {
		return eval.Assess(ctx, scored, traits, v.settings())
	}}, err
}

// assess computes the rest of system Subject's figures on panel Index, now that it has a frozen point.
func (e evaluator) assess(ctx context.Context, task Task) (Done, error) {
	assessment, err := e.assessmentOf(ctx, task.Models, task.Index, task.Subject)
	if err != nil {
		return Done{}, err
	}
	return e.perform(ctx, assessment)
}

// figuresKey names a panel's merged figures by all that goes into them.
func (v *view) figuresKey(ctx context.Context, handoverKey artifact.Key, panel int) (artifact.Key, error) {
	var identity []any
	for system, spec := range v.science().Systems {
		assessment, err := v.assessmentOf(ctx, handoverKey, panel, system)
		if err != nil {
			return "", err
		}
		thresholds, err := v.thresholds(ctx, system)
		if err != nil {
			return "", err
		}
		identity = append(identity, spec.Name, assessment.key, thresholds)
	}
	return siteFigures.Name(identity...), nil
}

// merge makes the final figures of panel Index. Key is theirs.
func (e evaluator) merge(ctx context.Context, task Task) (Done, error) {
	key, err := e.figuresKey(ctx, task.Models, task.Index)
	if err != nil {
		return Done{}, err
	}
	done, err := counted(siteFigures.Ensure(ctx, e.store, key, func() (*eval.Site, error) {
		judged := make([]eval.Judged, len(e.science().Systems))
		err := parallel.Limit(ctx, len(judged), requestsAtOnce, func(system int) (err error) {
			judged[system], err = e.judged(ctx, task.Models, task.Index, system)
			return err
		})
		if err != nil {
			return nil, err
		}
		return eval.Merge(judged, e.settings())
	}))
	done.Key = key
	return done, err
}

func (e evaluator) judged(ctx context.Context, handoverKey artifact.Key, panel, system int) (judged eval.Judged, _ error) {
	m, err := e.model(ctx, e.design.Candidates[system].Model)
	if err != nil {
		return judged, err
	}
	judged = eval.Judged{Name: e.science().Systems[system].Name, Baseline: m.Card().Baseline, Assessment: new(eval.Assessment)}
	if judged.Slices, err = e.sweeps(ctx, panel, system); err != nil {
		return judged, err
	}
	assessment, err := e.assessmentOf(ctx, handoverKey, panel, system)
	if err != nil {
		return judged, err
	}
	return judged, e.resultOf(ctx, assessment, judged.Assessment)
}

// transport judges candidate Subject, which was trained on one site alone, at site Index.
// Key is its headline, or empty if the site has too few stays for it.
func (e evaluator) transport(ctx context.Context, task Task) (Done, error) {
	set := e.design.Sites[task.Index].Alone
	if set.Stays == 0 || e.tooFew(set.Patients) {
		return Done{}, nil
	}
	thresholds, err := e.thresholds(ctx, task.Subject)
	if err != nil {
		return Done{}, err
	}
	scores, err := e.scoreSet(ctx, &e.design.Candidates[task.Subject], set, forJudging)
	if err != nil {
		return Done{}, err
	}
	key := headlines.Name(scores.id, thresholds, e.settings())
	done, err := counted(headlines.Ensure(ctx, e.store, key, func() (*eval.Headline, error) {
		return withScores(ctx, e.view, scores, func(scored eval.Scored) (*eval.Headline, error) {
			headline, err := eval.Brief(ctx, scored, thresholds, e.settings())
			return &headline, err
		})
	}))
	done.Key = key
	return done, err
}
