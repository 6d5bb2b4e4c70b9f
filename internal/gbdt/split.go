package gbdt

import "math"

// minGain is the least fall in loss that is worth a split, as in XGBoost.
const minGain = 1e-6

// split is a candidate. Its gain is 0 if there is none.
type split struct {
	gain        float64
	column      int
	last        int // the highest bin that goes left; 0 parts missing values from all others
	missingLeft bool
	left        sums
}

// bounds limit the values of all leaves under a node, which is how monotone constraints hold.
type bounds struct{ low, high float64 }

var unbounded = bounds{math.Inf(-1), math.Inf(1)}

// splitter judges splits. Its figures are in the steps of packed gradients.
type splitter struct {
	l2, minGain         float64
	minRows, minHessian int64
	random              bool
}

// newSplitter takes the size of one step of the hessian.
func newSplitter(p Params, step float64) splitter {
	return splitter{
		l2:         p.L2 / step,
		minGain:    minGain / (step * hessianSteps * hessianSteps),
		minRows:    int64(max(p.MinLeafRows, 1)),
		minHessian: int64(min(max(math.Ceil(p.MinChildHessian/step), 1), 1<<60)),
		random:     p.RandomThresholds,
	}
}

func (s *splitter) canSplit(total sums) bool {
	return total.rows/2 >= s.minRows && total.hessian/2 >= s.minHessian
}

// newton is the step that lowers a leaf's loss most.
func (s *splitter) newton(total sums, b bounds) float64 {
	return min(max(-float64(total.gradient)/max(float64(total.hessian)+s.l2, 1), b.low), b.high)
}

// fall is twice the fall in loss, to second order, when a leaf takes the given step.
func (s *splitter) fall(total sums, step float64) float64 {
	return float64(-step * (float64(2*total.gradient) + float64((float64(total.hessian)+s.l2)*step)))
}

// search finds the best split of one column of one node.
type search struct {
	*splitter
	total     sums
	bounds    bounds
	direction int8
	free      bool // no constraint applies
	best      split
}

// best returns the split of bins with the highest gain, the lowest on a tie.
// With random thresholds it tries only the one that draw picks.
func (s *splitter) best(bins []sums, total sums, b bounds, direction int8, draw uint64) split {
	before := s.fall(total, s.newton(total, b))
	q := search{s, total, b, direction, direction == 0 && b == unbounded, split{gain: before + s.minGain, last: -1}}
	missing := bins[0]
	first, end := 0, len(bins)-1
	for end > 0 && bins[end].rows == 0 {
		end--
	}
	for first < end && bins[first].rows == 0 {
		first++
	}
	if s.random && first < end {
		first += int(draw % uint64(end-first))
		end = first + 1
	}
	var below sums
	for last := range end {
		if last > 0 {
			below = below.plus(bins[last])
		}
		if last < first || bins[last].rows == 0 && !s.random {
			continue
		}
		if missing.rows == 0 {
			// Should a value be missing later on, it follows most of the rows.
			q.try(below, last, 2*below.rows >= total.rows)
			continue
		}
		q.try(below.plus(missing), last, true)
		q.try(below, last, false)
	}
	if q.best.last < 0 {
		return split{}
	}
	q.best.gain -= before
	return q.best
}

func (q *search) try(left sums, last int, missingLeft bool) {
	right := q.total.minus(left)
	if min(left.rows, right.rows) < q.minRows || min(left.hessian, right.hessian) < q.minHessian {
		return
	}
	var after float64
	if q.free {
		gl, hl := float64(left.gradient), float64(left.hessian)+q.l2
		gr, hr := float64(right.gradient), float64(right.hessian)+q.l2
		after = (float64(gl*gl*hr) + float64(gr*gr*hl)) / (hl * hr)
	} else {
		low, high := q.newton(left, q.bounds), q.newton(right, q.bounds)
		if last > 0 && (high-low)*float64(q.direction) < 0 {
			return
		}
		after = q.fall(left, low) + q.fall(right, high)
	}
	if after > q.best.gain {
		q.best = split{gain: after, last: last, missingLeft: missingLeft, left: left}
	}
}

// childBounds keeps the leaves on the two sides of a constrained split from crossing.
func (s *splitter) childBounds(chosen split, total sums, b bounds, direction int8) (left, right bounds) {
	if direction == 0 || chosen.last == 0 {
		return b, b
	}
	middle := (s.newton(chosen.left, b) + s.newton(total.minus(chosen.left), b)) / 2
	if direction > 0 {
		return bounds{b.low, middle}, bounds{middle, b.high}
	}
	return bounds{middle, b.high}, bounds{b.low, middle}
}
