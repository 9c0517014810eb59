//go:build purego || !amd64

package kernels

func (*Dots) runVector() int { return 0 }
