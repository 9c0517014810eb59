//go:build !purego

package kernels

// transposeVector takes at least a tile of rows and of columns. The last tiles overlap the ones before.
func transposeVector(dst []uint32, dstStep int, src []uint32, srcStep, rows, cols int) bool {
	if active < avx2 {
		return false
	}
	for first := 0; first < rows; first += transposeBlock {
		height := min(transposeBlock, rows-first)
		for j := 0; j < cols; j += transposeTile {
			j := min(j, cols-transposeTile)
			if height >= transposeTile {
				transposeTilesAVX2(&dst[j*dstStep+first], dstStep, &src[first*srcStep+j], srcStep, height/transposeTile)
			}
			if last := rows - transposeTile; height%transposeTile != 0 {
				transposeTilesAVX2(&dst[j*dstStep+last], dstStep, &src[last*srcStep+j], srcStep, 1)
			}
		}
	}
	return true
}

//go:noescape
func transposeTilesAVX2(dst *uint32, dstStep int, src *uint32, srcStep, tiles int)
