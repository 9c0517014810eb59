//go:build !purego

package lowbit

import (
	"github.com/klauspost/cpuid/v2"
	"golang.org/x/sys/cpu"
)

// accelerated says that the assembly is in use. Only tests change it.
var accelerated = cpu.X86.HasAVX2 && cpu.X86.HasFMA && cpuid.CPU.Has(cpuid.F16C)

const hasDotProducts = true

// useAVX512 says that tiles go to multiplyTileAVX512. Only tests change it.
var useAVX512 = cpu.X86.HasAVX512F && cpu.X86.HasAVX512VL && cpu.X86.HasAVX512VNNI

// nibbleLevels has the level that any four bits start with, for the assembly.
var nibbleLevels = [...][16]float32{ //nolint:unused // The linter does not read assembly.
	Levels2: {0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3},
	Levels4: {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
}

//go:noescape
func multiplyTileAVX512(t *tile)
