package system

import (
	"context"
	"slices"

	"github.com/forewarn/forewarn/internal/fault"
	"github.com/forewarn/forewarn/internal/feature"
	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/rule"
	"github.com/forewarn/forewarn/internal/study"
)

// TrainingSet is the stays to fit on and a way to their features.
type TrainingSet struct {
	// Stays is in the order of icu.Compare.
	Stays []icu.Stay
	// Each streams shards in any order, concurrently. It is called at most twice. index[i] is the
	// position in Stays of stays[i], whose Start points into features.
	Each func(ctx context.Context, visit func(stays []icu.Stay, index []int, features feature.Matrix) error) error
	// Measured lists the variables that these stays' sites recorded.
	Measured []string
	// Resume is a checkpoint saved earlier, or nil.
	Resume []byte
	// Progress, if set, is called often and never concurrently. checkpoint may be nil, and is
	// valid only during the call.
	Progress func(done, total int, checkpoint func() []byte) error
}

func (data *TrainingSet) report(done, total int, checkpoint func() []byte) error {
	if data.Progress == nil {
		return nil
	}
	return data.Progress(done, total, checkpoint)
}

// Train makes any system but a saved one. Rules and outside scores ignore data. lastRung holds
// the trials of a search's last rung, if there was a search.
func Train(ctx context.Context, spec study.System, science *study.Science, data TrainingSet, lastRung []Trial) (*Model, error) {
	r, err := prepare(spec, science)
	if err != nil {
		return nil, fault.Inputf("system %s: %v", spec.Name, err)
	}
	m := &Model{Format: Format, Name: spec.Name, Description: r.description}
	switch {
	case spec.Rule != nil:
		err = m.setRule(spec.Rule, r.variables)
	case r.kind == KindRule:
		err = m.setRule(rule.Builtin(r.name), r.variables)
	case r.kind == KindOutside:
		m.Outside = &Outside{Column: spec.Column, Carry: r.settings.Carry, Scale: r.settings.Scale}
	case r.name == alwaysOnName:
		m.AlwaysOn = &AlwaysOn{}
	case r.name == randomName:
		m.Random = &Random{Seed: science.Seed}
	case r.name == timetableName:
		m.Timetable = fitTimetable(data.Stays, science.Window)
	case r.kind == KindLogistic:
		m.Linear, err = r.fitLinear(ctx, &data)
	default:
		if err = r.adoptBest(spec, lastRung); err == nil {
			m.Trees, err = r.fitTrees(ctx, &data)
		}
	}
	if err != nil {
		return nil, err
	}
	m.Settings = r.settings.list(r.kind)
	if r.stored != nil {
		m.Inputs = inputsOf(r.stored, r.variables)
		for _, input := range m.Inputs {
			if !slices.Contains(data.Measured, input.Name) {
				m.Unmeasured = append(m.Unmeasured, input.Name)
			}
		}
	}
	return m, nil
}
