package ingest

import (
	"context"
	"fmt"
	"slices"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/ingest/tabular"
)

const (
	predictionColumn = "PredictedProbability"
	maxScoreTables   = 100
)

// scoreTable is a joined table of outside scores, or a folder of the challenge's prediction files.
type scoreTable struct {
	Part
	filePerStay bool
	columns     []scoreColumn
}

// scoreColumn says which column of a table holds one of the wanted scores.
type scoreColumn struct{ Score, Header string }

// findScores looks in each scores table for the scores that are wanted.
func (s *splitter) findScores() error {
	parts := s.source.parts(scoresRole)
	if len(parts) > maxScoreTables {
		return fault.Inputf("a site has %d scores tables, and the limit is %d", len(parts), maxScoreTables)
	}
	unnamed := make([]string, len(parts)) // the column that each holds its one score in
	for i, part := range parts {
		table := scoreTable{Part: part, filePerStay: isArchive(part.Files[0].Name)}
		look := func(_ *tabular.Table, h *header) error {
			unnamed[i] = s.lookForScores(&table, h)
			return h.err
		}
		var err error
		if table.filePerStay {
			err = look(nil, newHeader(fault.Place{File: part.Data}, []string{predictionColumn, "PredictedLabel"}))
		} else {
			err = s.open(part, part.Files[0], look)
		}
		if s.scores = append(s.scores, table); err != nil {
			return err
		}
	}
	// A table that holds a single score gives it to the one wanted score that no table names.
	for i := range s.scores {
		missing := slices.DeleteFunc(slices.Clone(s.request.Scores), func(name string) bool { return slices.Contains(s.ScoresElsewhere, name) })
		if table := &s.scores[i]; len(table.columns) == 0 && len(missing) == 1 && unnamed[i] != "" {
			table.columns, s.ScoresElsewhere = []scoreColumn{{missing[0], unnamed[i]}}, append(s.ScoresElsewhere, missing[0])
		}
	}
	return nil
}

func (s *splitter) lookForScores(table *scoreTable, h *header) (unnamed string) {
	table.filePerStay = table.filePerStay || max(h.find("stay"), h.find("patient"), h.find("id")) < 0 && (isStayFile(table.Files[0].Name) || len(table.Files) > 1)
	if !table.filePerStay {
		h.keys()
		h.need("time")
	}
	for _, name := range s.request.Scores {
		if at := h.named(name); at >= 0 && !slices.Contains(s.ScoresElsewhere, name) {
			table.columns, s.ScoresElsewhere = append(table.columns, scoreColumn{name, h.names[at]}), append(s.ScoresElsewhere, name)
		}
	}
	at := h.find("score")
	if _, given := h.given["value"]; at < 0 && given {
		at = h.find("value")
	}
	if at < 0 {
		at = h.named(predictionColumn, "predicted_boolean_probability", "score", "value")
	}
	if include(&s.quality.Unused, h.unused()...); at < 0 {
		return ""
	}
	return h.names[at]
}

func (c *catalog) bindScores(h *header, columns []scoreColumn) wideColumns {
	wide := wideColumns{label: -1}
	for _, column := range columns {
		at := h.named(column.Header)
		if at < 0 {
			h.fail("there is no column %s among %s. Give every file of the table the same columns", column.Header, h.list())
			continue
		}
		m, _ := c.measure(target{column: c.index(icu.ScoreColumn(column.Score))}, h.names[at], "") // a score has no unit to be wrong
		wide.bindings = append(wide.bindings, bound{at, m})
	}
	return wide
}

func (s *splitter) readScores() error {
	for i, table := range s.scores {
		if len(table.columns) == 0 {
			continue
		}
		r := s.newRouter(false)
		var err error
		if table.filePerStay {
			err = r.sendPredictions(table)
		} else if r.fromRowZero, err = s.countsFromRowZero(table.Part); err == nil {
			err = s.eachTable(table.Part, nil, func(t *tabular.Table, h *header) error {
				return r.readWide(t, h, wideTable{keys: s.joinKeys(h), time: h.need("time"), wideColumns: s.catalog.bindScores(h, table.columns)})
			})
		}
		if err != nil {
			return err
		}
		name := scoresRole
		if i > 0 {
			name = fmt.Sprint(scoresRole, " ", i+1)
		}
		var scores []string
		for _, column := range table.columns {
			scores = append(scores, icu.ScoreColumn(column.Score))
		}
		r.noteNumbered(name, table.TimeUnit, scores)
		r.compareClock(s.takeReach())
		s.closeJoin(r.join(name), false)
	}
	return nil
}

// sendPredictions passes each prediction file to the shard of the stay that it is named after.
func (r *router) sendPredictions(table scoreTable) error {
	r.Predictions = append(r.Predictions, table.columns)
	for _, column := range table.columns {
		include(&r.quality.Columns, scoreFound(column.Score))
	}
	var current *stay
	return r.eachStayFile(table.Part, func(name string, _ int) (bool, error) {
		stays := r.roster.find(fileKey(name), "", false)
		if r.ids[fileKey(name)] = len(stays) > 0; len(stays) == 0 || stays[0].skipped || stays[0].Omitted {
			return false, nil
		}
		if current = stays[0]; current.covered {
			return false, fault.Place{File: name}.Errorf("stay %s has two prediction files. Remove one", printable(current.ID))
		}
		current.covered = true
		return true, nil
	}, func(name string, data []byte) error {
		return r.shards.writeFile(current, predictionsTag, byte(len(r.Predictions)-1), name, data)
	})
}

func (a *assembly) readPredictions(ctx context.Context, columns []scoreColumn, files []stayFile) error {
	reader := &sheetReader{spelling: a.request.Site.Spelling, bind: func(h *header) wideColumns { return a.catalog.bindScores(h, columns) }}
	for _, file := range files {
		if err := file.unpack(); err != nil {
			return err
		}
		sheet, err := reader.read(ctx, file.name, file.data)
		if err != nil {
			return err
		}
		stay := &a.Stays[file.slot]
		if sheet.rows != stay.Rows {
			return fault.Place{File: file.name}.Errorf("there are %d predictions for a stay of %d rows. Write one for each row", sheet.rows, stay.Rows)
		}
		a.placeSheet(stay, sheet)
	}
	reader.report(&a.quality)
	return nil
}
