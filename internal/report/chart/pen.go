package chart

import (
	"fmt"
	"image/color"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Color is a colour of the house style.
type Color = color.NRGBA

// RGB is the opaque colour 0xRRGGBB.
func RGB(hex uint32) Color {
	return Color{R: uint8(hex >> 16 & 0xff), G: uint8(hex >> 8 & 0xff), B: uint8(hex & 0xff), A: 0xff}
}

// The colours that stand for no system.
var (
	White = RGB(0xffffff)
	Faint = RGB(0xe6e9ed)
	Light = RGB(0xb4bcc6)
	Muted = RGB(0x58626e)
	Ink   = RGB(0x17202a)
)

// Tint is a colour that lets what lies below show through.
func Tint(c Color, opacity float64) Color {
	c.A = uint8(opacity * 0xff)
	return c
}

// Pen is how a line is drawn.
type Pen struct {
	Color Color
	Dash  []vg.Length // on, off, …; nil for solid
	Width vg.Length   // 1.5 if unset
}

// Wide returns the pen with another width.
func (p Pen) Wide(stroke vg.Length) Pen {
	p.Width = stroke
	return p
}

// Hex is the pen's colour as CSS writes it.
func (p Pen) Hex() string { return fmt.Sprintf("#%02x%02x%02x", p.Color.R, p.Color.G, p.Color.B) }

func (p Pen) style() draw.LineStyle {
	if p.Width == 0 {
		p.Width = 1.5
	}
	return draw.LineStyle{Color: p.Color, Width: p.Width, Dashes: p.Dash}
}

// Shape is how a point is drawn.
type Shape uint8

// The shapes of points.
const (
	NoShape Shape = iota
	Dot
	SmallDot
	Ring
	Diamond
	Triangle
	Block // for a legend's bars and bands
)

func (s Shape) draw(c *draw.Canvas, ink Color, at vg.Point) {
	disc := func(ink Color, radius vg.Length) {
		c.DrawGlyphNoClip(draw.GlyphStyle{Color: ink, Radius: radius, Shape: draw.CircleGlyph{}}, at)
	}
	polygon := func(corners ...vg.Point) {
		for i := range corners {
			corners[i] = corners[i].Add(at)
		}
		c.FillPolygon(ink, corners)
	}
	switch s {
	case NoShape:
	case Dot:
		disc(ink, 3.6)
	case SmallDot:
		disc(ink, 2)
	case Ring:
		disc(ink, 4.2)
		disc(White, 2.4)
	case Diamond:
		polygon(vg.Point{X: -5.5}, vg.Point{Y: 5.5}, vg.Point{X: 5.5}, vg.Point{Y: -5.5})
	case Triangle:
		polygon(vg.Point{X: -5, Y: 4}, vg.Point{X: 5, Y: 4}, vg.Point{Y: -5})
	case Block:
		polygon(vg.Point{X: -9, Y: -5}, vg.Point{X: 9, Y: -5}, vg.Point{X: 9, Y: 5}, vg.Point{X: -9, Y: 5})
	}
}
