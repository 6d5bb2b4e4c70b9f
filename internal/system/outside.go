package system

import (
	"errors"
	"math"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/icu"
)

// The scales that an outside score can be declared to have.
const (
	pointsScale      = "points"
	probabilityScale = "probability"
	percentScale     = "percent"
)

// scaleEnds gives each scale's lowest and highest score.
var scaleEnds = map[string][2]float64{
	pointsScale:      {math.Inf(-1), math.Inf(1)},
	probabilityScale: {0, 1},
	percentScale:     {0, 100},
}

// Outside is a score that the data already holds.
type Outside struct {
	Column string `json:"column"`
	Carry  int    `json:"carry"` // for how many further rows a score stands
	Scale  string `json:"scale"`
}

func (o *Outside) score(_ []icu.Variable, c *icu.Cohort) []float64 {
	given, scores := c.Column(icu.ScoreColumn(o.Column)), make([]float64, c.Rows())
	for _, stay := range c.Stays {
		last, age := math.NaN(), 0
		for t, value := range icu.Of(&stay, given) {
			if age++; !math.IsNaN(value) || age > o.Carry {
				last, age = value, 0
			}
			scores[stay.Start+t] = last
		}
	}
	return scores
}

func (o *Outside) accepts(name string, c *icu.Cohort) error {
	ends := scaleEnds[o.Scale]
	for _, value := range c.Columns[icu.ScoreColumn(o.Column)] {
		if value < ends[0] || value > ends[1] {
			return fault.Place{Column: o.Column}.Errorf(
				"system %s has scale: %s, but some scores lie outside %g to %g; declare the scale that they have (probability, percent or points)",
				name, o.Scale, ends[0], ends[1])
		}
	}
	return nil
}

func (o *Outside) describe(card *Card) {
	card.Kind, card.ScoreColumn = KindOutside, o.Column
	card.Probability, card.Percent = o.Scale == probabilityScale, o.Scale == percentScale
}

func (o *Outside) validate([]icu.Variable) error {
	if _, known := scaleEnds[o.Scale]; !known || o.Column == "" || o.Carry < 0 {
		return errors.New("the outside score needs a column, a known scale and a carry of 0 or more")
	}
	return nil
}
