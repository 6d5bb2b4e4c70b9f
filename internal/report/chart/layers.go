package chart

import (
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Point is a place in a panel's data. One with a NaN is not drawn, and breaks a line.
type Point struct{ X, Y float64 }

// Layer is something drawn in a panel.
type Layer interface {
	plot.Plotter
	points() []Point // those that the axes must cover
}

// resolution is the least distance between a line's points: closer ones only add bytes.
const resolution = 1.5

// project gives the runs of drawable points, on the canvas.
func project(c *draw.Canvas, p *plot.Plot, points []Point) [][]vg.Point {
	across, up := p.Transforms(c)
	var runs [][]vg.Point
	broken := true
	for _, point := range points {
		if !finite(point.X) || !finite(point.Y) {
			broken = true
			continue
		}
		if broken {
			runs, broken = append(runs, nil), false
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], vg.Point{X: across(point.X), Y: up(point.Y)})
	}
	return runs
}

func thin(run []vg.Point) []vg.Point {
	kept := run[:1]
	for i, point := range run[1:] {
		step := point.Sub(kept[len(kept)-1])
		if i == len(run)-2 || step.Dot(step) >= resolution*resolution {
			kept = append(kept, point)
		}
	}
	return kept
}

// slack widens the clipping area, so that rounding does not cut what lies on an axis's end.
func slack(c draw.Canvas) draw.Canvas { return draw.Crop(c, -0.1, 0.1, -0.1, 0.1) }

// Line joins its points.
type Line struct {
	Points []Point
	Pen    Pen
}

func (l Line) points() []Point { return l.Points }

// Plot implements plot.Plotter.
func (l Line) Plot(c draw.Canvas, p *plot.Plot) {
	clip := slack(c)
	for _, run := range project(&c, p, l.Points) {
		c.StrokeLines(l.Pen.style(), clip.ClipLinesXY(thin(run))...)
	}
}

// Band fills the area between two lines.
type Band struct {
	Low, High []Point
	Color     Color
}

func (b Band) points() []Point { return slices.Concat(b.Low, b.High) }

// Plot implements plot.Plotter.
func (b Band) Plot(c draw.Canvas, p *plot.Plot) {
	lows, highs, clip := project(&c, p, b.Low), project(&c, p, b.High), slack(c)
	for i := range min(len(lows), len(highs)) {
		slices.Reverse(highs[i])
		c.FillPolygon(b.Color, clip.ClipPolygonXY(slices.Concat(thin(lows[i]), thin(highs[i]))))
	}
}

// Bar fills the rectangle between two corners. An infinite coordinate reaches the panel's edge.
type Bar struct {
	From, To Point
	Color    Color
}

func (b Bar) points() []Point { return []Point{b.From, b.To} }

// Plot implements plot.Plotter.
func (b Bar) Plot(c draw.Canvas, p *plot.Plot) {
	from, to := clamp(p, b.From), clamp(p, b.To)
	if from.X == to.X || from.Y == to.Y {
		return
	}
	for _, corners := range project(&c, p, []Point{from, {to.X, from.Y}, to, {from.X, to.Y}}) {
		c.FillPolygon(b.Color, corners)
	}
}

func clamp(p *plot.Plot, point Point) Point {
	return Point{min(max(point.X, p.X.Min), p.X.Max), min(max(point.Y, p.Y.Min), p.Y.Max)}
}

// Marks draws a shape at each point.
type Marks struct {
	Points []Point
	Color  Color
	Shape  Shape
}

func (m Marks) points() []Point { return m.Points }

// Plot implements plot.Plotter.
func (m Marks) Plot(c draw.Canvas, p *plot.Plot) {
	clip := slack(c)
	for _, at := range slices.Concat(project(&c, p, m.Points)...) {
		if clip.Contains(at) {
			m.Shape.draw(&c, m.Color, at)
		}
	}
}

// Label writes beside a point: to its right or, where there is no room, to its left.
type Label struct {
	At    Point
	Text  string
	Color Color
	Lift  vg.Length
}

func (l Label) points() []Point { return []Point{l.At} }

// Plot implements plot.Plotter.
func (l Label) Plot(c draw.Canvas, p *plot.Plot) {
	const gap = 5
	text, ink := printable(l.Text), style(tickSize, l.Color, draw.XLeft, draw.YCenter)
	for _, at := range slices.Concat(project(&c, p, []Point{clamp(p, l.At)})...) {
		at.X += gap
		if at.X+ink.Width(text) > c.Max.X+margin {
			at.X, ink.XAlign = at.X-2*gap, draw.XRight
		}
		at.Y = min(at.Y+l.Lift+textLift, c.Max.Y-tickSize/2)
		c.FillText(ink, at, text)
	}
}

// rule is a line across the whole panel.
type rule Line

// Horizontal is a line across the panel at y.
func Horizontal(y float64, pen Pen) Layer {
	return rule{[]Point{{math.Inf(-1), y}, {math.Inf(1), y}}, pen}
}

// Vertical is a line up the panel at x.
func Vertical(x float64, pen Pen) Layer {
	return rule{[]Point{{x, math.Inf(-1)}, {x, math.Inf(1)}}, pen}
}

func (r rule) points() []Point { return r.Points }

func (r rule) Plot(c draw.Canvas, p *plot.Plot) {
	from, to := clamp(p, r.Points[0]), clamp(p, r.Points[1])
	if from.X == r.Points[0].X || from.Y == r.Points[0].Y { // else it lies outside the panel
		Line{[]Point{from, to}, r.Pen}.Plot(c, p)
	}
}

// Stripe shades the panel's whole height between two values of x.
func Stripe(from, to float64, ink Color) Layer {
	return Bar{Point{from, math.Inf(-1)}, Point{to, math.Inf(1)}, ink}
}
