package ingest

import (
	"slices"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/ingest/cell"
	"github.com/forewarn/forewarn/internal/ingest/tabular"
)

// zones notices a site that gives some times with an offset and some without. If the latter are
// local, taking them for UTC would shift onsets against readings by hours.
type zones struct {
	wall, zoned map[string]bool // the files that have each kind
	firstWall   fault.Place
	firstZoned  fault.Place
	zoneIsMeant bool // and is not only a Parquet column's flag for UTC
	unproven    bool // some table could be on another clock than the stays without that showing

	// In CLIF without a time_zone, every time is zoned. These tell how they were written.
	utcByDefault, anyOffset bool
	withoutOffset           map[string]bool // files
}

func (z *zones) note(t cell.Time, b *tabular.Batch, row, column int) error {
	if !t.Dated() {
		return nil
	}
	place, files, first := b.Place(row, column), &z.wall, &z.firstWall
	if t.Axis == cell.Zoned {
		files, first = &z.zoned, &z.firstZoned
		z.zoneIsMeant = z.zoneIsMeant || !b.IsFlaggedUTC(column)
	}
	if z.utcByDefault && b.LacksOffset(row, column) {
		put(&z.withoutOffset, place.File, true)
	} else {
		z.anyOffset = true
	}
	if len(*files) == 0 {
		*first = place
	}
	if put(files, place.File, true); z.wall[place.File] && z.zoned[place.File] {
		return z.mismatch()
	}
	return nil
}

func (z *zones) mismatch() error {
	return z.firstWall.Errorf("this time has no offset, while the one in line %d of %s has. Say which zone it is in, as in `time_zone: UTC` or `time_zone: America/Chicago`",
		z.firstZoned.Line, z.firstZoned.File)
}

// compareClock notes a table whose times are of another kind than the stays' bounds, unless a shift
// between the two would push its rows out of their stays.
func (r *router) compareClock(reach tableReach) {
	if len(r.roster.stays) == 0 {
		return
	}
	other := cell.Zoned
	if r.roster.stays[0].start.Axis == cell.Zoned {
		other = cell.Wall
	}
	if r.axes[other] && (r.axes[cell.Wall] == r.axes[cell.Zoned] || !reach.touchesBothEnds()) {
		r.zones.unproven = true
	}
}

// checkZones lets the two kinds mix between tables only where that cannot mislead.
func (s *splitter) checkZones() error {
	s.noteDefaultZone()
	switch z := &s.zones; {
	case len(z.wall) == 0 || len(z.zoned) == 0:
	case s.source.Format == "meds" && !z.zoneIsMeant && z.zoned[pathOf(s.site.Data, s.source.part(dataRole).Files[0])]:
		// MEDS's times have no zone. Some writers flag every timestamp as UTC.
	case s.stays != nil && s.stays.hasEnd && s.roster.fixed && !s.source.has(labelsRole) && !z.unproven && s.readingsFitTheirStays():
		include(&s.quality.Notes, "Times without an offset were taken as UTC, which puts the readings inside their stays. Set time_zone if that is wrong.")
	default:
		return z.mismatch()
	}
	return nil
}

// noteDefaultZone points out a table that CLIF's rule takes as UTC, though it may well be local.
func (s *splitter) noteDefaultZone() {
	for _, part := range s.source.Parts {
		if s.zones.anyOffset && part.TimeZone == "" && slices.ContainsFunc(part.Files, func(file File) bool { return s.zones.withoutOffset[pathOf(part.Data, file)] }) {
			include(&s.quality.Notes, "The times of the "+part.Role+" table have no offset, unlike others, and were taken as UTC, as CLIF has it. "+
				"If they are local, the figures are wrong: set time_zone.")
		}
	}
}

func (s *splitter) readingsFitTheirStays() bool {
	const readingsPerStray = 1000
	for _, variable := range s.quality.findings(0).Variables {
		if variable.Outside*readingsPerStray > variable.Readings {
			return false
		}
	}
	return true
}
