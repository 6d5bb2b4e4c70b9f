package system

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/feature"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/study"
)

// Needs is what must be there before a system can be made.
type Needs struct {
	Training bool   // a site must train
	Stays    bool   // it learns from the stays alone, those of the first site if none trains
	Features string // the set that Features must compute for the training stays, if any
}

// NeedsOf says what the system learns from.
func NeedsOf(spec study.System) Needs {
	e := entryOf(spec)
	if e == nil || e.features == "" {
		return Needs{Stays: e != nil && e.name == timetableName}
	}
	return Needs{Training: true, Features: strings.Join(append([]string{e.features}, spec.AddVariables...), addedSeparator)}
}

// Check says what is wrong with a study's entry, if anything.
func Check(spec study.System, science *study.Science) error {
	sources := slices.DeleteFunc([]bool{spec.Use != "", spec.Column != "", spec.Model != "", spec.Rule != nil}, func(set bool) bool { return !set })
	if len(sources) != 1 {
		return errors.New("a system needs exactly one of use (a built-in system), column (a score in the data), model (a saved model) and rule")
	}
	if slices.ContainsFunc(spec.Thresholds, func(value float64) bool { return math.IsNaN(value) || math.IsInf(value, 0) }) {
		return errors.New("a threshold is not a finite number")
	}
	if spec.Model != "" {
		return checkOptions(spec.Options, "")
	}
	_, err := prepare(spec, science)
	return err
}

// recipe is a checked system with its settings resolved.
type recipe struct {
	*entry
	settings  settings
	variables []icu.Variable
	stored    *feature.Set // nil unless it learns from features
	seed      uint64
}

func prepare(spec study.System, science *study.Science) (*recipe, error) {
	r := &recipe{entry: entryOf(spec), variables: science.AllVariables(), seed: science.Seed}
	if r.entry == nil {
		return nil, fmt.Errorf("the system %q is unknown; did you mean %q?", spec.Use, fault.Nearest(spec.Use, Names()))
	}
	err := checkOptions(spec.Options, r.kind)
	if err != nil {
		return nil, err
	}
	if r.settings, err = r.defaults.with(spec.Options); err != nil {
		return nil, err
	}
	if err := r.settings.check(r.kind); err != nil {
		return nil, err
	}
	switch {
	case spec.Rule != nil:
		_, err = spec.Rule.Resolve(r.variables)
	case r.features != "":
		err = r.prepareFeatures(spec)
	}
	if err != nil {
		return nil, err
	}
	return r, r.checkThresholds(spec.Thresholds)
}

// usable gives the hourly label to the rows that the system may learn from.
func (r *recipe) usable() target {
	if r.settings.PreOnsetOnly {
		return beforeOnset
	}
	return everyRow
}

func (r *recipe) prepareFeatures(spec study.System) (err error) {
	for _, name := range spec.AddVariables {
		variable, known := icu.Find(r.variables, name)
		switch {
		case !known:
			return fmt.Errorf("add_variables names %q, which is unknown; declare it under variables", name)
		case strings.Contains(name, addedSeparator):
			return fmt.Errorf("add_variables cannot take %q, as it has a %s in its name; rename the variable", name, addedSeparator)
		case variable.Kind == icu.Clock && r.features == historySet:
			return fmt.Errorf("%s reads no clock, so it cannot take %s; use challenge-trees", r.name, variable.Name)
		}
	}
	if r.stored, err = storedFeatures(NeedsOf(spec).Features, r.variables); err != nil {
		return fmt.Errorf("add_variables may only name variables that the system does not read yet: %w", err)
	}
	_, err = r.settings.directions(r.stored.Names())
	return err
}

// checkThresholds catches a threshold written on another scale than the scores.
func (r *recipe) checkThresholds(thresholds []float64) error {
	scale := r.settings.Scale
	if r.features != "" {
		scale = probabilityScale
	}
	ends, bounded := scaleEnds[scale]
	for _, threshold := range thresholds {
		if bounded && (threshold < ends[0] || threshold > ends[1]) {
			return fmt.Errorf("the threshold %g can never be met or missed, as the scores run from %g to %g; give it on that scale", threshold, ends[0], ends[1])
		}
	}
	return nil
}
