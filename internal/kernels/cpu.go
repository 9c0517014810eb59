package kernels

import (
	"slices"
)

// isa is an instruction set that kernels are written for.
type isa uint8

const (
	portable isa = iota // plain Go
	neon                // arm64's Advanced SIMD
	avx2                // AVX2 with FMA
	avx512              // AVX-512 F, DQ, BW and VL
)

func (s isa) String() string {
	return [...]string{portable: "go", neon: "neon", avx2: "avx2", avx512: "avx512"}[s]
}

// active is the instruction set in use. Only tests change it. Kernels switch on
// it rather than call through function values, which would move their
// arguments to the heap.
var active = slices.Max(supportedISAs())
