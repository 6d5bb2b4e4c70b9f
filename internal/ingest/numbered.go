package ingest

import (
	"errors"
	"maps"
	"slices"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/ingest/cell"
	"github.com/forewarn/forewarn/internal/ingest/tabular"
)

// NumberedTable is a table whose times are plain numbers in a unit that the study does not state.
type NumberedTable struct {
	Variables []string // that it holds
	Matched   int      // values with a known id, less those at time 0, which is the same in any unit
	Unmatched int      // values with an unknown id
}

// noteNumbered keeps the table that was just read for checkNumbered, since only the shards may know
// where the stays end.
func (r *router) noteNumbered(table, unit string, variables []string) {
	if r.axes[cell.Elapsed] && unit == "" {
		put(&r.quality.Numbered, table, NumberedTable{variables, r.matchedValues, r.unmatchedValues})
	}
}

// noteNumberedData leaves out MEDS and CLIF, which hold far more than the stays.
func (s *splitter) noteNumberedData() {
	if s.source.Format == "events" || s.source.Format == "table" {
		var variables []string
		for _, tally := range s.quality.Tallies {
			include(&variables, tally.Variable)
		}
		s.data.noteNumbered(readingsTable, s.site.TimeUnit, variables)
	}
}

// checkNumbered refuses a table that seems to count something shorter than hours. Minutes put 59
// values in 60 outside their stays, which scores for the whole admission do not.
func (q *Quality) checkNumbered(place fault.Place) error {
	const minValues, keptOneIn = 20, 10
	for _, name := range slices.Sorted(maps.Keys(q.Numbered)) {
		table := q.Numbered[name]
		lost := -table.Unmatched
		for _, variable := range table.Variables {
			lost += q.Tallies[tallyKey(variable, "")].Outside
		}
		if lost >= minValues && keptOneIn*(table.Matched-lost) < table.Matched {
			return place.Errorf("%d values of the %s table, nearly all, lie outside their stays although their ids match, so its times do not seem to be the stays' hours. "+
				"Give that table its `time_unit:`, even if it is hours, or export dates and times, with their `time_zone:`", lost, name)
		}
	}
	return nil
}

// countsFromRowZero reports whether a joined table numbers the rows of ICULOS data from 0, as
// forewarn's own output does. Taken for ICULOS, each of its rows would come early.
func (s *splitter) countsFromRowZero(part Part) (bool, error) {
	if s.zero == 0 {
		return false, nil
	}
	err := s.eachTable(part, nil, func(table *tabular.Table, h *header) error {
		at := h.find("time")
		if at < 0 || h.plain[at] != "hour" {
			return nil
		}
		return table.Each(s.ctx, []int{at}, func(b *tabular.Batch) error {
			for row := range b.Rows {
				if number, kind := b.Number(row, at); kind == cell.Number && number == 0 {
					return errEnough
				}
			}
			return nil
		})
	})
	if errors.Is(err, errEnough) {
		return true, nil
	}
	return false, err
}
