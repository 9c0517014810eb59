//go:build !purego

package kernels

// supportedISAs need not ask the CPU: Go requires Advanced SIMD on arm64.
func supportedISAs() []isa { return []isa{portable, neon} }

func hasSpareAdders() bool { return false }
