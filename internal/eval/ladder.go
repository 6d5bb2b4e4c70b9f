package eval

import (
	"math"
	"math/bits"
	"slices"
)

// A ladder places scores among a few sorted values, its rungs, in nearly constant time.
// That spares every figure a sort of all rows.
type ladder struct {
	rungs []float64 // ascending and distinct
	keys  []uint64  // of the rungs, then one above all others
	first []int32   // per bucket of keys, how many rungs lie in lower buckets
	base  uint64
	span  uint64
	shift uint
}

// newLadder takes values in any order, and ignores NaN.
func newLadder(values []float64) *ladder {
	rungs := slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	slices.Sort(rungs)
	l := &ladder{rungs: slices.Compact(rungs)}
	l.keys = make([]uint64, 0, len(l.rungs)+1)
	for _, rung := range l.rungs {
		l.keys = append(l.keys, sortKey(rung))
	}
	if n := len(l.keys); n > 0 {
		// A lowest rung of 0 is a thousand octaves below the next, and would waste the buckets.
		l.base = l.keys[min(1, n-1)]
		l.span = l.keys[n-1] - l.base
	}
	l.shift = uint(max(0, bits.Len64(l.span)-min(bits.Len(uint(len(l.keys)))+4, 18)))
	l.first = make([]int32, l.span>>l.shift+2)
	for _, key := range l.keys {
		l.first[l.bucket(key)+1]++
	}
	for bucket := 1; bucket < len(l.first); bucket++ {
		l.first[bucket] += l.first[bucket-1]
	}
	l.keys = append(l.keys, math.MaxUint64)
	return l
}

// sortKey orders as its value does, with −0 equal to 0.
func sortKey(value float64) uint64 {
	raw := math.Float64bits(value + 0)
	return raw ^ (uint64(int64(raw)>>63) | 1<<63)
}

func (l *ladder) bucket(key uint64) uint64 {
	return min(max(key, l.base)-l.base, l.span) >> (l.shift & 63)
}

// levels is one more than the highest level.
func (l *ladder) levels() int { return 2*len(l.rungs) + 2 }

// level is 0 for NaN, 1 below the lowest rung, 2 on it, 3 between it and the next, and so on.
func (l *ladder) level(score float64) int {
	if math.IsNaN(score) {
		return 0
	}
	key := sortKey(score)
	bucket := l.bucket(key)
	below, n := int(l.first[bucket]), int(l.first[bucket+1]-l.first[bucket])
	for n > 1 {
		half := n / 2
		below += half & -less(l.keys[below+half-1], key)
		n -= half
	}
	below += less(l.keys[below], key)
	return 2*below + 2 - less(key, l.keys[below])
}

// reached counts the rungs that are at most the score.
func (l *ladder) reached(score float64) int { return l.level(score) / 2 }

func onRung(level int) bool { return level%2 == 0 }

// less is 1 if a < b and else 0, without a branch: the order of scores cannot be predicted.
func less(a, b uint64) int {
	_, borrow := bits.Sub64(a, b, 0)
	return int(borrow)
}
