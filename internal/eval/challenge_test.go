package eval_test

import (
	"encoding/csv"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/forewarn/forewarn/internal/alert"
	"github.com/forewarn/forewarn/internal/describe"
	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/ingest"
	"github.com/forewarn/forewarn/internal/ingest/ingesttest"
	"github.com/forewarn/forewarn/internal/study"
	"github.com/forewarn/forewarn/internal/system"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// readSite gives a challenge archive's included stays in shards of 100.
func readSite(t *testing.T, archive string) (shards []*icu.Cohort) {
	request := ingest.Request{Site: study.Reading{Data: archive}, Variables: icu.Builtin, ShardSize: 100}
	_, err := ingest.Read(t.Context(), ingesttest.Local{}, request, func(c *icu.Cohort) error {
		c.Exclude(study.Default().MinOnset)
		c.Group(len(icu.BuiltinGroupings))
		shards = append(shards, c)
		return nil
	})
	check(t, err)
	return shards
}

func judgeRule(t *testing.T, name string, shards []*icu.Cohort) *eval.System {
	science := study.Default().Science
	model, err := system.Train(t.Context(), study.System{Name: name, Use: name}, &science, system.TrainingSet{}, nil)
	check(t, err)
	var scored eval.Scored
	for _, shard := range shards {
		scored.Stays, scored.Scores = append(scored.Stays, shard.Stays...), append(scored.Scores, model.Score(shard)...)
	}
	icu.Pack(scored.Stays)
	settings := eval.Settings{Policy: alert.Policy{Window: science.Window, Snooze: science.Snooze}, Target: science.Target}
	slice, err := eval.Sweep(t.Context(), scored, eval.Thresholds(model.Points(), nil, nil), settings)
	check(t, err)
	assessment, err := eval.Assess(t.Context(), scored, eval.Traits{}, settings)
	check(t, err)
	site, err := eval.Merge([]eval.Judged{{Name: name, Slices: []*eval.Slice{slice}, Assessment: assessment}}, settings)
	check(t, err)
	return &site.Systems[0]
}

func TestTheChallengeData(t *testing.T) {
	data := os.Getenv("FOREWARN_DATA")
	if data == "" {
		t.Skip("FOREWARN_DATA does not name the challenge data")
	}
	file, err := os.Open(filepath.Join(data, "..", "expected", "rule_points.csv"))
	check(t, err)
	expected, err := csv.NewReader(file).ReadAll()
	check(t, err)
	check(t, file.Close())
	if !slices.Equal(expected[0][3:], eval.PointColumns) || len(expected) < 2 {
		t.Fatalf("expected points have the columns %v", expected[0])
	}
	systems := map[[2]string]*eval.System{}
	for _, site := range []string{"A", "B"} {
		shards := readSite(t, filepath.Join(data, "training_set"+site+".tar.gz"))
		for _, name := range []string{"news2", "sirs", "qsofa", "always-on"} {
			systems[[2]string{site, name}] = judgeRule(t, name, shards)
		}
		checkOrdinaryDrops(t, shards)
	}
	for _, row := range expected[1:] {
		points := systems[[2]string{row[0], row[1]}].Points
		point := points[slices.IndexFunc(points, func(p eval.Point) bool { return p.Name == row[2] })]
		for column, got := range point.Columns() {
			want, err := strconv.ParseFloat(row[3+column], 64)
			check(t, err)
			if !(math.Abs(float64(got.Value)-want) <= 1e-6) {
				t.Errorf("%v, %s: got %v, want %v", row[:3], eval.PointColumns[column], got.Value, want)
			}
		}
	}
	// Computed elsewhere, to the digits given.
	for figure, want := range map[string][2]float64{
		"auroc": {0.657, 5e-4}, "auroc_same_hour": {0.651, 5e-4},
		"burden_at_60": {0.74, 5e-3}, "burden_at_80": {1.40, 5e-3}, "burden_at_90": {1.77, 5e-3},
	} {
		if got, _ := systems[[2]string{"B", "news2"}].Figure(figure); !(math.Abs(float64(got.Value)-want[0]) <= want[1]) {
			t.Errorf("news2 at B, %s: got %v, want %v", figure, got.Value, want[0])
		}
	}
}

// checkOrdinaryDrops takes each shard for a drop, whose vital signs must not seem to have drifted.
func checkOrdinaryDrops(t *testing.T, shards []*icu.Cohort) {
	var all describe.Tally
	var stays []icu.Stay
	var drops []describe.Profile
	for _, shard := range shards {
		tally := describe.NewTally(shard, icu.Builtin[:8])
		all.Add(tally)
		if stays = append(stays, shard.Stays...); len(shard.Stays) >= 90 {
			drops = append(drops, tally.Profile(shard.Stays))
		}
	}
	reference := all.Profile(stays)
	for _, figure := range describe.DriftFigures {
		var drifts []float64
		for _, drop := range drops {
			drift, _ := describe.Drift(describe.Shift(reference, drop), figure, "")
			drifts = append(drifts, float64(drift))
		}
		t.Logf("%s in %d drops: median %.2f, worst %.2f", figure, len(drops), eval.Quantile(drifts, 0.5), slices.Max(drifts))
		if !(slices.Max(drifts) < describe.NotableDrift) {
			t.Errorf("an ordinary drop has a notable %s", figure)
		}
	}
}
