package report

import (
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/report/chart"
)

// Colours from Okabe and Ito's and Paul Tol's palettes, which colour-blind readers can tell apart.
var (
	blue      = chart.RGB(0x0072b2)
	vermilion = chart.RGB(0xd55e00)
	green     = chart.RGB(0x009e73)
	pink      = chart.RGB(0xcc79a7)
	orange    = chart.RGB(0xe69f00)
	sky       = chart.RGB(0x56b4e9)
	wine      = chart.RGB(0x882255)
	olive     = chart.RGB(0x999933)
	indigo    = chart.RGB(0x332288)

	// For what belongs to no system.
	slate = chart.RGB(0x34465a)
	steel = chart.RGB(0x8d9bab)

	longDash  = []vg.Length{9, 3}
	shortDash = []vg.Length{4, 2.5}
	dashDot   = []vg.Length{8, 2.5, 2, 2.5}
	dotted    = []vg.Length{1.5, 2.5}
)

// guide is for lines that help to read a figure and are no data.
var guide = chart.Pen{Color: chart.Muted, Width: 0.8}

// palette is the pens in the order in which they are given out, each with the built-in system
// that has first claim. Neighbouring hues differ in dash, and the baselines are grey.
var palette = []struct {
	system string
	pen    chart.Pen
}{
	{"challenge-trees", chart.Pen{Color: indigo, Dash: shortDash}},
	{"history-trees", chart.Pen{Color: blue}},
	{"rolling-trees", chart.Pen{Color: green, Dash: longDash}},
	{"trend-logistic", chart.Pen{Color: wine, Dash: dashDot}},
	{"rolling-logistic", chart.Pen{Color: sky, Dash: shortDash}},
	{"sirs", chart.Pen{Color: orange, Dash: longDash}},
	{"qsofa", chart.Pen{Color: pink, Dash: shortDash}},
	{"mews", chart.Pen{Color: olive, Dash: dashDot}},
	{eval.NEWS2, chart.Pen{Color: vermilion}},
}

var baselinePens = map[string]chart.Pen{
	eval.Timetable: {Color: chart.RGB(0x6b7480), Dash: longDash},
	eval.Random:    {Color: chart.RGB(0x9aa3ae), Dash: dotted},
	eval.AlwaysOn:  {Color: chart.Ink, Dash: dotted},
}

// pensFor gives each system a colour and dash of its own. A built-in name has the same in every report.
func pensFor(names []string) map[string]chart.Pen {
	pens := make(map[string]chart.Pen, len(names))
	var free []chart.Pen
	for _, entry := range palette {
		if slices.Contains(names, entry.system) {
			pens[entry.system] = entry.pen
		} else {
			free = append(free, entry.pen)
		}
	}
	for _, name := range names {
		if pen, ok := baselinePens[name]; ok {
			pens[name] = pen
		}
	}
	given := 0
	for _, name := range names {
		if _, ok := pens[name]; ok {
			continue
		}
		if extra := given - len(free); extra < 0 {
			pens[name] = free[given]
		} else { // the colours come round again, with a longer dash each time
			pens[name] = chart.Pen{Color: palette[extra%len(palette)].pen.Color, Dash: []vg.Length{vg.Length(2 + 5*(extra/len(palette))), 1.5}}
		}
		given++
	}
	return pens
}
