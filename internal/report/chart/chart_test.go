package chart

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// texts parses an SVG strictly and returns what it writes.
func texts(t *testing.T, c Chart) []string {
	t.Helper()
	svg, _, err := c.Draw()
	if err != nil {
		t.Fatal(err)
	}
	if bytes.Contains(svg, []byte("NaN")) || bytes.Contains(svg, []byte("Inf")) {
		t.Errorf("a coordinate is not a number:\n%s", svg)
	}
	var found []string
	for decoder := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return found
		} else if err != nil {
			t.Fatal(err)
		}
		if text, ok := token.(xml.CharData); ok && len(bytes.TrimSpace(text)) > 0 {
			found = append(found, string(text))
		}
	}
}

func TestTicksAreRoundAndCoverTheData(t *testing.T) {
	for _, test := range []struct {
		axis      Axis
		low, high float64
		want      string
	}{
		{Axis{}, 0.03, 2.31, "0 0.5 1.0 1.5 2.0 2.5"},
		{Axis{}, -0.3, 0.7, "−0.4 −0.2 0 0.2 0.4 0.6 0.8"},
		{Axis{Zero: true, Percent: true}, 0.01, 0.052, "0% 1% 2% 3% 4% 5% 6%"},
		{Share(""), 0.3, 7, "0% 20% 40% 60% 80% 100%"},
		{Axis{Min: -24, Max: 6, Step: 6}, 0, 0, "−24 −18 −12 −6 0 6"},
		{Axis{}, 50, 50, "44 46 48 50 52 54 56"},
	} {
		line := Line{Points: []Point{{test.low, 0}, {test.high, 0}}, Pen: Pen{Color: Ink}}
		got := texts(t, Single(Panel{X: test.axis, Y: Axis{Ticks: []Tick{}}, Layers: []Layer{line}}))
		if strings.Join(got, " ") != test.want {
			t.Errorf("%v to %v: ticks %q, want %s", test.low, test.high, got, test.want)
		}
	}
}

func TestAnyNumbersCanBeDrawn(t *testing.T) {
	values := []float64{0, -1, 1e-300, 3e38, math.NaN(), math.Inf(1), math.Inf(-1)}
	for _, a := range values {
		for _, b := range values {
			points, pen := []Point{{a, b}, {b, a}}, Pen{Color: Ink}
			texts(t, Single(Panel{Layers: []Layer{
				Line{points, pen}, Band{points, points[:1], Ink}, Bar{points[0], points[1], Ink}, Marks{points, Ink, Ring},
				Label{At: points[0], Text: "x", Color: Ink}, Horizontal(a, pen), Vertical(b, pen),
			}}))
		}
	}
}

func TestLabelsStayText(t *testing.T) {
	const hostile = "<b>&\"\x00\n\xff"
	panel := Panel{Title: hostile, X: Axis{Label: hostile}, Y: Axis{Rows: []string{hostile, strings.Repeat("long ", 500) + "end"}}}
	got := texts(t, Chart{Title: hostile, Panels: []Panel{panel}, Legend: []Key{{Label: hostile, Pen: Pen{Color: Ink}}}})
	if n := strings.Count(strings.Join(got, "|"), "<b>&\"  �"); n != 5 {
		t.Errorf("the label shows %d times in %q, want 5", n, got)
	}
	if !slices.ContainsFunc(got, func(s string) bool { return len(s) < 60 && strings.Contains(s, "…") && strings.HasSuffix(s, "end") }) {
		t.Errorf("the long label was not shortened in the middle: %q", got)
	}
}

func TestFrameFindsAPoint(t *testing.T) {
	pen := Pen{Color: RGB(0x123456)}
	c := Single(Panel{X: Axis{Label: "x", Max: 4}, Y: Share("y"), Layers: []Layer{Line{[]Point{{1, 0.5}, {3, 1}}, pen}}})
	svg, frame, err := c.Draw()
	if err != nil {
		t.Fatal(err)
	}
	start := regexp.MustCompile(`d="M([\d.]+),([\d.]+)L[^"]*" style="fill:none;stroke:#123456`).FindSubmatch(svg)
	for i, want := range []float64{
		float64(width) * (0.75*frame.Across[0] + 0.25*frame.Across[1]),
		panelHeight * (1 - (frame.Down[0]+frame.Down[1])/2),
	} {
		if got, _ := strconv.ParseFloat(string(start[1+i]), 64); math.Abs(got-want) > 0.2 {
			t.Errorf("coordinate %d is %v, the frame says %v", i, got, want)
		}
	}
}

func TestCachedWidthsMatchTheFont(t *testing.T) {
	for _, label := range []string{"False alerts per patient-day", "history-trees", "10³/µL", fmt.Sprint(-0.125)} {
		face := typesetter.Fonts.Lookup(style(tickSize, Ink, 0, 0).Font, tickSize)
		if ratio := textWidth(label, tickSize) / face.Width(label); ratio < 0.99 || ratio > 1.1 {
			t.Errorf("%q measures %.2f times its width", label, ratio)
		}
	}
}
