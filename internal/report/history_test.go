package report_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/forewarn/forewarn/internal/describe"
	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/report"
	"github.com/forewarn/forewarn/internal/simulate"
)

// weeklyHistory has six drops. The third is too small to judge, and in the last the thermometer feed is lost.
func weeklyHistory() (history *report.History, latest *report.Results) {
	history = &report.History{Format: report.HistoryFormat, Study: "weekly"}
	var baseline describe.Profile
	for week, stays := range []int{300, 300, 4, 300, 300, 300} {
		trial := newTrial(300, builtin("news2"), builtin("trend-logistic"))
		trial.cohorts[1] = simulate.Cohort(simulate.Hospitals[1], 1, 1000*week, stays)
		if week == 5 {
			trial.cohorts[1].Columns["Temp"] = icu.Missing(trial.cohorts[1].Rows())
		}
		latest = trial.run()
		site := &latest.Sites[1]
		if week == 0 {
			baseline = site.Profile
		}
		site.Drop = &report.Drop{Stays: stays, Profile: site.Profile, Shift: describe.Shift(baseline, site.Profile)}
		if stays >= eval.MinPatients {
			site.Drop.Figures = site.Figures
		}
		drift, _ := describe.Drift(site.Drop.Shift, "rate_drift", "")
		latest.Gates = []report.Gate{{Figure: "rate_drift", Site: "south", AtMost: new(0.4), Value: drift, Passed: drift <= 0.4}}
		when := time.Date(2030, 1, 1+7*week, 7, 0, 0, 0, time.FixedZone("east", 3600))
		history.Runs = append(history.Runs, report.NewHistoryRun(when, fmt.Sprint("runs/", week), latest))
	}
	return history, latest
}

func TestHistoryShowsEachDropAndSurvivesStorage(t *testing.T) {
	history, latest := weeklyHistory()
	html := must(report.RenderHistory(history))
	caught := latest.Sites[1].Figures.System("news2").Frozen.Point.TimelyDetection
	wantAll(t, words(html), "Latest run, 2030-02-05 06:00 UTC: 1 of 1 gate failed", "temperature at south", "gate failed", "Calibration slope",
		fmt.Sprintf("%.0f%% %.0f%% to %.0f%%", 100*caught.Value, 100*caught.Lo, 100*caught.Hi))
	wantAll(t, string(html), `href="./runs/5/report.html"`)
	wantAll(t, reportWords(t, latest), "300 new stays", "They judge the newest data alone")

	stored, back := must(json.Marshal(history)), new(report.History)
	if err := json.Unmarshal(stored, back); err != nil || !bytes.Equal(html, must(report.RenderHistory(back))) {
		t.Errorf("the stored history gives another page (%v)", err)
	}
	if perRun := len(stored) / len(history.Runs); perRun > 2000 {
		t.Errorf("a run takes %d bytes", perRun)
	}
}

func TestHistoryAtItsEdges(t *testing.T) {
	wantAll(t, words(must(report.RenderHistory(&report.History{Study: "new"}))), "0 runs")
	if _, err := report.RenderHistory(&report.History{Format: report.HistoryFormat + 1}); !fault.IsInput(err) {
		t.Errorf("a newer history gave %v", err)
	}
}
