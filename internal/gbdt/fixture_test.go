package gbdt

import (
	"math"
	"math/rand/v2"
	"testing"
)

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
			if row%41 == 0 {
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
	for from := 0; from < len(t.labels); from += 41 {
		data.Put(from, t.columns, from, min(from+41, len(t.labels)))
	}
	return Task{Data: data, Labels: t.labels}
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
