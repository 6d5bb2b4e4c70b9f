package gbdt

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
)

func TestMarginsMatchAPlainWalk(t *testing.T) {
	eachKernel(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(1, 2))
		forest := &Forest{Base: -1.5, Trees: []Tree{randomTree(random, 5, DepthLimit, true)}}
		for _, splits := range []int{0, 1, 15, 16, 23, 63, 200, 2000} {
			forest.Trees = append(forest.Trees, randomTree(random, 5, splits, false))
		}
		var callers sync.WaitGroup
		for _, rows := range []int{0, 1, 127, 128, 129, 1024, 1025, 3000} {
			columns := append(awkwardColumns(random, 5, rows), nil)
			callers.Go(func() {
				got := make([]float64, rows)
				forest.Margins(columns, got)
				for row := range got {
					want := float32(forest.Base)
					for _, tree := range forest.Trees {
						path := tree.path(columns, row)
						want += tree.Value[path[len(path)-1]]
					}
					if got[row] != float64(want) {
						t.Errorf("row %d of %d has margin %v, want %v", row, rows, got[row], want)
						return
					}
				}
			})
		}
		callers.Wait()
	})
}

func TestAffineAndAverage(t *testing.T) {
	data := newTable(1, 2000, 5, -1)
	a, b := mustTrain(t, data.task(16), depthWise), mustTrain(t, data.task(16), leafWise)
	got := data.margins(Average(a, b).Affine(-0.7, 2))
	first, second := data.margins(a), data.margins(b)
	for row := range got {
		if want := -0.7*(first[row]+second[row])/2 + 2; math.Abs(got[row]-want) > 1e-5 {
			t.Fatalf("row %d has margin %v, want %v", row, got[row], want)
		}
	}
}

func TestValidateNamesTheFault(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for want, spoil := range map[string]func(*Tree){
		"empty":            func(t *Tree) { *t = Tree{} },
		"differ in length": func(t *Tree) { t.Cover = t.Cover[1:] },
		"out of range":     func(t *Tree) { t.Left[0] = 6 },
		"another node":     func(t *Tree) { t.Left[1] = 5 },
		"node 2 has child": func(t *Tree) { t.Left[2] = 1 },
		"no parent":        func(t *Tree) { t.Left[2] = 0 },
		"feature 3 of 3":   func(t *Tree) { t.Feature[0] = 3 },
		"feature -1":       func(t *Tree) { t.Feature[0] = -1 },
		"impossible value": func(t *Tree) { t.Value[1] = nan },
		"a finite number":  func(t *Tree) { t.Value[1] = math.MaxFloat32 },
		"128 levels deep":  func(t *Tree) { *t = randomTree(random, 3, DepthLimit+1, true) },
	} {
		forest := &Forest{Trees: []Tree{randomTree(random, 3, 3, true)}}
		if err := forest.Validate(3); err != nil {
			t.Fatal(err)
		}
		spoil(&forest.Trees[0])
		if err := forest.Validate(3); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestMarginsRefuseAShortColumn(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("read past the end of a column")
		}
	}()
	forest := &Forest{Trees: []Tree{randomTree(rand.New(rand.NewPCG(3, 2)), 1, 3, false)}}
	forest.Margins([][]float32{slices.Repeat([]float32{1}, 255)}, make([]float64, 256))
}
