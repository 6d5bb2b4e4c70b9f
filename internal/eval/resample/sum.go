package resample

import (
	"math"
	"slices"
)

// lanes is how many resamples one pass over the terms serves.
const lanes = 128

// term is a factor on the weights from a place on. The assembly knows this layout.
type term struct{ place, factor int32 }

// Batch is numbers that wait to be added to a sum. The zero Batch is empty.
type Batch struct{ terms []term }

// Put adds a stay's number to the batch, and reports whether it is time to Drain.
func (w *Weights) Put(b *Batch, stay, value int) bool {
	for ; value > maxFactor; value -= maxFactor {
		b.terms = append(b.terms, term{w.place[stay], maxFactor})
	}
	for ; value < -maxFactor; value += maxFactor {
		b.terms = append(b.terms, term{w.place[stay], -maxFactor})
	}
	if value != 0 {
		b.terms = append(b.terms, term{w.place[stay], int32(value)})
	}
	return len(b.terms) >= batch
}

// Drain empties the batch into totals: as it is into totals[0], and weighted into one more per resample.
func (w *Weights) Drain(b *Batch, totals []int64) {
	for terms := range slices.Chunk(b.terms, batch) {
		r, size := 0, int32(0)
		for _, t := range terms {
			totals[0] += int64(t.factor)
			size += max(t.factor, -t.factor)
		}
		short := size*maxWeight <= math.MaxInt16
		for ; r+lanes <= w.resamples; r += lanes {
			addLanes((*[lanes]int64)(totals[1+r:]), w.stream[r:], terms, short)
		}
		if r < w.resamples {
			var rest [lanes]int64
			copy(rest[:], totals[1+r:])
			addLanes(&rest, w.stream[r:], terms, short)
			copy(totals[1+r:], rest[:])
		}
	}
	b.terms = b.terms[:0]
}

func addLanesPortable(totals *[lanes]int64, stream []uint8, terms []term) {
	for _, t := range terms {
		for r, weight := range (*[lanes]uint8)(stream[t.place:]) {
			totals[r] += int64(weight) * int64(t.factor)
		}
	}
}

// Sum adds up whole numbers over stays.
type Sum struct {
	weights *Weights
	batch   Batch
	totals  []int64
}

// NewSum starts a sum at zero.
func (w *Weights) NewSum() *Sum { return &Sum{weights: w, totals: make([]int64, 1+w.resamples)} }

// Add counts a value as often as its stay is drawn.
func (s *Sum) Add(stay, value int) {
	if s.weights.Put(&s.batch, stay, value) {
		s.weights.Drain(&s.batch, s.totals)
	}
}

// Totals holds the sum over the stays as they are, then in each resample. Adding more changes it.
func (s *Sum) Totals() []int64 {
	s.weights.Drain(&s.batch, s.totals)
	return s.totals
}

// Total is the Totals of a value over all stays.
func (w *Weights) Total(value func(stay int) int) []int64 {
	sum := w.NewSum()
	for stay := range w.place {
		sum.Add(stay, value(stay))
	}
	return sum.Totals()
}

// Shifts is, in the layout of Totals, how far each resample moves a figure on which the stays have
// the given influence: Σ (weight − 1) × influence, with influences rounded to 16 bits.
func (w *Weights) Shifts(influence []float64) []float64 {
	shifts := make([]float64, 1+w.resamples)
	largest := 0.0
	for _, value := range influence {
		largest = max(largest, math.Abs(value))
	}
	if !(largest > 0) || math.IsInf(largest, 0) || w.resamples == 0 {
		return shifts
	}
	unit := largest / maxFactor
	totals := w.Total(func(stay int) int { return int(math.RoundToEven(influence[stay] / unit)) })
	for r, total := range totals {
		shifts[r] = float64(total-totals[0]) * unit
	}
	return shifts
}
