// Package gate holds a study's results to the limits that it set.
package gate

import (
	"fmt"
	"math"
	"slices"

	"github.com/forewarn/forewarn/internal/describe"
	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/report"
	"github.com/forewarn/forewarn/internal/study"
	"github.com/forewarn/forewarn/internal/system"
)

// Judge gives a verdict for each gate at each site and system that it covers. A scheduled run is
// judged on its newest stays. Otherwise drift is measured from the reference site, at the others.
func Judge(results *report.Results, reference *report.Site) []report.Gate {
	var verdicts []report.Gate
	unknown := func(gate study.Gate, reason string) {
		verdicts = append(verdicts, report.Gate{Gate: gate, Value: eval.Number(math.NaN()), Reason: reason})
	}
	for _, general := range results.Study.Gates {
		covers := func(site string) bool { return general.Site == "" || general.Site == site }
		before := len(verdicts)
		for _, gate := range perSystem(general, results) {
			for i := range results.Sites {
				site := &results.Sites[i]
				againstItself := gate.System == "" && site.Drop == nil && site.Name == reference.Name
				if gate.Site = site.Name; covers(site.Name) && !site.Pooled && !againstItself {
					verdicts = append(verdicts, verdict(gate, figure(gate, site, reference.Profile)))
				}
			}
			for _, gate.Site = range results.Absent {
				if covers(gate.Site) {
					unknown(gate, "the site did not answer")
				}
			}
		}
		if len(verdicts) == before {
			general.Site = reference.Name
			unknown(general, "drift needs a second site, or a schedule's earlier drop, to compare with")
		}
	}
	return verdicts
}

// Failed lists the verdicts that did not pass.
func Failed(verdicts []report.Gate) []report.Gate {
	return slices.DeleteFunc(slices.Clone(verdicts), func(verdict report.Gate) bool { return verdict.Passed })
}

func perSystem(gate study.Gate, results *report.Results) (gates []study.Gate) {
	if gate.System != "" || slices.Contains(describe.DriftFigures, gate.Figure) {
		return []study.Gate{gate}
	}
	// A study of nothing but baselines must not pass for want of anything to judge.
	onlyBaselines := !slices.ContainsFunc(results.Systems, func(card system.Card) bool { return !card.Baseline })
	for _, card := range results.Systems {
		if !card.Baseline || onlyBaselines {
			gate.System = card.Name
			gates = append(gates, gate)
		}
	}
	return gates
}

// figure is NaN if it cannot be computed.
func figure(gate study.Gate, site *report.Site, reference describe.Profile) float64 {
	if gate.System == "" {
		shifts := describe.Shift(reference, site.Profile)
		if site.Drop != nil {
			shifts = site.Drop.Shift
		}
		if value, known := describe.Drift(shifts, gate.Figure, gate.Variable); known {
			return float64(value)
		}
		return math.NaN()
	}
	figures := site.Figures
	if site.Drop != nil {
		figures = site.Drop.Figures
	}
	for i := 0; figures != nil && i < len(figures.Systems); i++ {
		if estimate, known := figures.Systems[i].Figure(gate.Figure); known && figures.Systems[i].Name == gate.System {
			return float64(estimate.Value)
		}
	}
	return math.NaN()
}

func verdict(gate study.Gate, value float64) report.Gate {
	v := report.Gate{Gate: gate, Value: eval.Number(value)}
	switch {
	case math.IsNaN(value):
		v.Reason = "it cannot be computed on these stays"
	case gate.AtMost != nil && value > *gate.AtMost:
		v.Reason = fmt.Sprintf("%.4g is above %g", value, *gate.AtMost)
	case gate.AtLeast != nil && value < *gate.AtLeast:
		v.Reason = fmt.Sprintf("%.4g is below %g", value, *gate.AtLeast)
	default:
		v.Passed = true
	}
	return v
}
