package system

import (
	"context"
	"math"
	"slices"

	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/feature"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/logit"
	"github.com/forewarn/forewarn/internal/parallel"
)

const (
	usualNewtonSteps = 10 // only for showing progress
	batchStays       = 100
)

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
		chosen.forgetIfRare(columns[j], data.Stays)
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
	linear.Leading = map[string]float32{}
	for j, name := range variables {
		all.forgetIfRare(measured[j], data.Stays)
		linear.Leading[name] = median(measured[j])
	}
	added := variables[len(variables)-len(r.settings.AddVariables):]
	names := append(feature.Trend(), latestOf(added)...)
	set, err := feature.New(names, pick(r.variables, variables), linear.Leading)
	if err != nil {
		return nil, nil, err
	}
	columns := chosen.newColumns(len(names))
	return names, columns, parallel.For(ctx, (len(data.Stays)+batchStays-1)/batchStays, func(batch int) error {
		first, end := batch*batchStays, min((batch+1)*batchStays, len(data.Stays))
		cohort := &icu.Cohort{Stays: slices.Clone(data.Stays[first:end]), Columns: map[string][]float64{}}
		icu.Pack(cohort.Stays)
		for j, name := range variables {
			cohort.Columns[name] = widen(measured[j][all.starts[first]:all.starts[end]])
		}
		features := set.Compute(cohort)
		for k, stay := range cohort.Stays {
			chosen.gather(columns, chosen.starts[first+k], first+k, features.Columns, stay.Start)
		}
		return nil
	})
}

// forgetIfRare blanks a column that only a few of many patients have. Its median, which the model
// keeps, would be their reading.
func (r *rows) forgetIfRare(column []float32, stays []icu.Stay) {
	var have []icu.Stay
	for i := range stays {
		if slices.ContainsFunc(column[r.starts[i]:r.starts[i+1]], func(value float32) bool { return !math.IsNaN(float64(value)) }) {
			if have = append(have, stays[i]); len(have)%eval.MinPatients == 0 && icu.CountPatients(have) >= eval.MinPatients {
				return
			}
		}
	}
	if patients := icu.CountPatients(have); patients > 0 && patients < eval.MinPatients && 2*patients < icu.CountPatients(stays) {
		for t := range column {
			column[t] = float32(math.NaN())
		}
	}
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
