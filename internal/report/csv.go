package report

import (
	"bytes"
	"encoding/csv"
	"slices"
	"strconv"
	"strings"

	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/report/page"
)

// decimal writes a figure for a program to read, and nothing if it is not known.
func decimal(n eval.Number) string {
	if !n.Known() {
		return ""
	}
	return strconv.FormatFloat(float64(n), 'f', 9, 64)
}

// exact writes a threshold so that it reads back as the same number.
func exact(threshold float64) string { return strconv.FormatFloat(threshold, 'g', -1, 64) }

// valuesThenLimits writes the estimates' values, and after them each one's limits.
func valuesThenLimits(estimates []eval.Estimate) []string {
	cells := make([]string, 0, 3*len(estimates))
	for _, e := range estimates {
		cells = append(cells, decimal(e.Value))
	}
	for _, e := range estimates {
		cells = append(cells, decimal(e.Lo), decimal(e.Hi))
	}
	return cells
}

// namesThenLimits is the header of valuesThenLimits.
func namesThenLimits(names []string) []string {
	header := slices.Clone(names)
	for _, name := range names {
		header = append(header, name+"_lo", name+"_hi")
	}
	return header
}

func writeCSV(records [][]string) ([]byte, error) {
	var text bytes.Buffer
	err := csv.NewWriter(&text).WriteAll(records)
	return text.Bytes(), err
}

func (v *view) pointsCSV() ([]byte, error) {
	records := [][]string{slices.Concat(
		[]string{"site", "system", "point", "threshold"},
		namesThenLimits(append(slices.Clone(eval.PointColumns), "alerts_per_case")),
		[]string{"frozen", "in_use", "in_sample"})}
	for _, site := range v.sites {
		for _, e := range site.systems {
			for i := range slices.Backward(e.Points) {
				p := &e.Points[i]
				records = append(records, slices.Concat(
					[]string{page.Inert(site.Name), page.Inert(e.Name), p.Name, exact(float64(p.Threshold))},
					valuesThenLimits(append(p.Columns(), p.AlertsPerCase)),
					mapped([]bool{e.isFrozenAt(p), e.isInUse(p), e.inSample}, strconv.FormatBool)))
			}
		}
	}
	return writeCSV(records)
}

var (
	summaryFigures = []string{"auroc", "auroc_same_hour", "auprc", "best_utility", "burden_at_60", "burden_at_80", "burden_at_90"}
	furtherFigures = []string{"burden_at_target", "auroc_before_onset", "calibration_slope", "calibration_intercept", "brier"}
	frozenFigures  = []string{"timely_detection", "false_alerts_per_day", "alerts_per_day"}
	// yardsticks are the systems that every other is set against.
	yardsticks = []string{eval.NEWS2, eval.Timetable, eval.AlwaysOn}
)

func (v *view) summaryCSV() ([]byte, error) {
	var contrasts []string
	for _, name := range yardsticks {
		name = strings.ReplaceAll(name, "-", "_")
		contrasts = append(contrasts, "burden_minus_"+name, "burden_over_"+name, "auroc_same_hour_minus_"+name)
	}
	records := [][]string{slices.Concat(
		[]string{"site", "system", "stays", "septic", "hours"},
		namesThenLimits(summaryFigures), namesThenLimits(furtherFigures), namesThenLimits(contrasts),
		namesThenLimits(mapped(frozenFigures, func(name string) string { return "frozen_" + name })),
		[]string{"frozen_threshold", "frozen_basis", "judged", "in_sample", "reads_clock", "leans_on_always_on", "unscored"})}
	for _, site := range v.sites {
		for _, e := range site.systems {
			frozen := []string{"", ""}
			if e.Frozen != nil {
				frozen = []string{exact(e.Frozen.Threshold.Value), e.Frozen.Basis}
			}
			records = append(records, slices.Concat(
				[]string{page.Inert(site.Name), page.Inert(e.Name)},
				mapped([]int{site.Figures.Stays, site.Figures.Septic, site.Figures.Hours}, strconv.Itoa),
				valuesThenLimits(mapped(summaryFigures, e.figure)), valuesThenLimits(mapped(furtherFigures, e.figure)),
				valuesThenLimits(e.contrasts()), valuesThenLimits(mapped(frozenFigures, e.figure)),
				frozen, []string{site.Judged},
				mapped([]bool{e.inSample, e.card.ReadsClock, e.Burden.LeansOnAlwaysOn}, strconv.FormatBool), []string{decimal(e.Unscored)}))
		}
	}
	return writeCSV(records)
}

// unknown is the estimate of a figure that does not exist.
var unknown = eval.Plain(float64(eval.None()))

func (e *entry) figure(name string) eval.Estimate {
	figure, _ := e.Figure(name)
	return figure
}

func (e *entry) contrasts() []eval.Estimate {
	var estimates []eval.Estimate
	for _, name := range yardsticks {
		if c := e.Against(name); c != nil {
			estimates = append(estimates, c.Burden.Difference, c.Burden.Ratio, c.AUROCSameHour.Difference)
		} else {
			estimates = append(estimates, unknown, unknown, unknown)
		}
	}
	return estimates
}
