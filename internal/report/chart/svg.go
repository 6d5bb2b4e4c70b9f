package chart

import (
	"bytes"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

// roundingCanvas keeps one decimal of each coordinate, which no eye misses and saves a quarter of the bytes.
type roundingCanvas struct{ vg.Canvas }

func tenth(length vg.Length) vg.Length { return vg.Length(math.Floor(float64(length)*10+0.5) / 10) }

func rounded(path vg.Path) vg.Path {
	path = slices.Clone(path)
	for i := range path {
		path[i].Pos = vg.Point{X: tenth(path[i].Pos.X), Y: tenth(path[i].Pos.Y)}
	}
	return path
}

func (c roundingCanvas) Stroke(path vg.Path) { c.Canvas.Stroke(rounded(path)) }

func (c roundingCanvas) Fill(path vg.Path) { c.Canvas.Fill(rounded(path)) }

func (c roundingCanvas) FillString(face font.Face, at vg.Point, s string) {
	c.Canvas.FillString(face, vg.Point{X: tenth(at.X), Y: tenth(at.Y)}, s)
}

// inheritFont drops the font that vgsvg repeats on each text. The root names it once, with fallbacks.
var inheritFont = strings.NewReplacer(
	"\n\t"+`style="font-family:Liberation Sans;font-variant:normal;font-weight:normal;font-style:normal;`, ` style="`)

// compact returns vgsvg's output without its XML declaration and opening tag.
func compact(svg []byte) string {
	const firstElement = "<g "
	_, rest, _ := bytes.Cut(svg, []byte(firstElement))
	return firstElement + inheritFont.Replace(string(rest))
}
