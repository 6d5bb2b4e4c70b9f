package eval

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/forewarn/forewarn/internal/alert"
	"github.com/forewarn/forewarn/internal/icu"
)

// naiveColumns follows the definitions row by row, in the order of PointColumns.
func naiveColumns(s Scored, threshold float64, policy alert.Policy) []float64 {
	var septic, found, inTime, episodes, falses, alerts, high, healthyRows, rows, gain, best float64
	var leads []float64
	for i := range s.Stays {
		stay, scores := &s.Stays[i], icu.Of(&s.Stays[i], s.Scores)
		lead, caught, lastAlert := 0, false, -1000
		for t, score := range scores {
			isHigh, before := score >= threshold, !stay.Septic || t < stay.Onset
			fires := isHigh && t-lastAlert >= policy.Snooze
			if fires {
				lastAlert = t
			}
			rows, alerts = rows+float64(count(before)), alerts+float64(count(before && fires))
			gain, best = gain+float64(count(isHigh)*alert.Gain(stay, t)), best+float64(max(0, alert.Gain(stay, t)))
			if stay.Septic {
				lead = max(lead, count(isHigh)*(stay.Onset-t))
				caught = caught || fires && before && stay.Onset-t <= policy.Window
				continue
			}
			healthyRows, high, falses = healthyRows+1, high+float64(count(isHigh)), falses+float64(count(fires))
			episodes += float64(count(isHigh && (t == 0 || !(scores[t-1] >= threshold))))
		}
		if stay.Septic {
			septic, found, inTime = septic+1, found+float64(count(lead > 0)), inTime+float64(count(caught))
			leads = append(leads, float64(lead))
		}
	}
	if best == 0 {
		best = nan
	}
	return []float64{
		found / septic, Quantile(leads, 0.5), 24 * episodes / healthyRows, inTime / septic,
		24 * falses / healthyRows, 24 * alerts / rows, high / healthyRows, gain / best,
	}
}

func TestTheSweepEqualsANaiveLoopInEveryResample(t *testing.T) {
	formulas := []formula{detection, medianLead, falseEpisodesPerDay, timelyDetection, falseAlertsPerDay, alertsPerDay, timeInAlert, utility}
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 1))
		s, with := awkward(random), settings(3)
		with.Seed, with.Policy = seed, alert.Policy{Window: 1 + random.IntN(24), Snooze: []int{1, 6, 12, 70}[random.IntN(4)]}
		thresholds := []float64{0, math.Inf(1), math.Inf(-1)}
		for range random.IntN(90) {
			if score := s.Scores[random.IntN(len(s.Scores))]; !math.IsNaN(score) {
				thresholds = append(thresholds, score+float64(random.IntN(2))/8)
			}
		}
		j := must(newJudge(s, with))
		found, totals := must(j.sweep(t.Context(), thresholds)), newTotals(s.Stays, j.weights)
		for r := range with.Resamples + 1 {
			cohort := redrawn(j, r)
			for k, threshold := range thresholds {
				for column, want := range naiveColumns(cohort, threshold, with.Policy) {
					near(t, PointColumns[column], formulas[column](&totals, &found[k], r), want, 1e-12)
				}
				if t.Failed() {
					t.Fatalf("seed %d, resample %d, threshold %v", seed, r, threshold)
				}
			}
		}
	}
}

func TestFiguresDependOnNeitherSlicesNorThreads(t *testing.T) {
	s, with := ward(1, 4500, 0.05, 1), settings(70)
	var want string
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for threads, perSlice := range []int{1000, 64, 23} {
		runtime.GOMAXPROCS(threads + 1)
		j := judged(t, "model", s, perSlice, with)
		slices.Reverse(j.Slices)
		if got := text(must(Merge([]Judged{j}, with))); want == "" {
			want = got
		} else if got != want {
			t.Errorf("%d thresholds a slice on %d threads give other figures", perSlice, threads+1)
		}
	}
	small := ward(2, 60, 0.3, 1)
	if text(must(Merge([]Judged{judged(t, "m", small, 1, with)}, with))) != text(must(Merge([]Judged{judged(t, "m", small, 999, with)}, with))) {
		t.Error("one threshold a slice gives other figures")
	}
}

func TestQuantileThresholdsEqualThoseOfASort(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 2))
		scores := make([]float64, []int{1, 2, 50, 9000, 30000}[seed%5])
		for i := range scores {
			scores[i] = []float64{random.NormFloat64(), float64(random.IntN(5)), math.Exp(20 * random.NormFloat64())}[seed%3]
		}
		list, names := Thresholds(nil, append(slices.Clone(scores), nan), nil), map[string]bool{}
		for _, threshold := range list {
			var percent float64
			must(fmt.Sscanf(threshold.Name, "q%g", &percent))
			near(t, threshold.Name, threshold.Value, Quantile(scores, percent/100), 1e-12*math.Abs(threshold.Value))
			names[threshold.Name] = true
		}
		for _, percent := range PaperQuantiles {
			if !names["q"+decimal(percent)] {
				t.Errorf("seed %d lacks q%v", seed, percent)
			}
		}
	}
}

func TestValuesThatNoQuantileReachesAreSwept(t *testing.T) {
	for _, c := range []struct{ rare, want []float64 }{
		{[]float64{1, 1, 1}, []float64{0, 1}},
		{[]float64{9, 8, 7, 6, 5, 4, 3, 2, 1, 0.5}, []float64{0, 0.5, 2, 4, 6, 8}},
	} {
		var got []float64
		for _, threshold := range Thresholds(nil, append(make([]float64, 20_000), c.rare...), nil) {
			got = append(got, threshold.Value)
		}
		if got = slices.Compact(got); !slices.Equal(got, c.want) {
			t.Errorf("got %v, want %v", got, c.want)
		}
	}
}

func TestThresholdsInUseJoinARulesPoints(t *testing.T) {
	got := Thresholds([]float64{0, 1, 2}, nil, []float64{1.5, 2})
	if want := []Threshold{{"0", 0}, {"1", 1}, {"1.5", 1.5}, {"2", 2}}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

// staircase has five cases whose scores are 5 … 1, and three other stays with 4, 2 and 0.
// Every stay has 12 rows, so each that is high costs one alert.
func staircase() (s Scored) {
	for _, score := range []float64{5, 4, 3, 2, 1} {
		s.add(12, slices.Repeat([]float64{score}, 12)...)
	}
	for _, score := range []float64{4, 2, 0} {
		s.add(none, slices.Repeat([]float64{score}, 12)...)
	}
	return s
}

func TestBurdenIsInterpolatedAndLeansOnAlwaysOn(t *testing.T) {
	s, with := staircase(), settings(0)
	slice := must(Sweep(t.Context(), s, Thresholds([]float64{2, 4}, nil, nil), with))
	site := must(Merge([]Judged{{Name: "m", Slices: []*Slice{slice}, Assessment: must(Assess(t.Context(), s, Traits{}, with))}}, with))
	// The points are (40%, 2/3 a day), (80%, 4/3) and always-on, (100%, 2).
	system := &site.Systems[0]
	for i, want := range []float64{1, 4.0 / 3, 5.0 / 3} {
		near(t, "burden", system.Matched[i].Burden.Value, want, 1e-9)
		if system.Matched[i].LeansOnAlwaysOn != (i == 2) || system.Matched[i].Burden.HasInterval() {
			t.Errorf("match %d is %+v", i, system.Matched[i])
		}
	}
	near(t, "burden from the origin", system.Band[7].Burden.Value, 1.0/3, 1e-9)
	near(t, "alerts per case", system.Points[1].AlertsPerCase.Value, 6.0/4, 1e-9)
	near(t, "brief", must(Brief(t.Context(), s, slice.header.Thresholds, with)).Burden, 4.0/3, 1e-9)
	if len(system.Points) != 3 || !system.Points[2].Closing || system.Points[1].Closing {
		t.Errorf("points are %s", text(system.Points))
	}
}

func TestFreeze(t *testing.T) {
	slice := must(Sweep(t.Context(), staircase(), Thresholds([]float64{1.5, 2, 3, 4}, nil, nil), settings(0)))
	for target, want := range map[float64]float64{0.4: 4, 0.41: 3, 0.8: 2, 0.9: 1.5} {
		if got, ok := Freeze([]*Slice{slice}, Settings{Target: target}); !ok || got.Value != want {
			t.Errorf("target %v: got %v, want %v", target, got, want)
		}
	}
}

func TestSweepRefusesBadCalls(t *testing.T) {
	s := staircase()
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Sweep(cancelled, s, nil, settings(0)); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: %v", err)
	}
	if _, err := Sweep(t.Context(), Scored{s.Stays, s.Scores[1:]}, nil, settings(0)); err == nil {
		t.Error("a score is missing")
	}
	data := must(must(Sweep(t.Context(), s, []Threshold{{"1", 1}}, settings(5))).MarshalBinary())
	if new(Slice).UnmarshalBinary(data[:len(data)-1]) == nil || new(Assessment).UnmarshalBinary([]byte(`{"Format":99}`)) == nil {
		t.Error("a cut or newer file was read")
	}
	if _, err := Merge([]Judged{judged(t, "a", s, 9, settings(5)), judged(t, "b", ward(1, 8, 0.5, 1), 99, settings(5))}, settings(5)); err == nil {
		t.Error("systems on different stays were paired")
	}
}

func TestSampleRows(t *testing.T) {
	s := ward(1, 200, 0.1, 1)
	sample := SampleRows(s.Stays, 1000, 1)
	if got := len(slices.Concat(sample...)); got != 1000 || text(sample) != text(SampleRows(s.Stays, 1000, 1)) {
		t.Errorf("%d rows, or other rows the second time", got)
	}
	near(t, "share in the first half", float64(len(slices.Concat(sample[:100]...)))/1000, float64(s.Stays[100].Start)/float64(len(s.Scores)), 0.05)
	if got := len(slices.Concat(SampleRows(s.Stays, 1e6, 1)...)); got != len(s.Scores) {
		t.Errorf("%d of %d rows", got, len(s.Scores))
	}
}
