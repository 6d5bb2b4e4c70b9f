// Package eval computes what a system catches, how early, and at what cost in alerts.
//
// Sweep and Assess read one system's scores at one site. Their results hold sums per resample, and
// stay at the site. Merge turns them into final figures, which may leave it.
// docs/method.md defines every figure.
package eval

import (
	"github.com/forewarn/forewarn/internal/alert"
	"github.com/forewarn/forewarn/internal/icu"
)

// MinPatients is the least number of patients that a part of a site's stays must hold to be shown.
const MinPatients = 11

// Settings is what all systems of a study are judged under.
type Settings struct {
	Policy    alert.Policy
	Target    float64 // the timely detection at which burdens are compared
	Resamples int     // 0: no intervals
	Seed      uint64
	Groupings []string // names the entries of each stay's Groups
}

// Scored is one system's scores on the stays that judge it. Nothing here changes it.
type Scored struct {
	Stays  []icu.Stay // in the order of icu.Compare, packed; of several sites when pooled
	Scores []float64  // one per row; NaN is not high, and ranks lowest
}

// Frozen is a threshold that was set once and applies unchanged at every site.
type Frozen struct {
	Threshold Threshold `json:"threshold"`
	Basis     string    `json:"basis"`            // HeldOut, Hindsight, Named or Saved
	Site      string    `json:"site"`             // where it was set
	Snooze    int       `json:"snooze,omitempty"` // the hours between alerts that go with it
}

// How a frozen threshold was set.
const (
	HeldOut   = "held-out"  // on stays kept from training
	Hindsight = "hindsight" // on the stays that also judge it at Frozen.Site
	Named     = "named"     // by the study
	Saved     = "saved"     // by the run that saved the model
)

// Traits is what Assess must know about a system.
type Traits struct {
	Probability bool    // scores lie in 0–1 and can be read as risks
	Percent     bool    // scores are such risks times 100
	Frozen      *Frozen // nil if none could be set
	// Timetables says that the scores come from several timetables, one for each fold. Two rows at
	// the same hour then tie, as in any one of them: how the folds differ says nothing of a patient.
	Timetables bool
}

// Judged is all that was computed for one system at one site.
type Judged struct {
	Name       string
	Baseline   bool
	Slices     []*Slice
	Assessment *Assessment
}

// Headline is a system's main figures, without intervals.
type Headline struct {
	AUROC         Number `json:"auroc"`
	AUROCSameHour Number `json:"auroc_same_hour"`
	Burden        Number `json:"burden"`       // false alerts per day at the target timely detection
	BestUtility   Number `json:"best_utility"` // the highest utility of the sweep
}
