package eval

import (
	"math"

	"github.com/forewarn/forewarn/internal/alert"
	"github.com/forewarn/forewarn/internal/icu"
)

// sums is one exact sum over stays: at 0 over the stays as they are, then in each resample.
type sums = []int64

// What is counted at a threshold.
const (
	falseAlerts = iota // in non-septic stays, as are the next two
	falseEpisodes
	falseHighRows
	detected // in septic stays, as is the rest
	detectedAtFirstRow
	timely
	septicAlerts // before onset
	septicGain
	doubledMedianLead // no sum: see medianLeads
	countKinds
)

// counts is everything that one threshold's figures need, but for totals.
type counts [countKinds]sums

func newCounts(resamples int) (c counts) {
	for kind := range c {
		c[kind] = make(sums, resamples+1)
	}
	return c
}

// totals is the denominators, which no score changes.
type totals struct {
	Septic, NonSepticRows, SepticRowsBeforeOnset, BestGain sums
}

const hoursPerDay = 24

func bestGain(stay *icu.Stay) int { return alert.BestGain(stay) }

func ratio(part, whole int64) float64 {
	if whole == 0 {
		return math.NaN()
	}
	return float64(part) / float64(whole)
}
