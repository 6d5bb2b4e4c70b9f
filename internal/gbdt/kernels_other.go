//go:build !amd64 || purego

package gbdt

func fastest() kernels { return portable }
