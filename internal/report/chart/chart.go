// Package chart draws the report's figures as SVG, with gonum/plot, in one house style.
// Lengths are in the SVG's own units.
package chart

import (
	"bytes"
	"cmp"
	"fmt"
	"html"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// width is that of every figure, so that all show their text at one size. It suits half a page or a phone.
const width vg.Length = 436

const (
	panelHeight = 280
	margin      = 4
	gutter      = 14
)

// Chart is one figure: a grid of panels above a legend.
type Chart struct {
	Title   string // for screen readers and file browsers; the page prints its own caption
	Panels  []Panel
	Columns int     // 1 if unset
	Height  float64 // of each row of panels
	Legend  []Key
}

// Panel is one pair of axes. Later layers are drawn over earlier ones.
type Panel struct {
	Title  string
	X, Y   Axis
	Layers []Layer
}

// Add puts layers on top.
func (p *Panel) Add(layers ...Layer) { p.Layers = append(p.Layers, layers...) }

// Single is a chart of one panel.
func Single(panel Panel, legend ...Key) Chart { return Chart{Panels: []Panel{panel}, Legend: legend} }

// Frame places the first panel's data area in the image, so that a page can lay a cursor on it.
type Frame struct {
	X [2]float64 `json:"x"` // the axis's ends
	Y [2]float64 `json:"y"`
	// Where those ends lie, as shares of the image's width from the left and height from the top.
	Across [2]float64 `json:"across"`
	Down   [2]float64 `json:"down"`
}

// Draw returns the chart as an svg element, which is also a whole SVG file.
func (c *Chart) Draw() ([]byte, Frame, error) {
	columns := max(1, min(c.Columns, len(c.Panels)))
	rows := (len(c.Panels) + columns - 1) / columns
	legend := layOutLegend(c.Legend)
	rowHeight := vg.Length(cmp.Or(c.Height, panelHeight))
	height := rowHeight*vg.Length(rows) + legend.height

	svg := vgsvg.New(width, height)
	whole := draw.NewCanvas(roundingCanvas{svg}, width, height)
	whole.SetColor(White)
	whole.Fill(whole.Path())

	plots := make([][]*plot.Plot, rows)
	for row := range plots {
		plots[row] = make([]*plot.Plot, columns)
	}
	for i := range c.Panels {
		plots[i/columns][i%columns] = c.Panels[i].plot(width/vg.Length(columns), rowHeight)
	}
	tiles := draw.Tiles{Rows: rows, Cols: columns, PadX: gutter, PadY: gutter}
	cells := plot.Align(plots, tiles, draw.Crop(whole, margin, -2*margin, legend.height+margin, -margin))
	for i := range c.Panels {
		plots[i/columns][i%columns].Draw(cells[i/columns][i%columns])
	}
	legend.draw(whole)

	var body bytes.Buffer
	if _, err := svg.WriteTo(&body); err != nil {
		return nil, Frame{}, err
	}
	head := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%g" height="%g" viewBox="0 0 %[1]g %[2]g" `+
		`role="img" font-family="Liberation Sans,Arial,Helvetica,sans-serif" stroke-linejoin="round"><title>%s</title>`,
		width, height, html.EscapeString(printable(c.Title)))
	return append(head, compact(body.Bytes())...), frameOf(plots[0][0], cells[0][0], height), nil
}

func frameOf(p *plot.Plot, cell draw.Canvas, height vg.Length) Frame {
	area := p.DataCanvas(cell)
	share := func(part, whole vg.Length) float64 { return float64(tenth(1000*part/whole)) / 1000 }
	return Frame{
		X: [2]float64{p.X.Min, p.X.Max}, Across: [2]float64{share(area.Min.X, width), share(area.Max.X, width)},
		Y: [2]float64{p.Y.Min, p.Y.Max}, Down: [2]float64{share(height-area.Min.Y, height), share(height-area.Max.Y, height)},
	}
}

func (p *Panel) plot(room, height vg.Length) *plot.Plot {
	drawn := plot.New()
	drawn.BackgroundColor = nil
	drawn.Title.TextStyle = style(labelSize, Ink, draw.XCenter, draw.YTop)
	drawn.Title.Text, drawn.Title.Padding = fit(p.Title, labelSize, room-gutter), 6

	var xs, ys extent
	for _, layer := range p.Layers {
		for _, point := range layer.points() {
			xs.include(point.X)
			ys.include(point.Y)
		}
	}
	across := room
	for _, name := range p.Y.Rows {
		across = min(across, room-textWidth(name, tickSize))
	}
	drawn.Add(grid{
		x: p.X.apply(&drawn.X, xs, max(3, int(across/70)), room),
		y: p.Y.apply(&drawn.Y, ys, max(3, int(height/50)), room),
	})
	for _, layer := range p.Layers {
		drawn.Add(layer)
	}
	return drawn
}
