package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/forewarn/forewarn/internal/blob/blobtest"
	"github.com/forewarn/forewarn/internal/icu"
)

// overfitted learns its training stays by heart, so any that it is judged on show in its AUROC.
const overfitted = "{name: deep, use: rolling-trees, trees: 25, rate: 0.3, depth: 9, early_stop: 0}"

func TestValidationKeepsTrainingStaysFromJudging(t *testing.T) {
	t.Parallel()
	d := twoHospitals(t)
	all, _ := included(stays(north, 0, siteStays))
	outputs := map[string]output{}
	for _, validation := range []string{"in-sample", "cv"} {
		d.study(settings{"validation": validation, "systems": "[" + overfitted + "]", "resamples": "0"})
		outputs[validation] = d.run()
		equal(t, "the stays judged by "+validation, outputs[validation].summary("north", "deep").number("stays"), float64(all))
	}
	seen, folded := outputs["in-sample"].summary("north", "deep"), outputs["cv"].summary("north", "deep")
	equal(t, "the labels of in-sample", seen["judged"]+" "+seen["in_sample"], "in-sample true")
	equal(t, "the labels of cv", folded["judged"]+" "+folded["in_sample"], "out-of-fold false")
	if !(seen.number("auroc") > 0.99 && folded.number("auroc") < 0.93) {
		t.Errorf("the AUROC is %s in-sample and %s out of fold", seen["auroc"], folded["auroc"])
	}
	equal(t, "the models that cv adds", outputs["cv"].stages()["train"].Computed, 5)
	equal(t, "the external AUROC", outputs["cv"].summary("south", "deep")["auroc"], outputs["in-sample"].summary("south", "deep")["auroc"])
}

func TestExternalSiteLeavesNoTraceInAModel(t *testing.T) {
	t.Parallel()
	d := twoHospitals(t)
	d.remove("south")
	d.deliver("south", withBrokenThermometer(stays(south, 1000, 50)))
	d.run().equalsIn(unbroken(t), "models/history-trees.json", "models/trend-logistic.json", "models/timetable.json", "models/random.json")
}

func TestSeveralTrainingSites(t *testing.T) {
	t.Parallel()
	d := twoHospitals(t, settings{"train": "[north, south]", "systems": "[trend-logistic]"})
	out := d.run()
	judged := func(site string) float64 { return out.summary(site, "trend-logistic").number("stays") }
	equal(t, "the pooled stays", judged("pooled"), judged("north")+judged("south"))
	equal(t, "the table of transport", fmt.Sprint(out.results().Transport),
		"[{trend-logistic north north} {trend-logistic north south} {trend-logistic south north} {trend-logistic south south}]")
}

func TestLeavingASiteOutEqualsTrainingOnTheOther(t *testing.T) {
	t.Parallel()
	d := twoHospitals(t, settings{"train": "[north, south]", "validation": "leave-one-site-out"})
	leftOut := d.run()
	d.study(settings{"validation": "in-sample"})
	external := d.run("--state", "cold")
	for _, system := range []string{"trend-logistic", "history-trees", "timetable"} {
		equal(t, "how "+system+" is judged", leftOut.summary("south", system)["judged"], "other-sites")
		equal(t, "the AUROC of "+system, leftOut.summary("south", system)["auroc"], external.summary("south", system)["auroc"])
	}
}

func TestSearchSeesTrainingStaysOnly(t *testing.T) {
	t.Parallel()
	search := settings{"systems": "[{use: rolling-trees, trees: 6, early_stop: 0, search: 4}]", "resamples": "0"}
	d := twoHospitals(t, search)
	first := d.run()
	equal(t, "the trials of two rungs and the fit", first.stages()["train"].Computed, 4+2+1)

	d.study(search, settings{"sites": "[{name: north, data: north}]", "shard_size": "70"})
	d.run("--state", "cold").equalsIn(first, "models/rolling-trees.json")
}

func TestKilledTrainingContinuesToTheSameModel(t *testing.T) {
	t.Parallel()
	// Checkpoints are seconds apart. A store that is slow just once brings one within a small fit.
	const checkpointDue = 2500 * time.Millisecond
	var (
		server         = blobtest.Fake(t)
		delay          sync.Once
		saved, resumed atomic.Bool
	)
	front := intercept(t, server, func(request *http.Request, forward func()) {
		switch isCheckpoint := strings.Contains(request.URL.Path, "/checkpoints/"); {
		case isCheckpoint && request.Method == http.MethodGet:
			delay.Do(func() { time.Sleep(checkpointDue) })
			resumed.Store(saved.Load())
		case isCheckpoint && request.Method == http.MethodPut && !resumed.Load():
			forward()
			saved.Store(true)
			<-request.Context().Done()
			return
		}
		forward()
	})
	d, store := twoHospitals(t, settings{"systems": "[" + fewTrees + "]"}).with(front.Env()...), server.Bucket(t)
	first := d.start(runArguments("--store", store)...)
	first.await("a checkpoint", saved.Load)
	first.kill()

	out := d.run("--store", store)
	equal(t, "the checkpoint having been read", resumed.Load(), true)
	equal(t, "the models trained", out.stages()["train"].Computed, 1)
	out.equalsIn(unbroken(t), "models/history-trees.json")
}

func TestPatientsStaysAreHeldOutTogether(t *testing.T) {
	t.Parallel()
	const staysEach = 3
	d, cohort, patientOf := newDesk(t), stays(north, 0, siteStays), map[string]int{}
	cohort.Columns["patient"] = make([]float64, cohort.Rows())
	for i, stay := range cohort.Stays {
		patientOf[stay.ID] = i % (siteStays / staysEach)
		for t := range stay.Rows {
			cohort.Columns["patient"][stay.Start+t] = float64(patientOf[stay.ID])
		}
	}
	d.write("table.csv", hourlyTable(cohort))
	d.study(sitesOf("{name: north, data: table.csv}"), settings{"systems": "[trend-logistic]", "resamples": "0", "min_onset": "0", "shard_size": "50"})
	d.run("--predictions")
	heldOut := map[int]int{}
	for _, hour := range d.scoredHours("out/predictions/north/trend-logistic.parquet") {
		if hour.Hour == 0 {
			heldOut[patientOf[hour.Stay]]++
		}
	}
	near(t, "the patients held out", float64(len(heldOut)), 20, 12)
	for patient, count := range heldOut {
		equal(t, fmt.Sprint("the held-out stays of patient ", patient), count, staysEach)
	}
}

func TestTooFewStaysToTrainOn(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.deliver("north", stays(north, 0, 40).Filter(func(stay *icu.Stay) bool { return !stay.Septic }))
	d.study(sitesOf("{data: north}"))
	d.mentions(d.refuseRun(), "train", "stays")
}
