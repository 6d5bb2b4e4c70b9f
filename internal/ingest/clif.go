package ingest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/ingest/cell"
	"github.com/forewarn/forewarn/internal/ingest/tabular"
)

const clifKey = "hospitalization_id"

// clifReadings are the tables that hold readings. A lab counts from when its result is known.
var clifReadings = []struct {
	table string
	names roleNames
}{
	{"vitals", roleNames{"time": {"recorded_dttm"}, "variable": {"vital_category"}, "value": {"vital_value"}}},
	{"labs", roleNames{"time": {"lab_result_dttm"}, "variable": {"lab_category"}, "value": {"lab_value_numeric"}, "text": {"lab_value"}, "unit": {"reference_unit"}}},
	{"respiratory_support", roleNames{"time": {"recorded_dttm"}}},
	{"patient_assessments", roleNames{"time": {"recorded_dttm"}, "variable": {"assessment_category"}, "value": {"numerical_value"}, "text": {"categorical_value"}}},
}

func clifTable(files []File, name string) []File { return tablesNamed(files, name, "clif_"+name) }

func claimsCLIF(files []File) bool {
	return len(tablesNamed(files, "clif_vitals")) > 0 || len(clifTable(files, "vitals")) > 0 && len(tablesNamed(files, "adt", "hospitalization")) > 0
}

func surveyCLIF(s *surveyor) error {
	s.takeSideTables()
	for _, name := range []string{"vitals", "labs", "respiratory_support", "patient_assessments", "adt", "hospitalization", "patient"} {
		files := clifTable(s.files, name)
		if parquet := filesThat(files, tabular.IsParquet); len(parquet) > 0 {
			files = parquet // sites often keep a CSV copy beside it
		}
		s.take(name, files)
	}
	if !s.source.has("vitals") && !s.source.has("labs") {
		return fault.Place{File: s.site.Data}.Errorf("there is no clif_vitals or clif_labs table here. Point `data:` at the folder that holds CLIF's tables")
	}
	return nil
}

func splitCLIF(s *splitter) error {
	if err := s.defineFromStays(); err != nil {
		return err
	}
	if !s.roster.fixed {
		if !s.source.has("adt") {
			return fault.Place{File: s.site.Data}.Errorf("there is no clif_adt table to find the ICU stays in. Add it, or give their start and end in a `stays:` table")
		}
		list, err := s.readICUStays()
		if err == nil {
			err = s.define(list)
		}
		if err != nil {
			return err
		}
	}
	for _, role := range []string{"hospitalization", "patient"} {
		list, err := s.readStays(s.source.part(role), roleNames{"start": nil, "end": nil, "onset": nil}, false)
		if err != nil {
			return err
		}
		if _, err := s.annotate(list); err != nil {
			return err
		}
		s.closeJoin(Join{}, false)
	}
	for _, readings := range clifReadings {
		if err := s.readData(s.source.part(readings.table), readings.names, nil); err != nil {
			return err
		}
	}
	return nil
}

// readICUStays takes each unbroken time in the ICU as a stay, moves between its beds included.
func (s *splitter) readICUStays() (*stayList, error) {
	var spans []listed
	names := roleNames{"stay": {clifKey}, "start": {"in_dttm"}, "end": {"out_dttm"}, "variable": {"location_category"}, "unit": {"location_type"}}
	err := s.eachTable(s.source.part("adt"), names, func(table *tabular.Table, h *header) error {
		c := listColumns{keys: h.keys(), wideColumns: bindGroups(h, s.request.Subgroups), holder: -1, start: h.need("start"), end: h.need("end"), onset: -1}
		category := h.need("variable")
		if c.groups[unitGroup] = h.find("unit"); h.err != nil {
			return h.err
		}
		c.report(&s.quality)
		return table.Each(s.ctx, append(c.columns(), c.key, c.patient, c.start, c.end, category), func(b *tabular.Batch) error {
			for row := range b.Rows {
				if strings.EqualFold(string(b.Text(row, category)), "icu") {
					span, err := s.readListed(b, row, &c)
					if spans = append(spans, span); err != nil {
						return err
					}
				}
			}
			return nil
		})
	})
	return &stayList{entries: joinSpans(spans), repeats: true, hasStart: true, hasEnd: true}, err
}

// joinSpans leaves a stay open if its last row has no end, and joins nothing to it.
func joinSpans(spans []listed) []listed {
	slices.SortStableFunc(spans, func(a, b listed) int {
		return cmp.Or(strings.Compare(a.id, b.id), cmp.Compare(a.start.Micros, b.start.Micros), cmp.Compare(b.end.Axis, a.end.Axis))
	})
	// A row may have been exported both before and after it had its end.
	spans = slices.CompactFunc(spans, func(a, b listed) bool {
		return a.id == b.id && a.start == b.start && (a.end.Axis == cell.NoTime || b.end.Axis == cell.NoTime)
	})
	var stays []listed
	for _, span := range spans {
		n := len(stays)
		if n == 0 || stays[n-1].id != span.id || stays[n-1].end.Axis == cell.NoTime || span.start.Micros > stays[n-1].end.Micros+hour {
			stays = append(stays, span)
		} else if last := &stays[n-1]; span.end.Axis == cell.NoTime || span.end.Micros > last.end.Micros {
			last.end = span.end
		}
	}
	return stays
}
