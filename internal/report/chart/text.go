package chart

import (
	"strings"
	"sync"
	"unicode"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	labelSize = 12
	tickSize  = 11
	textLift  = 1.5 // centres lower-case letters on a line
)

var typesetter = &cachingTypesetter{Fonts: font.DefaultCache}

func style(size vg.Length, ink Color, x draw.XAlignment, y draw.YAlignment) text.Style {
	return text.Style{
		Color: ink, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size},
		XAlign: x, YAlign: y, Handler: typesetter,
	}
}

func textWidth(s string, size vg.Length) vg.Length { return style(size, Ink, 0, 0).Width(s) }

// fit shortens a label to the room it has. It cuts the middle, since long names tend to differ at the end.
func fit(label string, size, room vg.Length) string {
	label = printable(label)
	letters := []rune(label)
	for keep := min(len(letters)-1, int(room/2)); keep > 1 && textWidth(label, size) > room; keep-- {
		label = string(letters[:keep-keep/3]) + "…" + string(letters[len(letters)-keep/3:])
	}
	return label
}

// printable replaces what XML forbids or one line cannot hold.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}, s)
}

// cachingTypesetter remembers the widths of letters. A plot measures each label many times, and
// reading the font for that would take most of the time. Kerning is ignored, which errs wide.
type cachingTypesetter struct {
	text.Plain
	fonts sync.Map // font.Font to *metrics
}

type metrics struct {
	extents font.Extents
	ascii   [unicode.MaxASCII]vg.Length
}

func (t *cachingTypesetter) metrics(f font.Font) *metrics {
	known, ok := t.fonts.Load(f)
	if !ok {
		face := t.Fonts.Lookup(f, f.Size)
		measured := &metrics{extents: face.Extents()}
		for r := range rune(len(measured.ascii)) {
			measured.ascii[r] = face.Width(string(r))
		}
		known, _ = t.fonts.LoadOrStore(f, measured)
	}
	m, _ := known.(*metrics)
	return m
}

func (t *cachingTypesetter) Extents(f font.Font) font.Extents { return t.metrics(f).extents }

func (t *cachingTypesetter) Box(s string, f font.Font) (length, height, depth vg.Length) {
	m := t.metrics(f)
	for _, r := range s {
		switch {
		case int(r) < len(m.ascii):
			length += m.ascii[r]
		case r < '⺀': // before the East Asian scripts, whose letters are square
			length += m.ascii['0']
		default:
			length += f.Size
		}
	}
	return length, m.extents.Ascent, m.extents.Descent
}
