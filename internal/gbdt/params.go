package gbdt

import (
	"cmp"
	"errors"
	"fmt"
	"math"
)

// Params are the learner's settings. Trees, Rate and one of MaxDepth and MaxLeaves must be set.
type Params struct {
	Trees       int
	MaxDepth    int // 0: only MaxLeaves limits a tree
	MaxLeaves   int // 0: every node is split down to MaxDepth; otherwise the best leaf is split first
	MinLeafRows int
	Bins        int // for the caller to give NewCuts
	EarlyStop   int // stop after this many trees without a higher AUROC on Task.Valid; 0: never

	Rate            float64
	L2              float64
	MinChildHessian float64
	ColumnShare     float64 // of the columns, drawn for each tree; 0: all
	RowShare        float64 // of the rows, drawn for each tree; 0: all

	RandomThresholds bool   // try one threshold per column and node, not all
	Monotone         []int8 // by column: 1 if the margin must not fall as the value rises, −1 if it must not rise
	Seed             uint64
}

// resolve checks p and spells out what its zeros mean.
func (p Params) resolve(columns int) (Params, error) {
	within := func(x, high float64) bool { return x >= 0 && x <= high }
	switch {
	case min(p.Trees, p.MaxDepth, p.MaxLeaves, p.MinLeafRows, p.EarlyStop) < 0:
		return p, errors.New("a count among the trees' settings is negative")
	case p.MaxDepth == 0 && p.MaxLeaves == 0, p.MaxLeaves == 1:
		return p, errors.New("trees need a depth of at least 1 or at least 2 leaves")
	case p.Rate == 0 || !within(p.Rate, math.MaxFloat32):
		return p, fmt.Errorf("the learning rate is %v, and must be above 0", p.Rate)
	case !within(p.L2, math.MaxFloat32) || !within(p.MinChildHessian, math.MaxFloat32):
		return p, errors.New("the L2 penalty and the least hessian must be finite and not negative")
	case !within(p.ColumnShare, 1) || !within(p.RowShare, 1):
		return p, errors.New("the shares of columns and rows must lie between 0 and 1")
	case len(p.Monotone) != 0 && len(p.Monotone) != columns:
		return p, fmt.Errorf("there are %d monotone constraints for %d columns", len(p.Monotone), columns)
	}
	p.MaxDepth = min(cmp.Or(p.MaxDepth, DepthLimit), DepthLimit)
	p.ColumnShare, p.RowShare = cmp.Or(p.ColumnShare, 1), cmp.Or(p.RowShare, 1)
	return p, nil
}

func (p *Params) direction(column int) int8 {
	if len(p.Monotone) == 0 {
		return 0
	}
	return p.Monotone[column]
}
