package report

import (
	"slices"

	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/report/chart"
	"github.com/forewarn/forewarn/internal/report/page"
)

func (v *view) accuracy() []page.Block {
	return []page.Block{
		page.Prose("These figures judge single hours, each labelled positive from %d h before onset. They are the usual way to compare models, "+
			"but do not say what a unit will experience.", icu.LabelLead),
		v.perJudgedSite((*siteView).hasCases, func(s *siteView) []page.Block {
			blocks := []page.Block{page.Columns(s.rocFigure(), s.precisionFigure()), s.discriminationTable()}
			risks := filtered(s.candidates(), func(e *entry) bool { return e.Calibration != nil })
			if len(risks) == 0 {
				return append(blocks, page.Note("No system here gives a probability, so there is no calibration to judge."), s.benefitFigure())
			}
			return append(blocks, page.Columns(perSystem(risks, (*entry).calibrationFigure), s.benefitFigure()), s.calibrationTable(risks))
		}),
	}
}

func (s *siteView) discriminationTable() *page.Table {
	columns := []string{
		"AUROC|0.5 is chance", "AUROC|same hour", "AUROC|before onset", "AUPRC|" + asArea.text(s.Figures.LabelShare) + " is chance", "Best utility|1 is best",
	}
	table := s.systemTable("discrimination", "Discrimination", s.ranked, columns, func(e *entry) []page.Cell {
		return mapped([]eval.Estimate{e.AUROC, e.AUROCSameHour, e.AUROCBeforeOnset, e.AUPRC, e.BestUtility}, asArea.ranged)
	})
	table.Caption = "Utility is the score of the PhysioNet 2019 challenge, at the threshold that is best with hindsight."
	return table
}

func curveOf(points []eval.XY) []chart.Point {
	return mapped(points, func(p eval.XY) chart.Point { return at(p.X, p.Y) })
}

// informative is the ranked systems without the two whose curves are the line of chance.
func (s *siteView) informative() []*entry {
	return filtered(s.ranked, func(e *entry) bool { return e.Name != eval.AlwaysOn && e.Name != eval.Random })
}

var chanceKey = chart.Key{Label: "chance", Pen: baselinePens[eval.AlwaysOn]}

func (s *siteView) rocFigure() *page.Figure {
	panel := chart.Panel{X: chart.Share("Negative hours that are high"), Y: chart.Share("Positive hours that are high (recall)")}
	panel.Add(chart.Line{Points: []chart.Point{{}, {X: 1, Y: 1}}, Pen: chanceKey.Pen})
	keys := drawSystems(&panel, s.informative(), s.featured(), func(e *entry) []chart.Point { return curveOf(e.ROC) })
	return &page.Figure{Name: "roc_" + s.stem, Title: "ROC curve", Chart: chart.Single(panel, append(keys, chanceKey)...)}
}

func (s *siteView) precisionFigure() *page.Figure {
	const steadyFrom = 0.05 // the recall below which precision rests on a few hours, and swings
	top := 2 * s.Figures.LabelShare
	for _, e := range s.informative() {
		for _, p := range e.PR {
			if p.X >= steadyFrom && p.Y > top {
				top = p.Y
			}
		}
	}
	panel := chart.Panel{
		X: chart.Share("Positive hours that are high (recall)"),
		Y: chart.Axis{Label: "High hours that are positive (precision)", Percent: true, Max: min(1, 1.25*float64(top))},
	}
	panel.Add(chart.Horizontal(float64(s.Figures.LabelShare), chanceKey.Pen))
	keys := drawSystems(&panel, s.informative(), s.featured(), func(e *entry) []chart.Point { return curveOf(e.PR) })
	return &page.Figure{Name: "precision-recall_" + s.stem, Title: "Precision against recall", Chart: chart.Single(panel, append(keys, chanceKey)...)}
}

func (s *siteView) calibrationTable(risks []*entry) *page.Table {
	brier := format{decimals: 4}
	columns := []string{"Slope|1 is ideal", "Intercept|0 is ideal", "Brier score|lower is better", "Brier score|of one risk for all", "Fitted to give true risks"}
	table := s.systemTable("calibration", "Calibration", risks, columns, func(e *entry) []page.Cell {
		c, fitted := e.Calibration, "no"
		if e.card.Calibrated {
			fitted = "yes"
		} else if e.card.ScoreColumn != "" {
			fitted = "not known"
		}
		return []page.Cell{asRate.ranged(c.Slope), asRate.ranged(c.Intercept), brier.ranged(c.Brier), brier.cell(c.BrierPlain), page.Text(fitted)}
	})
	table.Caption = "A slope under 1 means that risks are too extreme; an intercept under 0, that they are too high. " +
		"A model that is not fitted to give true risks can still rank patients well."
	return table
}

func (e *entry) calibrationFigure() []page.Block {
	if len(e.Calibration.Curve) == 0 {
		return []page.Block{page.Note("There are too few patients for a calibration curve.")}
	}
	top, line := 0.0, chart.Line{Pen: e.pen}
	var dots []chart.Layer
	for _, bin := range e.Calibration.Curve {
		for _, risk := range []eval.Number{bin.Predicted, bin.Observed.Value, bin.Observed.Hi} {
			if risk.Known() {
				top = max(top, min(1, 1.05*float64(risk)))
			}
		}
		line.Points = append(line.Points, at(bin.Predicted, bin.Observed.Value))
		dots = append(dots, whisker(bin.Observed, e.pen.Color, chart.Dot, inColumn(float64(bin.Predicted)))...)
	}
	panel := chart.Panel{
		X: chart.Axis{Label: "Predicted risk", Percent: true, Max: top}, Y: chart.Axis{Label: "Hours that were positive", Percent: true, Max: top},
		Layers: append([]chart.Layer{chart.Line{Points: []chart.Point{{}, {X: top, Y: top}}, Pen: guide}, line}, dots...),
	}
	return []page.Block{&page.Figure{
		Name: "calibration_" + e.stem, Title: "Calibration curve", Rank: page.Detail,
		Chart: chart.Single(panel, chart.Key{Label: e.label(), Pen: e.pen}, chart.Key{Label: "ideal", Pen: guide}),
	}}
}

func (s *siteView) benefitFigure() page.Block {
	const per = 1000
	entries := filtered(s.candidates(), func(e *entry) bool { return len(e.NetBenefit) > 0 })
	if len(entries) == 0 {
		return page.Note("Net benefit cannot be computed here.")
	}
	curve := func(e *entry, benefit func(eval.Benefit) eval.Number) []chart.Point {
		return mapped(e.NetBenefit, func(b eval.Benefit) chart.Point { return at(eval.Number(b.Risk), per*benefit(b)) })
	}
	top, all := per*float64(s.Figures.LabelShare), chart.Key{Label: "act on all", Pen: baselinePens[eval.AlwaysOn]}
	panel := chart.Panel{
		X: chart.Axis{Label: "Risk from which acting is worth its cost", Percent: true, Zero: true},
		Y: chart.Axis{Label: "Net true positives per 1,000 hours", Min: -top / 4, Max: top},
	}
	keys := drawSystems(&panel, entries, s.featured(), func(e *entry) []chart.Point { return curve(e, func(b eval.Benefit) eval.Number { return b.System }) })
	panel.Add(chart.Horizontal(0, guide), chart.Line{Points: curve(entries[0], func(b eval.Benefit) eval.Number { return b.All }), Pen: all.Pen})
	return &page.Figure{
		Name: "net-benefit_" + s.stem, Title: "Net benefit", Chart: chart.Single(panel, slices.Concat(keys, []chart.Key{all, {Label: "act on none", Pen: guide}})...),
		Caption: "A probability is taken at its word; any other score, at its frozen threshold. " +
			"A system is of use where it lies above both plain policies; one whose risks are far too high lies on “act on all”.",
	}
}
