package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/forewarn/forewarn/bench/must"
	"github.com/forewarn/forewarn/internal/alert"
	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/gbdt"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/logit"
	"github.com/forewarn/forewarn/internal/study"
)

type stage func(ctx context.Context, work, out folder)

var stages = map[string]stage{
	"blog-trees": trees("blog-trees"), "history-trees": trees("history-trees"),
	"logistic": logistic, "predict": predict, "shap": shap, "sweep": sweep,
}

// timed leaves out loading the inputs and saving the result, as the peers' timer does.
func timed[T any](out folder, work func() T) T {
	start := time.Now()
	result := work()
	out.writeJSON("seconds", time.Since(start).Seconds())
	return result
}

func trees(name string) stage {
	return func(ctx context.Context, work, out folder) {
		t := loadTraining(work.sub(name))
		forest := timed(out, func() *gbdt.Forest { return t.grow(ctx) })
		writeArray(out, "margins.f64", margins(forest, work.sub(name).readMatrix("test")))
	}
}

func logistic(ctx context.Context, work, out folder) {
	t := loadTraining(work.sub("logistic"))
	fit := timed(out, func() *logit.Fit {
		return must.Get(logit.Train(ctx, logit.Task{Columns: t.columns, Labels: t.labels, Weights: t.weights, L2: 1}))
	})
	test := work.sub("logistic").readMatrix("test")
	sums := slices.Repeat([]float64{fit.Intercept}, len(test[0]))
	for j, column := range test {
		for row, value := range column {
			sums[row] += fit.Weights[j] * (float64(value) - fit.Means[j]) / fit.Scales[j]
		}
	}
	writeArray(out, "margins.f64", sums)
}

func predict(_ context.Context, work, out folder) {
	forest, columns := readJSON[*gbdt.Forest](work, "forest.json"), work.readMatrix("rolling")
	writeArray(out, "values.f64", timed(out, func() []float64 { return margins(forest, columns) }))
}

func shap(_ context.Context, work, out folder) {
	forest, columns := readJSON[*gbdt.Forest](work, "forest.json"), work.readMatrix("sample")
	byFeature := timed(out, func() [][]float64 {
		contributions, _ := forest.SHAP(columns)
		return contributions
	})
	writeArray(out, "values.f64", slices.Concat(byFeature...))
}

func sweep(ctx context.Context, work, out folder) {
	scored := eval.Scored{Stays: readJSON[[]icu.Stay](work, "stays.json"), Scores: readArray[float64](work, "scores.f64")}
	thresholds, s := readJSON[[]eval.Threshold](work, "thresholds.json"), study.Default()
	settings := eval.Settings{Policy: alert.Policy{Window: s.Window, Snooze: s.Snooze}, Target: s.Target, Resamples: s.Resamples, Seed: s.Seed}
	// Merge makes the intervals, and needs the hourly figures, which the peer is not asked for.
	assessment := must.Get(eval.Assess(ctx, scored, eval.Traits{}, settings))
	site := timed(out, func() *eval.Site {
		slice := must.Get(eval.Sweep(ctx, scored, thresholds, settings))
		return must.Get(eval.Merge([]eval.Judged{{Slices: []*eval.Slice{slice}, Assessment: assessment}}, settings))
	})
	out.writeJSON("figures.json", figuresOf(&site.Systems[0]))
}

// figuresOf lists each figure's values, lower limits and upper limits, from loose to strict.
func figuresOf(system *eval.System) map[string][3][]eval.Number {
	figures := map[string][3][]eval.Number{}
	add := func(name string, e eval.Estimate) {
		f := figures[name]
		figures[name] = [3][]eval.Number{append(f[0], e.Value), append(f[1], e.Lo), append(f[2], e.Hi)}
	}
	for _, point := range slices.Backward(system.Points) {
		for i, estimate := range point.Columns() {
			if !point.Closing {
				add(eval.PointColumns[i], estimate)
			}
		}
	}
	for _, match := range system.Matched {
		add(fmt.Sprintf("burden_at_%.0f", 100*match.Detection), match.Burden)
	}
	return figures
}
