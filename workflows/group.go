package workflows

import (
	"errors"
	"fmt"
	"slices"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/forewarn/forewarn/activities"
	"github.com/forewarn/forewarn/internal/artifact"
)

// group is the sites that share a worker and a store. Most studies have one.
type group struct {
	*run
	at    Place
	sites []int // positions in the study

	plans    []activities.Planned
	outline  activities.Outline
	handover artifact.Key // the models, in this group's store
	release  artifact.Key

	busy, absent bool
}

func (r *run) groupSites() (groups []*group) {
	for i, site := range r.Study.Sites {
		at := slices.IndexFunc(groups, func(g *group) bool { return g.at.Queue == site.TaskQueue })
		if at < 0 {
			at, groups = len(groups), append(groups, &group{run: r, at: Place{site.TaskQueue, site.SkipAfter, r.home.HeartbeatTimeout}})
		}
		g := groups[at]
		g.sites = append(g.sites, i)
		// A worker is given up on only if each of its sites allows that.
		if g.at.Patience != 0 && (site.SkipAfter == 0 || site.SkipAfter > g.at.Patience) {
			g.at.Patience = site.SkipAfter
		}
	}
	return groups
}

func (g *group) siteNames() (names []string) {
	for _, site := range g.sites {
		names = append(names, g.Study.Sites[site].Name)
	}
	return names
}

// inEachGroup takes all groups through a step at once. The first failure stops the others.
func (r *run) inEachGroup(ctx workflow.Context, step func(*group, workflow.Context) error) error {
	present := slices.DeleteFunc(slices.Clone(r.groups), func(g *group) bool { return g.absent })
	return slide(ctx, len(present), len(present),
		func(ctx workflow.Context, i int) workflow.Future {
			future, outcome := workflow.NewFuture(ctx)
			present[i].busy = true
			workflow.Go(ctx, func(ctx workflow.Context) { outcome.Set(nil, step(present[i], ctx)) })
			return future
		},
		func(i int, future workflow.Future) error {
			err := future.Get(ctx, nil)
			timeout := new(temporal.TimeoutError)
			present[i].busy, present[i].absent = false, errors.As(err, &timeout) && timeout.TimeoutType() == enums.TIMEOUT_TYPE_SCHEDULE_TO_START
			if present[i].absent {
				return nil
			}
			return err
		})
}

// unfinishedDrop ends a scheduled run that found an upload under way.
type unfinishedDrop struct{ site, reason string }

func (e *unfinishedDrop) Error() string {
	return fmt.Sprintf("site %s is not ready: %s", e.site, e.reason)
}

// maxSettlingWaits is how often one scheduled run looks again at data that keeps changing.
const maxSettlingWaits = 5

func (g *group) plan(ctx workflow.Context) (err error) {
	if err := ship(ctx, g.job, g.home, g.at); err != nil {
		return err
	}
	inputs := make([]activities.PlanInput, len(g.sites))
	for i, site := range g.sites {
		inputs[i].Task = activities.Task{Job: g.job, Subject: site}
		inputs[i].Known = g.known[g.Study.Sites[site].Name]
	}
	if g.plans, err = callEach[activities.Planned](ctx, &g.runner, g.at, activities.Plan, inputs); err != nil {
		return err
	}
	for i := range g.plans {
		for waits := 0; g.plans[i].Unfinished != nil; waits++ {
			unfinished := g.plans[i].Unfinished
			if unfinished.Wait == 0 || waits == maxSettlingWaits {
				return &unfinishedDrop{g.siteNames()[i], unfinished.Reason}
			}
			if err := workflow.Sleep(ctx, unfinished.Wait); err != nil {
				return err
			}
			inputs[i].Listing = unfinished.Listing
			if g.plans[i], err = call[activities.Planned](ctx, &g.runner, g.at, activities.Plan, inputs[i]); err != nil {
				return err
			}
		}
	}
	return nil
}
