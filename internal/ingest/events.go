package ingest

import (
	"slices"
	"strings"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/ingest/cell"
	"github.com/forewarn/forewarn/internal/ingest/tabular"
)

// splitEvents reads a row for each reading or, without a variable column, for each time.
func splitEvents(s *splitter) error {
	if err := s.defineFromStays(); err != nil {
		return err
	}
	return s.readData(s.source.part(dataRole), nil, nil)
}

// eventColumns are the columns of an event log.
type eventColumns struct {
	keys
	time, code, value, text, unit int
	groups                        wideColumns
}

func (s *splitter) bindEvents(h *header, k keys) eventColumns {
	c := eventColumns{keys: k, time: h.need("time"), code: h.need("variable"), text: h.find("text"), unit: h.find("unit"), groups: bindGroups(h, s.request.Subgroups)}
	if c.value = h.find("value"); c.value < 0 {
		c.value, c.text = c.text, -1
	}
	if c.value < 0 {
		h.lacks("value")
	}
	return c
}

// eventKind is what a code stands for.
type eventKind uint8

const (
	unmappedEvent eventKind = iota
	readingEvent
	onsetEvent
	birthEvent
	sexEvent   // the code itself holds the value, as in GENDER//M
	boundEvent // an admission or discharge, which was read before
)

// eventCode is one goroutine's knowledge of a code.
type eventCode struct {
	kind     eventKind
	target   target
	measure  measure
	number   float64 // of a sexEvent
	codeUnit string  // the unit that is part of the code
	rowUnit  string  // the unit cell that measure is set up for
	ready    bool
	personal bool     // age or sex
	readings int      // if unmapped
	patients []string // the first few
}

type event struct {
	row      int32
	kind     eventKind
	personal bool
	time     cell.Time
	value    [1]value
}

type eventBatch struct {
	codes  map[string]*eventCode
	events []event
}

// readEvents sends a log's readings to their shards.
func (r *router) readEvents(table *tabular.Table, h *header, c eventColumns) error {
	if h.err != nil {
		return h.err
	}
	r.beginFile(h, c.keys, c.time, c.groups.groups)
	c.groups.report(&r.quality)
	states := map[*eventBatch]bool{}
	columns := append(c.groups.columns(), c.key, c.patient, c.time, c.code, c.value, c.text, c.unit)
	err := tabular.Scan(r.ctx, table, columns, func(b *tabular.Batch, state *eventBatch) error {
		return r.convertEvents(b, &c, state)
	}, func(b *tabular.Batch, state *eventBatch) error {
		states[state] = true
		return r.mergeEvents(b, state)
	})
	for state := range states {
		r.countCodes(state.codes)
	}
	if err == nil && len(r.unmapped) > maxCodes {
		return tooManyCodes(table.Place())
	}
	return err
}

func tooManyCodes(place fault.Place) error {
	return fault.Place{File: place.File}.Errorf("there are more different codes than the limit of %d. Check `columns: {variable: …}`", maxCodes)
}

func (r *router) convertEvents(b *tabular.Batch, c *eventColumns, state *eventBatch) error {
	state.events = state.events[:0]
	for row := range b.Rows {
		if r.skips(b, row) {
			continue
		}
		code := state.codes[string(b.Raw(row, c.code))]
		if code == nil {
			written := string(b.Raw(row, c.code))
			code = r.identify(string(cell.Trim([]byte(written))))
			if put(&state.codes, written, code); len(state.codes) > maxCodes {
				return tooManyCodes(b.Place(row, c.code))
			}
		}
		e := event{row: int32(row), kind: code.kind, personal: code.personal}
		var err error
		keep := code.kind != unmappedEvent && code.kind != boundEvent
		switch code.kind {
		case unmappedEvent:
			if code.readings++; len(code.patients) < minPatients {
				code.notePatient(r.patientOfRow(b, row))
			}
		case readingEvent:
			e.value[0], keep, err = r.readValue(b, row, c, code)
		case sexEvent:
			e.value[0] = value{column: uint16(code.target.column), number: code.number}
		case onsetEvent:
			keep = !deniesOnset(b, row, c.value) && !deniesOnset(b, row, c.text)
		default:
		}
		if keep && err == nil {
			e.time, err = b.Time(row, c.time)
			state.events = append(state.events, e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *router) patientOfRow(b *tabular.Batch, row int) string {
	if r.patient >= 0 {
		return string(cell.ID(b.Text(row, r.patient)))
	}
	return r.roster.patientOf(cell.ID(b.Raw(row, r.key)))
}

func (c *eventCode) notePatient(patient string) {
	if patient != "" && len(c.patients) < minPatients && !slices.Contains(c.patients, patient) {
		c.patients = append(c.patients, patient)
	}
}

func (r *router) identify(name string) *eventCode {
	if r.isOnsetCode(name) {
		return &eventCode{kind: onsetEvent}
	}
	if code := r.identifyMEDS(name); code != nil {
		return code
	}
	t, unit, found := r.catalog.ofCode(name)
	if !found {
		return &eventCode{}
	}
	code := &eventCode{kind: readingEvent, target: t, codeUnit: unit}
	code.personal = t.column == r.catalog.index("Age") || t.column == r.catalog.index("Gender")
	code.measure.tally = Tally{Variable: r.catalog.columns[t.column].Name, Code: strings.ToValidUTF8(name, "\ufffd"), Declared: t.declared}
	return code
}

func (s *splitter) isOnsetCode(name string) bool {
	return slices.ContainsFunc(s.site.OnsetCodes, func(onset string) bool {
		return hasCodePrefix(name, onset) && !cell.IsDenial([]byte(name[len(onset):])) // as in SEPSIS//Negative
	})
}

// deniesOnset reports whether an onset event's value says that there was none.
func deniesOnset(b *tabular.Batch, row, column int) bool {
	number, kind := b.Number(row, column)
	return kind == cell.Number && number == 0 || kind == cell.Text && cell.IsDenial(b.Raw(row, column))
}

// hasCodePrefix reports whether a code is the prefix, or begins with it and //.
func hasCodePrefix(code, prefix string) bool {
	return len(code) >= len(prefix) && strings.EqualFold(code[:len(prefix)], prefix) && (len(code) == len(prefix) || strings.HasPrefix(code[len(prefix):], "//"))
}

func (r *router) readValue(b *tabular.Batch, row int, c *eventColumns, code *eventCode) (value, bool, error) {
	column := c.value
	if c.text >= 0 {
		if _, kind := b.Number(row, column); kind == cell.Missing {
			column = c.text
		}
	}
	if written := b.Raw(row, c.unit); !code.ready || code.rowUnit != string(written) {
		if _, kind := b.Number(row, column); kind == cell.Missing {
			return value{}, false, nil
		}
		unit, tally, at := string(b.Text(row, c.unit)), code.measure.tally, c.unit
		if unit == "" {
			unit, at = code.codeUnit, c.code
		}
		var err error
		if code.measure, err = r.catalog.measure(code.target, tally.Code, unit); err != nil {
			return value{}, false, b.Place(row, at).Errorf("%v", err)
		}
		code.measure.tally, code.rowUnit, code.ready = tally, string(written), true
	}
	return code.measure.read(b, row, column, true)
}

func (r *router) mergeEvents(b *tabular.Batch, state *eventBatch) error {
	for i := range state.events {
		e := &state.events[i]
		var err error
		switch {
		case e.kind != readingEvent || e.time.Axis == cell.NoTime:
			err = r.noteFact(b, e)
		case e.personal:
			err = r.notePersonal(b, e)
		default:
			err = r.deliverEvent(b, e, e.value[:])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *router) deliverEvent(b *tabular.Batch, e *event, counted []value) error {
	return r.deliver(b, int(e.row), e.time, counted, false, func(stay *stay, time int64) error {
		return r.shards.writeReading(stay, time, e.value[0])
	})
}

// notePersonal takes an age or a sex, which is often dated by the day of admission or in the ED.
func (r *router) notePersonal(b *tabular.Batch, e *event) error {
	const beforeStart = 36 * hour
	if !r.roster.fixed && b.Grain(int(e.row), r.time, e.time) == tabular.BareDate {
		return r.noteFact(b, e) // its midnight would begin the stay
	}
	stays, err := r.staysOf(b, int(e.row))
	if err != nil {
		return err
	}
	counted := e.value[:]
	for _, stay := range stays {
		if time, err := stay.convert(e.time); err == nil && r.roster.fixed && time < stay.Start && time >= stay.Start-beforeStart {
			stay.setConstant(e.value[0].column, e.value[0].number)
			counted = nil
		}
	}
	return r.deliverEvent(b, e, counted)
}

// noteFact takes an event that is about a stay as a whole.
func (r *router) noteFact(b *tabular.Batch, e *event) error {
	row := int(e.row)
	stays, err := r.staysOf(b, row)
	if err == nil {
		err = r.zones.note(e.time, b, row, r.time)
	}
	if err != nil {
		return err
	}
	switch {
	case e.kind == onsetEvent:
		entry, err := r.readOnset(b, row, r.keys, r.time)
		r.codedOnsets = append(r.codedOnsets, entry)
		return err
	case e.kind == birthEvent:
		for _, stay := range stays {
			stay.birth = e.time
		}
	case stays != nil || e.kind == readingEvent:
		r.noteUntimed(stays, e.value[:])
	}
	return nil
}

// noteUntimed keeps the values that may hold for a whole stay, and counts the others.
func (r *router) noteUntimed(stays []*stay, values []value) {
	for _, v := range values {
		if stays == nil || !isConstant(r.catalog.columns[v.column]) {
			r.outside[v.column]++
			continue
		}
		for _, stay := range stays {
			stay.setConstant(v.column, v.number)
		}
	}
}

func (r *router) countCodes(codes map[string]*eventCode) {
	for written, code := range codes {
		switch code.kind {
		case readingEvent:
			r.quality.count(code.measure.tally)
			include(&r.quality.Columns, code.measure.tally.Variable)
		case unmappedEvent:
			name := strings.ToValidUTF8(string(cell.Trim([]byte(written))), "\ufffd")
			if r.unmapped[name] == nil {
				put(&r.unmapped, name, &eventCode{})
			}
			r.unmapped[name].readings += code.readings
			for _, patient := range code.patients {
				r.unmapped[name].notePatient(patient)
			}
		default:
		}
	}
}
