package gbdt

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// large allocates an array that training reads all over. It asks for huge pages, without which
// most of those reads would also miss the processor's cache of addresses.
func large[T uint8 | float32 | derivatives](n int) []T {
	const hugePage = 2 << 20
	values := make([]T, n)
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), n*int(unsafe.Sizeof(values[0])))
	if len(bytes) >= hugePage {
		_ = unix.Madvise(bytes, unix.MADV_HUGEPAGE) // only a hint
	}
	return values
}
