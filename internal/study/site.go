package study

import "time"

// Site is one hospital's data and how to read it.
type Site struct {
	Name    string `yaml:"name" json:"name"`
	Reading `yaml:",inline"`
	Access  `yaml:",inline"`
	Line    int `yaml:"-" json:"-"`
}

// Reading says where a site's files are and what they mean.
type Reading struct {
	Data      string             `yaml:"data" json:"data"`
	Format    string             `yaml:"format" json:"format,omitempty"`
	Limit     int                `yaml:"limit" json:"limit,omitempty"`
	LabelLead *int               `yaml:"label_lead" json:"label_lead,omitempty"`
	Columns   map[string]string  `yaml:"columns" json:"columns,omitempty"`
	Variables map[string]Mapping `yaml:"variables" json:"variables,omitempty"`
	Stays     *Table             `yaml:"stays" json:"stays,omitempty"`
	Scores    *Table             `yaml:"scores" json:"scores,omitempty"`
}

// Mapping says which of a site's codes or columns hold a variable, and in which unit.
type Mapping struct {
	From []string `yaml:"from" json:"from,omitempty"`
	Unit string   `yaml:"unit" json:"unit,omitempty"`
}

// Table is a file that is joined to a site's data.
type Table struct {
	Data    string            `yaml:"data" json:"data"`
	Columns map[string]string `yaml:"columns" json:"columns,omitempty"`
}

// Access says how a site's files are reached, and by whom.
type Access struct {
	Anonymous bool   `yaml:"anonymous" json:"anonymous,omitempty"`
	Region    string `yaml:"region" json:"region,omitempty"`
	// TaskQueue is set when the site's own worker does all work on its patients.
	TaskQueue string `yaml:"task_queue" json:"task_queue,omitempty"`
	// SkipAfter asks for a report without the site if its worker stays away this long.
	SkipAfter time.Duration `yaml:"skip_after" json:"skip_after,omitempty"`
}

// Locations points at every path or URL that reading the site opens.
func (r *Reading) Locations() []*string {
	locations := []*string{&r.Data}
	for _, table := range []*Table{r.Stays, r.Scores} {
		if table != nil {
			locations = append(locations, &table.Data)
		}
	}
	return locations
}
