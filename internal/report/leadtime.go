package report

import (
	"cmp"
	"slices"

	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/report/chart"
	"github.com/forewarn/forewarn/internal/report/page"
)

// publishedModel is the model of the paper whose measures this section repeats.
const publishedModel = "trend-logistic"

func (v *view) leadTime() []page.Block {
	return []page.Block{
		page.Prose("Published work often counts any high score before onset as a <b>detection</b>, however early, and each unbroken run of high scores " +
			"in another patient as one <b>false episode</b>. These measures are here for comparison with it. They cannot rank systems alone."),
		v.perJudgedSite((*siteView).hasFigures, func(s *siteView) []page.Block {
			points := page.Fold{Summary: "Operating points, threshold by threshold", Print: true, Blocks: []page.Block{perSystem(s.ranked, s.pointsTable)}}
			if !s.canRank() {
				return []page.Block{s.obstacleNotice(), points}
			}
			matched := s.matchTable("episodes", episodesLabel+", by cases detected at any time", func(e *entry) []eval.Match { return e.PaperMatched })
			return slices.Concat(s.bothViews(), []page.Block{
				page.Columns(s.tradeoffFigure(), s.detectionFigure()),
				page.Fold{Summary: "False episodes at matched detection", Blocks: []page.Block{matched}}, points,
			})
		}),
	}
}

// challenger is the system that this section sets against NEWS2: the published one, or else the best.
func (s *siteView) challenger() *entry {
	return cmp.Or(s.system(publishedModel), first(s.candidates(), func(e *entry) bool { return e.Name != eval.NEWS2 }))
}

func (s *siteView) contenders() []*entry {
	return filtered(s.ranked, func(e *entry) bool { return e == s.challenger() || e.Name == eval.NEWS2 })
}

// bothViews sets a system against NEWS2 by false episodes and by timely alerts, and says whether the two agree.
func (s *siteView) bothViews() []page.Block {
	everyone := &s.Figures.AlwaysOn
	flaw := page.Prose("An alarm that never turns off scores %s detection, %s h of lead and only %s false episodes per patient-day here, and tells staff nothing.",
		asPercent.text(everyone.Detection.Value), asReading.text(everyone.MedianLeadH.Value), asRate.text(everyone.FalseEpisodesPerDay.Value))
	subject, news := s.challenger(), s.system(eval.NEWS2)
	if subject == nil || news == nil || subject.Against(eval.NEWS2) == nil || len(news.PaperMatched) == 0 {
		return []page.Block{flaw}
	}

	// The first level of detection is the paper's headline.
	ours, theirs := subject.PaperMatched[0], news.PaperMatched[0]
	timely, name := subject.Against(eval.NEWS2).Burden, subject.label()
	ahead, aheadInTime := ours.Burden.Value < theirs.Burden.Value, timely.Difference.Value < 0 && !isUnclear(timely)
	verdict := page.Lead("<b>%s is not clearly ahead of NEWS2, by these measures or when an alert must be timely.</b>", name)
	switch {
	case ahead && aheadInTime:
		verdict = page.Lead("<b>%s is ahead of NEWS2 by these measures, and also when an alert must be timely.</b>", name)
	case ahead:
		verdict = page.Lead("<b>By these measures %s is ahead of NEWS2, but that does not survive once an alert must be timely.</b>", name)
	case aheadInTime:
		verdict = page.Lead("<b>%s is ahead of NEWS2 only when an alert must be timely.</b>", name)
	}
	return []page.Block{verdict, page.List{
		page.Textf("To detect %s of cases at any time before onset, it needs %s false episodes per patient-day; NEWS2 needs %s.",
			asPercent.text(eval.Number(theirs.Detection)), matchPhrase(ours), matchPhrase(theirs)),
		page.Textf("To catch %s in the %d h before onset, it needs %s false alerts per patient-day; NEWS2 needs %s. The difference is %s.",
			target(s.study), s.study.Window, asRate.text(subject.Burden.Burden.Value), asRate.text(news.Burden.Burden.Value), asRate.withSign().phrase(timely.Difference)),
		flaw.Text,
	}}
}

func matchPhrase(match eval.Match) string {
	if match.LeansOnAlwaysOn {
		return asRate.phrase(match.Burden) + " [leans on always-on]"
	}
	return asRate.phrase(match.Burden)
}

// episodeChart plots a figure against false episodes, with the alarm that never turns off as a point.
func (s *siteView) episodeChart(panel chart.Panel, figure func(*eval.Point) eval.Estimate) chart.Chart {
	place := func(p *eval.Point) chart.Point { return at(p.FalseEpisodesPerDay.Value, figure(p).Value) }
	panel.X = chart.Axis{Label: episodesLabel, Zero: true}
	keys := drawSystems(&panel, s.candidates(), s.contenders(), func(e *entry) []chart.Point { return e.sweep(place) })
	panel.Add(chart.Marks{Points: []chart.Point{place(&s.Figures.AlwaysOn)}, Color: chart.Ink, Shape: chart.Dot})
	return chart.Single(panel, append(keys, chart.Key{Label: eval.AlwaysOn, Pen: baselinePens[eval.AlwaysOn], Shape: chart.Dot})...)
}

func (s *siteView) tradeoffFigure() *page.Figure {
	panel := chart.Panel{Y: chart.Axis{Label: "Median lead time (h)", Zero: true}}
	return &page.Figure{
		Name: "tradeoff_" + s.stem, Title: "Lead time against false episodes",
		Chart:   s.episodeChart(panel, func(p *eval.Point) eval.Estimate { return p.MedianLeadH }),
		Caption: "The curves bend back because, at low thresholds, episodes run together into fewer and longer ones.",
	}
}

func (s *siteView) detectionFigure() *page.Figure {
	panel := chart.Panel{Y: chart.Share("Cases detected at any time before onset")}
	for _, e := range s.contenders() {
		panel.Add(band(e.PaperBand, e.pen.Color))
	}
	return &page.Figure{
		Name: "detection_" + s.stem, Title: "Detection against false episodes",
		Chart: s.episodeChart(panel, func(p *eval.Point) eval.Estimate { return p.Detection }), Caption: s.bandNote(s.contenders()),
	}
}

func (s *siteView) bandNote(banded []*entry) page.Markup {
	if s.Figures.Resamples == 0 || len(banded) == 0 {
		return ""
	}
	return page.Textf("Bands are 95%% intervals for %s.", listed(mapped(banded, (*entry).spoken)))
}

func (s *siteView) pointsTable(e *entry) []page.Block {
	table := &page.Table{
		Name: "points_" + e.stem,
		Columns: page.Titles("Threshold", "Detected|at any time", "Median lead|hours", "False episodes|per patient-day", "Caught|in time",
			"False alerts|per patient-day", "Interruptions|a day, "+counted(s.study.Beds, "bed"), "Time high|in other patients", "Utility|1 is best"),
		Caption: "q78 is the 78th percentile of the scores at the training sites, or else at the first. <code>operating_points.csv</code> has every threshold, with intervals.",
	}
	if !slices.ContainsFunc(e.Points, func(p eval.Point) bool { return isQuantile(&p) }) {
		table.Caption = "<code>operating_points.csv</code> has the intervals."
	}
	for i := range slices.Backward(e.Points) {
		p := &e.Points[i]
		if p.Closing || !e.isNotable(p) {
			continue
		}
		name := page.Cell{Text: "≥ " + scoreText(float64(p.Threshold)), Tags: e.marks(p)}
		if isQuantile(p) {
			name.Text = p.Name + ": " + name.Text
		}
		row := table.Add(name, asShare.cell(p.Detection.Value), asTenths.cell(p.MedianLeadH.Value), asRate.cell(p.FalseEpisodesPerDay.Value),
			asShare.cell(p.TimelyDetection.Value), asRate.cell(p.FalseAlertsPerDay.Value), asCount.cell(shiftsPerDay*s.perShift(p.AlertsPerDay).Value),
			asShare.cell(p.TimeInAlert.Value), asArea.cell(p.Utility.Value))
		if name.Tags != nil {
			row.Class = "marked"
		}
	}
	return []page.Block{table}
}
