package gbdt

import (
	"context"
	"errors"
	"slices"
)

// Checkpoint is a training under way. It survives encoding/json.
type Checkpoint struct {
	Forest *Forest `json:"forest"`
	// With early stopping: the highest AUROC so far, and how many trees gave it.
	BestAUROC float64 `json:"best_auroc"`
	BestTrees int     `json:"best_trees"`
}

// ErrCheckpoint means that Task.Resume is damaged or comes from another task.
var ErrCheckpoint = errors.New("the checkpoint does not belong to this training")

// Train fits trees to the log loss by Newton steps, on all cores. With early stopping it returns
// the trees up to the best AUROC; validation rows that lack either label never stop it.
func Train(ctx context.Context, task Task, params Params) (*Forest, error) {
	params, err := params.resolve(task.Data.Columns())
	if err != nil {
		return nil, err
	}
	rows, err := newTrainingRows(&task)
	if err != nil {
		return nil, err
	}
	g := newGrower(task.Data, rows, params)
	defer g.team.stop()
	if len(g.usable) == 0 {
		return &Forest{Base: rows.base}, nil
	}
	state, err := resume(ctx, g, task.Resume)
	if err != nil {
		return nil, err
	}
	judge := newValidation(&task, params.EarlyStop > 0)
	forest := state.Forest
	for len(forest.Trees) < params.Trees && (judge == nil || len(forest.Trees)-state.BestTrees < params.EarlyStop) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		forest.Trees = append(forest.Trees, g.grow(len(forest.Trees)))
		if judge != nil {
			if auroc := judge.auroc(g.team, rows.margins); auroc > state.BestAUROC || state.BestTrees == 0 {
				state.BestAUROC, state.BestTrees = auroc, len(forest.Trees)
			}
		}
		if task.OnTree != nil {
			if err := task.OnTree(len(forest.Trees), state.snapshot()); err != nil {
				return nil, err
			}
		}
	}
	if judge != nil {
		forest.Trees = forest.Trees[:state.BestTrees]
	}
	return forest, nil
}

// snapshot returns a function that gives c as it is now, whenever it is called.
func (c *Checkpoint) snapshot() func() *Checkpoint {
	now := *c
	now.Forest = &Forest{Base: c.Forest.Base, Trees: slices.Clip(c.Forest.Trees)}
	return func() *Checkpoint { return &now }
}

// resume brings the margins to where they stood at the checkpoint, which may be nil.
func resume(ctx context.Context, g *grower, from *Checkpoint) (*Checkpoint, error) {
	if from == nil {
		return &Checkpoint{Forest: &Forest{Base: g.rows.base}}, nil
	}
	if from.Forest.Validate(g.data.Columns()) != nil || from.Forest.Base != g.rows.base ||
		len(from.Forest.Trees) > g.params.Trees || from.BestTrees < 0 || from.BestTrees > len(from.Forest.Trees) {
		return nil, ErrCheckpoint
	}
	for i := range from.Forest.Trees {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if !g.replay(&from.Forest.Trees[i]) {
			return nil, ErrCheckpoint
		}
	}
	return from.snapshot()(), nil
}
