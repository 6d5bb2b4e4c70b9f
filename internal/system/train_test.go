package system

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/feature"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/study"
)

func TestShardsOrderAndThreadsChangeNoModel(t *testing.T) {
	eachModel(t, func(t *testing.T, text string, want *Model) {
		spec, mostPasses := specOf(text), 2
		if s := must(prepare(spec, testScience())).settings; s.MixForests {
			mostPasses = 1 + s.Forests // each bins rows of its own
		}
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
		for threads, shardSize := range map[int]int{1: 170, 5: 23} {
			runtime.GOMAXPROCS(threads)
			data, passes := trainingSet(spec, testScience(), trainingCohort(), shardSize, uint64(threads)), 0
			each := data.Each
			data.Each = func(ctx context.Context, visit func([]icu.Stay, []int, feature.Matrix) error) error {
				passes++
				return each(ctx, visit)
			}
			if got := must(Train(t.Context(), spec, testScience(), data, nil)); saved(got) != saved(want) || passes > mostPasses {
				t.Errorf("%d threads and shards of %d: another model, or too many passes (%d)", threads, shardSize, passes)
			}
		}
	})
}

func TestResumingGivesTheSameModel(t *testing.T) {
	killed := errors.New("killed")
	for _, text := range []string{
		"use: history-trees, trees: 6, forests: 3", "use: challenge-trees, trees: 6, forests: 3", "use: rolling-trees, trees: 12, early_stop: 8",
	} {
		spec, want := specOf(text), saved(trained(t, text))
		data, crashes := trainingSet(spec, testScience(), trainingCohort(), 100, 1), 0
		data.Resume = []byte(`{"grown": [], "growing": {"forest": null}}`) // damaged, so passed over
		for ; crashes < 10; crashes++ {
			steps := 0
			data.Progress = func(_, _ int, checkpoint func() []byte) error {
				if steps++; steps < 4 || checkpoint == nil {
					return nil
				}
				data.Resume = checkpoint()
				return killed
			}
			m, err := Train(t.Context(), spec, testScience(), data, nil)
			if errors.Is(err, killed) {
				continue
			}
			if saved(must(m, err)) != want {
				t.Errorf("%s: the resumed model differs", text)
			}
			break
		}
		if crashes < 2 || crashes == 10 {
			t.Errorf("%s: ended after %d crashes", text, crashes)
		}
	}
}

func TestPreOnsetOnlyReadsNoRowFromOnsetOn(t *testing.T) {
	c := trainingCohort()
	spoiled := c.Take(c.Stays)
	for i := range spoiled.Stays {
		stay := &spoiled.Stays[i]
		for row := stay.RowsBeforeOnset(); row < stay.Rows; row++ {
			spoiled.Columns["HR"][stay.Start+row] = 222
		}
	}
	for _, text := range []string{"use: rolling-logistic", "trees: 10, use: rolling-trees", "trees: 10, use: history-trees", "trees: 10, use: challenge-trees"} {
		if saved(trained(t, text)) == saved(trainOn(t, text, spoiled)) {
			t.Errorf("%s ignores the rows after onset", text)
		}
		if text += ", pre_onset_only: true"; saved(trained(t, text)) != saved(trainOn(t, text, spoiled)) {
			t.Errorf("%s reads rows after onset", text)
		}
	}
}

func TestFewSepticStays(t *testing.T) {
	c := trainingCohort()
	for septic := range 3 {
		left := septic
		few := c.Filter(func(stay *icu.Stay) bool {
			if stay.Septic {
				left--
			}
			return stay.Septic && left >= 0 || !stay.Septic && stay.Start < 1000
		})
		for _, text := range everySystem {
			spec := specOf(text)
			m, err := Train(t.Context(), spec, testScience(), trainingSet(spec, testScience(), few, 10, 1), nil)
			switch {
			case septic == 0 && NeedsOf(spec).Training:
				if !fault.IsInput(err) {
					t.Errorf("%s with no septic stay: %v", text, err)
				}
			case err != nil:
				t.Errorf("%s with %d septic stays: %v", text, septic, err)
			default:
				must(Load([]byte(saved(m)), testScience()))
			}
		}
	}
}

func TestAMissingShardIsAnError(t *testing.T) {
	spec := specOf("use: rolling-logistic")
	data := trainingSet(spec, testScience(), trainingCohort(), 100, 1)
	data.Stays = append(slices.Clone(data.Stays), icu.Stay{Rows: 9})
	_, err := Train(t.Context(), spec, testScience(), data, nil)
	wantError(t, "a stay without features", err, "each training stay")
}

func TestHistoryTreesGiveRisks(t *testing.T) {
	both := simulated(0, 5000)
	training := both.Filter(func(stay *icu.Stay) bool { return stay.Fold(1, "test", 2) == 0 })
	judged := both.Filter(func(stay *icu.Stay) bool { return stay.Fold(1, "test", 2) == 1 })
	scores := trainOn(t, "use: history-trees, trees: 30, rate: 0.15", training).Score(judged)
	var expected, observed [2]float64 // below and from a risk of 10%
	for _, stay := range judged.Stays {
		for hour, risk := range icu.Of(&stay, scores) {
			band := min(1, int(risk/0.1))
			expected[band] += risk
			if stay.Label(hour) {
				observed[band]++
			}
		}
	}
	for band := range expected {
		// Each band holds the rows of about 130 septic stays, so 25% is some two standard errors.
		if ratio := observed[band] / expected[band]; !(ratio > 0.75 && ratio < 1.25) {
			t.Errorf("band %d expects %.0f positive rows and has %.0f", band, expected[band], observed[band])
		}
	}
}

func TestMonotoneFeatureNeverLowersTheScore(t *testing.T) {
	m := trained(t, "use: rolling-trees, trees: 20, early_stop: 0, monotone: {Lactate_last: 1}")
	c := simulated(1, 30)
	raised := c.Take(c.Stays)
	for row := range raised.Rows() {
		raised.Columns["Lactate"][row] += 0.7
	}
	before, after := m.Score(c), m.Score(raised)
	for row := range before {
		if after[row] < before[row] {
			t.Fatalf("row %d falls from %v to %v", row, before[row], after[row])
		}
	}
	if slices.Equal(before, after) {
		t.Error("lactate plays no part")
	}
}

func TestThinningKeepsTheWeight(t *testing.T) {
	stays := trainingCohort().Stays
	negatives, positives := target(everyRow).counts(stays)
	var rows, weights [2]float64
	target(everyRow).thinned(0.2, 1, 1).each(stays, func(_ int, label bool, weight float32) {
		class := map[bool]int{true: 1}[label]
		rows[class], weights[class] = rows[class]+1, weights[class]+float64(weight)
	})
	if math.Abs(rows[0]/negatives-0.2) > 0.005 || weights[0] != 5*rows[0] || rows[1] != positives || weights[1] != positives {
		t.Errorf("kept %v rows weighing %v, of %v and %v", rows, weights, negatives, positives)
	}
}

func TestMedianMatchesSorting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for size := range 120 {
		column := make([]float32, size)
		for k := range column {
			column[k] = float32([]float64{math.NaN(), random.NormFloat64(), float64(random.IntN(3) - 1), 0.5 + random.Float64()/1e3}[random.IntN(4)])
		}
		sorted, want := slices.Sorted(slices.Values(known(widen(column)))), float32(0)
		if n := len(sorted); n > 0 {
			want = float32((sorted[(n-1)/2] + sorted[n/2]) / 2)
		}
		if got := median(column); got != want {
			t.Fatalf("the median of %v is %v, not %v", column, want, got)
		}
	}
}

func runSearch(t *testing.T, spec study.System, data TrainingSet) [][]Trial {
	var rungs [][]Trial
	var previous []Trial
	for rung, slots := range SearchRungs(spec) {
		trials := make([]Trial, slots)
		for slot := range trials {
			trials[slot] = must(RunTrial(t.Context(), spec, testScience(), data, rung, slot, previous))
		}
		rungs, previous = append(rungs, trials), trials
	}
	return rungs
}

func TestSearchPrunesAndKeepsWhatTheStudySets(t *testing.T) {
	spec := specOf("use: rolling-trees, trees: 9, search: 5, depth: 3")
	data := trainingSet(spec, testScience(), trainingCohort(), 150, 1)
	rungs := runSearch(t, spec, data)
	if len(rungs) != 2 || len(rungs[0]) != 5 || len(rungs[1]) != 2 {
		t.Fatalf("the rungs are %v", rungs)
	}
	for _, trial := range rungs[0] {
		better := slices.DeleteFunc(slices.Clone(rungs[0]), func(other Trial) bool { return other.AUROC <= trial.AUROC })
		wentOn := slices.ContainsFunc(rungs[1], func(next Trial) bool { return next.Candidate == trial.Candidate })
		if wentOn != (len(better) < 2) || trial.AUROC < 0.6 || trial.AUROC > 1 {
			t.Errorf("candidate %d went on: %v, in %v", trial.Candidate, wentOn, rungs)
		}
	}
	if again := runSearch(t, spec, trainingSet(spec, testScience(), trainingCohort(), 31, 2)); !slices.Equal(again[1], rungs[1]) {
		t.Errorf("another layout gives %v, not %v", again[1], rungs[1])
	}
	m := must(Train(t.Context(), spec, testScience(), data, []Trial{{Candidate: 0, AUROC: 0.7}, {Candidate: 3, AUROC: 0.8}}))
	if !slices.Contains(m.Settings, Setting{"depth", "3"}) || slices.Contains(m.Settings, Setting{"l2", "1"}) {
		t.Errorf("the winner's settings are %v", m.Settings)
	}
}

func TestEveryCandidateIsAValidSetting(t *testing.T) {
	for _, use := range []string{"rolling-trees", "history-trees", "challenge-trees"} {
		spec := specOf("search: 500, use: " + use)
		r := must(prepare(spec, testScience()))
		for candidate := range 500 {
			if err := errors.Join(r.adopt(spec, candidate), r.settings.check(r.kind)); err != nil {
				t.Fatal(err)
			}
			values := must(byKey(r.settings))
			for key, limits := range optionRanges {
				if value := values[key].(float64); value < limits[0] || value > limits[1] {
					t.Fatalf("%s candidate %d has %s %v", use, candidate, key, value)
				}
			}
		}
	}
}

func BenchmarkTrain(b *testing.B) {
	c := simulated(0, 5000)
	for _, use := range []string{"trend-logistic", "rolling-logistic", "rolling-trees", "history-trees"} {
		b.Run(use, func(b *testing.B) {
			for b.Loop() {
				trainOn(b, "use: "+use, c)
			}
		})
	}
}

func TestALinearModelKeepsNoReadingOfAFewPatients(t *testing.T) {
	const reading = 13.79
	for _, text := range []string{"use: rolling-logistic, add_variables: [CRP]", "use: trend-logistic, add_variables: [CRP]"} {
		for patients, kept := range map[int]bool{1: false, 10: false, 11: true} {
			c := simulated(0, 300)
			c.Columns["CRP"] = icu.Missing(c.Rows())
			for _, stay := range c.Stays[:patients] {
				c.Columns["CRP"][stay.Start] = reading
			}
			spec := specOf(text)
			model := must(Train(t.Context(), spec, testScience(), trainingSet(spec, testScience(), c, 100, 1), nil))
			if got := strings.Contains(string(must(json.Marshal(model))), `:13.79,`); got != kept {
				t.Errorf("%s, with %d patients: the reading is kept: %v", text, patients, got)
			}
		}
	}
}
