package system

import (
	"math"

	"github.com/forewarn/forewarn/internal/alert"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/seeded"
)

// target gives row t of a stay its label and weight. A weight of 0 leaves the row out.
type target func(stay *icu.Stay, t int) (label bool, weight float32)

// weighting makes a system's target from the training stays. It starts from base, which gives
// the hourly label and says which rows may be used at all.
type weighting func(stays []icu.Stay, base target) target

func everyRow(stay *icu.Stay, t int) (bool, float32) { return stay.Label(t), 1 }

func beforeOnset(stay *icu.Stay, t int) (bool, float32) {
	if t >= stay.RowsBeforeOnset() {
		return false, 0
	}
	return everyRow(stay, t)
}

// only leaves out the rows that keep refuses.
func (of target) only(keep func(stay *icu.Stay, t int) bool) target {
	return func(stay *icu.Stay, t int) (bool, float32) {
		if !keep(stay, t) {
			return false, 0
		}
		return of(stay, t)
	}
}

// scaled multiplies the weights of each class.
func (of target) scaled(negative, positive float64) target {
	return func(stay *icu.Stay, t int) (bool, float32) {
		label, weight := of(stay, t)
		if label {
			return true, weight * float32(positive)
		}
		return false, weight * float32(negative)
	}
}

// thinned keeps a share of each class's rows, evenly spaced within a stay, and weighs them up to
// stand for the rest. Neighbouring hours say nearly the same, so little is lost.
func (of target) thinned(negativeShare, positiveShare float64, seed uint64) target {
	var phased *icu.Stay
	var phase float64
	return func(stay *icu.Stay, t int) (bool, float32) {
		if stay != phased {
			phased, phase = stay, seeded.Unit(seeded.Hash(seed, "thinning", stay.Site, stay.ID))
		}
		label, weight := of(stay, t)
		share := negativeShare
		if label {
			share = positiveShare
		}
		if share < 1 && math.Floor(phase+float64(t+1)*share) == math.Floor(phase+float64(t)*share) {
			return label, 0
		}
		return label, weight / float32(min(share, 1))
	}
}

// each visits the rows that have a weight, in stay order.
func (of target) each(stays []icu.Stay, visit func(t int, label bool, weight float32)) {
	for i := range stays {
		for t := range stays[i].Rows {
			if label, weight := of(&stays[i], t); weight > 0 {
				visit(t, label, weight)
			}
		}
	}
}

// counts gives the number of rows of each class, and at least 1 so that they can be divided by.
func (of target) counts(stays []icu.Stay) (negatives, positives float64) {
	of.each(stays, func(_ int, label bool, _ float32) {
		if label {
			positives++
		} else {
			negatives++
		}
	})
	return max(negatives, 1), max(positives, 1)
}

// slopeHours is the window of the trend model's slopes.
const slopeHours = 4

// afterFirstSlope weighs rows alike, from the first that has a slope.
func afterFirstSlope(_ []icu.Stay, base target) target {
	return base.only(func(_ *icu.Stay, t int) bool { return t >= slopeHours })
}

// classesBalanced gives each class half of the total weight, which stays the number of rows.
func classesBalanced(stays []icu.Stay, base target) target {
	negatives, positives := base.counts(stays)
	half := (negatives + positives) / 2
	return base.scaled(half/negatives, half/positives)
}

// positivesRaised weighs each positive row by negatives / positives.
func positivesRaised(stays []icu.Stay, base target) target {
	negatives, positives := base.counts(stays)
	return base.scaled(1, negatives/positives)
}

// The weights of history-trees.
const (
	// positiveWeight is well short of balancing the classes, which would overfit the few septic stays.
	positiveWeight = 4
	// hourBalance is how far the label's rate is evened out over the hours of a stay, from 0 to 1.
	hourBalance   = 0.1
	hourBand      = 4
	doubtfulHours = 6
)

// clearRows leaves out the rows just before the label turns on: they are negative, yet worth an alert.
// It weighs positive rows down at hours where they are common, so that less is gained by guessing the hour.
func clearRows(stays []icu.Stay, base target) target {
	kept := base.only(func(stay *icu.Stay, t int) bool { return stay.Label(t) == stay.Label(t+doubtfulHours) })
	negatives, positives := kept.counts(stays)
	var bands [pooledHour/hourBand + 1]struct{ negatives, positives, weight float64 }
	kept.each(stays, func(t int, label bool, _ float32) {
		if band := &bands[min(t, pooledHour)/hourBand]; label {
			band.positives++
		} else {
			band.negatives++
		}
	})
	for k := range bands {
		band := &bands[k]
		band.weight = positiveWeight * math.Pow((positives/negatives)/((band.positives+1)/(band.negatives+1)), hourBalance)
	}
	return func(stay *icu.Stay, t int) (bool, float32) {
		label, weight := kept(stay, t)
		if label {
			weight *= float32(bands[min(t, pooledHour)/hourBand].weight)
		}
		return label, weight
	}
}

// utilityOdds is by how much byUtility understates the worth of a positive row. Adding its
// logarithm to the margins makes 0.5 the score from which an alarm is expected to pay.
const utilityOdds = -alert.UtilityUnit / alert.FalseAlarm

// Later rows show sepsis more clearly, so they weigh a little more. The pivot is in hours from onset.
const (
	tiltPerHour = 0.05
	tiltPivot   = -4
)

// The challenge's non-septic stays are mostly cut off by lateHour, after which nearly any alarm pays.
// Those rows weigh less, which leaves the trees to the hours where there is something to decide.
const (
	lateHour   = 58
	lateWeight = 0.25
)

// byUtility labels the rows at which an alarm earns the challenge's utility, and weighs them by
// how much. It leaves out the other rows of septic stays.
func byUtility(_ []icu.Stay, base target) target {
	return func(stay *icu.Stay, t int) (bool, float32) {
		_, weight := base(stay, t)
		if t >= lateHour {
			weight *= lateWeight
		}
		if !stay.Septic {
			return false, weight
		}
		tilt := math.Exp(tiltPerHour * float64(min(t-stay.Onset, icu.LabelLead)-tiltPivot))
		return true, weight * float32(max(alert.Gain(stay, t), 0)) / alert.UtilityUnit * float32(tilt)
	}
}
