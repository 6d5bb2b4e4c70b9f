package report_test

import (
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"maps"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/report"
	"github.com/forewarn/forewarn/internal/study"
)

var (
	unseen = regexp.MustCompile(`(?s)<style>.*?</style>|<script.*?</script>`)
	tags   = regexp.MustCompile(`<[^>]*>`)
)

// words is a page's text.
func words(page []byte) string {
	return html.UnescapeString(tags.ReplaceAllString(unseen.ReplaceAllString(string(page), ""), ""))
}

func reportWords(t *testing.T, results *report.Results) string {
	t.Helper()
	return words(must(report.Render(t.Context(), results))["report.html"])
}

func summary(results *report.Results) string {
	var text strings.Builder
	return must(&text, report.Summary(&text, results)).String()
}

func wantAll(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("lacks %q in: %.1500s", phrase, text)
		}
	}
}

// rows reads a CSV file by its header.
func rows(file []byte) []map[string]string {
	records := must(csv.NewReader(bytes.NewReader(file)).ReadAll())
	var all []map[string]string
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, name := range records[0] {
			row[name] = record[i]
		}
		all = append(all, row)
	}
	return all
}

// number reads a cell, NaN if it is empty.
func number(cell string) float64 {
	if cell == "" {
		return math.NaN()
	}
	return must(strconv.ParseFloat(cell, 64))
}

func figuresOf(results *report.Results, row map[string]string) *eval.System {
	site := slices.IndexFunc(results.Sites, func(s report.Site) bool { return s.Name == row["site"] })
	return results.Sites[site].Figures.System(row["system"])
}

func wantEstimate(t *testing.T, row map[string]string, column string, want eval.Estimate) {
	t.Helper()
	for suffix, value := range map[string]eval.Number{"": want.Value, "_lo": want.Lo, "_hi": want.Hi} {
		cell, ok := row[column+suffix]
		if !ok || value.Known() != (cell != "") || math.Abs(number(cell)-float64(value)) > 1e-9 {
			t.Errorf("%s at %s: %s is %q, want %v", row["system"], row["site"], column+suffix, cell, value)
		}
	}
}

func TestOperatingPointsHoldEveryThreshold(t *testing.T) {
	file, results := usual().files["operating_points.csv"], usual().results
	wantAll(t, string(file[:200]), "site,system,point,threshold,detection,median_lead_h,false_episodes_per_day,timely_detection,"+
		"false_alerts_per_day,alerts_per_day,time_in_alert,utility,")
	written, frozen := map[*eval.System]int{}, map[*eval.System]int{}
	for _, row := range rows(file) {
		system := figuresOf(results, row)
		written[system]++
		point := system.Points[len(system.Points)-written[system]]
		if row["point"] != point.Name || number(row["threshold"]) != float64(point.Threshold) {
			t.Fatalf("row %v is not point %s", row, point.Name)
		}
		for i, figure := range point.Columns() {
			wantEstimate(t, row, eval.PointColumns[i], figure)
		}
		if row["frozen"] == "true" {
			frozen[system]++
		}
		if (row["in_use"] == "true") != (system.Name == "vendor" && (point.Threshold == 95 || point.Threshold == 110)) {
			t.Errorf("in_use is wrong in %v", row)
		}
	}
	for system, n := range written {
		if n != len(system.Points) || frozen[system] == 0 {
			t.Errorf("%s has %d of %d points, %d frozen", system.Name, n, len(system.Points), frozen[system])
		}
	}
	if len(written) != 22 {
		t.Errorf("%d systems were written, want 11 at 2 sites", len(written))
	}
}

func TestSummaryHoldsIntervalsAndPairedContrasts(t *testing.T) {
	file := usual().files["summary.csv"]
	wantAll(t, string(file[:200]), "site,system,stays,septic,hours,auroc,auroc_same_hour,auprc,best_utility,burden_at_60,burden_at_80,burden_at_90,")
	for _, row := range rows(file) {
		system := figuresOf(usual().results, row)
		wantEstimate(t, row, "auroc_same_hour", system.AUROCSameHour)
		wantEstimate(t, row, "burden_at_60", system.Matched[0].Burden)
		wantEstimate(t, row, "frozen_timely_detection", system.Frozen.Point.TimelyDetection)
		for name, column := range map[string]string{"news2": "news2", "always-on": "always_on"} {
			if name != system.Name {
				wantEstimate(t, row, "burden_over_"+column, system.Against(name).Burden.Ratio)
				wantEstimate(t, row, "burden_minus_"+column, system.Against(name).Burden.Difference)
			}
		}
	}
}

func TestStoredResultsGiveTheSameBytes(t *testing.T) {
	if again := must(report.Render(t.Context(), usual().copyOfResults())); !maps.EqualFunc(again, usual().files, bytes.Equal) {
		t.Error("rendering results.json gave other files")
	}
}

func TestOtherResultsAreRefused(t *testing.T) {
	for text, want := range map[string]string{`{"format": 2, "sites": 3}`: "upgrade", `{"format": 1, "si`: "cannot be read", `{}`: "no format"} {
		if _, err := report.ReadResults([]byte(text)); !fault.IsInput(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestTheFirstScreenGivesTheAnswer(t *testing.T) {
	site := usual().results.Sites[1].Figures
	best := site.System(site.Best)
	text := words(usual().files["report.html"])
	screen, _, _ := strings.Cut(text, "at every threshold") // the external site's card comes first
	burden := best.Burden.Burden
	wantAll(t, screen, "Synthetic data",
		fmt.Sprintf("%s costs the fewest false alerts: %.0f%% fewer than NEWS2", best.Name, 100*(1-best.Against("news2").Burden.Ratio.Value)),
		fmt.Sprintf("On 30 beds that is %.1f alerts a shift", 15*best.Burden.AlertsPerDay.Value),
		fmt.Sprintf("%.2f %.2f to %.2f", burden.Value, burden.Lo, burden.Hi), "timetable", "Screening everyone each shift",
		"At the threshold in use today, vendor catches")
	wantAll(t, text, "reads the clock", "vendor had no score in", "news2 lacks “on oxygen” and “Glasgow coma scale”", "At the thresholds in use today",
		"turn on 6 h before onset", "Mean |SHAP|", "set here, with hindsight")
	for _, name := range []string{"figures/tradeoff_south.svg", "figures/detection_north.svg", "figures/headline_south.svg", "tables/cohort.csv"} {
		if len(usual().files[name]) == 0 {
			t.Errorf("%s is missing", name)
		}
	}
}

func TestTheAnswerOwnsUpToItsLimits(t *testing.T) {
	for name, test := range map[string]struct {
		change func(site *report.Site, best *eval.System)
		want   string
	}{
		"unclear": {func(_ *report.Site, best *eval.System) { best.Against("news2").Burden.Standing = eval.Unclear },
			"fewer than NEWS2, though the interval includes no difference"},
		"seen": {func(site *report.Site, best *eval.System) { site.Notes[best.Name] = report.SystemNotes{SeenStays: 3} },
			", judged in-sample, costs the fewest"},
		"overlap": {func(site *report.Site, best *eval.System) {
			site.Notes[best.Name] = report.SystemNotes{OverlapUnknown: true}
		},
			"whose training stays are not known"},
		"short": {func(_ *report.Site, best *eval.System) {
			best.Frozen.Point.TimelyDetection = eval.Estimate{Value: 0.6, Lo: 0.5, Hi: 0.7}
		},
			"catches 60% (50% to 70%) of cases"},
		"clock": {func(_ *report.Site, best *eval.System) { best.Against("news2").AUROCSameHour.Standing = eval.Unclear },
			"may come from timing alone"},
		"leans": {func(_ *report.Site, best *eval.System) { best.Burden.LeansOnAlwaysOn = true }, "its figure leans on that point"},
		"beaten": {func(site *report.Site, best *eval.System) {
			timetable := site.Figures.System("timetable")
			best.Rank, timetable.Rank = timetable.Rank, best.Rank
		}, "No system does better than a timetable"},
		"flattered": {func(site *report.Site, best *eval.System) {
			timetable := site.Figures.System("timetable")
			best.Rank, timetable.Rank, site.Notes["timetable"] = timetable.Rank, best.Rank, report.SystemNotes{SeenStays: 3}
		}, "The timetable was fitted on these same stays"},
		"paper": {func(site *report.Site, _ *eval.System) {
			trend := site.Figures.System("trend-logistic")
			trend.PaperMatched[0].Burden.Value = 0.01
			trend.Against("news2").Burden = eval.Contrast{Difference: eval.Plain(0.2), Ratio: eval.Plain(1.2), Standing: eval.Worse}
		}, "does not survive once an alert must be timely"},
	} {
		t.Run(name, func(t *testing.T) {
			results := usual().copyOfResults()
			results.Sites = results.Sites[1:]
			if strings.Contains(reportWords(t, results), test.want) {
				t.Fatal("the report says so without cause")
			}
			site := &results.Sites[0]
			test.change(site, site.Figures.System(site.Figures.Best))
			wantAll(t, reportWords(t, results), test.want)
		})
	}
}

func TestAnInSampleLeaderIsLabelledEverywhere(t *testing.T) {
	trial := newTrial(500, builtin("news2"), builtin("rolling-logistic"))
	trial.science.Validation = study.InSample
	out := trial.render()
	wantAll(t, words(out.files["report.html"]), "rolling-logistic, judged in-sample, costs the fewest", "The best system that never saw them is NEWS2")
	wantAll(t, string(out.files["figures/headline_north.svg"]), "rolling-logistic (in-sample)")
	wantAll(t, summary(out.results), "rolling-logistic is judged in-sample")
	for _, row := range rows(out.files["summary.csv"]) {
		if want := row["site"] == "north" && row["system"] == "rolling-logistic"; row["system"] != "timetable" && (row["in_sample"] == "true") != want {
			t.Errorf("%s at %s: in_sample is %s", row["system"], row["site"], row["in_sample"])
		}
	}
}

// wellFormed checks what every file of any report must keep.
func wellFormed(t *testing.T, out *rendered) {
	t.Helper()
	slip := regexp.MustCompile(`NaN|[+-]Inf|%!|ZgotmplZ|p\d{6}`)
	for _, name := range out.paths() {
		content := out.files[name]
		if !regexp.MustCompile(`^((figures|tables)/)?\w[\w.-]{0,150}$`).MatchString(name) {
			t.Errorf("unsafe file name %q", name)
		}
		if found := slip.Find(content); found != nil && name != "operating_points.csv" && name != "results.json" {
			t.Errorf("%s holds %q", name, found)
		}
		switch path.Ext(name) {
		case ".svg":
			onlyShapesAndText(t, name, content)
		case ".csv":
			for _, cell := range slices.Concat(must(csv.NewReader(bytes.NewReader(bytes.TrimPrefix(content, []byte("\ufeff")))).ReadAll())...) {
				if _, err := strconv.ParseFloat(strings.TrimSuffix(cell, "%"), 64); err != nil && strings.IndexAny(cell, "=+-@") == 0 {
					t.Errorf("%s holds the formula %q", name, cell)
				}
			}
		}
	}
}

func onlyShapesAndText(t *testing.T, name string, svg []byte) {
	t.Helper()
	for decoder := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := decoder.Token()
		if err != nil {
			if !errors.Is(err, io.EOF) {
				t.Errorf("%s: %v", name, err)
			}
			return
		}
		if start, ok := token.(xml.StartElement); ok && !slices.Contains([]string{"svg", "title", "g", "path", "text"}, start.Name.Local) {
			t.Errorf("%s has the element %s", name, start.Name.Local)
		}
	}
}

func TestFilesAreWellFormedWhateverTheNames(t *testing.T) {
	wellFormed(t, usual())
	wellFormed(t, hostile())
	if back := hostile().copyOfResults(); back.Sites[1].Name != hostileSite || back.Systems[1].Name != hostileSystem {
		t.Error("results.json changed a name")
	}
	if text := summary(hostile().results); strings.Contains(text, "\x1b") {
		t.Errorf("an escape reached the terminal: %q", text)
	}
}

func TestThinSitesSayWhatCannotBeComputed(t *testing.T) {
	for name, test := range map[string]struct {
		keep func(*icu.Stay) bool
		want string
	}{
		"no case":    {func(s *icu.Stay) bool { return !s.Septic }, "No judged stay has sepsis"},
		"only cases": {func(s *icu.Stay) bool { return s.Septic }, "Every judged stay has sepsis"},
		"few stays":  {func(s *icu.Stay) bool { return s.ID < "p100010" }, "No subgroup can be shown"},
		"few cases":  {func(s *icu.Stay) bool { return s.ID < "p100060" }, "too few cases to name a best system"},
		"no stay":    {func(*icu.Stay) bool { return false }, "no figure can be computed"},
	} {
		t.Run(name, func(t *testing.T) {
			trial := newTrial(300, builtin("news2"), builtin("trend-logistic"), vendor("vendor"))
			trial.cohorts[1] = trial.cohorts[1].Filter(test.keep)
			out := trial.render()
			wellFormed(t, out)
			wantAll(t, words(out.files["report.html"]), test.want)
			wantAll(t, summary(out.results), "south: ")
		})
	}
}

func TestAStudyWithNoCaseStillPricesAlerts(t *testing.T) {
	trial := newTrial(200, builtin("news2"))
	trial.names, trial.cohorts = trial.names[:1], []*icu.Cohort{trial.cohorts[0].Filter(func(s *icu.Stay) bool { return !s.Septic })}
	out := trial.render()
	wellFormed(t, out)
	wantAll(t, summary(out.results), "No judged stay has sepsis")
	if row := rows(out.files["operating_points.csv"])[5]; row["detection"] != "" || !(number(row["false_alerts_per_day"]) > 0) {
		t.Errorf("want a burden and no detection in %v", row)
	}
}

func TestTheStudysOwnSettingsAreUsed(t *testing.T) {
	trial := newTrial(700, builtin("sirs"), builtin("trend-logistic"))
	science := &trial.science
	science.Outcome, science.Window, science.Snooze, science.Target, science.Beds, science.Resamples = "kidney injury", 8, 8, 0.7, 12, 0
	out := trial.render()
	wellFormed(t, out)
	text := words(out.files["report.html"]) + summary(out.results)
	wantAll(t, text, "70% of cases in time", "in the 8 h before onset", "Screening everyone every 8 h", "On 12 beds", "No intervals were computed")
	if found := regexp.MustCompile(`.{0,40}(sepsis|septic|NEWS2|95% interval for).{0,40}`).FindString(text); found != "" {
		t.Errorf("the report says %q", found)
	}
}

func TestGatesAndAbsentSitesAreMarked(t *testing.T) {
	results := usual().copyOfResults()
	results.Absent = []string{"east"}
	limit := study.Gate{Figure: "false_alerts_per_day", Site: "south", System: "news2", AtMost: new(0.5)}
	results.Gates = []report.Gate{{Gate: limit, Value: 0.4, Passed: true}, {Gate: limit, Value: 0.71}, {Gate: limit, Value: eval.None()}}
	screen, _, _ := strings.Cut(reportWords(t, results), "Which system costs")
	wantAll(t, screen, "2 of 3 gates failed", "It leaves out east")
	wantAll(t, summary(results), "2 of 3 gates failed", "It leaves out east", "south: false_alerts_per_day of news2 is 0.71, and must be at most 0.5", "is not computable")
}

func TestManySitesFitInFiveMegabytes(t *testing.T) {
	results := usual().copyOfResults()
	for i := range 10 {
		site := results.Sites[1]
		site.Name = fmt.Sprint("site", i)
		results.Sites = append(results.Sites, site)
	}
	files := must(report.Render(t.Context(), results))
	if overview := rows(files["tables/overview.csv"]); len(overview) != 12 || overview[0]["Fewest false alerts"] != results.Sites[1].Figures.Best {
		t.Errorf("the first screen should give each site's best system: %v", overview)
	}
	if size := len(files["report.html"]); size >= 5_000_000 || !bytes.Contains(files["report.html"], files["figures/headline_site9.svg"]) {
		t.Errorf("the page of 12 sites has %d bytes, or lacks a headline", size)
	}
}

func BenchmarkRender(b *testing.B) {
	results := usual().results
	for b.Loop() {
		must(report.Render(b.Context(), results))
	}
}

func TestTheCrossTableLeavesGaps(t *testing.T) {
	results := usual().copyOfResults()
	for i, pair := range [][2]string{{"north", "north"}, {"north", "south"}, {"south", "north"}} {
		results.Transport = append(results.Transport,
			report.TransportCell{System: "rolling-trees", Train: pair[0], Test: pair[1], Burden: eval.Number(i + 1)})
	}
	table := must(report.Render(t.Context(), results))["tables/cross-burden_rolling-trees.csv"]
	wantAll(t, string(table), "\nnorth,1.00,2.00\nsouth,3.00,\n")
}
