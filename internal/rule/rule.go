// Package rule scores stays with banded early-warning scores such as NEWS2.
package rule

// Rule is a sum of points over items.
type Rule struct {
	Items []Item `yaml:"items" json:"items"`
}

// Item gives points for one variable: those of the highest-scoring band that its value is in.
type Item struct {
	Variable string `yaml:"variable" json:"variable"`
	Bands    []Band `yaml:"bands" json:"bands"`
}

// Band is the values that meet all of its bounds.
type Band struct {
	Below   *float64 `yaml:"below" json:"below,omitempty"`
	AtMost  *float64 `yaml:"at_most" json:"at_most,omitempty"`
	Above   *float64 `yaml:"above" json:"above,omitempty"`
	AtLeast *float64 `yaml:"at_least" json:"at_least,omitempty"`
	Points  int      `yaml:"points" json:"points"`
}
