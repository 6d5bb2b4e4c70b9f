// Package system holds the early-warning systems that a study compares: how each is named,
// trained, saved, applied and explained.
package system

import (
	"slices"

	"github.com/forewarn/forewarn/internal/eval"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/rule"
)

// Format is the version of a saved model. It rises when a field or a feature changes its meaning.
const Format = 1

// Model is a system ready to score. As JSON it is a saved model, which needs nothing else.
type Model struct {
	Format      int       `json:"format"`
	Name        string    `json:"name"`
	Description string    `json:"description"`
	Settings    []Setting `json:"settings,omitempty"`

	// The study that saves the model adds these. They change no score, so Bare leaves them out.
	Outcome    string           `json:"outcome,omitempty"`
	Thresholds []eval.Threshold `json:"thresholds,omitempty"`
	Frozen     *eval.Frozen     `json:"frozen,omitempty"`
	Cohort     *Provenance      `json:"cohort,omitempty"`

	Inputs     []icu.Variable `json:"inputs,omitempty"`
	Unmeasured []string       `json:"unmeasured,omitempty"` // the inputs that the training sites lacked

	// Exactly one of these is set.
	Rule      *rule.Rule `json:"rule,omitempty"`
	Outside   *Outside   `json:"outside,omitempty"`
	AlwaysOn  *AlwaysOn  `json:"always_on,omitempty"`
	Random    *Random    `json:"random,omitempty"`
	Timetable *Timetable `json:"timetable,omitempty"`
	Linear    *Linear    `json:"linear,omitempty"`
	Trees     *Trees     `json:"trees,omitempty"`
}

// Bare is the model as it was trained, before a study saved it.
func (m *Model) Bare() *Model {
	bare := *m
	bare.Outcome, bare.Thresholds, bare.Frozen, bare.Cohort = "", nil, nil, nil
	return &bare
}

// Provenance identifies the stays that a model was fitted on, without naming any.
type Provenance struct {
	Digest      string   `json:"digest"`
	Stays       int      `json:"stays"`
	SiteDigests []string `json:"site_digests"`
}

// Setting is one option and the value that it had.
type Setting struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// The values of Card.Kind.
const (
	KindRule     = "rule"
	KindOutside  = "outside score"
	KindBaseline = "baseline"
	KindLogistic = "logistic regression"
	KindTrees    = "boosted trees"
)

// Card is what a report says about a system.
type Card struct {
	Name        string `json:"name"`
	Kind        string `json:"kind"`
	Description string `json:"description"`
	Baseline    bool   `json:"baseline"`
	ReadsClock  bool   `json:"reads_clock"`
	Learned     bool   `json:"learned"`
	Probability bool   `json:"probability"` // scores are meant as probabilities, from 0 to 1
	// Percent marks an outside score that is a probability times 100. Its scores and thresholds
	// keep that scale, so divide both by 100 to judge its calibration.
	Percent     bool      `json:"percent,omitempty"`
	Calibrated  bool      `json:"calibrated"` // fitted so that a score is the risk of the hourly label
	Explains    bool      `json:"explains"`
	Inputs      []string  `json:"inputs"`
	ScoreColumn string    `json:"score_column,omitempty"`
	Settings    []Setting `json:"settings"`
}

// The values of Explanation.Unit.
const (
	LogOdds = "log-odds"
	Points  = "points"
)

// Explanation splits the scores of some rows: Base plus a row's contributions is its score in Unit.
type Explanation struct {
	Features      []string
	Labels        []string    // the features in clinical words
	Values        [][]float64 // by feature, then row; NaN for unknown
	Contributions [][]float64 // by feature, then row
	Base          float64
	Unit          string
}

// scorer is the part of a model that differs between kinds. It is given the model's inputs.
type scorer interface {
	score(inputs []icu.Variable, c *icu.Cohort) []float64
	describe(card *Card)
	validate(inputs []icu.Variable) error
}

type explainer interface {
	explain(inputs []icu.Variable, c *icu.Cohort, rows []int) *Explanation
}

// scorers lists the parts that are set.
func (m *Model) scorers() []scorer {
	var parts []scorer
	add := func(set bool, part scorer) {
		if set {
			parts = append(parts, part)
		}
	}
	add(m.Rule != nil, banded{m.Rule})
	add(m.Outside != nil, m.Outside)
	add(m.AlwaysOn != nil, m.AlwaysOn)
	add(m.Random != nil, m.Random)
	add(m.Timetable != nil, m.Timetable)
	add(m.Linear != nil, m.Linear)
	add(m.Trees != nil, m.Trees)
	return parts
}

func (m *Model) scorer() scorer { return m.scorers()[0] }

// Score gives each row a score, or NaN where there is none. A score depends on no later row, no
// label and no other stay. It is safe for concurrent use. Call Accepts first.
func (m *Model) Score(c *icu.Cohort) []float64 { return m.scorer().score(m.Inputs, c) }

// Accepts returns a fault.Input if the cohort holds an outside score beyond its declared scale.
func (m *Model) Accepts(c *icu.Cohort) error {
	if m.Outside == nil {
		return nil
	}
	return m.Outside.accepts(m.Name, c)
}

// Points lists every score that a rule or always-on can give, ascending. It is nil for the others.
func (m *Model) Points() []float64 {
	switch {
	case m.Rule != nil:
		return m.Rule.Totals()
	case m.AlwaysOn != nil:
		return []float64{1}
	}
	return nil
}

// Card describes the model.
func (m *Model) Card() Card {
	card := Card{Name: m.Name, Description: m.Description, Settings: m.Settings}
	for _, input := range m.Inputs {
		card.Inputs = append(card.Inputs, input.Name)
		card.ReadsClock = card.ReadsClock || input.Kind == icu.Clock
	}
	_, card.Explains = m.scorer().(explainer)
	m.scorer().describe(&card)
	return card
}

// Variables lists what must be read for this model, a study's own variables included.
func (m *Model) Variables() []icu.Variable { return slices.Clone(m.Inputs) }

// Lacking lists the inputs that are not among a site's measured variables, leaving out those that
// the model never saw in training either.
func (m *Model) Lacking(measured []string) []string {
	var lacking []string
	for _, input := range m.Inputs {
		if !slices.Contains(measured, input.Name) && !slices.Contains(m.Unmeasured, input.Name) {
			lacking = append(lacking, input.Name)
		}
	}
	return lacking
}

// Explain splits the scores of the given rows of the cohort exactly: into SHAP values, a linear
// model's terms or a rule's points. It is nil for baselines and outside scores.
func (m *Model) Explain(c *icu.Cohort, rows []int) *Explanation {
	if part, ok := m.scorer().(explainer); ok {
		return part.explain(m.Inputs, c, rows)
	}
	return nil
}

// pick returns the named variables, in the order of all.
func pick(all []icu.Variable, names []string) []icu.Variable {
	return slices.DeleteFunc(slices.Clone(all), func(v icu.Variable) bool { return !slices.Contains(names, v.Name) })
}
