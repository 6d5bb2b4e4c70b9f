package report

import (
	"fmt"
	"slices"

	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/report/chart"
	"github.com/forewarn/forewarn/internal/report/page"
)

var verdictTones = map[eval.Verdict]page.Tone{eval.Pass: page.Good, eval.Caution: page.Caution, eval.Fail: page.Bad}

func verdictCell(verdict eval.Verdict) page.Cell {
	if verdict == eval.Unknown {
		return page.Text("cannot tell")
	}
	return page.Cell{Text: string(verdict), Tone: verdictTones[verdict]}
}

func (v *view) audits() []page.Block {
	return []page.Block{
		page.Prose("Good figures can have bad causes: too few cases, alerts that fire on admission, or a score that only tracks the clock. Each check has a verdict."),
		v.perJudgedSite((*siteView).hasFigures, func(s *siteView) []page.Block {
			blocks := []page.Block{auditTable("audits_"+s.stem, "The stays", append(slices.Clone(s.Figures.Audits), s.Profile.ArrivalAudit(s.Exclusions)))}
			if !s.canRank() || len(s.candidates()) == 0 {
				return blocks
			}
			return append(blocks, s.auditGrid(), perSystem(s.candidates(), func(e *entry) []page.Block {
				return []page.Block{page.Columns(auditTable("audits_"+e.stem, "The findings", e.Audits), s.onsetFigure(e))}
			}))
		}),
	}
}

func auditTable(name, title string, audits []eval.Audit) *page.Table {
	table := &page.Table{Name: name, Title: title, Columns: page.Titles("Check", "Verdict")}
	for _, audit := range audits {
		table.Add(page.Cell{Text: audit.Title, Detail: audit.Finding}, verdictCell(audit.Verdict))
	}
	return table
}

// auditGrid shows every system's verdicts at a glance.
func (s *siteView) auditGrid() *page.Table {
	var titles []string
	for _, e := range s.candidates() {
		for _, audit := range e.Audits {
			if !slices.Contains(titles, audit.Title) {
				titles = append(titles, audit.Title)
			}
		}
	}
	return s.systemTable("verdicts", "The systems", s.candidates(), titles, func(e *entry) []page.Cell {
		cells := make([]page.Cell, len(titles))
		for _, audit := range e.Audits {
			cells[slices.Index(titles, audit.Title)] = verdictCell(audit.Verdict)
		}
		return cells
	})
}

// hourRange names a bin of hours. An end of 0 is none.
func hourRange(from, to int) string {
	if to == 0 {
		return fmt.Sprintf("%d h on", from)
	}
	return fmt.Sprintf("%d–%d h", from, to)
}

func (s *siteView) onsetFigure(e *entry) page.Block {
	if e.Frozen == nil {
		return page.Note("No threshold could be frozen at which to divide the cases by time of onset.")
	}
	if len(e.Frozen.ByOnset) == 0 {
		return page.Note("There are too few cases to divide them by time of onset.")
	}
	panel := chart.Panel{X: chart.Share("Cases caught in time, at the frozen threshold")}
	panel.Add(chart.Vertical(float64(e.Frozen.Point.TimelyDetection.Value), guide))
	for row, bin := range e.Frozen.ByOnset {
		panel.Y.Rows = append(panel.Y.Rows, hourRange(bin.From, bin.To)+", "+counted(bin.Septic, "case"))
		panel.Add(whisker(bin.TimelyDetection, e.pen.Color, chart.Dot, inRow(float64(row)))...)
	}
	return &page.Figure{
		Name: "onset_" + e.stem, Title: "Detection by time from admission to onset", Rank: page.Detail, Chart: rowChart(panel, 28),
		Caption: "The grey line is all cases. A system that leans on the clock catches late onsets and misses early ones.",
	}
}
