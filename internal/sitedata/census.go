package sitedata

import (
	"context"
	"fmt"
	"io"
	"math"
	"strings"
	"text/tabwriter"

	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/ingest"
	"github.com/forewarn/forewarn/internal/study"
	"github.com/forewarn/forewarn/internal/system"
)

// Census is what a site's data holds. It has single patients' values, so it is for the terminal only.
type Census struct {
	Included []icu.Stay // with their digests

	request              ingest.Request
	quality              ingest.Quality
	stays, hours, onsets int
	patients             map[string]bool
	exclusions           icu.Exclusions
	coverage             map[string]*coverage
}

type coverage struct {
	stays, hours int
	least, most  float64
}

// TakeCensus reads a site as a run of the study would, but lets it lack labels.
func TakeCensus(ctx context.Context, s *study.Study, site *study.Site, saved SavedModels) (*Census, error) {
	request, err := Request(s, site, saved)
	if err != nil {
		return nil, err
	}
	request.Unlabelled, request.Audit = true, true
	var outside []*system.Model
	for _, spec := range s.Systems {
		if spec.Column != "" {
			model, err := saved.Model(ctx, spec, &s.Science, nil)
			if err != nil {
				return nil, err
			}
			outside = append(outside, model)
		}
	}
	c := &Census{request: request, patients: map[string]bool{}, coverage: map[string]*coverage{}}
	c.quality, err = ingest.Read(ctx, NewStorage(site.Access, nil), request, func(cohort *icu.Cohort) error {
		c.count(cohort)
		cohort.Recognise()
		c.exclusions.Add(cohort.Exclude(s.MinOnset))
		for _, stay := range cohort.Stays {
			stay.Site, stay.Groups = site.Name, nil
			c.Included = append(c.Included, stay)
		}
		for _, model := range outside {
			if err := model.Accepts(cohort); err != nil {
				return err
			}
		}
		return nil
	})
	return c, err
}

func (c *Census) count(cohort *icu.Cohort) {
	c.stays, c.hours = c.stays+len(cohort.Stays), c.hours+cohort.Rows()
	c.onsets += septic(cohort.Stays)
	for _, stay := range cohort.Stays {
		c.patients[stay.Patient] = true
	}
	for name, column := range cohort.Columns {
		if c.coverage[name] == nil {
			c.coverage[name] = &coverage{least: math.Inf(1), most: math.Inf(-1)}
		}
		covered := c.coverage[name]
		for i := range cohort.Stays {
			before := covered.hours
			for _, value := range icu.Of(&cohort.Stays[i], column) {
				if !math.IsNaN(value) {
					covered.hours, covered.least, covered.most = covered.hours+1, min(covered.least, value), max(covered.most, value)
				}
			}
			covered.stays += min(1, covered.hours-before)
		}
	}
}

func septic(stays []icu.Stay) (count int) {
	for i := range stays {
		if stays[i].Septic {
			count++
		}
	}
	return count
}

// Verdict is the fault, if any, that shows only in the site as a whole.
func (c *Census) Verdict() error {
	if err := c.quality.Check(c.request); err != nil || !c.quality.Labelled {
		return err
	}
	return RefuseEmpty(c.request.Site.Data, len(c.Included), c.exclusions)
}

// Print writes the census for a person.
func (c *Census) Print(w io.Writer) error {
	var text strings.Builder
	x := c.exclusions
	fmt.Fprintf(&text, "%d stays of %d patients, %d hours, %d onsets\n", c.stays, len(c.patients), c.hours, c.onsets)
	fmt.Fprintf(&text, "%d excluded: %d under 8 rows, %d still open, %d with an onset long after their last row, %d with an onset before min_onset\n",
		x.Total(), x.Short, x.Open, x.LateOnset, x.OnArrival)
	fmt.Fprintf(&text, "%d included, %d of them with an onset\n", len(c.Included), septic(c.Included))
	c.quality.Print(&text)

	variables := c.request.Variables
	for _, score := range c.request.Scores {
		variables = append(variables[:len(variables):len(variables)], icu.Variable{Name: icu.ScoreColumn(score)})
	}
	rows, absent := "\nvariable\tstays\thours\tlowest\thighest\tunit\n", []string{}
	for _, variable := range variables {
		if covered := c.coverage[variable.Name]; covered != nil && covered.hours > 0 {
			rows += fmt.Sprintf("%s\t%.1f%%\t%.1f%%\t%g\t%g\t%s\n", variable.Name, 100*float64(covered.stays)/float64(c.stays),
				100*float64(covered.hours)/float64(c.hours), covered.least, covered.most, variable.Unit)
		} else {
			absent = append(absent, variable.Name)
		}
	}
	if len(absent) > 0 {
		rows += "Never recorded: " + strings.Join(absent, ", ") + "\n"
	}
	if _, err := io.WriteString(w, text.String()); err != nil {
		return err
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(table, rows); err != nil {
		return err
	}
	return table.Flush()
}
