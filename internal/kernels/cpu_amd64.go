//go:build !purego

package kernels

import (
	"github.com/klauspost/cpuid/v2"
	"golang.org/x/sys/cpu"
)

// supportedISAs honours GODEBUG=cpu.avx512f=off and cpu.avx2=off, as x/sys/cpu does.
func supportedISAs() []isa {
	x86 := &cpu.X86
	switch {
	case !x86.HasAVX2 || !x86.HasFMA || !x86.HasBMI2 || !cpuid.CPU.Has(cpuid.F16C):
		return []isa{portable}
	case !x86.HasAVX512F || !x86.HasAVX512DQ || !x86.HasAVX512BW || !x86.HasAVX512VL:
		return []isa{portable, avx2}
	default:
		return []isa{portable, avx2, avx512}
	}
}

// hasSpareAdders reports whether the CPU adds vectors in units that do not multiply, as AMD's do at full speed from Zen 3 on.
func hasSpareAdders() bool {
	const zen3 = 0x19
	return active == avx512 && cpuid.CPU.VendorID == cpuid.AMD && cpuid.CPU.Family >= zen3
}
