package eval

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/forewarn/forewarn/internal/eval/resample"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/parallel"
)

// Sweep counts what each threshold gives, on the stays and in every resample of them.
// However a list of thresholds is cut into slices, Merge gives the same figures.
func Sweep(ctx context.Context, scored Scored, thresholds []Threshold, settings Settings) (*Slice, error) {
	j, err := newJudge(scored, settings)
	if err != nil {
		return nil, err
	}
	slice := &Slice{header: sliceHeader{Format: storedFormat, Resamples: settings.Resamples, Thresholds: slices.Clone(thresholds)}}
	slices.SortFunc(slice.header.Thresholds, stricter)
	values := make([]float64, len(thresholds))
	for i, threshold := range slice.header.Thresholds {
		values[i] = threshold.Value
	}
	for i := range scored.Stays {
		slice.header.Septic += count(scored.Stays[i].Septic)
	}
	slice.counts, err = j.sweep(ctx, values)
	return slice, err
}

func stricter(a, b Threshold) int {
	return cmp.Or(cmp.Compare(b.Value, a.Value), cmp.Compare(b.Name, a.Name))
}

// A judge holds what every figure is computed from.
type judge struct {
	Scored
	Settings
	weights *resample.Weights
}

func newJudge(scored Scored, settings Settings) (*judge, error) {
	rows := 0
	for i := range scored.Stays {
		if scored.Stays[i].Start != rows {
			return nil, fmt.Errorf("stay number %d does not start where the one before ends", i)
		}
		rows += scored.Stays[i].Rows
	}
	if rows != len(scored.Scores) {
		return nil, fmt.Errorf("%d scores for %d rows", len(scored.Scores), rows)
	}
	return &judge{scored, settings, resample.New(scored.Stays, settings.Resamples, settings.Seed)}, nil
}

// sweep counts at each of the thresholds.
func (j *judge) sweep(ctx context.Context, thresholds []float64) ([]counts, error) {
	steps := newLadder(thresholds)
	byLevel, err := j.descend(ctx, len(steps.rungs), func(stay *icu.Stay, levels []int32) {
		for t, score := range icu.Of(stay, j.Scores) {
			levels[t] = int32(steps.reached(score))
		}
	})
	if err != nil {
		return nil, err
	}
	found := make([]counts, len(thresholds))
	for i, threshold := range thresholds {
		found[i] = byLevel[steps.reached(threshold)]
	}
	return found, nil
}

// alwaysOn counts with every row high, scored or not.
func (j *judge) alwaysOn(ctx context.Context) (counts, error) {
	byLevel, err := j.descend(ctx, 1, func(_ *icu.Stay, levels []int32) {
		for t := range levels {
			levels[t] = 1
		}
	})
	if err != nil {
		return counts{}, err
	}
	return byLevel[1], nil
}

// descend counts at each level from top down to 1, where the rows of at least that level are high.
// A stay's counts change at few levels, so only the changes are weighted, and then added up.
func (j *judge) descend(ctx context.Context, top int, fill func(stay *icu.Stay, levels []int32)) ([]counts, error) {
	changes := &changes{byLevel: make([]counts, top+1), leads: make([][]leadChange, top+1), locks: make([]sync.Mutex, top+1)}
	parallel.Each(top+1, func(level int) { changes.byLevel[level] = newCounts(j.Resamples) })
	const staysPerCheck = 2048
	parts := min(runtime.GOMAXPROCS(0), len(j.Stays)/staysPerCheck+1)
	err := parallel.For(ctx, parts, func(part int) error {
		w := newWalker(j, changes)
		for i := part * len(j.Stays) / parts; i < (part+1)*len(j.Stays)/parts; i++ {
			if i%staysPerCheck == 0 && ctx.Err() != nil {
				return ctx.Err()
			}
			w.walk(i, fill)
		}
		w.finish()
		return nil
	})
	if err != nil {
		return nil, err
	}
	parallel.Each(countKinds, func(kind int) {
		if kind == doubledMedianLead {
			j.medianLeads(changes)
			return
		}
		for level := top - 1; level > 0; level-- {
			here := changes.byLevel[level][kind]
			for r, sum := range changes.byLevel[level+1][kind] {
				here[r] += sum
			}
		}
	})
	return changes.byLevel, nil
}

// Freeze picks the strictest threshold that meets the target or, if none does, the loosest.
// It reports false without a septic stay or a threshold.
func Freeze(parts []*Slice, settings Settings) (Threshold, bool) {
	thresholds, found := joinSlices(parts)
	if len(thresholds) == 0 || parts[0].header.Septic == 0 {
		return Threshold{}, false
	}
	for i := range thresholds {
		if ratio(found[i][timely][0], int64(parts[0].header.Septic)) >= settings.Target {
			return thresholds[i], true
		}
	}
	return thresholds[len(thresholds)-1], true
}

// joinSlices puts the slices' thresholds and counts in order, from strict to loose.
func joinSlices(parts []*Slice) (thresholds []Threshold, found []counts) {
	for _, part := range parts {
		for i, threshold := range part.header.Thresholds {
			at, _ := slices.BinarySearchFunc(thresholds, threshold, stricter)
			thresholds, found = slices.Insert(thresholds, at, threshold), slices.Insert(found, at, part.counts[i])
		}
	}
	return thresholds, found
}
