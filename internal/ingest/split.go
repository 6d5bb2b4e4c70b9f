package ingest

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/ingest/cell"
	"github.com/forewarn/forewarn/internal/ingest/tabular"
)

// splitter streams one export into shards. It holds the stays' facts, but none of their readings.
type splitter struct {
	opener
	manifest
	request Request
	quality Quality
	roster  roster
	shards  *shards
	zones   zones
	data    *router

	daytimes  siteDaytimes
	dataReach tableReach

	hourly       bool  // the data's rows are hours, not readings
	zero         int64 // see stay.zero
	scoresOnly   bool  // the data has a column for each score, and no measurements
	onsetsInData bool
	usualLead    *int        // the format's own label lead
	stays        *stayList   // the stays table
	pending      []*stayList // lists to add once the data has shown the stays
	scores       []scoreTable
	codedOnsets  []listed
	unmapped     map[string]*eventCode
	outside      []int // by column
}

// Split cuts an export into self-contained pieces, in one pass and bounded memory. It calls emit
// several times for each shard, never concurrently, and may reuse a piece's bytes afterwards.
// Shards are numbered in order of first appearance, so that appending stays or adding a file
// leaves the earlier shards' pieces as they were.
func Split(ctx context.Context, storage Storage, source *Source, emit func(shard int, piece []byte) error) (Quality, error) {
	format, err := formatNamed(source.Format)
	if err != nil {
		return Quality{}, err
	}
	s := &splitter{request: source.Request, quality: Quality{Format: format.name, Ignored: source.Ignored}}
	s.manifest = manifest{Format: format.name, Joined: len(source.Parts) > 1}
	s.opener = opener{ctx, storage, source, &s.request.Site, newCatalog(s.request, format.codes, nil)}
	s.outside, s.data = make([]int, len(s.catalog.columns)), s.newRouter(true)
	s.daytimes.values = make([][]codeDaytimes, len(s.catalog.columns))
	s.shards = startShards(cmp.Or(s.request.ShardSize, defaultShardSize), emit)
	err = s.split(format)
	return s.quality, cmp.Or(s.shards.stop(), err)
}

func (s *splitter) split(format format) error {
	if format.name == "clif" {
		s.zones.utcByDefault, s.site.TimeZone = s.site.TimeZone == "", cmp.Or(s.site.TimeZone, "UTC")
	}
	for _, step := range []func() error{
		s.findScores,
		func() error { return s.prepare(format) },
		func() error { return format.split(s) },
		s.shards.flushAll,
		s.describeStays,
		s.readLabels,
		s.readScores,
		s.checkDaytimes,
	} {
		if err := step(); err != nil {
			return err
		}
	}
	for _, stay := range s.roster.chosenStays() {
		if !stay.Omitted {
			if err := s.shards.deal(stay); err != nil {
				return err
			}
		}
	}
	for column, count := range s.outside {
		s.quality.count(Tally{Variable: s.catalog.columns[column].Name, Outside: count})
	}
	for name, code := range s.unmapped {
		put(&s.quality.Unmapped, name, Code{code.readings, len(code.patients)})
	}
	if err := s.checkZones(); err != nil {
		return err
	}
	s.noteAbsentCodes()
	s.LabelLead = s.quality.LabelLead
	return s.shards.finish(s.manifest)
}

// prepare learns what the data is keyed by and where its outcome is, and reads the stays table.
func (s *splitter) prepare(format format) (err error) {
	codes := format.codes
	if data := s.source.part(dataRole); format.name == "clif" {
		s.roster.holderColumn = cell.Name(clifKey)
	} else if format.name != "psv" {
		err = s.open(data, data.Files[0], func(_ *tabular.Table, h *header) error {
			if k := h.keys(); h.err == nil {
				s.roster.holderColumn, s.roster.holderIsPatient = h.plain[k.key], k.byPatient
			}
			bindings := s.catalog.bind(h)
			s.scoresOnly = len(s.request.Scores) > 0 && h.named(defaultNames["variable"]...) < 0 &&
				!slices.ContainsFunc(bindings, func(b bound) bool {
					return b.scale != nil && b.variable.Kind != icu.Demographic && b.variable.Kind != icu.Clock
				})
			if h.named("itemid") >= 0 {
				codes = "mimic-iv"
			}
			return h.err
		})
	}
	s.catalog = newCatalog(s.request, codes, s.ScoresElsewhere)
	if err == nil && s.source.has(staysRole) {
		s.stays, err = s.readStays(s.source.part(staysRole), nil, false)
		s.pending = append(s.pending, s.stays)
	}
	s.quality.Labelled = len(s.site.OnsetCodes) > 0 || s.stays != nil && s.stays.hasOnset
	s.OutcomeElsewhere = s.quality.Labelled || s.source.has(labelsRole)
	return err
}

// defineFromStays lets the stays table say what the stays are, if it gives their starts.
func (s *splitter) defineFromStays() error {
	if s.stays == nil || !s.stays.hasStart {
		return nil
	}
	list := *s.stays
	s.pending, s.stays.entries = nil, nil
	s.roster.ownIDs = !list.repeats && slices.ContainsFunc(list.entries, func(entry listed) bool { return entry.id != entry.holder })
	return s.define(&list)
}

// readData reads a part of the site's own data, whether it is wide or an event log.
func (s *splitter) readData(part Part, preset roleNames, lead *int) error {
	if s.site.Limit > 0 && s.roster.chosen == nil {
		if err := s.findStays(part, preset); err != nil {
			return err
		}
	}
	return s.eachTable(part, preset, func(table *tabular.Table, h *header) error {
		k := s.dataKeys(h)
		if s.hourly || s.scoresOnly && s.source.Format == "table" || h.find("variable") < 0 && len(s.catalog.bind(newHeader(h.place, h.names))) > 0 || preset != nil && preset["variable"] == nil {
			return s.data.readWide(table, h, s.bindData(h, k, lead))
		}
		columns := s.bindEvents(h, k)
		if !s.OutcomeElsewhere && !s.request.Unlabelled {
			h.fail("%s", noOutcome)
		}
		return s.data.readEvents(table, h, columns)
	})
}

func (s *splitter) dataKeys(h *header) keys {
	k := h.keys()
	k.composite = s.source.Format == "seismometer" && k.patient >= 0 && !k.byPatient
	return k
}

// joinKeys prefers the data's own key where a joined table has it. The table's stay ids are then
// unknown here, and may by chance be other patients' ids.
func (s *splitter) joinKeys(h *header) keys {
	k := h.keys()
	if _, given := h.given["stay"]; given || s.roster.ownIDs {
		return k
	}
	own := h.named(s.roster.holderColumn)
	if own < 0 && s.source.Format == "meds" && s.roster.holderIsPatient {
		own = k.patient
	}
	if own >= 0 && own != k.key {
		k.key, k.byPatient = own, s.roster.holderIsPatient
	}
	return k
}

// takesListedStays reports whether the format calls defineFromStays.
func (s *splitter) takesListedStays() bool {
	return slices.Contains([]string{"events", "meds", "clif"}, s.source.Format) || s.source.Format == "table" && s.scoresOnly
}

// findStays makes a first pass over the ids, from which the limit chooses.
func (s *splitter) findStays(part Part, preset roleNames) error {
	first := s.newRouter(true)
	err := s.eachTable(part, preset, func(table *tabular.Table, h *header) error {
		if first.keys = s.dataKeys(h); h.err != nil {
			return h.err
		}
		return table.Each(s.ctx, []int{first.key, first.patient}, func(b *tabular.Batch) (err error) {
			for row := 0; row < b.Rows && err == nil; row++ {
				_, err = first.staysOf(b, row)
			}
			return err
		})
	})
	s.roster.limit(s.site.Limit)
	return err
}

// describeStays completes each stay's facts, now that the data has been seen.
func (s *splitter) describeStays() error {
	if s.roster.fixed {
		s.closeJoin(s.data.join(readingsTable), false)
	}
	s.closeJoin(Join{}, false)
	if s.onsetsInData {
		list, err := s.readStays(s.source.part(dataRole), nil, true)
		if err != nil {
			return err
		}
		s.quality.Labelled, s.pending = true, append(s.pending, list)
	}
	if len(s.codedOnsets) > 0 {
		s.pending = append(s.pending, &stayList{entries: s.codedOnsets, column: s.roster.holderColumn, byPatient: s.roster.holderIsPatient, hasOnset: true})
	} else if len(s.site.OnsetCodes) > 0 && s.source.Format != "seismometer" {
		return fault.Place{File: s.site.Data}.Errorf("no event has one of the onset_codes. Correct them; `forewarn check` without them lists the codes")
	}
	for _, list := range s.pending {
		if len(list.entries) == 0 && list != s.stays {
			continue
		}
		join, err := s.annotate(list)
		if err != nil {
			return err
		}
		if list != s.stays && !list.hasOnset {
			join = Join{}
		} else if list != s.stays {
			join.Table = "onsets"
		}
		s.closeJoin(join, list.hasOnset && !join.Sparse)
	}
	for _, stay := range s.roster.chosenStays() {
		if err := s.complete(stay); err != nil {
			return err
		}
	}
	s.dataReach = s.takeReach()
	s.data.compareClock(s.dataReach)
	s.noteNumberedData()
	return nil
}

func (s *splitter) complete(stay *stay) (err error) {
	switch stay.zero = s.zero; {
	case s.roster.fromFiles:
		// A file's rows count hours from 0, and only its shard will know how many there are.
		stay.onAxis = true
	case !stay.onAxis:
		stay.Omitted = true // it has no row with a time
		return nil
	case !stay.bounded:
		if err := stay.bound(s.hourly); err != nil {
			return err
		}
	}
	if age, known := stay.ageAtStart(); known {
		if column := s.catalog.index("Age"); column >= 0 && s.catalog.columns[column].Possible(age) {
			stay.setConstant(uint16(column), age)
		}
	}
	if stay.Septic = stay.onset.Axis != cell.NoTime; stay.Septic {
		onset, err := stay.convert(stay.onset)
		if err != nil {
			return stay.place.Errorf("the onset of stay %s %v", printable(stay.ID), err)
		}
		stay.Onset = int(floorDiv(onset-stay.Start, hour))
	}
	return nil
}

// closeJoin records how many stays a table covered, and clears them for the next one. If the table
// is what tells each stay's outcome, a stay that it lacks cannot be judged.
func (s *splitter) closeJoin(join Join, tellsOutcome bool) {
	unknown := 0
	for _, stay := range s.roster.stays {
		if !stay.skipped && !stay.Omitted {
			if join.Stays++; stay.covered {
				join.Covered++
			} else if tellsOutcome && !s.request.Unlabelled {
				stay.Omitted = true
				unknown++
			}
		}
		stay.covered = false
	}
	if join.Table != "" {
		s.quality.join(join)
	}
	if unknown > 0 {
		include(&s.quality.Notes, fmt.Sprintf("Stays left out because the %s table does not say whether they had the outcome: %d.", join.Table, unknown))
	}
}

// readLabels joins a table with a label for each stay and time.
func (s *splitter) readLabels() (err error) {
	if !s.source.has(labelsRole) || s.quality.Labelled {
		return nil
	}
	r := s.newRouter(false)
	if r.fromRowZero, err = s.countsFromRowZero(s.source.part(labelsRole)); err != nil {
		return err
	}
	err = s.eachTable(s.source.part(labelsRole), nil, func(table *tabular.Table, h *header) error {
		w := wideTable{keys: s.joinKeys(h), time: h.need("time")}
		h.need("label")
		if w.label = labelColumn(h, s.request, s.usualLead, &s.quality); w.label < 0 {
			return h.err
		}
		return r.readWide(table, h, w)
	})
	if r.compareClock(s.takeReach()); s.quality.Labelled {
		s.LabelsJoined = true
		s.closeJoin(r.join(labelsRole), true)
	}
	return err
}

// noteAbsentCodes points out a mapping that nothing in the data has met, which may be misspelt.
func (s *splitter) noteAbsentCodes() {
	for _, name := range s.quality.absentMappings(s.request) {
		if s.source.Format != "psv" {
			include(&s.quality.Notes, "The data has none of the codes that the study maps to "+name+".")
		}
	}
}
