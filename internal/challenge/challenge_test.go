package challenge

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/ingest"
	"github.com/forewarn/forewarn/internal/ingest/ingesttest"
	"github.com/forewarn/forewarn/internal/simulate"
	"github.com/forewarn/forewarn/internal/study"
	"github.com/forewarn/forewarn/internal/system"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func score(t *testing.T, labels, predictedName, predictions string) (Result, error) {
	labelsDir, predictionsDir := t.TempDir(), t.TempDir()
	must(t, os.WriteFile(filepath.Join(labelsDir, "p1.psv"), []byte("SepsisLabel\n"+strings.ReplaceAll(labels, " ", "\n")), 0o600))
	must(t, os.WriteFile(filepath.Join(predictionsDir, predictedName), []byte(predictions), 0o600))
	return Score(t.Context(), labelsDir, predictionsDir)
}

func TestScoresOfZeroAndOneKeepTheirArea(t *testing.T) {
	inner, err := score(t, "0 0 1 0 1 1", "p1.psv", string(Predictions([]float64{.1, .1, .1, .5, .5, .9}, .5)))
	must(t, err)
	outer, err := score(t, "0 0 1 0 1 1", "p1.psv", string(Predictions([]float64{0, math.NaN(), 0, .5, .5, 1}, .5)))
	must(t, err)
	// Of 9 pairs, 5 are in order and 3 tied. Precision is 1, 2/3 and 1/2 at the three positives.
	if math.Abs(inner.AUROC-6.5/9) > 1e-15 || math.Abs(inner.AUPRC-(1+2./3+.5)/3) > 1e-15 || inner.Accuracy != 4./6 || inner.FMeasure != 4./6 || inner.Note != "" {
		t.Errorf("got %+v", inner)
	}
	if outer.String() != inner.String() || outer.Note == "" {
		t.Errorf("got %+v, want %+v with a note", outer, inner)
	}
}

func TestAreasAgainstAllPairs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func() (scores []float64) {
		for range 1 + random.IntN(20) {
			scores = append(scores, float64(random.IntN(6)))
		}
		slices.Sort(scores)
		return scores
	}
	atLeast := func(scores []float64, threshold float64) float64 {
		return float64(len(slices.DeleteFunc(slices.Clone(scores), func(s float64) bool { return s < threshold })))
	}
	for range 200 {
		negatives, positives := draw(), draw()
		var ordered, precision float64
		for _, p := range positives {
			ordered += 1 - (atLeast(negatives, p)+atLeast(negatives, p+1))/2/float64(len(negatives))
			precision += atLeast(positives, p) / (atLeast(positives, p) + atLeast(negatives, p))
		}
		if auroc, auprc := areas(negatives, positives); math.Abs(auroc-ordered/float64(len(positives)))+math.Abs(auprc-precision/float64(len(positives))) > 1e-12 {
			t.Fatalf("%v against %v: got %v and %v", positives, negatives, auroc, auprc)
		}
	}
}

func TestOutputIsSpeltAsPythonDoes(t *testing.T) {
	if got := (Result{1, 0.00001, 0.5, 0, math.NaN(), ""}).String(); got != "AUROC|AUPRC|Accuracy|F-measure|Utility\n1.0|1e-05|0.5|0.0|nan" {
		t.Error(got)
	}
}

func TestMismatchesAreRefused(t *testing.T) {
	const header = "PredictedProbability|PredictedLabel\n"
	for want, c := range map[string][3]string{
		"no file of this name":           {"0 1", "p2.psv", header + "0.1|0\n0.9|1\n"},
		"1 predictions for 2":            {"0 1", "p1.psv", header + "0.1|0\n"},
		"line 3, column PredictedLabel":  {"0 1", "p1.psv", header + "0.1|0\n0.9|2\n"},
		"line 3, column SepsisLabel":     {"0 2", "p1.psv", header + "0.1|0\n0.9|1\n"},
		"missing or not finite":          {"0 1", "p1.psv", header + "NaN|0\n0.9|1\n"},
		"no column PredictedProbability": {"0 1", "p1.psv", "0.1|0\n0.9|1\n"},
	} {
		if _, err := score(t, c[0], c[1], c[2]); !fault.IsInput(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheOfficialScorersFiguresForNEWS2(t *testing.T) {
	data := os.Getenv("FOREWARN_DATA")
	if data == "" {
		t.Skip("FOREWARN_DATA is not set")
	}
	science := study.Default().Science
	news2, err := system.Train(t.Context(), study.System{Name: "news2", Use: "news2"}, &science, system.TrainingSet{}, nil)
	must(t, err)
	labelsDir, predictionsDir := t.TempDir(), t.TempDir()
	request := ingest.Request{Site: study.Reading{Data: filepath.Join(data, "training_setA.tar.gz"), Limit: 4978}, Variables: icu.Builtin}
	_, err = ingest.Read(t.Context(), ingesttest.Local{}, request, func(c *icu.Cohort) error {
		scores := news2.Score(c)
		for i := range scores {
			scores[i] = (scores[i] + 1) / 20
		}
		for i := range c.Stays {
			must(t, os.WriteFile(filepath.Join(predictionsDir, c.Stays[i].ID+".psv"), Predictions(icu.Of(&c.Stays[i], scores), 6./20), 0o600))
		}
		return simulate.WriteFolder(labelsDir, c)
	})
	must(t, err)
	got, err := Score(t.Context(), labelsDir, predictionsDir)
	must(t, err)
	t.Log(got)
	want := []float64{0.6146280704241778, 0.03197775067957305, 0.8451928579899046, 0.07109488599449308, 0.08380152695255984}
	for i, figure := range []float64{got.AUROC, got.AUPRC, got.Accuracy, got.FMeasure, got.Utility} {
		if math.Abs(figure-want[i]) > 1e-9 {
			t.Errorf("figure %d is %v, want %v", i, figure, want[i])
		}
	}
}
