package ingest

import (
	"cmp"
	"maps"
	"slices"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/ingest/cell"
	"github.com/forewarn/forewarn/internal/ingest/units"
)

const (
	defaultMinJoin = 0.5
	readingsTable  = "readings"
	// It takes this many values to say that a variable is wrong as a whole: few if they are
	// impossible, more if they are merely unusual.
	minImpossibleValues = 5
	minAtypicalValues   = 30
	// A table with fewer rows than one in this many hours does not count its time in hours.
	maxHoursPerRow = 40
)

func scoreFound(name string) string    { return icu.ScoreColumn(name) }
func subgroupFound(name string) string { return "subgroup:" + name }

// Check gives the verdicts that need the whole site. Call it after every part has been added.
func (q *Quality) Check(request Request) error {
	place := fault.Place{File: request.Site.Data}
	if q.NumberedRows > 0 && q.NumberedRows*maxHoursPerRow < q.Hours && request.Site.TimeUnit == "" {
		return place.Errorf("%d rows are spread over %d hours, so the time column does not seem to count hours. Set `time_unit:`, as in `time_unit: minutes`", q.NumberedRows, q.Hours)
	}
	for _, key := range slices.Sorted(maps.Keys(q.Tallies)) {
		if variable, ok := icu.Find(request.Variables, q.Tallies[key].Variable); ok {
			if err := q.Tallies[key].checkUnit(variable, request.Site.Data); err != nil {
				return err
			}
		}
	}
	switch {
	case len(q.Tallies) == 0 && len(q.Unmapped) > 0:
		return place.Errorf("no code is a known variable. Map them, as in `variables: {HR: {from: [PULSE]}}`; `forewarn check` lists them")
	case q.Stays == 0:
		return place.Errorf("there are no stays here. Point `data:` at the export")
	}
	if err := cmp.Or(q.checkJoins(request), q.checkNumbered(place)); err != nil {
		return err
	}
	for _, name := range request.Scores {
		if !slices.Contains(q.Columns, scoreFound(name)) {
			return place.Errorf("there is no score %q in the data.%s Correct the system's `column:`, or join the score's table with `scores:`", name, q.suggest(name))
		}
	}
	for _, name := range request.Subgroups {
		if !slices.Contains(q.Columns, subgroupFound(name)) {
			return place.Errorf("there is no column %q in the data or its stays table.%s Correct it under `subgroups:`", name, q.suggest(name))
		}
	}
	// An event log may well lack a rare code, but a table has the columns that it has.
	if absent := q.absentMappings(request); len(absent) > 0 && (q.Format == "psv" || q.Format == "table") {
		mapping := mappingsOf(request.Site)[cell.Name(absent[0])]
		column := slices.Concat(mapping.From, mapping.Sum)[0]
		return place.Errorf("there is no column %q to take %s from.%s Correct it under `variables:`", column, absent[0], q.suggest(column))
	}
	return q.checkSomethingWasRead(request)
}

// absentMappings lists the variables that the study maps to codes or columns which are not there.
func (q *Quality) absentMappings(request Request) []string {
	var absent []string
	mappings := mappingsOf(request.Site)
	for _, variable := range request.Variables {
		mapping := mappings[cell.Name(variable.Name)]
		if len(mapping.From)+len(mapping.Sum) > 0 && !mapping.Ignore && !slices.Contains(q.Columns, variable.Name) {
			absent = append(absent, variable.Name)
		}
	}
	return absent
}

func (q *Quality) suggest(name string) string {
	if nearest := fault.Nearest(name, slices.Concat(q.Unused, slices.Sorted(maps.Keys(q.Unmapped)))); nearest != "" {
		return " The nearest is " + printable(nearest) + "."
	}
	return ""
}

func (q *Quality) checkSomethingWasRead(request Request) error {
	place := fault.Place{File: request.Site.Data}
	for _, variable := range q.findings(0).Variables {
		if variable.Readings > 0 && variable.Dropped() == variable.Readings && icu.IsScoreColumn(variable.Variable) {
			return place.Errorf("no value of %s is a number inside a stay (%s). Check the score's times, and `time_zone:` or `time_unit:`", variable.Variable, variable.Reasons())
		}
	}
	if len(q.Tallies) == 0 && !request.Unlabelled {
		return place.Errorf("no column holds a value of a known variable. Map them, as in `variables: {HR: {from: [pulse]}}`; `forewarn check` lists them")
	}
	return nil
}

func (q *Quality) checkJoins(request Request) error {
	least := defaultMinJoin
	if request.Site.MinJoin != nil {
		least = *request.Site.MinJoin
	}
	for _, table := range slices.Sorted(maps.Keys(q.Joins)) {
		join := q.Joins[table]
		// MEDS and CLIF hold whole hospitals, but a plain log is of the stays: a few of them is a cut-off list.
		if q.Format == "events" && table == readingsTable && join.Rate() >= least && 2*share(join.MatchedIDs, join.IDs) < least {
			return fault.Place{File: request.Site.Data}.Errorf("the stays table joins few stays: only %d of the %d ids in the readings. "+
				"List every stay there, with or without an onset. If that share is right, lower `min_join:`", join.MatchedIDs, join.IDs)
		}
		if join.Rate() < least || join.Rate() == 0 {
			return fault.Place{File: request.Site.Data}.Errorf(
				"the %s table joins few or no stays: %d of its %d ids match a stay, and it has something for %d of %d stays. "+
					"Check that it has the same ids (`columns: {stay: …}`) and the same clock (`time_zone:`, `time_unit:`) as the rest. If that share is right, lower `min_join:`",
				table, join.MatchedIDs, join.IDs, join.Covered, join.Stays)
		}
	}
	return nil
}

// checkUnit judges by the values, since unit labels are often wrong.
func (t Tally) checkUnit(variable icu.Variable, location string) error {
	place, values := fault.Place{File: location, Column: t.Code}, t.Readings-t.Text
	mostlyImpossible := t.Impossible >= minImpossibleValues && 2*t.Impossible > values
	if variable.Name != "Gender" && t.Text >= minAtypicalValues && t.Text > 4*values {
		return place.Errorf("%d of %d readings of %s are text, not numbers. Export the number alone, or leave them out with `variables: {%s: {ignore: true}}`", t.Text, t.Readings, variable.Name, variable.Name)
	}
	if variable.Name == "Gender" && t.Impossible >= minImpossibleValues && 5*t.Impossible > values {
		return place.Errorf("%d of %d values of Gender are neither 0 nor 1. Write 1 or M for male and 0 or F for female, or leave it out with `variables: {Gender: {ignore: true}}`", t.Impossible, values)
	}
	mostlyAtypical := !t.Declared && values >= minAtypicalValues && 5*t.Atypical > 4*values
	if t.Code == "" || !mostlyImpossible && !mostlyAtypical {
		return nil
	}
	best := slices.Index(t.Fits[:], slices.Max(t.Fits[:]))
	if others := units.Of(variable).Others; 2*t.Fits[best] > values && !t.Declared {
		return place.Errorf("the values of %s as a whole fit the unit %s, not %s. Say which it is, as in `variables: {%s: {from: [%q], unit: %s}}`",
			variable.Name, others[best].Name, variable.Unit, variable.Name, t.Code, others[best].Name)
	}
	if mostlyImpossible {
		return place.Errorf("%d of %d values of %s are impossible (outside %g to %g %s). Give their true unit under `variables: {%s: {unit: …}}`, or leave them out with `ignore: true` there",
			t.Impossible, values, variable.Name, variable.Min, variable.Max, variable.Unit, variable.Name)
	}
	return nil
}
