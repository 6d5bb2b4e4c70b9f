package ingest

import (
	"slices"
	"time"

	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/ingest/cell"
	"github.com/forewarn/forewarn/internal/ingest/tabular"
)

// wideColumns are the columns of a table that has one for each variable.
type wideColumns struct {
	bindings []bound
	label    int
	groups   []int // for each of Stay.Groups; −1 where there is none
	ids      []int // in a file for one stay, its stay and patient columns
	found    []string
}

var unitGroup = slices.Index(icu.BuiltinGroupings, "unit")

func (c *catalog) bindWide(h *header, subgroups []string) wideColumns {
	columns := bindGroups(h, subgroups)
	columns.groups[unitGroup], columns.bindings = h.find("unit"), c.bind(h)
	return columns
}

func bindGroups(h *header, subgroups []string) wideColumns {
	columns := wideColumns{label: -1, groups: slices.Repeat([]int{-1}, len(icu.BuiltinGroupings))}
	for _, name := range subgroups {
		at := h.named(name)
		if columns.groups = append(columns.groups, at); at >= 0 {
			columns.found = append(columns.found, subgroupFound(name))
		}
	}
	return columns
}

// bindConstants is bindWide for a table with a row for each stay.
func (c *catalog) bindConstants(h *header, subgroups []string) wideColumns {
	columns := c.bindWide(h, subgroups)
	columns.bindings = slices.DeleteFunc(columns.bindings, func(b bound) bool {
		h.used[b.at] = isConstant(b.variable)
		return !isConstant(b.variable)
	})
	return columns
}

// merges reports whether several of the columns go into one variable.
func (c *wideColumns) merges() bool {
	seen := map[uint16]bool{}
	for _, binding := range c.bindings {
		if seen[binding.column] || binding.source&partBit != 0 {
			return true
		}
		seen[binding.column] = true
	}
	return false
}

func (c *wideColumns) columns() []int {
	columns := append([]int{c.label}, c.groups...)
	for _, binding := range c.bindings {
		columns = append(columns, binding.at)
	}
	return columns
}

// read appends a row's values.
func (c *wideColumns) read(b *tabular.Batch, row int, values []value) ([]value, int8, error) {
	cells, isText := b.Row(row)
	for i := range c.bindings {
		binding := &c.bindings[i]
		if isText {
			if cells.IsEmpty(binding.at) {
				continue
			}
			text := cells.Raw(binding.at)
			if number, length := cell.ShortDecimal(text, cells.Mark); length == len(text) {
				if v, possible := binding.accept(number, length <= roundedLength); possible {
					values = append(values, v)
				}
				continue
			}
		}
		v, possible, err := binding.read(b, row, binding.at, false)
		if err != nil {
			return nil, noLabel, err
		}
		if possible {
			values = append(values, v)
		}
	}
	label, err := readLabel(b, row, c.label)
	return values, label, err
}

func (c *wideColumns) report(q *Quality) {
	include(&q.Columns, c.found...)
	for _, binding := range c.bindings {
		q.count(binding.tally)
		include(&q.Columns, binding.variable.Name)
	}
}

// wideTable is how to read one file of such a table.
type wideTable struct {
	keys
	wideColumns
	time  int
	flags byte
	clock *cell.Clock // if its rows must each have an hour of their own, and the zone may repeat one
}

type wideBatch struct {
	wideColumns // a goroutine's own, for its tallies
	rows        []wideRow
	values      []value
}

type wideRow struct {
	row, end int
	time     cell.Time
	label    int8
	flags    byte // beyond the table's
}

// readWide sends a file's rows to their shards.
func (r *router) readWide(table *tabular.Table, h *header, w wideTable) error {
	if h.err != nil {
		return h.err
	}
	r.beginFile(h, w.keys, w.time, w.groups)
	from := &origin{file: table.Name}
	if w.label >= 0 {
		from.label = h.names[w.label]
	}
	if h.plain[w.time] == "iculos" && !r.isData {
		w.flags |= byICULOS
	}
	if !w.merges() {
		w.flags |= distinctRow
	}
	// MEDS's prediction_time is the last instant that a prediction may use, so it closes its hour.
	// Where nothing else gives a stay's start, its first row begins an hour instead.
	if h.plain[w.time] == "predictiontime" && (!r.isData || r.roster.fixed) {
		r.earlier = 1
	}
	if zone := table.Clock.Zone; zone != nil && zone != time.UTC && (w.flags&hourlyRow != 0 || w.label >= 0) {
		w.clock = &table.Clock
	}
	states := map[*wideBatch]bool{}
	err := tabular.Scan(r.ctx, table, append(w.columns(), w.key, w.patient, w.time), func(b *tabular.Batch, state *wideBatch) error {
		return r.convertWide(b, &w, state)
	}, func(b *tabular.Batch, state *wideBatch) error {
		states[state] = true
		return r.mergeWide(b, state, from, w.flags)
	})
	w.report(&r.quality)
	for state := range states {
		state.report(&r.quality)
	}
	return err
}

func (r *router) convertWide(b *tabular.Batch, w *wideTable, state *wideBatch) (err error) {
	if state.rows == nil {
		state.wideColumns = wideColumns{bindings: slices.Clone(w.bindings), label: w.label}
	}
	state.rows, state.values = slices.Grow(state.rows[:0], b.Rows+1), state.values[:0]
	for i := range b.Rows {
		if r.skips(b, i) {
			continue
		}
		row := wideRow{row: i}
		if row.time, err = b.Time(i, w.time); err != nil {
			return err
		}
		if row.time.Axis == cell.NoTime && (!r.isData || r.hourly || w.label >= 0) {
			return b.Place(i, w.time).Errorf("the time is missing. Fill it in, or remove the row")
		}
		if state.values, row.label, err = state.read(b, i, state.values); err != nil {
			return err
		}
		if w.clock != nil {
			row.placeRepeatedHour(b, w)
		}
		row.end = len(state.values)
		state.rows = append(state.rows, row)
	}
	return nil
}

// placeRepeatedHour puts a row of the hour that summer time's end repeats in the second of the two,
// where it shows nothing early.
func (row *wideRow) placeRepeatedHour(b *tabular.Batch, w *wideTable) {
	if later, repeated := w.clock.Repeated(row.time); repeated && b.LacksOffset(row.row, w.time) {
		if row.time, row.flags = later, repeatedHour; row.label == negative {
			row.label = noLabel // the other row's may be the first positive
		}
	}
}

func (r *router) mergeWide(b *tabular.Batch, state *wideBatch, from *origin, flags byte) error {
	begin := 0
	for _, row := range state.rows {
		values := state.values[begin:row.end]
		if begin = row.end; flags&hourlyRow != 0 && !row.time.Dated() {
			r.quality.NumberedRows++
		}
		if row.time.Axis == cell.NoTime {
			stays, err := r.staysOf(b, row.row)
			if err != nil {
				return err
			}
			r.noteUntimed(stays, values)
			continue
		}
		row.time.Micros -= r.earlier
		anyway := row.label != noLabel || flags&byICULOS != 0
		err := r.deliver(b, row.row, row.time, values, anyway, func(stay *stay, time int64) error {
			switch {
			case flags&byICULOS != 0:
				time = row.time.Micros
			case time == stay.Start-r.earlier:
				time = stay.Start
			}
			return r.shards.writeRow(stay, from, time, b.Line(row.row), row.label, flags|row.flags, values)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// splitTable reads an hourly table. Scores alone may come at any rate.
func splitTable(s *splitter) error {
	if s.scoresOnly {
		return splitEvents(s)
	}
	s.hourly = true
	return s.readData(s.source.part(dataRole), nil, nil)
}

// bindData says how to read a file of the site's own data that has a column for each variable.
func (s *splitter) bindData(h *header, k keys, lead *int) wideTable {
	w := wideTable{keys: k, time: h.need("time"), wideColumns: s.catalog.bindWide(h, s.request.Subgroups)}
	if !s.OutcomeElsewhere {
		if h.find("onset") >= 0 {
			s.onsetsInData = true
		} else if w.label = labelColumn(h, s.request, lead, &s.quality); w.label < 0 && !s.request.Unlabelled {
			h.fail("%s", noOutcome)
		}
	}
	if s.hourly {
		w.flags = hourlyRow
	}
	if w.time >= 0 && h.plain[w.time] == "iculos" {
		s.zero = hour
	}
	include(&s.quality.Unused, h.unused()...)
	return w
}
