package system

import (
	"math"

	"github.com/forewarn/forewarn/internal/study"
)

// entry is a built-in system, or the form that a study's own takes.
type entry struct {
	name        string
	kind        string
	description string
	optIn       bool // not in the default set

	// For the systems that learn from features.
	features  string
	weigh     weighting
	calibrate bool    // turn the weighted fit back into risks of the hourly label
	shift     float64 // otherwise, what is added to the margins
	defaults  settings
}

// The names of the baselines.
const (
	alwaysOnName  = "always-on"
	randomName    = "random"
	timetableName = "timetable"
)

var catalog = []entry{
	{
		name: "news2", kind: KindRule,
		description: "NEWS2: points for respiratory rate, oxygen saturation, systolic pressure, heart rate, temperature, oxygen and consciousness.",
	},
	{
		name: "sirs", kind: KindRule,
		description: "The number of SIRS criteria met: heart rate, temperature, respiratory rate and white cell count.",
	},
	{
		name: "qsofa", kind: KindRule,
		description: "qSOFA: a point each for fast breathing, low systolic pressure and a Glasgow coma scale below 15.",
	},
	{
		name: "mews", kind: KindRule,
		description: "MEWS: points for respiratory rate, systolic pressure, heart rate, temperature and AVPU level.",
	},
	{
		name: "trend-logistic", kind: KindLogistic, features: trendSet, weigh: afterFirstSlope,
		description: "Logistic regression on six vitals, their 4 h slopes, age and how often the vitals were measured.",
		defaults:    settings{L2: 1, PreOnsetOnly: true},
	},
	{
		name: "rolling-logistic", kind: KindLogistic, features: rollingSet, weigh: classesBalanced,
		description: "Logistic regression on the latest values, 6 h means and changes, and time since admission, with the classes balanced.",
		defaults:    settings{L2: 1},
	},
	{
		name: "rolling-trees", kind: KindTrees, features: rollingSet, weigh: positivesRaised,
		description: "Boosted trees on the latest values, 6 h means and changes, and time since admission, with septic hours weighted up.",
		defaults: settings{
			Trees: 200, Forests: 1, Rate: 0.1, Depth: 6, MinLeafRows: 1, MinChildHessian: 1, L2: 1, Bins: 256,
			ColumnShare: 1, RowShare: 1, NegativeShare: 1, EarlyStop: 10,
		},
	},
	{
		name: "history-trees", kind: KindTrees, features: historySet, weigh: clearRows, calibrate: true,
		description: "Boosted trees on the last 24 h of vitals, labs and how often they were measured, with no clock input, calibrated to risks.",
		defaults: settings{
			Trees: 200, Forests: 3, Rate: 0.06, Depth: 10, Leaves: 40, MinLeafRows: 50, MinChildHessian: 1, L2: 100, Bins: 63,
			ColumnShare: 0.2, RowShare: 1, NegativeShare: 0.15, Jitter: 0.4, RandomThresholds: true,
		},
	},
	{
		name: "challenge-trees", kind: KindTrees, features: challengeSet, weigh: byUtility, shift: math.Log(utilityOdds), optIn: true,
		description: "Boosted trees on the stay's history and time since admission, with each hour weighted by what an alarm earns in the 2019 challenge.",
		defaults: settings{
			Trees: 450, Forests: 6, MixForests: true, Rate: 0.045, Depth: 10, Leaves: 24, MinLeafRows: 70, MinChildHessian: 1, L2: 40,
			Bins: 100, ColumnShare: 0.08, RowShare: 1, NegativeShare: 0.2, Jitter: 0.35,
		},
	},
	{name: alwaysOnName, kind: KindBaseline, description: "High at every hour: the same as screening every patient once per snooze."},
	{name: randomName, kind: KindBaseline, description: "A seeded random number for each stay and hour."},
	{name: timetableName, kind: KindBaseline, description: "The share of training hours, at this hour of the stay, that came shortly before an onset. It reads no physiology."},
}

var (
	ownRule      = entry{kind: KindRule, description: "A banded score defined in the study."}
	outsideScore = entry{
		kind: KindOutside, description: "A score that the data holds: each hour's highest, carried forward for a limited time.",
		defaults: settings{Carry: 4, Scale: pointsScale},
	}
)

// Defaults lists the default systems but the baselines. Without learn, it lists only the rules.
func Defaults(learn bool) []study.System {
	return listed(func(e *entry) bool { return !e.optIn && e.kind != KindBaseline && (learn || e.features == "") })
}

// Baselines lists the systems that every report shows.
func Baselines() []study.System { return listed(func(e *entry) bool { return e.kind == KindBaseline }) }

func listed(keep func(*entry) bool) []study.System {
	var specs []study.System
	for i := range catalog {
		if keep(&catalog[i]) {
			specs = append(specs, study.System{Name: catalog[i].name, Use: catalog[i].name})
		}
	}
	return specs
}

// Names lists the built-in systems.
func Names() []string {
	names := make([]string, len(catalog))
	for i := range catalog {
		names[i] = catalog[i].name
	}
	return names
}

// entryOf returns nil for a saved model or an unknown name.
func entryOf(spec study.System) *entry {
	switch {
	case spec.Rule != nil:
		return &ownRule
	case spec.Column != "":
		return &outsideScore
	}
	for i := range catalog {
		if catalog[i].name == spec.Use {
			return &catalog[i]
		}
	}
	return nil
}
