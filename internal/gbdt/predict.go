package gbdt

import "math/bits"

// blockRows rows pass through all the trees together, so that their values stay in the cache.
const blockRows = 256

// plan is a tree in the order that prediction visits it. Leaves are numbered from left to right.
// Every row starts at leaf 0, and each step moves some rows from the first leaf under a split to the
// first leaf under its right child.
type plan struct {
	steps  []step
	leaves []float32
}

type step struct {
	feature     int32
	threshold   float32
	from, to    int32
	missingLeft bool
}

func (p *plan) add(t *Tree, node int32) {
	left := t.Left[node]
	if left == 0 {
		p.leaves = append(p.leaves, t.Value[node])
		return
	}
	at := len(p.steps)
	p.steps = append(p.steps, step{t.Feature[node], t.Value[node], int32(len(p.leaves)), 0, t.MissingLeft[node]})
	p.add(t, left)
	p.steps[at].to = int32(len(p.leaves))
	p.add(t, left+1)
}

// Margins writes the log-odds of the first len(out) rows of columns. It adds in float32 and in
// tree order, as XGBoost does, so that the two agree however many trees there are.
// A column that no tree reads may be nil.
func (f *Forest) Margins(columns [][]float32, out []float64) {
	f.prepare.Do(func() {
		f.plans = make([]plan, len(f.Trees))
		for i := range f.Trees {
			f.plans[i].add(&f.Trees[i], 0)
		}
	})
	each((len(out)+blockRows-1)/blockRows, func(block int) {
		first := block * blockRows
		margins := make([]float32, min(blockRows, len(out)-first))
		for i := range margins {
			margins[i] = float32(f.Base)
		}
		for i := range f.Trees {
			addTreeGo(&f.Trees[i], columns, first, margins)
		}
		for i, margin := range margins {
			out[first+i] = float64(margin)
		}
	})
}

func addTreeGo(t *Tree, columns [][]float32, first int, margins []float32) {
	for i := range margins {
		node := int32(0)
		for t.Left[node] != 0 {
			node = t.Left[node] + 1 - int32(bit(t.goesLeft(node, columns[t.Feature[node]][first+i])))
		}
		margins[i] += t.Value[node]
	}
}

func (t *Tree) goesLeft(node int32, value float32) bool {
	if t.MissingLeft[node] {
		return !(value >= t.Value[node])
	}
	return value < t.Value[node]
}

var _ = bits.Len
