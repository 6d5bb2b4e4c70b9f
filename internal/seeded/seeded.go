// Package seeded draws random numbers from names, so that a draw depends neither on the order of
// the data nor on what else it holds. Saved models and splits rely on these exact values.
package seeded

import "github.com/zeebo/xxh3"

// Hash draws 64 bits from a seed and some names. The first name should say what the draw is for.
func Hash(seed uint64, names ...string) uint64 {
	for _, name := range names {
		seed = xxh3.HashStringSeed(name, Next(seed, 0))
	}
	return seed
}

// Next is the i-th number of the SplitMix64 stream that starts at state.
func Next(state, i uint64) uint64 {
	z := state + (i+1)*0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// Unit maps 64 random bits to [0, 1).
func Unit(bits uint64) float64 { return float64(bits>>11) / (1 << 53) }
