package activities

import (
	"maps"
	"slices"

	"github.com/forewarn/forewarn/internal/artifact"
	"github.com/forewarn/forewarn/internal/icu"
)

// arrivals is what a schedule remembers of one site. It lies in that site's store.
type arrivals struct {
	Format   int                `json:"format"`
	Stays    map[string]arrival `json:"stays"`
	Baseline baseline           `json:"baseline"`
}

// arrival says which drop a stay belongs to: Included while it is included, and otherwise Read.
type arrival struct {
	Read     int    `json:"read"`               // the tick that first found it
	Included int    `json:"included,omitempty"` // the tick that first included it, if one has
	Digest   uint64 `json:"digest"`
}

const arrivalsFormat = 1

var arrivalBooks = artifact.Of[arrivals]{Kind: "kept/arrivals.json"}

func newArrivals() *arrivals { return &arrivals{Format: arrivalsFormat, Stays: map[string]arrival{}} }

// forgetAfter makes new again what came after the last tick that reported on the site.
func (a *arrivals) forgetAfter(reported int) {
	for id, known := range a.Stays {
		if known.Read > reported {
			delete(a.Stays, id)
		} else if known.Included > reported {
			a.Stays[id] = arrival{Read: known.Read}
		}
	}
	if a.Baseline.Tick > reported {
		a.Baseline = baseline{}
	}
}

// note enters the site as it is at a tick, and returns the included patients of the drop that this
// makes. A drop of fewer than least patients joins the next.
func (a *arrivals) note(tick int, included, excluded []icu.Stay, least int) (patients int) {
	// A few changed stays are corrections. Many are other stays under old ids, or a damaged export.
	if changed := a.noteChanges(included, excluded); icu.CountPatients(changed) >= least {
		for _, stay := range changed {
			delete(a.Stays, stay.ID)
		}
	}
	for _, stay := range excluded {
		if _, isKnown := a.Stays[stay.ID]; !isKnown {
			a.Stays[stay.ID] = arrival{Read: tick}
		}
	}
	last := 0
	for _, stay := range included {
		switch known, isKnown := a.Stays[stay.ID]; {
		case !isKnown:
			a.Stays[stay.ID] = arrival{tick, tick, stay.Digest}
		case known.Included == 0:
			a.Stays[stay.ID] = arrival{known.Read, tick, stay.Digest}
		default:
			last = max(last, known.Included)
		}
	}
	if last > 0 && a.patientsOf(tick, included) > 0 && a.patientsOf(last, included) < least {
		a.move(last, tick, included)
		a.move(last, tick, excluded)
	}
	return a.patientsOf(tick, included)
}

// noteChanges returns the stays whose vital signs have changed since they were included.
func (a *arrivals) noteChanges(included, excluded []icu.Stay) (changed []icu.Stay) {
	check := func(stay icu.Stay) {
		if known := a.Stays[stay.ID]; known.Included > 0 && known.Digest != stay.Digest {
			changed = append(changed, stay)
			a.Stays[stay.ID] = arrival{known.Read, known.Included, stay.Digest}
		}
	}
	for _, stay := range included {
		check(stay)
	}
	for _, stay := range excluded {
		// One that began as excluded is so again when the drop that ended it is withdrawn.
		if known := a.Stays[stay.ID]; known.Read == known.Included {
			check(stay)
		}
	}
	return changed
}

func (a *arrivals) patientsOf(tick int, included []icu.Stay) int {
	var drop []icu.Stay
	for _, stay := range included {
		if a.Stays[stay.ID].Included == tick {
			drop = append(drop, stay)
		}
	}
	return icu.CountPatients(drop)
}

func (a *arrivals) move(from, to int, stays []icu.Stay) {
	for _, stay := range stays {
		known := a.Stays[stay.ID]
		if known.Read == from {
			known.Read = to
		}
		if known.Included == from {
			known.Included = to
		}
		a.Stays[stay.ID] = known
	}
}

// drops lists the ticks that brought the stays which the site still has, excluded or not.
func (a *arrivals) drops(included, excluded []icu.Stay) []int {
	ticks := map[int]bool{}
	for _, stay := range included {
		ticks[a.Stays[stay.ID].Included] = true
	}
	for _, stay := range excluded {
		ticks[a.Stays[stay.ID].Read] = true
	}
	return slices.Sorted(maps.Keys(ticks))
}
