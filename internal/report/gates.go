package report

import (
	"fmt"
	"strings"

	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/report/page"
)

func failed(gates []Gate) []Gate { return filtered(gates, func(g Gate) bool { return !g.Passed }) }

func gateVerdict(gates []Gate) page.Cell {
	switch failures := len(failed(gates)); {
	case len(gates) == 0:
		return page.Text("no gates")
	case failures > 0:
		return page.Cell{Text: fmt.Sprintf("%d of %s failed", failures, counted(len(gates), "gate")), Tone: page.Bad}
	}
	return page.Cell{Text: counted(len(gates), "gate") + " passed", Tone: page.Good}
}

func (g *Gate) limit() string {
	var limits []string
	if g.AtLeast != nil {
		limits = append(limits, "at least "+exact(*g.AtLeast))
	}
	if g.AtMost != nil {
		limits = append(limits, "at most "+exact(*g.AtMost))
	}
	return listed(limits)
}

// subject is the system or variable that the gate judges.
func (g *Gate) subject() string {
	if subject := strings.TrimSpace(g.System + " " + g.Variable); subject != "" {
		return subject
	}
	return "the worst vital sign"
}

func (g *Gate) value() string {
	if !g.Value.Known() {
		return "not computable"
	}
	return scoreText(float64(g.Value))
}

// gateTable lists the failed gates first.
func gateTable(gates []Gate) *page.Table {
	table := &page.Table{
		Name: "gates", Columns: page.Titles("Site", "Judges", "Figure", "Must be", "Is", "Verdict"),
		Caption: "A figure that cannot be computed does not pass.",
	}
	for _, g := range append(failed(gates), filtered(gates, func(g Gate) bool { return g.Passed })...) {
		verdict := page.Cell{Text: "passed", Tone: page.Good}
		if !g.Passed {
			verdict = page.Cell{Text: "failed", Tone: page.Bad}
		}
		if !g.Value.Known() {
			verdict.Detail = g.Reason
		}
		table.Add(page.Text(g.Site), page.Text(g.subject()), page.Text(g.Figure), page.Text(g.limit()),
			page.Cell{Text: scoreText(float64(g.Value)), Number: true}, verdict)
	}
	return table
}

func (v *view) gates() []page.Block {
	if len(v.Gates) == 0 {
		return nil
	}
	scope := page.Prose("The study sets these limits on its figures.")
	if len(filtered(v.sites, func(s *siteView) bool { return s.Drop != nil })) > 0 {
		scope = page.Prose("The study sets these limits. They judge the newest data alone, since the rest of this report covers all stays so far and could hide a bad drop.")
	}
	return []page.Block{scope, gateTable(v.Gates)}
}

// newStays shows each site's latest drop, in a scheduled run.
func (v *view) newStays() []page.Block {
	tabs := v.perSite(func(s *siteView) []page.Block {
		if s.Drop == nil {
			return nil
		}
		if s.Drop.Stays == 0 {
			return []page.Block{page.Prose("There are no new stays.")}
		}
		if s.Drop.Figures == nil {
			return []page.Block{page.Notice{Text: page.Textf("%s: too few for any figure.", counted(s.Drop.Stays, "new stay"))}}
		}
		drop := s.Drop.brief(mapped(s.systems, func(e *entry) string { return e.Name }))
		table := s.systemTable("new-stays", counted(s.Drop.Stays, "new stay")+", at the frozen thresholds", s.candidates(),
			[]string{"Cases caught in time", "False alerts|per patient-day", "Calibration slope|1 is ideal"},
			func(e *entry) []page.Cell {
				figure := func(name string) eval.Estimate { return drop.figure(e.Name, name) }
				return []page.Cell{
					asPercent.ranged(figure("timely_detection")), asRate.ranged(figure("false_alerts_per_day")), asRate.ranged(figure("calibration_slope")),
				}
			})
		return []page.Block{table}
	})
	if len(tabs.Panes) == 0 {
		return nil
	}
	return []page.Block{page.Prose("The same figures for every drop so far are in <code>history.html</code>."), tabs}
}
