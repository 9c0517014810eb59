//go:build purego || !amd64

package kernels

func (*Blend) applyVector([]float32, []float32, int, int, int) bool { return false }

func (*Blend) bilinearVector([]float32, []float32, int, int, float32) bool { return false }
