package kernels

// transposeBlock is the side of the squares that Transpose works in, so that the lines it reads and writes stay in cache.
const transposeBlock = 32

// Transpose sets dst[j*dstStep+i] to src[i*srcStep+j], for i below rows and j below cols. The steps are positive.
func Transpose[T any](dst []T, dstStep int, src []T, srcStep, rows, cols int) {
	for i := 0; i < rows; i += transposeBlock {
		height := min(transposeBlock, rows-i)
		for j := range cols {
			line, at := dst[j*dstStep+i:][:height], i*srcStep+j
			for k := range line {
				line[k] = src[at]
				at += srcStep
			}
		}
	}
}
