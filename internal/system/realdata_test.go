package system

import (
	"context"
	"encoding/csv"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/forewarn/forewarn/internal/alert"
	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/feature"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/ingest"
	"github.com/forewarn/forewarn/internal/ingest/ingesttest"
	"github.com/forewarn/forewarn/internal/study"
)

// challengeSets holds the stays of both public training sets, A first, with nothing excluded.
var challengeSets = sync.OnceValue(func() *icu.Cohort {
	all := &icu.Cohort{Columns: map[string][]float64{}}
	for _, site := range []string{"A", "B"} {
		archive := filepath.Join(os.Getenv("FOREWARN_DATA"), "training_set"+site+".tar.gz")
		request := ingest.Request{Site: study.Reading{Data: archive}, Variables: icu.Builtin, ShardSize: 1000}
		must(ingest.Read(context.Background(), ingesttest.Local{}, request, func(shard *icu.Cohort) error {
			for _, stay := range shard.Stays {
				stay.Site = site
				all.Stays = append(all.Stays, stay)
			}
			for _, variable := range icu.Challenge {
				all.Columns[variable.Name] = append(all.Columns[variable.Name], shard.Column(variable.Name)...)
			}
			return nil
		}))
	}
	icu.Pack(all.Stays)
	slices.SortFunc(all.Stays, icu.Compare)
	return all
})

// realCohort gives the first stays of a site, or of both for "". A limit of 0 takes all.
func realCohort(t testing.TB, site string, limit, minOnset int) *icu.Cohort {
	t.Helper()
	if os.Getenv("FOREWARN_DATA") == "" {
		t.Skip("set FOREWARN_DATA to the folder of the challenge's archives")
	}
	stays := slices.DeleteFunc(slices.Clone(challengeSets().Stays), func(stay icu.Stay) bool { return site != "" && stay.Site != site })
	if limit > 0 {
		stays = stays[:limit]
	}
	c := challengeSets().Take(stays)
	c.Exclude(minOnset)
	return c
}

// splitFold splits a cohort into four fifths of its patients and the other fifth.
func splitFold(c *icu.Cohort, fold int) (training, judged *icu.Cohort) {
	return c.Filter(func(stay *icu.Stay) bool { return stay.Fold(1, "validation", 5) != fold }),
		c.Filter(func(stay *icu.Stay) bool { return stay.Fold(1, "validation", 5) == fold })
}

func headline(t testing.TB, c *icu.Cohort, scores, reference []float64) eval.Headline {
	t.Helper()
	settings := eval.Settings{Policy: alert.Policy{Window: 12, Snooze: 12}, Target: 0.8}
	figures := must(eval.Brief(t.Context(), eval.Scored{Stays: c.Stays, Scores: scores}, eval.Thresholds(nil, slices.Clone(reference), nil), settings))
	t.Logf("%+v", figures)
	return figures
}

// paperPoint gives detection and false episodes a day, by a plain loop.
func paperPoint(c *icu.Cohort, scores []float64, threshold float64) (detection, episodesPerDay float64) {
	var septic, detected, episodes, hours float64
	high := func(score float64) bool { return score >= threshold }
	for _, stay := range c.Stays {
		own := icu.Of(&stay, scores)
		if stay.Septic {
			septic++
			if slices.ContainsFunc(own[:stay.RowsBeforeOnset()], high) {
				detected++
			}
			continue
		}
		for hour, score := range own {
			hours++
			if high(score) && (hour == 0 || !high(own[hour-1])) {
				episodes++
			}
		}
	}
	return detected / septic, 24 * episodes / hours
}

func TestTrendLogisticMeetsScikitLearn(t *testing.T) {
	sites := map[string]*icu.Cohort{"A": realCohort(t, "A", 4978, 0), "B": realCohort(t, "B", 3147, 0)}
	m := trainOn(t, "use: trend-logistic", sites["A"])
	scores := map[string][]float64{"A": m.Score(sites["A"]), "B": m.Score(sites["B"])}
	sorted := slices.Sorted(slices.Values(scores["A"]))
	file := must(os.Open(filepath.Join(os.Getenv("FOREWARN_DATA"), "..", "expected", "trend_points.csv")))
	defer func() { _ = file.Close() }()
	for _, row := range must(csv.NewReader(file).ReadAll())[1:] {
		number := func(text string) float64 { return must(strconv.ParseFloat(text, 64)) }
		threshold := stat.Quantile(number(row[2][1:])/100, stat.LinInterp, sorted, nil)
		detection, episodes := paperPoint(sites[row[0]], scores[row[0]], threshold)
		if math.Abs(threshold/number(row[3])-1) > 0.005 || math.Abs(detection-number(row[4])) > 0.006 || math.Abs(episodes-number(row[6])) > 0.01 {
			t.Errorf("got threshold %.6f, detection %.4f and %.4f episodes, want %v", threshold, detection, episodes, row)
		}
	}
}

func wantWithin(t *testing.T, figure string, got, low, high float64) {
	t.Helper()
	if !(got >= low && got <= high) {
		t.Errorf("%s is %.4f, want %v to %v", figure, got, low, high)
	}
}

// The AUROC ranges are the extremes of five other splits in XGBoost and scikit-learn, and 0.02 beyond
// is accepted. The single figures are XGBoost 3.4's on this very split. It stops at another tree, as
// any two learners do, which moves the figures at 0.5 by the margins allowed.
func TestBlogModelsLandInTheReferenceRanges(t *testing.T) {
	training, judged := splitFold(realCohort(t, "A", 0, 0), 0)
	scores := map[string][]float64{}
	for text, want := range map[string][2]float64{
		"use: rolling-logistic": {0.74 - 0.02, 0.76 + 0.02}, "use: rolling-trees": {0.79 - 0.02, 0.82 + 0.02},
		"use: rolling-trees, early_stop: 0": {0.7905 - 0.01, 0.7905 + 0.01},
	} {
		t.Log(text)
		scores[text] = trainOn(t, text, training).Score(judged)
		wantWithin(t, text+": AUROC", float64(headline(t, judged, scores[text], scores[text]).AUROC), want[0], want[1])
	}
	var high, highSeptic, hits, positives float64
	for _, stay := range judged.Stays {
		for hour, score := range icu.Of(&stay, scores["use: rolling-trees"]) {
			count := func(total *float64, counted bool) {
				if counted {
					*total++
				}
			}
			count(&high, score >= 0.5)
			count(&highSeptic, score >= 0.5 && stay.Septic)
			count(&hits, score >= 0.5 && stay.Label(hour))
			count(&positives, stay.Label(hour))
		}
	}
	t.Logf("recall %.3f, precision %.3f, in septic stays %.3f", hits/positives, hits/high, highSeptic/high)
	wantWithin(t, "recall", hits/positives, 0.596-0.04, 0.596+0.04)
	wantWithin(t, "precision", hits/high, 0.076-0.012, 0.076+0.012)
	wantWithin(t, "the share of high rows in septic stays", highSeptic/high, 0.431-0.06, 0.431+0.06)
}

func TestHistoryTreesTravelFromAToB(t *testing.T) {
	all, b := realCohort(t, "A", 0, 7), realCohort(t, "B", 0, 7)
	fourFifths, _ := splitFold(all, 0)
	for _, training := range []*icu.Cohort{all, fourFifths} {
		m := trainOn(t, "use: history-trees", training)
		figures := headline(t, b, m.Score(b), m.Score(training))
		wantWithin(t, "burden at 80%", float64(figures.Burden), 0, 0.65)
		wantWithin(t, "same-hour AUROC", float64(figures.AUROCSameHour), 0.74, 1)
	}
}

func BenchmarkRollingLogisticOnSetA(b *testing.B) {
	training, _ := splitFold(realCohort(b, "A", 0, 0), 0)
	spec := specOf("use: rolling-logistic")
	data, features := TrainingSet{Stays: training.Stays}, Features(rollingSet, testScience(), training)
	index := make([]int, len(training.Stays))
	for i := range index {
		index[i] = i
	}
	data.Each = func(_ context.Context, visit func([]icu.Stay, []int, feature.Matrix) error) error {
		return visit(training.Stays, index, features)
	}
	for b.Loop() {
		must(Train(b.Context(), spec, testScience(), data, nil))
	}
}

// BenchmarkCrossValidation reports the figures of docs/model-development.md. It takes minutes.
func BenchmarkCrossValidation(b *testing.B) {
	for _, run := range []struct {
		use, site string
		minOnset  int
	}{{"history-trees", "A", 7}, {"challenge-trees", "", 0}} {
		b.Run(run.use, func(b *testing.B) {
			c := realCohort(b, run.site, 0, run.minOnset)
			scores := make([]float64, c.Rows())
			for b.Loop() {
				for fold := range 5 {
					training, judged := splitFold(c, fold)
					unplaced := trainOn(b, "use: "+run.use, training).Score(judged)
					for _, stay := range c.Stays {
						if stay.Fold(1, "validation", 5) == fold {
							unplaced = unplaced[copy(icu.Of(&stay, scores), unplaced):]
						}
					}
				}
			}
			figures := headline(b, c, scores, scores)
			b.ReportMetric(float64(figures.AUROC), "auroc")
			b.ReportMetric(float64(figures.AUROCSameHour), "auroc_same_hour")
			b.ReportMetric(float64(figures.Burden), "burden_at_80")
			b.ReportMetric(float64(figures.BestUtility), "best_utility")
		})
	}
}
