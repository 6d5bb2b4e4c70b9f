package e2e

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/forewarn/forewarn/internal/icu"
)

// A scoredHour is a row of a file of predictions.
type scoredHour struct {
	Stay  string  `parquet:"stay"`
	Hour  int32   `parquet:"hour"`
	Score float64 `parquet:"score,optional"`
	Alert bool    `parquet:"alert,optional"`
}

func (d *desk) scoredHours(file string) []scoredHour {
	d.Helper()
	hours, err := parquet.ReadFile[scoredHour](d.path(file))
	must(d, err)
	return hours
}

// score runs the command of that name.
func (d *desk) score(model, data string, flags ...string) []scoredHour {
	d.Helper()
	d.succeed(append([]string{"score", model, data, "--out", "scores"}, flags...)...)
	return d.scoredHours("scores/scores.parquet")
}

// withModels is twoHospitals with the models of their study, but not the store that it ran in.
func withModels(t *testing.T, changes ...settings) *desk {
	d := twoHospitals(t, changes...)
	for name, text := range unbroken(t).files {
		if strings.HasPrefix(name, "models/") {
			d.write(name, text)
		}
	}
	return d
}

func TestScoreGivesTheRunsOwnScores(t *testing.T) {
	t.Parallel()
	d := twoHospitals(t)
	out := d.run("--predictions")
	for _, name := range d.list("south") {
		d.write("unlabelled/"+name, regexp.MustCompile(`\|\w+\n`).ReplaceAllString(d.read("south/"+name), "\n"))
	}
	for _, system := range []string{"news2", "trend-logistic", "history-trees", "timetable", "random"} {
		applied := map[scoredHour]bool{}
		for _, hour := range d.score("out/models/"+system+".json", "unlabelled") {
			applied[hour] = true
		}
		equal(t, "the hours that score gave "+system, len(applied), stays(south, 0, siteStays).Rows())
		judged := d.scoredHours("out/predictions/south/" + system + ".parquet")
		equal(t, "the hours that the run gave "+system, float64(len(judged)), out.summary("south", system).number("hours"))
		if at := slices.IndexFunc(judged, func(hour scoredHour) bool { return !applied[hour] }); at >= 0 {
			t.Errorf("score does not give %s's %+v", system, judged[at])
		}
	}
}

func TestSavedModelKeepsItsAlertPolicy(t *testing.T) {
	t.Parallel()
	d := oneWard(t, stays(north, 0, 100), settings{"window": "6", "min_onset": "0"})
	d.run("--predictions")
	same := slices.Equal(d.score("out/models/news2.json", "ward"), d.scoredHours("out/predictions/ward/news2.parquet"))
	equal(t, "the alerts being the run's", same, true)
}

func TestSavedModelBringsItsOwnVariable(t *testing.T) {
	t.Parallel()
	d, cohort := newDesk(t), stays(north, 0, 200)
	cohort.Columns["Hunch"] = make([]float64, cohort.Rows())
	for _, stay := range cohort.Stays {
		for hour := range stay.Rows {
			if stay.Label(hour) {
				cohort.Columns["Hunch"][stay.Start+hour] = 1
			}
		}
	}
	d.write("table.csv", hourlyTable(cohort))
	d.study(sitesOf("{name: north, data: table.csv}"), settings{
		"variables": "{Hunch: {min: 0, max: 1}}", "systems": "[{use: rolling-trees, trees: 3, early_stop: 0, add_variables: [Hunch]}]",
		"validation": "in-sample", "min_onset": "0", "resamples": "0",
	})
	near(t, "the AUROC of a model that is told the label", d.run("--predictions").summary("north", "rolling-trees").number("auroc"), 1, 1e-6)
	same := slices.Equal(d.score("out/models/rolling-trees.json", "table.csv"), d.scoredHours("out/predictions/north/rolling-trees.parquet"))
	equal(t, "the scores being the run's", same, true)
}

func TestScoresReadNeitherLaterRowsNorTheClock(t *testing.T) {
	t.Parallel()
	const kept = 7
	d, cohort := withModels(t), stays(south, 0, 40)
	d.deliver("whole", cohort)
	for i := range cohort.Stays {
		cohort.Stays[i].Rows, cohort.Stays[i].Septic = kept, false
	}
	for i := range cohort.Columns["ICULOS"] {
		cohort.Columns["ICULOS"][i] += 70
		cohort.Columns["HospAdmTime"][i] -= 100
	}
	d.deliver("begun", cohort)
	for _, model := range []string{"news2", "models/trend-logistic.json", "models/history-trees.json"} {
		whole := slices.DeleteFunc(d.score(model, "whole"), func(hour scoredHour) bool { return hour.Hour >= kept })
		equal(t, "the first hours of "+model+" being the same", slices.Equal(d.score(model, "begun"), whole), true)
	}
}

func TestExportedTreesScoreAlike(t *testing.T) {
	t.Parallel()
	d := withModels(t)
	own, exported := d.score("models/history-trees.json", "south"), d.score("models/history-trees.xgboost.json", "south")
	equal(t, "the number of hours", len(exported), len(own))
	worst := 0.0
	for i := range min(len(own), len(exported)) {
		worst = max(worst, math.Abs(own[i].Score-exported[i].Score))
	}
	near(t, "the largest difference", worst, 0, 1e-5)
}

var savedTrees = settings{"train": "", "systems": "[{name: saved, model: models/history-trees.json}]"}

func TestSavedModelKeepsItsFiguresAndThreshold(t *testing.T) {
	t.Parallel()
	out := withModels(t, savedTrees).run()
	saved, original := out.summary("south", "saved"), unbroken(t).summary("south", "history-trees")
	for _, column := range []string{"auroc", "auroc_lo", "burden_at_80", "frozen_threshold", "frozen_false_alerts_per_day", "in_sample"} {
		equal(t, column, saved[column], original[column])
	}
	equal(t, "in_sample at the training site, with no store to ask", out.summary("north", "saved")["in_sample"], "true")
}

func TestSavedModelKnowsItsTrainingStaysUnderOtherNames(t *testing.T) {
	t.Parallel()
	d := twoHospitals(t, settings{"systems": "[trend-logistic]", "resamples": "0"})
	d.succeed("run", "study.yaml", "--out", "first")
	d.deliver("mixed", withRandomIDs(stays(north, siteStays-20, 100)))
	d.deliver("later", stays(north, siteStays, 100))
	d.study(rulesOnly, settings{"sites": "[{data: mixed}, {data: later}]", "systems": "[{name: saved, model: first/models/trend-logistic.json}]"})
	d.mentions(d.succeed(runArguments()...), "in-sample")
	equal(t, "in_sample with some training stays", d.output("out").summary("mixed", "saved")["in_sample"], "true")
	equal(t, "in_sample with none", d.output("out").summary("later", "saved")["in_sample"], "false")
}

func TestLackingVariableIsReported(t *testing.T) {
	t.Parallel()
	d, cohort := withModels(t, savedTrees, settings{"sites": "[{data: ward}]"}), stays(south, 0, 60)
	cohort.Columns["Temp"] = icu.Missing(cohort.Rows())
	d.deliver("ward", cohort)
	equal(t, "Temp being noted", slices.Contains(d.run().results().Sites[0].Notes["saved"].Lacking, "Temp"), true)
	d.mentions(d.start("score", "models/history-trees.json", "ward", "--out", "scores").expect(done).stderr.String(), "Temp", "lacks")
}

func TestUnusableModelIsRefused(t *testing.T) {
	t.Parallel()
	d := withModels(t)
	model := d.read("models/history-trees.json")
	d.write("cut.json", model[:len(model)/2])
	d.write("newer.json", strings.Replace(model, `"format":1`, `"format":99`, 1))
	for name, want := range map[string]string{"cut.json": "cut.json", "newer.json": "newer", "history-trees": "trained first", "news": "news2"} {
		d.mentions(d.refuse("score", name, "south", "--out", "scores"), want)
	}
	equal(t, "the number of files written", len(d.list("scores")), 0)
}

func TestExplainShowsOneStay(t *testing.T) {
	t.Parallel()
	d, cohort := withModels(t), stays(south, 0, 2)
	id, other := cohort.Stays[0].ID, cohort.Stays[1].ID
	for _, model := range []string{"news2", "models/history-trees.json"} {
		d.succeed("explain", model, "south", "--stay", id, "--out", "stay.html")
		d.mentions(d.read("stay.html"), id, "<svg", "respiratory rate")
		equal(t, "another stay being on the page", strings.Contains(d.read("stay.html"), other), false)
	}
	d.mentions(d.refuse("explain", "news2", "south", "--stay", "nobody", "--out", "none.html"), "nobody")
	equal(t, "the page's presence", d.exists("none.html"), false)
}

func TestExplainClaimsNoMoreThanTheDataSays(t *testing.T) {
	t.Parallel()
	d := oneWard(t, stays(north, 0, 60), settings{"outcome": "kidney injury"})
	d.run()
	for text, want := range map[string]string{
		"HR\n80\n81\n":                 "does not say who had kidney injury",
		"HR|SepsisLabel\n80|1\n81|1\n": "the onset is not known",
		"HR|SepsisLabel\n80|0\n81|1\n": "onset of kidney injury at hour 7",
	} {
		d.write("one/a.psv", text)
		d.succeed("explain", "out/models/news2.json", "one", "--stay", "a", "--out", "stay.html")
		d.mentions(d.read("stay.html"), want)
	}
}

func TestAThresholdSetWithHindsightIsOnlySavedElsewhere(t *testing.T) {
	t.Parallel()
	d := twoHospitals(t, settings{"systems": "[trend-logistic]", "validation": "in-sample", "resamples": "0"})
	d.succeed("run", "study.yaml", "--out", "first")
	d.study(rulesOnly, settings{"sites": "[{name: north, data: south}]", "systems": "[{name: saved, model: first/models/trend-logistic.json}]"})
	equal(t, "the basis", d.run().summary("north", "saved")["frozen_basis"], "saved")
}

// challengeScore runs the command of that name.
func (d *desk) challengeScore(labels, predictions string) row {
	d.Helper()
	return parseCSV(d, strings.ReplaceAll(d.succeed("challenge-score", labels, predictions), "|", ","))[0]
}

func TestChallengeScoreAgreesWithARun(t *testing.T) {
	t.Parallel()
	d := oneWard(t, stays(north, 0, 200), settings{"min_onset": "0"})
	out := d.run()
	d.succeed("score", "news2", "ward", "--format", "challenge", "--out", "predicted")
	official := d.challengeScore("ward", "predicted")
	near(t, "the AUROC", official.number("AUROC"), out.summary("ward", "news2").number("auroc"), 1e-8)
	near(t, "the AUPRC", official.number("AUPRC"), out.summary("ward", "news2").number("auprc"), 1e-8)
	near(t, "the utility", official.number("Utility"), out.points("ward", "news2")["5"].number("utility"), 1e-8)

	d.succeed("challenge-score", "ward", "predicted", "score.psv")
	d.mentions(d.read("score.psv"), "AUROC|AUPRC|Accuracy|F-measure|Utility\n"+official["AUROC"])
	unpaired := d.list("ward")[7]
	d.remove("predicted/" + unpaired)
	d.mentions(d.refuse("challenge-score", "ward", "predicted"), unpaired)
}
