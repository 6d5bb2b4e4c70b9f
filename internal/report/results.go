package report

import (
	"encoding/json"

	"github.com/forewarn/forewarn/internal/describe"
	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/ingest"
	"github.com/forewarn/forewarn/internal/study"
	"github.com/forewarn/forewarn/internal/system"
)

// Format is the version of results.json. It rises when a field changes its meaning.
const Format = 1

// Results is every figure of a study. As JSON it is results.json.
type Results struct {
	Format    int             `json:"format"` // Render sets it
	Study     study.Science   `json:"study"`
	Systems   []system.Card   `json:"systems"`
	Sites     []Site          `json:"sites"`
	Absent    []string        `json:"absent,omitempty"` // sites left out on request
	Transport []TransportCell `json:"transport,omitempty"`
	Gates     []Gate          `json:"gates,omitempty"`
}

// Site is one site's stays and figures.
type Site struct {
	Name       string                 `json:"name"`
	Pooled     bool                   `json:"pooled"` // the training sites, judged together
	Trains     bool                   `json:"trains"`
	Judged     string                 `json:"judged"`
	Digest     string                 `json:"digest"`
	Findings   ingest.Findings        `json:"findings"`
	Exclusions icu.Exclusions         `json:"exclusions"`
	Profile    describe.Profile       `json:"profile"`         // of all included stays
	Figures    *eval.Site             `json:"figures"`         // of the judged stays; nil if there are none
	Notes      map[string]SystemNotes `json:"notes,omitempty"` // by system
	Drop       *Drop                  `json:"drop,omitempty"`  // in scheduled runs
}

// The values of Site.Judged: which stays were judged, and by which model.
const (
	External   = "external"    // all, none of them trained on
	HeldOut    = "held-out"    // those kept from training
	OutOfFold  = "out-of-fold" // all, each by a model trained on the other folds
	OtherSites = "other-sites" // all, by a model trained at the other training sites
	InSample   = "in-sample"   // the training stays themselves
)

// SystemNotes is what a reader must know about a system at one site.
type SystemNotes struct {
	Lacking        []string          `json:"lacking,omitempty"`         // inputs that the site does not record
	SeenStays      int               `json:"seen_stays,omitempty"`      // judged stays that it was fitted on
	OverlapUnknown bool              `json:"overlap_unknown,omitempty"` // a saved model whose training stays are not at hand
	Effects        *describe.Effects `json:"effects,omitempty"`
}

// Drop is the new stays of one data drop, or of a trailing window of drops.
type Drop struct {
	Repeated bool                     `json:"repeated,omitempty"` // the run brought the site no stays, so this is its last drop again
	Stays    int                      `json:"stays"`
	Profile  describe.Profile         `json:"profile"`
	Figures  *eval.Site               `json:"figures"` // nil if the stays are too few
	Shift    []describe.VariableShift `json:"shift"`
}

// TransportCell is a system trained at one site alone and judged at another.
type TransportCell struct {
	System string `json:"system"`
	Train  string `json:"train"`
	Test   string `json:"test"`
	eval.Headline
}

// Gate is a study's gate applied to one site and system, which it names.
type Gate struct {
	study.Gate
	Value  eval.Number `json:"value"`
	Passed bool        `json:"passed"`
	Reason string      `json:"reason,omitempty"`
}

// ReadResults reads a results.json.
func ReadResults(data []byte) (*Results, error) {
	var results Results
	err := json.Unmarshal(data, &results) // a field of another type does not keep Format from being read
	switch {
	case results.Format > Format:
		return nil, newerFormat("results", results.Format, Format)
	case err != nil:
		return nil, fault.Inputf("the results cannot be read (%v); run the study again", err)
	case results.Format < 1:
		return nil, fault.Inputf("this is not a results.json of forewarn: it has no format")
	}
	return &results, nil
}

func newerFormat(what string, found, known int) error {
	return fault.Inputf("the %s file has format %d, and this forewarn reads up to %d; upgrade forewarn", what, found, known)
}
