package gbdt

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"reflect"
	"testing"

	"gonum.org/v1/gonum/stat/combin"
)

// expected is a tree's mean output below node, given only the row's features that known marks.
func expected(t *Tree, node int32, columns [][]float32, row int, known uint) float64 {
	left := t.Left[node]
	if left == 0 {
		return float64(t.Value[node])
	}
	if feature := t.Feature[node]; known>>feature&1 == 1 {
		return expected(t, left+1-int32(bit(t.goesLeft(node, columns[feature][row]))), columns, row, known)
	}
	share := 0.5
	if both := float64(t.Cover[left]) + float64(t.Cover[left+1]); both > 0 {
		share = float64(t.Cover[left]) / both
	}
	return share*expected(t, left, columns, row, known) + (1-share)*expected(t, left+1, columns, row, known)
}

// shapley applies the definition, over every set of features.
func shapley(f *Forest, columns [][]float32, row int) (values []float64, base float64) {
	n := len(columns)
	worth := make([]float64, 1<<n)
	for known := range worth {
		for i := range f.Trees {
			worth[known] += expected(&f.Trees[i], 0, columns, row, uint(known))
		}
	}
	values = make([]float64, n)
	for known := range worth {
		for c := range values {
			if known>>c&1 == 0 {
				values[c] += (worth[known|1<<c] - worth[known]) / float64(n*combin.Binomial(n-1, bits.OnesCount(uint(known))))
			}
		}
	}
	return values, f.Base + worth[0]
}

func TestSHAPMatchesBruteForce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 3))
	for features := 1; features <= 9; features++ {
		forest := &Forest{Base: 0.25, Trees: []Tree{
			randomTree(random, features, 0, false), randomTree(random, features, 1, false),
			randomTree(random, features, 40, false), randomTree(random, features, 25, true),
		}}
		columns := awkwardColumns(random, features, 50+5*features)
		got, base := forest.SHAP(columns)
		for row := range columns[0] {
			want, wantBase := shapley(forest, columns, row)
			for c := range want {
				if !(math.Abs(got[c][row]-want[c]) < 1e-12 && math.Abs(base-wantBase) < 1e-12) {
					t.Fatalf("row %d, feature %d of %d: got %v on %v, want %v on %v", row, c, features, got[c][row], base, want[c], wantBase)
				}
			}
		}
		eachKernel(t, func(t *testing.T) {
			if twin, _ := forest.SHAP(columns); !reflect.DeepEqual(twin, got) {
				t.Error("the kernels differ")
			}
		})
	}
}

func TestSHAPAddsUpOnTheDeepestTrees(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 3))
	forest := &Forest{Trees: []Tree{randomTree(random, 1000, DepthLimit, true)}}
	columns := awkwardColumns(random, 1000, 70)
	// The first row follows the whole chain.
	tree := &forest.Trees[0]
	for node, left := range tree.Left {
		if left != 0 {
			columns[tree.Feature[node]][0] = math.MaxFloat32
		}
	}
	margins := make([]float64, 70)
	forest.Margins(columns, margins)
	contributions, base := forest.SHAP(columns)
	for row, margin := range margins {
		sum := base
		for _, column := range contributions {
			sum += column[row]
		}
		if !(math.Abs(sum-margin) < 1e-10) {
			t.Errorf("row %d adds up to %v, not its margin of %v", row, sum, margin)
		}
	}
}
