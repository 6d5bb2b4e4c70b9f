package ingest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/ingest/cell"
	"github.com/forewarn/forewarn/internal/seeded"
)

const (
	hour = cell.Hour
	// A shard with more values is read in several rounds, some stays in each.
	valuesPerRound = 4 << 20
)

// facts are what is known of a stay apart from its readings. Times are on the stay's own axis.
type facts struct {
	ID        string
	Patient   string     `json:",omitempty"`
	Start     int64      `json:",omitempty"`
	End       int64      `json:",omitempty"` // the last instant that belongs to the stay
	Rows      int        `json:",omitempty"`
	Septic    bool       `json:",omitempty"`
	Onset     int        `json:",omitempty"`
	Open      bool       `json:",omitempty"`
	Omitted   bool       `json:",omitempty"`
	Groups    []string   `json:",omitempty"`
	Constants []constant `json:",omitempty"`

	at     int // where row 0 lies in the shard's columns
	labels labelRun
	// Rows with a negative label, and the one after the latest.
	negativeRows, afterNegative int
}

// constant is a value that holds for a whole stay.
type constant struct {
	Column uint16
	Number float64
}

// row returns the row that a time falls in, and whether that is within the stay.
func (f *facts) row(time int64) (int, bool) {
	row := int((time - f.Start) / hour)
	return row, time >= f.Start && time <= f.End && row < f.Rows
}

// assembly builds one shard's cohort.
type assembly struct {
	manifest
	request  Request
	catalog  *catalog
	quality  Quality
	capacity int // of each column
	columns  [][]float64
	dropped  []Counts // by column
	held     []heldValue
	crowd    []heldValue
	row      []value
	hourly   []rowMark      // by row
	seconds  map[int]uint64 // by row, the hash of a repeated hour's second row
	origins  []origin
	// clockSettled says that this round's ICULOS is in its column. Joined rows come after the data's.
	clockSettled bool
}

// rowMark remembers the hourly row that filled an hour.
type rowMark struct {
	hash         uint64
	line, origin uint32
}

func newAssembly(request Request, m manifest) *assembly {
	catalog := newCatalog(request, "", m.ScoresElsewhere)
	return &assembly{
		manifest: m, request: request, catalog: catalog, quality: Quality{Format: m.Format},
		columns: make([][]float64, len(catalog.columns)), dropped: make([]Counts, len(catalog.columns)),
	}
}

func (a *assembly) column(index uint16) []float64 {
	if a.columns[index] == nil {
		a.columns[index] = icu.Missing(a.capacity)
	}
	return a.columns[index]
}

// ParsePieces builds a shard from its pieces, given in the order in which Split emitted them.
func ParsePieces(ctx context.Context, request Request, pieces [][]byte) (*icu.Cohort, Quality, error) {
	if len(pieces) == 0 {
		return nil, Quality{}, errDamagedPiece
	}
	var m manifest
	data, err := unpackPiece(new([]byte), pieces[len(pieces)-1])
	if err != nil {
		return nil, Quality{}, err
	}
	if err := json.Unmarshal(data, &m); err != nil {
		return nil, Quality{}, errors.Join(errDamagedPiece, err)
	}
	a := newAssembly(request, m)
	if err := a.readPieces(ctx, pieces[:len(pieces)-1]); err != nil {
		return nil, Quality{}, err
	}
	return a.finish()
}

// scratch is memory that one shard after another can use, which spares clearing and paging it in.
type scratch struct {
	held  []heldValue
	piece []byte
}

var scratchPool = sync.Pool{New: func() any { return &scratch{} }}

func (a *assembly) readPieces(ctx context.Context, pieces [][]byte) error {
	if a.Format != "psv" {
		for i := range a.Stays {
			a.Stays[i].at = a.capacity
			a.capacity += a.Stays[i].Rows
		}
	}
	if a.Format == "psv" || len(a.Predictions) > 0 {
		if err := a.readFiles(ctx, pieces); err != nil || a.Format == "psv" && !a.Joined {
			return err
		}
	}
	rounds := uint32(a.Values/valuesPerRound + 1)
	room, _ := scratchPool.Get().(*scratch)
	a.held = slices.Grow(room.held[:0], a.Values/int(rounds))
	defer func() {
		room.held = a.held
		scratchPool.Put(room)
	}()
	for round := range rounds {
		for _, piece := range pieces {
			records, err := unpackPiece(&room.piece, piece)
			if err == nil {
				err = cmp.Or(ctx.Err(), a.readRecords(records, round, rounds))
			}
			if err != nil {
				return err
			}
		}
		a.settle()
		a.clockSettled = false
	}
	return nil
}

// readFiles reads the records that hold whole files: first the stays' own, then their predictions.
func (a *assembly) readFiles(ctx context.Context, pieces [][]byte) error {
	var own []stayFile
	predictions := make([][]stayFile, len(a.Predictions))
	for _, piece := range pieces {
		data, err := unpackPiece(new([]byte), piece)
		if err != nil {
			return err
		}
		for c := cursor(data); len(c) > 0; {
			tag, slot := c.byte(), int(c.uint32())
			if tag != stayFileTag && tag != predictionsTag {
				c.skip(tag)
				continue
			}
			table := c.byte()
			if file := (stayFile{slot, string(c.bytes()), c.bytes()}); tag == stayFileTag {
				own = append(own, file)
			} else {
				predictions[table] = append(predictions[table], file)
			}
		}
	}
	if err := a.readStayFiles(ctx, own); err != nil {
		return err
	}
	for table, files := range predictions {
		if err := a.readPredictions(ctx, a.Predictions[table], files); err != nil {
			return err
		}
	}
	return nil
}

func (c *cursor) skip(tag byte) {
	switch tag {
	case readingTag:
		c.time()
		c.value()
	case rowTag:
		c.take(8 + 4 + 2)
		c.bytes()
	case originTag:
		c.bytes()
		c.bytes()
	default:
		c.byte()
		c.skip(originTag)
	}
}

func (a *assembly) readRecords(c cursor, round, rounds uint32) error {
	for len(c) > 0 {
		tag, slot := c.byte(), c.uint32()
		switch stay := &a.Stays[slot]; {
		case tag == originTag:
			a.origins = append(a.origins, origin{string(c.bytes()), string(c.bytes())})
		case tag > originTag || rounds > 1 && slot%rounds != round:
			c.skip(tag)
		case tag == readingTag:
			time, v := c.time(), c.value()
			if row, inside := stay.row(time); inside {
				a.hold(stay.at+row, time, v)
			} else {
				a.dropped[v.column].Outside++
			}
		default:
			if err := a.readRow(&c, stay); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *assembly) readRow(c *cursor, stay *facts) error {
	time, line, label, flags := c.time(), c.uint32(), int8(c.byte()), c.byte()
	values := a.row[:0]
	for packed := cursor(c.bytes()); len(packed) > 0; {
		values = append(values, packed.value())
	}
	a.row = values
	from := &a.origins[len(a.origins)-1]
	if flags&byICULOS != 0 {
		if !a.clockSettled {
			a.settleColumns(func(column uint16) bool { return int(column) == a.catalog.clock })
			a.clockSettled = true
		}
		time = stay.Start + time - int64(a.firstICULOS(stay))*hour
	}
	// A label outside the stay still tells when the outcome began.
	stay.labels.note(time, label, fault.Place{File: from.file, Line: int(line), Column: from.label})
	row, inside := stay.row(time)
	if inside && label == negative && row+1 != stay.afterNegative {
		stay.negativeRows, stay.afterNegative = stay.negativeRows+1, row+1
	}
	repeated, second := false, false
	if inside && flags&hourlyRow != 0 {
		if a.hourly == nil {
			a.hourly = make([]rowMark, a.capacity)
		}
		mark, earlier := rowMark{hashRow(values, label), line, uint32(len(a.origins) - 1)}, &a.hourly[stay.at+row]
		switch repeated = earlier.line > 0; {
		case !repeated:
			*earlier = mark
		case earlier.hash == mark.hash || a.seconds[stay.at+row] == mark.hash && flags&repeatedHour != 0:
			a.quality.RepeatedRows++
		case flags&repeatedHour != 0 && a.seconds[stay.at+row] == 0 && a.origins[earlier.origin] == *from:
			put(&a.seconds, stay.at+row, mark.hash)
			repeated, second = false, true
			include(&a.quality.Notes, "The two rows of the hour that repeats when summer time ends were taken as readings of its second.")
		default:
			return fault.Place{File: from.file, Line: int(line)}.Errorf(
				"stay %s has two different rows for one hour: this one and line %d of %s. Remove the wrong one or, if rows are single readings, set `format: events` to take each hour's median",
				printable(stay.ID), earlier.line, a.origins[earlier.origin].file)
		}
	}
	for _, v := range values {
		switch {
		case !inside:
			a.dropped[v.column].Outside++
		case repeated:
			a.dropped[v.column].Repeated++
		case second && flags&soleRow == soleRow:
			a.addSecond(stay.at+row, v)
		case flags&soleRow == soleRow:
			a.column(v.column)[stay.at+row] = v.number
		default:
			a.hold(stay.at+row, time, v)
		}
	}
	return nil
}

// hashRow does not depend on the order of the columns, which may differ between files.
func hashRow(values []value, label int8) uint64 {
	sum := uint64(label)
	for _, v := range values {
		sum += seeded.Next(math.Float64bits(v.number), uint64(v.column)<<16|uint64(v.source))
	}
	return sum
}

// firstICULOS is the stay's ICULOS at row 0: 1, unless the data says otherwise.
func (a *assembly) firstICULOS(stay *facts) float64 {
	if a.catalog.clock >= 0 && a.columns[a.catalog.clock] != nil {
		for t, number := range a.columns[a.catalog.clock][stay.at:][:stay.Rows] {
			if !math.IsNaN(number) {
				return number - float64(t)
			}
		}
	}
	return 1
}

func (a *assembly) finish() (*icu.Cohort, Quality, error) {
	cohort := &icu.Cohort{Columns: map[string][]float64{}}
	lead := max(a.LabelLead, a.quality.LabelLead)
	for i := range a.Stays {
		f := &a.Stays[i]
		if err := f.labels.check(); err != nil {
			return nil, Quality{}, err
		}
		if f.Omitted {
			continue
		}
		if f.labels.on {
			f.Septic, f.Onset = true, int(floorDiv(f.labels.firstOn-f.Start, hour))+lead
		}
		if a.LabelsJoined {
			a.quality.countLabelled(f)
		}
		a.fillConstants(f)
		groups := make([]string, len(icu.BuiltinGroupings)+len(a.request.Subgroups))
		copy(groups, f.Groups)
		cohort.Stays = append(cohort.Stays, icu.Stay{
			ID: f.ID, Patient: cmp.Or(f.Patient, f.ID), Start: f.at, Rows: f.Rows, Septic: f.Septic, Onset: f.Onset, Open: f.Open, Groups: groups,
		})
		a.quality.Stays++
		a.quality.Hours += f.Rows
	}
	for index, column := range a.columns {
		name := a.catalog.columns[index].Name
		if a.quality.count(Tally{Variable: name, Counts: a.dropped[index]}); column != nil {
			cohort.Columns[name] = column[:cohort.Rows()]
		}
	}
	if len(cohort.Stays) < len(a.Stays) {
		cohort = cohort.Take(cohort.Stays)
	}
	return cohort, a.quality, nil
}

// fillConstants writes what holds for the whole stay on each row that lacks it. Outside the
// challenge's files, a stay without ICULOS counts its own rows.
func (a *assembly) fillConstants(f *facts) {
	for _, constant := range f.Constants {
		rows := a.column(constant.Column)[f.at:][:f.Rows]
		for t, number := range rows {
			if math.IsNaN(number) {
				rows[t] = constant.Number
			}
		}
	}
	if a.Format != "psv" && a.catalog.clock >= 0 {
		first, rows := a.firstICULOS(f), a.column(uint16(a.catalog.clock))[f.at:][:f.Rows]
		for t, number := range rows {
			if math.IsNaN(number) {
				rows[t] = max(0, first+float64(t))
			}
		}
	}
}

func floorDiv(a, b int64) int64 {
	if a%b < 0 {
		return a/b - 1
	}
	return a / b
}
