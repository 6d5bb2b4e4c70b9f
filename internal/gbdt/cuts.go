package gbdt

import (
	"math"

	"github.com/forewarn/forewarn/internal/parallel"
)

// maxValueBins leaves one of a byte's values for missing.
const maxValueBins = 255

// Cuts holds each column's ascending thresholds. A value's bin is the number of them that it
// reaches. The first is the lowest float32, so bin 0 holds the missing values alone.
type Cuts [][]float32

// NewCuts divides each column of sample into at most that many bins of about equal size, besides
// the one for missing values. Bins beyond 2 … 255 are clamped. The order of rows does not matter.
func NewCuts(sample [][]float32, bins int) Cuts {
	cuts := make(Cuts, len(sample))
	parallel.Each(len(sample), func(c int) {
		values, counts := distinct(sample[c])
		cuts[c] = cutColumn(values, counts, min(max(bins, 2), maxValueBins))
	})
	return cuts
}

func cutColumn(values []float32, counts []int, bins int) []float32 {
	total := 0
	for _, count := range counts {
		total += count
	}
	// A value that fills a bin by itself gets one, and the others share what is left.
	heavy := func(i int) bool { return counts[i]*bins >= total }
	lightRows, lightBins := total, bins
	for i, count := range counts {
		if heavy(i) {
			lightRows, lightBins = lightRows-count, lightBins-1
		}
	}
	cuts := []float32{-math.MaxFloat32}
	filled := 0
	for i := 0; i+1 < len(values) && len(cuts) < bins; i++ {
		if !heavy(i) {
			filled += counts[i]
		}
		binForEach := len(values)-i-1 <= bins-len(cuts)
		full := lightBins > 1 && (2*filled+counts[i+1])*lightBins >= 2*lightRows
		if binForEach || full || heavy(i) || heavy(i+1) {
			cuts = append(cuts, between(values[i], values[i+1]))
			if filled > 0 {
				lightRows, lightBins, filled = lightRows-filled, lightBins-1, 0
			}
		}
	}
	return cuts
}

// between returns a threshold that parts low from high. The midpoint is the least sensitive to
// how another site rounds its values.
func between(low, high float32) float32 {
	if middle := float32((float64(low) + float64(high)) / 2); middle > low {
		return middle
	}
	return high
}

// distinct returns the finite values of column, ascending, and how often each occurs.
func distinct(column []float32) (values []float32, counts []int) {
	keys := make([]uint32, 0, len(column))
	for _, value := range column {
		if finite(value) {
			keys = append(keys, orderKey(value))
		}
	}
	keys = radixSort(keys)
	for from, to := 0, 0; from < len(keys); from = to {
		for to < len(keys) && keys[to] == keys[from] {
			to++
		}
		values, counts = append(values, keyValue(keys[from])), append(counts, to-from)
	}
	return values, counts
}

const signBit = 1 << 31

// orderKey maps a number to an integer of the same order. Both zeros have one key.
func orderKey(value float32) uint32 {
	bits := math.Float32bits(value)
	negative := uint32(int32(bits) >> 31)
	return signBit + (bits&^signBit ^ negative) - negative
}

func keyValue(key uint32) float32 {
	if key < signBit {
		return -math.Float32frombits(signBit - key)
	}
	return math.Float32frombits(key - signBit)
}

// radixSort sorts several times faster than slices.Sort, which would take as long as the training.
// It overwrites keys.
func radixSort(keys []uint32) []uint32 {
	const digitBits, digits = 11, 1 << 11
	var starts [3][digits]int
	for _, key := range keys {
		starts[0][key%digits]++
		starts[1][key>>digitBits%digits]++
		starts[2][key>>(2*digitBits)]++
	}
	sorted := make([]uint32, len(keys))
	for pass := range starts {
		start, total := &starts[pass], 0
		for digit, count := range start {
			start[digit], total = total, total+count
		}
		for _, key := range keys {
			digit := key >> (pass * digitBits) % digits
			sorted[start[digit]] = key
			start[digit]++
		}
		keys, sorted = sorted, keys
	}
	return keys
}
