package ingest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/forewarn/forewarn/internal/ingest/cell"
	"github.com/forewarn/forewarn/internal/ingest/tabular"
)

// MEDS has no stays of its own. These are the codes by which its MIMIC-IV conversion marks them.
const (
	admissionCode = "ICU_ADMISSION"
	dischargeCode = "ICU_DISCHARGE"
)

func inDataFolder(name string) bool {
	return strings.HasPrefix(name, "data/") && tabular.IsParquet(name)
}
func inMetadata(name string) bool { return strings.HasPrefix(name, "metadata/") }

func claimsMEDS(files []File) bool {
	return len(filesThat(files, inDataFolder)) > 0 && len(filesThat(files, inMetadata)) > 0
}

func surveyMEDS(s *surveyor) error {
	s.discard(filesThat(s.files, inMetadata))
	s.takeSideTables()
	files := filesThat(s.files, inDataFolder)
	if len(files) == 0 {
		files = s.tables()
	}
	return s.takeData(files, "data/**/*.parquet")
}

func splitMEDS(s *splitter) error {
	if err := s.defineFromStays(); err != nil {
		return err
	}
	if !s.roster.fixed {
		list, err := s.readAdmissions()
		if err == nil && len(list.entries) > 0 {
			err = s.define(list)
		}
		if err != nil {
			return err
		}
	}
	return s.readData(s.source.part(dataRole), nil, nil)
}

// identifyMEDS knows the codes that describe a patient or a stay. It returns nil for any other.
func (r *router) identifyMEDS(name string) *eventCode {
	first, rest, _ := strings.Cut(name, "//")
	switch strings.ToUpper(first) {
	case "MEDS_BIRTH":
		return &eventCode{kind: birthEvent}
	case admissionCode, dischargeCode:
		if r.source.Format == "meds" {
			return &eventCode{kind: boundEvent}
		}
	case "GENDER", "SEX":
		t, mapped := r.catalog.targets["gender"]
		if number, known := cell.Sexes.Find([]byte(rest)); known && mapped {
			return &eventCode{kind: sexEvent, target: t, number: number}
		}
	}
	return nil
}

// readAdmissions makes a first pass for the events that bound the stays.
func (s *splitter) readAdmissions() (*stayList, error) {
	var marks []listed // each with a start or an end
	err := s.eachTable(s.source.part(dataRole), nil, func(table *tabular.Table, h *header) error {
		k, time, code := h.keys(), h.need("time"), h.need("variable")
		if h.err != nil {
			return h.err
		}
		return table.Each(s.ctx, []int{k.key, time, code}, func(b *tabular.Batch) error {
			for row := range b.Rows {
				if name := b.Raw(row, code); len(name) < len(admissionCode) || !strings.EqualFold(string(name[:4]), "ICU_") {
					continue
				}
				mark, err := readMark(b, row, k, time, string(b.Raw(row, code)))
				if err != nil {
					return err
				}
				if mark.start.Axis+mark.end.Axis != cell.NoTime {
					marks = append(marks, mark)
				}
			}
			return nil
		})
	})
	return &stayList{entries: pairMarks(marks), repeats: true, hasStart: true, hasEnd: true}, err
}

func readMark(b *tabular.Batch, row int, k keys, time int, code string) (mark listed, err error) {
	mark.place = b.Place(row, -1)
	if mark.id, err = k.id(b, row); err != nil {
		return mark, err
	}
	switch mark.holder = mark.id; {
	case hasCodePrefix(code, admissionCode):
		mark.groups = make([]string, unitGroup+1)
		mark.groups[unitGroup] = strings.ToValidUTF8(strings.TrimPrefix(code[len(admissionCode):], "//"), "\ufffd")
		mark.start, err = b.Time(row, time)
	case hasCodePrefix(code, dischargeCode):
		mark.end, err = b.Time(row, time)
	}
	return mark, err
}

// markSlack is how far apart two marks of one move may have been recorded.
const markSlack = hour

// pairMarks makes stays of admissions and discharges. One whose end is missing or in doubt is open.
func pairMarks(marks []listed) []listed {
	compare := func(a, b listed) int {
		// At one instant, a discharge ends the old stay before an admission begins the next.
		return cmp.Or(strings.Compare(a.id, b.id), cmp.Compare(a.marked(), b.marked()), cmp.Compare(a.start.Axis, b.start.Axis))
	}
	slices.SortStableFunc(marks, compare)
	marks = slices.CompactFunc(marks, func(a, b listed) bool { return compare(a, b) == 0 })
	var stays []listed
	for from, to := 0, 0; from < len(marks); from = to {
		for to < len(marks) && marks[to].id == marks[from].id {
			to++
		}
		stays = append(stays, pairPatientsMarks(marks[from:to])...)
	}
	return stays
}

// marked is the time of a mark, which has either a start or an end.
func (a listed) marked() int64 { return a.start.Micros + a.end.Micros }

func pairPatientsMarks(marks []listed) (stays []listed) {
	discharges := func(i int) bool { return i < len(marks) && marks[i].end.Axis != cell.NoTime }
	isIn := false
	for i := 0; i < len(marks); i++ {
		switch mark, last := marks[i], len(stays)-1; {
		case discharges(i) && isIn:
			stays[last].end, isIn = mark.end, false
		case discharges(i):
			if i+1 < len(marks) && marks[i+1].start == mark.end && !discharges(i+2) { // in and out at one instant
				i++
				marks[i].end = mark.end
				stays = append(stays, marks[i])
			}
		case isIn && discharges(i+1) && marks[i+1].marked()-mark.marked() <= markSlack && (discharges(i+2) || mark.marked()-stays[last].marked() > markSlack):
			// A transfer, with the new admission recorded first.
			stays[last].end = mark.start
			stays, i = append(stays, mark), i+1
		case isIn && mark.marked()-stays[last].marked() <= markSlack: // admitted twice
		default:
			// After two admissions, nothing says which of two discharges is whose.
			stays, isIn = append(stays, mark), !isIn || !discharges(i+1) || !discharges(i+2)
		}
	}
	return stays
}
