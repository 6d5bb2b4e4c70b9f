package icu

import (
	"maps"
	"math"
	"slices"
	"strings"
)

// Cohort is some stays, packed end to end, and their hourly values.
type Cohort struct {
	Stays []Stay
	// Columns holds each variable as measured, NaN where it was not: nothing is carried forward.
	// A variable that was never measured may be absent, which must mean the same as all NaN.
	Columns map[string][]float64
}

const scorePrefix = "score:"

// ScoreColumn is the key in Cohort.Columns of an outside score, which is no variable.
func ScoreColumn(name string) string { return scorePrefix + name }

// IsScoreColumn reports whether a key in Cohort.Columns came from ScoreColumn.
func IsScoreColumn(key string) bool { return strings.HasPrefix(key, scorePrefix) }

// Rows counts the rows of all stays.
func (c *Cohort) Rows() int {
	if len(c.Stays) == 0 {
		return 0
	}
	last := &c.Stays[len(c.Stays)-1]
	return last.Start + last.Rows
}

// Names lists the columns in sorted order.
func (c *Cohort) Names() []string { return slices.Sorted(maps.Keys(c.Columns)) }

// Column returns a variable's values, all NaN if the cohort lacks it. Do not change them.
func (c *Cohort) Column(name string) []float64 {
	if column, ok := c.Columns[name]; ok {
		return column
	}
	return Missing(c.Rows())
}

// Missing returns a column of n unmeasured rows.
func Missing(n int) []float64 { return slices.Repeat([]float64{math.NaN()}, n) }

// Take copies some of c's stays, whose Rows may have been shortened, into a new cohort.
func (c *Cohort) Take(stays []Stay) *Cohort {
	taken := &Cohort{Stays: slices.Clone(stays), Columns: make(map[string][]float64, len(c.Columns))}
	rows := Pack(taken.Stays)
	for name, column := range c.Columns {
		values := make([]float64, 0, rows)
		for i := range stays {
			values = append(values, Of(&stays[i], column)...)
		}
		taken.Columns[name] = values
	}
	return taken
}

// Filter returns the stays that keep accepts: c itself if that is all of them.
func (c *Cohort) Filter(keep func(*Stay) bool) *Cohort {
	kept := slices.DeleteFunc(slices.Clone(c.Stays), func(s Stay) bool { return !keep(&s) })
	if len(kept) == len(c.Stays) {
		return c
	}
	return c.Take(kept)
}

// CarryForward writes into filled each row's latest value, NaN before the first.
func CarryForward(filled, measured []float64) {
	last := math.NaN()
	for t, value := range measured {
		if !math.IsNaN(value) {
			last = value
		}
		filled[t] = last
	}
}
