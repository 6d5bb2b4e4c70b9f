package system

import (
	"slices"
	"strings"

	"github.com/forewarn/forewarn/internal/feature"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/study"
)

// addedSeparator joins a feature set's name to those of its added variables: history+CRP.
const addedSeparator = "+"

// featureSet is the columns that are stored for training.
type featureSet struct {
	own   func() []string
	added func(variables []string) []string
}

// The names of the feature sets.
const (
	trendSet     = "trend"
	rollingSet   = "rolling"
	historySet   = "history"
	challengeSet = "challenge"
)

var featureSets = map[string]featureSet{
	// The trend features depend on the training medians, so the measurements are stored instead.
	trendSet: {
		own:   func() []string { return append(slices.Clone(feature.TrendVitals), "Age") },
		added: slices.Clone[[]string],
	},
	rollingSet:   {feature.Rolling, latestOf},
	historySet:   {feature.History, historyOf},
	challengeSet: {feature.Challenge, historyOf},
}

func latestOf(variables []string) []string { return feature.Apply(variables, "last") }

func historyOf(variables []string) []string {
	return feature.Apply(variables, "last", "age24", "rate24", "step")
}

// storedFeatures prepares a set as NeedsOf names it.
func storedFeatures(set string, variables []icu.Variable) (*feature.Set, error) {
	parts := strings.Split(set, addedSeparator)
	known := featureSets[parts[0]]
	added := parts[1:]
	for k, name := range added {
		if variable, ok := icu.Find(variables, name); ok {
			added[k] = variable.Name
		}
	}
	// Of a study's own variables only the added ones count, so the others may have any name.
	variables = slices.DeleteFunc(slices.Clone(variables), func(v icu.Variable) bool {
		return v.Kind == icu.Own && !slices.Contains(added, v.Name)
	})
	return feature.New(append(known.own(), known.added(added)...), variables, nil)
}

// Features computes the set that NeedsOf named for a system that passed Check.
func Features(set string, science *study.Science, c *icu.Cohort) feature.Matrix {
	return validated(storedFeatures(set, science.AllVariables())).Compute(c)
}

// validated is for features that Check or Load has already accepted.
func validated(set *feature.Set, err error) *feature.Set {
	if err != nil {
		panic("features were used without being checked: " + err.Error())
	}
	return set
}

// inputsOf lists the variables that a set reads.
func inputsOf(set *feature.Set, variables []icu.Variable) []icu.Variable {
	var names []string
	for j := range set.Names() {
		names = append(names, set.Reads(j)...)
	}
	return pick(variables, names)
}

// explanationOf starts an explanation in log-odds, and returns the rows' features.
func explanationOf(set *feature.Set, c *icu.Cohort, rows []int) (*Explanation, [][]float32) {
	columns := set.At(c, rows)
	e := &Explanation{Features: set.Names(), Labels: set.Labels(), Unit: LogOdds}
	for _, column := range columns {
		e.Values = append(e.Values, widen(column))
	}
	return e, columns
}

func widen(column []float32) []float64 {
	wide := make([]float64, len(column))
	for t, value := range column {
		wide[t] = float64(value)
	}
	return wide
}
