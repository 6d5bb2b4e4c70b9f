package ingest

import (
	"bytes"
	"math"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/ingest/cell"
	"github.com/forewarn/forewarn/internal/ingest/tabular"
)

// router takes the rows of one table to their stays. It runs on one goroutine at a time.
type router struct {
	*splitter
	isData  bool
	routes  map[string]*route // by id as written
	ids     map[string]bool   // whether each matched
	last    *route
	scratch []byte
	axes    [cell.Zoned + 1]bool // that its times have had

	matchedValues, unmatchedValues int  // see NumberedTable
	fromRowZero                    bool // see countsFromRowZero

	// Of the file being read:
	keys
	keyName string
	time    int
	groups  []int
	axis    cell.Axis
	earlier int64 // how far its times were moved back, so that one on the hour closes that hour
}

type route struct {
	written string
	patient string // as written
	stays   []*stay
}

func (s *splitter) newRouter(isData bool) *router {
	return &router{splitter: s, isData: isData, routes: map[string]*route{}, ids: map[string]bool{}}
}

func (r *router) beginFile(h *header, k keys, time int, groups []int) {
	r.keys, r.keyName, r.time, r.groups, r.axis = k, h.plain[k.key], time, nil, cell.NoTime
	for _, at := range groups {
		if at >= 0 {
			r.groups = groups
		}
	}
	if r.earlier = 0; r.isData {
		r.shards.beginFile(r.shards.file + 1)
	}
}

// skips reports whether the limit leaves out a row of the data. It is safe for concurrent use.
func (r *router) skips(b *tabular.Batch, row int) bool {
	if r.roster.chosen == nil || !r.isData {
		return false
	}
	if r.composite {
		id, err := r.id(b, row)
		return err == nil && !r.roster.chosen[id]
	}
	return !r.roster.chosen[string(cell.ID(b.Raw(row, r.key)))]
}

// staysOf finds the stays that a row may belong to.
func (r *router) staysOf(b *tabular.Batch, row int) (_ []*stay, err error) {
	written := b.Raw(row, r.key)
	if r.composite {
		r.scratch = append(append(append(r.scratch[:0], written...), 0), b.Raw(row, r.patient)...)
		written = r.scratch
	}
	if r.last == nil || r.last.written != string(written) {
		if r.last = r.routes[string(written)]; r.last == nil {
			if r.last, err = r.newRoute(b, row, string(written)); err != nil {
				return nil, err
			}
		}
	}
	if r.isData && r.patient >= 0 && r.last.patient != string(b.Raw(row, r.patient)) {
		r.last.patient, err = string(b.Raw(row, r.patient)), r.notePatient(b, row, r.last.stays)
	}
	return r.last.stays, err
}

func (r *router) newRoute(b *tabular.Batch, row int, written string) (*route, error) {
	id, err := r.id(b, row)
	if err != nil {
		return nil, err
	}
	stays := r.roster.byHolder[id]
	if !r.isData {
		stays = r.roster.find(id, r.keyName, r.byPatient)
	} else if !r.roster.fixed {
		place, spelling := b.Place(row, -1), string(b.Text(row, r.key))
		if stays == nil {
			stays = []*stay{r.roster.add(id, id, id, place)}
			stays[0].spelling = spelling
		}
		if first := stays[0]; first.place.File == place.File && first.spelling != spelling && isDigits(first.spelling+spelling) {
			return nil, sameNumber(place, spelling, first.spelling)
		}
	}
	r.ids[id] = len(stays) > 0
	found := &route{written: written}
	for _, stay := range stays {
		if !stay.skipped {
			found.stays = append(found.stays, stay)
		}
	}
	if len(stays) > 0 && len(found.stays) == 0 {
		found.stays = skippedStays
	}
	r.routes[written] = found
	return found, nil
}

// skippedStays stands for stays that the limit leaves out: unlike nil, their rows are not counted as dropped.
var skippedStays = []*stay{}

func (r *router) notePatient(b *tabular.Batch, row int, stays []*stay) error {
	patient, err := readName(b, row, r.patient)
	for _, stay := range stays {
		if stay.Patient == "" {
			stay.Patient = patient
		} else if patient != "" && patient != stay.Patient && !r.byPatient {
			return b.Place(row, r.patient).Errorf("stay %s belongs to patient %s here and to %s elsewhere. Give each stay an id of its own", printable(stay.ID), printable(patient), printable(stay.Patient))
		}
	}
	return err
}

// checkAxis refuses a column whose times cannot be compared.
func (r *router) checkAxis(b *tabular.Batch, row int, t cell.Time) error {
	if r.axis != cell.NoTime && t.Dated() != (r.axis >= cell.Wall) {
		return b.Place(row, r.time).Errorf("%s is not like the times above it: the column has both dates and plain numbers. Use one kind", b.Quote(row, r.time))
	}
	r.axis, r.axes[t.Axis] = t.Axis, true
	return r.zones.note(t, b, row, r.time)
}

// deliver calls write for each stay that a timed row falls in, and counts its values if there is none.
// A row that is kept anyway, such as a label, goes to its stay whatever its time.
func (r *router) deliver(b *tabular.Batch, row int, t cell.Time, values []value, anyway bool, write func(*stay, int64) error) error {
	stays, err := r.staysOf(b, row)
	if err == nil && t.Axis != r.axis {
		err = r.checkAxis(b, row, t)
	}
	if err != nil {
		return err
	}
	if t.Dated() {
		r.noteDaytime(b, row, t, values, anyway)
	} else if stays, err = r.countedFrom(b, row, t, stays, len(values)); err != nil {
		return err
	}
	delivered := stays != nil && len(stays) == 0
	for _, stay := range stays {
		if !stay.onAxis {
			stay.onAxis, stay.dated = true, t.Dated()
		}
		time, err := stay.convert(t)
		if err != nil {
			return b.Place(row, r.time).Errorf("%s %v", b.Quote(row, r.time), err)
		}
		if r.fromRowZero {
			time += stay.Start
		}
		if stay.bounded {
			stay.noteReach(time)
		}
		if !stay.holds(time) && (!anyway || len(stays) > 1 || stay.numbered && r.roster.holderIsPatient) {
			continue
		}
		if !stay.bounded && r.isData {
			stay.observe(time)
		}
		delivered, stay.covered = true, stay.covered || anyway || len(values) > 0
		if r.groups != nil {
			if err := r.noteGroups(b, row, stay, time); err != nil {
				return err
			}
		}
		if err := write(stay, time); err != nil {
			return err
		}
	}
	if !delivered {
		r.dropOutside(values)
	}
	return nil
}

// countedFrom returns the stays that a row with a plain number for its time can belong to.
func (r *router) countedFrom(b *tabular.Batch, row int, t cell.Time, stays []*stay, values int) ([]*stay, error) {
	if stays == nil {
		r.unmatchedValues += values
	} else if len(stays) > 0 && t.Micros != 0 {
		r.matchedValues += values
	}
	switch {
	case len(stays) < 2 || !stays[0].dated:
		return stays, nil
	case r.keyName == "stay" && r.keyName != r.roster.holderColumn:
		return stays[:1], nil // as forewarn's own output has it: the later ones are numbered
	}
	return nil, countsFromWhichStay(b.Place(row, r.time))
}

func countsFromWhichStay(place fault.Place) error {
	return place.Errorf("the time counts from a stay's start, but its id has several stays. Give a date and time, or list the stays, each with its own id and start, under `stays:`")
}

func (r *router) noteDaytime(b *tabular.Batch, row int, t cell.Time, values []value, labelled bool) {
	t.Micros += r.earlier
	day := daytimeOf(b, row, r.time, t)
	for _, v := range values {
		r.daytimes.of(v).note(day, b, row, r.time)
	}
	if labelled {
		r.daytimes.labels.note(day, b, row, r.time)
	}
}

func (r *router) dropOutside(values []value) {
	for _, v := range values {
		r.outside[v.column]++
	}
}

func (r *router) noteGroups(b *tabular.Batch, row int, stay *stay, time int64) error {
	for g, at := range r.groups {
		known := g < len(stay.groupTimes) && stay.Groups[g] != ""
		if at < 0 || known && (time > stay.groupTimes[g] || stay.groupTimes[g] == math.MinInt64) || len(bytes.TrimSpace(b.Raw(row, at))) == 0 {
			continue
		}
		name, err := readName(b, row, at)
		if err != nil {
			return err
		}
		if name != "" {
			stay.noteGroup(g, name, time)
		}
	}
	return nil
}

// join counts the ids of the table.
func (r *router) join(table string) Join {
	join := Join{Table: table, IDs: len(r.ids)}
	for _, matched := range r.ids {
		if matched {
			join.MatchedIDs++
		}
	}
	return join
}
