package report

import (
	"slices"

	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/report/chart"
	"github.com/forewarn/forewarn/internal/report/page"
)

func (v *view) compare() []page.Block {
	return []page.Block{
		page.Prose("A system is worth having only if it beats three baselines that know nothing of the patient: " +
			"<b>always-on</b> screens everyone, <b>random</b> draws lots, and <b>timetable</b> alerts at the hours of a stay when onsets are commonest."),
		v.perJudgedSite((*siteView).hasFigures, func(s *siteView) []page.Block {
			blocks := []page.Block{s.obstacleNotice()}
			if s.canRank() {
				blocks = []page.Block{s.rankingTable()}
			}
			if len(s.frozen()) > 0 {
				blocks = append(blocks, s.frozenTable())
			}
			if inUse := s.inUseTable(); len(inUse.Rows) > 0 {
				blocks = append(blocks, inUse)
			}
			if s.canRank() {
				blocks = append(blocks, page.Fold{Summary: "The ranking as a figure, and at other targets", Blocks: []page.Block{
					page.Columns(s.rankingFigure(), s.matchedTable()),
				}})
			}
			return append(blocks, v.inputNotes(s)...)
		}),
	}
}

func (s *siteView) loadColumn() string { return "All alerts|a shift, " + counted(s.study.Beds, "bed") }

// matchedCell marks a burden that no threshold of the system's own reaches.
func (e *entry) matchedCell(match eval.Match) page.Cell {
	cell := asRate.ranged(match.Burden)
	if match.LeansOnAlwaysOn && e.Name != eval.AlwaysOn {
		cell.Detail = "leans on always-on"
	}
	return cell
}

func (s *siteView) rankingTable() *page.Table {
	withNEWS2 := s.system(eval.NEWS2) != nil
	columns := []string{"False alerts|per patient-day", s.loadColumn(), "Same-hour AUROC|0.5 is chance"}
	if withNEWS2 {
		columns = append(columns, "False alerts|against NEWS2")
	}
	table := s.systemTable("ranking", "Matched to catch "+target(s.study)+" of cases in time", s.ranked, append(columns, "Against the baselines"),
		func(e *entry) []page.Cell {
			cells := []page.Cell{e.matchedCell(e.Burden), asTenths.ranged(s.perShift(e.Burden.AlertsPerDay)), asArea.ranged(e.AUROCSameHour)}
			if withNEWS2 {
				cells = append(cells, e.againstNEWS2())
			}
			return append(cells, s.againstBaselines(e))
		})
	table.Caption = "Matching picks each threshold with hindsight, to compare like with like. Same-hour AUROC compares patients at the same hour of their stays, " +
		"so the clock earns nothing: a gain counts when it shows there too. “Leans on always-on” means that no threshold short of alerting on everyone reaches the target."
	return table
}

// isUnclear reports whether a contrast has an interval, and that does not settle which is better.
func isUnclear(c eval.Contrast) bool {
	d := c.Difference
	return c.Standing == eval.Unclear || d.HasInterval() && d.Lo <= 0 && d.Hi >= 0
}

func (e *entry) againstNEWS2() page.Cell {
	return contrastCell(e.Against(eval.NEWS2), asPercent.withSign(), func(ratio eval.Estimate) eval.Estimate { return scaled(complement(ratio), -1) })
}

// againstBaselines gives the worst of a system's standings against the baselines.
func (s *siteView) againstBaselines(e *entry) page.Cell {
	if e.Baseline {
		return page.Text("a baseline")
	}
	with := func(test func(eval.Contrast) bool) []string {
		return mapped(filtered(s.ranked, func(other *entry) bool {
			c := e.Against(other.Name)
			return other.Baseline && c != nil && test(c.Burden)
		}), func(other *entry) string { return other.Name })
	}
	worse := with(func(c eval.Contrast) bool { return c.Standing == eval.Worse })
	behind := with(func(c eval.Contrast) bool { return c.Difference.Value >= 0 })
	unclear := with(isUnclear)
	switch {
	case len(worse) > 0:
		return page.Cell{Text: "worse than " + worse[0], Tone: page.Bad}
	case len(behind) > 0:
		return page.Cell{Text: "does not beat " + behind[0], Tone: page.Bad}
	case len(unclear) > 0:
		return page.Cell{Text: "not clearly better than " + unclear[0], Tone: page.Caution}
	case len(with(func(c eval.Contrast) bool { return c.Standing != eval.Better })) > 0:
		return page.Text("ahead, untested")
	}
	return page.Cell{Text: "beats them all", Tone: page.Good}
}

func (s *siteView) rankingFigure() *page.Figure {
	panel := chart.Panel{X: chart.Axis{Label: burdenLabel, Zero: true}, Y: chart.Axis{Rows: mapped(s.ranked, (*entry).label)}}
	for row, e := range s.ranked {
		panel.Add(whisker(e.Burden.Burden, e.pen.Color, chart.Dot, inRow(float64(row)))...)
	}
	return &page.Figure{
		Name: "ranking_" + s.stem, Title: "False alerts at " + target(s.study) + " of cases caught in time", Chart: rowChart(panel, 26),
		Caption: "Two intervals can overlap while the paired difference is clear.",
	}
}

func (s *siteView) matchedTable() *page.Table {
	return s.matchTable("matched", burdenLabel+", by cases caught in time", func(e *entry) []eval.Match { return e.Matched })
}

func (s *siteView) matchTable(name, title string, matches func(*entry) []eval.Match) *page.Table {
	columns := mapped(matches(s.ranked[0]), func(m eval.Match) string { return "at " + asPercent.text(eval.Number(m.Detection)) })
	return s.systemTable(name, title, s.ranked, columns, func(e *entry) []page.Cell { return mapped(matches(e), e.matchedCell) })
}

// frozen is the candidates that have a frozen threshold.
func (s *siteView) frozen() []*entry {
	return filtered(s.candidates(), func(e *entry) bool { return e.Frozen != nil })
}

func (s *siteView) pointColumns() []string {
	return []string{
		"Threshold", "Cases caught|in time", "False alerts|per patient-day", s.loadColumn(),
		"Interruptions|a day, " + counted(s.study.Beds, "bed"), "Alerts|per case caught", "Median lead|hours",
	}
}

func (s *siteView) pointCells(p *eval.Point) []page.Cell {
	load, threshold := s.perShift(p.AlertsPerDay), page.Cell{Text: scoreText(float64(p.Threshold)), Number: true}
	if p.TimeInAlert.Value == 1 {
		threshold.Detail = "always high"
	}
	return []page.Cell{
		threshold,
		asPercent.ranged(p.TimelyDetection), asRate.ranged(p.FalseAlertsPerDay), asTenths.ranged(load),
		asCount.ranged(scaled(load, shiftsPerDay)), asCount.ranged(p.AlertsPerCase), asTenths.ranged(p.MedianLeadH),
	}
}

func (s *siteView) frozenTable() *page.Table {
	table := s.systemTable("frozen", "At the frozen threshold", s.frozen(), s.pointColumns(),
		func(e *entry) []page.Cell { return s.pointCells(&e.Frozen.Point) })
	if origins := mapped(s.frozen(), s.frozenOrigin); len(distinct(origins)) == 1 {
		table.Title += ", " + origins[0]
	} else {
		for i, origin := range origins {
			table.Rows[i].Cells[0].Detail = origin
		}
	}
	table.Caption = "A frozen threshold is chosen once and applied unchanged, as it would be in practice. A rule's few thresholds can overshoot the target. " +
		"Lead runs from the first high score, however early, and counts as 0 for a case that had none."
	if slices.ContainsFunc(s.systems, s.setHere) {
		table.Caption += " One that was set here was chosen with these cases in view: only other patients can test it."
	}
	return table
}

func (s *siteView) inUseTable() *page.Table {
	table := s.systemTable("in-use", "At the thresholds in use today", nil, s.pointColumns(), nil)
	for _, e := range s.systems {
		for i := range slices.Backward(e.Points) {
			if p := &e.Points[i]; e.isInUse(p) {
				table.Add(append([]page.Cell{e.nameCell()}, s.pointCells(p)...)...)
			}
		}
	}
	return table
}

// inputNotes says which systems had less to go on at this site than they were made for.
func (v *view) inputNotes(s *siteView) []page.Block {
	var notes page.List
	for _, e := range s.systems {
		if len(e.Lacking) > 0 {
			fate := "It treats what it lacks as never measured."
			if !e.card.Learned {
				fate = "What it lacks scores 0 points."
			}
			labels := mapped(e.Lacking, func(name string) string { return "“" + v.variable(name).Label + "”" })
			notes = append(notes, page.Textf("<b>%s</b> lacks %s here. %s", e.Name, listed(labels), fate))
		}
		if e.Unscored > 0 || e.card.ScoreColumn != "" {
			notes = append(notes, page.Textf("<b>%s</b> had no score in %s of hours. Such an hour raises no alert.", e.Name, asShare.text(e.Unscored)))
		}
		if e.SeenStays > 0 && s.Judged != InSample {
			notes = append(notes, page.Textf("<b>%s</b> was fitted on %s of the stays that judge it here.", e.Name, count(e.SeenStays)))
		}
	}
	if len(notes) == 0 {
		return nil
	}
	return []page.Block{page.Heading("What the systems had to go on"), notes}
}
