package system

import (
	"context"
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/forewarn/forewarn/internal/feature"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/parallel"
	"github.com/forewarn/forewarn/internal/simulate"
	"github.com/forewarn/forewarn/internal/study"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// testScience declares one variable of its own.
func testScience() *study.Science {
	science := study.Default().Science
	science.Variables = map[string]study.Variable{"CRP": {Label: "C-reactive protein", Unit: "mg/L"}}
	return &science
}

func specOf(text string) study.System {
	var spec study.System
	if err := yaml.Unmarshal([]byte("{"+text+"}"), &spec); err != nil {
		panic(err)
	}
	return spec
}

// simulated has CRP, which follows lactate, and a vendor's score, which follows temperature.
func simulated(hospital, stays int) *icu.Cohort {
	c := simulate.Cohort(simulate.Hospitals[hospital], 1, 0, stays)
	c.Columns["CRP"] = slices.Clone(c.Columns["Lactate"])
	c.Columns[icu.ScoreColumn("Risk")] = slices.Clone(c.Columns["Temp"])
	c.Exclude(7)
	return c
}

// trainingSet deals the cohort's stays, in an order drawn from seed, into shards of that size.
func trainingSet(spec study.System, science *study.Science, c *icu.Cohort, shardSize int, seed uint64) TrainingSet {
	data := TrainingSet{Stays: c.Stays}
	for _, name := range c.Names() {
		if len(known(c.Columns[name])) > 0 {
			data.Measured = append(data.Measured, name)
		}
	}
	shards := slices.Collect(slices.Chunk(rand.New(rand.NewPCG(seed, 0)).Perm(len(c.Stays)), shardSize))
	data.Each = func(ctx context.Context, visit func([]icu.Stay, []int, feature.Matrix) error) error {
		return parallel.For(ctx, len(shards), func(k int) error {
			var stays []icu.Stay
			for _, i := range shards[k] {
				stays = append(stays, c.Stays[i])
			}
			shard := c.Take(stays)
			return visit(shard.Stays, shards[k], Features(NeedsOf(spec).Features, science, shard))
		})
	}
	return data
}

func trainOn(t testing.TB, text string, c *icu.Cohort) *Model {
	t.Helper()
	spec := specOf(text)
	m, err := Train(t.Context(), spec, testScience(), trainingSet(spec, testScience(), c, 1000, 1), nil)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// everySystem has each built-in system, the trees kept small, and each kind of a study's own.
var everySystem = func() []string {
	texts := []string{
		"column: Risk",
		"rule: {items: [{variable: crp, bands: [{above: 2, points: 2}]}, {variable: CRP, bands: [{above: 3, points: 1}]}]}",
		"use: trend-logistic, add_variables: [crp]",
		"use: history-trees, trees: 8, forests: 2, early_stop: 3, pre_onset_only: true, add_variables: [CRP]",
	}
	for _, e := range catalog {
		if e.kind == KindTrees {
			texts = append(texts, "trees: 10, use: "+e.name)
		} else {
			texts = append(texts, "use: "+e.name)
		}
	}
	return texts
}()

var (
	trainingCohort = sync.OnceValue(func() *icu.Cohort { return simulated(0, 400) })
	trainedModels  sync.Map
)

// trained is the system fitted on trainingCohort. Do not change it.
func trained(t testing.TB, text string) *Model {
	t.Helper()
	m, ok := trainedModels.Load(text)
	if !ok {
		m = trainOn(t, text, trainingCohort())
		trainedModels.Store(text, m)
	}
	return m.(*Model)
}

func eachModel(t *testing.T, test func(t *testing.T, text string, m *Model)) {
	for _, text := range everySystem {
		t.Run(text, func(t *testing.T) { test(t, text, trained(t, text)) })
	}
}

func known(values []float64) []float64 { return slices.DeleteFunc(slices.Clone(values), math.IsNaN) }

func sameScores(a, b []float64) bool {
	return slices.EqualFunc(a, b, func(x, y float64) bool { return x == y || math.IsNaN(x) && math.IsNaN(y) })
}

func saved(m *Model) string { return string(must(json.Marshal(m))) }

func wantError(t *testing.T, subject string, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got %v, want an error with %q", subject, err, want)
	}
}
