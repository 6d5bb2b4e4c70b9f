package e2e

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/forewarn/forewarn/internal/blob/blobtest"
)

func TestNewOutputReplacesOnlyWhatForewarnWrote(t *testing.T) {
	t.Parallel()
	d := oneWard(t, stays(north, 0, 60), settings{"systems": "[news2, sirs]"})
	d.write("out/minutes.txt", "before")
	d.run()
	d.write("out/figures/ours.svg", "after")
	d.edit("out/summary.csv", func(text string) string { return text + "checked by Anna\n" })
	d.edit("study.yaml", func(text string) string { return strings.Replace(text, ", sirs", "", 1) })

	second := d.start(runArguments()...).expect(done)
	out := d.output("out")
	equal(t, "the file from before", out.file("minutes.txt"), "before")
	equal(t, "the file from after", out.file("figures/ours.svg"), "after")
	equal(t, "the earlier model's presence", d.exists("out/models/sirs.json"), false)
	names := d.list("out")
	edited := slices.IndexFunc(names, func(name string) bool { return strings.Contains(out.files[name], "checked by Anna") })
	if edited < 0 || names[edited] == "summary.csv" {
		t.Fatalf("the edited summary was not set aside among %v", names)
	}
	d.mentions(second.stderr.String(), names[edited])
}

func TestSomeoneElsesReportIsNotReplaced(t *testing.T) {
	t.Parallel()
	d := oneWard(t, stays(north, 0, 20))
	d.write("out/report.html", "the annual report")
	d.mentions(d.refuse(runArguments()...), "report.html", "--out")
	equal(t, "the report", d.read("out/report.html"), "the annual report")
	equal(t, "the number of files", len(d.list("out")), 1)
}

func TestSecondRunOnOneStateFolderWaits(t *testing.T) {
	t.Parallel()
	d, hold := heldHospitals(t)
	first := d.start(runArguments()...)
	first.awaitHold(hold)
	second := d.start("run", "study.yaml", "--out", "second")
	second.awaitNote("another forewarn")
	d.awaitStatus("running")
	hold.release()
	first.expect(done)
	second.expect(done)
	d.output("out").equals(unbroken(t))
	d.output("second").equals(unbroken(t))
}

func TestRunInsideTheDataFolder(t *testing.T) {
	t.Parallel()
	cohort := stays(north, 0, 60)
	for name, export := range map[string]func(*desk){
		"files": func(d *desk) { d.deliver(".", cohort) },
		"table": func(d *desk) { d.write("table.csv", hourlyTable(cohort)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t)
			export(d)
			d.study(rulesOnly, sitesOf("{name: ward, data: .}"))
			first := d.run()
			d.succeed("score", "news2", ".", "--format", "challenge", "--out", "predicted")
			again := d.run()
			again.equals(first)
			equal(t, "the shards parsed again", again.stages()["parse"].Computed, 0)
		})
	}
}

func TestScoresDoNotReplaceTheData(t *testing.T) {
	t.Parallel()
	d := oneWard(t, stays(north, 0, 20))
	before := d.files("ward")
	d.mentions(d.refuse("score", "news2", "ward", "--format", "challenge", "--out", "ward"), "--out")
	equal(t, "the data being as it was", maps.Equal(d.files("ward"), before), true)
}

func TestModelIsNotLostToTheOutputThatUsesIt(t *testing.T) {
	t.Parallel()
	d := oneWard(t, stays(north, 0, 60))
	first := d.run()
	d.succeed("score", "out/models/news2.json", "ward", "--out", "out")
	d.edit("study.yaml", func(text string) string {
		return strings.Replace(text, "news2", "{name: saved, model: out/models/news2.json}", 1)
	})
	d.mentions(d.refuse(runArguments()...), "--out")
	d.output("out").equalsIn(first, slices.Sorted(maps.Keys(first.files))...)
}

func TestOutputGoesToABucket(t *testing.T) {
	t.Parallel()
	server := blobtest.Fake(t)
	d, bucket := oneWard(t, stays(north, 0, 60)).with(server.Env()...), server.Bucket(t)
	local := d.run()
	said := d.succeed("run", "study.yaml", "--out", bucket+"/reports")
	folder := server.URL + "/" + strings.TrimPrefix(bucket, "s3://") + "/reports/"
	latest := strings.TrimSpace(d.fetch(folder + "latest"))
	d.mentions(said, bucket+"/reports/"+latest+"/report.html")
	equal(t, "the report being the same", d.fetch(folder+latest+"/report.html") == local.file("report.html"), true)
}
