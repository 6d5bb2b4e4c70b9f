package icu

const (
	minRows             = 8
	maxHoursToOnset     = 12 // how far past the last row an onset may lie
	keptHoursAfterOnset = 6
)

// Exclusions counts the stays left out of a study, each under the first reason that applies.
type Exclusions struct {
	Short     int `json:"short"`      // under 8 rows
	Open      int `json:"open"`       // not yet ended
	LateOnset int `json:"late_onset"` // onset more than 12 h past the last row
	OnArrival int `json:"on_arrival"` // onset before min_onset
}

// Add counts other's stays too.
func (e *Exclusions) Add(other Exclusions) {
	e.Short += other.Short
	e.Open += other.Open
	e.LateOnset += other.LateOnset
	e.OnArrival += other.OnArrival
}

// Total counts the excluded stays.
func (e Exclusions) Total() int { return e.Short + e.Open + e.LateOnset + e.OnArrival }

// Exclude leaves out the stays that cannot be judged and drops rows later than 6 h after onset.
// It works in place.
func (c *Cohort) Exclude(minOnset int) Exclusions {
	var excluded Exclusions
	kept := c.Stays[:0]
	for _, stay := range c.Stays {
		switch {
		case stay.Rows < minRows:
			excluded.Short++
		case stay.Open:
			excluded.Open++
		case stay.Septic && stay.Onset > stay.Rows-1+maxHoursToOnset:
			excluded.LateOnset++
		case stay.Septic && stay.Onset < minOnset:
			excluded.OnArrival++
		default:
			if stay.Septic {
				stay.Rows = min(stay.Rows, stay.Onset+keptHoursAfterOnset+1)
			}
			kept = append(kept, stay)
		}
	}
	for name, column := range c.Columns {
		rows := 0
		for i := range kept {
			if kept[i].Start != rows {
				copy(column[rows:], Of(&kept[i], column))
			}
			rows += kept[i].Rows
		}
		c.Columns[name] = column[:rows]
	}
	c.Stays = kept
	Pack(kept)
	return excluded
}
