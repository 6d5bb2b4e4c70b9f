package report

import (
	"cmp"
	"slices"

	"github.com/forewarn/forewarn/internal/describe"
	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/report/chart"
	"github.com/forewarn/forewarn/internal/report/page"
)

func (v *view) transport() []page.Block {
	sites := v.hospitals()
	if len(sites) < 2 {
		return []page.Block{page.Prose("The study has one site, so it cannot show how a system or threshold would fare at another.")}
	}
	blocks := []page.Block{
		page.Prose("A threshold set at one hospital rarely gives the same results at the next, whose patients and habits of charting differ."),
		v.frozenAcrossSites(filtered(sites, (*siteView).hasFigures)),
	}
	if len(v.Transport) > 0 {
		blocks = append(blocks, page.Heading("Trained at one site, judged at another"),
			page.Prose("Each row is a model trained on four fifths of one site's patients. At a training site it is judged on the other fifth, and elsewhere on all."), v.transportTabs())
	}
	reference := sites[0]
	for _, s := range v.sites { // the pooled site, if there is one, comes last
		if s.Trains {
			reference = s
		}
	}
	return append(blocks, page.Heading("How each site's inputs differ from those at "+siteWords(reference.Name)), v.perSite(func(s *siteView) []page.Block {
		if s == reference || s.Pooled {
			return nil
		}
		return s.shift(reference)
	}))
}

// frozenAcrossSites has a pair of columns per site, in as many tables as it takes to fit a page.
func (v *view) frozenAcrossSites(sites []*siteView) page.Block {
	var tables page.Group
	for part := range slices.Chunk(sites, 3) {
		table := &page.Table{
			Name: "transport_" + part[0].stem, Title: "The same frozen threshold at each site", Columns: page.Titles("System", "Threshold"),
			Caption: "False alerts are per patient-day. “Hindsight” marks the stays on which a threshold was set to meet the target.",
		}
		for _, s := range part {
			table.Columns = append(table.Columns, page.Column{Title: "Caught in time", Unit: "at " + s.Name},
				page.Column{Title: "False alerts", Unit: "at " + s.Name})
		}
		for _, e := range part[0].frozen() {
			cells := []page.Cell{{Text: e.Name, Pen: &e.pen}, {Text: scoreText(e.Frozen.Threshold.Value), Number: true}}
			for _, s := range part {
				cells = append(cells, s.frozenCells(e.Name)...)
			}
			table.Add(cells...)
		}
		if len(table.Rows) > 0 {
			table.HoistDetails()
			tables.Blocks = append(tables.Blocks, table)
		}
	}
	return tables
}

func (s *siteView) frozenCells(name string) []page.Cell {
	e := s.system(name)
	if e == nil {
		return []page.Cell{asPercent.ranged(unknown), asRate.ranged(unknown)}
	}
	caught := asPercent.ranged(e.figure("timely_detection"))
	if e.inSample {
		caught.Detail = tagInSample
	} else if s.setHere(e) {
		caught.Detail = tagHindsight
	}
	return []page.Cell{caught, asRate.ranged(e.figure("false_alerts_per_day"))}
}

func (v *view) transportTabs() page.Tabs {
	tabs := page.Tabs{Set: "system"}
	for id, card := range v.Systems {
		cells := filtered(v.Transport, func(c TransportCell) bool { return c.System == card.Name })
		if len(cells) == 0 {
			continue
		}
		tabs.Panes = append(tabs.Panes, page.Pane{ID: id, Label: page.Textf("%s%s", page.Swatch(v.pens[card.Name]), card.Name), Blocks: []page.Block{
			crossTable("cross-burden_"+v.stems[card.Name], burdenLabel+", at "+target(&v.Study)+" caught in time", cells,
				func(c *TransportCell) page.Cell { return asRate.cell(c.Burden) }),
			crossTable("cross-auroc_"+v.stems[card.Name], "Same-hour AUROC", cells,
				func(c *TransportCell) page.Cell { return asArea.cell(c.AUROCSameHour) }),
		}})
	}
	return tabs
}

// distinct keeps the first of each value.
func distinct(values []string) []string {
	var kept []string
	for _, value := range values {
		if !slices.Contains(kept, value) {
			kept = append(kept, value)
		}
	}
	return kept
}

func crossTable(name, title string, cells []TransportCell, figure func(*TransportCell) page.Cell) *page.Table {
	tests := distinct(mapped(cells, func(c TransportCell) string { return c.Test }))
	table := &page.Table{Name: name, Title: title, Columns: page.Titles("Trained at")}
	for _, test := range tests {
		table.Columns = append(table.Columns, page.Column{Title: "Judged", Unit: "at " + test})
	}
	for _, train := range distinct(mapped(cells, func(c TransportCell) string { return c.Train })) {
		row := slices.Repeat([]page.Cell{asRate.ranged(unknown)}, len(tests))
		for i := range cells {
			if cells[i].Train == train {
				row[slices.Index(tests, cells[i].Test)] = figure(&cells[i])
			}
		}
		table.Add(append([]page.Cell{page.Text(train)}, row...)...)
	}
	return table
}

// plottedShifts is how many variables the figure of drift shows.
const plottedShifts = 10

func (s *siteView) shift(reference *siteView) []page.Block {
	shifts := describe.Shift(reference.Profile, s.Profile)
	if len(shifts) == 0 {
		return []page.Block{page.Note("%s has no variables to compare.", s.Name)}
	}
	table := &page.Table{Name: "shift_" + s.stem, Columns: []page.Column{
		{Title: "Variable"}, {Title: "Median", Unit: "at " + siteWords(reference.Name)}, {Title: "Median", Unit: "at " + s.Name}, {Title: "Drift in values"},
		{Title: "Hours measured a day", Unit: "at " + siteWords(reference.Name)}, {Title: "Hours measured a day", Unit: "at " + s.Name}, {Title: "Drift in rate"},
	}}
	for _, shift := range shifts {
		row := table.Add(page.Text(withUnit(shift.Label, shift.Unit)), asReading.cell(shift.ReferenceMedian), asReading.cell(shift.Median), asRate.cell(shift.ValueDrift),
			asRate.cell(shift.ReferencePerDay), asRate.cell(shift.PerDay), asRate.cell(shift.RateDrift))
		if shift.Shifted {
			row.Class = "marked"
		}
	}
	notable := len(filtered(shifts, func(shift describe.VariableShift) bool { return shift.Shifted }))
	return []page.Block{
		page.Prose("%d of %s differ notably, in their values or in how often they are measured.", notable, counted(len(shifts), "variable")),
		page.Columns(
			driftFigure("value-drift_"+s.stem, "Largest drifts in values", "Labels give medians, but drift weighs all percentiles. 0 is no change; 1 is a move by the variable's own spread, or a stuck feed.", shifts,
				func(shift describe.VariableShift) (eval.Number, string) {
					return shift.ValueDrift, asReading.text(shift.ReferenceMedian) + " → " + asReading.text(shift.Median) + " " + shift.Unit
				}),
			driftFigure("rate-drift_"+s.stem, "Largest drifts in measurement rate", "0.5 is a rate that halved or doubled; 1 is a variable that one site lacks.", shifts,
				func(shift describe.VariableShift) (eval.Number, string) {
					return shift.RateDrift, asRate.text(shift.ReferencePerDay) + " → " + asRate.text(shift.PerDay) + " a day"
				})),
		page.Fold{Summary: "Every variable", Blocks: []page.Block{table}},
	}
}

func driftFigure(name, title, caption string, shifts []describe.VariableShift, drift func(describe.VariableShift) (eval.Number, string)) *page.Figure {
	size := func(shift describe.VariableShift) eval.Number {
		value, _ := drift(shift)
		return value
	}
	shifts = filtered(shifts, func(shift describe.VariableShift) bool { return size(shift).Known() })
	slices.SortStableFunc(shifts, func(a, b describe.VariableShift) int { return cmp.Compare(size(b), size(a)) })
	panel := chart.Panel{X: chart.Axis{Label: "Drift", Max: 1.75}, Y: chart.Axis{Rows: []string{}}}
	for row, shift := range shifts[:min(len(shifts), plottedShifts)] {
		value, change := drift(shift)
		ink := chart.Light
		if value >= describe.NotableDrift {
			ink = chart.Muted
		}
		panel.X.Max, panel.Y.Rows = max(panel.X.Max, 1.75*float64(value)), append(panel.Y.Rows, shift.Label)
		panel.Add(rowBar(row, 0, value, ink), chart.Label{At: inRow(float64(row))(value), Text: change, Color: chart.Muted})
	}
	return &page.Figure{Name: name, Title: title, Chart: rowChart(panel, 19), Caption: page.Textf("%s Dark bars are notable.", caption)}
}
