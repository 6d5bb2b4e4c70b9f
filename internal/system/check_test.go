package system

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/forewarn/forewarn/internal/study"
)

func TestCheckNamesTheMistake(t *testing.T) {
	for text, want := range map[string]string{
		"name: x":                                        "exactly one",
		"use: news2, column: Risk":                       "exactly one",
		"use: histroy-trees":                             `did you mean "history-trees"`,
		"use: news2, trees: 5":                           "takes no options",
		"model: m.json, carry: 5":                        "takes no options",
		"use: trend-logistic, depth: 3":                  "its options are l2",
		"use: trend-logistic, l2: 0":                     "at least",
		"use: rolling-trees, trees: 0":                   "from 1 to 20000",
		"use: rolling-trees, rate: .nan":                 "finite",
		"use: rolling-trees, leaves: 1":                  "2 or more",
		"use: rolling-trees, search: 1":                  "2 settings or more",
		"use: rolling-trees, thresholds: [50]":           "from 0 to 1",
		"use: rolling-trees, monotone: {HR_lst: 1}":      `did you mean "HR_last"`,
		"use: rolling-trees, monotone: {HR_last: 2}":     "1 (rising)",
		"use: rolling-trees, add_variables: [PCT]":       "declare it",
		"use: rolling-trees, add_variables: [HR]":        "does not read yet",
		"use: trend-logistic, add_variables: [hr]":       "does not read yet",
		"use: history-trees, add_variables: [iculos]":    "reads no clock",
		"column: Risk, scale: permille":                  "percent (0 to 100)",
		"column: Risk, carry: -1":                        "from 0",
		"column: Risk, thresholds: [.inf]":               "finite",
		"column: R, scale: probability, thresholds: [6]": "from 0 to 1",
		"rule: {items: []}":                              "no items",
	} {
		wantError(t, text, Check(specOf(text), testScience()), want)
	}
}

func TestAnOwnVariableMayShareAFeaturesName(t *testing.T) {
	science := testScience()
	science.Variables["sirs"], science.Variables["shock_index"] = study.Variable{}, study.Variable{}
	for _, text := range everySystem {
		spec := specOf(text)
		m := must(Train(t.Context(), spec, science, trainingSet(spec, science, trainingCohort(), 1000, 1), nil))
		if saved(m) != saved(trained(t, text)) {
			t.Errorf("%s changes with variables that it does not read", text)
		}
	}
}

func TestDefaultSets(t *testing.T) {
	names := func(specs []study.System) (joined string) {
		for _, spec := range specs {
			joined += " " + spec.Name
		}
		return joined
	}
	for got, want := range map[string]string{
		names(Defaults(false)): " news2 sirs qsofa mews",
		names(Defaults(true)):  " news2 sirs qsofa mews trend-logistic rolling-logistic rolling-trees history-trees",
		names(Baselines()):     " always-on random timetable",
	} {
		if got != want {
			t.Errorf("got%s, want%s", got, want)
		}
	}
	for text, want := range map[string]Needs{
		"use: news2": {}, "model: m.json": {}, "column: Risk": {}, "use: timetable": {Stays: true},
		"use: rolling-trees, add_variables: [CRP]": {Training: true, Features: "rolling+CRP"},
	} {
		if got := NeedsOf(specOf(text)); got != want {
			t.Errorf("%s needs %+v, want %+v", text, got, want)
		}
	}
}

func TestEveryOptionIsASettingOfSomeKind(t *testing.T) {
	var options []string
	for field := range reflect.TypeFor[study.Options]().Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if options = append(options, key); key != field.Tag.Get("yaml") {
			t.Errorf("%s has two names", field.Name)
		}
	}
	slices.Sort(options)
	applying := slices.Compact(slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(optionsByKind))...))))
	if resolved := slices.Sorted(maps.Keys(must(byKey(settings{})))); !slices.Equal(options, resolved) || !slices.Equal(options, applying) {
		t.Errorf("options %v, settings %v, applying %v", options, resolved, applying)
	}
}
