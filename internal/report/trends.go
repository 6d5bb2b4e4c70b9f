package report

import (
	"slices"
	"strconv"
	"time"

	"github.com/forewarn/forewarn/internal/describe"
	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/report/chart"
	"github.com/forewarn/forewarn/internal/report/page"
)

// siteHistory draws one site's drops over time.
type siteHistory struct {
	*History
	site, stem string
}

// plottedRuns is how many of the latest runs a figure can show apart.
const plottedRuns = 60

func (h *siteHistory) runs() []HistoryRun { return h.Runs[max(0, len(h.Runs)-plottedRuns):] }

func (h *siteHistory) blocks() []page.Block {
	systems := h.latest().Systems
	pens, tabs := pensFor(systems), page.Tabs{Set: "system"}
	for id, name := range systems {
		stem := h.stem + "." + strconv.Itoa(id)
		tabs.Panes = append(tabs.Panes, page.Pane{ID: id, Label: page.Textf("%s%s", page.Swatch(pens[name]), name), Blocks: []page.Block{
			page.Columns(h.systemFigures(name, stem, pens[name])...),
			page.Fold{Summary: "The same as a table", Blocks: []page.Block{h.systemTable(name, stem)}},
		}})
	}
	drift := func(figure, title, caption string) page.Block {
		trend := h.trend(figure, "", chart.Axis{Label: "Drift; 0 is none", Zero: true}, slate, describe.NotableDrift, func(d *HistoryDrop) eval.Estimate {
			if d == nil {
				return unknown
			}
			return eval.Plain(float64(d.Drift[figure]))
		})
		return &page.Figure{Name: figure + h.stem, Title: title, Chart: trend, Caption: page.Textf("%s The grey line is what counts as notable.", caption)}
	}
	return []page.Block{tabs, page.Heading("The inputs"), page.Columns(
		drift("value_drift", "Drift in values, worst vital sign", "1 is a stuck feed, or a move by the variable's own spread."),
		drift("rate_drift", "Drift in measurement rate, worst vital sign", "0.5 is a rate that halved or doubled, and 1 one that vanished."),
	)}
}

func (h *siteHistory) systemFigures(system, stem string, pen chart.Pen) []page.Block {
	var figures []page.Block
	for i, t := range trends {
		figure := func(d *HistoryDrop) eval.Estimate { return d.figure(system, t.figure) }
		if i < 2 || slices.ContainsFunc(h.runs(), func(run HistoryRun) bool { return figure(run.Drops[h.site]).Value.Known() }) {
			figures = append(figures, &page.Figure{Name: t.figure + stem, Title: t.title, Chart: h.trend(t.figure, system, t.axis, pen.Color, t.ideal, figure)})
		}
	}
	return figures
}

func (h *siteHistory) systemTable(system, stem string) *page.Table {
	table := &page.Table{Name: stem, Columns: page.Titles("Run", "New stays", "Cases")}
	for _, t := range trends {
		table.Columns = append(table.Columns, page.Column{Title: t.title, Unit: t.axis.Label})
	}
	for _, run := range slices.Backward(h.runs()) {
		if drop := run.Drops[h.site]; drop != nil {
			cells := []page.Cell{page.Text(run.when()), countCell(drop.Stays), asCount.cell(drop.Cases)}
			for _, t := range trends {
				cells = append(cells, t.format.ranged(drop.figure(system, t.figure)))
			}
			table.Add(cells...)
		}
	}
	return table
}

// trend plots a figure run by run, with the limits and failures of the gates on it.
func (h *siteHistory) trend(name, system string, axis chart.Axis, ink chart.Color, reference eval.Number, figure func(*HistoryDrop) eval.Estimate) chart.Chart {
	runs := h.runs()
	panel := chart.Panel{X: runAxis(runs), Y: axis}
	gatePen, failure := chart.Pen{Color: chart.Ink, Dash: shortDash, Width: 1.2}, chart.Pen{Color: chart.Tint(vermilion, bandOpacity)}
	var keys []chart.Key
	key := func(k chart.Key) {
		if !slices.ContainsFunc(keys, func(other chart.Key) bool { return other.Label == k.Label }) {
			keys = append(keys, k)
		}
	}
	line, dots := chart.Line{Pen: chart.Pen{Color: ink, Width: 1}}, []chart.Layer{}
	for i, run := range runs {
		x := float64(i)
		for _, g := range filtered(run.Gates, func(g Gate) bool { return g.Site == h.site && g.Figure == name && g.System == system }) {
			for _, limit := range filtered([]*float64{g.AtLeast, g.AtMost}, func(limit *float64) bool { return limit != nil && g.Variable == "" }) {
				panel.Add(chart.Line{Points: []chart.Point{{X: x - 0.5, Y: *limit}, {X: x + 0.5, Y: *limit}}, Pen: gatePen})
				key(chart.Key{Label: "gate", Pen: gatePen})
			}
			if !g.Passed {
				panel.Add(chart.Stripe(x-0.5, x+0.5, failure.Color))
				key(chart.Key{Label: "gate failed", Pen: failure, Shape: chart.Block})
			}
		}
		estimate := figure(run.Drops[h.site])
		line.Points = append(line.Points, inColumn(x)(estimate.Value))
		dots = append(dots, whisker(estimate, ink, chart.Dot, inColumn(x))...)
	}
	panel.Add(chart.Horizontal(float64(reference), guide), line)
	panel.Add(dots...)
	return chart.Chart{Panels: []chart.Panel{panel}, Height: 200, Legend: keys}
}

// runAxis spaces the runs evenly, and dates a few.
func runAxis(runs []HistoryRun) chart.Axis {
	layout := "2 Jan 2006"
	if runs[len(runs)-1].Time.Sub(runs[0].Time) < time.Duration(len(runs))*12*time.Hour {
		layout = "2 Jan 15:04"
	}
	axis := chart.Axis{Label: "Run (UTC)", Min: -0.5, Max: float64(len(runs)) - 0.5}
	for i := len(runs) - 1; i >= 0; i -= (len(runs) + 4) / 5 {
		axis.Ticks = append(axis.Ticks, chart.Tick{Value: float64(i), Label: runs[i].Time.UTC().Format(layout)})
	}
	return axis
}
