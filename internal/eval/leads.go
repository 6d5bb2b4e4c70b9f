package eval

import (
	"maps"
	"math"
	"slices"

	"github.com/forewarn/forewarn/internal/eval/resample"
)

// medianLeads fills in doubledMedianLead from the top level down, keeping a histogram of leads per
// resample. Leads only grow on the way, so those below every resample's median can share one bin.
func (j *judge) medianLeads(c *changes) {
	septic := j.weights.Total(func(i int) int { return count(j.Stays[i].Septic) })
	floor, bins := 0, map[int]*resample.Sum{0: j.weights.NewSum()}
	copy(bins[0].Totals(), septic)
	for level := len(c.byLevel) - 1; level > 0; level-- {
		for _, change := range c.leads[level] {
			if change.to <= floor {
				continue
			}
			if bins[change.to] == nil {
				bins[change.to] = j.weights.NewSum()
			}
			bins[max(change.from, floor)].Add(change.stay, -1)
			bins[change.to].Add(change.stay, 1)
		}
		if len(c.leads[level]) == 0 && level+1 < len(c.byLevel) {
			copy(c.byLevel[level][doubledMedianLead], c.byLevel[level+1][doubledMedianLead])
			continue
		}
		leads := slices.Sorted(maps.Keys(bins))
		lowest := doubledMedians(leads, bins, septic, c.byLevel[level][doubledMedianLead])
		for _, lead := range leads[:lowest] {
			into := bins[leads[lowest]].Totals()
			for r, stays := range bins[lead].Totals() {
				into[r] += stays
			}
			delete(bins, lead)
		}
		floor = leads[lowest]
	}
}

// doubledMedians writes the sum of the two middle leads of each resample, and returns the index of
// the lowest lead that is one. It totals only the bins that it reaches.
func doubledMedians(leads []int, bins map[int]*resample.Sum, septic, doubled sums) int {
	var reached []sums
	lowest := math.MaxInt
	for r, total := range septic {
		doubled[r] = 0
		for at, stays := 0, int64(0); total > 0 && stays <= total/2; at++ {
			if at == len(reached) {
				reached = append(reached, bins[leads[at]].Totals())
			}
			below := stays
			stays += reached[at][r]
			if middle := (total + 1) / 2; below < middle && middle <= stays {
				doubled[r] += int64(leads[at])
				lowest = min(lowest, at)
			}
			if stays > total/2 {
				doubled[r] += int64(leads[at])
			}
		}
	}
	if lowest == math.MaxInt {
		return 0
	}
	return lowest
}
