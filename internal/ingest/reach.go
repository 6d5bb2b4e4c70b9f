package ingest

// reach is how far the rows of one table extend within a stay.
type reach struct {
	seen        bool
	first, last int64
	overrun     bool // there is a row in the day after the stay's end
}

func (s *stay) noteReach(time int64) {
	switch r := &s.reach; {
	case time < s.Start:
	case time > s.End:
		r.overrun = r.overrun || time < s.End+24*hour
	case r.seen:
		r.first, r.last = min(r.first, time), max(r.last, time)
	default:
		r.seen, r.first, r.last = true, time, time
	}
}

// tableReach counts dated stays by how a table's rows fit them, which shows if the two keep the same time.
type tableReach struct {
	stays          int
	atStart, atEnd int // have a row in their first hour; in their last
	late, overrun  int
}

// takeReach sums up the table that was just read, and clears the stays for the next.
func (s *splitter) takeReach() (sum tableReach) {
	const lateAfter = 3 * hour
	count := func(total *int, holds bool) {
		if holds {
			*total++
		}
	}
	for _, stay := range s.roster.stays {
		if r := stay.reach; stay.dated && (r.seen || r.overrun) {
			sum.stays++
			count(&sum.atStart, r.seen && r.first < stay.Start+hour)
			count(&sum.atEnd, r.seen && r.last >= stay.End-hour)
			count(&sum.late, r.seen && r.first >= stay.Start+lateAfter)
			count(&sum.overrun, r.overrun)
		}
		stay.reach = reach{}
	}
	return sum
}

// touchesBothEnds reports whether a shift by an hour, either way, would push rows out of many stays.
func (t tableReach) touchesBothEnds() bool {
	const oneIn = 10
	return t.stays > 0 && oneIn*min(t.atStart, t.atEnd) >= t.stays
}
