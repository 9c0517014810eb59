//go:build purego || !(amd64 || arm64)

package kernels

func transposeVector([]uint32, int, []uint32, int, int, int) bool { return false }

func interleaveThreeVector([]uint32, []uint32, int, int) bool { return false }

func copyRowsVector([]uint32, int, []uint32, int, int, int) bool { return false }
