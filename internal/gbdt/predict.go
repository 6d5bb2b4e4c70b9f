package gbdt

import (
	"math"

	"github.com/forewarn/forewarn/internal/parallel"
)

const (
	// blockRows rows pass through all the trees together, so that their values stay in the cache.
	blockRows = 128
	// Each core takes this many blocks at a time.
	blocksPerTask = 8
	// leafGroup leaves fill a vector.
	leafGroup = 16
)

// condition is a split turned so that missing values fail it, which takes the branch out of the test.
// A value meets it if, with its sign flipped by flip, it is at least the threshold.
type condition struct {
	feature   int32
	flip      uint32
	threshold float32
}

// plan is a tree laid out for prediction, in two ways.
type plan struct {
	// To walk a row down the tree, go depth times to the node's next, or if the row meets the node's
	// condition to the one after. A leaf leads to itself.
	nodes  []planNode
	values []float32
	depth  int
	// To sweep many rows at once, start them all at leaf 0 and take every step.
	steps  []step
	leaves []float32 // padded to whole groups
}

type planNode struct {
	condition
	next int32
}

// step moves the rows at one leaf that meet the condition to another. The leaves are the first under
// each branch of a split.
type step struct {
	condition
	from, to int32
}

func newPlan(t *Tree) plan {
	p := plan{nodes: make([]planNode, 1, len(t.Left)), values: make([]float32, len(t.Left))}
	p.add(t, 0, 0, 0)
	p.leaves = append(p.leaves, make([]float32, -len(p.leaves)&(leafGroup-1))...)
	return p
}

// add lays out what is under the tree's node, which becomes the plan's node at.
func (p *plan) add(t *Tree, node, at int32, depth int) {
	fails, meets := t.Left[node], t.Left[node]+1
	if fails == 0 {
		p.nodes[at] = planNode{condition{t.Feature[0], 0, float32(math.NaN())}, at}
		p.values[at], p.leaves, p.depth = t.Value[node], append(p.leaves, t.Value[node]), max(p.depth, depth)
		return
	}
	c := condition{t.Feature[node], 0, t.Value[node]}
	if !t.MissingLeft[node] {
		c.flip, c.threshold = signBit, math.Nextafter32(-c.threshold, float32(math.Inf(1)))
		fails, meets = meets, fails
	}
	next, ordinal := int32(len(p.nodes)), len(p.steps)
	p.nodes = append(p.nodes, planNode{}, planNode{})
	p.nodes[at] = planNode{c, next}
	p.steps = append(p.steps, step{condition: c, from: int32(len(p.leaves))})
	p.add(t, fails, next, depth+1)
	p.steps[ordinal].to = int32(len(p.leaves))
	p.add(t, meets, next+1, depth+1)
}

// Margins writes the log-odds of the first len(out) rows of columns. It adds in float32 and in
// tree order, as XGBoost does, so that the two agree however many trees there are.
// A column that no tree reads may be nil.
func (f *Forest) Margins(columns [][]float32, out []float64) {
	f.prepare.Do(func() {
		f.plans = make([]plan, len(f.Trees))
		for i := range f.Trees {
			f.plans[i] = newPlan(&f.Trees[i])
		}
		f.features = f.Features()
	})
	for _, feature := range f.features {
		if len(columns[feature]) < len(out) { // the assembly checks no bounds
			panic("gbdt: a column has fewer rows than there are margins")
		}
	}
	const taskRows = blocksPerTask * blockRows
	parallel.Each((len(out)+taskRows-1)/taskRows, func(task int) {
		margins := make([]float32, min(blockRows, len(out)))
		for from := task * taskRows; from < min((task+1)*taskRows, len(out)); from += blockRows {
			// The last block reaches back over the one before, so as to be whole.
			first := min(from, len(out)-len(margins))
			for i := range margins {
				margins[i] = float32(f.Base)
			}
			for i := range f.plans {
				kernel.addTree(&f.plans[i], columns, first, margins)
			}
			for i, margin := range margins[from-first:] {
				out[from+i] = float64(margin)
			}
		}
	})
}

// addTreeGo adds a tree to the margins of at most blockRows rows from first on.
func addTreeGo(p *plan, columns [][]float32, first int, margins []float32) {
	var block [blockRows]int32
	at, nodes := block[:len(margins)], p.nodes
	// Level by level, the rows' walks overlap in the processor.
	for range p.depth {
		for i := range at {
			node := &nodes[at[i]]
			value := math.Float32frombits(math.Float32bits(columns[node.feature][first+i]) ^ node.flip)
			at[i] = node.next + int32(bit(value >= node.threshold))
		}
	}
	for i, node := range at {
		margins[i] += p.values[node]
	}
}
