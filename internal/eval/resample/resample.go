// Package resample takes exact sums over Poisson resamples of patients.
//
// One seeded stream holds Poisson(1) draws. A patient's hash picks a place in it, and the draws from
// there on are the patient's weights in resamples 1, 2, 3… So a weight depends on seed, resample and
// patient alone, costs nothing to make, and lies beside the next resample's, for vector adds.
// Two patients share a place once in 2¹⁸ and are then drawn together, which biases nothing.
package resample

import (
	"math"

	"github.com/forewarn/forewarn/internal/icu"
	"github.com/forewarn/forewarn/internal/seeded"
)

const (
	places    = 1 << 18 // few enough for the stream to stay in a core's cache
	maxWeight = 15
	maxFactor = math.MaxInt16
	batch     = 256 // terms per pass; batch × maxFactor × maxWeight fits 32 bits
)

// Weights says how often each stay is drawn in each resample.
type Weights struct {
	resamples int
	stream    []uint8
	place     []int32 // per stay
}

// New draws the weights of the stays' patients.
func New(stays []icu.Stay, resamples int, seed uint64) *Weights {
	w := &Weights{resamples: resamples, place: make([]int32, len(stays))}
	if resamples == 0 {
		return w
	}
	w.stream = poissonStream(seeded.Hash(seed, "resample weights"), places+resamples+lanes)
	state := seeded.Hash(seed, "resample places")
	for i := range stays {
		w.place[i] = int32(seeded.Hash(state, stays[i].Site, stays[i].Patient) % places)
	}
	return w
}

// poissonWeights is Poisson(1)'s quantile function on 16 bits.
var poissonWeights = func() (table [1 << 16]uint8) {
	weight, chance := uint8(0), math.Exp(-1)
	atMost := chance
	for i := range table {
		for (float64(i)+0.5)/float64(len(table)) > atMost && weight < maxWeight {
			weight++
			chance /= float64(weight)
			atMost += chance
		}
		table[i] = weight
	}
	return table
}()

func poissonStream(state uint64, n int) []uint8 {
	stream := make([]uint8, 0, n+3)
	for len(stream) < n {
		bits := seeded.Next(state, uint64(len(stream)))
		stream = append(stream, poissonWeights[uint16(bits)], poissonWeights[uint16(bits>>16)],
			poissonWeights[uint16(bits>>32)], poissonWeights[bits>>48])
	}
	return stream
}

// Resamples is their number.
func (w *Weights) Resamples() int { return w.resamples }

// Of lists a stay's weight in each resample. Do not change it.
func (w *Weights) Of(stay int) []uint8 { return w.stream[w.place[stay]:][:w.resamples] }
