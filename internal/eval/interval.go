package eval

import (
	"math"
	"slices"
)

// tail is the share of resamples beyond each limit of an interval.
const tail = 0.025

// estimate makes an Estimate of a figure on the stays as they are, draws[0], and in each resample.
// Resamples in which it is NaN are left out.
func estimate(draws []float64) Estimate {
	e := Plain(draws[0])
	if !e.Value.Known() {
		return e
	}
	// Limits are rounded outwards to six decimals, but not for a mere rounding error.
	const scale, slack = 1e6, 1e-4
	e.Lo = rounded(math.Floor(lowerLimit(draws[1:], 1)*scale+slack)/scale, scale)
	e.Hi = rounded(math.Ceil(-lowerLimit(draws[1:], -1)*scale-slack)/scale, scale)
	return e
}

// lowerLimit is the tail quantile of the draws times sign. It keeps only the lowest in order.
func lowerLimit(draws []float64, sign float64) float64 {
	var room [64]float64
	lowest, keep, known := room[:0], int(tail*float64(len(draws)))+2, len(draws)
	cutoff := math.NaN()
	for _, draw := range draws {
		draw *= sign
		if draw >= cutoff {
			continue
		}
		if math.IsNaN(draw) {
			known--
			continue
		}
		if len(lowest) < keep {
			lowest = append(lowest, draw)
		}
		at := len(lowest) - 1
		for ; at > 0 && lowest[at-1] > draw; at-- {
			lowest[at] = lowest[at-1]
		}
		lowest[at] = draw
		if len(lowest) == keep {
			cutoff = lowest[keep-1]
		}
	}
	if known < 2 {
		return math.NaN()
	}
	return interpolate(lowest, tail*float64(known-1))
}

// interpolate reads sorted values at a position between two of them.
func interpolate(sorted []float64, position float64) float64 {
	below, above := sorted[int(position)], sorted[int(math.Ceil(position))]
	if below == above {
		return below
	}
	return below + (above-below)*(position-math.Floor(position))
}

// Quantile interpolates linearly between the values, which it sorts. It is NaN without any.
func Quantile(values []float64, share float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	slices.Sort(values)
	return interpolate(values, share*float64(len(values)-1))
}
