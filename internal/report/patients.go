package report

import (
	"cmp"
	"fmt"

	"github.com/forewarn/forewarn/internal/describe"
	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/report/chart"
	"github.com/forewarn/forewarn/internal/report/page"
)

// The pens of the two kinds of patient, which no system has.
var (
	casePen  = chart.Pen{Color: slate}
	otherPen = chart.Pen{Color: steel, Dash: shortDash}
)

func (v *view) patients() []page.Block {
	return []page.Block{v.cohortTable(), v.perSite(func(s *siteView) []page.Block {
		if s.Pooled {
			return nil
		}
		return []page.Block{page.Columns(s.alignedFigure(), s.criteriaFigure())}
	})}
}

func quartiles(spread describe.Spread) page.Cell {
	return asReading.ranged(eval.Estimate{Value: spread.Median, Lo: spread.P25, Hi: spread.P75})
}

func (v *view) cohortTable() *page.Table {
	sites := v.hospitals()
	table := &page.Table{
		Name: "cohort", Title: "The stays at each site", Columns: page.Titles("Stays and patients"),
		Caption: page.Textf("Age and times are medians, with the middle half of stays below. A dash stands for a figure that would rest on fewer than %d patients.", eval.MinPatients),
	}
	for _, s := range sites {
		role := "judged only"
		if s.Trains {
			role = "trains"
		}
		table.Columns = append(table.Columns, page.Column{Title: s.Name, Unit: role})
	}
	row := func(label, class string, cell func(*siteView) page.Cell) {
		table.Add(append([]page.Cell{page.Text(label)}, mapped(sites, cell)...)...).Class = class
	}
	tally := func(label, class string, n func(*siteView) int) {
		row(label, class, func(s *siteView) page.Cell { return countCell(n(s)) })
	}
	outcome := v.Study.Outcome
	tally("Stays read", "", func(s *siteView) int { return s.Profile.Stays + s.Exclusions.Total() })
	tally("Excluded: under 8 h", "faint", func(s *siteView) int { return s.Exclusions.Short })
	tally("Excluded: still open", "faint", func(s *siteView) int { return s.Exclusions.Open })
	tally("Excluded: onset over 12 h after the record ends", "faint", func(s *siteView) int { return s.Exclusions.LateOnset })
	tally("Excluded: "+outcome+" on arrival", "faint", func(s *siteView) int { return s.Exclusions.OnArrival })
	tally("Stays included", "marked", func(s *siteView) int { return s.Profile.Stays })
	tally("Patients", "", func(s *siteView) int { return s.Profile.Patients })
	tally("Hours", "", func(s *siteView) int { return s.Profile.Hours })
	tally("Stays with "+outcome, "", func(s *siteView) int { return s.Profile.Septic })
	row("Share with "+outcome, "", func(s *siteView) page.Cell { return asShare.cell(s.Profile.Prevalence) })
	row("Age (years)", "", func(s *siteView) page.Cell { return quartiles(s.Profile.Age.All) })
	row("Male", "", func(s *siteView) page.Cell { return asShare.cell(s.Profile.Male) })
	row("Length of record (h)", "", func(s *siteView) page.Cell { return quartiles(s.Profile.Length.All) })
	row("Time to onset (h)", "", func(s *siteView) page.Cell { return quartiles(s.Profile.Onset) })
	judged := func(s *siteView) *eval.Site { return cmp.Or(s.Figures, &eval.Site{}) }
	tally("Stays judged", "marked", func(s *siteView) int { return judged(s).Stays })
	tally("Judged stays with "+outcome, "", func(s *siteView) int { return judged(s).Septic })
	return table
}

func (s *siteView) outcomeKeys() []chart.Key {
	return []chart.Key{{Label: "with " + s.study.Outcome, Pen: casePen}, {Label: "without", Pen: otherPen}}
}

func (s *siteView) alignedFigure() page.Block {
	const plottedVitals = 6
	vitals := filtered(s.Profile.Aligned, func(a describe.Aligned) bool { return len(a.Hours) > 1 && a.Name != "DBP" })
	if len(vitals) == 0 {
		return page.Note("There are too few cases to show their vital signs around onset.")
	}
	panels := mapped(vitals[:min(len(vitals), plottedVitals)], func(vital describe.Aligned) chart.Panel {
		line, shaded := chart.Line{Pen: casePen}, chart.Band{Color: chart.Tint(casePen.Color, bandOpacity)}
		for _, hour := range vital.Hours {
			place := inColumn(float64(hour.Hour))
			line.Points = append(line.Points, place(hour.Mean.Value))
			shaded.Low, shaded.High = append(shaded.Low, place(hour.Mean.Lo)), append(shaded.High, place(hour.Mean.Hi))
		}
		return chart.Panel{
			Title: withUnit(vital.Label, vital.Unit), X: chart.Axis{Label: "Hours from onset", Min: -24, Max: 6, Step: 6},
			Layers: []chart.Layer{chart.Vertical(0, guide), chart.Horizontal(float64(vital.NonSeptic), otherPen), shaded, line},
		}
	})
	for i := range panels[:max(0, len(panels)-2)] {
		panels[i].X.Label = ""
	}
	return &page.Figure{
		Name: "vitals_" + s.stem, Title: "Vital signs around onset", Chart: chart.Chart{Panels: panels, Columns: 2, Height: 136, Legend: s.outcomeKeys()},
		Caption: "Mean readings with their 95% interval, against the mean of all other stays.",
	}
}

// criteriaFigure shows how far the variables of the SIRS criteria differ by outcome.
func (s *siteView) criteriaFigure() page.Block {
	var panels []chart.Panel
	for _, name := range describe.SIRSVariables {
		variable := s.Profile.Variable(name)
		if variable == nil || !variable.Values.Septic.Median.Known() && !variable.Values.NonSeptic.Median.Known() {
			continue
		}
		panel := chart.Panel{Title: withUnit(variable.Label, variable.Unit), Y: chart.Axis{Rows: []string{"with", "without"}}}
		for row, spread := range []describe.Spread{variable.Values.Septic, variable.Values.NonSeptic} {
			ink, y := s.outcomeKeys()[row].Pen.Color, float64(row)
			panel.Add(chart.Line{Points: mapped([]eval.Number{spread.P5, spread.P95}, inRow(y)), Pen: chart.Pen{Color: ink}},
				rowBar(row, spread.P25, spread.P75, ink),
				chart.Line{Points: []chart.Point{inRow(y - 0.34)(spread.Median), inRow(y + 0.34)(spread.Median)}, Pen: chart.Pen{Color: chart.White, Width: 2}})
		}
		panels = append(panels, panel)
	}
	if len(panels) == 0 {
		return page.Note("There are too few readings to show the SIRS variables by outcome.")
	}
	return &page.Figure{
		Name: "sirs_" + s.stem, Title: fmt.Sprintf("The SIRS variables, with and without %s", s.study.Outcome),
		Chart:   chart.Chart{Panels: panels, Height: 102},
		Caption: "Boxes hold the middle half of readings, split at the median; lines run from the 5th to the 95th percentile.",
	}
}
