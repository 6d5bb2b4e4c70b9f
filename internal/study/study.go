// Package study reads the study file: what is compared, on which stays, and how it is judged.
package study

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/forewarn/forewarn/internal/icu"
)

// Study is a study file with its defaults filled in and its paths made absolute.
type Study struct {
	Science   `yaml:",inline"`
	Sites     []Site  `yaml:"sites" json:"sites"`
	Monitor   Monitor `yaml:"monitor" json:"monitor"`
	Execution `yaml:",inline"`

	HasDefaultSystems bool `yaml:"-" json:"-"` // the file named none
}

// Science is the settings that decide the figures. It is written into the results.
type Science struct {
	Name       string              `yaml:"name" json:"name"`
	Synthetic  bool                `yaml:"synthetic" json:"synthetic"`
	Outcome    string              `yaml:"outcome" json:"outcome"`
	Train      []string            `yaml:"train" json:"train"`
	Validation Validation          `yaml:"validation" json:"validation"`
	MinOnset   int                 `yaml:"min_onset" json:"min_onset"`
	Window     int                 `yaml:"window" json:"window"`
	Snooze     int                 `yaml:"snooze" json:"snooze"`
	Target     float64             `yaml:"target" json:"target"`
	Beds       int                 `yaml:"beds" json:"beds"`
	Resamples  int                 `yaml:"resamples" json:"resamples"`
	Seed       uint64              `yaml:"seed" json:"seed"`
	Variables  map[string]Variable `yaml:"variables" json:"variables,omitempty"`
	Subgroups  []string            `yaml:"subgroups" json:"subgroups,omitempty"`
	Systems    []System            `yaml:"systems" json:"systems"`
	Gates      []Gate              `yaml:"gates" json:"gates,omitempty"`
}

// Validation says which stays of a training site are judged, and by which model.
type Validation string

// The ways to validate.
const (
	Holdout         Validation = "holdout"
	CrossValidation Validation = "cv"
	LeaveOneSiteOut Validation = "leave-one-site-out"
	InSample        Validation = "in-sample"
)

// Variable declares a variable beyond the built-in ones.
type Variable struct {
	Label string   `yaml:"label" json:"label,omitempty"`
	Unit  string   `yaml:"unit" json:"unit,omitempty"`
	Min   *float64 `yaml:"min" json:"min,omitempty"`
	Max   *float64 `yaml:"max" json:"max,omitempty"`
}

// Gate is a limit that a figure must keep. It names a system or, for drift, a variable.
type Gate struct {
	Figure   string   `yaml:"figure" json:"figure"`
	System   string   `yaml:"system" json:"system,omitempty"`     // empty: each system but the baselines
	Variable string   `yaml:"variable" json:"variable,omitempty"` // for the figures of input drift
	Site     string   `yaml:"site" json:"site,omitempty"`         // empty: each site
	AtMost   *float64 `yaml:"at_most" json:"at_most,omitempty"`
	AtLeast  *float64 `yaml:"at_least" json:"at_least,omitempty"`
}

// Monitor is how a schedule treats new data.
type Monitor struct {
	Retrain bool          `yaml:"retrain" json:"retrain"`
	Drops   int           `yaml:"drops" json:"drops"`   // how many of the latest drops are judged together
	Marker  string        `yaml:"marker" json:"marker"` // a file that is written when a drop is complete
	Settle  time.Duration `yaml:"settle" json:"settle"` // without a marker, how long the data must have lain still
	Webhook string        `yaml:"webhook" json:"webhook"`
}

// Execution is the settings that change no figure.
type Execution struct {
	ShardSize             int           `yaml:"shard_size" json:"shard_size"`
	ThresholdsPerActivity int           `yaml:"thresholds_per_activity" json:"thresholds_per_activity"`
	HeartbeatTimeout      time.Duration `yaml:"heartbeat_timeout" json:"heartbeat_timeout"`
}

// Default is a study with no sites and no systems, and every other setting at its default.
func Default() Study {
	return Study{
		Science: Science{
			Name: "study", Outcome: "sepsis", Validation: Holdout, MinOnset: 7, Window: 12, Snooze: 12,
			Target: 0.8, Beds: 30, Resamples: 1000, Seed: 1,
		},
		Monitor:   Monitor{Drops: 1, Settle: time.Minute},
		Execution: Execution{ShardSize: 1000, HeartbeatTimeout: 30 * time.Second},
	}
}

// AllVariables lists the built-in variables, then the study's own by name.
func (s *Science) AllVariables() []icu.Variable {
	all := slices.Clone(icu.Builtin)
	for _, name := range slices.Sorted(maps.Keys(s.Variables)) {
		own := s.Variables[name]
		variable := icu.Variable{Name: name, Label: own.Label, Unit: own.Unit, Min: -math.MaxFloat32, Max: math.MaxFloat32}
		if own.Label == "" {
			variable.Label = name
		}
		if own.Min != nil {
			variable.Min = *own.Min
		}
		if own.Max != nil {
			variable.Max = *own.Max
		}
		all = append(all, variable)
	}
	return all
}

// Groupings names the entries of each stay's Groups.
func (s *Science) Groupings() []string { return slices.Concat(icu.BuiltinGroupings, s.Subgroups) }

// Trains reports whether the site supplies training stays.
func (s *Science) Trains(site string) bool { return slices.Contains(s.Train, site) }

// PooledSite is the name under which several training sites are judged together.
const PooledSite = "pooled"

// SiteNames lists the sites in the study's order.
func (s *Study) SiteNames() []string {
	names := make([]string, len(s.Sites))
	for i, site := range s.Sites {
		names[i] = site.Name
	}
	return names
}

// IsReference reports whether thresholds come from the site: it trains or, if none does, is the first.
func (s *Study) IsReference(site string) bool {
	return s.Trains(site) || len(s.Train) == 0 && site == s.Sites[0].Name
}

// ReferenceQueue is the task queue on which models and thresholds are made, "" for the study's own.
func (s *Study) ReferenceQueue() string {
	for _, site := range s.Sites {
		if s.IsReference(site.Name) {
			return site.TaskQueue
		}
	}
	return ""
}

// SystemNames lists the systems in the study's order.
func (s *Science) SystemNames() []string {
	names := make([]string, len(s.Systems))
	for i, spec := range s.Systems {
		names[i] = spec.Name
	}
	return names
}
