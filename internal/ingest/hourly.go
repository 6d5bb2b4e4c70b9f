package ingest

import (
	"cmp"
	"math"
	"slices"

	"github.com/forewarn/forewarn/internal/icu"
)

// heldValue is a reading that waits for the others of its hour.
type heldValue struct {
	value
	time     int64
	row      int32
	previous int32 // the one before it in the same cell, or −1
}

func (a *assembly) hold(row int, time int64, v value) {
	a.held = append(a.held, heldValue{value: v, time: time, row: int32(row)})
}

// addSecond settles a cell that one row has filled, and a second has a value for.
func (a *assembly) addSecond(row int, v value) {
	switch cell := &a.column(v.column)[row]; {
	case math.IsNaN(*cell):
		*cell = v.number
	case a.catalog.isScore(v.column) || int(v.column) == a.catalog.clock:
		*cell = max(*cell, v.number)
	default:
		*cell = icu.Round((*cell+v.number)/2) + 0
	}
}

// settle gives each cell that has readings its one value. It must see all of a cell's at once.
func (a *assembly) settle() {
	a.settleValues(a.held)
	a.held = a.held[:0]
}

// settleColumns settles some columns ahead of the others.
func (a *assembly) settleColumns(early func(column uint16) bool) {
	var values []heldValue
	a.held = slices.DeleteFunc(a.held, func(v heldValue) bool {
		if early(v.column) {
			values = append(values, v)
		}
		return early(v.column)
	})
	a.settleValues(values)
}

// settleValues needs no sorting: each cell first holds the position of its latest reading, which
// links to the one before. Most cells have just one.
func (a *assembly) settleValues(values []heldValue) {
	const taken = -2
	for i := range values {
		v := &values[i]
		cell := &a.column(v.column)[v.row]
		if v.previous = -1; !math.IsNaN(*cell) {
			v.previous = int32(*cell)
		}
		*cell = float64(i)
	}
	for i := len(values) - 1; i >= 0; i-- {
		v := &values[i]
		switch {
		case v.previous == taken:
		case v.previous < 0 && v.source&partBit == 0:
			a.columns[v.column][v.row] = v.number
		default:
			a.crowd = a.crowd[:0]
			for at := int32(i); at >= 0; {
				a.crowd = append(a.crowd, values[at])
				at, values[at].previous = values[at].previous, taken
			}
			a.columns[v.column][v.row] = a.summarise(v.column, a.crowd)
		}
	}
}

// summarise gives an hour's median or, for a score, its maximum: a median would erase alerts
// that staff heard.
func (a *assembly) summarise(column uint16, crowd []heldValue) float64 {
	byNumber := func(x, y heldValue) int {
		if x.number != y.number {
			return cmp.Compare(x.number, y.number)
		}
		return cmp.Or(cmp.Compare(x.time, y.time), cmp.Compare(x.source, y.source))
	}
	slices.SortFunc(crowd, byNumber)
	count := len(crowd)
	crowd = slices.CompactFunc(crowd, func(x, y heldValue) bool { return x.value == y.value && x.time == y.time })
	a.dropped[column].Repeated += count - len(crowd)
	if parts := a.catalog.parts[column]; parts > 0 {
		crowd = a.addParts(column, crowd, parts)
		slices.SortFunc(crowd, byNumber)
	}
	switch n := len(crowd); {
	case n == 0:
		return math.NaN()
	case a.catalog.isScore(column):
		return crowd[n-1].number
	default:
		return icu.Round((crowd[(n-1)/2].number+crowd[n/2].number)/2) + 0
	}
}

// addParts replaces the parts that share a time by their sum, if each is there once.
func (a *assembly) addParts(column uint16, crowd []heldValue, parts int) []heldValue {
	slices.SortFunc(crowd, func(x, y heldValue) int { return cmp.Or(cmp.Compare(x.time, y.time), cmp.Compare(x.source, y.source)) })
	whole := crowd[:0]
	for from, to := 0, 0; from < len(crowd); from = to {
		sum, complete := crowd[from], true
		if to = from + 1; sum.source&partBit == 0 {
			whole = append(whole, sum)
			continue
		}
		for ; to < len(crowd) && crowd[to].time == sum.time; to++ {
			sum.number += crowd[to].number
			complete = complete && crowd[to].source != crowd[to-1].source
		}
		switch {
		case !complete || to-from != parts:
			a.dropped[column].Partial += to - from
		case !a.catalog.columns[column].Possible(icu.Round(sum.number)):
			a.dropped[column].Impossible += to - from
		default:
			whole = append(whole, sum)
		}
	}
	return whole
}
