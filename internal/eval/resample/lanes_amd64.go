//go:build !purego

package resample

import "golang.org/x/sys/cpu"

func addLanes(totals *[lanes]int64, stream []uint8, terms []term) {
	if cpu.X86.HasAVX2 {
		addLanesAVX2(totals, stream, terms)
		return
	}
	addLanesPortable(totals, stream, terms)
}

// addLanesAVX2 needs at least one term.
//
//go:noescape
func addLanesAVX2(totals *[lanes]int64, stream []uint8, terms []term)
