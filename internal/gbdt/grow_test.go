package gbdt

import (
	"math"
	"slices"
	"testing"
)

// naiveTree judges one tree of a training from its rows alone, in the loss's own units.
type naiveTree struct {
	Params
	table
	cuts              Cuts
	gradient, hessian []float64 // by row
}

func (n naiveTree) sum(rows []int) (gradient, hessian float64) {
	for _, row := range rows {
		gradient, hessian = gradient+n.gradient[row], hessian+n.hessian[row]
	}
	return gradient, hessian
}

// gain is 0 for a split that is not allowed.
func (n naiveTree) gain(rows []int, column int, threshold float32, missingLeft bool) (gain float64) {
	split := Tree{Value: []float32{threshold}, MissingLeft: []bool{missingLeft}}
	var sides [2][]int
	for _, row := range rows {
		side := bit(split.goesLeft(0, n.columns[column][row]))
		sides[side] = append(sides[side], row)
	}
	for _, side := range sides {
		g, h := n.sum(side)
		if len(side) < max(n.MinLeafRows, 1) || h < n.MinChildHessian {
			return 0
		}
		gain += g * g / (h + n.L2)
	}
	g, h := n.sum(rows)
	return gain - g*g/(h+n.L2)
}

func (n naiveTree) bestGain(rows []int) (best float64) {
	for column, cuts := range n.cuts {
		for _, threshold := range cuts {
			best = max(best, n.gain(rows, column, threshold, false), n.gain(rows, column, threshold, true))
		}
	}
	return best
}

func rowsByNode(tree *Tree, columns [][]float32) (rows [][]int, depth []int) {
	rows, depth = make([][]int, len(tree.Left)), make([]int, len(tree.Left))
	for row := range columns[0] {
		for level, node := range tree.path(columns, row) {
			rows[node], depth[node] = append(rows[node], row), level
		}
	}
	return rows, depth
}

func near(got, want, share float64) bool { return math.Abs(got-want) <= share*(1e-3+math.Abs(want)) }

// The learner and the naive search get the same rounded gradients, so only ties can part them, and
// comparing gains allows for those.
func TestEverySplitIsTheBestAndInOrder(t *testing.T) {
	data := newTable(5, 5000, 5, -2)
	task := data.task(12)
	for _, p := range []Params{
		{Trees: 1, MaxDepth: 4, Rate: 0.5, L2: 1, MinChildHessian: 8},
		{Trees: 1, MaxLeaves: 14, MinLeafRows: 120, Rate: 0.5},
	} {
		p, _ := p.resolve(5)
		prepared, err := newTrainingRows(&task)
		if err != nil {
			t.Fatal(err)
		}
		g := newGrower(task.Data, prepared, p)
		for number := range 3 {
			tree := g.grow(number)
			n := naiveTree{Params: p, table: data, cuts: task.Data.cuts}
			for _, d := range g.gradients {
				n.gradient = append(n.gradient, float64(d.gradient)*hessianSteps*prepared.hessianStep)
				n.hessian = append(n.hessian, float64(d.hessian)*prepared.hessianStep)
			}
			n.check(t, &tree)
		}
		g.team.stop()
	}
}

func (n naiveTree) check(t *testing.T, tree *Tree) {
	t.Helper()
	rows, depth := rowsByNode(tree, n.columns)
	best := make([]float64, len(rows))
	for node := range rows {
		best[node] = n.bestGain(rows[node])
	}
	if n.MaxLeaves > 0 && len(rows) != 2*n.MaxLeaves-1 || slices.Max(depth) > n.MaxDepth {
		t.Errorf("the tree has %d nodes and depth %d", len(rows), slices.Max(depth))
	}
	for node, left := range tree.Left {
		g, h := n.sum(rows[node])
		if !near(float64(tree.Cover[node]), h, 1e-6) {
			t.Errorf("node %d has cover %v, want %v", node, tree.Cover[node], h)
		}
		if left == 0 {
			if want := -g / (h + n.L2) * n.Rate; !near(float64(tree.Value[node]), want, 1e-6) {
				t.Errorf("leaf %d is %v, want %v", node, tree.Value[node], want)
			}
			if n.MaxLeaves == 0 && depth[node] < n.MaxDepth && best[node] > minGain {
				t.Errorf("leaf %d could gain %v", node, best[node])
			}
			continue
		}
		if got := n.gain(rows[node], int(tree.Feature[node]), tree.Value[node], tree.MissingLeft[node]); !near(got, best[node], 1e-9) {
			t.Errorf("node %d gains %v, and could gain %v", node, got, best[node])
		}
		for other, children := range tree.Left[:left] {
			if waiting := children == 0 || children > left; n.MaxLeaves > 0 && waiting && best[other] > best[node]*(1+1e-9) {
				t.Errorf("node %d was split before the better node %d", node, other)
			}
		}
	}
}

// Rounding must be lost in sampling error, even where light rows' gradients are a fraction of a step.
func TestRoundingLeavesTheNewtonStep(t *testing.T) {
	data := newTable(6, 300_000, 4, -5.5)
	task := data.task(63)
	for _, heavy := range []float32{1, 45, 1000} {
		task.Weights = make([]float32, len(data.labels))
		for row, label := range data.labels {
			task.Weights[row] = 1 + (heavy-1)*float32(bit(label))
		}
		forest := mustTrain(t, task, Params{Trees: 9, MaxDepth: 3, MinLeafRows: 2000, Rate: 1})
		margins, tree := data.margins(&Forest{Base: forest.Base, Trees: forest.Trees[:8]}), &forest.Trees[8]
		rows, _ := rowsByNode(tree, data.columns)
		for node, left := range tree.Left {
			var gradient, hessian, variance float64
			for _, row := range rows[node] {
				p, weight := sigmoid(margins[row]), float64(task.Weights[row])
				g := weight * (p - float64(bit(data.labels[row])))
				gradient, hessian, variance = gradient+g, hessian+weight*p*(1-p), variance+g*g
			}
			if got, standardError := float64(tree.Value[node]), math.Sqrt(variance)/hessian; left == 0 && math.Abs(got+gradient/hessian) > standardError/20 {
				t.Errorf("weight %v: leaf %d is %v, and %v ± %v without rounding", heavy, node, got, -gradient/hessian, standardError)
			}
		}
	}
}

func TestMissingValuesGoTheWayThatWasLearned(t *testing.T) {
	for _, c := range []struct {
		name   string
		values [3]float32 // the first has the true label
		probe  float32
		want   bool
	}{
		{"with most rows, on the right", [3]float32{1, 2, 3}, nan, false},
		{"alone", [3]float32{nan, 5, 5}, nan, true},
		{"alone, and not with a new low value", [3]float32{nan, 5, 5}, -1e9, false},
		{"with most rows, on the left", [3]float32{3, 2, 1}, nan, false},
	} {
		data := table{columns: [][]float32{slices.Repeat(c.values[:], 50)}, labels: slices.Repeat([]bool{true, false, false}, 50)}
		forest := mustTrain(t, data.task(8), Params{Trees: 5, MaxDepth: 1, Rate: 1})
		var margin [1]float64
		if forest.Margins([][]float32{{c.probe}}, margin[:]); margin[0] > 0 != c.want {
			t.Errorf("%s: margin %v", c.name, margin[0])
		}
	}
}

func TestMonotoneConstraintsHoldEverywhere(t *testing.T) {
	data := newTable(7, 20_000, 5, -2)
	for _, p := range []Params{depthWise, leafWise} {
		p.Monotone = []int8{1, -1, -1, 0, 1} // the third is against the truth
		forest := mustTrain(t, data.task(32), p)
		for column, direction := range p.Monotone {
			probe := newTable(8, 500, 5, 0)
			var before []float64
			var rose, fell bool
			for value := float32(-4); value < 4; value += 0.1 {
				probe.columns[column] = slices.Repeat([]float32{value}, 500)
				margins := probe.margins(forest)
				for row := range before {
					rose, fell = rose || margins[row] > before[row], fell || margins[row] < before[row]
				}
				before = margins
			}
			if direction > 0 && fell || direction < 0 && rose || column == 0 && !rose || direction == 0 && (!rose || !fell) {
				t.Errorf("column %d with constraint %d: rose %v, fell %v", column, direction, rose, fell)
			}
		}
	}
}

func TestSamplingDrawsAnewForEachTree(t *testing.T) {
	data := newTable(9, 20_000, 10, -2)
	task := data.task(63)
	p := Params{Trees: 30, MaxDepth: 4, Rate: 0.01, ColumnShare: 0.3, RowShare: 0.5}
	forest := mustTrain(t, task, p)
	for i := range forest.Trees {
		if n := len((&Forest{Trees: forest.Trees[i : i+1]}).Features()); n > 3 {
			t.Errorf("tree %d reads %d columns", i, n)
		}
	}
	rate := sigmoid(forest.Base)
	if cover := float64(forest.Trees[0].Cover[0]); len(forest.Features()) != 10 || !near(cover, 10_000*rate*(1-rate), 0.03) {
		t.Errorf("the forest reads %d columns, and its first root covers %v", len(forest.Features()), cover)
	}
	thresholds := map[float32]bool{}
	for seed := range uint64(20) {
		thresholds[mustTrain(t, task, Params{Trees: 1, MaxDepth: 1, Rate: 1, RandomThresholds: true, Seed: seed}).Trees[0].Value[0]] = true
	}
	if len(thresholds) < 10 {
		t.Errorf("20 seeds drew only the thresholds %v", thresholds)
	}
}
