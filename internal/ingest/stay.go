package ingest

import (
	"errors"
	"slices"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/ingest/cell"
)

// stay is a stay while its site is being split.
type stay struct {
	facts
	holder   string
	place    fault.Place // where it first appears
	spelling string      // of its id there
	numbered bool        // its id is its holder's, with a number after the first
	skipped  bool        // by the limit
	covered  bool        // by the table being joined
	reach    reach       // of that table

	dealt bool
	shard int
	slot  uint32

	// A stay's axis is the calendar or a count of hours, as its data has it.
	onAxis, dated bool
	zero          int64 // where its start lies on a count of hours: ICULOS begins at 1
	start, end    cell.Time
	onset, birth  cell.Time
	anchored      bool  // a date was made an hour by way of its start
	bounded       bool  // Start, End and Rows are final
	next          *stay // of the same holder, if this one has no end
	spells        []spell
	offGrid       bool    // its rows are not all whole hours apart
	groupTimes    []int64 // when each group was recorded
}

var errNoAnchor = errors.New("is a date, but the data counts hours, and nothing says when the stay began. Give hours here too, or add a `stays:` table with a start")

// convert puts a time on the stay's axis. A number beside dates counts hours from the start.
func (s *stay) convert(t cell.Time) (int64, error) {
	switch {
	case t.Dated() == s.dated:
		return t.Micros, nil
	case s.dated:
		return s.Start + t.Micros, nil
	case s.start.Dated():
		s.anchored = s.anchored || t != s.start
		return t.Micros - s.start.Micros + s.zero, nil
	}
	return 0, errNoAnchor
}

// bound fixes the stay's first and last hour. An hourly table keeps its own grid of hours, since
// moving a row's values into an earlier hour would show them before they were known.
func (s *stay) bound(hourly bool) error {
	first, last, err := s.extent(hourly)
	if err != nil {
		return err
	}
	if s.start.Axis == cell.NoTime || hourly {
		if s.Start = first; hourly && s.offGrid || !hourly && !s.dated {
			s.Start = floorDiv(s.Start, hour) * hour
		}
		if s.start.Axis != cell.NoTime && (s.start.Dated() || !s.dated) {
			start, _ := s.convert(s.start) // cannot fail: the start is its own anchor
			s.Start += floorDiv(start-s.Start, hour) * hour
		}
	}
	s.End, s.Rows = last, int((last-s.Start)/hour)+1
	if s.end.Axis != cell.NoTime {
		if s.End, err = s.convert(s.end); err != nil {
			return s.place.Errorf("the end of stay %s %v", printable(s.ID), err)
		}
		s.Rows = max(1, int((s.End-s.Start+hour-1)/hour))
	} else {
		s.End = s.Start + int64(s.Rows)*hour
	}
	switch s.bounded = true; {
	case s.End < s.Start || s.Rows < 1:
		return s.place.Errorf("stay %s ends before it starts. Correct its times, or check `date_order:`", printable(s.ID))
	case s.Rows > maxStayHours:
		return s.place.Errorf("stay %s lasts %d hours, and the limit is %d. Correct its start and end, leave the end empty if it is still open, or set `time_unit:` if the times are not hours",
			printable(s.ID), s.Rows, maxStayHours)
	}
	if len(s.spells) > 0 {
		s.noteReach(max(first, s.Start))
		s.noteReach(last)
	}
	return nil
}

// holds reports whether a time can belong to the stay, going by what is known so far.
func (s *stay) holds(time int64) bool {
	if s.bounded {
		_, inside := s.row(time)
		return inside
	}
	return s.start.Axis == cell.NoTime || time >= s.Start && (s.next == nil || time < s.next.Start)
}

// noteGroup keeps the group's earliest value.
func (s *stay) noteGroup(g int, name string, time int64) {
	if len(s.groupTimes) <= g {
		s.groupTimes = append(s.groupTimes, make([]int64, g+1-len(s.groupTimes))...)
	}
	if len(s.Groups) <= g {
		s.Groups = append(s.Groups, make([]string, g+1-len(s.Groups))...)
	}
	if s.Groups[g] == "" || time < s.groupTimes[g] || time == s.groupTimes[g] && name < s.Groups[g] {
		s.Groups[g], s.groupTimes[g] = name, time
	}
}

// setConstant keeps the first value given for a column.
func (s *stay) setConstant(column uint16, number float64) {
	if !slices.ContainsFunc(s.Constants, func(c constant) bool { return c.Column == column }) {
		s.Constants = append(s.Constants, constant{column, number})
	}
}

// ageAtStart is in years. It reports false without a date of birth.
func (s *stay) ageAtStart() (float64, bool) {
	const year = 365.2425 * 24 * float64(hour)
	return icu.Round(float64(s.Start-s.birth.Micros) / year), s.birth.Dated() && s.dated
}
