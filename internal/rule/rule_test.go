package rule

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/forewarn/forewarn/internal/icu"
)

func parse(t *testing.T, variable, bands string) *Rule {
	t.Helper()
	r := &Rule{Items: []Item{{Variable: variable}}}
	if err := yaml.Unmarshal([]byte("["+bands+"]"), &r.Items[0].Bands); err != nil {
		t.Fatal(err)
	}
	return r
}

func scoreOf(r *Rule, variable string, values ...float64) []float64 {
	return r.Score(&icu.Cohort{Stays: []icu.Stay{{Rows: len(values)}}, Columns: map[string][]float64{variable: values}})
}

func TestBuiltinEdges(t *testing.T) {
	for _, test := range []struct {
		rule, variable string
		values, want   []float64
	}{
		{"news2", "Resp", []float64{8, 8.5, 9, 11.5, 12, 20, 20.5, 24, 24.5}, []float64{3, 3, 1, 1, 0, 0, 2, 2, 3}},
		{"news2", "Temp", []float64{35, 35.05, 35.1, 36.05, 36.1, 38, 38.05, 39, 39.05}, []float64{3, 3, 1, 1, 0, 0, 1, 1, 2}},
		{"news2", "O2Sat", []float64{91.5, 92, 93.5, 94, 95.5, 96}, []float64{3, 2, 2, 1, 1, 0}},
		{"news2", "SBP", []float64{90.5, 91, 100.5, 110.5, 111, 219, 219.5}, []float64{3, 2, 2, 1, 0, 0, 3}},
		{"news2", "HR", []float64{40.5, 41, 50.5, 51, 90, 90.5, 110.5, 130, 130.5}, []float64{3, 1, 1, 0, 0, 1, 2, 2, 3}},
		{"news2", "GCS", []float64{15, 14.5, 3}, []float64{0, 3, 3}},
		{"news2", "OnOxygen", []float64{0, 0.5, 1}, []float64{0, 2, 2}},
		{"news2", "FiO2", []float64{0.6}, []float64{0}},
		{"sirs", "Temp", []float64{35.9, 36, 37, 38, 38.01}, []float64{1, 0, 0, 0, 1}},
		{"sirs", "WBC", []float64{3.9, 4, 12, 12.1}, []float64{1, 0, 0, 1}},
		{"qsofa", "Resp", []float64{21, 21.5}, []float64{0, 1}},
		{"qsofa", "SBP", []float64{100.5, 101}, []float64{1, 0}},
		{"mews", "Resp", []float64{8.5, 9, 14, 14.5, 20.5, 29, 29.5}, []float64{2, 0, 0, 1, 2, 2, 3}},
		{"mews", "SBP", []float64{70.5, 80.5, 100.5, 101, 199, 199.5}, []float64{3, 2, 1, 0, 0, 2}},
		{"mews", "HR", []float64{40.5, 50.5, 100, 100.5, 110.5, 129.5}, []float64{2, 1, 0, 1, 2, 3}},
		{"mews", "Temp", []float64{34.9, 35, 38.4, 38.45}, []float64{2, 0, 0, 2}},
		{"mews", "AVPU", []float64{0, 0.5, 1, 2, 3}, []float64{0, 1, 1, 2, 3}},
	} {
		r, err := Builtin(test.rule).Resolve(icu.Builtin)
		if err != nil {
			t.Fatal(err)
		}
		if got := scoreOf(r, test.variable, test.values...); !slices.Equal(got, test.want) {
			t.Errorf("%s %s at %v: got %v, want %v", test.rule, test.variable, test.values, got, test.want)
		}
	}
}

func TestPointsAreCarriedWithinAStayOnly(t *testing.T) {
	nan := math.NaN()
	c := &icu.Cohort{
		Stays:   []icu.Stay{{Rows: 3}, {Start: 3, Rows: 2}},
		Columns: map[string][]float64{"HR": {nan, 120, nan, nan, 80}, "Resp": {nan, nan, 30, nan, nan}},
	}
	if got, want := Builtin("news2").Score(c), []float64{0, 2, 5, 0, 0}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOwnBands(t *testing.T) {
	for _, test := range []struct {
		why, bands   string
		values, want []float64
	}{
		{"a normal range left out", "{at_most: 40, points: 2}, {at_least: 100, points: 1}", []float64{40, 41, 99.5, 100}, []float64{2, 0, 0, 1}},
		{"a narrow normal range left out", "{at_most: 7.3, points: 1}, {at_least: 7.4, points: 1}", []float64{7.3, 7.35, 7.4}, []float64{1, 0, 1}},
		{"consecutive bands", "{at_least: 91, at_most: 110, points: 1}, {at_least: 111, points: 2}", []float64{90.5, 110, 110.5}, []float64{0, 1, 2}},
		{"nested bands", "{above: 2, points: 1}, {above: 4, points: 3}", []float64{2, 4, 4.1}, []float64{0, 1, 3}},
		{"negative points", "{below: 45, points: -1}", []float64{44, 45}, []float64{-1, 0}},
	} {
		r, err := parse(t, "hr", test.bands).Resolve(icu.Builtin)
		if err != nil {
			t.Fatal(err)
		}
		if got := scoreOf(r, "HR", test.values...); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", test.why, got, test.want)
		}
	}
}

func TestScaleMatchesTheBands(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	bound := func() *float64 { return new(float64(random.IntN(12))) }
	for range 500 {
		bands := make([]Band, 1+random.IntN(5))
		for i := range bands {
			bands[i] = []Band{{Below: bound()}, {Above: bound()}, {AtLeast: bound(), AtMost: bound()}, {Above: bound(), AtMost: bound()}}[random.IntN(4)]
			bands[i].Points = float64(random.IntN(5) - 1)
		}
		scale := newScale(bands)
		for value := -1.0; value < 13; value += 0.5 {
			if want, _ := pointsAt(bands, value); scale.Points(value) != want {
				t.Fatalf("%v at %v: got %v, want %v", scale, value, scale.Points(value), want)
			}
		}
	}
}

func TestTotalsAreTheReachableScores(t *testing.T) {
	r := parse(t, "HR", "{above: 90, points: 2}")
	r.Items = append(r.Items, parse(t, "Resp", "{above: 20, points: 5}, {below: 8, points: -1}").Items...)
	if got, want := r.Totals(), []float64{-1, 0, 1, 2, 5, 7}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := Builtin("news2").Totals(); len(got) != 21 || got[20] != 20 {
		t.Errorf("news2 gives %v", got)
	}
}

func TestBadRulesAreRefused(t *testing.T) {
	for bands, want := range map[string]string{
		"":                                  "no bands",
		"{points: 1}":                       "no bound",
		"{above: 1, points: 1.5}":           "whole number",
		"{above: 1}":                        "no band gives points",
		"{below: 36, above: 38, points: 1}": "two bands",
		"{below: 1, at_most: 2, points: 1}": "keep one",
		"{above: .nan, points: 1}":          "finite",
		"{above: 1, points: 5000}":          "at most 1000",
		"{at_most: 20, points: 0}, {at_least: 25, points: 3}": "between 20 and 25",
	} {
		if _, err := parse(t, "HR", bands).Resolve(icu.Builtin); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", bands, err, want)
		}
	}
	if _, err := parse(t, "Lactat", "{above: 2, points: 1}").Resolve(icu.Builtin); err == nil || !strings.Contains(err.Error(), `"Lactate"`) {
		t.Errorf("got %v, want the nearest variable", err)
	}
}
