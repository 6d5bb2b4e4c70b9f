package report

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/forewarn/forewarn/internal/describe"
	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/report/chart"
	"github.com/forewarn/forewarn/internal/report/page"
)

// HistoryFormat is the version of a stored History.
const HistoryFormat = 1

// History is the runs of a schedule, from the oldest.
type History struct {
	Format int          `json:"format"`
	Study  string       `json:"study"`
	Runs   []HistoryRun `json:"runs"`
}

// HistoryRun is what the history keeps of one run.
type HistoryRun struct {
	Time      time.Time               `json:"time"`
	Folder    string                  `json:"folder"` // of the run's report, from the history page
	Synthetic bool                    `json:"synthetic,omitempty"`
	Systems   []string                `json:"systems"` // in the study's order, which decides their colours
	Drops     map[string]*HistoryDrop `json:"drops"`   // by site
	Gates     []Gate                  `json:"gates,omitempty"`
	Absent    []string                `json:"absent,omitempty"`
}

// HistoryDrop is the figures of one site's new stays.
type HistoryDrop struct {
	Stays   int                                 `json:"stays"`
	Cases   eval.Number                         `json:"cases"`
	Systems map[string]map[string]eval.Estimate `json:"systems"` // by system, then by figure
	Drift   map[string]eval.Number              `json:"drift"`   // of the worst vital sign, by figure
	Shifted []string                            `json:"shifted,omitempty"`
}

// trends is the figures that the history follows for each system.
var trends = []struct {
	figure, title string
	axis          chart.Axis
	format        format
	ideal         eval.Number
}{
	{"timely_detection", "Cases caught in time", chart.Share("Share of cases"), asPercent, eval.None()},
	{"false_alerts_per_day", "False alerts", chart.Axis{Label: "Per patient-day", Zero: true}, asRate, eval.None()},
	{"calibration_slope", "Calibration slope", chart.Axis{Label: "1 is ideal", Zero: true}, asRate, 1},
	{"calibration_intercept", "Calibration intercept", chart.Axis{Label: "Log-odds; 0 is ideal"}, asRate, 0},
}

// NewHistoryRun keeps what the history page needs of a run.
func NewHistoryRun(when time.Time, folder string, results *Results) HistoryRun {
	run := HistoryRun{
		Time: when.UTC(), Folder: folder, Synthetic: results.Study.Synthetic,
		Drops: map[string]*HistoryDrop{}, Gates: results.Gates, Absent: results.Absent,
	}
	for _, card := range results.Systems {
		if !card.Baseline {
			run.Systems = append(run.Systems, card.Name)
		}
	}
	for i := range results.Sites {
		if site := &results.Sites[i]; site.Drop != nil && !site.Drop.Repeated {
			run.Drops[site.Name] = site.Drop.brief(run.Systems)
		}
	}
	return run
}

func (d *Drop) brief(systems []string) *HistoryDrop {
	kept := &HistoryDrop{Stays: d.Stays, Cases: eval.None(), Systems: map[string]map[string]eval.Estimate{}, Drift: map[string]eval.Number{}}
	for _, figure := range describe.DriftFigures {
		kept.Drift[figure], _ = describe.Drift(d.Shift, figure, "")
	}
	for i := range d.Shift {
		if shift := &d.Shift[i]; shift.Shifted && shift.Routine {
			kept.Shifted = append(kept.Shifted, shift.Label)
		}
	}
	if d.Figures == nil {
		return kept
	}
	kept.Cases = eval.Number(d.Figures.Septic)
	for _, name := range systems {
		system := d.Figures.System(name)
		if system == nil {
			continue
		}
		kept.Systems[name] = map[string]eval.Estimate{}
		for _, trend := range trends {
			if figure, ok := system.Figure(trend.figure); ok {
				kept.Systems[name][trend.figure] = figure
			}
		}
	}
	return kept
}

func (d *HistoryDrop) figure(system, name string) eval.Estimate {
	if d != nil {
		if figure, ok := d.Systems[system][name]; ok {
			return figure
		}
	}
	return unknown
}

// RenderHistory makes history.html.
func RenderHistory(history *History) ([]byte, error) {
	if history.Format > HistoryFormat {
		return nil, newerFormat("history", history.Format, HistoryFormat)
	}
	document := page.Page{
		Title:    "Monitoring: " + history.Study,
		Subtitle: page.Textf("Each run's new stays, judged at the frozen thresholds. %s.", counted(len(history.Runs), "run")),
		Footer:   disclaimer,
	}
	if len(history.Runs) > 0 {
		document.Notices, document.Sections = history.notices(), history.sections()
	}
	html, _, err := document.Render(context.Background())
	return html, err
}

func (h *History) latest() *HistoryRun { return &h.Runs[len(h.Runs)-1] }

func (r *HistoryRun) when() string { return r.Time.UTC().Format("2006-01-02 15:04") + " UTC" }

func (h *History) notices() []page.Block {
	latest := h.latest()
	verdict := gateVerdict(latest.Gates)
	notices := []page.Block{page.Notice{Tone: verdict.Tone, Text: page.Textf("<b>Latest run, %s: %s.</b>", latest.when(), verdict.Text)}}
	return append(notices, warnings(latest.Synthetic, latest.Absent)...)
}

func (h *History) sections() []page.Section {
	var all []page.Section
	if gates := h.latest().Gates; len(failed(gates)) > 0 {
		all = append(all, page.Section{ID: "gates", Name: "Failed gates", Title: "Gates that the latest run failed", Blocks: []page.Block{gateTable(failed(gates))}})
	}
	sites := map[string]bool{}
	for i := range h.Runs {
		for name := range h.Runs[i].Drops {
			sites[name] = true
		}
	}
	tabs := page.Tabs{Set: "site"}
	for id, site := range slices.Sorted(maps.Keys(sites)) {
		trend := siteHistory{History: h, site: site, stem: strconv.Itoa(id)}
		tabs.Panes = append(tabs.Panes, page.Pane{ID: id, Label: page.Textf("%s", site), Blocks: trend.blocks()})
	}
	return append(all,
		page.Section{ID: "trends", Name: "Drop by drop", Title: "Has anything changed?", Blocks: []page.Block{
			page.Prose("Each point is one run's new stays alone, with its 95%% interval, since a running total would hide a bad drop. " +
				"A gap means that the run brought the site no stays, or that the figure could not be computed."),
			tabs,
		}},
		page.Section{ID: "runs", Name: "Runs", Title: "All runs", Blocks: []page.Block{h.runTable()}})
}

func (h *History) runTable() *page.Table {
	table := &page.Table{Name: "runs", Columns: page.Titles("Report", "New stays", "Gates", "Inputs that shifted")}
	for _, run := range slices.Backward(h.Runs) {
		stays := 0
		var shifted []string
		for _, site := range slices.Sorted(maps.Keys(run.Drops)) {
			if drop := run.Drops[site]; drop != nil {
				if stays += drop.Stays; len(drop.Shifted) > 0 {
					shifted = append(shifted, listed(drop.Shifted)+" at "+site)
				}
			}
		}
		link, gates := page.Cell{Text: run.when(), Link: run.Folder + "/report.html"}, gateVerdict(run.Gates)
		if len(run.Absent) > 0 {
			link.Tags = []string{"without " + listed(run.Absent)}
		}
		gates.Detail = listed(slices.Compact(slices.Sorted(slices.Values(mapped(failed(run.Gates), func(g Gate) string { return g.Figure })))))
		table.Add(link, countCell(stays), gates, page.Text(listed(shifted)))
	}
	return table
}
