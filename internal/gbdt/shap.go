package gbdt

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/forewarn/forewarn/internal/parallel"
)

// SHAP returns each feature's exact Shapley value for each row of columns, in log-odds, and the base
// that they add to. A feature that is left out follows both branches, weighted by their covers
// (path-dependent TreeSHAP; Lundberg, Erion and Lee, 2018).
//
// For one leaf, let zⱼ be the share of cover that follows the path's splits on feature j, and oⱼ be 1
// if the row does, or else 0. The Shapley weights are Beta integrals, so the leaf gives feature i
//
//	value × (oᵢ − zᵢ) × ∫₀¹ ∏_{j≠i} (zⱼ + (oⱼ − zⱼ)t) dt.
//
// The integrand is a polynomial, which Gauss–Legendre quadrature integrates exactly with half as many
// points as the path has features. At each point the product is built on the way down the tree and the
// leaves are summed on the way up, so a row costs nodes × depth / 2.
func (f *Forest) SHAP(columns [][]float32) (contributions [][]float64, base float64) {
	rows := 0
	for _, column := range columns {
		rows = max(rows, len(column))
	}
	contributions = make([][]float64, len(columns))
	for c := range contributions {
		contributions[c] = make([]float64, rows)
	}
	f.prepareSHAP.Do(func() {
		f.explainers = make([]explainer, len(f.Trees))
		parallel.Each(len(f.Trees), func(i int) { f.explainers[i] = newExplainer(&f.Trees[i]) })
	})
	base, levels := float64(float32(f.Base)), 0
	for i := range f.explainers {
		base += f.explainers[i].mean
		levels = max(levels, (f.explainers[i].depth+1)*f.explainers[i].points)
	}
	parallel.Each((rows+tileRows-1)/tileRows, func(t int) {
		w := shapWalk{
			columns: columns, from: t * tileRows, to: min((t+1)*tileRows, rows),
			products: make([]lanes, levels), leafSums: make([]lanes, levels), credit: make([]lanes, len(columns)),
		}
		for i := range f.Trees {
			w.explain(&f.Trees[i], &f.explainers[i])
		}
		for c := range contributions {
			copy(contributions[c][w.from:w.to], w.credit[c][:])
		}
	})
	return contributions, base
}

// lanes holds a number for each row of a tile.
type lanes [tileRows]float64

// explainer holds what does not depend on the row, for the edge that leads to each node.
type explainer struct {
	points, depth int
	mean          float64
	earlier       []int32     // by node: the nearest edge above it on the same feature, or the root
	terms         []edgeTerms // by node, then point
}

// edgeTerms says what an edge multiplies the product by, and what share of the leaves below it the
// edge's feature is credited with. Both are indexed by the row's standing: 0 if it left the path at an
// earlier split on this feature, 1 if it leaves here, 2 if it follows.
type edgeTerms struct{ factor, credit [3]float64 }

func newExplainer(t *Tree) explainer {
	n := len(t.Left)
	e := explainer{earlier: make([]int32, n)}
	type edge struct {
		parent          int32
		depth, features int
		share           float64 // of the parent's cover
		z               float64 // the product of the shares on this feature
		reach           float64 // the product of all the shares
	}
	edges := make([]edge, n)
	edges[0] = edge{z: 1, reach: 1}
	for node, left := range t.Left {
		at := edges[node]
		if left == 0 {
			e.mean += float64(at.reach * float64(t.Value[node]))
			e.depth, e.points = max(e.depth, at.depth), max(e.points, (at.features+1)/2)
			continue
		}
		earlier := int32(node)
		for earlier != 0 && t.Feature[edges[earlier].parent] != t.Feature[node] {
			earlier = edges[earlier].parent
		}
		for child := left; child <= left+1; child++ {
			share := 0.5
			if both := float64(t.Cover[left]) + float64(t.Cover[left+1]); both > 0 {
				share = float64(t.Cover[child]) / both
			}
			e.earlier[child] = earlier
			edges[child] = edge{int32(node), at.depth + 1, at.features + int(bit(earlier == 0)), share, edges[earlier].z * share, at.reach * share}
		}
	}
	points, weights := gaussLegendre(e.points)
	e.terms = make([]edgeTerms, n*e.points)
	for node := 1; node < n; node++ {
		z, before := edges[node].z, edges[e.earlier[node]].z
		for q, x := range points {
			// The edge replaces the factor and the credit of the earlier edge on its feature.
			follows, followed := z+float64((1-z)*x), before+float64((1-before)*x)
			credited := (1 - before) / followed
			e.terms[node*e.points+q] = edgeTerms{
				factor: [3]float64{edges[node].share, z * (1 - x) / followed, follows / followed},
				credit: [3]float64{0, weights[q] * (-1/(1-x) - credited), weights[q] * ((1-z)/follows - credited)},
			}
		}
	}
	return e
}

// gaussLegendre returns the n points and weights that integrate polynomials of degree below 2n on 0 … 1.
func gaussLegendre(n int) (points, weights []float64) {
	points, weights = make([]float64, n), make([]float64, n)
	if n > 0 {
		quad.Legendre{}.FixedLocations(points, weights, 0, 1)
	}
	return points, weights
}

// shapWalk explains one tile of rows.
type shapWalk struct {
	columns            [][]float32
	from, to           int
	products, leafSums []lanes  // by depth, then point
	credit             []lanes  // by feature
	follows            []uint64 // by node: the rows that follow all splits on its edge's feature down to it
	tree               *Tree
	*explainer
}

func (w *shapWalk) explain(t *Tree, e *explainer) {
	if e.points == 0 {
		return
	}
	w.tree, w.explainer = t, e
	w.follows = slices.Grow(w.follows[:0], len(t.Left))[:len(t.Left)]
	w.follows[0] = math.MaxUint64
	for q := range e.points {
		for i := range w.products[q] {
			w.products[q][i] = 1
		}
	}
	w.visit(0, 0)
}

// visit takes a split's products at the given depth, and leaves there the sum over its leaves of
// value × product.
func (w *shapWalk) visit(node int32, depth int) {
	t, n := w.tree, w.points
	feature := t.Feature[node]
	products, below := w.products[depth*n:][:n], w.products[(depth+1)*n:][:n]
	leafSums, sumsBelow := w.leafSums[depth*n:][:n], w.leafSums[(depth+1)*n:][:n]
	clear(leafSums)
	side := kernel.goLeft(w.columns[feature][w.from:w.to], t.Value[node], t.MissingLeft[node])
	for child := t.Left[node]; child <= t.Left[node]+1; child, side = child+1, ^side {
		followed := w.follows[w.earlier[child]]
		w.follows[child] = followed & side
		terms := w.terms[int(child)*n:][:n]
		if t.Left[child] == 0 {
			kernel.descend(terms, followed, followed&side, float64(t.Value[child]), products, sumsBelow)
		} else {
			kernel.descend(terms, followed, followed&side, 1, products, below)
			w.visit(child, depth+1)
		}
		kernel.ascend(terms, followed, followed&side, sumsBelow, leafSums, &w.credit[feature])
	}
}

// goLeftGo marks those of at most 64 values that take a split's left branch.
func goLeftGo(values []float32, threshold float32, missingLeft bool) (mask uint64) {
	if missingLeft {
		for i := len(values) - 1; i >= 0; i-- {
			mask = mask<<1 | uint64(bit(!(values[i] >= threshold)))
		}
		return mask
	}
	for i := len(values) - 1; i >= 0; i-- {
		mask = mask<<1 | uint64(bit(values[i] < threshold))
	}
	return mask
}

func standings(followed, follows uint64) (s [tileRows]uint8) {
	for i := range s {
		s[i] = uint8(followed>>i&1 + follows>>i&1)
	}
	return s
}

// descendGo sets to = from × the edge's factor × scale.
func descendGo(terms []edgeTerms, followed, follows uint64, scale float64, from, to []lanes) {
	standing := standings(followed, follows)
	for q := range terms {
		factor := [4]float64{terms[q].factor[0] * scale, terms[q].factor[1] * scale, terms[q].factor[2] * scale}
		from, to := &from[q], &to[q]
		for i, s := range &standing {
			to[i] = from[i] * factor[s%4]
		}
	}
}

// ascendGo adds a child's sums of leaves to its parent's, and credits the edge's feature.
func ascendGo(terms []edgeTerms, followed, follows uint64, child, parent []lanes, credit *lanes) {
	standing := standings(followed, follows)
	for q := range terms {
		share := [4]float64{terms[q].credit[0], terms[q].credit[1], terms[q].credit[2]}
		child, parent := &child[q], &parent[q]
		for i, s := range &standing {
			parent[i] += child[i]
			credit[i] += float64(child[i] * share[s%4])
		}
	}
}
