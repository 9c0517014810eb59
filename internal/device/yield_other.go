//go:build !linux

package device

func yieldProcessor() {}
