package report

import (
	"fmt"

	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/report/chart"
	"github.com/forewarn/forewarn/internal/report/page"
)

func (v *view) timing() []page.Block {
	return []page.Block{
		page.Prose("When each case was first scored high, at the frozen threshold. A first warning days ahead counts as early here, though staff could hardly link it to the onset."),
		v.perJudgedSite((*siteView).hasCases, func(s *siteView) []page.Block {
			frozen := s.frozen()
			if len(frozen) == 0 {
				return []page.Block{page.Note("No threshold could be frozen.")}
			}
			tables := s.flagTables("frozen", "at the frozen threshold", frozen, func(e *entry) *eval.Flags { return &e.Frozen.Flags })
			if risks := filtered(frozen, func(e *entry) bool { return e.Frozen.AtHalf != nil }); len(risks) > 0 {
				tables = append(tables, page.Prose("A probability of 0.5 is a usual cut for a model trained with balanced classes. A calibrated risk seldom gets that high."))
				tables = append(tables, s.flagTables("half", "at a probability of 0.5", risks, func(e *entry) *eval.Flags { return e.Frozen.AtHalf })...)
			}
			return []page.Block{
				page.Columns(s.outcomesFigure(frozen), perSystem(frozen, (*entry).leadFigures)),
				page.Fold{Summary: "Hourly precision and recall, and lead counted from the label", Blocks: tables},
			}
		}),
	}
}

func (s *siteView) outcomesFigure(entries []*entry) *page.Figure {
	shades := []chart.Color{slate, steel, chart.RGB(0xd5dae0)}
	panel := chart.Panel{X: chart.Share("Share of cases"), Y: chart.Axis{Rows: mapped(entries, (*entry).label)}}
	for row, e := range entries {
		t, start := &e.Frozen.Flags.FromOnset, eval.Number(0)
		for i, share := range []eval.Estimate{t.Early, t.Late, t.Missed} {
			panel.Add(rowBar(row, start, min(1, start+share.Value), shades[i]))
			start += share.Value
		}
		if t.Early.Value > 0.15 {
			panel.Add(chart.Label{At: inRow(float64(row))(0), Text: asPercent.text(t.Early.Value), Color: chart.White})
		}
	}
	var keys []chart.Key
	for i, label := range []string{"early: before onset", "late", "missed"} {
		keys = append(keys, chart.Key{Label: label, Pen: chart.Pen{Color: shades[i]}, Shape: chart.Block})
	}
	return &page.Figure{Name: "early-late-missed_" + s.stem, Title: "Early, late or missed", Chart: rowChart(panel, 28, keys...)}
}

func (e *entry) leadFigures() []page.Block {
	figures := []page.Block{e.leadFigure("lead", "Lead time at the frozen threshold", "onset", &e.Frozen.Flags.FromOnset)}
	if half := e.Frozen.AtHalf; half != nil && len(half.FromLabel.Leads) > 0 {
		moment := fmt.Sprintf("the label (onset − %d h)", icu.LabelLead)
		figures = append(figures, e.leadFigure("lead-at-half", "Lead time at a probability of 0.5", moment, &half.FromLabel))
	}
	return figures
}

// leadBinHours is the width of a bin that was not joined with its neighbours.
const leadBinHours = 6

func (e *entry) leadFigure(name, title, moment string, timing *eval.Timing) page.Block {
	if len(timing.Leads) == 0 {
		return page.Note("Too few cases were warned of early to show their lead times.")
	}
	panel := chart.Panel{
		X: chart.Axis{Label: "Hours from the first high score to " + moment, Ticks: []chart.Tick{{Label: "0"}}},
		Y: chart.Axis{Label: fmt.Sprintf("Cases per %d h", leadBinHours), Zero: true},
	}
	for _, bin := range timing.Leads {
		end, label, ink := bin.To, count(bin.To), e.pen.Color
		if bin.To == 0 {
			end, label, ink = bin.From+leadBinHours, "more", chart.Tint(ink, 0.45)
		}
		height := float64(bin.Stays*leadBinHours) / float64(end-bin.From) // so that area counts cases
		panel.Add(chart.Bar{From: chart.Point{X: float64(bin.From) + 0.15}, To: chart.Point{X: float64(end) - 0.15, Y: height}, Color: ink})
		panel.X.Max, panel.X.Ticks = float64(end), append(panel.X.Ticks, chart.Tick{Value: float64(end), Label: label})
	}
	return &page.Figure{
		Name: name + "_" + e.stem, Title: title, Rank: page.Detail, Chart: chart.Chart{Panels: []chart.Panel{panel}, Height: 190},
		Caption: page.Textf("Among leads of at most 48 h, the median is %s h and the mean %s h. A pale bar holds all longer leads.",
			asReading.text(timing.MedianLeadH), asTenths.text(timing.MeanLeadH)),
	}
}

// flagTables describes the high hours at one threshold of each system.
func (s *siteView) flagTables(name, where string, entries []*entry, flags func(*entry) *eval.Flags) []page.Block {
	hourly := s.systemTable("hourly-"+name, "High hours, "+where, entries, []string{"Precision", "Recall", "Share that belongs to cases"},
		func(e *entry) []page.Cell {
			return mapped([]eval.Estimate{flags(e).Precision, flags(e).Recall, flags(e).InSepticStays}, asShare.ranged)
		})
	columns := []string{"Missed"}
	for _, moment := range []string{"onset", "label"} {
		columns = append(columns, "Early|before "+moment, "Late|from "+moment+" on", "Median lead|h to "+moment, "Mean lead|h to "+moment)
	}
	firsts := s.systemTable("first-"+name, "First warnings, "+where, entries, columns, func(e *entry) []page.Cell {
		cells := []page.Cell{asPercent.ranged(flags(e).FromOnset.Missed)}
		for _, t := range []eval.Timing{flags(e).FromOnset, flags(e).FromLabel} {
			cells = append(cells, asPercent.ranged(t.Early), asPercent.ranged(t.Late), asTenths.cell(t.MedianLeadH), asTenths.cell(t.MeanLeadH))
		}
		return cells
	})
	firsts.Caption = page.Textf("The hourly label turns on %d h before onset. Leads here are of early cases, and at most 48 h.", icu.LabelLead)
	return []page.Block{hourly, firsts}
}
