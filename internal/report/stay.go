package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/report/chart"
	"github.com/forewarn/forewarn/internal/report/page"
	"github.com/forewarn/forewarn/internal/system"
)

// StayPage is one stay and what a system made of it.
type StayPage struct {
	Cohort      *icu.Cohort // of one stay
	Variables   []icu.Variable
	Card        system.Card
	Scores      []float64
	Threshold   *eval.Frozen        // nil if the system has none
	Alerts      []int               // rows
	Explanation *system.Explanation // of every row; nil if the system gives none
	Outcome     string
	Labelled    bool // the data says who had the outcome
	OnArrival   bool // the label is on from the first row, so the onset is not known
}

const shownPanels = 7

// RenderStay makes the page of one stay. Unlike the report, it holds patient data.
func RenderStay(s StayPage) ([]byte, error) {
	if len(s.Cohort.Stays) != 1 || len(s.Scores) == 0 || len(s.Scores) != s.Cohort.Rows() {
		return nil, errors.New("a stay's page needs one stay and a score for each of its rows")
	}
	s.Outcome = cmp.Or(s.Outcome, "sepsis")
	timeline := &page.Figure{
		Name: "stay", Title: "Score and readings, hour by hour", Chart: s.timeline(), Rank: page.Essential, Cursor: true,
		Caption: "Dots are readings, and the line is the latest one known. Click the figure to pick an hour.",
	}
	document := page.Page{
		Title:    "Stay " + s.Cohort.Stays[0].ID,
		Subtitle: page.Textf("Scored by <b>%s</b>. %s", s.Card.Name, s.Card.Description),
		Notices:  []page.Block{page.Notice{Tone: page.Caution, Text: "<b>This page holds one patient's data.</b> Keep it as you would their chart."}},
		Sections: []page.Section{{ID: "stay", Name: "The stay", Title: "What happened", Blocks: []page.Block{
			page.Lead("%s", s.story()),
			page.Widget{Name: "hour", Data: s.picker(), Blocks: []page.Block{timeline}},
		}}},
		Footer: disclaimer,
	}
	html, _, err := document.Render(context.Background())
	return html, err
}

func (s *StayPage) hasOnset() bool { return s.Cohort.Stays[0].Septic && !s.OnArrival }

func (s *StayPage) story() string {
	stay := &s.Cohort.Stays[0]
	text := "The record covers " + counted(stay.Rows, "hour")
	switch {
	case !s.Labelled:
		text += ". The data does not say who had " + s.Outcome + ". "
	case s.OnArrival:
		text += ", and is labelled for " + s.Outcome + " from its first, so the onset is not known. "
	case stay.Septic:
		text += fmt.Sprintf(", with the onset of %s at hour %d. ", s.Outcome, stay.Onset)
	default:
		text += ", with no onset of " + s.Outcome + ". "
	}
	if s.Threshold == nil {
		return text + "The system has no threshold, so no alerts are shown."
	}
	text += "At a threshold of " + scoreText(s.Threshold.Threshold.Value) + " the system raised "
	if len(s.Alerts) == 0 {
		return text + "no alert."
	}
	text += fmt.Sprintf("%s, starting at hour %d", counted(len(s.Alerts), "alert"), s.Alerts[0])
	if before, _ := slices.BinarySearch(s.Alerts, stay.Onset); s.hasOnset() && before == 0 {
		text += "; none came before onset"
	} else if s.hasOnset() {
		text += fmt.Sprintf("; the last before onset came %d h ahead", stay.Onset-s.Alerts[before-1])
	}
	return text + "."
}

func (s *StayPage) timeline() chart.Chart {
	stay, pen := &s.Cohort.Stays[0], pensFor([]string{s.Card.Name})[s.Card.Name]
	pen.Dash = nil
	scores := hourly(s.Scores)
	score := chart.Panel{Title: "Score", Y: chart.Axis{Zero: true}}
	score.Add(chart.Line{Points: scores, Pen: pen.Wide(2)})
	var legend []chart.Key
	if s.Threshold != nil {
		limit := chart.Pen{Color: chart.Muted, Dash: shortDash, Width: 1}
		alerts := chart.Marks{Color: chart.Ink, Shape: chart.Triangle}
		for _, t := range s.Alerts {
			alerts.Points = append(alerts.Points, scores[t])
		}
		score.Add(chart.Horizontal(s.Threshold.Threshold.Value, limit), alerts)
		score.Title = "Score, with its threshold and alerts"
		legend = []chart.Key{{Label: "threshold", Pen: limit}, {Label: "alert", Pen: chart.Pen{Color: chart.Ink}, Shape: chart.Triangle}}
	}

	panels := []chart.Panel{score}
	for _, variable := range s.shownVariables() {
		readings := slices.DeleteFunc(hourly(s.Cohort.Columns[variable.Name]), func(p chart.Point) bool { return math.IsNaN(p.Y) })
		panels = append(panels, chart.Panel{Title: withUnit(variable.Label, variable.Unit), Layers: []chart.Layer{
			chart.Line{Points: carried(readings, stay.Rows-1), Pen: chart.Pen{Color: chart.Light, Width: 1}},
			chart.Marks{Points: readings, Color: chart.Muted, Shape: chart.SmallDot},
		}})
	}

	hours, onset := chart.Axis{Max: float64(max(1, stay.Rows-1))}, chart.Pen{Color: chart.Ink}
	if s.hasOnset() {
		// An onset may lie a little past the last row; one far beyond would squeeze the record.
		hours.Max = max(hours.Max, float64(min(stay.Onset+1, stay.Rows+12)))
		panels[0].Add(chart.Label{At: chart.Point{X: float64(stay.Onset)}, Text: "onset", Color: chart.Ink, Lift: 6})
	}
	hours.Step = max(1, chart.RoundStep(hours.Max/7))
	for i := range panels {
		hours.Bare = i > 0 && i < len(panels)-1
		if panels[i].X = hours; s.hasOnset() {
			panels[i].Add(chart.Vertical(float64(stay.Onset), onset))
		}
	}
	panels[len(panels)-1].X.Label = "Hours since the first row"
	return chart.Chart{Panels: panels, Height: 100, Legend: legend}
}

func hourly(values []float64) []chart.Point {
	points := make([]chart.Point, len(values))
	for t, value := range values {
		points[t] = chart.Point{X: float64(t), Y: value}
	}
	return points
}

// carried holds each reading until the next, as a system sees it.
func carried(readings []chart.Point, lastHour int) []chart.Point {
	var steps []chart.Point
	for i, reading := range readings {
		until := float64(lastHour)
		if i+1 < len(readings) {
			until = readings[i+1].X
		}
		steps = append(steps, reading, chart.Point{X: until, Y: reading.Y})
	}
	return steps
}

// shownVariables picks what to plot: the usual vitals, then other inputs that the stay has.
func (s *StayPage) shownVariables() []icu.Variable {
	wanted := []string{"HR", "Temp", "Resp", "SBP", "O2Sat"}
	for _, name := range slices.Concat([]string{"WBC", "Lactate"}, s.Card.Inputs) {
		if slices.Contains(s.Card.Inputs, name) && !slices.Contains(wanted, name) {
			wanted = append(wanted, name)
		}
	}
	var shown []icu.Variable
	for _, name := range wanted {
		variable, ok := icu.Find(slices.Concat(s.Variables, icu.Builtin), name)
		measured := slices.ContainsFunc(s.Cohort.Columns[name], func(value float64) bool { return !math.IsNaN(value) })
		if ok && measured && variable.Kind != icu.Demographic && variable.Kind != icu.Clock && len(shown) < shownPanels {
			shown = append(shown, variable)
		}
	}
	return shown
}
