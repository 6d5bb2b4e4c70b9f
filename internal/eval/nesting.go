package eval

import (
	"cmp"
	"maps"
	"slices"

	"github.com/forewarn/forewarn/internal/icu"
)

// A tabulation is one site's stays by one grouping.
type tabulation struct {
	rows   map[string]*row
	cellOf []*cell // by stay
}

// A block is what a reader knows the total of: a shown cell or, as nil, an outcome's hidden ones together.
func blockOf(c *cell) *cell {
	if c.hidden {
		return nil
	}
	return c
}

// crossing is the patients that have each pair of cells, one of each of two groupings.
type crossing map[[2]*cell]*Crowd

// hideNested hides cells until no block of either grouping, less the other's blocks that lie within
// it, leaves a few patients. That happens where wards divide units, or finer age bands the usual ones.
// It reports whether it hid any.
func (t *tabulation) hideNested(earlier *tabulation, stays []icu.Stay) (hid bool) {
	crossings := [2]crossing{{}, {}}
	for i, own := range t.cellOf {
		pairs, pair := crossings[count(stays[i].Septic)], [2]*cell{own, earlier.cellOf[i]}
		if pairs[pair] == nil {
			pairs[pair] = &Crowd{}
		}
		pairs[pair].Add(stays[i].Site, stays[i].Patient)
	}
	for outcome, pairs := range crossings {
		shown := t.shown(outcome)
		for len(shown) > 0 {
			involved := pairs.exposing()
			if len(involved) == 0 {
				break
			}
			at := max(0, slices.IndexFunc(shown, func(c *cell) bool { return involved[c] }))
			shown[at].hidden, hid = true, true
			shown = slices.Delete(shown, at, at+1)
		}
	}
	return hid
}

// shown lists an outcome's shown cells that have stays, from the smallest.
func (t *tabulation) shown(outcome int) (cells []*cell) {
	for _, group := range slices.Sorted(maps.Keys(t.rows)) {
		if c := &t.rows[group].cells[outcome]; !c.hidden && c.stays > 0 {
			cells = append(cells, c)
		}
	}
	slices.SortStableFunc(cells, func(a, b *cell) int { return cmp.Compare(a.stays, b.stays) })
	return cells
}

// exposing gives the first grouping's blocks that take part in a subtraction with a small rest.
func (pairs crossing) exposing() map[*cell]bool {
	involved := map[*cell]bool{}
	for outer, inner := range []int{1, 0} {
		lies, straddles := map[*cell]*cell{}, map[*cell]bool{}
		for pair := range pairs {
			in, out := blockOf(pair[inner]), blockOf(pair[outer])
			if known, ok := lies[in]; ok && known != out {
				straddles[in] = true
			}
			lies[in] = out
		}
		rests := map[*cell]*Crowd{}
		for pair, crowd := range pairs {
			if out := blockOf(pair[outer]); straddles[blockOf(pair[inner])] {
				rests[out] = cmp.Or(rests[out], &Crowd{})
				rests[out].join(crowd)
			}
		}
		for pair := range pairs {
			if rest := rests[blockOf(pair[outer])]; rest != nil && rest.small() && !straddles[blockOf(pair[inner])] {
				involved[blockOf(pair[0])] = true
			}
		}
	}
	return involved
}
