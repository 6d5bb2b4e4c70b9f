package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/report/page"
)

// explorerData is what the widget "explorer" looks up. explorer.js describes the same shape.
type explorerData struct {
	Beds  int            `json:"-"`
	Tiles []tile         `json:"-"`
	Sites []exploredSite `json:"sites"`
}

type exploredSite struct {
	Name    string           `json:"name"`
	First   int              `json:"first"` // the system shown at the start
	Systems []exploredSystem `json:"systems"`
}

type exploredSystem struct {
	Name   string   `json:"name"`
	Note   string   `json:"note"`
	Curve  int      `json:"curve"`  // among the widget's figures; −1 without one
	Frozen int      `json:"frozen"` // among Points; −1 without one
	Points [][5]any `json:"points"`
}

// tile is one figure of the explorer.
type tile struct {
	Figure, Label string
	format        format
	of            func(*eval.Point) eval.Estimate
}

// tiles starts with the only one that the script works out, from the beds.
var tiles = []tile{
	{Figure: "alerts_per_shift", Label: "Alerts per 12 h shift"},
	{"false_alerts_per_day", burdenLabel, asRate, func(p *eval.Point) eval.Estimate { return p.FalseAlertsPerDay }},
	{"caught", "Cases caught in time, per 100", asCount, caughtPer100},
	{"missed", "Cases missed, per 100", asCount, func(p *eval.Point) eval.Estimate {
		caught := caughtPer100(p)
		return eval.Estimate{Value: 100 - caught.Value, Lo: 100 - caught.Hi, Hi: 100 - caught.Lo}
	}},
	{"alerts_per_case", "Alerts per case caught", asCount, func(p *eval.Point) eval.Estimate { return p.AlertsPerCase }},
	{"median_lead_h", "Median lead time, hours", asTenths, func(p *eval.Point) eval.Estimate { return p.MedianLeadH }},
}

// caughtPer100 is in whole cases, so that caught and missed add up.
func caughtPer100(p *eval.Point) eval.Estimate {
	whole := func(share eval.Number) eval.Number { return eval.Number(math.Round(100 * float64(share))) }
	return eval.Estimate{Value: whole(p.TimelyDetection.Value), Lo: whole(p.TimelyDetection.Lo), Hi: whole(p.TimelyDetection.Hi)}
}

// exploredPoints is about how many thresholds the page can hold, over all sites and systems.
const exploredPoints = 8000

func (v *view) explorer() []page.Block {
	sites, total := filtered(v.externalFirst(), (*siteView).hasFigures), 0
	if len(sites) == 0 {
		return nil
	}
	for _, s := range sites {
		for _, e := range s.systems {
			total += len(e.Points)
		}
	}
	data, widget := &explorerData{Beds: v.Study.Beds, Tiles: tiles}, page.Widget{Name: "explorer"}
	for _, s := range sites {
		site := exploredSite{Name: s.Name, First: max(0, slices.Index(s.ranked, s.leader))}
		for _, e := range s.ranked {
			system := s.explored(e, 1+total/exploredPoints)
			if s.canRank() {
				system.Curve, widget.Blocks = len(widget.Blocks), append(widget.Blocks, s.curveFigure(e))
			}
			site.Systems = append(site.Systems, system)
		}
		data.Sites = append(data.Sites, site)
	}
	widget.Data = data
	return []page.Block{page.Prose("A lower threshold catches more cases and raises more alerts. Find the trade that your unit can staff."), widget}
}

func (s *siteView) curveFigure(e *entry) *page.Figure {
	return &page.Figure{
		Name: "curve_" + e.stem, Title: e.label() + " at " + s.Name, Rank: page.Detail, Cursor: true,
		Chart: s.timelyChart([]*entry{e}, []*entry{e}),
	}
}

// explored lists the system's thresholds from low to high: the notable ones, and one in stride of the rest.
func (s *siteView) explored(e *entry, stride int) exploredSystem {
	system := exploredSystem{Name: e.Name, Curve: -1, Frozen: -1, Note: s.explorerNote(e)}
	for i := range slices.Backward(e.Points) {
		p := &e.Points[i]
		if i%stride != 0 && !e.isNotable(p) {
			continue
		}
		if e.isFrozenAt(p) {
			system.Frozen = len(system.Points)
		}
		var texts []string
		for _, t := range tiles[1:] {
			texts = append(texts, t.format.text(t.of(p).Value), t.format.interval(t.of(p)))
		}
		perBed := scaled(p.AlertsPerDay, 1.0/shiftsPerDay)
		system.Points = append(system.Points, [5]any{
			e.wording(p), short(p.FalseAlertsPerDay.Value), short(p.TimelyDetection.Value),
			[]eval.Number{perBed.Value, short(perBed.Lo), short(perBed.Hi)}, strings.Join(texts, "|"),
		})
	}
	return system
}

// short drops decimals that the page does not show, to keep it small.
func short(n eval.Number) eval.Number { return eval.Number(math.Round(1e5*float64(n)) / 1e5) }

// wording completes "Alert at a score of".
func (e *entry) wording(p *eval.Point) string {
	if p.Closing {
		return "any, or none: everyone is screened"
	}
	text := scoreText(float64(p.Threshold)) + " or more"
	if isQuantile(p) {
		text += " (" + p.Name + ")"
	}
	if marks := e.marks(p); len(marks) > 0 {
		text += ", " + listed(marks)
	}
	return text
}

func isQuantile(p *eval.Point) bool { return strings.HasPrefix(p.Name, "q") }

func (e *entry) marks(p *eval.Point) []string {
	switch {
	case e.isInUse(p):
		return []string{"in use today"}
	case e.isFrozenAt(p):
		return []string{"frozen"}
	}
	return nil
}

// isNotable picks the thresholds worth a row: all of a rule's, and the published quantiles.
func (e *entry) isNotable(p *eval.Point) bool {
	return !isQuantile(p) || e.marks(p) != nil ||
		slices.ContainsFunc(eval.PaperQuantiles, func(percent float64) bool { return p.Name == "q"+exact(percent) })
}

func (s *siteView) explorerNote(e *entry) string {
	note := fmt.Sprintf("%s. Alerts per shift count true and false ones, with every bed taken.", sentenceCase(s.size()))
	if s.Figures.Resamples > 0 {
		note += " Ranges and the band are 95% intervals."
	}
	if e.inSample {
		note += " These figures are in-sample: expect worse on new patients."
	}
	return note + " A threshold picked here has the benefit of hindsight."
}
