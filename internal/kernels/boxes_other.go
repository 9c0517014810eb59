//go:build purego || !amd64

package kernels

func (*Boxes) anyOverlapsVector(*Box, float32) (found, ok bool) { return false, false }
