//go:build purego || !(amd64 || arm64)

package kernels

func (*Pooling) runVector(poolingKind, []float32, []float32, float32, float32) bool { return false }
