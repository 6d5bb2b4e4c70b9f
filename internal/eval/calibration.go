package eval

import (
	"math"
	"slices"

	"github.com/forewarn/forewarn/internal/eval/resample"
	"github.com/forewarn/forewarn/internal/icu"
)

// Risks are gathered by the leading bits of their odds, into cells under 0.004 wide in log-odds.
// A fit on the cells' means differs from one on the rows by about the square of that.
const (
	leastOdds  = 0x1p-24 // a risk of 0 or 1 has no log-odds
	cellShift  = 52 - 8
	riskCells  = 48<<8 + 1
	unscoredAt = riskCells // the cell of rows without a score
)

type riskCell struct{ rows, positives, odds, risk float64 }

func (j *judge) calibrate() *Calibration {
	cells := make([]riskCell, riskCells)
	cellOf := make([]uint16, len(j.Scores))
	squares, scored := make([]float64, len(j.Stays)), make([]float64, len(j.Stays))
	var rows, positives, allSquares float64
	for i := range j.Stays {
		stay := &j.Stays[i]
		own, from := icu.Of(stay, cellOf), unlabelled(stay)
		var square, n float64
		for t, risk := range icu.Of(stay, j.Scores) {
			if math.IsNaN(risk) {
				own[t] = unscoredAt
				continue
			}
			odds, label := risk/(1-risk), float64(count(t >= from))
			if odds < leastOdds || odds > 1/leastOdds {
				odds = max(leastOdds, min(1/leastOdds, odds))
			}
			own[t] = uint16((math.Float64bits(odds) - math.Float64bits(leastOdds)) >> cellShift)
			cell := &cells[own[t]]
			*cell = riskCell{cell.rows + 1, cell.positives + label, cell.odds + odds, cell.risk + risk}
			square, n, positives = square+(risk-label)*(risk-label), n+1, positives+label
		}
		squares[i], scored[i], rows, allSquares = square, n, rows+n, allSquares+square
	}
	brier, share := allSquares/rows, positives/rows
	for i := range squares {
		squares[i] = (squares[i] - brier*scored[i]) / rows
	}
	c := &Calibration{Brier: j.firstOrder(brier, squares), BrierPlain: Round(share * (1 - share)), Curve: j.calibrationCurve(cells, cellOf, rows)}
	if c.Brier.Lo < 0 {
		c.Brier.Lo = 0
	}
	c.Intercept = j.estimateFit(recalibrate(cells, false), cellOf)
	c.Slope = j.estimateFit(recalibrate(cells, true), cellOf)
	return c
}

func (j *judge) firstOrder(value float64, influence []float64) Estimate {
	draws := j.weights.Shifts(influence)
	for r := range draws {
		draws[r] += value
	}
	return estimate(draws)
}

func (j *judge) estimateFit(fit area, cellOf []uint16) Estimate {
	if j.Resamples == 0 || math.IsNaN(fit.value) {
		return Plain(fit.value)
	}
	influence := make([]float64, len(j.Stays))
	for i := range j.Stays {
		own, from := icu.Of(&j.Stays[i], cellOf), unlabelled(&j.Stays[i])
		influence[i] = sumAt(fit.ofNegative, own[:from]) + sumAt(fit.ofPositive, own[from:])
	}
	return j.firstOrder(fit.value, influence)
}

// calibrationCurve cuts the rows into tenths by risk, and the last tenth finer, since that is where alerts are.
func (j *judge) calibrationCurve(cells []riskCell, cellOf []uint16, rows float64) []CalibrationBin {
	cuts := []float64{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99}
	edges, below := []int{0}, 0.0
	for at := range cells {
		for ; len(cuts) > 0 && below/rows >= cuts[0]; cuts = cuts[1:] {
			edges = append(edges, at)
		}
		below += cells[at].rows
	}
	edges = JoinSmall(slices.Compact(append(edges, riskCells)), func(from, to int) bool {
		return j.enough(func(i int) bool {
			return slices.ContainsFunc(icu.Of(&j.Stays[i], cellOf), func(at uint16) bool { return from <= int(at) && int(at) < to })
		})
	})
	if len(edges) == 0 {
		return nil
	}
	curve := make([]CalibrationBin, len(edges)-1)
	binOf := slices.Repeat([]uint8{uint8(len(curve))}, riskCells+1)
	sizes, positives := make([]*resample.Sum, len(curve)), make([]*resample.Sum, len(curve))
	for bin := range curve {
		var risk, size float64
		for at := edges[bin]; at < edges[bin+1]; at++ {
			binOf[at], risk, size = uint8(bin), risk+cells[at].risk, size+cells[at].rows
		}
		curve[bin] = CalibrationBin{Rows: int(size), Predicted: Round(risk / size)}
		sizes[bin], positives[bin] = j.weights.NewSum(), j.weights.NewSum()
	}
	addRows := func(into []*resample.Sum, i int, own []uint16) {
		var inBin [16]int
		for _, at := range own {
			inBin[binOf[at]]++
		}
		for bin, sum := range into {
			sum.Add(i, inBin[bin])
		}
	}
	for i := range j.Stays {
		stay := &j.Stays[i]
		addRows(sizes, i, icu.Of(stay, cellOf))
		if stay.Septic {
			addRows(positives, i, icu.Of(stay, cellOf)[unlabelled(stay):])
		}
	}
	for bin := range curve {
		curve[bin].Observed = estimate(ratios(positives[bin].Totals(), sizes[bin].Totals()))
	}
	return curve
}

// netBenefit is the decision curve of the risks or, if scores are none, of the frozen threshold.
// Its steps reach some five times the label's share, beyond which acting on any row rarely pays.
func (j *judge) netBenefit(labelled int, probability bool, frozen *Frozen) []Benefit {
	const steps = 25
	rows := float64(len(j.Scores))
	if labelled == 0 {
		return nil
	}
	share, thousandths := float64(labelled)/rows, 32.0
	for _, size := range []float64{20, 10, 4, 2, 1, 0.4, 0.2} {
		if steps*size/1000 >= 5*share {
			thousandths = size
		}
	}
	curve, thresholds := make([]Benefit, steps), make([]float64, steps)
	for k := range curve {
		curve[k].Risk = float64(Round(float64(k+1) * thousandths / 1000))
		if thresholds[k] = curve[k].Risk; !probability {
			thresholds[k] = frozen.Threshold.Value
		}
	}
	rungs := newLadder(thresholds)
	byLevel := newRanking(rungs.levels())
	for i := range j.Stays {
		scores, from := icu.Of(&j.Stays[i], j.Scores), unlabelled(&j.Stays[i])
		for _, score := range scores[:from] {
			byLevel.negatives[rungs.level(score)]++
		}
		for _, score := range scores[from:] {
			byLevel.positives[rungs.level(score)]++
		}
	}
	for k := range curve {
		harm, level := curve[k].Risk/(1-curve[k].Risk), rungs.level(thresholds[k])
		curve[k].System = Round((float64(total(byLevel.positives[level:])) - harm*float64(total(byLevel.negatives[level:]))) / rows)
		curve[k].All = Round(share - harm*(1-share))
	}
	return curve
}
