package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// publicData is a desk with links to the public data's files.
func publicData(t testing.TB) *desk {
	folder, err := filepath.Abs(needEnv(t, "FOREWARN_DATA"))
	must(t, err)
	d := newDesk(t)
	for _, name := range []string{"training_setA.tar.gz", "training_setB.tar.gz", "yaib_mimic_demo", "mimic_iv_demo_events.parquet", "../expected"} {
		must(t, os.Symlink(filepath.Join(folder, name), d.path(filepath.Base(name))))
	}
	return d
}

var bothArchives = sitesOf("{name: A, data: training_setA.tar.gz}", "{name: B, data: training_setB.tar.gz}")

// meets holds the operating points to a file of expected ones, in the columns that have a tolerance.
func (o output) meets(expected string, tolerances map[string]float64) {
	o.t.Helper()
	points := map[string]row{}
	for _, point := range parseCSV(o.t, o.file("operating_points.csv")) {
		points[point["site"]+" "+point["system"]+" "+point["point"]] = point
	}
	for _, want := range parseCSV(o.t, expected) {
		name := want["site"] + " " + want["system"] + " " + want["point"]
		for column, tolerance := range tolerances {
			near(o.t, column+" of "+name, points[name].number(column), want.number(column), tolerance)
		}
	}
}

func TestRulesOnTheChallengeData(t *testing.T) {
	t.Parallel()
	d := publicData(t)
	d.study(rulesOnly, bothArchives, settings{"systems": "[news2, sirs, qsofa]"})
	tolerances := map[string]float64{}
	for _, column := range pointColumns {
		tolerances[column] = 1e-6
	}
	out := d.run()
	out.meets(d.read("expected/rule_points.csv"), tolerances)
	equal(t, "B's septic stays", out.summary("B", "news2")["septic"], "445")
}

// paperStudy writes the repository's study of the paper. ending is that of the data's archives, if any.
func (d *desk) paperStudy(ending string) {
	example, err := os.ReadFile("../examples/paper.yaml")
	must(d, err)
	d.write("study.yaml", strings.NewReplacer("training_setA,", "training_setA"+ending+",", "training_setB,", "training_setB"+ending+",").Replace(string(example)))
}

func TestThePapersStudy(t *testing.T) {
	t.Parallel()
	d := publicData(t)
	d.paperStudy(".tar.gz")
	out := d.run()
	out.meets(d.read("expected/trend_points.csv"), map[string]float64{"detection": 0.006, "false_episodes_per_day": 0.01})
	equal(t, "A's stays", out.summary("A", "news2")["stays"], "4978")
	equal(t, "B's septic stays", out.summary("B", "news2")["septic"], "182")
}

func TestTheYAIBSample(t *testing.T) {
	t.Parallel()
	d := publicData(t)
	d.mentions(d.succeed("check", "yaib_mimic_demo"), "Format: yaib", "115 stays", "1 onsets")
	d.study(rulesOnly, sitesOf("{name: yaib, data: yaib_mimic_demo}"))
	equal(t, "the septic stays", d.run().summary("yaib", "news2")["septic"], "1")
}

func TestTheMIMICSample(t *testing.T) {
	t.Parallel()
	d := publicData(t)
	const events = "mimic_iv_demo_events.parquet"
	hours, scoredStays, alerts := d.score("news2", events), map[string]bool{}, 0
	for _, hour := range hours {
		if scoredStays[hour.Stay] = true; hour.Alert {
			alerts++
		}
	}
	equal(t, "the stays scored", len(scoredStays), 140)
	if alerts == 0 {
		t.Error("NEWS2 never alerted")
	}
	d.mentions(d.succeed("check", events), fmt.Sprintf("140 stays of 100 patients, %d hours, 0 onsets", len(hours)), "impossible")
	d.mentions(d.refuse("run", events), "onset")
}
