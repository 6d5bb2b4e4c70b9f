package system

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/gbdt"
	"github.com/forewarn/forewarn/internal/gbdt/xgboost"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/logit"
	"github.com/forewarn/forewarn/internal/study"
)

func TestASavedModelNeedsNoStudy(t *testing.T) {
	c := simulated(1, 30)
	eachModel(t, func(t *testing.T, _ string, m *Model) {
		loaded := must(Load([]byte(saved(m)), &study.Science{}))
		if !sameScores(loaded.Score(c), m.Score(c)) || saved(loaded) != saved(m) {
			t.Error("loading changed the model")
		}
	})
}

func TestExportedTreesComeBack(t *testing.T) {
	c := simulated(1, 30)
	eachModel(t, func(t *testing.T, _ string, m *Model) {
		exported := must(m.XGBoost())
		if (exported != nil) != (m.Card().Kind == KindTrees) {
			t.Fatalf("%d bytes were exported", len(exported))
		}
		if exported == nil {
			return
		}
		imported, want := must(Load(exported, testScience())), m.Score(c)
		for row, got := range imported.Score(c) {
			if math.Abs(got-want[row]) > 1e-5*want[row] {
				t.Fatalf("row %d scores %v, want %v", row, got, want[row])
			}
		}
		if !slices.Equal(imported.Card().Inputs, m.Card().Inputs) {
			t.Errorf("it reads %v", imported.Card().Inputs)
		}
	})
}

// stump gives 1 from 100 up, and −1 below that or for unknown.
func stump(name string) []byte {
	tree := gbdt.Tree{
		Left: []int32{1, 0, 0}, Feature: make([]int32, 3), Value: []float32{100, -1, 1},
		MissingLeft: []bool{true, false, false}, Cover: []float32{2, 1, 1},
	}
	return must(xgboost.Export(&gbdt.Forest{Trees: []gbdt.Tree{tree}}, []string{name}))
}

func TestABareVariableIsNotCarriedForward(t *testing.T) {
	values := []float64{120, math.NaN()}
	c := &icu.Cohort{Stays: []icu.Stay{{Rows: 2}}, Columns: map[string][]float64{"HR": values, "CRP": values}}
	for name, margin := range map[string]float64{"HR": -1, "HR_last": 1, "CRP": -1, "CRP_max12": 1} {
		if got := must(Load(stump(name), testScience())).Score(c); !slices.Equal(got, []float64{logit.Sigmoid(1), logit.Sigmoid(margin)}) {
			t.Errorf("%s scores %v", name, got)
		}
	}
}

func TestBadModelsAreRefused(t *testing.T) {
	linear, trees := saved(trained(t, "use: trend-logistic, add_variables: [crp]")), saved(trained(t, "trees: 10, use: rolling-trees"))
	for _, test := range []struct{ text, want string }{
		{"", "not JSON"},
		{trees[:len(trees)/2], "cut off"},
		{`{"format": 1}`, "one system"},
		{`{"always_on": {}}`, "format number"},
		{`{"format": 1, "always_on": {}, "random": {}}`, "one system"},
		{`{"format": 2, "trees": 5}`, "upgrade"},
		{`{"format": 1, "timetable": {}}`, "empty"},
		{`{"format": 1, "outside": {}}`, "needs a column"},
		{`{"format": 1, "trees": {}}`, "no forest"},
		{`{"format": 1, "linear": {}}`, "no features"},
		{strings.Replace(linear, "HR_slope4", "HR_curve4", 1), "unknown"},
		{strings.Replace(linear, "mg/L", "mg/dL", 1), "reads CRP in mg/dL"},
		{strings.Replace(trees, `"left":[1,`, `"left":[9999,`, 1), "not a usable model"},
		{`{"learner": {}}`, "XGBoost"},
		{string(stump("Pulse")), `"Pulse" is unknown`},
	} {
		_, err := Load([]byte(test.text), testScience())
		wantError(t, test.text[:min(40, len(test.text))], err, test.want)
		if !fault.IsInput(err) {
			t.Errorf("%v is not an input fault", err)
		}
	}
}

func FuzzLoad(f *testing.F) {
	for _, text := range []string{"use: qsofa", "use: timetable", "column: Risk", "use: trend-logistic", "use: rolling-trees, trees: 1, depth: 1"} {
		f.Add([]byte(saved(trained(f, text))))
	}
	f.Add(stump("any_gas_rate6"))
	c := simulated(1, 3)
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := Load(data, testScience())
		if err != nil {
			return
		}
		if len(m.Score(c)) != c.Rows() || (m.Explain(c, []int{1}) != nil) != m.Card().Explains || !slices.IsSorted(m.Points()) {
			t.Error("an accepted model does not work")
		}
	})
}
