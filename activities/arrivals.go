package activities

import (
	"maps"
	"slices"

	"github.com/forewarn/forewarn/internal/artifact"
	"github.com/forewarn/forewarn/internal/describe"
	"github.com/forewarn/forewarn/internal/icu"
)

// arrivals is what a schedule remembers of one site. It lies in that site's store.
type arrivals struct {
	Format   int                `json:"format"`
	Stays    map[string]arrival `json:"stays"`
	Excluded map[int]int        `json:"excluded"` // how many stays the site's exclusions took, by tick
	// Baseline describes the first drop of some size, which came at BaselineTick. Drift is measured from it.
	Baseline     describe.Profile `json:"baseline"`
	BaselineTick int              `json:"baseline_tick"`
}

type arrival struct {
	Tick   int    `json:"tick"`
	Digest uint64 `json:"digest"`
}

const arrivalsFormat = 1

var arrivalBooks = artifact.Of[arrivals]{Kind: "kept/arrivals.json"}

func newArrivals() *arrivals {
	return &arrivals{Format: arrivalsFormat, Stays: map[string]arrival{}, Excluded: map[int]int{}}
}

// note enters the site as it is at a tick, and returns the patients of the drop that this makes.
// A drop of fewer than least patients joins the next. Noting a tick again changes nothing.
func (a *arrivals) note(tick int, stays []icu.Stay, excluded int, profile describe.Profile, least int) (patients int) {
	maps.DeleteFunc(a.Stays, func(_ string, known arrival) bool { return known.Tick >= tick })
	maps.DeleteFunc(a.Excluded, func(at, _ int) bool { return at >= tick })
	var fresh, changed []icu.Stay
	byTick, last := map[int][]icu.Stay{}, 0
	for _, stay := range stays {
		switch known, isKnown := a.Stays[stay.ID]; {
		case !isKnown:
			fresh = append(fresh, stay)
		case known.Digest != stay.Digest:
			changed = append(changed, stay)
			a.Stays[stay.ID] = arrival{known.Tick, stay.Digest}
		default:
			byTick[known.Tick], last = append(byTick[known.Tick], stay), max(last, known.Tick)
		}
	}
	// A few changed stays are corrections. Many are other stays under old ids, or a damaged export.
	if icu.CountPatients(changed) >= least {
		fresh = append(fresh, changed...)
	}
	if len(fresh) > 0 && icu.CountPatients(byTick[last]) < least {
		fresh = append(fresh, byTick[last]...)
	}
	for _, stay := range fresh {
		a.Stays[stay.ID] = arrival{tick, stay.Digest}
	}
	a.Excluded[tick], patients = excluded, icu.CountPatients(fresh)
	if a.BaselineTick >= tick {
		a.Baseline, a.BaselineTick = describe.Profile{}, 0
	}
	if a.BaselineTick == 0 && patients >= least {
		a.Baseline, a.BaselineTick = profile, tick
	}
	return patients
}

// drops lists the ticks that brought the site stays, even if the exclusions took them all.
func (a *arrivals) drops(stays []icu.Stay) []int {
	ticks, before := map[int]bool{}, 0
	for _, stay := range stays {
		ticks[a.Stays[stay.ID].Tick] = true
	}
	for _, tick := range slices.Sorted(maps.Keys(a.Excluded)) {
		if a.Excluded[tick] > before {
			ticks[tick] = true
		}
		before = a.Excluded[tick]
	}
	return slices.Sorted(maps.Keys(ticks))
}
