//go:build !purego && (amd64 || arm64)

package lowbit

//go:noescape
func multiplyTile(t *tile)

//go:noescape
func roundRow(r *rounding)
