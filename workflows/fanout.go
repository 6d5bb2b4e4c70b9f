package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/forewarn/forewarn/activities"
)

const (
	activityWindow = 64
	childWindow    = 4
	// An activity adds up to six events to a history that may hold 51,200.
	inlineBudget                 = 2000
	minChildTasks, maxChildTasks = 500, 5000
)

// Batch is Count tasks of one activity, which differ only in their Index, from Task's on.
type Batch struct {
	Activity string
	Task     activities.Task
	Count    int
}

// runner starts activities and keeps account of them.
type runner struct {
	ledger Ledger
	inline int // how many tasks this history has taken on
}

// slide keeps up to width of n futures going, and starts no more after a failure.
func slide(ctx workflow.Context, n, width int, start func(ctx workflow.Context, i int) workflow.Future, finish func(i int, future workflow.Future) error) (err error) {
	ctx, cancel := workflow.WithCancel(ctx)
	defer cancel()
	selector := workflow.NewSelector(ctx)
	for started, finished := 0, 0; finished < n && err == nil; finished++ {
		for ; started < min(n, finished+width); started++ {
			i := started
			selector.AddFuture(start(ctx, i), func(future workflow.Future) { err = finish(i, future) })
		}
		selector.Select(ctx)
	}
	return err
}

type result[Out any] interface {
	*Out
	Work() *activities.Done
}

// callEach runs an activity on every input, and returns the results in the inputs' order.
func callEach[Out any, Result result[Out], In any](ctx workflow.Context, r *runner, at Place, activity string, inputs []In) ([]Out, error) {
	r.ledger.expect(activity, len(inputs))
	results := make([]Out, len(inputs))
	return results, slide(ctx, len(inputs), activityWindow,
		func(ctx workflow.Context, i int) workflow.Future {
			return at.execute(ctx, patientRetries, activity, inputs[i])
		},
		func(i int, future workflow.Future) error {
			if err := future.Get(ctx, &results[i]); err != nil {
				return err
			}
			r.ledger.record(activity, Result(&results[i]).Work())
			return nil
		})
}

func call[Out any, Result result[Out]](ctx workflow.Context, r *runner, at Place, activity string, input any) (Out, error) {
	results, err := callEach[Out, Result](ctx, r, at, activity, []any{input})
	return results[0], err
}

// fanOut runs all tasks of the batches: itself while its history has room, else in child workflows.
func (r *runner) fanOut(ctx workflow.Context, at Place, batches []Batch) error {
	total := 0
	for _, batch := range batches {
		r.ledger.expect(batch.Activity, batch.Count)
		total += batch.Count
	}
	if total == 0 || r.inline+total <= inlineBudget {
		r.inline += total
		return r.runTasks(ctx, at, batches)
	}
	shares := divide(batches, min(max(total/100, minChildTasks), maxChildTasks))
	return slide(ctx, len(shares), childWindow,
		func(ctx workflow.Context, i int) workflow.Future {
			return workflow.ExecuteChildWorkflow(ctx, Share, ShareInput{at, shares[i]})
		},
		func(_ int, future workflow.Future) error {
			var ledger Ledger
			err := future.Get(ctx, &ledger)
			for _, stage := range Stages {
				if work := ledger[stage]; work != nil {
					r.ledger.stage(stage).add(work)
				}
			}
			return err
		})
}

// divide cuts batches into shares of at most size tasks.
func divide(batches []Batch, size int) (shares [][]Batch) {
	room := 0
	for _, batch := range batches {
		for batch.Count > 0 {
			if room == 0 {
				shares, room = append(shares, nil), size
			}
			part := batch
			part.Count = min(batch.Count, room)
			shares[len(shares)-1] = append(shares[len(shares)-1], part)
			batch.Task.Index, batch.Count, room = batch.Task.Index+part.Count, batch.Count-part.Count, room-part.Count
		}
	}
	return shares
}

func (r *runner) runTasks(ctx workflow.Context, at Place, batches []Batch) error {
	tasks := divide(batches, 1)
	return slide(ctx, len(tasks), activityWindow,
		func(ctx workflow.Context, i int) workflow.Future {
			return at.execute(ctx, patientRetries, tasks[i][0].Activity, tasks[i][0].Task)
		},
		func(i int, future workflow.Future) error {
			var done activities.Done
			if err := future.Get(ctx, &done); err != nil {
				return err
			}
			r.ledger.record(tasks[i][0].Activity, &done)
			return nil
		})
}

// ShareInput is a part of a large fan-out.
type ShareInput struct {
	At      Place
	Batches []Batch
}

// Share is the child workflow that runs a part of a large fan-out in a history of its own.
func Share(ctx workflow.Context, input ShareInput) (Ledger, error) {
	r := runner{ledger: Ledger{}}
	return r.ledger, r.runTasks(ctx, input.At, input.Batches)
}
