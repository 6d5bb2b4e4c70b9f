//go:build !linux

package gbdt

func large[T uint8 | float32 | derivatives](n int) []T { return make([]T, n) }
