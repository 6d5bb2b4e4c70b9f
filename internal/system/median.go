package system

import "math"

// median is that of the known values, or 0 if there are none. It selects by radix, in place of
// sorting a copy: one pass counts the upper halves of the values' bits, and another the lower.
func median(column []float32) float32 {
	var upper, lower [1 << 16]uint32
	known := uint32(0)
	for _, value := range column {
		if !math.IsNaN(float64(value)) {
			upper[sortKey(value)>>16]++
			known++
		}
	}
	if known == 0 {
		return 0
	}
	sum, counted := 0.0, uint32(math.MaxUint32)
	for _, rank := range []uint32{(known - 1) / 2, known / 2} {
		high, rest := bucketOf(&upper, rank)
		if high != counted {
			clear(lower[:])
			for _, value := range column {
				if key := sortKey(value); key>>16 == high {
					lower[uint16(key)]++
				}
			}
			counted = high
		}
		low, _ := bucketOf(&lower, rest)
		sum += float64(fromSortKey(high<<16 | low))
	}
	return float32(sum / 2)
}

// bucketOf finds the bucket that holds the value of a rank, and its rank there.
func bucketOf(counts *[1 << 16]uint32, rank uint32) (bucket, rest uint32) {
	for rank >= counts[bucket] {
		rank -= counts[bucket]
		bucket++
	}
	return bucket, rank
}

// sortKey maps a float to an integer that sorts as the float does.
func sortKey(value float32) uint32 {
	bits := math.Float32bits(value)
	return bits ^ (-(bits >> 31) | 1<<31)
}

func fromSortKey(key uint32) float32 { return math.Float32frombits(key ^ (key>>31 - 1 | 1<<31)) }
