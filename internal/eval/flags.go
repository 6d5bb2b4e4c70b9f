package eval

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/forewarn/forewarn/internal/icu"
)

// longestLead is where the blog stops counting a warning as one of this onset.
const longestLead = 48

func (j *judge) flags(outcomes []outcome, t *totals) Flags {
	high := j.weights.Total(func(i int) int { return outcomes[i].highRows })
	labelledHigh := j.septicTotal(func(i int, _ *icu.Stay) int { return outcomes[i].labelledHigh })
	labelled := j.septicTotal(func(_ int, stay *icu.Stay) int { return stay.Rows - unlabelled(stay) })
	septicHigh := j.septicTotal(func(i int, _ *icu.Stay) int { return outcomes[i].highRows })
	return Flags{
		Precision:     estimate(ratios(labelledHigh, high)),
		Recall:        estimate(ratios(labelledHigh, labelled)),
		InSepticStays: estimate(ratios(septicHigh, high)),
		FromOnset:     j.timing(outcomes, t, 0),
		FromLabel:     j.timing(outcomes, t, icu.LabelLead),
	}
}

// timing counts leads from some hours before onset.
func (j *judge) timing(outcomes []outcome, t *totals, before int) Timing {
	lead := func(i int) int { return j.Stays[i].Onset - before - outcomes[i].firstHigh }
	within := func(from, to int) func(i int) bool {
		return func(i int) bool {
			return j.Stays[i].Septic && outcomes[i].firstHigh >= 0 && from < lead(i) && lead(i) <= to
		}
	}
	share := func(chosen func(i int) bool) Estimate {
		return estimate(ratios(j.septicTotal(func(i int, _ *icu.Stay) int { return count(chosen(i)) }), t.Septic))
	}
	timing := Timing{
		Early: share(within(0, math.MaxInt)), Late: share(within(math.MinInt, 0)),
		Missed:    share(func(i int) bool { return outcomes[i].firstHigh < 0 }),
		MeanLeadH: None(), MedianLeadH: None(),
	}
	edges := JoinSmall([]int{0, 6, 12, 18, 24, 30, 36, 42, longestLead, math.MaxInt}, func(from, to int) bool {
		return j.enough(within(from, to))
	})
	for k := 1; k < len(edges); k++ {
		timing.Leads = append(timing.Leads, LeadBin{From: edges[k-1], To: openEnded(edges[k])})
	}
	var leads []float64
	for i, early := 0, within(0, math.MaxInt); i < len(j.Stays); i++ {
		if !early(i) {
			continue
		}
		for k := range timing.Leads {
			timing.Leads[k].Stays += count(edges[k] < lead(i) && lead(i) <= edges[k+1])
		}
		if lead(i) <= longestLead {
			leads = append(leads, float64(lead(i)))
		}
	}
	if j.enough(within(0, longestLead)) {
		timing.MeanLeadH, timing.MedianLeadH = Round(floats.Sum(leads)/float64(len(leads))), Round(Quantile(leads, 0.5))
	}
	return timing
}
