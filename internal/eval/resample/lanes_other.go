//go:build !amd64 || purego

package resample

func addLanes(totals *[lanes]int64, stream []uint8, terms []term) {
	addLanesPortable(totals, stream, terms)
}
