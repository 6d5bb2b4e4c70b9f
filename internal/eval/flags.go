package eval

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/forewarn/forewarn/internal/icu"
)

// longestLead is where the blog stops counting a warning as one of this onset.
const longestLead = 48

var leadEdges = []int{0, 6, 12, 18, 24, 30, 36, 42, longestLead, math.MaxInt}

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
	leadsWithin := func(from, to int) (leads []float64) {
		for i, chosen := 0, within(from, to); i < len(j.Stays); i++ {
			if chosen(i) {
				leads = append(leads, float64(lead(i)))
			}
		}
		return leads
	}
	timing := Timing{
		Early: share(within(0, math.MaxInt)), Late: share(within(math.MinInt, 0)),
		Missed:    share(func(i int) bool { return outcomes[i].firstHigh < 0 }),
		MeanLeadH: None(), MedianLeadH: None(),
	}
	edges := JoinSmall(leadEdges, func(from, to int) bool {
		return j.enough(within(from, to))
	})
	for k := 1; k < len(edges); k++ {
		timing.Leads = append(timing.Leads, leadBin(leadsWithin(edges[k-1], edges[k])))
	}
	if j.enough(within(0, longestLead)) {
		leads := leadsWithin(0, longestLead)
		timing.MeanLeadH, timing.MedianLeadH = Round(floats.Sum(leads)/float64(len(leads))), Round(Quantile(leads, 0.5))
	}
	return timing
}

// leadBin is the narrowest run of bins that holds the leads.
func leadBin(leads []float64) LeadBin {
	first, _ := slices.BinarySearch(leadEdges, int(slices.Min(leads)))
	last, _ := slices.BinarySearch(leadEdges, int(slices.Max(leads)))
	return LeadBin{From: leadEdges[first-1], To: openEnded(leadEdges[last]), Stays: len(leads)}
}
