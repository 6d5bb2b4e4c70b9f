package report

import (
	"cmp"
	"slices"

	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/report/chart"
	"github.com/forewarn/forewarn/internal/report/page"
)

// plottedGroups is the most subgroups that a figure shows; its table has them all.
const plottedGroups = 24

func (v *view) subgroups() []page.Block {
	return []page.Block{
		page.Prose("Each group at the one frozen threshold. A figure that would rest on fewer than %d patients is withheld, "+
			"and so is any that would let it be worked out by subtraction.", eval.MinPatients),
		v.perJudgedSite((*siteView).hasFigures, func(s *siteView) []page.Block {
			tabs := perSystem(s.candidates(), s.subgroupsOf)
			if len(tabs.Panes) == 0 {
				return []page.Block{page.Notice{Text: "No subgroup can be shown here: each is too small, or no threshold could be frozen."}}
			}
			return []page.Block{tabs}
		}),
	}
}

func groupLabel(grouping, group string) string {
	return sentenceCase(grouping) + ": " + cmp.Or(group, "not recorded")
}

// orWithheld tells a suppressed figure from one that does not exist.
func orWithheld(cell page.Cell, stays eval.Number) page.Cell {
	if !stays.Known() {
		cell.Text = page.Withheld
	}
	return cell
}

func (s *siteView) subgroupsOf(e *entry) []page.Block {
	if e.Frozen == nil {
		return nil
	}
	table := &page.Table{Name: "subgroups_" + e.stem, Columns: page.Titles("Group", "Cases", "Caught in time", "Other stays", "False alerts|per patient-day")}
	var shown []eval.Group
	var withheld []string
	for _, grouping := range e.Frozen.Subgroups {
		if grouping.Withheld {
			withheld = append(withheld, grouping.Name)
		}
		for _, g := range grouping.Groups {
			if g.Name == "" && len(grouping.Groups) == 1 {
				continue // the site does not record this
			}
			g.Name = groupLabel(grouping.Name, g.Name)
			table.Add(page.Text(g.Name), orWithheld(asCount.cell(g.Septic), g.Septic), orWithheld(asPercent.ranged(g.TimelyDetection), g.Septic),
				orWithheld(asCount.cell(g.NonSeptic), g.NonSeptic), orWithheld(asRate.ranged(g.FalseAlertsPerDay), g.NonSeptic))
			shown = append(shown, g)
		}
	}
	if !slices.ContainsFunc(shown, func(g eval.Group) bool { return g.TimelyDetection.Value.Known() || g.FalseAlertsPerDay.Value.Known() }) {
		return nil
	}
	shown = shown[:min(len(shown), plottedGroups)]
	figure := func(name, title string, axis chart.Axis, all eval.Estimate, of func(eval.Group) (estimate eval.Estimate, stays eval.Number)) *page.Figure {
		panel := chart.Panel{X: axis}
		panel.Add(chart.Vertical(float64(all.Value), guide))
		for row, g := range shown {
			estimate, stays := of(g)
			panel.Y.Rows = append(panel.Y.Rows, g.Name)
			if panel.Add(whisker(estimate, e.pen.Color, chart.Dot, inRow(float64(row)))...); !stays.Known() {
				panel.Add(chart.Label{At: inRow(float64(row))(0), Text: page.Withheld, Color: chart.Muted})
			}
		}
		return &page.Figure{Name: name + "_" + e.stem, Title: title, Chart: rowChart(panel, 20), Rank: page.Detail, Caption: "The grey line is all patients."}
	}
	blocks := []page.Block{
		page.Columns(
			figure("subgroup-detection", "Cases caught, by group", chart.Share("Cases caught in time"), e.Frozen.Point.TimelyDetection,
				func(g eval.Group) (eval.Estimate, eval.Number) { return g.TimelyDetection, g.Septic }),
			figure("subgroup-burden", "False alerts, by group", chart.Axis{Label: burdenLabel, Zero: true}, e.Frozen.Point.FalseAlertsPerDay,
				func(g eval.Group) (eval.Estimate, eval.Number) { return g.FalseAlertsPerDay, g.NonSeptic })),
		page.Fold{Summary: "Every group as a table", Blocks: []page.Block{table}},
	}
	if len(withheld) > 0 {
		blocks = append(blocks, page.Note("Some groups by %s are too small even to be named.", listed(withheld)))
	}
	return blocks
}
