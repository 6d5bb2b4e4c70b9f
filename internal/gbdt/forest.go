// Package gbdt learns gradient-boosted trees for a yes-or-no label, applies them and explains
// them. Every result is the same on any number of cores, with or without assembly. Values are
// finite, or NaN for missing. docs/trees.md describes the method.
//
// Products are wrapped in a conversion, such as float64(a*b), wherever a sum follows: that forbids
// the fused multiply-add that would round differently on some processors.
package gbdt

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
)

// DepthLimit is the most splits that may lie between a root and a leaf.
const DepthLimit = 128

// Forest gives a row the margin (log-odds) Base plus one leaf of each tree.
// It is safe for concurrent use, and must not be changed once it has been applied.
type Forest struct {
	Base  float64 `json:"base"`
	Trees []Tree  `json:"trees"`

	prepare  sync.Once
	plans    []plan
	features []int // those that the trees read

	prepareSHAP sync.Once
	explainers  []explainer
}

// Tree holds one entry per node in each slice. The root is node 0, and children follow their parent.
type Tree struct {
	// Left is the left child, or 0 at a leaf. The right child is the node after it.
	Left    []int32 `json:"left"`
	Feature []int32 `json:"feature"`
	// Value is what a leaf adds to the margin. At a split it is the threshold: lower values go left.
	Value       []float32 `json:"value"`
	MissingLeft []bool    `json:"missing_left"`
	// Cover is the training hessian that reached the node. SHAP weighs the branches by it.
	Cover []float32 `json:"cover"`
}

// AddNodes appends n empty leaves and returns the index of the first.
func (t *Tree) AddNodes(n int) int32 {
	first := int32(len(t.Left))
	t.Left = append(t.Left, make([]int32, n)...)
	t.Feature = append(t.Feature, make([]int32, n)...)
	t.Value = append(t.Value, make([]float32, n)...)
	t.MissingLeft = append(t.MissingLeft, make([]bool, n)...)
	t.Cover = append(t.Cover, make([]float32, n)...)
	return first
}

// Affine returns the forest whose margins are scale × f's + shift.
func (f *Forest) Affine(scale, shift float64) *Forest {
	scaled := &Forest{Base: float64(f.Base*scale) + shift, Trees: slices.Clone(f.Trees)}
	for i := range scaled.Trees {
		tree := &scaled.Trees[i]
		tree.Value = slices.Clone(tree.Value)
		for node, left := range tree.Left {
			if left == 0 {
				tree.Value[node] = float32(float64(tree.Value[node]) * scale)
			}
		}
	}
	return scaled
}

// Average returns the forest whose margins are the mean of the given forests'.
func Average(forests ...*Forest) *Forest {
	mean := &Forest{}
	for _, forest := range forests {
		share := forest.Affine(1/float64(len(forests)), 0)
		mean.Base += share.Base
		mean.Trees = append(mean.Trees, share.Trees...)
	}
	return mean
}

// Features lists the features that any tree splits on, in ascending order.
func (f *Forest) Features() []int {
	used := map[int]bool{}
	for _, tree := range f.Trees {
		for node, left := range tree.Left {
			if left != 0 {
				used[int(tree.Feature[node])] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(used))
}

// Validate reports what keeps f from being applied to that many features.
// Call it on any forest that was read from a file.
func (f *Forest) Validate(features int) error {
	if f == nil {
		return errors.New("there are no trees")
	}
	reach := math.Abs(f.Base)
	for i := range f.Trees {
		largest, err := f.Trees[i].validate(features)
		if err != nil {
			return fmt.Errorf("tree %d: %w", i, err)
		}
		reach += largest
	}
	if !(reach < math.MaxFloat32/2) {
		return errors.New("the base and the leaves do not add up to a finite number")
	}
	return nil
}

// validate also returns the size of the largest leaf.
func (t *Tree) validate(features int) (largest float64, err error) {
	n := len(t.Left)
	if n == 0 || len(t.Feature) != n || len(t.Value) != n || len(t.MissingLeft) != n || len(t.Cover) != n {
		return 0, errors.New("its lists of nodes are empty or differ in length")
	}
	depth := make([]int, n)
	for node, left := range t.Left {
		switch {
		case node > 0 && depth[node] == 0:
			return 0, fmt.Errorf("node %d has no parent", node)
		case depth[node] > DepthLimit:
			return 0, fmt.Errorf("it is more than %d levels deep", DepthLimit)
		case !finite(t.Value[node]) || !finite(t.Cover[node]) || t.Cover[node] < 0:
			return 0, fmt.Errorf("node %d has an impossible value or cover", node)
		case left == 0:
			largest = max(largest, math.Abs(float64(t.Value[node])))
		case int(left) <= node || int(left) >= n-1 || depth[left] != 0 || depth[left+1] != 0:
			return 0, fmt.Errorf("node %d has children that are out of range or belong to another node", node)
		case t.Feature[node] < 0 || int(t.Feature[node]) >= features:
			return 0, fmt.Errorf("node %d reads feature %d of %d", node, t.Feature[node], features)
		default:
			depth[left], depth[left+1] = depth[node]+1, depth[node]+1
		}
	}
	return largest, nil
}

func finite(x float32) bool { return x >= -math.MaxFloat32 && x <= math.MaxFloat32 }
