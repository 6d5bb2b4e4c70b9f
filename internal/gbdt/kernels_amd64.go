//go:build !purego

package gbdt

import "golang.org/x/sys/cpu"

// available lists the sets that this processor runs, slowest first.
func available() []kernels {
	x := &cpu.X86
	if !x.HasAVX2 || !x.HasBMI2 {
		return []kernels{portable}
	}
	avx2 := portable
	avx2.name, avx2.gradients, avx2.partition = "AVX2", gradientsAVX2, partitionAVX2
	avx2.addBatch, avx2.addTree = addBatchAVX2, addTreeAVX2
	if !x.HasAVX512F || !x.HasAVX512BW || !x.HasAVX512DQ || !x.HasAVX512VL {
		return []kernels{portable, avx2}
	}
	// Before Ice Lake, any 512-bit instruction lowers the clock by more than it would save a training.
	early := avx2
	early.name, early.binValues, early.addTree = "early-AVX-512", binValuesAVX512, addTreeAVX512
	early.goLeft, early.descend, early.ascend = goLeftAVX512, descendAVX512, ascendAVX512
	if !x.HasAVX512VBMI2 {
		return []kernels{portable, avx2, early}
	}
	full := early
	full.name, full.partition, full.addToRows = "AVX-512", partitionAVX512, addToRowsAVX512
	full.addBatch, full.drain = addBatchAVX512, drainAVX512
	return []kernels{portable, avx2, early, full}
}

//go:noescape
func drainAVX512(from *binSums, to []sums)

//go:noescape
func binValuesAVX512(s *searchTree, values []float32, bins []uint8)

//go:noescape
func gradientsAVX2(margins, weights []float32, dither uint32, out []derivatives)

//go:noescape
func partitionAVX2(column []uint8, test binTest, rows, taken []tile) (kept, moved int)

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
