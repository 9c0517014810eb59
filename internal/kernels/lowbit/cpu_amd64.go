//go:build !purego

package lowbit

import (
	"github.com/klauspost/cpuid/v2"
	"golang.org/x/sys/cpu"
)

// accelerated says that the assembly is in use. Only tests change it.
var accelerated = cpu.X86.HasAVX2 && cpu.X86.HasFMA && cpuid.CPU.Has(cpuid.F16C)

const hasDotProducts = true

// useVNNI says that rounded inputs go to multiplyTileVNNI. Only tests change it.
var useVNNI = cpu.X86.HasAVX512F && cpu.X86.HasAVX512VNNI

//go:noescape
func multiplyTileVNNI(t *tile)
