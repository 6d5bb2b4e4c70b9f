package report

import (
	"slices"

	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/report/chart"
)

const (
	burdenLabel   = "False alerts per patient-day"
	episodesLabel = "False episodes per patient-day"
	bandOpacity   = 0.16
)

func at(x, y eval.Number) chart.Point { return chart.Point{X: float64(x), Y: float64(y)} }

// featured is the systems that a crowded figure sets off: the leader, and NEWS2.
func (s *siteView) featured() []*entry {
	return filtered(s.ranked, func(e *entry) bool { return e == s.leader || e.Name == eval.NEWS2 })
}

// drawSystems adds a line per system, the first on top and the featured ones heavier, and returns their keys.
func drawSystems(panel *chart.Panel, entries, featured []*entry, curve func(*entry) []chart.Point) []chart.Key {
	keys := make([]chart.Key, len(entries))
	for i, e := range slices.Backward(entries) {
		keys[i] = chart.Key{Label: e.label(), Pen: e.pen.Wide(1.3)}
		if slices.Contains(featured, e) {
			keys[i].Pen = e.pen.Wide(2.4)
		}
		panel.Add(chart.Line{Points: curve(e), Pen: keys[i].Pen})
	}
	return keys
}

// sweep traces two figures over the system's thresholds, from strict to loose.
func (e *entry) sweep(place func(*eval.Point) chart.Point) []chart.Point {
	points := make([]chart.Point, len(e.Points))
	for i := range e.Points {
		points[i] = place(&e.Points[i])
	}
	return points
}

func timelyPoint(p *eval.Point) chart.Point {
	return at(p.FalseAlertsPerDay.Value, p.TimelyDetection.Value)
}

// timelyCurve starts where no alert is raised, as the matching of burdens does.
func timelyCurve(e *entry) []chart.Point {
	return slices.Insert(e.sweep(timelyPoint), 0, chart.Point{})
}

// band shades the interval of the burden at each detection.
func band(steps []eval.BandStep, ink chart.Color) chart.Band {
	shaded := chart.Band{Color: chart.Tint(ink, bandOpacity)}
	for _, step := range steps {
		shaded.Low = append(shaded.Low, at(step.Burden.Lo, eval.Number(step.Detection)))
		shaded.High = append(shaded.High, at(step.Burden.Hi, eval.Number(step.Detection)))
	}
	return shaded
}

// timelyChart plots cases caught in time against false alerts, over the chance line.
func (s *siteView) timelyChart(entries, banded []*entry) chart.Chart {
	everyone, chance := timelyPoint(&s.Figures.AlwaysOn), baselinePens[eval.AlwaysOn]
	panel := chart.Panel{
		X: chart.Axis{Label: burdenLabel, Max: 1.03 * everyone.X},
		Y: chart.Share("Cases caught in time"),
	}
	panel.Add(chart.Horizontal(s.study.Target, guide),
		chart.Label{At: chart.Point{Y: s.study.Target}, Text: "target", Color: chart.Muted, Lift: 9})
	for _, e := range banded {
		panel.Add(band(e.Band, e.pen.Color))
	}
	panel.Add(chart.Line{Points: []chart.Point{{}, everyone}, Pen: chance})
	keys := drawSystems(&panel, filtered(entries, func(e *entry) bool { return e.Name != eval.AlwaysOn }), banded, timelyCurve)
	keys = append(keys, chart.Key{Label: "chance line", Pen: chance})

	inUse := false
	for _, e := range entries {
		for i := range e.Points {
			if p := &e.Points[i]; e.isInUse(p) {
				panel.Add(chart.Marks{Points: []chart.Point{timelyPoint(p)}, Color: e.pen.Color, Shape: chart.Diamond})
				inUse = true
			}
		}
	}
	if inUse {
		keys = append(keys, chart.Key{Label: "in use today", Pen: guide, Shape: chart.Diamond})
	}
	return chart.Single(panel, keys...)
}

// whisker draws an estimate as a dot on its interval. place puts a value in the panel.
func whisker(e eval.Estimate, ink chart.Color, shape chart.Shape, place func(eval.Number) chart.Point) []chart.Layer {
	return []chart.Layer{
		chart.Line{Points: []chart.Point{place(e.Lo), place(e.Hi)}, Pen: chart.Pen{Color: ink}},
		chart.Marks{Points: []chart.Point{place(e.Value)}, Color: ink, Shape: shape},
	}
}

// inRow places values along a row of a panel.
func inRow(row float64) func(eval.Number) chart.Point {
	return func(value eval.Number) chart.Point { return chart.Point{X: float64(value), Y: row} }
}

// inColumn places values up a column of a panel.
func inColumn(column float64) func(eval.Number) chart.Point {
	return func(value eval.Number) chart.Point { return chart.Point{X: column, Y: float64(value)} }
}

// rowBar is a bar along a row of a panel.
func rowBar(row int, from, to eval.Number, ink chart.Color) chart.Bar {
	return chart.Bar{From: inRow(float64(row) - 0.34)(from), To: inRow(float64(row) + 0.34)(to), Color: ink}
}

// rowChart is a chart whose height follows from its panel's rows.
func rowChart(panel chart.Panel, pitch float64, legend ...chart.Key) chart.Chart {
	return chart.Chart{Panels: []chart.Panel{panel}, Height: 52 + pitch*float64(len(panel.Y.Rows)), Legend: legend}
}
