package ingest

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/ingest/cell"
	"github.com/forewarn/forewarn/internal/ingest/tabular"
)

// stayList is a table with a row for each stay, or for each onset.
type stayList struct {
	entries   []listed
	column    string // of its key, as cell.Name has it
	byPatient bool
	// repeats says that the key is a patient's or a hospitalisation's, which may have several stays.
	repeats                    bool
	rekeyed                    bool // it has stay ids, but is joined on the data's key
	hasStart, hasEnd, hasOnset bool
}

type listed struct {
	place               fault.Place
	id, patient, holder string
	spelling            string
	start, end, onset   cell.Time
	groups              []string
	constants           []value
}

func (a listed) agrees(b listed) bool {
	return a.patient == b.patient && a.holder == b.holder && a.start == b.start && a.end == b.end && a.onset == b.onset &&
		slices.Equal(a.groups, b.groups) && slices.Equal(a.constants, b.constants)
}

type listColumns struct {
	keys
	wideColumns
	holder, start, end, onset int
}

// readStays reads a stays table. With onsetsOnly it takes just the onset column of the data itself.
func (s *splitter) readStays(part Part, preset roleNames, onsetsOnly bool) (*stayList, error) {
	list, seen := &stayList{}, map[string][]int{}
	err := s.eachTable(part, preset, func(table *tabular.Table, h *header) error {
		c := listColumns{keys: h.keys(), label: -1, holder: -1, start: -1, end: -1, onset: h.find("onset")}
		if !onsetsOnly {
			c.start, c.end, c.holder = h.find("start"), h.find("end"), h.named(s.roster.holderColumn)
			c.wideColumns = s.catalog.bindConstants(h, s.request.Subgroups)
		}
		if h.err != nil {
			return h.err
		}
		if k := s.joinKeys(h); k != c.keys && (c.start < 0 || !s.takesListedStays()) {
			c.keys, list.rekeyed = k, true
		}
		if c.holder < 0 && s.roster.holderIsPatient {
			c.holder = c.patient
		}
		list.column, list.byPatient = h.plain[c.key], c.byPatient
		list.repeats = c.byPatient || s.source.Format == "meds" && c.holder < 0 || s.source.Format == "clif" && (c.holder < 0 || c.holder == c.key)
		list.hasStart, list.hasEnd, list.hasOnset = c.start >= 0, c.end >= 0, c.onset >= 0
		if part.Role == staysRole {
			include(&s.quality.Unused, h.unused()...)
		}
		defer c.report(&s.quality)
		columns := append(c.columns(), c.key, c.patient, c.holder, c.start, c.end, c.onset)
		return table.Each(s.ctx, columns, func(b *tabular.Batch) error {
			for row := range b.Rows {
				entry, err := s.readListed(b, row, &c)
				if err == nil {
					err = list.add(entry, seen)
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
	})
	if err == nil && list.hasStart && len(list.entries) == 0 {
		err = fault.Place{File: pathOf(part.Table.Data, part.Files[0])}.Errorf("the table of stays has a header but no rows. Export it again")
	}
	return list, err
}

func (s *splitter) readListed(b *tabular.Batch, row int, c *listColumns) (entry listed, err error) {
	entry = listed{place: b.Place(row, -1), spelling: string(b.Text(row, c.key)), groups: make([]string, len(c.groups))}
	if entry.id, err = c.id(b, row); err != nil {
		return entry, err
	}
	names := []*string{&entry.patient, &entry.holder}
	for g := range entry.groups {
		names = append(names, &entry.groups[g])
	}
	for i, at := range append([]int{c.patient, c.holder}, c.groups...) {
		if *names[i], err = readName(b, row, at); err != nil {
			return entry, err
		}
	}
	times, daytimes := [...]*cell.Time{&entry.start, &entry.end, &entry.onset}, [...]*daytimes{&s.daytimes.starts, &s.daytimes.ends, &s.daytimes.onsets}
	for i, at := range []int{c.start, c.end, c.onset} {
		if *times[i], err = s.readMoment(b, row, at, daytimes[i]); err != nil {
			return entry, err
		}
	}
	entry.holder = cmp.Or(entry.holder, entry.id)
	entry.constants, _, err = c.read(b, row, nil)
	return entry, err
}

// readMoment reads a start, an end or an onset.
func (s *splitter) readMoment(b *tabular.Batch, row, column int, among *daytimes) (cell.Time, error) {
	t, err := b.Time(row, column)
	if err != nil || t.Axis == cell.NoTime {
		return t, err
	}
	among.note(daytimeOf(b, row, column, t), b, row, column)
	return t, s.zones.note(t, b, row, column)
}

// add takes a row, unless it was exported twice.
func (l *stayList) add(entry listed, seen map[string][]int) error {
	for _, at := range seen[entry.id] {
		switch other := l.entries[at]; {
		case other.agrees(entry):
			return nil
		case l.rekeyed && other.start == entry.start:
			if other.onset = entry.onset; !other.agrees(entry) {
				return entry.place.Errorf("this row and line %d give different facts for one id of the data, which does not know their stay ids. Add each stay's start and end", other.place.Line)
			}
		case l.repeats && (other.start != entry.start || !l.hasStart && other.onset.Axis != cell.NoTime && entry.onset.Axis != cell.NoTime):
		case other.spelling != entry.spelling:
			return sameNumber(entry.place, entry.spelling, other.spelling)
		default:
			return entry.place.Errorf("stay %s is here twice, with other facts in line %d. Keep one row for each stay, with its first onset", printable(entry.id), other.place.Line)
		}
	}
	seen[entry.id] = append(seen[entry.id], len(l.entries))
	l.entries = append(l.entries, entry)
	return nil
}

func sameNumber(place fault.Place, one, other string) error {
	return place.Errorf("the ids %q and %q are the same number, and so one stay. If they are two, put a letter before every id; if one, spell it one way", one, other)
}

// define makes the list's rows the site's stays, before the data is read.
func (s *splitter) define(list *stayList) error {
	s.roster.fixed = true
	entries := slices.Clone(list.entries)
	if list.repeats {
		slices.SortStableFunc(entries, func(a, b listed) int { return cmp.Compare(a.start.Micros, b.start.Micros) })
	}
	count := map[string]int{}
	for _, entry := range entries {
		id := entry.id
		if count[id]++; count[id] > 1 {
			id += "-" + strconv.Itoa(count[id])
		}
		if entry.start.Axis == cell.NoTime {
			return entry.place.Errorf("stay %s has no start. Fill it in, or remove the row", printable(id))
		}
		if other := s.roster.byID[id]; other != nil {
			return entry.place.Errorf("this stay would have the id %s, as has the one in line %d. Add a stay column with an id for each", printable(id), other.place.Line)
		}
		stay := s.roster.add(id, id, entry.holder, entry.place)
		stay.numbered, stay.onAxis, stay.dated, stay.Start = list.repeats, true, entry.start.Dated(), entry.start.Micros
		if s.roster.holderIsPatient {
			stay.Patient = entry.holder
		}
		if stay.describe(entry, list); !stay.Open && list.hasEnd {
			if err := stay.bound(false); err != nil {
				return err
			}
		}
	}
	s.roster.fenceOpenStays()
	s.roster.limit(s.site.Limit)
	return nil
}

// describe gives a stay all that a row says of it.
func (s *stay) describe(entry listed, list *stayList) {
	s.Patient = cmp.Or(entry.patient, s.Patient)
	if list.hasStart {
		s.start = entry.start
	}
	if list.hasEnd && !s.bounded {
		s.end, s.Open = entry.end, entry.end.Axis == cell.NoTime
	}
	s.noteOnset(entry.onset)
	for g, name := range entry.groups {
		if name != "" {
			s.noteGroup(g, name, math.MinInt64)
		}
	}
	for _, v := range entry.constants {
		s.setConstant(v.column, v.number)
	}
}

func (s *stay) noteOnset(t cell.Time) {
	if t.Axis != cell.NoTime && (s.onset.Axis == cell.NoTime || t.Micros < s.onset.Micros) {
		s.onset = t
	}
}

// A patient's onset counts for each stay that it lies near. Before the start it is an outcome on arrival.
const (
	onsetBeforeStart = 72 * hour
	onsetAfterEnd    = 24 * hour
)

func (s *stay) isNear(t cell.Time) bool {
	first, last := s.Start, s.End
	if !s.bounded && len(s.spells) > 0 {
		first, last = s.spells[0].first, s.spells[len(s.spells)-1].last
	}
	return t.Dated() != s.dated || t.Micros >= first-onsetBeforeStart && t.Micros <= last+onsetAfterEnd
}

// annotate adds a list's facts to the stays that the data has shown.
func (s *splitter) annotate(list *stayList) (Join, error) {
	join := Join{Table: staysRole, Sparse: list.hasOnset}
	counted := map[string]bool{}
	for _, entry := range list.entries {
		stays := s.roster.find(entry.id, list.column, list.byPatient)
		if len(stays) > 1 && stays[0].dated && entry.onset.Axis == cell.Elapsed {
			if list.column != "stay" {
				return join, countsFromWhichStay(entry.place)
			}
			stays = stays[:1]
		}
		if !counted[entry.id] {
			join.IDs++
			join.MatchedIDs += min(1, len(stays))
		}
		counted[entry.id] = true
		join.Sparse = join.Sparse && entry.onset.Axis != cell.NoTime
		for _, stay := range stays {
			fact := entry
			// Where a patient's id stands for the stay's, the onset is that stay's, however far off.
			ofPatient := list.byPatient && stay.Patient != "" && (s.roster.fixed || stay.Patient != stay.ID) || s.roster.holderIsPatient && stay.numbered
			if ofPatient && !stay.isNear(entry.onset) || ofPatient && list.hasStart && !stay.isNear(entry.start) {
				fact.onset = cell.Time{}
			}
			if stay.covered = true; !ofPatient || !list.hasStart || stay.isNear(entry.start) {
				stay.describe(fact, list)
			}
		}
	}
	s.roster.byPatient = nil
	return join, nil
}
