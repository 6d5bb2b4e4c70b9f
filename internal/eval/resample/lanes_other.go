//go:build !amd64 || purego

package resample

func addLanes(totals *[lanes]int64, stream []uint8, terms []term, _ bool) {
	addLanesPortable(totals, stream, terms)
}
