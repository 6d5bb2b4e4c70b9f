//go:build !purego

package gbdt

import "golang.org/x/sys/cpu"

func fastest() kernels {
	x := &cpu.X86
	if !x.HasAVX512F || !x.HasAVX512BW || !x.HasAVX512DQ || !x.HasAVX512VL || !x.HasAVX512VBMI2 || !x.HasBMI2 {
		return portable
	}
	return kernels{
		binValuesAVX512, gradientsAVX512, partitionAVX512, addToRowsAVX512, addBatchAVX512, drainAVX512,
		addTreeAVX512, goLeftAVX512, descendAVX512, ascendAVX512,
	}
}

// addBatchAVX512 makes one addition for each run of rows in the same bin, not one for each row:
// a run's sum is the difference between two running totals of the gradients.
func addBatchAVX512(data *Dataset, columns []int, gradients []derivatives, tiles []tile, out []binSums, scratch *batchScratch) {
	rows := runningTotals(gradients, tiles, data.column(columns[0]), scratch)
	for i, c := range columns {
		ahead := func(n int) []uint8 { return data.column(columns[min(i+n, len(columns)-1)]) }
		runs := findRuns(data.column(c), ahead(1), tiles, rows, scratch)
		addRuns(runs, scratch, &out[i], ahead(2), tiles)
	}
}

// A sweep costs by the node and a walk by the level, so very large trees are walked.
const maxStepsPerLevel = 32

func addTreeAVX512(p *plan, columns [][]float32, first int, margins []float32) {
	if len(margins) < blockRows || len(p.steps) > maxStepsPerLevel*p.depth {
		addTreeGo(p, columns, first, margins)
		return
	}
	sweepTree(p.steps, p.leaves, columns, first, (*[blockRows]float32)(margins))
}

// runningTotals fills scratch.gradients with the running total of the tiles' rows, and counts them.
// It fetches those rows of upcoming into the cache.
//
//go:noescape
func runningTotals(gradients []derivatives, tiles []tile, upcoming []uint8, scratch *batchScratch) int

// findRuns fills scratch.runBins and runEnds from the column's bins at the tiles' rows, and counts
// the runs. It fetches those rows of upcoming into the cache.
//
//go:noescape
func findRuns(column, upcoming []uint8, tiles []tile, rows int, scratch *batchScratch) int

// addRuns adds each run to its bin, and meanwhile fetches the tiles of upcoming into the cache.
//
//go:noescape
func addRuns(runs int, scratch *batchScratch, out *binSums, upcoming []uint8, tiles []tile)

//go:noescape
func drainAVX512(from *binSums, to []sums)

//go:noescape
func sweepTree(steps []step, leaves []float32, columns [][]float32, first int, margins *[blockRows]float32)

//go:noescape
func binValuesAVX512(s *searchTree, values []float32, bins []uint8)

// gradientsAVX512 takes whole tiles.
//
//go:noescape
func gradientsAVX512(margins, weights []float32, dither uint32, out []derivatives)

//go:noescape
func partitionAVX512(column []uint8, test binTest, rows, taken []tile) (kept, moved int)

//go:noescape
func addToRowsAVX512(margins []float32, rows []tile, value float32)

//go:noescape
func goLeftAVX512(values []float32, threshold float32, missingLeft bool) uint64

//go:noescape
func descendAVX512(terms []edgeTerms, followed, follows uint64, scale float64, from, to []lanes)

//go:noescape
func ascendAVX512(terms []edgeTerms, followed, follows uint64, child, parent []lanes, credit *lanes)
