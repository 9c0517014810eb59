//go:build purego || !(amd64 || arm64)

package kernels

func supportedISAs() []isa { return []isa{portable} }

func hasSpareAdders() bool { return false }
