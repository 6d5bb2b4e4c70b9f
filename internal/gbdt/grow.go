package gbdt

import (
	"cmp"
	"math"
	"runtime"
	"slices"

	"github.com/forewarn/forewarn/internal/seeded"
)

const (
	stripesPerWorker = 8
	minTaskRows      = 2 * batchRows
	minStripeTiles   = 32
)

// grower grows one tree after another, and keeps every row's margin up to date.
type grower struct {
	params   Params
	data     *Dataset
	rows     *trainingRows
	splitter splitter
	usable   []int  // the columns that a split could divide
	restless []bool // by column

	team         *team
	stripes      []stripe
	accumulators []accumulator // by worker
	gradients    []derivatives
	bag          []uint64 // the rows that this tree learns from
	layout       layout
	candidates   [][2]split // by position in the layout, for two siblings
	spare        [][]sums   // histograms not in use
	maxBins      int        // the size of any tree's histogram at most
}

// leaf is a node that may yet be split.
type leaf struct {
	node      int32
	depth     int
	seed      uint64
	total     sums
	bounds    bounds
	histogram []sums
	best      split
}

func newGrower(data *Dataset, rows *trainingRows, p Params) *grower {
	tiles := data.stride / tileRows
	stripes := min(runtime.GOMAXPROCS(0)*stripesPerWorker, max(tiles/minStripeTiles, 1))
	workers := min(runtime.GOMAXPROCS(0), stripes)
	g := &grower{
		params: p, data: data, rows: rows, splitter: newSplitter(p, rows.hessianStep),
		team: newTeam(workers), stripes: make([]stripe, stripes), accumulators: make([]accumulator, workers),
		gradients: make([]derivatives, data.stride), bag: slices.Clone(rows.training),
	}
	for s := range g.stripes {
		g.stripes[s].from, g.stripes[s].to = tiles*s/stripes, tiles*(s+1)/stripes
	}
	var sizes []int
	for c, cuts := range data.cuts {
		g.restless = append(g.restless, isRestless(data.column(c)[:data.rows]))
		if rows.varies(data.column(c)) {
			g.usable, sizes = append(g.usable, c), append(sizes, len(cuts)+1)
		}
	}
	slices.Sort(sizes)
	columns := g.columnsPerTree()
	for _, size := range sizes[len(sizes)-columns:] {
		g.maxBins += size
	}
	g.candidates = make([][2]split, columns)
	for w := range g.accumulators {
		g.accumulators[w] = newAccumulator(columns, g.maxBins)
	}
	return g
}

func (g *grower) columnsPerTree() int {
	return min(max(int(math.Round(g.params.ColumnShare*float64(len(g.usable)))), 1), len(g.usable))
}

// drawColumns returns a tree's columns in ascending order.
func (g *grower) drawColumns(seed uint64) []int {
	columns := slices.Clone(g.usable)
	slices.SortFunc(columns, func(a, b int) int {
		return cmp.Compare(seeded.Next(seed, uint64(a)), seeded.Next(seed, uint64(b)))
	})
	columns = columns[:g.columnsPerTree()]
	slices.Sort(columns)
	return columns
}

// grow returns the tree with the given number. Every draw follows from that number and the seed,
// so a resumed training needs no other state.
func (g *grower) grow(number int) Tree {
	seed := func(purpose string) uint64 { return seeded.Next(seeded.Hash(g.params.Seed, purpose), uint64(number)) }
	g.layout.set(g.data.cuts, g.drawColumns(seed("columns")), g.restless)
	g.sumRoot(seed("rows"), uint32(seed("rounding")))
	root := &leaf{seed: seed("thresholds"), bounds: unbounded}
	g.findSplits(root, nil)

	var tree Tree
	tree.AddNodes(1)
	open := g.settle(&tree, root, nil)
	for leaves := 2; len(open) > 0; leaves++ {
		// Without a limit on leaves the order changes nothing, and depth first holds few histograms.
		next := len(open) - 1
		if g.params.MaxLeaves > 0 {
			next = slices.Index(open, slices.MaxFunc(open, func(a, b *leaf) int { return cmp.Compare(a.best.gain, b.best.gain) }))
		}
		parent := open[next]
		left, right := g.divide(&tree, parent, leaves == g.params.MaxLeaves)
		open = g.settle(&tree, right, g.settle(&tree, left, slices.Delete(open, next, next+1)))
		if leaves == g.params.MaxLeaves {
			break
		}
	}
	for _, l := range open {
		g.spare = append(g.spare, l.histogram)
	}
	g.team.run(len(g.stripes), func(_, s int) { g.stripes[s].addLeaves(&tree, g.rows.margins) })
	return tree
}

// sumRoot puts all rows in the root, computes their gradients and accumulates them.
func (g *grower) sumRoot(bagSeed uint64, dither uint32) {
	g.team.run(len(g.stripes), func(worker, i int) {
		s := &g.stripes[i]
		s.reset(g.rows.live)
		if g.params.RowShare < 1 {
			for t := s.from; t < s.to; t++ {
				g.bag[t] = g.rows.training[t] & drawRows(seeded.Next(bagSeed, uint64(t)), g.params.RowShare)
			}
		}
		from, to := s.from*tileRows, s.to*tileRows
		kernel.gradients(g.rows.margins[from:to], g.rows.weights[from:to], dither+uint32(from)*ditherStep, g.gradients[from:to])
		g.accumulators[worker].add(g.data, &g.layout, g.gradients, s.rows(0), g.bag)
		g.accumulators[worker].flush(g.data, &g.layout, g.gradients)
	})
}

// drawRows sets each bit with the given chance, by comparing 64 random fractions with it at once.
func drawRows(seed uint64, share float64) (mask uint64) {
	const digits = 16
	chance := max(uint64(share*(1<<digits)), 1)
	for digit := range uint64(digits) {
		if chance>>digit&1 == 1 {
			mask |= seeded.Next(seed, digit)
		} else {
			mask &= seeded.Next(seed, digit)
		}
	}
	return mask
}

// settle writes l into the tree as a leaf, and adds it to open if it has a split.
func (g *grower) settle(tree *Tree, l *leaf, open []*leaf) []*leaf {
	tree.Value[l.node] = float32(g.splitter.newton(l.total, l.bounds) * hessianSteps * g.params.Rate)
	tree.Cover[l.node] = float32(float64(l.total.hessian) * g.rows.hessianStep)
	if l.best.gain > 0 {
		return append(open, l)
	}
	if l.histogram != nil {
		g.spare = append(g.spare, l.histogram)
	}
	return open
}

// divide carries out the parent's best split and, unless it is the tree's last, finds the children's.
func (g *grower) divide(tree *Tree, parent *leaf, last bool) (left, right *leaf) {
	chosen := parent.best
	first := tree.AddNodes(2)
	tree.Left[parent.node], tree.Feature[parent.node] = first, int32(chosen.column)
	tree.Value[parent.node], tree.MissingLeft[parent.node] = g.data.cuts[chosen.column][chosen.last], chosen.missingLeft

	left = &leaf{node: first, depth: parent.depth + 1, seed: seeded.Hash(parent.seed, "left"), total: chosen.left}
	right = &leaf{node: first + 1, depth: left.depth, seed: seeded.Hash(parent.seed, "right"), total: parent.total.minus(chosen.left)}
	left.bounds, right.bounds = g.splitter.childBounds(chosen, parent.total, parent.bounds, g.params.direction(chosen.column))

	d := division{parent.node, first, chosen.column, leftOf(chosen.last, chosen.missingLeft), left.total.rows <= right.total.rows}
	smaller, larger := left, right
	if !d.leftSmaller {
		smaller, larger = right, left
	}
	larger.histogram = parent.histogram
	deeper := !last && left.depth < g.params.MaxDepth && (g.splitter.canSplit(left.total) || g.splitter.canSplit(right.total))
	// For a small child each task takes several stripes, so as to fill its batches.
	tasks := min(max(int(smaller.total.rows)/minTaskRows, len(g.accumulators)), len(g.stripes))
	g.team.run(tasks, func(worker, task int) {
		for s := len(g.stripes) * task / tasks; s < len(g.stripes)*(task+1)/tasks; s++ {
			g.stripes[s].divide(g.data, d)
			if deeper {
				g.accumulators[worker].add(g.data, &g.layout, g.gradients, g.stripes[s].rows(smaller.node), g.bag)
			}
		}
		g.accumulators[worker].flush(g.data, &g.layout, g.gradients)
	})
	if deeper {
		g.findSplits(smaller, larger)
	}
	return left, right
}

// findSplits collects the histogram of the leaf that was just accumulated, takes it from its parent's
// to leave the sibling's, and finds the best split of each. The root has no sibling.
func (g *grower) findSplits(summed, sibling *leaf) {
	if n := len(g.spare); n > 0 {
		summed.histogram, g.spare = g.spare[n-1], g.spare[:n-1]
	} else {
		summed.histogram = make([]sums, g.maxBins)
	}
	g.team.run(len(g.layout.columns), func(_, i int) {
		bins := g.layout.bins(summed.histogram, i)
		clear(bins)
		for w := range g.accumulators {
			g.accumulators[w].collect(&g.layout, i, bins)
		}
		if sibling == nil {
			root := leaf{seed: summed.seed, bounds: unbounded, total: sumOf(bins)}
			g.candidates[i] = [2]split{g.bestOf(&root, i, bins)}
			return
		}
		rest := g.layout.bins(sibling.histogram, i)
		for b := range rest {
			rest[b] = rest[b].minus(bins[b])
		}
		g.candidates[i] = [2]split{g.bestOf(summed, i, bins), g.bestOf(sibling, i, rest)}
	})
	for w := range g.accumulators {
		g.accumulators[w].restart()
	}
	if sibling == nil {
		summed.total = sumOf(g.layout.bins(summed.histogram, 0))
	}
	for _, candidate := range g.candidates {
		for side, l := range [2]*leaf{summed, sibling} {
			if l != nil && candidate[side].gain > l.best.gain {
				l.best = candidate[side]
			}
		}
	}
}

func sumOf(bins []sums) (total sums) {
	for _, bin := range bins {
		total = total.plus(bin)
	}
	return total
}

func (g *grower) bestOf(l *leaf, i int, bins []sums) split {
	if !g.splitter.canSplit(l.total) {
		return split{}
	}
	column := g.layout.columns[i]
	best := g.splitter.best(bins, l.total, l.bounds, g.params.direction(column), seeded.Next(l.seed, uint64(column)))
	best.column = column
	return best
}

// replay adds a tree that was grown earlier to the margins.
// It reports false if the tree's thresholds are not this dataset's.
func (g *grower) replay(tree *Tree) bool {
	var divisions []division
	for node, left := range tree.Left {
		if left == 0 {
			continue
		}
		column := int(tree.Feature[node])
		last, found := slices.BinarySearch(g.data.cuts[column], tree.Value[node])
		if !found {
			return false
		}
		divisions = append(divisions, division{int32(node), left, column, leftOf(last, tree.MissingLeft[node]), true})
	}
	g.team.run(len(g.stripes), func(_, i int) {
		s := &g.stripes[i]
		s.reset(g.rows.live)
		for _, d := range divisions {
			s.divide(g.data, d)
		}
		s.addLeaves(tree, g.rows.margins)
	})
	return true
}
