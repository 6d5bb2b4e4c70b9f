package eval

import (
	"math"

	"github.com/forewarn/forewarn/internal/icu"
)

// A ranking counts rows by their level among the labelled rows' scores. How unlabelled rows rank
// among themselves changes no figure.
type ranking struct{ positives, negatives []int64 }

func newRanking(levels int) ranking { return ranking{make([]int64, levels), make([]int64, levels)} }

// doubledBelow gives for each level twice the rows below it plus those at it, and all rows.
func doubledBelow(rows []int64) (doubled []int64, total int64) {
	doubled = make([]int64, len(rows))
	for level, n := range rows {
		doubled[level] = 2*total + n
		total += n
	}
	return doubled, total
}

// An area is a figure of a ranking, and how much one more row at each level would change it.
type area struct {
	value                  float64
	ofPositive, ofNegative []float64
}

func (k ranking) newArea(value float64) area {
	return area{value, make([]float64, len(k.positives)), make([]float64, len(k.positives))}
}

// auroc counts a tie as half a pair in order.
func (k ranking) auroc() area {
	negativesBelow, negatives := doubledBelow(k.negatives)
	positivesBelow, positives := doubledBelow(k.positives)
	var ordered int64
	for level, n := range k.positives {
		ordered += n * negativesBelow[level]
	}
	a := k.newArea(ratio(ordered, 2*positives*negatives))
	for level := range k.positives {
		a.ofPositive[level] = (ratio(negativesBelow[level], 2*negatives) - a.value) / float64(positives)
		a.ofNegative[level] = (1 - ratio(positivesBelow[level], 2*positives) - a.value) / float64(negatives)
	}
	return a
}

// auprc sums each step in recall times the precision there.
func (k ranking) auprc() area {
	positives, negatives := float64(total(k.positives)), float64(total(k.negatives))
	a := k.newArea(0)
	truePositives, falsePositives, raised, lowered := positives, negatives, 0.0, 0.0
	for level, n := range k.positives {
		if n > 0 {
			high, step := truePositives+falsePositives, float64(n)/positives
			a.value += step * truePositives / high
			raised += step * falsePositives / (high * high)
			lowered += step * truePositives / (high * high)
			a.ofPositive[level] = truePositives/high/positives + raised
		}
		a.ofNegative[level] = -lowered
		truePositives, falsePositives = truePositives-float64(n), falsePositives-float64(k.negatives[level])
	}
	for level := range a.ofPositive {
		a.ofPositive[level] -= a.value / positives
	}
	if positives == 0 || negatives == 0 {
		a.value = math.NaN()
	}
	return a
}

func total(rows []int64) (sum int64) {
	for _, n := range rows {
		sum += n
	}
	return sum
}

// curves traces ROC and precision against recall, keeping the ends of long steps and few points between.
func (k ranking) curves() (roc, pr []XY) {
	const spacing, scale = 0.025, 1e4
	positives, negatives := total(k.positives), total(k.negatives)
	if positives == 0 || negatives == 0 {
		return nil, nil
	}
	var truePositives, falsePositives int64
	var kept, keptRecall float64
	roc = []XY{{}}
	keep := func(path float64) {
		if path == kept {
			return
		}
		recall := ratio(truePositives, positives)
		roc = append(roc, XY{rounded(ratio(falsePositives, negatives), scale), rounded(recall, scale)})
		if recall > keptRecall {
			pr = append(pr, XY{rounded(recall, scale), rounded(ratio(truePositives, truePositives+falsePositives), scale)})
		}
		kept, keptRecall = path, recall
	}
	path := 0.0
	for level := len(k.positives) - 1; level >= 0; level-- {
		next := ratio(truePositives+k.positives[level], positives) + ratio(falsePositives+k.negatives[level], negatives)
		if next-kept > spacing {
			keep(path)
		}
		truePositives, falsePositives, path = truePositives+k.positives[level], falsePositives+k.negatives[level], next
	}
	keep(path)
	return roc, pr
}

// discriminate sets the figures that rank all rows together.
func (j *judge) discriminate(h *Hourly) {
	var labelled []float64
	for i := range j.Stays {
		labelled = append(labelled, icu.Of(&j.Stays[i], j.Scores)[unlabelled(&j.Stays[i]):]...)
	}
	steps := newLadder(labelled)
	all := newRanking(steps.levels())
	early := ranking{make([]int64, steps.levels()), all.negatives} // every unlabelled row is before onset
	levels := make([]int32, len(j.Scores))
	for i := range j.Stays {
		stay := &j.Stays[i]
		own, from, onset := icu.Of(stay, levels), unlabelled(stay), stay.RowsBeforeOnset()
		for t, score := range icu.Of(stay, j.Scores) {
			own[t] = int32(steps.level(score))
		}
		for _, level := range own[:from] {
			all.negatives[level]++
		}
		for t := from; t < len(own); t++ {
			all.positives[own[t]]++
			early.positives[own[t]] += int64(count(t < onset))
		}
	}
	in := newInfluences(len(j.Stays))
	everyRow := func(stay *icu.Stay) int { return stay.Rows }
	h.AUROC = estimate(j.resampleArea(all.auroc(), levels, in, everyRow))
	h.AUROCBeforeOnset = estimate(j.resampleArea(early.auroc(), levels, in, (*icu.Stay).RowsBeforeOnset))
	h.AUPRC = estimate(inLogOdds(j.resampleArea(all.auprc(), levels, in, everyRow)))
	h.ROC, h.PR = all.curves()
}

// inLogOdds takes first-order steps on the scale of log-odds, which gives a small share its skew.
func inLogOdds(draws []float64) []float64 {
	if value := draws[0]; value > 0 && value < 1 {
		for r := 1; r < len(draws); r++ {
			draws[r] = value / (value + (1-value)*math.Exp((value-draws[r])/(value*(1-value))))
		}
	}
	return draws
}

// resampleArea gives the draws of an area over each stay's first rows. It overwrites in.
func (j *judge) resampleArea(a area, levels []int32, in influences, rows func(*icu.Stay) int) []float64 {
	if j.Resamples == 0 || math.IsNaN(a.value) {
		return []float64{a.value}
	}
	for i := range j.Stays {
		stay := &j.Stays[i]
		own, from := icu.Of(stay, levels)[:rows(stay)], unlabelled(stay)
		in.ofPositives[i], in.ofNegatives[i] = sumAt(a.ofPositive, own[from:]), sumAt(a.ofNegative, own[:from])
		in.size[i] = len(own) - from
	}
	return j.areaDraws(a.value, in)
}

func sumAt[Index int32 | uint16](values []float64, at []Index) (sum float64) {
	for _, index := range at {
		sum += values[index]
	}
	return sum
}

// influences is, per stay, how its labelled and unlabelled rows move an area.
type influences struct {
	ofPositives, ofNegatives []float64
	size                     []int // labelled rows
}

func newInfluences(stays int) influences {
	return influences{make([]float64, stays), make([]float64, stays), make([]int, stays)}
}

// areaDraws gives an area in each resample to first order, which spares ranking the rows again.
// The labelled rows are few, so their part is taken as a mean over those that the resample holds.
func (j *judge) areaDraws(value float64, in influences) []float64 {
	draws, byPositives := j.weights.Shifts(in.ofNegatives), j.weights.Shifts(in.ofPositives)
	sizes := j.weights.Total(func(i int) int { return in.size[i] })
	for r := range draws {
		draws[r] = max(0, min(1, value+draws[r]+byPositives[r]*ratio(sizes[0], sizes[r])))
	}
	return draws
}
