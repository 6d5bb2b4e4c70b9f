package chart

import (
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Axis covers its panel's data and ends on round numbers, unless Max is above Min.
type Axis struct {
	Label    string
	Min, Max float64
	Zero     bool     // always show 0
	Percent  bool     // values are shares
	Bare     bool     // grid lines without numbers, for a panel above one that has them
	Step     float64  // between ticks, chosen if unset
	Ticks    []Tick   // in place of numbers
	Rows     []string // a y axis of categories, from the top; category i lies at i
}

// Tick is a labelled place on an axis.
type Tick = plot.Tick

// Share is an axis from 0% to 100%.
func Share(label string) Axis { return Axis{Label: label, Max: 1, Percent: true} }

// extent is the range of the finite values seen.
type extent struct {
	low, high float64
	any       bool
}

func (e *extent) include(value float64) {
	switch {
	case !finite(value):
	case e.any:
		e.low, e.high = min(e.low, value), max(e.high, value)
	default:
		*e = extent{value, value, true}
	}
}

func finite(value float64) bool { return !math.IsNaN(value) && !math.IsInf(value, 0) }

// apply styles the axis and returns the places of its grid lines.
func (a *Axis) apply(axis *plot.Axis, data extent, intervals int, room vg.Length) []Tick {
	axis.Label.Text, axis.Label.Padding = fit(a.Label, labelSize, room-2*gutter), 5
	axis.Label.TextStyle = style(labelSize, Ink, axis.Label.TextStyle.XAlign, axis.Label.TextStyle.YAlign)
	axis.Tick.Label = style(tickSize, Muted, axis.Tick.Label.XAlign, axis.Tick.Label.YAlign)
	axis.Width, axis.Tick.Width, axis.Tick.Length, axis.Padding = 0, 0, 0, 4

	if a.Rows != nil {
		ticks := make([]Tick, len(a.Rows))
		for i, name := range a.Rows {
			ticks[i] = Tick{Value: float64(i), Label: fit(name, tickSize, 0.64*room)}
		}
		axis.Tick.Label.Color, axis.Tick.Marker = Ink, plot.ConstantTicks(ticks)
		axis.Min, axis.Max, axis.Scale = -0.6, float64(len(a.Rows))-0.4, plot.InvertedScale{Normalizer: plot.LinearScale{}}
		return nil
	}

	var step float64
	axis.Min, axis.Max, step = a.span(data, intervals)
	ticks := a.Ticks
	if ticks == nil {
		for k := math.Ceil(axis.Min/step - 1e-9); k*step <= axis.Max+step*1e-9; k++ {
			ticks = append(ticks, Tick{Value: min(max(k*step, axis.Min), axis.Max), Label: a.format(k*step, step)})
		}
	}
	if axis.Tick.Marker = plot.ConstantTicks(ticks); a.Bare {
		axis.Tick.Marker = plot.ConstantTicks{}
	}
	return ticks
}

func (a *Axis) span(data extent, intervals int) (low, high, step float64) {
	fixed := a.Max > a.Min
	if fixed {
		data = extent{a.Min, a.Max, true}
	} else if a.Zero || !data.any {
		data.include(0)
	}
	if size := max(math.Abs(data.low), math.Abs(data.high)); data.high-data.low <= size*1e-9 {
		data.low, data.high = data.low-size/10, data.high+size/10
		if size == 0 {
			data.high = 1
		}
	}
	if step = a.Step; step == 0 {
		step = RoundStep((data.high - data.low) / float64(intervals))
	}
	if fixed {
		return data.low, data.high, step
	}
	return step * math.Floor(data.low/step+1e-9), step * math.Ceil(data.high/step-1e-9), step
}

// RoundStep is the nearest of 1, 2 or 5 times a power of ten.
func RoundStep(rough float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(rough)))
	switch digit := rough / power; {
	case digit < 1.42:
		return power
	case digit < 3.2:
		return 2 * power
	case digit < 7.1:
		return 5 * power
	}
	return 10 * power
}

func (a *Axis) format(value, step float64) string {
	suffix := ""
	if a.Percent {
		value, step, suffix = 100*value, 100*step, "%"
	}
	if value == 0 {
		return "0" + suffix
	}
	text := strconv.FormatFloat(value, 'f', max(0, int(math.Ceil(-math.Log10(step)-1e-9))), 64)
	if len(text) > 9 {
		text = strconv.FormatFloat(value, 'g', 4, 64)
	}
	return strings.Replace(text, "-", "−", 1) + suffix
}

// grid draws a faint line at each tick.
type grid struct{ x, y []Tick }

func (g grid) Plot(c draw.Canvas, p *plot.Plot) {
	across, up := p.Transforms(&c)
	var path vg.Path
	for _, tick := range g.x {
		path.Move(vg.Point{X: across(tick.Value), Y: c.Min.Y})
		path.Line(vg.Point{X: across(tick.Value), Y: c.Max.Y})
	}
	for _, tick := range g.y {
		path.Move(vg.Point{X: c.Min.X, Y: up(tick.Value)})
		path.Line(vg.Point{X: c.Max.X, Y: up(tick.Value)})
	}
	c.SetLineStyle(draw.LineStyle{Color: Faint, Width: 0.8})
	c.Stroke(path)
}
