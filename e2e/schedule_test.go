package e2e

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/forewarn/forewarn/internal/icu"
)

var (
	createPaused = []string{"schedule", "create", "study.yaml", "--every", "24h", "--paused", "--out", "watch"}
	trigger      = []string{"schedule", "trigger", "study"}
)

// scheduled is a ward whose study has a schedule that runs only when triggered.
func scheduled(t testing.TB, cohort *icu.Cohort, changes ...settings) *desk {
	d := oneWard(t, cohort, changes...)
	d.succeed(createPaused...)
	return d
}

// tick triggers the schedule and returns its latest output.
func (d *desk) tick() output {
	d.Helper()
	d.mentions(d.succeed(trigger...), "Report:")
	return d.output("watch/latest")
}

// keptRuns lists the schedule's complete runs, from the oldest.
func (d *desk) keptRuns() (runs []string) {
	for _, name := range d.list("watch/runs") {
		if run, isReport := strings.CutSuffix(name, "/report.html"); isReport && !strings.Contains(run, "/") {
			runs = append(runs, "runs/"+run)
		}
	}
	return runs
}

// dropAtOnce moves a complete folder of new stays into the ward.
func (d *desk) dropAtOnce(name string, cohort *icu.Cohort) {
	d.deliver(name, cohort)
	must(d, os.Rename(d.path(name), d.path("ward/"+name)))
}

func withBrokenThermometer(cohort *icu.Cohort) *icu.Cohort {
	for i := range cohort.Columns["Temp"] {
		cohort.Columns["Temp"][i] += 3
	}
	return cohort
}

// listen is a webhook that keeps all that it is sent.
func listen(t *testing.T) (address string, posted *transcript) {
	posted = &transcript{}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) { _, _ = io.Copy(posted, request.Body) }))
	t.Cleanup(server.Close)
	return server.URL, posted
}

func TestScheduleCatchesABrokenThermometer(t *testing.T) {
	t.Parallel()
	webhook, posted := listen(t)
	d := oneWard(t, stays(north, 0, 400), settings{
		"systems": "[{name: fever, thresholds: [1], rule: {items: [{variable: Temp, bands: [{at_least: 38.5, points: 1}]}]}}]",
		"gates":   "[{figure: false_alerts_per_day, system: fever, at_most: 1.0}, {figure: value_drift, variable: Temp, at_most: 1}]",
		"monitor": "{settle: 0s, webhook: " + webhook + "}", "resamples": "40",
	})
	d.startWorker()
	d.succeed("schedule", "create", "study.yaml", "--every", "2s", "--out", "watch")
	awaitRun := func(count int) output {
		d.await(fmt.Sprint("run ", count), func() bool {
			latest, _ := os.Readlink(d.path("watch/latest")) // missing until the first run ends
			return slices.Index(d.keptRuns(), latest) == count-1
		})
		return d.output("watch/latest")
	}
	awaitRun(1)
	d.awaitStatus("skipped: nothing is new")
	equal(t, "the runs kept after an unchanged tick", len(d.keptRuns()), 1)

	healthy := stays(north, 400, 60)
	d.dropAtOnce("healthy", healthy)
	second := awaitRun(2)
	newStays, _ := included(healthy)
	equal(t, "the drop's stays", second.results().Sites[0].Drop.Stays, newStays)
	equal(t, "the shards parsed", second.stages()["parse"].Computed, 1)
	equal(t, "the gates", fmt.Sprint(second.results().Gates), "[{false_alerts_per_day ward true} {value_drift ward true}]")
	equal(t, "what the webhook got", posted.String(), "")

	d.dropAtOnce("broken", withBrokenThermometer(stays(north, 460, 40)))
	third := awaitRun(3)
	equal(t, "the gates", fmt.Sprint(third.results().Gates), "[{false_alerts_per_day ward false} {value_drift ward false}]")
	if cumulative := third.summary("ward", "fever").number("frozen_false_alerts_per_day"); !(cumulative < 1) {
		t.Errorf("the cumulative burden is %v, so the drop is not one that it would hide", cumulative)
	}
	d.mentions(third.file("report.html"), "failed")
	d.succeed("schedule", "pause", "study")
	d.start(trigger...).expect(gateFailed)
	d.mentions(posted.String(), "2 of 2 gates failed", "value_drift")
	equal(t, "the number of notices", strings.Count(posted.String(), "gates failed"), 1)
	d.mentions(d.read("watch/history.html"), d.keptRuns()...)
	holdsNoPatientData(t, "the schedule's folder", d.files("watch"))
}

func TestDriftGateCatchesOtherWaysForAFeedToBreak(t *testing.T) {
	t.Parallel()
	d := scheduled(t, stays(north, 0, 400), settings{"monitor": "{settle: 0s}", "gates": "[{figure: value_drift, at_most: 0.5}]"})
	d.tick()
	first := 400
	for name, spoil := range map[string]func(measured, earliest float64) float64{
		"silent":        func(float64, float64) float64 { return math.NaN() },
		"in Fahrenheit": func(measured, _ float64) float64 { return math.Round(measured*1.8 + 32) },
		"stuck":         func(_, earliest float64) float64 { return earliest },
	} {
		drop := stays(north, first, 40)
		for _, stay := range drop.Stays {
			temperatures, earliest := icu.Of(&stay, drop.Columns["Temp"]), 0.0
			for hour, measured := range temperatures {
				if !math.IsNaN(measured) {
					earliest = cmp.Or(earliest, measured)
					temperatures[hour] = spoil(measured, earliest)
				}
			}
		}
		t.Log("a thermometer that is", name)
		d.deliver("ward", drop)
		d.start(trigger...).expect(gateFailed)
		first += 40
	}
}

func TestDriftIsMeasuredFromTheFirstDropAsCorrected(t *testing.T) {
	t.Parallel()
	d := scheduled(t, withBrokenThermometer(stays(north, 0, 100)), settings{"monitor": "{settle: 0s}", "gates": "[{figure: value_drift, variable: Temp, at_most: 0.5}]"})
	d.tick()
	d.deliver("ward", stays(north, 0, 100))
	d.start(trigger...).expect(gateFailed) // this might as well be a damaged export
	d.deliver("ward", stays(north, 100, 60))
	d.tick()

	d.write("ward/"+idMark+"short.psv", strings.Join(strings.SplitAfter(d.read("ward/"+calmStay(stays(north, 0, 100))), "\n")[:4], ""))
	d.start(trigger...).expect(gateFailed)
	d.remove("ward/" + idMark + "short.psv")
	d.tick()
}

var learning = settings{"train": "[ward]", "systems": "[trend-logistic]", "monitor": "{settle: 0s}"}

func TestScheduleKeepsItsModelFrozen(t *testing.T) {
	t.Parallel()
	d := scheduled(t, stays(north, 0, siteStays), learning)
	first := d.tick()
	drop := stays(north, siteStays, 100)
	d.deliver("ward", drop)
	second := d.tick()
	second.equalsIn(first, "models/trend-logistic.json", "models/timetable.json")
	equal(t, "the shards scored", second.stages()["score"].Computed, 1)
	equal(t, "the models trained", second.stages()["train"].Computed, 0)
	equal(t, "the threshold", second.summary("ward", "trend-logistic")["frozen_threshold"], first.summary("ward", "trend-logistic")["frozen_threshold"])
	newStays, _ := included(drop)
	equal(t, "the drop's stays", second.results().Sites[0].Drop.Stays, newStays)
	d.output("watch/" + d.keptRuns()[0]).equals(first)
}

func TestRetrainingScheduleEqualsAColdRun(t *testing.T) {
	t.Parallel()
	d := scheduled(t, stays(north, 0, siteStays), learning, settings{"monitor": "{settle: 0s, retrain: true}"})
	first := d.tick()
	d.deliver("ward", stays(north, siteStays, 100))
	second := d.tick()
	if second.file("models/trend-logistic.json") == first.file("models/trend-logistic.json") {
		t.Error("the model was not trained again")
	}
	second.equalsIn(d.run("--state", "cold"), "summary.csv", "operating_points.csv", "models/trend-logistic.json")
}

func TestScheduleWaitsForTheMarker(t *testing.T) {
	t.Parallel()
	d := scheduled(t, stays(north, 0, 60), settings{"monitor": "{marker: READY}"})
	d.mentions(d.succeed(trigger...), "Skipped", "READY is not there")
	d.write("ward/READY", "")
	d.tick()

	d.write("ward/"+idMark+"half.psv", "HR|O2Sat|Te")
	d.mentions(d.succeed(trigger...), "Skipped", "newer than the marker")

	d.remove("ward/" + idMark + "half.psv")
	d.deliver("ward", stays(north, 60, 30))
	d.write("ward/READY", "again")
	all, _ := included(stays(north, 0, 90))
	equal(t, "the stays", d.tick().summary("ward", "news2").number("stays"), float64(all))

	d.write("ward/READY", "with nothing new")
	d.mentions(d.succeed(trigger...), "Skipped", "nothing is new")
	d.remove("ward/" + calmStay(stays(north, 0, 60)))
	d.mentions(d.succeed(trigger...), "Skipped", "gone since the marker")
	equal(t, "the runs kept", len(d.keptRuns()), 2)
	d.write("ward/READY", "with nothing new")
	equal(t, "the stays", d.tick().summary("ward", "news2").number("stays"), float64(all-1))
}

func TestScheduleLetsFilesSettle(t *testing.T) {
	t.Parallel()
	cohort := stays(north, 0, 60)
	d, file := scheduled(t, cohort, settings{"monitor": "{settle: 1h}"}), "ward/"+calmStay(cohort)
	whole := d.read(file)
	d.write(file, whole[:400])
	d.backdate("ward", 2*time.Hour) // as a copy that keeps times does
	d.startWorker()
	d.succeed(append(trigger, "--detach")...)
	var waiting string
	d.await("the run to sleep", func() bool {
		waiting = fmt.Sprint(d.histories(1))
		return strings.Contains(waiting, "TIMER_STARTED")
	})
	equal(t, "the half-written file having been read", strings.Contains(waiting, `"Parse"`), false)
	d.succeed("cancel", firstRun(d.awaitStatus("running")))

	d.write(file, whole)
	d.succeed("schedule", "delete", "study")
	d.edit("study.yaml", func(text string) string { return strings.Replace(text, "1h", "1s", 1) })
	d.succeed(createPaused...)
	d.tick()
}

func TestDropTooSmallToJudgeDoesNotPass(t *testing.T) {
	t.Parallel()
	d := scheduled(t, stays(north, 0, 200), settings{"monitor": "{settle: 0s}", "gates": "[{figure: timely_detection, at_least: 0.1}]"})
	d.tick()
	d.deliver("ward", stays(north, 200, 3))
	d.start(trigger...).expect(gateFailed)
}

func TestScheduleRecoversFromABadDrop(t *testing.T) {
	t.Parallel()
	webhook, posted := listen(t)
	d := scheduled(t, stays(north, 0, 60), settings{"monitor": "{settle: 0s, webhook: " + webhook + "}"})
	first, drop := d.tick(), stays(north, 60, 30)
	d.deliver("ward", drop)
	d.setCell("ward/"+calmStay(drop), 2, "HR", "fast")
	d.mentions(d.refuse(trigger...), calmStay(drop), "line 2")
	d.output("watch/latest").equals(first)
	d.mentions(posted.String(), "forewarn: in study")
	holdsNoPatientData(t, "the notice", map[string]string{"body": posted.String()})

	d.deliver("ward", drop)
	newStays, _ := included(drop)
	d.succeed("prune", "--unused-for", "0")
	equal(t, "the drop's stays", d.tick().results().Sites[0].Drop.Stays, newStays)
}

func TestScheduleMadeAgainAppliesItsNewGates(t *testing.T) {
	t.Parallel()
	webhook := httptest.NewServer(http.NotFoundHandler())
	defer webhook.Close()
	d := scheduled(t, stays(north, 0, 150), settings{"monitor": "{settle: 0s, webhook: " + webhook.URL + "/secret}"})
	d.tick()
	d.succeed("schedule", "delete", "study")
	d.edit("study.yaml", func(text string) string { return text + "gates: [{figure: auroc, at_least: 0.999}]\n" })
	d.succeed(createPaused...)
	d.mentions(d.start(trigger...).expect(gateFailed).stderr.String(), "nobody was told", "404")
	equal(t, "the webhook's address being in the output", anyHas(d.files("watch"), "/secret"), false)
}

func TestScheduleMadeAgainPublishesAndKeepsTheEarlierHistory(t *testing.T) {
	t.Parallel()
	d := scheduled(t, stays(north, 0, 60), settings{"monitor": "{settle: 0s}"})
	d.mentions(d.refuse(append(createPaused, "--name", "other")...), `schedule "study" already keeps its runs`)
	first, text := d.tick(), d.read("study.yaml")
	again := func(study string) output {
		d.succeed("schedule", "delete", "study")
		d.write("study.yaml", study)
		d.succeed(createPaused...)
		return d.tick()
	}
	again(text + "window: 6\n")
	runs := d.keptRuns()
	d.mentions(d.read("watch/histories/"+path.Base(runs[0])+"/history.html"), "../../"+runs[0]+"/report.html")
	again(text).equalsIn(first, "summary.csv")
	d.mentions(d.read("watch/history.html"), runs[0], d.keptRuns()[2])
	d.mentions(d.read("watch/histories/"+path.Base(runs[1])+"/history.html"), "../../"+runs[1]+"/report.html")
}

func TestScheduleIsPausedResumedAndDeleted(t *testing.T) {
	t.Parallel()
	d := oneWard(t, stays(north, 0, 20))
	d.startWorker()
	create := []string{"schedule", "create", "study.yaml", "--name", "leap", "--cron", "0 6 29 2 *"}
	d.mentions(d.succeed("schedule", "list"), "No schedules")
	d.succeed(create...)
	d.mentions(d.refuse(create...), "already")
	d.await("the schedule to be listed", func() bool { return strings.Contains(d.succeed("schedule", "list"), "leap") })

	d.succeed("schedule", "pause", "leap")
	d.mentions(d.succeed("schedule", "list"), "paused")
	d.succeed("schedule", "resume", "leap")
	d.mentions(d.succeed("schedule", "list"), "active", "-02-29 06:00:00", "leap-runs")
	d.succeed("schedule", "delete", "leap")
	d.mentions(d.succeed("schedule", "list"), "No schedules")
	d.mentions(d.refuse("schedule", "trigger", "leap"), "no schedule")
	d.mentions(d.refuse("schedule", "create", "study.yaml", "--cron", "at dawn"), "--cron")
}
