package eval

import (
	"cmp"
	"slices"
)

// WithValues returns the thresholds and, under their own names, the values that they lack.
func WithValues(thresholds []Threshold, values []float64) []Threshold {
	list := slices.Clone(thresholds)
	for _, value := range values {
		if !slices.ContainsFunc(list, func(t Threshold) bool { return t.Value == value }) {
			list = append(list, Threshold{decimal(value), value})
		}
	}
	slices.SortStableFunc(list, func(a, b Threshold) int { return cmp.Compare(a.Value, b.Value) })
	return list
}
