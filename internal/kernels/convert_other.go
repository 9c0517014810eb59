//go:build purego || !amd64

package kernels

// Only x86 has these, and inEights calls them nowhere else.
var (
	widenHalvesF16C    func(dst *float32, src *uint16, n int)
	narrowToHalvesF16C func(dst *uint16, src *float32, n int)
	widenBytesAVX2     func(dst *float32, src *uint8, n int)
)
