package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/forewarn/forewarn/activities"
)

// evaluate takes a group from its plans to its figures in the home store.
func (g *group) evaluate(ctx workflow.Context) error {
	for _, stage := range []func(workflow.Context) error{g.parse, g.features, g.train, g.score, g.sweep, g.freeze, g.assess, g.merge} {
		if err := stage(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (g *group) task(subject int) activities.Task {
	return activities.Task{Job: g.job, Scope: g.outline.Key, Models: g.handover, Subject: subject}
}

func (g *group) parse(ctx workflow.Context) error {
	var (
		batches []Batch
		sites   []activities.Task
	)
	for i, planned := range g.plans {
		task := activities.Task{Job: g.job, Scope: planned.Key, Subject: g.sites[i]}
		batches, sites = append(batches, Batch{activities.Parse, task, planned.Count}), append(sites, task)
	}
	if err := g.fanOut(ctx, g.at, batches); err != nil {
		return err
	}
	rosters, err := callEach[activities.Done](ctx, &g.runner, g.at, activities.Enrol, sites)
	if err != nil {
		return err
	}
	if err := g.receiveModels(ctx); err != nil {
		return err
	}
	input := activities.DesignInput{Task: g.task(0), Sites: g.sites}
	for _, roster := range rosters {
		input.Rosters = append(input.Rosters, roster.Key)
	}
	g.outline, err = call[activities.Outline](ctx, &g.runner, g.at, activities.Design, input)
	if g.outline.HeldBack != "" {
		return &unfinishedDrop{g.outline.HeldBack, "its worker holds the run back until more patients are new, corrected or removed, since the figures would tell of so few"}
	}
	return err
}

// receiveModels fetches the models that another group, or an earlier run, has made.
func (g *group) receiveModels(ctx workflow.Context) error {
	if g.models == "" && g.at.Queue == g.Study.ReferenceQueue() {
		return nil
	}
	g.busy = false
	if err := workflow.Await(ctx, func() bool { return g.models != "" }); err != nil {
		return err
	}
	g.busy, g.handover = true, g.models
	return ship(ctx, g.handover, g.home, g.at)
}

func (g *group) features(ctx workflow.Context) error {
	var batches []Batch
	for _, site := range g.outline.Featured {
		batches = append(batches, Batch{activities.Features, g.task(site), g.outline.Shards[site]})
	}
	return g.fanOut(ctx, g.at, batches)
}

// train runs the searches a rung at a time, and each fit once its search is over.
func (g *group) train(ctx workflow.Context) error {
	tried := make([]int, len(g.outline.Fits))
	for rung := 0; ; rung++ {
		var batches []Batch
		for fit, rungs := range g.outline.Fits {
			task := g.task(fit)
			if rung < len(rungs) {
				task.Index = tried[fit]
				tried[fit] += rungs[rung]
				batches = append(batches, Batch{activities.Trial, task, rungs[rung]})
			} else if rung == len(rungs) {
				batches = append(batches, Batch{activities.Train, task, 1})
			}
		}
		if err := g.fanOut(ctx, g.at, batches); err != nil || len(batches) == 0 {
			return err
		}
	}
}

func (g *group) score(ctx workflow.Context) error {
	var batches []Batch
	for site, shards := range g.outline.Shards {
		batches = append(batches, Batch{activities.Score, g.task(site), shards})
	}
	return g.fanOut(ctx, g.at, batches)
}

func (g *group) sweep(ctx workflow.Context) error {
	tasks := make([]activities.Task, g.outline.Candidates)
	for candidate := range tasks {
		tasks[candidate] = g.task(candidate)
	}
	slices, err := callEach[activities.Done](ctx, &g.runner, g.at, activities.Calibrate, tasks)
	if err != nil {
		return err
	}
	var batches []Batch
	for system := range g.outline.Systems {
		batches = append(batches, Batch{activities.Sweep, tasks[system], slices[system].Count * g.outline.Panels})
	}
	return g.fanOut(ctx, g.at, batches)
}

// freeze finishes the models and hands them to the groups that wait for them.
func (g *group) freeze(ctx workflow.Context) error {
	if g.handover != "" {
		return nil
	}
	frozen, err := call[activities.Done](ctx, &g.runner, g.at, activities.Freeze, g.task(0))
	if err != nil {
		return err
	}
	if err := ship(ctx, frozen.Key, g.at, g.home); err != nil {
		return err
	}
	g.handover, g.models = frozen.Key, frozen.Key
	return nil
}

func (g *group) assess(ctx workflow.Context) error {
	batches := []Batch{{activities.Explain, g.task(0), len(g.sites)}}
	for candidate := range g.outline.Candidates {
		if candidate < g.outline.Systems {
			batches = append(batches, Batch{activities.Assess, g.task(candidate), g.outline.Panels})
		} else {
			batches = append(batches, Batch{activities.Transport, g.task(candidate), len(g.sites)})
		}
	}
	return g.fanOut(ctx, g.at, batches)
}

func (g *group) merge(ctx workflow.Context) error {
	if err := g.fanOut(ctx, g.at, []Batch{{activities.Merge, g.task(0), g.outline.Panels}}); err != nil {
		return err
	}
	released, err := call[activities.Done](ctx, &g.runner, g.at, activities.Release, g.task(0))
	if err != nil {
		return err
	}
	g.release = released.Key
	return ship(ctx, g.release, g.at, g.home)
}
