// Package rule scores stays with banded early-warning scores such as NEWS2.
package rule

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/icu"
)

// maxPoints bounds a rule's range, since every score that it can give is swept.
const maxPoints = 1000

// Rule is a sum of points over items.
type Rule struct {
	Items []Item `yaml:"items" json:"items"`
}

// Item gives points for one variable: those of the highest-scoring band that its latest value is
// in. It gives none before the first measurement, or for a value in no band.
type Item struct {
	Variable string `yaml:"variable" json:"variable"`
	Bands    []Band `yaml:"bands" json:"bands"`
}

// Resolve checks the rule and returns a copy that spells each variable as the list does.
func (r *Rule) Resolve(variables []icu.Variable) (*Rule, error) {
	if len(r.Items) == 0 {
		return nil, errors.New("the rule has no items; give each a variable and its bands")
	}
	resolved := &Rule{Items: slices.Clone(r.Items)}
	span := 0.0
	for i, item := range r.Items {
		variable, known := icu.Find(variables, item.Variable)
		if !known {
			names := make([]string, len(variables))
			for v := range variables {
				names[v] = variables[v].Name
			}
			return nil, fmt.Errorf("the rule reads the unknown variable %q; did you mean %q? A new one is declared under variables",
				item.Variable, fault.Nearest(item.Variable, names))
		}
		if err := checkBands(item.Bands); err != nil {
			return nil, fmt.Errorf("the rule's item %s: %w", item.Variable, err)
		}
		resolved.Items[i].Variable = variable.Name
		points := newScale(item.Bands).points
		span += max(0, slices.Max(points)) - min(0, slices.Min(points))
	}
	if span > maxPoints {
		return nil, fmt.Errorf("the rule spans %.0f points and at most %d are supported; scale its points down", span, maxPoints)
	}
	return resolved, nil
}

// Variables lists what the rule reads, each once, in the order of its items.
func (r *Rule) Variables() []string {
	var names []string
	for _, item := range r.Items {
		if !slices.Contains(names, item.Variable) {
			names = append(names, item.Variable)
		}
	}
	return names
}

// Totals lists every score that the rule can give, ascending.
func (r *Rule) Totals() []float64 {
	totals := map[float64]bool{0: true}
	for _, item := range r.Items {
		next := maps.Clone(totals)
		for _, points := range newScale(item.Bands).points {
			for total := range totals {
				next[total+points] = true
			}
		}
		totals = next
	}
	return slices.Sorted(maps.Keys(totals))
}

// Score gives each row of the cohort its total.
func (r *Rule) Score(c *icu.Cohort) []float64 {
	totals := make([]float64, c.Rows())
	for _, item := range r.Items {
		column, measured := c.Columns[item.Variable]
		if !measured {
			continue
		}
		scale := item.Scale()
		for i := range c.Stays {
			AddPoints(scale, icu.Of(&c.Stays[i], totals), icu.Of(&c.Stays[i], column))
		}
	}
	return totals
}

// Scale prepares the item's bands for look-up.
func (i Item) Scale() Scale { return newScale(i.Bands) }
