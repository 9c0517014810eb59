//go:build !purego

package lowbit

import "golang.org/x/sys/cpu"

// accelerated says that the assembly is in use. Only tests change it.
var accelerated = true

// hasDotProducts says that rounded inputs have routines. Without them, the routines for floats are the fastest.
var hasDotProducts = cpu.ARM64.HasASIMDDP

var useAVX512 = false

func multiplyTileAVX512(*tile) { panic("only x86 has AVX-512") }
