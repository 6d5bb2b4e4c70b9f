package feature

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/simulate"
)

func newSet(t testing.TB, names ...string) *Set {
	t.Helper()
	set, err := New(names, icu.Builtin, nil)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func allNames() []string {
	names := slices.Concat(Trend(), Rolling(), History(), Challenge(), []string{"HR", "Lactate", "BaseExcess_min5", "BaseExcess_max1", "mews"})
	slices.Sort(names)
	return slices.Compact(names)
}

// raggedCohort has stays from one row to more than a block, zeros, negatives and an absent column.
func raggedCohort() *icu.Cohort {
	random := rand.New(rand.NewPCG(1, 2))
	c := &icu.Cohort{Columns: map[string][]float64{}}
	for _, rows := range []int{1, 3, 24, 25, 7, blockRows + 9, 2, 49, 200} {
		c.Stays = append(c.Stays, icu.Stay{Rows: rows})
	}
	rows := icu.Pack(c.Stays)
	for _, variable := range icu.Builtin {
		column, share := icu.Missing(rows), 0.02+0.9*random.Float64()*random.Float64()
		for row := range column {
			if random.Float64() < share {
				column[row] = math.Round(max(variable.Min, -20)+random.Float64()*min(variable.Max-variable.Min, 200)*4) / 4
			}
		}
		c.Columns[variable.Name] = column
	}
	c.Columns["Creatinine"][40] = 0
	delete(c.Columns, "Hct")
	return c
}

// naive computes one feature of one row straight from its definition.
type naive struct {
	c    *icu.Cohort
	stay *icu.Stay
}

func (n naive) measurements(variable string, from, to int) []float64 {
	column, ok := n.c.Columns[variable]
	if !ok {
		return nil
	}
	return known(icu.Of(n.stay, column)[max(from, 0) : to+1])
}

func known(values []float64) []float64 { return slices.DeleteFunc(slices.Clone(values), math.IsNaN) }

func fromEnd(values []float64, k int) float64 {
	if len(values) < k {
		return math.NaN()
	}
	return values[len(values)-k]
}

func average(values []float64) float64 {
	sum := 0.0
	for _, value := range values {
		sum += value
	}
	return sum / float64(len(values))
}

func (n naive) at(name string, t int) float64 {
	if _, ok := icu.Find(icu.Builtin, name); ok {
		return fromEnd(n.measurements(name, t, t), 1)
	}
	if score, ok := scores()[name]; ok {
		total := 0.0
		for _, item := range score.rule.Items {
			total += item.Scale().Points(n.at(item.Variable+"_last", t))
		}
		return total
	}
	ratio := func(a, b string) float64 {
		if n.at(b+"_last", t) == 0 {
			return math.NaN()
		}
		return n.at(a+"_last", t) / n.at(b+"_last", t)
	}
	switch name {
	case "shock_index":
		return ratio("HR", "SBP")
	case "bun_creatinine":
		return ratio("BUN", "Creatinine")
	case "o2sat_fio2":
		return ratio("O2Sat", "FiO2")
	case "pulse_pressure":
		return n.at("SBP_last", t) - n.at("DBP_last", t)
	case "hospital_hours":
		return n.at("ICULOS_last", t) - n.at("HospAdmTime_last", t)
	case "vitals_charted":
		count := 0
		for _, vital := range TrendVitals {
			count += len(n.measurements(vital, t-4, t))
		}
		return float64(count) / float64(6*min(t+1, 5))
	}
	parts := suffixed.FindStringSubmatch(name)
	window, _ := strconv.Atoi(parts[3])
	return n.suffixed(parts[1], parts[2], window, t)
}

// hoursOf lists the hours at which an event happened or a variable was measured.
func (n naive) hoursOf(subject string, from, to int) (hours []float64) {
	e, ok := events[subject]
	if !ok {
		e = measurementOf("", subject)
	}
	for t := max(from, 0); t <= to; t++ {
		if slices.ContainsFunc(e.variables, func(name string) bool {
			value := fromEnd(n.measurements(name, t, t), 1)
			return value > e.above && value < e.below
		}) {
			hours = append(hours, float64(t))
		}
	}
	return hours
}

func (n naive) suffixed(subject, operation string, window, t int) float64 {
	switch operation {
	case "last":
		return fromEnd(n.measurements(subject, 0, t), 1)
	case "step":
		return fromEnd(n.measurements(subject, 0, t), 1) - fromEnd(n.measurements(subject, 0, t), 2)
	case "rate":
		return float64(len(n.hoursOf(subject, t-window+1, t))) / float64(min(t+1, window))
	case "age":
		return float64(t) - slices.Max(append(n.hoursOf(subject, t-window+1, t), float64(t-window)))
	case "gap":
		hours := n.hoursOf(subject, 0, t)
		return min(fromEnd(hours, 1)-fromEnd(hours, 2), float64(window))
	}
	if _, ok := icu.Find(icu.Builtin, subject); ok {
		subject += "_last"
	}
	return n.summary(subject, operation, window, t)
}

func (n naive) summary(subject, operation string, window, t int) float64 {
	var recent []float64
	for u := max(0, t-window+1); u <= t; u++ {
		recent = append(recent, n.at(subject, u))
	}
	recent = known(recent)
	switch {
	case operation == "slope" && t < window:
		return 0
	case operation == "slope":
		return (n.at(subject, t) - n.at(subject, t-window)) / float64(window)
	case operation == "change" && t >= window:
		return n.at(subject, t) - n.at(subject, t-window)
	case operation == "change" || len(recent) == 0:
		return math.NaN()
	case operation == "min":
		return slices.Min(recent)
	case operation == "max":
		return slices.Max(recent)
	case operation == "rise":
		return n.at(subject, t) - slices.Min(recent)
	case operation == "dev":
		return n.at(subject, t) - average(recent)
	}
	return average(recent)
}

func TestFeaturesMatchTheirDefinitions(t *testing.T) {
	c := raggedCohort()
	matrix := newSet(t, allNames()...).Compute(c)
	for j, name := range matrix.Names {
		for i := range c.Stays {
			stay := &c.Stays[i]
			for hour := 0; hour < stay.Rows; hour += 1 + hour/50*9 {
				got, want := float64(matrix.Columns[j][stay.Start+hour]), naive{c, stay}.at(name, hour)
				// Float32 inputs of up to 250 leave differences good to about 3e-5.
				if math.IsNaN(got) != math.IsNaN(want) || math.Abs(got-want) > 5e-5+1e-6*math.Abs(want) {
					t.Fatalf("%s of stay %d at hour %d is %v, want %v", name, i, hour, got, want)
				}
			}
		}
	}
}

func same(a, b float32) bool { return a == b || math.IsNaN(float64(a)) && math.IsNaN(float64(b)) }

func TestEachAndAtAgreeWithCompute(t *testing.T) {
	c, set := raggedCohort(), newSet(t, allNames()...)
	whole, next := set.Compute(c), 0
	set.Each(c, func(from int, columns [][]float32) {
		for j, column := range columns {
			if from != next || !slices.EqualFunc(column, whole.Columns[j][from:from+len(column)], same) {
				t.Fatalf("%s differs in the block at row %d", whole.Names[j], from)
			}
		}
		next += len(columns[0])
	})
	if next != c.Rows() {
		t.Errorf("visited %d of %d rows", next, c.Rows())
	}
	rows := []int{c.Rows() - 1, 0, 30, 30, 700, 29}
	for j, column := range set.At(c, rows) {
		for k, row := range rows {
			if !same(column[k], whole.Columns[j][row]) {
				t.Fatalf("%s differs at row %d", whole.Names[j], row)
			}
		}
	}
}

func TestLeadingValueStartsTheSlope(t *testing.T) {
	nan := math.NaN()
	c := &icu.Cohort{Stays: []icu.Stay{{Rows: 6}}, Columns: map[string][]float64{"HR": {nan, 100, nan, nan, 120, nan}}}
	set, err := New([]string{"HR_slope4"}, icu.Builtin, map[string]float32{"HR": 80})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := set.Compute(c).Columns[0], []float32{0, 0, 0, 0, 10, 5}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestPublishedSetsHaveTheirSizes(t *testing.T) {
	if len(Trend()) != 14 || len(Rolling()) != 48 {
		t.Errorf("trend has %d features and rolling %d", len(Trend()), len(Rolling()))
	}
}

func TestHistoryHasNoClockAndNoLongWindow(t *testing.T) {
	set := newSet(t, History()...)
	for j, name := range set.Names() {
		for _, read := range set.Reads(j) {
			if variable, _ := icu.Find(icu.Builtin, read); variable.Kind == icu.Clock {
				t.Errorf("%s reads %s", name, read)
			}
		}
		reach := 0
		for parts := suffixed.FindStringSubmatch(name); parts != nil; parts = suffixed.FindStringSubmatch(parts[1]) {
			window, _ := strconv.Atoi(parts[3])
			reach += window
		}
		if reach > 24 {
			t.Errorf("%s looks back %d h", name, reach)
		}
	}
}

func TestLabelsAreClinicalWords(t *testing.T) {
	got := newSet(t, "Resp_mean6", "Bilirubin_total_last", "any_gas_rate12").Labels()
	want := []string{"respiratory rate, 6 h mean", "total bilirubin", "blood gas measured, share of the last 12 h"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBadNamesAreRefused(t *testing.T) {
	variables := append(slices.Clone(icu.Builtin), icu.Variable{Name: "sirs"}, icu.Variable{Name: "any_gas"})
	for names, want := range map[string]string{
		"HR_maen6":        `did you mean "HR_mean6"`,
		"HR_mean":         "unknown",
		"HR_mean999":      "unknown",
		"HR_last3":        "unknown",
		"any_lab_mean6":   "unknown",
		"f0":              "unknown",
		"HR_last HR_last": "twice",
		"sirs":            "rename the variable",
		"any_gas_rate6":   "rename the variable",
		"":                "no features",
	} {
		if _, err := New(strings.Fields(names), variables, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", names, err, want)
		}
	}
}

func BenchmarkFeatures(b *testing.B) {
	c := simulate.Cohort(simulate.Hospitals[0], 1, 0, 1000)
	for name, names := range map[string][]string{"rolling": Rolling(), "history": History()} {
		set := newSet(b, names...)
		for way, compute := range map[string]func(){
			"whole":  func() { set.Compute(c) },
			"blocks": func() { set.Each(c, func(int, [][]float32) {}) },
		} {
			b.Run(name+"/"+way, func(b *testing.B) {
				for b.Loop() {
					compute()
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*c.Rows()), "ns/row")
			})
		}
	}
}
