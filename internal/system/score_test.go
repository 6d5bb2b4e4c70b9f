package system

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/logit"
)

func TestNoScoreReadsALaterRowALabelOrAnotherStay(t *testing.T) {
	c := simulated(1, 60)
	eachModel(t, func(t *testing.T, _ string, m *Model) {
		scores, random := m.Score(c), rand.New(rand.NewPCG(5, 6))
		if len(scores) != c.Rows() || len(known(scores)) == 0 {
			t.Fatalf("%d scores for %d rows", len(known(scores)), c.Rows())
		}
		for range 4 {
			order, stays, kept := random.Perm(len(c.Stays))[:40], make([]icu.Stay, 40), make([]int, 40)
			for k, i := range order {
				stays[k], kept[k] = c.Stays[i], 1+random.IntN(c.Stays[i].Rows)
				stays[k].Rows = kept[k] + random.IntN(stays[k].Rows-kept[k]+1)
				stays[k].Septic, stays[k].Onset, stays[k].Site = random.IntN(2) == 0, random.IntN(30), "elsewhere"
			}
			changed := c.Take(stays)
			for _, name := range changed.Names() {
				for k := range changed.Stays {
					later := icu.Of(&changed.Stays[k], changed.Columns[name])[kept[k]:]
					for row := range later {
						later[row] = []float64{math.NaN(), 150 * random.Float64()}[random.IntN(2)]
					}
				}
			}
			rescored := m.Score(changed)
			for k, i := range order {
				if !sameScores(icu.Of(&changed.Stays[k], rescored)[:kept[k]], icu.Of(&c.Stays[i], scores)[:kept[k]]) {
					t.Fatalf("stay %d scores differently in its first %d rows", i, kept[k])
				}
			}
		}
	})
}

func TestOnlyMarkedSystemsReadTheClock(t *testing.T) {
	c := simulated(1, 60)
	moved := c.Take(c.Stays)
	for row := range moved.Rows() {
		moved.Columns["ICULOS"][row] += 70
		moved.Columns["HospAdmTime"][row] -= 300
	}
	eachModel(t, func(t *testing.T, text string, m *Model) {
		use := specOf(text).Use
		want := slices.Contains([]string{"rolling-logistic", "rolling-trees", "challenge-trees", "timetable"}, use)
		if m.Card().ReadsClock != want {
			t.Errorf("ReadsClock is %v", !want)
		}
		if changed := !sameScores(m.Score(c), m.Score(moved)); changed && !want || !changed && use == "rolling-logistic" {
			t.Errorf("moving the clock changed the scores: %v", changed)
		}
	})
}

func TestAnAbsentColumnIsAnEmptyOne(t *testing.T) {
	absent := simulated(1, 20)
	empty := absent.Take(absent.Stays)
	for _, name := range []string{"Temp", "WBC", "FiO2", "Age", "CRP", icu.ScoreColumn("Risk")} {
		delete(absent.Columns, name)
		empty.Columns[name] = icu.Missing(empty.Rows())
	}
	eachModel(t, func(t *testing.T, _ string, m *Model) {
		scores := m.Score(absent)
		if !sameScores(scores, m.Score(empty)) || m.Outside == nil && len(known(scores)) != absent.Rows() {
			t.Error("the scores differ, or some are missing")
		}
		if got := m.Score(&icu.Cohort{}); len(got) != 0 {
			t.Errorf("no stays got %v", got)
		}
	})
}

func TestContributionsAddUpToTheScore(t *testing.T) {
	c := simulated(1, 20)
	rows := []int{c.Rows() - 1, 0, 17, 17, 300}
	eachModel(t, func(t *testing.T, _ string, m *Model) {
		e, scores := m.Explain(c, rows), m.Score(c)
		if (e != nil) != m.Card().Explains {
			t.Fatalf("Explains is %v", m.Card().Explains)
		}
		if e == nil {
			return
		}
		if n := len(e.Features); len(e.Labels) != n || len(e.Values) != n || len(e.Contributions) != n {
			t.Fatalf("the explanation's lists differ in length")
		}
		for k, row := range rows {
			sum := e.Base
			for _, contributions := range e.Contributions {
				sum += contributions[k]
			}
			if e.Unit == LogOdds {
				sum = logit.Sigmoid(sum)
			}
			if math.Abs(sum-scores[row]) > 1e-5*scores[row] {
				t.Errorf("row %d adds up to %v, not %v", row, sum, scores[row])
			}
		}
		if none := m.Explain(c, nil); len(none.Contributions) != len(e.Features) {
			t.Error("explaining no rows loses the features")
		}
	})
}

func outsideCohort(values ...float64) *icu.Cohort {
	return &icu.Cohort{
		Stays:   []icu.Stay{{Rows: len(values) - 1}, {Start: len(values) - 1, Rows: 1}},
		Columns: map[string][]float64{icu.ScoreColumn("Risk"): values},
	}
}

func TestOutsideScoreExpires(t *testing.T) {
	n := math.NaN()
	c := outsideCohort(n, 7, n, n, n, n, n, 0, n)
	for text, want := range map[string][]float64{
		"column: Risk":                           {n, 7, 7, 7, 7, 7, n, 0, n},
		"column: Risk, carry: 1, scale: percent": {n, 7, 7, n, n, n, n, 0, n},
		"column: Risk, carry: 0":                 {n, 7, n, n, n, n, n, 0, n},
	} {
		if got := trained(t, text).Score(c); !sameScores(got, want) {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}

func TestOutsideScaleIsDeclaredNotGuessed(t *testing.T) {
	if trained(t, "column: Risk").Card().Probability || !trained(t, "column: Risk, scale: probability").Card().Probability {
		t.Error("only a declared probability is one")
	}
	c := outsideCohort(0.2, math.NaN(), 35)
	if err := trained(t, "column: Risk, scale: percent").Accepts(c); err != nil {
		t.Error(err)
	}
	if err := trained(t, "column: Risk, scale: probability").Accepts(c); !fault.IsInput(err) {
		t.Errorf("a probability of 35 gave %v", err)
	}
}

func TestTimetableByHand(t *testing.T) {
	table := fitTimetable([]icu.Stay{{Rows: 5, Septic: true, Onset: 3}, {Rows: 2}, {Rows: 76, Septic: true, Onset: 74}}, 2)
	scores := table.score(nil, &icu.Cohort{Stays: []icu.Stay{{Rows: 100}}})
	for hour, want := range map[int]float64{0: 0, 1: 1.0 / 3, 2: 0.5, 3: 0, 71: 0, 72: 0.5, 99: 0.5} {
		if scores[hour] != want {
			t.Errorf("hour %d scores %v, want %v", hour, scores[hour], want)
		}
	}
	short := fitTimetable([]icu.Stay{{Rows: 2, Septic: true, Onset: 2}}, 1)
	if got := short.score(nil, &icu.Cohort{Stays: []icu.Stay{{Rows: 4}}}); !slices.Equal(got, []float64{0, 1, 1, 1}) {
		t.Errorf("hours past the training stays score %v", got)
	}
}

func TestLackingLeavesOutWhatTrainingLackedToo(t *testing.T) {
	measured := slices.DeleteFunc(trainingCohort().Names(), func(name string) bool { return name == "WBC" || name == "EtCO2" })
	for text, want := range map[string][]string{
		"use: news2": {"OnOxygen", "GCS"}, "trees: 10, use: history-trees": {"WBC"}, "use: trend-logistic": nil, "use: random": nil,
	} {
		if got := trained(t, text).Lacking(measured); !slices.Equal(got, want) {
			t.Errorf("%s lacks %v, want %v", text, got, want)
		}
	}
}
