package chart

import (
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Key is an entry of a legend: a stretch of line or, if Shape is set, that shape.
type Key struct {
	Label string
	Pen   Pen
	Shape Shape
}

const (
	keyWidth   = 26
	keyGap     = 5
	lineHeight = 16
)

// legend is keys set in columns under the panels, where they hide no data.
type legend struct {
	keys          []Key
	columns       int
	pitch, height vg.Length
}

func layOutLegend(keys []Key) legend {
	if len(keys) == 0 {
		return legend{}
	}
	l := legend{keys: make([]Key, len(keys))}
	for i, key := range keys {
		key.Label = fit(key.Label, tickSize, width/2-keyWidth-3*keyGap)
		l.keys[i], l.pitch = key, max(l.pitch, keyWidth+3*keyGap+textWidth(key.Label, tickSize))
	}
	l.columns = max(1, min(len(keys), int(width/l.pitch)))
	l.pitch = min(l.pitch+gutter, width/vg.Length(l.columns))
	l.height = margin + lineHeight*vg.Length((len(keys)+l.columns-1)/l.columns)
	return l
}

func (l *legend) draw(c draw.Canvas) {
	left := (c.Max.X - l.pitch*vg.Length(l.columns)) / 2
	for i, key := range l.keys {
		at := vg.Point{
			X: left + keyGap + l.pitch*vg.Length(i%l.columns),
			Y: l.height - margin - lineHeight*(vg.Length(i/l.columns)+0.5),
		}
		if key.Shape == NoShape {
			c.StrokeLine2(key.Pen.style(), at.X, at.Y, at.X+keyWidth, at.Y)
		}
		key.Shape.draw(&c, key.Pen.Color, at.Add(vg.Point{X: keyWidth / 2}))
		c.FillText(style(tickSize, Ink, draw.XLeft, draw.YCenter), at.Add(vg.Point{X: keyWidth + keyGap, Y: textLift}), key.Label)
	}
}
