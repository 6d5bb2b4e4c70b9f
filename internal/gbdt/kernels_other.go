//go:build !amd64 || purego

package gbdt

func available() []kernels { return []kernels{portable} }

type runScratch struct{}
