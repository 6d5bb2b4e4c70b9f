package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// ownWorker is a site whose folder only its own worker reads.
func (d *desk) ownWorker(name string, more ...string) string {
	return fmt.Sprintf("{name: %s, data: %q, task_queue: %s}", name, d.path(name), strings.Join(append([]string{name}, more...), ", "))
}

func sitesOf(sites ...string) settings {
	return settings{"sites": "[" + strings.Join(sites, ", ") + "]"}
}

func (d *desk) startSiteWorker(name string, flags ...string) *process {
	d.Helper()
	return d.startWorker(append([]string{"--task-queue", name, "--store", name + "-store", "--allow", d.path(name)}, flags...)...)
}

func TestSitesReleaseOnlyFinalFigures(t *testing.T) {
	t.Parallel()
	d, file := twoHospitals(t), "south/"+calmStay(stays(south, 0, siteStays))
	d.plantTellTale("north/" + calmStay(stays(north, 0, siteStays)))
	d.plantTellTale(file)
	oneMachine := d.run("--state", "alone")

	d.study(sitesOf(d.ownWorker("north"), d.ownWorker("south")))
	coordinator := d.startWorker()
	d.startSiteWorker("north", "--min-cohort", "30")
	d.startSiteWorker("south")
	run := d.start(runArguments("--predictions")...).expect(done)
	d.mentions(run.stderr.String(), "no predictions")
	d.output("out").equals(oneMachine)

	d.setCell(file, 4, "HR", "271.828 bpm")
	message := d.refuse(runArguments()...)
	d.mentions(message, "south", "problems/")
	d.mentions(d.read("south-store/problems/"+d.list("south-store/problems")[0]), file, "line 4", "271.828 bpm")

	events := opened(t, d.histories(2))
	equal(t, "the figures having passed through Temporal", anyHas(events, `"auroc_same_hour"`), true)
	holdsNoPatientData(t, "Temporal's history", events)
	holdsNoPatientData(t, "Temporal's database", d.files(serverFolder))
	holdsNoPatientData(t, "the coordinator's store", d.files(defaultStore))
	holdsNoPatientData(t, "the output", d.files("out"))
	holdsNoPatientData(t, "the coordinator's terminal", map[string]string{"error": message, "log": coordinator.String(), "status": d.succeed("status")})
	for _, name := range d.list(defaultStore) {
		if strings.HasSuffix(name, ".parquet") || strings.HasSuffix(name, ".s2") {
			t.Errorf("the coordinator's store has the table %s", name)
		}
	}
}

func TestSiteWorkerKeepsItsOperatorsRules(t *testing.T) {
	t.Parallel()
	d := twoHospitals(t)
	d.deliver("south/few", stays(south, siteStays, 30))
	d.deliver("south-private", stays(south, 0, 60))
	must(t, os.Symlink(d.path("south-private"), d.path("linked")))
	d.startWorker()
	d.startSiteWorker("south")
	d.startWorker("--task-queue", "unguarded", "--store", "unguarded-store")

	at := func(data, queue string) string {
		return fmt.Sprintf("{name: south, data: %q, task_queue: %s}", d.dir+"/"+data, queue)
	}
	for site, want := range map[string]string{
		at("south-private", "south"):          "outside the locations",
		at("south/../south-private", "south"): "outside the locations",
		at("linked", "south"):                 "outside the locations",
		at("south/few", "south"):              "fewer than the 50 patients",
		at("south", "south, limit: 100"):      "limit",
		at("south", "unguarded"):              "--allow",
	} {
		d.remove("south-store/problems")
		d.study(rulesOnly, sitesOf(site))
		told := d.refuseRun()
		for _, detail := range d.files("south-store/problems") {
			told += "\n" + detail
		}
		d.mentions(told, want)
	}
}

func TestOfflineSiteIsAwaited(t *testing.T) {
	t.Parallel()
	d := twoHospitals(t)
	d.study(sitesOf("{name: north, data: north}", d.ownWorker("south")))
	d.startWorker()
	run := d.start(runArguments()...)
	d.awaitStatus("waiting for site south, which is offline")
	d.startSiteWorker("south")
	run.expect(done)
	d.output("out").equals(unbroken(t))
}

func TestOfflineSiteIsLeftOutOnRequest(t *testing.T) {
	t.Parallel()
	d := twoHospitals(t)
	d.study(rulesOnly, sitesOf("{name: north, data: north}", d.ownWorker("south", "skip_after: 1s")))
	d.startWorker()
	d.mentions(d.succeed(runArguments()...), "incomplete", "south")
	out := d.output("out")
	equal(t, "the absent sites", fmt.Sprint(out.results().Absent), "[south]")
	equal(t, "the number of sites", len(out.results().Sites), 1)
	d.mentions(out.file("report.html"), "incomplete")

	d.edit("study.yaml", func(text string) string { return text + "gates: [{figure: auroc, site: south, at_least: 0}]\n" })
	d.start(runArguments()...).expect(gateFailed)
}

func TestStudyAcrossSitesThatCannotWorkIsRefused(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	sites := sitesOf(d.ownWorker("north"), d.ownWorker("south"))
	d.study(sites, settings{"train": "[north, south]"})
	d.mentions(d.refuseRun(), "line 4", "out of their hospital")
	d.study(sites)
	d.mentions(d.refuseRun(), "--temporal")
}

func TestLeakageAcrossWorkersIsRefused(t *testing.T) {
	t.Parallel()
	d, cohort := newDesk(t), stays(north, 0, 150)
	d.deliver("north", cohort)
	d.deliver("south", cohort)
	d.study(settings{"systems": "[trend-logistic]", "resamples": "0"}, sitesOf("{name: north, data: north}", d.ownWorker("south")))
	d.startWorker()
	d.startSiteWorker("south")
	d.mentions(d.refuseRun(), "leakage")
}

func TestScheduleWatchesASiteThroughItsOwnWorker(t *testing.T) {
	t.Parallel()
	d := oneWard(t, stays(north, 0, 100))
	d.study(rulesOnly, sitesOf(d.ownWorker("ward")), settings{"monitor": "{settle: 0s}"})
	d.startWorker()
	d.startSiteWorker("ward")
	d.succeed(createPaused...)
	d.tick()
	drop := stays(north, 100, 60)
	d.deliver("ward", drop)
	newStays, _ := included(drop)
	equal(t, "the drop's stays", d.tick().results().Sites[0].Drop.Stays, newStays)

	file := "ward/" + calmStay(stays(north, 0, 100))
	whole := d.read(file)
	d.setCell(file, 2, "HR", "123.5")
	d.mentions(d.succeed(trigger...), "Skipped", "holds the run back")
	d.remove(file)
	d.mentions(d.succeed(trigger...), "Skipped", "holds the run back")
	d.write(file, whole)

	d.deliver("ward", stays(north, 160, 30))
	d.mentions(d.succeed(trigger...), "Skipped", "holds the run back")
	d.deliver("ward", stays(north, 190, 30))
	newStays, _ = included(stays(north, 160, 60))
	equal(t, "the stays of two small drops", d.tick().results().Sites[0].Drop.Stays, newStays)
	holdsNoPatientData(t, "the coordinator's store", d.files(defaultStore))
	holdsNoPatientData(t, "Temporal's history", opened(t, d.histories(6)))
}
