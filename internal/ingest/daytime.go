package ingest

import (
	"fmt"

	"github.com/forewarn/forewarn/internal/fault"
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
	first               fault.Place // of a bare date or a midnight
}

func (d *daytimes) note(grain tabular.Grain, b *tabular.Batch, row, column int) {
	if d.all++; grain == tabular.Timed {
		return
	}
	if d.midnight++; d.midnight == 1 {
		d.first = b.Place(row, column)
	}
	if grain == tabular.BareDate {
		d.bare++
	}
}

func (d *daytimes) areBare() bool { return d.bare >= minBareDates && 2*d.bare > d.all }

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
	switch contradicted := 2*belied > s.dataReach.stays; {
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
