package ingest

import (
	"cmp"
	"maps"
	"slices"

	"github.com/forewarn/forewarn/internal/ingest/units"
)

// Quality is what reading found, for a whole site or a part of it. It names no stay.
type Quality struct {
	Format      string
	Labelled    bool   // the data says who had the outcome
	LabelColumn string // "" where onsets are given as times
	LabelLead   int

	Stays        int
	Hours        int
	NumberedRows int // rows of an hourly table whose time is a plain number
	RepeatedRows int
	// With a labels table, the hours up to each stay's first positive label, and those that have a label.
	HoursToLabel, LabelledHours int

	Tallies  map[string]Tally // see tallyKey
	Unmapped map[string]Code
	Joins    map[string]Join          // by the table's key in the study
	Numbered map[string]NumberedTable // likewise

	Columns []string // the variables, scores and subgroups that were found, even if empty
	Unused  []string // columns that nothing reads
	Ignored []string // files
	Notes   []string
}

// Counts says what became of readings. Each dropped one is counted once.
type Counts struct {
	Readings   int `json:"readings"`   // all that were found, the dropped included
	Impossible int `json:"impossible"` // dropped: outside the variable's range
	Text       int `json:"text"`       // dropped: a word such as "hemolyzed"
	Outside    int `json:"outside"`    // dropped: in no stay, or without a time
	Repeated   int `json:"repeated"`   // dropped: exported twice
	Partial    int `json:"partial"`    // dropped: part of a sum whose other parts are missing
	Bounds     int `json:"bounds"`     // kept: "<0.01" read as 0.01
}

// Dropped counts the readings that were not used.
func (c Counts) Dropped() int { return c.Impossible + c.Text + c.Outside + c.Repeated + c.Partial }

func (c *Counts) add(other Counts) {
	c.Readings += other.Readings
	c.Impossible += other.Impossible
	c.Text += other.Text
	c.Outside += other.Outside
	c.Repeated += other.Repeated
	c.Partial += other.Partial
	c.Bounds += other.Bounds
}

// Tally counts the readings of one variable that came from one code or column.
type Tally struct {
	Variable string // or a score's key in Cohort.Columns
	Code     string // "" for what is counted only once the codes are merged
	Counts
	Declared bool                 // the study gives the unit
	Atypical int                  // values that are not everyday ones
	Fits     [units.MaxOthers]int // of those, how many would be in each of the variable's other units
}

// Code counts the readings under a code that maps to no variable.
type Code struct {
	Readings int
	Patients int // counted up to minPatients
}

// Join says how well a table matched the stays.
type Join struct {
	Table      string `json:"table"`       // stays, labels, scores or readings
	IDs        int    `json:"ids"`         // different ids in the table
	MatchedIDs int    `json:"matched_ids"` // those of a known stay
	Stays      int    `json:"stays"`       // the stays read
	Covered    int    `json:"covered"`     // those that the table has something for
	// Sparse is set for a list of onsets, which need not name every stay.
	Sparse bool `json:"sparse"`
}

// Rate is the share of what should have matched that did.
func (j Join) Rate() float64 {
	if j.Sparse {
		return share(j.MatchedIDs, j.IDs)
	}
	return share(j.Covered, j.Stays)
}

func share(part, whole int) float64 {
	if whole == 0 {
		return 1
	}
	return float64(part) / float64(whole)
}

// minPatients is the fewest patients that a code must have to be named outside the site.
const minPatients = 11

func tallyKey(variable, code string) string { return variable + "\t" + code }

// Add counts another part of the same site too. The order of parts does not matter.
func (q *Quality) Add(other Quality) {
	q.Format = max(q.Format, other.Format)
	q.Labelled = q.Labelled || other.Labelled
	q.LabelColumn = max(q.LabelColumn, other.LabelColumn)
	q.LabelLead = max(q.LabelLead, other.LabelLead)
	q.Stays += other.Stays
	q.Hours += other.Hours
	q.NumberedRows += other.NumberedRows
	q.RepeatedRows += other.RepeatedRows
	q.HoursToLabel += other.HoursToLabel
	q.LabelledHours += other.LabelledHours
	for _, tally := range other.Tallies {
		q.count(tally)
	}
	for name, code := range other.Unmapped {
		sum := q.Unmapped[name]
		put(&q.Unmapped, name, Code{sum.Readings + code.Readings, min(minPatients, sum.Patients+code.Patients)})
	}
	for _, join := range other.Joins {
		q.join(join)
	}
	for name, table := range other.Numbered {
		put(&q.Numbered, name, table)
	}
	include(&q.Columns, other.Columns...)
	include(&q.Unused, other.Unused...)
	include(&q.Ignored, other.Ignored...)
	include(&q.Notes, other.Notes...)
}

func (q *Quality) count(tally Tally) {
	if tally.Counts == (Counts{}) {
		return
	}
	key := tallyKey(tally.Variable, tally.Code)
	sum := q.Tallies[key]
	tally.add(sum.Counts)
	tally.Atypical += sum.Atypical
	tally.Declared = tally.Declared || sum.Declared
	for i, fits := range sum.Fits {
		tally.Fits[i] += fits
	}
	put(&q.Tallies, key, tally)
}

func (q *Quality) join(join Join) {
	sum := q.Joins[join.Table]
	put(&q.Joins, join.Table, Join{join.Table, sum.IDs + join.IDs, sum.MatchedIDs + join.MatchedIDs,
		sum.Stays + join.Stays, sum.Covered + join.Covered, sum.Sparse || join.Sparse})
}

func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

// include adds names to a sorted set.
func include(set *[]string, names ...string) {
	for _, name := range names {
		if at, found := slices.BinarySearch(*set, name); !found {
			*set = slices.Insert(slices.Clip(*set), at, name)
		}
	}
}

// Findings is the part of Quality that may leave the site: no id, file name or single value.
type Findings struct {
	Format       string           `json:"format"`
	Labelled     bool             `json:"labelled"`
	LabelColumn  string           `json:"label_column,omitempty"` // "" where onsets are given as times
	LabelLead    int              `json:"label_lead"`
	Onsets       string           `json:"onsets"` // a sentence on where the onsets came from
	Variables    []VariableCounts `json:"variables,omitempty"`
	RepeatedRows int              `json:"repeated_rows"`
	Unmapped     []UnmappedCode   `json:"unmapped,omitempty"` // most frequent first
	RareCodes    int              `json:"rare_codes"`         // unmapped codes that too few patients have to name
	Unused       []string         `json:"unused_columns,omitempty"`
	Joins        []Join           `json:"joins,omitempty"`
	Notes        []string         `json:"notes,omitempty"`
}

// VariableCounts is what became of the readings of a variable or an outside score.
type VariableCounts struct {
	Variable string `json:"variable"`
	Counts
}

// UnmappedCode is a code of an event log that no variable takes.
type UnmappedCode struct {
	Code     string `json:"code"`
	Readings int    `json:"readings"`
}

// Public returns what may be printed in a report.
func (q *Quality) Public() Findings {
	findings := q.findings(minPatients)
	if q.Stays < minPatients {
		findings.Unused = nil
	}
	return findings
}

func (q *Quality) findings(leastPatients int) Findings {
	findings := Findings{
		Format: q.Format, Labelled: q.Labelled, LabelColumn: q.LabelColumn, LabelLead: q.LabelLead, Onsets: q.onsetSentence(),
		RepeatedRows: q.RepeatedRows, Unused: q.Unused, Notes: slices.Concat(q.Notes, q.sparseLabelsNote()),
	}
	for _, key := range slices.Sorted(maps.Keys(q.Tallies)) {
		tally := q.Tallies[key]
		if n := len(findings.Variables); n == 0 || findings.Variables[n-1].Variable != tally.Variable {
			findings.Variables = append(findings.Variables, VariableCounts{Variable: tally.Variable})
		}
		findings.Variables[len(findings.Variables)-1].add(tally.Counts)
	}
	for name, code := range q.Unmapped {
		if code.Patients < leastPatients {
			findings.RareCodes++
		} else {
			findings.Unmapped = append(findings.Unmapped, UnmappedCode{name, code.Readings})
		}
	}
	slices.SortFunc(findings.Unmapped, func(a, b UnmappedCode) int {
		return cmp.Or(b.Readings-a.Readings, cmp.Compare(a.Code, b.Code))
	})
	for _, table := range slices.Sorted(maps.Keys(q.Joins)) {
		findings.Joins = append(findings.Joins, q.Joins[table])
	}
	return findings
}
