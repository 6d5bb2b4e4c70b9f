package ingest

import (
	"cmp"
	"slices"

	"github.com/forewarn/forewarn/internal/ingest/cell"
)

// Readings within a few hours, days away from all others, are a visit before or after the stay.
const (
	spellGap   = 72 * hour
	briefSpell = 6 * hour
)

// spell is a run of rows without a gap of days.
type spell struct {
	first, last int64
	rows        int
}

func (p spell) isBrief() bool { return p.last-p.first < briefSpell }

// observe notes a row of a stay whose bounds are not known yet.
func (s *stay) observe(time int64) {
	if len(s.spells) > 0 && (time-s.spells[0].first)%hour != 0 {
		s.offGrid = true
	}
	at, _ := slices.BinarySearchFunc(s.spells, time, func(p spell, time int64) int { return cmp.Compare(p.last+spellGap, time) })
	if at == len(s.spells) || time < s.spells[at].first-spellGap {
		s.spells = slices.Insert(s.spells, at, spell{time, time, 0})
	}
	p := &s.spells[at]
	p.first, p.last, p.rows = min(p.first, time), max(p.last, time), p.rows+1
	if at+1 < len(s.spells) && s.spells[at+1].first-p.last <= spellGap {
		p.last, p.rows = s.spells[at+1].last, p.rows+s.spells[at+1].rows
		s.spells = slices.Delete(s.spells, at+1, at+2)
	}
}

// isStray tells another visit from the few readings that lead up to the stay's onset.
func (s *stay) isStray(p spell) bool {
	if !p.isBrief() || s.onset.Axis == cell.NoTime {
		return p.isBrief()
	}
	onset, err := s.convert(s.onset)
	return err != nil || onset < p.first-briefSpell || onset > p.last+onsetAfterEnd
}

// extent is the first and last row that belong to the stay. Strays do not stretch it.
func (s *stay) extent(hourly bool) (first, last int64, err error) {
	var main []spell
	mainRows, allRows := 0, 0
	for from, to := 0, 0; from < len(s.spells); from = to {
		rows := 0
		for ; to == from || to < len(s.spells) && s.spells[to].first-s.spells[to-1].last <= maxGapHours*hour; to++ {
			rows += s.spells[to].rows
		}
		if allRows += rows; rows > mainRows {
			main, mainRows = s.spells[from:to], rows
		}
	}
	const fewStrays = 10
	if strays := allRows - mainRows; s.end.Axis == cell.NoTime && strays*fewStrays > mainRows && (hourly || strays > fewStrays) {
		return 0, 0, s.place.Errorf("the rows of %s have a gap of more than %d days, so they are not one stay. Give each stay's start and end in a `stays:` table, "+
			"or set `time_unit:` if the times are not hours", printable(s.ID), maxGapHours/24)
	}
	if len(main) == 0 {
		return s.Start, s.Start, nil
	}
	// Each row of an hourly table is an hour of the stay by its own word.
	if !hourly && slices.ContainsFunc(main, func(p spell) bool { return !p.isBrief() }) {
		for s.isStray(main[0]) {
			main = main[1:]
		}
		for s.isStray(main[len(main)-1]) {
			main = main[:len(main)-1]
		}
	}
	return main[0].first, main[len(main)-1].last, nil
}
