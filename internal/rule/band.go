package rule

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Band is the values that meet all of its bounds.
type Band struct {
	Below   *float64 `yaml:"below" json:"below,omitempty"`
	AtMost  *float64 `yaml:"at_most" json:"at_most,omitempty"`
	Above   *float64 `yaml:"above" json:"above,omitempty"`
	AtLeast *float64 `yaml:"at_least" json:"at_least,omitempty"`
	Points  float64  `yaml:"points" json:"points"` // whole; YAML would cut a fraction off an int silently
}

// span gives the band as the half-open range [from, to).
func (b Band) span() (from, to float64) {
	from, to = math.Inf(-1), math.Inf(1)
	switch {
	case b.AtLeast != nil:
		from = *b.AtLeast
	case b.Above != nil:
		from = math.Nextafter(*b.Above, math.Inf(1))
	}
	switch {
	case b.Below != nil:
		to = *b.Below
	case b.AtMost != nil:
		to = math.Nextafter(*b.AtMost, math.Inf(1))
	}
	return from, to
}

func (b Band) check() error {
	for _, bound := range []*float64{b.Below, b.AtMost, b.Above, b.AtLeast} {
		if bound != nil && (math.IsNaN(*bound) || math.IsInf(*bound, 0)) {
			return errors.New("has a bound that is not a finite number; leave out the bound of an open end")
		}
	}
	from, to := b.span()
	switch {
	case b.Points != math.Trunc(b.Points) || math.IsInf(b.Points, 0):
		return errors.New("must give a whole number of points; multiply all points to make them whole")
	case b.Below != nil && b.AtMost != nil:
		return errors.New("has both below and at_most; keep one")
	case b.Above != nil && b.AtLeast != nil:
		return errors.New("has both above and at_least; keep one")
	case math.IsInf(from, 0) && math.IsInf(to, 0):
		return errors.New("has no bound; give below, at_most, above or at_least")
	case from >= to:
		return errors.New("holds no value, since a value must meet both bounds; write a low and a high range as two bands")
	}
	return nil
}

// checkBands also refuses a hole in a table that lists its normal range, and so is meant to be whole.
func checkBands(bands []Band) error {
	if len(bands) == 0 {
		return errors.New("it has no bands")
	}
	for i, band := range bands {
		if err := band.check(); err != nil {
			return fmt.Errorf("band %d %w", i+1, err)
		}
	}
	if !slices.ContainsFunc(bands, func(b Band) bool { return b.Points != 0 }) {
		return errors.New("no band gives points")
	}
	if !slices.ContainsFunc(bands, func(b Band) bool { return b.Points == 0 }) {
		return nil
	}
	cuts := cutsOf(bands)
	for i := 1; i < len(cuts); i++ {
		if _, covered := pointsAt(bands, cuts[i-1]); !covered {
			return fmt.Errorf("no band holds the values between %.6g and %.6g; add one, or widen a neighbour", cuts[i-1], cuts[i])
		}
	}
	return nil
}

// cutsOf lists the values at which some band begins or ends, ascending.
func cutsOf(bands []Band) []float64 {
	var cuts []float64
	for _, band := range bands {
		from, to := band.span()
		cuts = append(cuts, from, to)
	}
	cuts = slices.DeleteFunc(cuts, func(cut float64) bool { return math.IsInf(cut, 0) })
	slices.Sort(cuts)
	return slices.Compact(cuts)
}

// pointsAt gives the points of the highest-scoring band that holds the value or, failing that,
// of the more abnormal of two consecutive bands that it falls between.
func pointsAt(bands []Band, value float64) (points float64, covered bool) {
	take := func(candidate float64) {
		if !covered || candidate > points {
			points, covered = candidate, true
		}
	}
	for _, band := range bands {
		if from, to := band.span(); value >= from && value < to {
			take(band.Points)
		}
	}
	if covered {
		return points, true
	}
	for _, lower := range bands {
		for _, upper := range bands {
			if consecutive(lower, upper) && value > *lower.AtMost && value < *upper.AtLeast {
				take(max(lower.Points, upper.Points))
			}
		}
	}
	return points, covered
}

// consecutive reports whether two bands follow each other on a printed chart, as 12–20 and 21–24
// or 35.1–36 and 36.1–38 do: one step of the last decimal apart. Two bands with the same points
// are instead the low and the high side of a normal range that was left out.
func consecutive(lower, upper Band) bool {
	if lower.AtMost == nil || upper.AtLeast == nil || lower.Points == upper.Points && lower.Points != 0 {
		return false
	}
	steps := (*upper.AtLeast - *lower.AtMost) * math.Pow10(max(decimals(*lower.AtMost), decimals(*upper.AtLeast)))
	return math.Round(steps) == 1
}

func decimals(value float64) int {
	_, fraction, _ := strings.Cut(strconv.FormatFloat(value, 'f', -1, 64), ".")
	return len(fraction)
}
