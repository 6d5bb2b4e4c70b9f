package gbdt

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"testing"
)

const stayRows = 41

var nan = float32(math.NaN())

// table is synthetic data shaped like ICU stays: runs of carried values, leading gaps and rare labels.
type table struct {
	columns [][]float32
	labels  []bool
	truth   []float64 // the margins that the labels were drawn from
}

// newTable's label depends on the first four columns. The intercept sets how rare it is.
func newTable(seed uint64, rows, columns int, intercept float64) table {
	random := rand.New(rand.NewPCG(seed, 1))
	t := table{make([][]float32, columns), make([]bool, rows), make([]float64, rows)}
	for c := range t.columns {
		t.columns[c] = make([]float32, rows)
		change := []float64{0.9, 0.06, 0.3, 0.9, 0.03}[c%5]
		level, value := 0.0, nan
		for row := range rows {
			if row%stayRows == 0 {
				level, value = random.NormFloat64(), nan
			}
			if random.Float64() < change {
				value = float32(math.Round((level+random.NormFloat64()/2)*40) / 40)
			}
			t.columns[c][row] = value
		}
	}
	for row := range rows {
		above := func(c int, limit float32) float64 { return float64(bit(t.columns[c][row] > limit)) }
		missing := 1 - above(1, -100)
		t.truth[row] = intercept + above(0, 0) + above(0, 1) - missing + 1.5*above(2, 0.5)*above(3, -0.5)
		t.labels[row] = random.Float64() < sigmoid(t.truth[row])
	}
	return t
}

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func (t table) task(bins int) Task {
	data := NewDataset(NewCuts(t.columns, bins), len(t.labels))
	t.put(data)
	return Task{Data: data, Labels: t.labels}
}

func (t table) put(data *Dataset) {
	for from := 0; from < len(t.labels); from += stayRows {
		data.Put(from, t.columns, from, min(from+stayRows, len(t.labels)))
	}
}

func (t table) margins(f *Forest) []float64 {
	out := make([]float64, len(t.labels))
	f.Margins(t.columns, out)
	return out
}

func mustTrain(tb testing.TB, task Task, p Params) *Forest {
	tb.Helper()
	forest, err := Train(tb.Context(), task, p)
	if err != nil {
		tb.Fatal(err)
	}
	if err := forest.Validate(task.Data.Columns()); err != nil {
		tb.Fatal(err)
	}
	return forest
}

var (
	depthWise = Params{Trees: 20, MaxDepth: 6, Rate: 0.1, L2: 1, MinChildHessian: 1}
	leafWise  = Params{Trees: 20, MaxLeaves: 24, MinLeafRows: 50, Rate: 0.1, L2: 10, ColumnShare: 0.5, RowShare: 0.8, RandomThresholds: true, Seed: 7}
)

// eachKernel runs a test with every set of kernels that this processor has.
func eachKernel(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	defer func(chosen kernels) { kernel = chosen }(kernel)
	for _, kernel = range available() {
		t.Run(kernel.name, test)
	}
}

func encode(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func (t *Tree) goesLeft(node int32, value float32) bool {
	return value < t.Value[node] || math.IsNaN(float64(value)) && t.MissingLeft[node]
}

// path lists the nodes that a row passes, ending with its leaf.
func (t *Tree) path(columns [][]float32, row int) []int32 {
	path := []int32{0}
	for node := int32(0); t.Left[node] != 0; path = append(path, node) {
		node = t.Left[node] + 1 - int32(bit(t.goesLeft(node, columns[t.Feature[node]][row])))
	}
	return path
}

var awkwardValues = []float32{nan, nan, 0, float32(math.Copysign(0, -1)), 1e-45, -1e-45, 1, -1, 0.5, 2, math.MaxFloat32, -math.MaxFloat32}

func awkwardColumns(random *rand.Rand, columns, rows int) [][]float32 {
	out := make([][]float32, columns)
	for c := range out {
		for range rows {
			out[c] = append(out[c], awkwardValues[random.IntN(len(awkwardValues))])
		}
	}
	return out
}

// randomTree repeats features along its paths, has thresholds that values equal, and some empty branches.
// A chain has one split a level.
func randomTree(random *rand.Rand, features, splits int, chain bool) Tree {
	var t Tree
	leaves := []int32{t.AddNodes(1)}
	t.Cover[0] = 1000
	for range splits {
		i := random.IntN(len(leaves))
		if chain {
			i = len(leaves) - 1
		}
		node, left := leaves[i], t.AddNodes(2)
		t.Left[node], t.Feature[node], t.MissingLeft[node] = left, random.Int32N(int32(features)), random.IntN(2) == 0
		t.Value[node] = awkwardValues[2+random.IntN(len(awkwardValues)-2)]
		t.Cover[left] = t.Cover[node] * float32(random.IntN(20)) / 20
		t.Cover[left+1] = t.Cover[node] - t.Cover[left]
		leaves = append(leaves, left+1)
		leaves[i] = left
	}
	for _, node := range leaves {
		t.Value[node] = float32(random.NormFloat64())
	}
	return t
}
