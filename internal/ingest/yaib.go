package ingest

import (
	"errors"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/ingest/cell"
	"github.com/forewarn/forewarn/internal/ingest/tabular"
	"github.com/forewarn/forewarn/internal/study"
)

const yaibStaticRole = "sta"

func claimsYAIB(files []File) bool {
	return len(tablesNamed(files, "dyn")) > 0 && len(tablesNamed(files, "sta", "outc")) > 0
}

func surveyYAIB(s *surveyor) error {
	s.take(yaibStaticRole, tablesNamed(s.files, "sta"))
	s.take(labelsRole, tablesNamed(s.files, "outc"))
	if err := s.takeData(tablesNamed(s.files, "dyn"), "dyn.parquet"); err != nil {
		return err
	}
	for i, part := range s.source.Parts {
		if (part.Role == dataRole || part.Role == labelsRole) && s.spellingOf(part).TimeUnit == "" {
			var err error
			if s.source.Parts[i].TimeUnit, err = s.unitOfGrid(part); err != nil {
				return err
			}
		}
	}
	return nil
}

// unitOfGrid finds the unit of YAIB's times, which its builders write as hours or as a duration
// that plain Parquet does not describe. Rows are an hour apart, so their common step is an hour.
func (s *surveyor) unitOfGrid(part Part) (string, error) {
	step := int64(0)
	err := s.open(part, part.Files[0], func(table *tabular.Table, h *header) error {
		at := h.need("time")
		if h.err != nil {
			return h.err
		}
		return table.Each(s.ctx, []int{at}, func(b *tabular.Batch) error {
			for row := range b.Rows {
				if number, kind := b.Number(row, at); kind == cell.Number && math.Abs(number) < 1<<62 {
					for next := int64(math.Abs(number)); next != 0; {
						step, next = next, step%next
					}
				}
			}
			return errEnough
		})
	})
	if err != nil && !errors.Is(err, errEnough) {
		return "", err
	}
	for _, name := range slices.Sorted(maps.Keys(study.TimeUnits)) {
		if int64(time.Hour/study.TimeUnits[name]) == step && step > 0 {
			return name, nil
		}
	}
	return "", nil
}

func splitYAIB(s *splitter) error {
	s.hourly, s.usualLead = true, new(icu.LabelLead)
	static, err := s.readStays(s.source.part(yaibStaticRole), nil, false)
	if err != nil {
		return err
	}
	s.pending = append(s.pending, static)
	return s.readData(s.source.part(dataRole), nil, s.usualLead)
}
