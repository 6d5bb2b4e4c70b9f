//go:build !purego

package resample

import "golang.org/x/sys/cpu"

// addLanes adds the terms to the totals. If short, their sum fits 16 bits, which is twice as fast.
func addLanes(totals *[lanes]int64, stream []uint8, terms []term, short bool) {
	switch {
	case !cpu.X86.HasAVX2:
		addLanesPortable(totals, stream, terms)
	case short:
		add128Short(&totals[0], &stream[0], terms)
	default:
		add64(&totals[0], &stream[0], terms)
		add64(&totals[64], &stream[64], terms)
	}
}

// These need at least one term.

//go:noescape
func add128Short(totals *int64, stream *uint8, terms []term)

//go:noescape
func add64(totals *int64, stream *uint8, terms []term)
