package ingest

import (
	"fmt"
	"slices"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/ingest/cell"
	"github.com/forewarn/forewarn/internal/ingest/tabular"
)

// A date taken for its midnight shows a result up to a day before it was known. But some programs
// write a true midnight as a date, so it takes several to be sure.
const (
	minBareDates = 3
	minMidnights = 20
)

// daytimes notices times that have lost their time of day.
type daytimes struct {
	all, bare, midnight int
	first               fault.Place       // of a bare date or a midnight
	onTheClock          [quartersADay]int // the other times, where they are round
}

// Whole hours are counted by the quarter, as some zones are off UTC by one.
const (
	quarterHour  = hour / 4
	quartersADay = 24 * 4
)

// daytime is one time as daytimes sees it.
type daytime struct {
	grain   tabular.Grain
	quarter int // of the day, or −1 if the time is not on one
}

func daytimeOf(b *tabular.Batch, row, column int, t cell.Time) daytime {
	if !t.Dated() || t.Micros%quarterHour != 0 {
		return daytime{tabular.Timed, -1}
	}
	return daytime{b.Grain(row, column, t), int(t.Micros/quarterHour%quartersADay+quartersADay) % quartersADay}
}

func (d *daytimes) note(t daytime, b *tabular.Batch, row, column int) {
	if d.all++; t.grain == tabular.Timed {
		if t.quarter >= 0 {
			d.onTheClock[t.quarter]++
		}
		return
	}
	if d.midnight++; d.midnight == 1 {
		d.first = b.Place(row, column)
	}
	if t.grain == tabular.BareDate {
		d.bare++
	}
}

// areBare reports more dates than can be true midnights. A routine that strikes midnight strikes
// some other hour about as often, though summer time may split that one in two.
func (d *daytimes) areBare() bool {
	const margin = 3
	return d.bare >= minBareDates && 2*d.bare > d.all || d.bare >= minBareDates+margin*slices.Max(d.onTheClock[:])
}

// areMidnights is true of dates that a database has padded with 00:00, but also of a daily routine.
func (d *daytimes) areMidnights() bool { return d.midnight >= minMidnights && d.midnight == d.all }

func (d *daytimes) refuse(what string) error {
	return d.first.Errorf("%s are dates without a time of day. Export them with their times, and a true midnight as 00:00", what)
}

// siteDaytimes follows each sort of time that a site has.
type siteDaytimes struct {
	starts, ends, onsets, labels daytimes
	values                       [][]codeDaytimes // by column
}

type codeDaytimes struct {
	source uint16
	daytimes
}

func (d *siteDaytimes) of(v value) *daytimes {
	codes := d.values[v.column]
	for i := range codes {
		if codes[i].source == v.source {
			return &codes[i].daytimes
		}
	}
	d.values[v.column] = append(codes, codeDaytimes{source: v.source})
	return &d.values[v.column][len(codes)].daytimes
}

func (s *splitter) checkDaytimes() error {
	d := &s.daytimes
	switch {
	case d.onsets.areBare():
		return d.onsets.refuse("the onsets")
	case d.onsets.areMidnights() && s.onsetsFollowNoRoutine():
		return d.onsets.first.Errorf("every onset is at midnight, so these seem to be dates without a time of day. Export them with their times")
	case d.labels.areBare():
		return d.labels.refuse("the labels' times")
	}
	if err := s.checkBound(&d.starts, "starts", s.dataReach.late); err != nil {
		return err
	}
	if err := s.checkBound(&d.ends, "ends", s.dataReach.overrun); err != nil {
		return err
	}
	for column, codes := range d.values {
		variable := s.catalog.columns[column]
		for _, code := range codes {
			switch {
			case isKnownOnArrival(variable):
			case code.areBare():
				return code.refuse("the times of " + printable(variable.Name))
			case code.areMidnights():
				s.noteMidnights("time of a code or column of " + variable.Name)
			}
		}
	}
	return nil
}

// checkBound lets stays start or end at midnight where the data's own times bear that out.
func (s *splitter) checkBound(d *daytimes, what string, belied int) error {
	anchored := false
	for _, stay := range s.roster.stays {
		anchored = anchored || stay.anchored
	}
	switch contradicted := 2*belied > min(s.dataReach.stays, d.midnight); {
	case d.areBare() && (contradicted || anchored):
		return d.refuse("the stays' " + what)
	case d.areMidnights() && contradicted:
		s.noteMidnights("one of the stays' " + what)
	}
	return nil
}

func (s *splitter) noteMidnights(what string) {
	include(&s.quality.Notes, fmt.Sprintf("Every %s is at midnight. If these are dates without a time of day, the figures are wrong.", what))
}

// onsetsFollowNoRoutine reports whether the stays with an onset begin at many times of the day.
func (s *splitter) onsetsFollowNoRoutine() bool {
	const fewHours = 3
	hours := map[int]bool{}
	for _, stay := range s.roster.stays {
		if stay.Septic {
			hours[stay.Onset%24] = true
		}
	}
	return len(hours) > fewHours
}
