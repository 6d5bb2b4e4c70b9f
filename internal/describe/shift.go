package describe

import (
	"math"
	"strings"

	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/icu"
)

// NotableDrift is more than a routine vital sign drifts by chance in a hundred stays.
const NotableDrift = 0.5

const (
	valueDrift = "value_drift"
	rateDrift  = "rate_drift"
)

// DriftFigures lists what Drift knows.
var DriftFigures = []string{valueDrift, rateDrift}

// Shift compares each variable that either profile has a reading of, clocks apart.
func Shift(reference, site Profile) []VariableShift {
	var shifts []VariableShift
	for i := range site.Variables {
		now := &site.Variables[i]
		before := reference.Variable(now.Name)
		if before == nil || !before.Measured && !now.Measured || now.Kind == icu.Clock || isGroup(now.Name) {
			continue
		}
		shift := VariableShift{
			Name: now.Name, Label: now.Label, Unit: now.Unit, Kind: now.Kind, Routine: before.Coverage >= 0.5,
			ReferenceMedian: before.Values.All.Median, Median: now.Values.All.Median,
			ReferencePerDay: before.PerDay, PerDay: now.PerDay,
		}
		chance := 2 * math.Sqrt(1/covered(before, reference.Stays)+1/covered(now, site.Stays))
		shift.ValueDrift = eval.Round(max(distance(before.Percentiles, now.Percentiles)-chance, sticking(before, now)))
		a, b := rate(before, now, reference.Stays), rate(now, before, site.Stays)
		shift.RateDrift = eval.Round(math.Abs(a-b) / max(a, b))
		shift.Shifted = shift.ValueDrift >= NotableDrift || shift.RateDrift >= NotableDrift
		shifts = append(shifts, shift)
	}
	return shifts
}

// isGroup reports whether a variable is a category whose counts only eval.Census may give.
func isGroup(name string) bool { return name == "Gender" || name == "Unit1" || name == "Unit2" }

// covered counts the stays with a reading.
func covered(v *Variable, stays int) float64 {
	if !v.Coverage.Known() {
		return float64(stays)
	}
	return float64(v.Coverage) * float64(stays)
}

// distance is the mean gap between matching percentiles, over the reference's mean gap to its median.
func distance(reference, site []eval.Number) float64 {
	if len(reference) == 0 || len(reference) != len(site) {
		return math.NaN()
	}
	var gap, spread float64
	for i := range reference {
		if reference[i].Known() && site[i].Known() {
			gap += math.Abs(float64(site[i] - reference[i]))
			spread += math.Abs(float64(reference[i] - reference[len(reference)/2]))
		}
	}
	switch {
	case gap == 0:
		return 0
	case spread == 0:
		return 1
	}
	return gap / spread
}

// sticking is the share of the reference's changes from reading to reading that the site has lost.
// A feed that repeats each patient's own last value leaves the percentiles as they were.
func sticking(reference, site *Variable) float64 {
	if lost := eval.Round(float64((site.Repeats - reference.Repeats) / (1 - reference.Repeats))); lost > 0 {
		return float64(lost)
	}
	return 0
}

// rate is a variable's readings per day. Too few patients to show count as none where the other side's
// coverage promises plenty, and otherwise tell nothing.
func rate(v, other *Variable, stays int) float64 {
	switch {
	case v.PerDay > 0:
		return float64(v.PerDay)
	case float64(other.Coverage)*float64(stays) >= 2*eval.MinPatients:
		return 0
	}
	return math.NaN()
}

// Drift looks up one of the DriftFigures for a variable or, given "", for the worst routine vital sign.
// It reports false if that cannot be computed, as for the values of a vital sign that vanished.
func Drift(shifts []VariableShift, figure, variable string) (eval.Number, bool) {
	worst := math.Inf(-1)
	for i := range shifts {
		shift := &shifts[i]
		if strings.EqualFold(shift.Name, variable) || variable == "" && shift.Kind == icu.Vital && shift.Routine {
			switch figure {
			case valueDrift:
				worst = max(worst, float64(shift.ValueDrift))
			case rateDrift:
				worst = max(worst, float64(shift.RateDrift))
			}
		}
	}
	drift := eval.Round(worst)
	return drift, drift.Known()
}
