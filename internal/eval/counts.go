package eval

import (
	"math"

	"github.com/forewarn/forewarn/internal/alert"
	"github.com/forewarn/forewarn/internal/eval/resample"
	"github.com/forewarn/forewarn/internal/icu"
)

// sums is one exact sum over stays: at 0 over the stays as they are, then in each resample.
type sums = []int64

// What is counted at a threshold.
const (
	doubledMedianLead = iota // no sum: see medianLeads
	falseAlerts              // in non-septic stays, as are the next two
	falseEpisodes
	falseHighRows
	detected // in septic stays, as is the rest
	detectedAtFirstRow
	timely
	septicAlerts // before onset
	septicGain
	countKinds
)

// counts is everything that one threshold's figures need, but for totals.
type counts [countKinds]sums

func newCounts(resamples int) (c counts) {
	all := make(sums, countKinds*(resamples+1))
	for kind := range c {
		c[kind], all = all[:resamples+1:resamples+1], all[resamples+1:]
	}
	return c
}

// totals is the denominators, which no score changes.
type totals struct {
	Septic, NonSepticRows, SepticRowsBeforeOnset, BestGain sums
}

func newTotals(stays []icu.Stay, weights *resample.Weights) totals {
	septic, nonSepticRows, septicRows, bestGain := weights.NewSum(), weights.NewSum(), weights.NewSum(), weights.NewSum()
	for i := range stays {
		if stay := &stays[i]; stay.Septic {
			septic.Add(i, 1)
			septicRows.Add(i, stay.RowsBeforeOnset())
			bestGain.Add(i, alert.BestGain(stay))
		} else {
			nonSepticRows.Add(i, stay.Rows)
		}
	}
	return totals{septic.Totals(), nonSepticRows.Totals(), septicRows.Totals(), bestGain.Totals()}
}

const hoursPerDay = 24

// A formula gives one figure of a threshold in resample r, or at r = 0 on the stays as they are.
type formula func(t *totals, c *counts, r int) float64

func detection(t *totals, c *counts, r int) float64 { return ratio(c[detected][r], t.Septic[r]) }

func timelyDetection(t *totals, c *counts, r int) float64 { return ratio(c[timely][r], t.Septic[r]) }

func medianLead(t *totals, c *counts, r int) float64 {
	return ratio(c[doubledMedianLead][r], 2*min(1, t.Septic[r]))
}

func falseEpisodesPerDay(t *totals, c *counts, r int) float64 {
	return ratio(hoursPerDay*c[falseEpisodes][r], t.NonSepticRows[r])
}

func falseAlertsPerDay(t *totals, c *counts, r int) float64 {
	return ratio(hoursPerDay*c[falseAlerts][r], t.NonSepticRows[r])
}

func alertsPerDay(t *totals, c *counts, r int) float64 {
	return ratio(hoursPerDay*(c[falseAlerts][r]+c[septicAlerts][r]), t.NonSepticRows[r]+t.SepticRowsBeforeOnset[r])
}

func timeInAlert(t *totals, c *counts, r int) float64 {
	return ratio(c[falseHighRows][r], t.NonSepticRows[r])
}

func utility(t *totals, c *counts, r int) float64 {
	return ratio(c[septicGain][r]+alert.FalseAlarm*c[falseHighRows][r], t.BestGain[r])
}

// alertsPerCase is infinite where alerts catch nobody, so that its interval has no upper limit.
func alertsPerCase(_ *totals, c *counts, r int) float64 {
	return float64(c[falseAlerts][r]+c[septicAlerts][r]) / float64(c[timely][r])
}

func (t *totals) draws(f formula, c *counts) []float64 {
	draws := make([]float64, len(t.NonSepticRows))
	for r := range draws {
		draws[r] = f(t, c, r)
	}
	return draws
}

// point works out a threshold's figures. Unless full, it spares the intervals that no curve shows.
func (t *totals) point(threshold Threshold, c *counts, full bool) Point {
	figure := func(f formula, interval bool) Estimate {
		if !interval {
			return Plain(f(t, c, 0))
		}
		return estimate(t.draws(f, c))
	}
	return Point{
		Name: threshold.Name, Threshold: Number(threshold.Value),
		Detection:           figure(detection, true),
		MedianLeadH:         figure(medianLead, true),
		FalseEpisodesPerDay: figure(falseEpisodesPerDay, full),
		TimelyDetection:     figure(timelyDetection, true),
		FalseAlertsPerDay:   figure(falseAlertsPerDay, true),
		AlertsPerDay:        figure(alertsPerDay, true),
		TimeInAlert:         figure(timeInAlert, full),
		Utility:             figure(utility, full),
		AlertsPerCase:       figure(alertsPerCase, true),
		FirstRowShare:       Round(ratio(c[detectedAtFirstRow][0], c[detected][0])),
	}
}

func ratio(part, whole int64) float64 {
	if whole == 0 {
		return math.NaN()
	}
	return float64(part) / float64(whole)
}

func ratios(parts, wholes sums) []float64 {
	draws := make([]float64, len(parts))
	for r := range draws {
		draws[r] = ratio(parts[r], wholes[r])
	}
	return draws
}

func count(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
