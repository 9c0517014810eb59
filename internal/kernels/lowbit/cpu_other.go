//go:build purego || !(amd64 || arm64)

package lowbit

var accelerated = false

const hasDotProducts = false

func multiplyTile(*tile) { panic("there is no assembly for this CPU") }

func roundRow(*rounding) { panic("there is no assembly for this CPU") }

var useVNNI = false

func multiplyTileVNNI(*tile) { panic("only x86 has VNNI") }
