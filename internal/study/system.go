package study

import "github.com/forewarn/forewarn/internal/rule"

// System is one entry of a study's systems. Exactly one of Use, Column, Model and Rule is set.
type System struct {
	Name   string     `yaml:"name" json:"name"`
	Use    string     `yaml:"use" json:"use,omitempty"`       // a built-in system
	Column string     `yaml:"column" json:"column,omitempty"` // a score that the data holds
	Model  string     `yaml:"model" json:"model,omitempty"`   // a saved model, forewarn's or XGBoost's
	Rule   *rule.Rule `yaml:"rule" json:"rule,omitempty"`

	// Thresholds are those in use today. The first takes the place of the frozen point.
	Thresholds []float64 `yaml:"thresholds" json:"thresholds,omitempty"`

	Options `yaml:",inline"`
	Line    int `yaml:"-" json:"-"`
}

// Options are a system's own settings. One that is unset keeps the system's default.
type Options struct {
	Trees     *int `yaml:"trees" json:"trees,omitempty"`
	EarlyStop *int `yaml:"early_stop" json:"early_stop,omitempty"`
}
