package e2e

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/forewarn/forewarn/internal/icu"
)

var defaultSystems = []string{
	"news2", "sirs", "qsofa", "mews", "trend-logistic", "rolling-logistic", "rolling-trees", "history-trees", "always-on", "random", "timetable",
}

func TestDemoSaysThatItIsSynthetic(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	demo := d.start("demo", "--stays", "400").expect(done)
	d.mentions(demo.stdout.String(), "Synthetic data", "news2", "forewarn-demo/report.html")
	d.mentions(demo.stderr.String(), stageNames...)
	out := d.output("forewarn-demo")
	d.mentions(strings.ToLower(out.file("report.html")), "synthetic")
	if trees, chance := out.summary("south", "history-trees").number("auroc"), out.summary("south", "random").number("auroc"); !(trees > chance+0.1) {
		t.Errorf("history-trees has AUROC %v and random %v: the known onsets were not learned", trees, chance)
	}
}

func TestRunOnPathsTrainsOnTheFirst(t *testing.T) {
	t.Parallel()
	d := twoHospitals(t)
	d.pack("north")
	d.mentions(d.succeed("run", "north.tar.gz", "south"), "forewarn-out/report.html")
	out := d.output("forewarn-out")
	for _, system := range defaultSystems {
		equal(t, system+" at north", out.summary("north", system)["judged"], "held-out")
		equal(t, system+" at south", out.summary("south", system)["judged"], "external")
	}
}

func TestRunOfAStudyWritesTheDocumentedFiles(t *testing.T) {
	t.Parallel()
	out := unbroken(t)
	for _, name := range []string{
		"results.json", "figures/tradeoff_north.svg", "figures/detection_south.svg",
		"models/news2.json", "models/trend-logistic.json", "models/history-trees.json", "models/history-trees.xgboost.json",
	} {
		out.file(name)
	}
	for name, header := range map[string]string{
		"operating_points.csv": "site,system,point,threshold," + strings.Join(pointColumns, ","),
		"summary.csv":          "site,system,stays,septic,hours,auroc,auroc_same_hour,auprc,best_utility,burden_at_60,burden_at_80,burden_at_90",
	} {
		if !strings.HasPrefix(out.file(name), header) {
			t.Errorf("%s starts with %.200s", name, out.file(name))
		}
	}
	for _, name := range stageNames {
		if stage := out.stages()[name]; stage.Computed == 0 || stage.Seconds <= 0 {
			t.Errorf("a cold run's %s stage is %+v", name, stage)
		}
	}

	all, septic := included(stays(south, 0, siteStays))
	summary := out.summary("south", "timetable")
	equal(t, "south's stays", summary.number("stays"), float64(all))
	equal(t, "south's septic stays", summary.number("septic"), float64(septic))
	equal(t, "a timetable's same-hour AUROC", summary.number("auroc_same_hour"), 0.5)
	near(t, "north's held-out stays", out.summary("north", "news2").number("stays"), siteStays/5, 25)
	for name, point := range out.points("south", "history-trees") {
		equal(t, "south's threshold "+name, point["threshold"], out.points("north", "history-trees")[name]["threshold"])
	}
}

func TestAlwaysOnAlertsOnceAShift(t *testing.T) {
	t.Parallel()
	var alerts, calmStays, hours float64
	for _, stay := range stays(south, 0, siteStays).Stays {
		if !stay.Septic {
			alerts, calmStays, hours = alerts+float64((stay.Rows+11)/12), calmStays+1, hours+float64(stay.Rows)
		}
	}
	point := unbroken(t).points("south", "always-on")["1"]
	near(t, "false alerts a day", point.number("false_alerts_per_day"), 24*alerts/hours, 1e-8)
	near(t, "false episodes a day", point.number("false_episodes_per_day"), 24*calmStays/hours, 1e-8)
	equal(t, "timely detection", point.number("timely_detection"), 1)
}

func TestPathsAreRelativeToTheStudyFile(t *testing.T) {
	t.Parallel()
	d := oneWard(t, stays(north, 0, 40))
	d.write("a folder #1/notes.txt", "")
	d.dir = d.path("a folder #1")
	d.succeed("run", "../study.yaml")
	d.output("forewarn-out").summary("ward", "news2")

	state, err := os.Stat(d.path(".forewarn"))
	must(t, err)
	equal(t, "the state folder's mode", state.Mode().Perm(), 0o700)
	d.mentions(d.read(".forewarn/.gitignore"), "*\n")
}

func TestNamesAreLabelsNotPaths(t *testing.T) {
	t.Parallel()
	d := oneWard(t, stays(north, 0, 150), settings{
		"sites":   `[{name: "../../<i>ward</i>", data: ward}]`,
		"systems": `[{use: sirs, name: "=../sirs"}]`,
	})
	before := d.list(".")
	out := d.run()
	after := slices.DeleteFunc(d.list("."), func(name string) bool {
		return strings.HasPrefix(name, "out/") || strings.HasPrefix(name, ".forewarn/")
	})
	equal(t, "the number of files outside the output", len(after), len(before))
	for _, name := range slices.Sorted(maps.Keys(out.files)) {
		isPage := strings.HasSuffix(name, ".html") || strings.HasSuffix(name, ".svg")
		if isPage && strings.Contains(out.files[name], "<i>ward") || strings.HasSuffix(name, ".csv") && strings.Contains(out.files[name], ",=../") {
			t.Errorf("a name became markup or a formula in %s", name)
		}
	}
}

func TestSiteWithoutSepsisGetsItsBurden(t *testing.T) {
	t.Parallel()
	d := twoHospitals(t)
	d.remove("south")
	d.deliver("south", stays(south, 0, 100).Filter(func(stay *icu.Stay) bool { return !stay.Septic }))
	d.mentions(d.succeed(runArguments()...), "cannot")
	out := d.output("out")
	equal(t, "the AUROC", out.summary("south", "news2")["auroc"], "")
	point := out.points("south", "news2")["3"]
	equal(t, "the detection", point["detection"], "")
	if !(point.number("false_alerts_per_day") > 0) {
		t.Errorf("no burden at %v", point)
	}
}

func TestGateDecidesTheExitStatus(t *testing.T) {
	t.Parallel()
	d := oneWard(t, stays(north, 0, 200), settings{"gates": "[{figure: auroc, system: news2, at_least: 0.5}]"})
	equal(t, "the gate", d.run().results().Gates[0], gate{"auroc", "ward", true})
	d.edit("study.yaml", func(text string) string { return strings.Replace(text, "0.5", "0.999", 1) })
	d.mentions(d.start(runArguments()...).expect(gateFailed).stdout.String(), "auroc", "0.999")
	equal(t, "the gate", d.output("out").results().Gates[0], gate{"auroc", "ward", false})
}

func TestVersionAndCompletion(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	var record struct{ Build string }
	unbroken(t).decode("run.json", &record)
	d.mentions(d.succeed("version"), "build "+record.Build+",")
	d.mentions(d.succeed("completion", "bash"), "forewarn")
}
