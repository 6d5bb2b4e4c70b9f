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

// best returns the split of bins with the highest gain. A tie goes to missing values on the left,
// then to the lowest threshold. With random thresholds it tries only the one that draw picks.
func (s *splitter) best(bins []sums, total sums, b bounds, direction int8, draw uint64) split {
	// The candidates are first … end−1: each has rows at or below it, and above.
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
	before := s.fall(total, s.newton(total, b))
	best := split{gain: before + s.minGain}
	missing := bins[0]
	for _, missingLeft := range [2]bool{true, false} {
		left := sumOf(bins[:first])
		if !missingLeft {
			if missing.rows == 0 {
				break
			}
			left = left.minus(missing)
		}
		if direction == 0 && b == unbounded {
			s.scan(bins[:end], first, left, total, missingLeft, &best)
		} else {
			s.scanBounded(bins[:end], first, left, total, missingLeft, b, direction, &best)
		}
	}
	if best.left.rows == 0 {
		return split{}
	}
	if missing.rows == 0 {
		// Should a value be missing later on, it follows most of the rows.
		best.missingLeft = 2*best.left.rows >= total.rows
	}
	best.gain -= before
	return best
}

func (s *splitter) fills(side sums) bool {
	return side.rows >= s.minRows && side.hessian >= s.minHessian
}

// scan moves the bins from first on to the left, one by one, and updates best.
func (s *splitter) scan(bins []sums, first int, left, total sums, missingLeft bool, best *split) {
	gradient, hessian := float64(total.gradient), float64(total.hessian)
	l2, bestLast, bestGain := s.l2, -1, best.gain
	bestLeft := left
	for i, bin := range bins[first:] {
		left = left.plus(bin)
		gl, hl := float64(left.gradient), float64(left.hessian)
		gr, hr := gradient-gl, hessian-hl+l2
		hl += l2
		// gl²/hl + gr²/hr as one fraction, which need only be divided out if it may be the best.
		above, below := float64(gl*gl*hr)+float64(gr*gr*hl), hl*hr
		if above > bestGain*below && above/below > bestGain && s.fills(left) && s.fills(total.minus(left)) {
			bestLast, bestGain, bestLeft = first+i, above/below, left
		}
	}
	if bestLast >= 0 {
		*best = split{gain: bestGain, last: bestLast, missingLeft: missingLeft, left: bestLeft}
	}
}

// scanBounded is scan under monotone constraints.
func (s *splitter) scanBounded(bins []sums, first int, left, total sums, missingLeft bool, b bounds, direction int8, best *split) {
	for last := first; last < len(bins); last++ {
		left = left.plus(bins[last])
		right := total.minus(left)
		if !s.fills(left) || !s.fills(right) {
			continue
		}
		low, high := s.newton(left, b), s.newton(right, b)
		if gain := s.fall(left, low) + s.fall(right, high); gain > best.gain && (last == 0 || (high-low)*float64(direction) >= 0) {
			*best = split{gain: gain, last: last, missingLeft: missingLeft, left: left}
		}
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
