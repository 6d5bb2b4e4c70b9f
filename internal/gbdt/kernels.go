package gbdt

// kernels are the inner loops. Every set gives the same bits.
type kernels struct {
	name      string
	binValues func(s *searchTree, values []float32, bins []uint8)
	gradients func(margins, weights []float32, dither uint32, out []derivatives)
	partition func(column []uint8, test binTest, rows, taken []tile) (kept, moved int)
	addToRows func(margins []float32, rows []tile, value float32)
	addBatch  func(data *Dataset, l *layout, gradients []derivatives, tiles []tile, out []binSums, scratch *batchScratch)
	drain     func(from *binSums, to []sums)
	addTree   func(p *plan, columns [][]float32, first int, margins []float32)
	goLeft    func(values []float32, threshold float32, missingLeft bool) uint64
	descend   func(terms []edgeTerms, followed, follows uint64, scale float64, from, to []lanes)
	ascend    func(terms []edgeTerms, followed, follows uint64, child, parent []lanes, credit *lanes)
}

var (
	portable = kernels{"Go", binValuesGo, gradientsGo, partitionGo, addToRowsGo, addBatchGo, drainGo, addTreeGo, goLeftGo, descendGo, ascendGo}
	// kernel is the fastest set that this processor runs.
	kernel = available()[len(available())-1]
)
