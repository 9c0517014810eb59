//go:build purego || !amd64

package kernels

func transformInputVector(int, *pixelGrid, *pixelGrid, int) bool { return false }

func transformOutputVector(int, *pixelGrid, *pixelGrid, []float32) bool { return false }
