//go:build purego || !amd64

package kernels

func transposeVector([]uint32, int, []uint32, int, int, int) bool { return false }
