package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/system"
)

const shownDrivers = 12

// picker is the data of the widget "hour". hour.js describes the same shape.
type picker struct {
	Unit     string       `json:"-"`
	Note     string       `json:"-"`
	First    int          `json:"first"`
	Alerts   []int        `json:"alerts"`
	Features []string     `json:"features"`
	Hours    []pickedHour `json:"hours"`
}

type pickedHour struct {
	Status  string   `json:"status"`
	Drivers [][4]any `json:"drivers"` // feature, value, effect, bar
}

func (s *StayPage) picker() *picker {
	p := &picker{
		Note:   "This system's score cannot be split into its inputs.",
		Alerts: s.Alerts, Hours: make([]pickedHour, len(s.Scores)),
	}
	for t, score := range s.Scores {
		if p.Hours[t].Status = s.status(t); score > s.Scores[p.First] || math.IsNaN(s.Scores[p.First]) {
			p.First = t
		}
	}
	if len(s.Alerts) > 0 {
		p.First = s.Alerts[0]
	}
	e := s.Explanation
	if e == nil {
		return p
	}

	p.Features = append(slices.Clone(e.Labels), "all other inputs together")
	p.Unit, p.Note = e.Unit, "An item keeps its latest reading, and scores 0 until it has one."
	effect := asReading
	if e.Unit != system.Points {
		effect = asRate.withSign()
		p.Note = fmt.Sprintf("The effects add up, from a start of %s, to the score in %s. They show what the model leaned on, not what caused the illness.",
			asRate.text(eval.Number(e.Base)), e.Unit)
	}
	longest := math.SmallestNonzeroFloat64 // one scale for all hours, so that bars can be compared
	for _, contributions := range e.Contributions {
		longest = max(longest, slices.Max(contributions), -slices.Min(contributions))
	}
	variables := mapped(e.Features, func(feature string) icu.Variable { return variableOf(feature, s.Variables) })
	for t := range p.Hours {
		p.Hours[t].Drivers = drivers(e, variables, t, effect, longest)
	}
	return p
}

func (s *StayPage) status(t int) string {
	score := s.Scores[t]
	status := fmt.Sprintf("%d: score %s", t, scoreText(score))
	switch {
	case math.IsNaN(score):
		return fmt.Sprintf("%d: no score", t)
	case s.Threshold == nil:
		return status
	case slices.Contains(s.Alerts, t):
		return status + ", alert"
	case score >= s.Threshold.Threshold.Value:
		return status + ", high but snoozed"
	}
	return status + ", below the threshold"
}

// drivers lists an hour's largest effects, then the sum of the rest.
func drivers(e *system.Explanation, variables []icu.Variable, t int, effect format, longest float64) [][4]any {
	order := make([]int, len(e.Labels))
	for f := range order {
		order[f] = f
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Compare(math.Abs(e.Contributions[b][t]), math.Abs(e.Contributions[a][t]))
	})
	var rows [][4]any
	add := func(feature int, value string, contribution float64) {
		bar := math.Round(100*min(max(contribution/longest, -1), 1)) / 100
		rows = append(rows, [4]any{feature, value, effect.text(eval.Number(contribution)), bar})
	}
	rest := 0.0
	for rank, f := range order {
		if rank < shownDrivers {
			add(f, valueText(e.Values[f][t], variables[f]), e.Contributions[f][t])
		} else {
			rest += e.Contributions[f][t]
		}
	}
	if len(order) > shownDrivers {
		add(len(order), "", rest)
	}
	return rows
}

func valueText(value float64, v icu.Variable) string {
	isFlag := v.Kind != icu.Own && v.Min == 0 && v.Max == 1
	switch {
	case math.IsNaN(value):
		return "not measured"
	case isFlag && value == 0:
		return "no"
	case isFlag && value == 1:
		return "yes"
	}
	return strings.TrimSpace(asReading.text(eval.Number(value)) + " " + v.Unit)
}
