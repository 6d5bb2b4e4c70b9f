package gbdt

import (
	"math"
	"testing"
)

// riskGap is the mean distance between the forest's risks and the true ones.
func riskGap(f *Forest, test table) (gap float64) {
	for row, margin := range test.margins(f) {
		gap += math.Abs(sigmoid(margin) - sigmoid(test.truth[row]))
	}
	return gap / float64(len(test.truth))
}

func TestTrainApproachesTheTrueRisks(t *testing.T) {
	train, test := newTable(1, 60_000, 7, -3), newTable(2, 10_000, 7, -3)
	for _, p := range []Params{depthWise, leafWise} {
		p.Trees, p.MaxDepth = 150, 3
		forest := mustTrain(t, train.task(63), p)
		if gap, start := riskGap(forest, test), riskGap(&Forest{Base: forest.Base}, test); gap > start/4 {
			t.Errorf("risks are off by %.4f on average, and by %.4f without trees", gap, start)
		}
	}
}
