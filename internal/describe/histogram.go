package describe

import (
	"math"
	"slices"

	"github.com/forewarn/forewarn/internal/eval"
)

// A histogram counts values to four significant digits. It holds key, count, key, count… by rising key.
type histogram []int64

const (
	digits        = 4
	keysPerDecade = 10000
	leastExponent = -9
)

// keyOf orders as the value does.
func keyOf(value float64) int64 {
	size := math.Abs(value)
	if size < math.Pow10(leastExponent+1) {
		return 0
	}
	exponent := int(math.Floor(math.Log10(size)))
	mantissa := int64(math.Round(size * math.Pow10(digits-1-exponent)))
	if mantissa == keysPerDecade {
		mantissa, exponent = mantissa/10, exponent+1
	}
	key := int64(exponent-leastExponent)*keysPerDecade + mantissa
	if value < 0 {
		return -key
	}
	return key
}

func valueOf(key int64) float64 {
	if key < 0 {
		return -valueOf(-key)
	}
	return float64(key%keysPerDecade) * math.Pow10(int(key/keysPerDecade)+leastExponent-digits+1)
}

func (h histogram) plus(other histogram) histogram {
	sum := make(histogram, 0, len(h)+len(other))
	for len(h) > 0 && len(other) > 0 {
		if h[0] > other[0] {
			h, other = other, h
		}
		sum, h = sum.with(h[0], h[1]), h[2:]
	}
	for rest := slices.Concat(h, other); len(rest) > 0; rest = rest[2:] {
		sum = sum.with(rest[0], rest[1])
	}
	return sum
}

// with counts a key that is at least the last.
func (h histogram) with(key, count int64) histogram {
	if n := len(h); n > 0 && h[n-2] == key {
		h[n-1] += count
		return h
	}
	return append(h, key, count)
}

func (h histogram) total() (count int64, sum float64) {
	for i := 0; i < len(h); i += 2 {
		count, sum = count+h[i+1], sum+valueOf(h[i])*float64(h[i+1])
	}
	return count, sum
}

func (h histogram) at(rank int64) float64 {
	for ; rank >= h[1]; h = h[2:] {
		rank -= h[1]
	}
	return valueOf(h[0])
}

// A sample is some stays' values.
type sample struct {
	Values   histogram
	Patients crowd
	Stays    int64
}

func (s sample) plus(other sample) sample {
	return sample{s.Values.plus(other.Values), s.Patients.plus(other.Patients), s.Stays + other.Stays}
}

// percentiles is NaN where too few stays lie beyond: the quartiles need 11, the 5th percentile 55.
func (s sample) percentiles(percents ...int64) []eval.Number {
	found := slices.Repeat([]eval.Number{eval.None()}, len(percents))
	count, _ := s.Values.total()
	for i, percent := range percents {
		if s.Patients.enough() && min(percent, 100-percent)*s.Stays >= 25*eval.MinPatients {
			rank, beyond := percent*(count-1)/100, percent*(count-1)%100
			below, above := s.Values.at(rank), s.Values.at(rank+min(beyond, 1))
			found[i] = eval.Round(valueOf(keyOf(below + (above-below)*float64(beyond)/100)))
		}
	}
	return found
}

func (s sample) spread() Spread {
	p := s.percentiles(5, 25, 50, 75, 95)
	return Spread{p[0], p[1], p[2], p[3], p[4]}
}

// A counter builds a histogram. Readings repeat, so it first counts them by their bits in a small
// table, and works out a key only when one has to make room.
type counter struct {
	slots [1 << slotBits]struct {
		bits  uint64
		count int64
	}
	spilled []int64 // key<<32 + count
}

const slotBits = 10

func (c *counter) add(value float64) {
	bits := math.Float64bits(value)
	at := (bits ^ bits>>32) * 0x9e3779b97f4a7c15 >> (64 - slotBits)
	if c.slots[at].bits != bits {
		c.spill(at)
		c.slots[at].bits = bits
	}
	c.slots[at].count++
}

func (c *counter) spill(at uint64) {
	if slot := &c.slots[at]; slot.count > 0 {
		c.spilled = append(c.spilled, keyOf(math.Float64frombits(slot.bits))<<32+slot.count)
		slot.count = 0
	}
}

// take empties the counter.
func (c *counter) take() (h histogram) {
	for at := range c.slots {
		c.spill(uint64(at))
	}
	slices.Sort(c.spilled)
	for _, entry := range c.spilled {
		h = h.with(entry>>32, entry&math.MaxUint32)
	}
	c.spilled = c.spilled[:0]
	return h
}

// A crowd holds the lowest hashes of some patients, up to eval.MinPatients of them. So crowds join to
// the same crowd in any order, also when a patient's stays lie in several.
type crowd []int64

func (c crowd) enough() bool { return len(c) >= eval.MinPatients }

func (c *crowd) add(patient int64) {
	if c.enough() && patient >= (*c)[len(*c)-1] {
		return
	}
	if at, found := slices.BinarySearch(*c, patient); !found {
		*c = slices.Insert(*c, at, patient)
		*c = (*c)[:min(len(*c), eval.MinPatients)]
	}
}

func (c crowd) plus(other crowd) crowd {
	sum := slices.Clone(c)
	for _, patient := range other {
		sum.add(patient)
	}
	return sum
}
