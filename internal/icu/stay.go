// Package icu holds what every part of forewarn agrees on: variables, and stays as hourly columns.
package icu

import (
	"cmp"
	"strings"

	"github.com/forewarn/forewarn/internal/seeded"
)

// LabelLead is how many hours before onset the hourly label turns on.
const LabelLead = 6

// Stay is one admission: hourly rows t = 0 … Rows−1, each holding what was known by its hour's end.
type Stay struct {
	Site    string
	ID      string
	Patient string // the stay's ID where the data names no patient
	Start   int    // where row 0 lies in the columns that go with this stay
	Rows    int
	Onset   int // a row number, possibly negative or past the last row; 0 unless Septic
	Septic  bool
	Open    bool     // the patient was still in when the data was exported
	Digest  uint64   // see Cohort.Recognise
	Content uint64   // see Cohort.Fingerprint
	Groups  []string // the stay's value for each of the study's subgroupings, "" if unknown
}

// Label is the hourly label of row t.
func (s *Stay) Label(t int) bool { return s.Septic && t >= s.Onset-LabelLead }

// RowsBeforeOnset counts the rows at which a warning is still a warning.
func (s *Stay) RowsBeforeOnset() int {
	if !s.Septic {
		return s.Rows
	}
	return max(0, min(s.Rows, s.Onset))
}

// Fold assigns the stay's patient to one of n folds, whatever else the data holds.
// Splits with different purposes are independent.
func (s *Stay) Fold(seed uint64, purpose string, n int) int {
	return int(seeded.Unit(seeded.Hash(seed, purpose, s.Site, s.Patient)) * float64(n))
}

// Of returns the stay's rows of a column.
func Of[T any](stay *Stay, column []T) []T { return column[stay.Start : stay.Start+stay.Rows] }

// Pack lays the stays end to end, setting each Start, and returns the number of rows.
func Pack(stays []Stay) int {
	rows := 0
	for i := range stays {
		stays[i].Start = rows
		rows += stays[i].Rows
	}
	return rows
}

// Compare is the order in which sums over stays are taken: by site, then by id.
func Compare(a, b Stay) int {
	return cmp.Or(strings.Compare(a.Site, b.Site), CompareIDs(a.ID, b.ID))
}

// CompareIDs puts shorter ids first, so that 9 comes before 10 and p9 before p10.
func CompareIDs(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b)) }
