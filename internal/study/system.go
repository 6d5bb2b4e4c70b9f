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
	// For an outside score.
	Carry *int    `yaml:"carry" json:"carry,omitempty"` // hours for which a score stands
	Scale *string `yaml:"scale" json:"scale,omitempty"` // points, probability or percent

	// For every system that learns from features.
	L2           *float64 `yaml:"l2" json:"l2,omitempty"`
	PreOnsetOnly *bool    `yaml:"pre_onset_only" json:"pre_onset_only,omitempty"`
	AddVariables []string `yaml:"add_variables" json:"add_variables,omitempty"`

	// For trees.
	Trees            *int           `yaml:"trees" json:"trees,omitempty"`
	Forests          *int           `yaml:"forests" json:"forests,omitempty"`
	Rate             *float64       `yaml:"rate" json:"rate,omitempty"`
	Depth            *int           `yaml:"depth" json:"depth,omitempty"`
	Leaves           *int           `yaml:"leaves" json:"leaves,omitempty"`
	MinLeafRows      *int           `yaml:"min_leaf_rows" json:"min_leaf_rows,omitempty"`
	MinChildHessian  *float64       `yaml:"min_child_hessian" json:"min_child_hessian,omitempty"`
	Bins             *int           `yaml:"bins" json:"bins,omitempty"`
	ColumnShare      *float64       `yaml:"column_share" json:"column_share,omitempty"`
	RowShare         *float64       `yaml:"row_share" json:"row_share,omitempty"`
	NegativeShare    *float64       `yaml:"negative_share" json:"negative_share,omitempty"`
	Jitter           *float64       `yaml:"jitter" json:"jitter,omitempty"` // in interquartile ranges
	MixForests       *bool          `yaml:"mix_forests" json:"mix_forests,omitempty"`
	RandomThresholds *bool          `yaml:"random_thresholds" json:"random_thresholds,omitempty"`
	Monotone         map[string]int `yaml:"monotone" json:"monotone,omitempty"` // by feature: 1, −1 or 0
	EarlyStop        *int           `yaml:"early_stop" json:"early_stop,omitempty"`
	Search           *int           `yaml:"search" json:"search,omitempty"` // how many settings are tried
}
