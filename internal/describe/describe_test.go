package describe

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/simulate"
)

func simulated(first, n int) *icu.Cohort {
	c := simulate.Cohort(simulate.Hospitals[0], 1, first, n)
	c.Exclude(0)
	c.Group(len(icu.BuiltinGroupings))
	return c
}

func profile(c *icu.Cohort) Profile { return NewTally(c, icu.Builtin).Profile(c.Stays) }

func text(t *testing.T, value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func near(t *testing.T, what string, got eval.Number, want, share float64) {
	t.Helper()
	if !(math.Abs(float64(got)-want) <= share*math.Abs(want)+1e-9) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestAProfileEqualsPlainCounts(t *testing.T) {
	c := simulated(0, 700)
	p := profile(c)
	for _, name := range []string{"HR", "Temp", "pH", "BaseExcess", "Platelets"} {
		var all, septic, atOnset []float64
		covered := 0.0
		for i := range c.Stays {
			stay, before := &c.Stays[i], len(all)
			for row, value := range icu.Of(stay, c.Columns[name]) {
				if math.IsNaN(value) {
					continue
				}
				if all = append(all, value); stay.Septic {
					septic = append(septic, value)
				}
				if stay.Septic && row == stay.Onset {
					atOnset = append(atOnset, value)
				}
			}
			covered += float64(min(1, len(all)-before))
		}
		v := p.Variable(name)
		near(t, name+" coverage", v.Coverage, covered/float64(len(c.Stays)), 0)
		near(t, name+" missing", v.Missing, 1-float64(len(all))/float64(c.Rows()), 0)
		near(t, name+" septic median", v.Values.Septic.Median, eval.Quantile(septic, 0.5), 1e-3)
		for k, got := range v.Percentiles {
			near(t, name+" percentile", got, eval.Quantile(all, float64(k+1)/20), 1e-3)
		}
		if name == "HR" {
			hours, sum := p.Aligned[0].Hours, 0.0
			for _, value := range atOnset {
				sum += value
			}
			near(t, "HR at onset", hours[slices.IndexFunc(hours, func(h AlignedHour) bool { return h.Hour == 0 })].Mean.Value, sum/float64(len(atOnset)), 1e-4)
		}
	}
	var ages, lengths []float64
	men := 0.0
	for i := range c.Stays {
		ages, lengths = append(ages, icu.First(&c.Stays[i], c.Columns["Age"])), append(lengths, float64(c.Stays[i].Rows))
		men += icu.First(&c.Stays[i], c.Columns["Gender"])
	}
	near(t, "age", p.Age.All.P25, eval.Quantile(ages, 0.25), 1e-3)
	near(t, "length", p.Length.All.Median, eval.Quantile(lengths, 0.5), 0)
	near(t, "male", p.Male, men/float64(len(ages)), 0)
	if measured := p.Measured(); slices.Contains(measured, "EtCO2") || slices.Contains(measured, "GCS") || !slices.Contains(measured, "Gender") || p.Hours != c.Rows() {
		t.Errorf("measured %v in %d hours", measured, p.Hours)
	}
}

func TestKeysKeepOrderAndFourDigits(t *testing.T) {
	values := []float64{-3e38, -99999, -0.12344, 0, 1e-6, 0.001, 0.99996, 7.355, 36.1, 1000, 12346, 3e38}
	for i, value := range values {
		near(t, "value", eval.Number(valueOf(keyOf(value))), value, 5e-4)
		if i > 0 && keyOf(value) <= keyOf(values[i-1]) {
			t.Errorf("%v does not follow %v", value, values[i-1])
		}
	}
}

func TestShardsDoNotShow(t *testing.T) {
	c := simulated(0, 400)
	for i := range c.Stays {
		c.Stays[i].Patient = fmt.Sprint(i % 90)
	}
	var sum Tally
	for _, shard := range rand.New(rand.NewPCG(1, 1)).Perm(7) {
		data, err := NewTally(c.Filter(func(s *icu.Stay) bool { return s.Start%7 == shard }), icu.Builtin).MarshalBinary()
		var part Tally
		if err != nil || part.UnmarshalBinary(data) != nil || new(Tally).UnmarshalBinary(data[:len(data)/2]) == nil {
			t.Fatal("a whole tally must be read back, and half a tally not")
		}
		sum.Add(&part)
	}
	stored := text(t, sum.Profile(c.Stays))
	var back Profile
	if err := json.Unmarshal([]byte(stored), &back); err != nil || stored != text(t, profile(c)) || stored != text(t, back) {
		t.Errorf("the profile depends on its shards, or changes in JSON: %v", err)
	}
}

func TestNothingComesFromTenPatients(t *testing.T) {
	c := simulated(0, 400)
	for i := range c.Stays {
		c.Stays[i].Patient = fmt.Sprint(i % 10)
	}
	p := profile(c)
	for _, v := range p.Variables {
		if v.Values.All.Median.Known() || v.Repeats.Known() || v.Percentiles != nil || v.Measured && v.Coverage.Known() {
			t.Errorf("%s shows: %+v", v.Name, v)
		}
	}
	if len(p.Aligned) > 0 || p.Onset.Median.Known() || p.Length.All.Median.Known() || p.Male.Known() || len(p.Groups[0].Groups) > 0 {
		t.Errorf("something shows: %s", text(t, p))
	}
	if hr := profile(simulated(0, 30)).Variables[0].Values.All; !hr.P25.Known() || hr.P5.Known() {
		t.Errorf("30 stays give quartiles but no 5th percentile: %v", hr)
	}
	if empty := new(Tally).Profile(nil); empty.Prevalence.Known() || len(Shift(empty, p)) > 0 {
		t.Error("an empty site has figures")
	}
}

func TestDriftCatchesABrokenThermometer(t *testing.T) {
	reference := profile(simulated(0, 2000))
	median := float64(reference.Variable("Temp").Values.All.Median)
	drift := func(c *icu.Cohort, figure, variable string) float64 {
		value, _ := Drift(Shift(reference, profile(c)), figure, variable)
		return float64(value)
	}
	for drop := range 20 {
		c := simulated(2000+100*drop, 100)
		if value, rate := drift(c, valueDrift, ""), drift(c, rateDrift, ""); !(value < 0.25 && rate < 0.2) {
			t.Errorf("ordinary drop %d drifts by %v in value and %v in rate", drop, value, rate)
		}
	}
	for name, broken := range map[string]func(value, first float64) float64{
		"stuck at the median":      func(_, _ float64) float64 { return median },
		"stuck at the first value": func(_, first float64) float64 { return first },
		"half a degree high":       func(value, _ float64) float64 { return value + 0.5 },
		"a degree low":             func(value, _ float64) float64 { return value - 1 },
		"vanished":                 func(_, _ float64) float64 { return math.NaN() },
	} {
		c := simulated(5000, 100)
		for i := range c.Stays {
			first, values := icu.First(&c.Stays[i], c.Columns["Temp"]), icu.Of(&c.Stays[i], c.Columns["Temp"])
			for row, value := range values {
				if !math.IsNaN(value) {
					values[row] = broken(value, first)
				}
			}
		}
		worst, rate := drift(c, valueDrift, ""), drift(c, rateDrift, "temp")
		if worst < 0.7 || math.IsNaN(worst) != (name == "vanished") || (rate == 1) != (name == "vanished") || !(drift(c, valueDrift, "HR") < NotableDrift) {
			t.Errorf("%s: drifts by %v in value and %v in rate", name, worst, rate)
		}
	}
	if _, known := Drift(Shift(reference, reference), valueDrift, "GCS"); known {
		t.Error("a variable that nobody measures has a drift")
	}
}

func TestEffects(t *testing.T) {
	// Feature a is 0 … 99 with twice that effect. Feature b is missing in half the rows, 1 in five and else 0.
	values, contributions := [][]float64{nil, nil}, [][]float64{nil, nil}
	var patients []string
	for row := range 100 {
		b := float64(row / 95)
		if row < 50 {
			b = math.NaN()
		}
		values[0], values[1] = append(values[0], b), append(values[1], float64(row))
		contributions[0], contributions[1] = append(contributions[0], -1), append(contributions[1], 2*float64(row))
		patients = append(patients, fmt.Sprint(row/2))
	}
	effects := SummariseEffects([]string{"b", "a"}, []string{"B", "A"}, values, contributions, patients, "points")
	a, b := effects.Features[0], effects.Features[1]
	if a.Label != "A" || a.Importance != 99 || b.Importance != 1 || a.Unmeasured != nil || b.Unmeasured.Rows != 50 || len(b.Bins) != 1 || len(a.Bins) != 4 {
		t.Fatalf("got %s", text(t, effects))
	}
	for _, bin := range a.Bins {
		if bin.Rows < 2*eval.MinPatients-1 || bin.Effect != 2*bin.Value || bin.P25 >= bin.P75 {
			t.Errorf("bin %+v", bin)
		}
	}
	if got := SummariseEffects([]string{"b", "a"}, []string{"B", "A"}, values, contributions, slices.Repeat([]string{"x", "y"}, 50), ""); got.Features != nil {
		t.Error("two patients have effects")
	}
}

// BenchmarkTally counts one shard.
func BenchmarkTally(b *testing.B) {
	c := simulated(0, 1000)
	for b.Loop() {
		NewTally(c, icu.Builtin)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*c.Rows()), "ns/row")
}
