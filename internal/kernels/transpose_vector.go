//go:build !purego && (amd64 || arm64)

package kernels

// transposeVector takes at least a tile of rows and of columns. The last tiles overlap the ones before.
func transposeVector(dst []uint32, dstStep int, src []uint32, srcStep, rows, cols int) bool {
	if active == portable {
		return false
	}
	for first := 0; first < rows; first += transposeBlock {
		height := min(transposeBlock, rows-first)
		for j := 0; j < cols; j += transposeTile {
			j := min(j, cols-transposeTile)
			if height >= transposeTile {
				transposeTiles(&dst[j*dstStep+first], dstStep, &src[first*srcStep+j], srcStep, height/transposeTile)
			}
			if last := rows - transposeTile; height%transposeTile != 0 {
				transposeTiles(&dst[j*dstStep+last], dstStep, &src[last*srcStep+j], srcStep, 1)
			}
		}
	}
	return true
}

// interleaveThreeVector makes pixels of three planes of at least a tile. The last tile overlaps the one before.
func interleaveThreeVector(dst, src []uint32, srcStep, cols int) bool {
	if active == portable {
		return false
	}
	for j := 0; j < cols; j += LongestCall {
		if tiles := min(cols-j, LongestCall) / transposeTile; tiles > 0 {
			interleaveThree(&dst[3*j], &src[j], srcStep, tiles)
		}
	}
	if last := cols - transposeTile; cols%transposeTile != 0 {
		interleaveThree(&dst[3*last], &src[last], srcStep, 1)
	}
	return true
}

func copyRowsVector(dst []uint32, dstStep int, src []uint32, srcStep, rows, cols int) bool {
	if active == portable {
		return false
	}
	const most = LongestCall / ShortRun
	for i := 0; i < rows; i += most {
		copyShortRows(&dst[i*dstStep], dstStep, &src[i*srcStep], srcStep, min(rows-i, most), cols)
	}
	return true
}

// Each architecture has one version of these, in AVX2 or NEON.

//go:noescape
func transposeTiles(dst *uint32, dstStep int, src *uint32, srcStep, tiles int)

//go:noescape
func interleaveThree(dst, src *uint32, srcStep, tiles int)

//go:noescape
func copyShortRows(dst *uint32, dstStep int, src *uint32, srcStep, rows, cols int)
