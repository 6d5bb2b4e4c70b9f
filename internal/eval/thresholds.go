package eval

import (
	"cmp"
	"math"
	"slices"
	"strconv"
)

// PaperQuantiles are the percentiles in the paper's tables. A continuous score always sweeps them.
var PaperQuantiles = []float64{30, 45, 60, 70, 75, 78, 80, 82, 84, 86, 88, 90, 92, 95, 98}

// quantileGrid is the percentiles that a continuous score sweeps. It is finer among high scores,
// where detection changes fastest.
func quantileGrid() []float64 {
	var grid []float64
	for percent := 1.0; percent < 30; percent++ {
		grid = append(grid, percent)
	}
	for percent := 30.0; percent < 95; percent += 0.5 {
		grid = append(grid, percent)
	}
	for percent := 95.0; percent < 100; percent += 0.25 {
		grid = append(grid, percent)
	}
	return append(grid, 99.9)
}

// Thresholds lists what a system sweeps, in ascending order: its points if it has any, or else
// quantiles of its reference scores, and besides those the named values. It may overwrite reference.
func Thresholds(points, reference, named []float64) []Threshold {
	var list []Threshold
	if len(points) == 0 {
		list = quantileThresholds(reference)
	}
	return WithValues(list, slices.Concat(points, named))
}

// WithValues returns the thresholds and, under their own names, the values that they lack, ascending.
func WithValues(thresholds []Threshold, values []float64) []Threshold {
	list := slices.Clone(thresholds)
	for _, value := range values {
		name := decimal(value)
		if !math.IsNaN(value) && !slices.ContainsFunc(list, func(t Threshold) bool { return t.Value == value }) {
			list = append(list, Threshold{name, value})
		}
	}
	slices.SortStableFunc(list, func(a, b Threshold) int { return cmp.Compare(a.Value, b.Value) })
	return list
}

// quantileThresholds leaves out a quantile that equals the one before, unless the paper has it.
func quantileThresholds(scores []float64) []Threshold {
	scores = slices.DeleteFunc(scores, func(score float64) bool { return !Number(score).Known() })
	if len(scores) == 0 {
		return nil
	}
	grid := quantileGrid()
	position := func(percent float64) float64 { return percent / 100 * float64(len(scores)-1) }
	var ranks []int
	for _, percent := range grid {
		ranks = append(ranks, int(position(percent)), int(math.Ceil(position(percent))))
	}
	values := orderStatistics(scores, ranks)
	var list []Threshold
	var common []float64
	for i, percent := range grid {
		below, above := values[2*i], values[2*i+1]
		value := min(above, below+(above-below)*(position(percent)-float64(ranks[2*i])))
		repeated := i > 0 && value == list[len(list)-1].Value
		if repeated && !slices.Contains(common, value) {
			common = append(common, value)
		}
		if !repeated || slices.Contains(PaperQuantiles, percent) {
			list = append(list, Threshold{"q" + decimal(percent), value})
		}
	}
	return WithValues(list, justAbove(common, list, scores))
}

// justAbove picks from the scores between each common value and the next threshold. A flag that is
// seldom on has nothing but 0 at every quantile, and would never be judged as it is used.
func justAbove(common []float64, thresholds []Threshold, scores []float64) (picked []float64) {
	if len(common) == 0 {
		return nil
	}
	limits, skipped := slices.Repeat([]float64{math.Inf(1)}, len(common)), make([][]float64, len(common))
	for i, value := range common {
		if next := slices.IndexFunc(thresholds, func(t Threshold) bool { return t.Value > value }); next >= 0 {
			limits[i] = thresholds[next].Value
		}
	}
	for _, score := range scores {
		if above, isCommon := slices.BinarySearch(common, score); !isCommon && above > 0 && score < limits[above-1] {
			skipped[above-1] = append(skipped[above-1], score)
		}
	}
	const picks = 5
	for _, stretch := range skipped {
		slices.Sort(stretch)
		for k := 0; k < picks && len(stretch) > 0; k++ {
			picked = append(picked, stretch[k*len(stretch)/picks])
		}
	}
	return picked
}

// orderStatistics finds the values that sorting would put at the ranks. It counts the values
// between those of a sample, and sorts only the few stretches in which a rank falls.
func orderStatistics(values []float64, ranks []int) []float64 {
	const sampled = 4096
	var sample []float64
	for i := 0; i < len(values); i += len(values)/sampled + 1 {
		sample = append(sample, values[i])
	}
	steps := newLadder(sample)
	ends := make([]int, steps.levels())
	levels := make([]uint16, len(values))
	for i, value := range values {
		levels[i] = uint16(steps.level(value))
		ends[levels[i]]++
	}
	for level := 1; level < len(ends); level++ {
		ends[level] += ends[level-1]
	}
	wanted := make([]bool, len(ends))
	for _, rank := range ranks {
		level, _ := slices.BinarySearch(ends, rank+1)
		wanted[level] = !onRung(level)
	}
	stretches := make([][]float64, len(ends))
	for i, level := range levels {
		if wanted[level] {
			stretches[level] = append(stretches[level], values[i])
		}
	}
	found := make([]float64, len(ranks))
	for i, rank := range ranks {
		level, _ := slices.BinarySearch(ends, rank+1)
		if onRung(level) {
			found[i] = steps.rungs[level/2-1]
			continue
		}
		stretch := stretches[level]
		slices.Sort(stretch)
		found[i] = stretch[len(stretch)-(ends[level]-rank)]
	}
	return found
}

func decimal(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }
