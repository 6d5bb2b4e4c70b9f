package system

import (
	"context"
	"math"
	"slices"

	"github.com/forewarn/forewarn/internal/gbdt"
	"github.com/forewarn/forewarn/internal/logit"
)

const (
	// minSlopeRows is the positive rows of about 30 stays. With fewer, a fitted slope is noise.
	minSlopeRows = 300
	// minSlope keeps calibration from flattening or reversing the ranking of a weak model.
	minSlope = 0.2
)

// calibration finds the line that turns margins into log-odds of the hourly label (Platt scaling).
// Each probe row is scored by the forest that held its patient out.
func (g *grove) calibration(ctx context.Context, forests []*gbdt.Forest) (scale, shift float64, err error) {
	margins := make([]float32, g.probe.count())
	all := make([]float64, g.probe.count())
	for number, forest := range forests {
		forest.Margins(g.probeColumns, all)
		for i := range g.data.Stays {
			if g.foldOf(&g.data.Stays[i]) == number {
				for row := g.probe.starts[i]; row < g.probe.starts[i+1]; row++ {
					margins[row] = float32(all[row])
				}
			}
		}
	}
	scale = 1
	if positives := len(slices.DeleteFunc(slices.Clone(g.probe.labels), func(label bool) bool { return !label })); positives >= minSlopeRows && positives < len(margins) {
		fit, err := logit.Train(ctx, logit.Task{Columns: [][]float32{margins}, Labels: g.probe.labels, Weights: g.probe.weights, L2: 1})
		if err != nil {
			return 0, 0, err
		}
		scale = max(fit.Weights[0]/fit.Scales[0], minSlope)
	}
	negatives, positives := g.usable().counts(g.data.Stays)
	return scale, shiftFor(margins, g.probe.weights, scale, positives/(negatives+positives)), nil
}

// shiftFor finds by bisection the shift at which the rows' mean risk is the given rate.
func shiftFor(margins, weights []float32, scale, rate float64) float64 {
	low, high := -40.0, 40.0
	for len(margins) > 0 && high-low > 1e-4 {
		middle, excess := (low+high)/2, 0.0
		for row, margin := range margins {
			excess += float64(weights[row]) * (logit.Sigmoid(scale*float64(margin)+middle) - rate)
		}
		if math.Signbit(excess) {
			low = middle
		} else {
			high = middle
		}
	}
	return (low + high) / 2
}
