package system

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/integrate"
	"gonum.org/v1/gonum/stat"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/seeded"
	"github.com/forewarn/forewarn/internal/study"
)

// The search is successive halving (Jamieson and Talwalkar 2016): many settings get a small
// forest, and the best third of each rung go on to one three times the size.
const (
	pruning     = 3
	maxRungs    = 3
	searchFolds = 5
	// maxTrialRate bounds the rate by which a small forest makes up for its size.
	maxTrialRate = 0.3
)

// Trial is how one candidate did. Candidate 0 is the system as it stands.
type Trial struct {
	Candidate int     `json:"candidate"`
	AUROC     float64 `json:"auroc"` // on a fifth of the training patients, with the training weights
}

// SearchRungs gives the number of trials in each rung, or nil without a search.
func SearchRungs(spec study.System) []int {
	if spec.Search == nil {
		return nil
	}
	var rungs []int
	for trials := *spec.Search; trials > 1 && len(rungs) < maxRungs; trials = (trials + pruning - 1) / pruning {
		rungs = append(rungs, trials)
	}
	return rungs
}

// RunTrial runs one slot of a rung. previous is all the trials of the rung before, in any order.
func RunTrial(ctx context.Context, spec study.System, science *study.Science, data TrainingSet, rung, slot int, previous []Trial) (Trial, error) {
	r, err := prepare(spec, science)
	if err != nil {
		return Trial{}, fault.Inputf("system %s: %v", spec.Name, err)
	}
	rungs := SearchRungs(spec)
	if rung >= len(rungs) || slot >= rungs[rung] || rung > 0 && len(previous) != rungs[rung-1] {
		return Trial{}, fmt.Errorf("the search has no slot %d in rung %d after %d trials", slot, rung, len(previous))
	}
	trial := Trial{Candidate: slot}
	if rung > 0 {
		trial.Candidate = ranked(previous)[slot].Candidate
	}
	if err := r.adopt(spec, trial.Candidate); err != nil {
		return Trial{}, err
	}
	s, shrink := &r.settings, math.Pow(pruning, float64(len(rungs)-1-rung))
	s.Forests, s.Trees, s.Rate = 1, int(math.Ceil(float64(s.Trees)/shrink)), max(s.Rate, min(s.Rate*shrink, maxTrialRate))
	trial.AUROC, err = r.judge(ctx, &data)
	return trial, err
}

// judge grows a forest on four fifths of the patients, and gives its AUROC on the others.
func (r *recipe) judge(ctx context.Context, data *TrainingSet) (float64, error) {
	judges := map[*icu.Stay]bool{}
	for i := range data.Stays {
		judges[&data.Stays[i]] = data.Stays[i].Fold(r.seed, "search", searchFolds) == 0
	}
	weighted, g := r.weigh(data.Stays, r.usable()), &grove{recipe: r, data: data}
	if err := g.read(ctx,
		weighted.only(func(stay *icu.Stay, _ int) bool { return !judges[stay] }),
		weighted.only(func(stay *icu.Stay, _ int) bool { return judges[stay] }),
	); err != nil {
		return 0, err
	}
	if !slices.Contains(g.probe.labels, true) || !slices.Contains(g.probe.labels, false) {
		return 0, fault.Inputf("%s has too few training stays to compare settings on; remove search, or train on more stays", r.name)
	}
	forests, err := g.growAll(ctx)
	if err != nil {
		return 0, err
	}
	margins, weights := make([]float64, g.probe.count()), widen(g.probe.weights)
	forests[0].Margins(g.probeColumns, margins)
	stat.SortWeightedLabeled(margins, g.probe.labels, weights)
	truePositives, falsePositives, _ := stat.ROC(nil, margins, g.probe.labels, weights)
	return integrate.Trapezoidal(falsePositives, truePositives), nil
}

// ranked puts the best trial first, and the lower candidate of two that tie.
func ranked(trials []Trial) []Trial {
	return slices.SortedFunc(slices.Values(trials), func(a, b Trial) int {
		return cmp.Or(cmp.Compare(b.AUROC, a.AUROC), cmp.Compare(a.Candidate, b.Candidate))
	})
}

func (r *recipe) adoptBest(spec study.System, lastRung []Trial) error {
	if r.settings.Search == 0 {
		return nil
	}
	if len(lastRung) == 0 {
		return errors.New("the system asks for a search, but no trial was run")
	}
	return r.adopt(spec, ranked(lastRung)[0].Candidate)
}

// adopt takes a candidate's settings, drawn around the defaults. What the study sets stays as set.
func (r *recipe) adopt(spec study.System, candidate int) (err error) {
	if candidate == 0 {
		return nil
	}
	// around draws log-uniformly between value/factor and value·factor, to two digits.
	around := func(name string, value, factor float64) float64 {
		unit := seeded.Unit(seeded.Next(seeded.Hash(r.seed, "search", name), uint64(candidate)))
		value *= math.Pow(factor, 2*unit-1)
		digits := math.Pow10(max(0, 1-int(math.Floor(math.Log10(value)))))
		return math.Round(value*digits) / digits
	}
	s := r.defaults
	s.Rate = around("rate", s.Rate, 3)
	s.L2 = around("l2", max(s.L2, 10), 30)
	s.MinLeafRows = int(around("min_leaf_rows", float64(max(s.MinLeafRows, 50)), 10))
	s.ColumnShare = min(1, around("column_share", min(s.ColumnShare, 0.4), 3))
	s.RandomThresholds = around("random_thresholds", 1, 10) > 1
	if s.Leaves > 0 {
		s.Leaves = int(around("leaves", float64(s.Leaves), 3))
	} else {
		s.Depth = int(math.Round(around("depth", float64(s.Depth-1), 1.7)))
	}
	r.settings, err = s.with(spec.Options)
	return err
}
