//go:build !purego

package kernels

// Each takes a positive multiple of eight elements.

//go:noescape
func widenHalvesF16C(dst *float32, src *uint16, n int)

//go:noescape
func narrowToHalvesF16C(dst *uint16, src *float32, n int)

//go:noescape
func widenBytesAVX2(dst *float32, src *uint8, n int)
