package eval

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestLimitsEqualThoseOfASort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 4))
	for _, n := range []int{2, 3, 40, 41, 1000, 5000} {
		draws := make([]float64, n)
		for r := range draws {
			draws[r] = math.Round(random.NormFloat64()*100) / 8
		}
		padded := slices.Concat([]float64{nan}, draws, []float64{nan, nan})
		near(t, "lower", lowerLimit(padded, 1), Quantile(draws, tail), 1e-9)
		near(t, "upper", -lowerLimit(padded, -1), Quantile(draws, 1-tail), 1e-9)
	}
	if got := estimate([]float64{1, 1, 1, math.Inf(1), math.Inf(1)}); got.Lo != 1 || got.Hi.Known() {
		t.Errorf("a figure that is unbounded in many resamples has %v", got)
	}
}

var firstOrderFigures = []string{"auroc", "auroc_same_hour", "auroc_before_onset", "auprc", "calibration_slope", "calibration_intercept", "brier"}

// With 100 cases, each limit lies within a tenth of the interval's width from the one that
// computing the figure anew on every resample gives.
func TestFirstOrderIntervalsAgreeWithExactResampling(t *testing.T) {
	const resamples = 300
	s := ward(5, 500, 0.2, 1.2)
	j := must(newJudge(s, settings(resamples)))
	exact := map[string][]float64{}
	for r := range resamples + 1 {
		system := System{Hourly: hourly(t, redrawn(j, r), 0)}
		for _, name := range firstOrderFigures {
			figure, _ := system.Figure(name)
			exact[name] = append(exact[name], float64(figure.Value))
		}
	}
	system := System{Hourly: hourly(t, s, resamples)}
	for _, name := range firstOrderFigures {
		got, _ := system.Figure(name)
		want := estimate(exact[name])
		t.Log(name, got, want)
		near(t, name+" lower", got.Lo, float64(want.Lo), 0.1*float64(want.Hi-want.Lo))
		near(t, name+" upper", got.Hi, float64(want.Hi), 0.1*float64(want.Hi-want.Lo))
	}
}

// The truth is taken from a cohort 100 times as large. Of 200 cohorts, 95% ± 1.5% should cover it.
func TestIntervalsCoverTheTruth(t *testing.T) {
	const cohorts, stays = 200, 600
	thresholds := Thresholds([]float64{0.008, 0.012, 0.016, 0.02, 0.025, 0.03, 0.036, 0.045, 0.06, 0.09}, nil, nil)
	figures := func(seed uint64, stays, resamples int) map[string]Estimate {
		with := settings(resamples)
		with.Seed = seed
		var systems []Judged
		for name, signal := range []float64{1.5, 0.7} {
			s := ward(seed, stays, 0.2, signal)
			traits := []Traits{{Probability: true, Frozen: &Frozen{Threshold: thresholds[5]}}, {}}[name]
			systems = append(systems, Judged{
				Name: []string{"model", NEWS2}[name], Slices: []*Slice{must(Sweep(t.Context(), s, thresholds, with))},
				Assessment: must(Assess(t.Context(), s, traits, with)),
			})
		}
		system := &must(Merge(systems, with)).Systems[0]
		paired := system.Against(NEWS2)
		found := map[string]Estimate{
			"burden difference": paired.Burden.Difference, "burden ratio": paired.Burden.Ratio,
			"same-hour difference": paired.AUROCSameHour.Difference, "subgroup burden": system.Frozen.Subgroups[1].Groups[0].FalseAlertsPerDay,
		}
		for _, name := range FigureNames {
			found[name], _ = system.Figure(name)
		}
		return found
	}
	truth, covered := figures(0, 100*stays, 0), map[string]float64{}
	for seed := range uint64(cohorts) {
		for name, figure := range figures(seed+1, stays, 256) {
			covered[name] += float64(count(figure.Lo <= truth[name].Value && truth[name].Value <= figure.Hi)) / cohorts
		}
	}
	t.Log(covered)
	for name, share := range covered {
		near(t, "coverage of "+name, share, 0.945, 0.051)
	}
}
