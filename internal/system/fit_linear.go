package system

import (
	"context"
	"math"
	"slices"

	"github.com/forewarn/forewarn/internal/feature"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/logit"
	"github.com/forewarn/forewarn/internal/parallel"
)

// usualNewtonSteps is only for showing progress.
const usualNewtonSteps = 10

func (r *recipe) fitLinear(ctx context.Context, data *TrainingSet) (*Linear, error) {
	chosen := chooseRows(data.Stays, r.weigh(data.Stays, r.usable()))
	err := chosen.checkClasses(r.name)
	if err != nil {
		return nil, err
	}
	linear := &Linear{Calibrated: r.features == trendSet}
	names := r.stored.Names()
	var columns [][]float32
	if r.features == trendSet {
		names, columns, err = r.trendColumns(ctx, data, chosen, linear)
	} else {
		columns, err = chosen.collect(ctx, data, names)
	}
	if err != nil {
		return nil, err
	}
	linear.Terms = make([]Term, len(names))
	if err := parallel.For(ctx, len(names), func(j int) error {
		linear.Terms[j] = Term{Feature: names[j], Fill: fillWithMedian(columns[j])}
		return nil
	}); err != nil {
		return nil, err
	}
	steps := 0
	fit, err := logit.Train(ctx, logit.Task{
		Columns: columns, Labels: chosen.labels, Weights: chosen.weights, L2: r.settings.L2,
		OnStep: func() error {
			steps++
			return data.report(min(steps, usualNewtonSteps), usualNewtonSteps, nil)
		},
	})
	if err != nil {
		return nil, err
	}
	linear.Intercept = fit.Intercept
	for j := range linear.Terms {
		term := &linear.Terms[j]
		term.Mean, term.Scale, term.Weight = fit.Means[j], fit.Scales[j], fit.Weights[j]
	}
	return linear, nil
}

// trendColumns finds the medians of the stored measurements, which fill the leading gaps, and
// only then computes the chosen rows' features.
func (r *recipe) trendColumns(ctx context.Context, data *TrainingSet, chosen *rows, linear *Linear) ([]string, [][]float32, error) {
	variables, all := r.stored.Names(), chooseRows(data.Stays, everyRow)
	measured, err := all.collect(ctx, data, variables)
	if err != nil {
		return nil, nil, err
	}
	stays := slices.Clone(data.Stays)
	icu.Pack(stays)
	cohort := &icu.Cohort{Stays: stays, Columns: map[string][]float64{}}
	linear.Leading = map[string]float32{}
	for j, name := range variables {
		linear.Leading[name], cohort.Columns[name] = median(measured[j]), widen(measured[j])
	}
	added := variables[len(variables)-len(r.settings.AddVariables):]
	names := append(feature.Trend(), latestOf(added)...)
	set, err := feature.New(names, pick(r.variables, variables), linear.Leading)
	if err != nil {
		return nil, nil, err
	}
	columns, i := chosen.newColumns(len(names)), 0
	set.Each(cohort, func(from int, block [][]float32) {
		for ; i < len(stays) && stays[i].Start < from+len(block[0]); i++ {
			chosen.gather(columns, chosen.starts[i], i, block, stays[i].Start-from)
		}
	})
	return names, columns, nil
}

// fillWithMedian replaces a column's unknown values with its median, and returns that.
func fillWithMedian(column []float32) float32 {
	fill := median(column)
	for t, value := range column {
		if math.IsNaN(float64(value)) {
			column[t] = fill
		}
	}
	return fill
}
