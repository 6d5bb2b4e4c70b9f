package eval

import (
	"math"
	"slices"

	"github.com/forewarn/forewarn/internal/parallel"
)

// A curve is a whole sweep, from strict to loose, ending where every row is high.
type curve struct {
	totals     *totals
	thresholds []Threshold
	counts     []counts
	closed     bool // the last point is no threshold of the system's
	allHigh    int  // the first point that is as good as always-on
}

var closingThreshold = Threshold{AlwaysOn, math.Inf(-1)}

func newCurve(parts []*Slice, t *totals, alwaysOn *counts) *curve {
	c := &curve{totals: t}
	c.thresholds, c.counts = joinSlices(parts)
	c.allHigh = slices.IndexFunc(c.counts, func(at counts) bool {
		return slices.EqualFunc(at[:], alwaysOn[:], slices.Equal[sums])
	})
	if c.allHigh < 0 {
		c.closed, c.allHigh = true, len(c.counts)
		c.thresholds, c.counts = append(c.thresholds, closingThreshold), append(c.counts, *alwaysOn)
	}
	return c
}

func (c *curve) points() []Point {
	points := make([]Point, len(c.counts))
	parallel.Each(len(points), func(i int) { points[i] = c.totals.point(c.thresholds[i], &c.counts[i], false) })
	points[len(points)-1].Closing = c.closed
	return points
}

// costs gives, for each of the ascending targets and in each resample, the cost at which the gain
// first reaches the target, interpolating from (0, 0) on. The cost is +Inf if it never does.
func (c *curve) costs(gain, cost formula, targets ...float64) [][]float64 {
	draws := make([][]float64, len(targets))
	for k := range draws {
		draws[k] = slices.Repeat([]float64{math.Inf(1)}, len(c.totals.Septic))
	}
	for r := range c.totals.Septic {
		k, gainBefore := 0, 0.0
		for i := 0; i < len(c.counts) && k < len(targets); i++ {
			gainHere := gain(c.totals, &c.counts[i], r)
			// A NaN gain passes every target, and makes its cost NaN.
			for ; k < len(targets) && !(gainHere < targets[k]); k++ {
				costBefore := 0.0
				if i > 0 {
					costBefore = cost(c.totals, &c.counts[i-1], r)
				}
				share := (targets[k] - gainBefore) / (gainHere - gainBefore)
				draws[k][r] = costBefore + share*(cost(c.totals, &c.counts[i], r)-costBefore)
			}
			gainBefore = gainHere
		}
	}
	return draws
}

// matched is a Match with the draws behind it.
type matched struct {
	Match
	burden, alerts []float64
}

func (c *curve) match(gain, cost formula, target float64) matched {
	burden, alerts := c.costs(gain, cost, target)[0], c.costs(gain, alertsPerDay, target)[0]
	reached := slices.ContainsFunc(c.counts[:c.allHigh], func(at counts) bool { return gain(c.totals, &at, 0) >= target })
	return matched{Match{target, estimate(burden), estimate(alerts), !reached && Number(burden[0]).Known()}, burden, alerts}
}

func (c *curve) matches(gain, cost formula, targets ...float64) []Match {
	var matches []Match
	for _, target := range targets {
		matches = append(matches, c.match(gain, cost, target).Match)
	}
	return matches
}

func (c *curve) band(gain, cost formula) []BandStep {
	const steps = 40
	var targets []float64
	for step := 1.0; step <= steps; step++ {
		targets = append(targets, step/steps)
	}
	var band []BandStep
	for k, draws := range c.costs(gain, cost, targets...) {
		if burden := estimate(draws); burden.Value.Known() {
			band = append(band, BandStep{targets[k], burden})
		}
	}
	return band
}

func (c *curve) bestUtility() Estimate {
	best := slices.Repeat([]float64{math.Inf(-1)}, len(c.totals.Septic))
	for i := range c.counts {
		for r := range best {
			best[r] = max(best[r], utility(c.totals, &c.counts[i], r))
		}
	}
	return estimate(best)
}
