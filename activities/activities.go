// Package activities holds the steps of a study. Each loads artifacts, calls the science, stores
// what it made, and returns only keys and counts: no patient's id or value passes through Temporal.
package activities

import (
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/worker"

	"github.com/forewarn/forewarn/internal/artifact"
)

// The activities, in the order in which a study runs them.
const (
	Open      = "Open"
	Send      = "Send"
	Receive   = "Receive"
	Plan      = "Plan"
	Parse     = "Parse"
	Enrol     = "Enrol"
	Design    = "Design"
	Features  = "Features"
	Trial     = "Trial"
	Train     = "Train"
	Score     = "Score"
	Calibrate = "Calibrate"
	Sweep     = "Sweep"
	Freeze    = "Freeze"
	Assess    = "Assess"
	Explain   = "Explain"
	Transport = "Transport"
	Merge     = "Merge"
	Release   = "Release"
	Predict   = "Predict"
	Report    = "Report"
	Publish   = "Publish"
	Notify    = "Notify"
	Commit    = "Commit"
)

// Task names one piece of work. Each activity says what Subject and Index count.
type Task struct {
	Job     artifact.Key
	Scope   artifact.Key `json:",omitempty"` // a site's plan until there is a design, then the design
	Models  artifact.Key `json:",omitempty"` // the handover, once there is one
	Subject int          `json:",omitempty"`
	Index   int          `json:",omitempty"`
}

// Done is what every activity reports.
type Done struct {
	Key              artifact.Key `json:",omitempty"` // what it made, where the next step cannot work that out
	Count            int          `json:",omitempty"` // how many tasks follow from it
	Computed, Reused int          `json:",omitempty"`
	Start, End       time.Time
}

// Work lets results that embed a Done be counted alike.
func (d *Done) Work() *Done { return d }

func counted(computed bool, err error) (Done, error) {
	if computed {
		return Done{Computed: 1}, err
	}
	return Done{Reused: 1}, err
}

// Register makes a worker run the activities. One that guards a site gets only those that read
// nothing but the allowed data and write nothing but its own store.
func Register(registry worker.ActivityRegistry, env *Env) {
	functions := map[string]any{
		Send:      wrap(env, courier{env}.send),
		Receive:   wrap(env, courier{env}.receive),
		Plan:      wrap(env, planner{env}.plan),
		Parse:     wrap(env, parser{env}.parse),
		Enrol:     wrap(env, enroller{env}.enrol),
		Design:    wrap(env, designer{env}.design),
		Features:  wrap(env, inDesign(env, featureMaker.make)),
		Trial:     wrap(env, inDesign(env, trainer.trial)),
		Train:     wrap(env, inDesign(env, trainer.train)),
		Score:     wrap(env, inDesign(env, scorer.score)),
		Calibrate: wrap(env, inDesign(env, freezer.calibrate)),
		Sweep:     wrap(env, inDesign(env, evaluator.sweep)),
		Freeze:    wrap(env, inDesign(env, freezer.freeze)),
		Assess:    wrap(env, inDesign(env, evaluator.assess)),
		Explain:   wrap(env, inDesign(env, explainer.explain)),
		Transport: wrap(env, inDesign(env, evaluator.transport)),
		Merge:     wrap(env, inDesign(env, evaluator.merge)),
		Release:   wrap(env, inDesign(env, releaser.release)),
	}
	if !env.guardsSite() {
		functions[Open] = wrap(env, opener{env}.open)
		functions[Predict] = wrap(env, inDesign(env, scorer.predict))
		functions[Report] = wrap(env, reporter{env}.report)
		functions[Publish] = wrap(env, publisher{env}.publish)
		functions[Notify] = wrap(env, publisher{env}.notify)
		functions[Commit] = wrap(env, publisher{env}.commit)
	}
	for name, function := range functions {
		registry.RegisterActivityWithOptions(function, activity.RegisterOptions{Name: name})
	}
}
