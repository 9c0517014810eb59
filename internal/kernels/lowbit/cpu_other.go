//go:build purego || !(amd64 || arm64)

package lowbit

var accelerated = false

const hasDotProducts = false

func multiplyTile(*tile) { panic("there is no assembly for this CPU") }

func roundRow(*rounding) { panic("there is no assembly for this CPU") }

var useAVX512 = false

func multiplyTileAVX512(*tile) { panic("only x86 has AVX-512") }
