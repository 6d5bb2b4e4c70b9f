package system

import (
	"errors"
	"slices"

	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/seeded"
)

// AlwaysOn scores 1 at every row.
type AlwaysOn struct{}

func (*AlwaysOn) score(_ []icu.Variable, c *icu.Cohort) []float64 {
	return slices.Repeat([]float64{1}, c.Rows())
}

func (*AlwaysOn) describe(card *Card) { card.Kind, card.Baseline = KindBaseline, true }

func (*AlwaysOn) validate([]icu.Variable) error { return nil }

// Random draws a score from the stay's id and the row. The site plays no part, so that a saved
// model gives the run's scores under any site name.
type Random struct {
	Seed uint64 `json:"seed"`
}

func (r *Random) score(_ []icu.Variable, c *icu.Cohort) []float64 {
	scores := make([]float64, c.Rows())
	for i := range c.Stays {
		stay := &c.Stays[i]
		stream := seeded.Hash(r.Seed, "random score", stay.ID)
		for t := range stay.Rows {
			scores[stay.Start+t] = seeded.Unit(seeded.Next(stream, uint64(t)))
		}
	}
	return scores
}

func (*Random) describe(card *Card) { card.Kind, card.Baseline = KindBaseline, true }

func (*Random) validate([]icu.Variable) error { return nil }

// pooledHour is the hour from which on rows are too few to be told apart.
const pooledHour = 72

// Timetable scores by the hour alone. The last share stands for all later hours.
type Timetable struct {
	Shares []float64 `json:"shares"`
}

// fitTimetable finds, for each hour, the share of rows that lie in the window before an onset.
func fitTimetable(stays []icu.Stay, window int) *Timetable {
	var rows, warned [pooledHour + 1]int
	for i := range stays {
		stay := &stays[i]
		for t := range stay.Rows {
			hour := min(t, pooledHour)
			rows[hour]++
			if stay.Septic && t >= stay.Onset-window && t < stay.Onset {
				warned[hour]++
			}
		}
	}
	table := &Timetable{}
	for hour, count := range rows {
		if count > 0 || hour == 0 {
			table.Shares = append(table.Shares, float64(warned[hour])/float64(max(count, 1)))
		}
	}
	return table
}

func (table *Timetable) score(_ []icu.Variable, c *icu.Cohort) []float64 {
	scores := make([]float64, c.Rows())
	for _, stay := range c.Stays {
		for t := range stay.Rows {
			scores[stay.Start+t] = table.Shares[min(t, len(table.Shares)-1)]
		}
	}
	return scores
}

func (*Timetable) describe(card *Card) {
	card.Kind, card.Baseline, card.ReadsClock, card.Learned = KindBaseline, true, true, true
}

func (table *Timetable) validate([]icu.Variable) error {
	if len(table.Shares) == 0 {
		return errors.New("the timetable is empty")
	}
	return nil
}
