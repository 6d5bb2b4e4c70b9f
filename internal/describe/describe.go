// Package describe summarises a site's stays, how they differ from another's, and what drives a
// model. Nothing in its results comes from fewer than eval.MinPatients patients: such a figure is NaN.
package describe

import (
	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/icu"
)

// Profile describes a site's included stays. Shares run from 0 to 1.
type Profile struct {
	Stays      int         `json:"stays"`
	Patients   int         `json:"patients"`
	Septic     int         `json:"septic"`     // stays with an onset
	OnArrival  int         `json:"on_arrival"` // of those, the ones labelled from their first row
	Hours      int         `json:"hours"`      // rows
	Prevalence eval.Number `json:"prevalence"` // septic stays among all
	Male       eval.Number `json:"male"`       // among stays of known sex
	Age        ByOutcome   `json:"age"`        // years, one value per stay
	Length     ByOutcome   `json:"length"`     // rows per stay
	Onset      Spread      `json:"onset"`      // hours from the first row

	Groups    []eval.Grouping `json:"groups"`    // stays by age band, sex and unit; only names and counts are set
	Variables []Variable      `json:"variables"` // every variable asked for, in that order
	Aligned   []Aligned       `json:"aligned"`   // each vital sign that has enough readings
}

// Spread is percentiles, to four significant digits. The outer two need 55 stays.
type Spread struct {
	P5     eval.Number `json:"p5"`
	P25    eval.Number `json:"p25"`
	Median eval.Number `json:"median"`
	P75    eval.Number `json:"p75"`
	P95    eval.Number `json:"p95"`
}

// ByOutcome is a Spread over all stays, and over each kind.
type ByOutcome struct {
	All       Spread `json:"all"`
	Septic    Spread `json:"septic"`
	NonSeptic Spread `json:"non_septic"`
}

// Variable describes one variable's readings. A demographic or clock counts once per stay and has no
// shares, and sex and unit are described by Profile.Groups alone.
type Variable struct {
	Name     string      `json:"name"`
	Label    string      `json:"label"`
	Unit     string      `json:"unit"`
	Kind     icu.Kind    `json:"kind"`
	Measured bool        `json:"measured"` // at least once
	Coverage eval.Number `json:"coverage"` // share of stays with a reading
	Missing  eval.Number `json:"missing"`  // share of rows without one
	PerDay   eval.Number `json:"per_day"`  // rows with one, per 24 rows
	Repeats  eval.Number `json:"repeats"`  // share of readings equal to the stay's reading before
	Values   ByOutcome   `json:"values"`
	// Percentiles holds the 5th, 10th … 95th over all stays, for Shift. It is empty if none is known.
	Percentiles []eval.Number `json:"percentiles"`
}

// SIRSVariables names the variables that the SIRS criteria read.
var SIRSVariables = []string{"HR", "Temp", "Resp", "WBC"}

// Aligned is a vital sign's course around onset.
type Aligned struct {
	Name      string        `json:"name"`
	Label     string        `json:"label"`
	Unit      string        `json:"unit"`
	Hours     []AlignedHour `json:"hours"`      // ascending from −24 to 6, less those with too few patients
	NonSeptic eval.Number   `json:"non_septic"` // the mean of all readings in non-septic stays
}

// AlignedHour is the septic stays' readings at one distance from onset.
type AlignedHour struct {
	Hour int           `json:"hour"` // negative before onset
	Mean eval.Estimate `json:"mean"` // ± 1.96 standard errors
}

// VariableShift is how a variable differs between a reference and a site or drop.
type VariableShift struct {
	Name            string      `json:"name"`
	Label           string      `json:"label"`
	Unit            string      `json:"unit"`
	Kind            icu.Kind    `json:"kind"`
	Routine         bool        `json:"routine"` // at least half the reference's stays have a reading
	ReferenceMedian eval.Number `json:"reference_median"`
	Median          eval.Number `json:"median"`
	ReferencePerDay eval.Number `json:"reference_per_day"`
	PerDay          eval.Number `json:"per_day"`
	// ValueDrift is 0 for values that differ only by chance, and about 1 for a stuck feed or a move by the reference's own spread.
	ValueDrift eval.Number `json:"value_drift"`
	// RateDrift is 0 for equal rates, 0.5 for one that halved or doubled, and 1 for one that vanished.
	RateDrift eval.Number `json:"rate_drift"`
	Shifted   bool        `json:"shifted"` // either drift is at least NotableDrift
}

// Effects is what drives a system's score, over a sample of rows.
type Effects struct {
	Unit     string   `json:"unit"` // of every effect: "log-odds" or "points"
	Rows     int      `json:"rows"`
	Features []Effect `json:"features"` // by falling Importance; empty with too few patients
}

// Effect is one feature's part in the score.
type Effect struct {
	Feature    string      `json:"feature"`
	Label      string      `json:"label"`      // in clinical words
	Importance eval.Number `json:"importance"` // mean absolute contribution
	Bins       []EffectBin `json:"bins"`       // by rising value; only for the 20 most important features
	Unmeasured *EffectBin  `json:"unmeasured"` // rows without a value; nil if too few
}

// EffectBin is rows with similar values of a feature.
type EffectBin struct {
	Rows   int         `json:"rows"`
	Value  eval.Number `json:"value"`  // their mean value
	Effect eval.Number `json:"effect"` // their mean contribution
	P25    eval.Number `json:"p25"`    // quartiles of their contributions
	P75    eval.Number `json:"p75"`
}

// Measured names the variables that have a reading.
func (p *Profile) Measured() []string {
	var names []string
	for i := range p.Variables {
		if p.Variables[i].Measured {
			names = append(names, p.Variables[i].Name)
		}
	}
	return names
}

// Variable finds a variable by name, or returns nil.
func (p *Profile) Variable(name string) *Variable {
	for i := range p.Variables {
		if p.Variables[i].Name == name {
			return &p.Variables[i]
		}
	}
	return nil
}
