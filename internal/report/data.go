package report

import (
	"cmp"
	"slices"

	"github.com/forewarn/forewarn/internal/describe"
	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/ingest"
	"github.com/forewarn/forewarn/internal/report/chart"
	"github.com/forewarn/forewarn/internal/report/page"
)

// The most rows that the lists of this section show. results.json has the rest.
const (
	plottedVariables = 48
	listedNames      = 50
)

func (v *view) dataChecks() []page.Block {
	return []page.Block{v.perSite(func(s *siteView) []page.Block {
		if s.Pooled {
			return nil
		}
		found := []page.Block{page.Heading("What reading found"), s.findings()}
		if dropped := v.droppedTable(s); len(dropped.Rows) > 0 {
			found = append(found, dropped)
		}
		blocks := []page.Block{
			page.Columns(page.Group{Blocks: found}, s.missingFigure()),
			page.Fold{Summary: "Each variable's coverage and range", Blocks: []page.Block{s.variableTable()}},
		}
		if codes := s.Findings.Unmapped; len(codes) > 0 {
			table := &page.Table{Name: "unmapped_" + s.stem, Columns: page.Titles("Code", "Readings")}
			for _, code := range codes[:min(len(codes), listedNames)] {
				table.Add(page.Text(code.Code), countCell(code.Readings))
			}
			blocks = append(blocks, page.Fold{Summary: "The commonest codes that no variable takes", Blocks: []page.Block{table}})
		}
		return blocks
	})}
}

func (s *siteView) findings() page.List {
	f := &s.Findings
	list := page.List{page.Textf("The format is <code>%s</code>. %s", f.Format, f.Onsets)}
	add := func(format string, args ...any) { list = append(list, page.Textf(format, args...)) }
	for _, note := range f.Notes {
		add("%s", note)
	}
	for _, join := range f.Joins {
		add("The table of %s covers %s of %s; %s of its %s match a stay.",
			join.Table, count(join.Covered), counted(join.Stays, "stay"), count(join.MatchedIDs), counted(join.IDs, "id"))
	}
	if f.RepeatedRows > 0 {
		add("Exported twice and read once: %s.", counted(f.RepeatedRows, "row"))
	}
	if !slices.ContainsFunc(f.Variables, func(c ingest.VariableCounts) bool { return c.Dropped() > 0 }) {
		add("No value was dropped.")
	}
	if never := filtered(s.Profile.Variables, func(v describe.Variable) bool { return !v.Measured }); len(never) > 0 {
		add("Never recorded: %s.", someOf(mapped(never, func(v describe.Variable) string { return v.Label })))
	}
	if len(f.Unused) > 0 {
		add("Columns that were not used: %s.", someOf(f.Unused))
	}
	if unmapped := len(f.Unmapped) + f.RareCodes; unmapped > 0 {
		add("No variable takes %s. Of those, %s belong to fewer than %d patients and are not named.", counted(unmapped, "code"), count(f.RareCodes), eval.MinPatients)
	}
	return list
}

// someOf lists names, or the first of too many.
func someOf(names []string) string {
	if len(names) > listedNames {
		names = append(slices.Clone(names[:listedNames]), count(len(names)-listedNames)+" more")
	}
	return listed(names)
}

func (v *view) droppedTable(s *siteView) *page.Table {
	table := &page.Table{Name: "dropped_" + s.stem, Title: "Values dropped", Columns: page.Titles("Variable", "Readings", "Dropped", "Why")}
	for _, c := range s.Findings.Variables {
		if c.Dropped()+c.Bounds > 0 {
			table.Add(page.Text(sentenceCase(v.variable(c.Variable).Label)), countCell(c.Readings), countCell(c.Dropped()), page.Text(c.Reasons()))
		}
	}
	return table
}

func (s *siteView) missingFigure() page.Block {
	variables := filtered(s.Profile.Variables, func(v describe.Variable) bool { return v.Measured && v.Missing.Known() })
	if len(variables) == 0 {
		return page.Note("There are too few patients to show what is missing.")
	}
	slices.SortStableFunc(variables, func(a, b describe.Variable) int { return cmp.Compare(a.Missing, b.Missing) })
	panel := chart.Panel{X: chart.Share("Without a reading")}
	never := chart.Marks{Color: chart.Ink, Shape: chart.Dot}
	for row, variable := range variables[:min(len(variables), plottedVariables)] {
		panel.Y.Rows = append(panel.Y.Rows, variable.Label)
		panel.Add(rowBar(row, 0, variable.Missing, chart.Light))
		never.Points = append(never.Points, inRow(float64(row))(1-variable.Coverage))
	}
	panel.Add(never)
	return &page.Figure{Name: "missing_" + s.stem, Title: "What is missing", Chart: rowChart(panel, 14,
		chart.Key{Label: "share of hours", Pen: chart.Pen{Color: chart.Light}, Shape: chart.Block},
		chart.Key{Label: "share of stays", Pen: casePen, Shape: chart.Dot})}
}

func (s *siteView) variableTable() *page.Table {
	table := &page.Table{
		Name:    "variables_" + s.stem,
		Columns: page.Titles("Variable", "Stays with a reading", "Hours without one", "5th percentile", "Median", "95th percentile"),
		Caption: "Ranges are percentiles, since a lowest or highest value is one patient's.",
	}
	for _, v := range s.Profile.Variables {
		if all := v.Values.All; v.Coverage.Known() && v.Measured || all.Median.Known() {
			table.Add(page.Text(withUnit(v.Label, v.Unit)), asShare.cell(v.Coverage), asShare.cell(v.Missing),
				asReading.cell(all.P5), asReading.cell(all.Median), asReading.cell(all.P95))
		}
	}
	return table
}
