package kernels

import "unsafe"

const (
	transposeTile = 8
	// transposeBlock is how many rows are transposed together, so that the lines that are read stay in cache until all of each is used.
	transposeBlock = 64
)

// Transpose sets dst[j*dstStep+i] to src[i*srcStep+j], for i below rows and j below cols. The steps are positive.
func Transpose[T any](dst []T, dstStep int, src []T, srcStep, rows, cols int) {
	if rows == 0 || cols == 0 {
		return
	}
	dst, src = dst[:(cols-1)*dstStep+rows], src[:(rows-1)*srcStep+cols]
	if rows == 3 && dstStep == 3 && cols >= transposeTile && isWord[T]() && interleaveThreeVector(as[uint32](dst), as[uint32](src), srcStep, cols) {
		return
	}
	switch {
	case rows < transposeTile:
		interleaveRows(dst, dstStep, src, srcStep, rows, cols)
	case cols < transposeTile:
		separateColumns(dst, dstStep, src, srcStep, rows, cols, 4*transposeBlock)
	case isByte[T]():
		transposeBytes(as[byte](dst), dstStep, as[byte](src), srcStep, rows, cols)
	case !isWord[T]() || !transposeVector(as[uint32](dst), dstStep, as[uint32](src), srcStep, rows, cols):
		separateColumns(dst, dstStep, src, srcStep, rows, cols, transposeBlock/2)
	}
}

// ShortRun is the most elements that are better copied in line than by a call to copy.
const ShortRun = 64

// CopyRows sets dst[i*dstStep+j] to src[i*srcStep+j], for i below rows and j below cols.
// The steps are not negative, and no element is both read and written.
func CopyRows[T any](dst []T, dstStep int, src []T, srcStep, rows, cols int) {
	if rows == 0 || cols == 0 {
		return
	}
	_, _ = dst[(rows-1)*dstStep+cols-1], src[(rows-1)*srcStep+cols-1]
	if cols >= 4 && cols <= ShortRun && isWord[T]() && copyRowsVector(as[uint32](dst), dstStep, as[uint32](src), srcStep, rows, cols) {
		return
	}
	for i := range rows {
		copy(dst[i*dstStep:][:cols], src[i*srcStep:])
	}
}

func isWord[T any]() bool {
	switch any((*T)(nil)).(type) {
	case *uint32, *int32, *float32:
		return true
	default:
		return false
	}
}

// as shows values as another type of the same size.
func as[To, From any](values []From) []To {
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(values))), len(values))
}

// separateColumns writes dst in runs, from a block of rows at a time.
func separateColumns[T any](dst []T, dstStep int, src []T, srcStep, rows, cols, block int) {
	for i := 0; i < rows; i += block {
		for j := range cols {
			gatherStrided(dst[j*dstStep+i:][:min(block, rows-i)], src[i*srcStep+j:], srcStep)
		}
	}
}

// interleaveRows reads src in runs, from a block of columns at a time.
func interleaveRows[T any](dst []T, dstStep int, src []T, srcStep, rows, cols int) {
	switch rows {
	case 2:
		first, second := src[:cols], src[srcStep:][:cols]
		for j, v := range first {
			pair := dst[j*dstStep : j*dstStep+2 : j*dstStep+2]
			pair[0], pair[1] = v, second[j]
		}
	case 3: // the planes of a colour image
		red, green, blue := src[:cols], src[srcStep:][:cols], src[2*srcStep:][:cols]
		for j, r := range red {
			pixel := dst[j*dstStep : j*dstStep+3 : j*dstStep+3]
			pixel[0], pixel[1], pixel[2] = r, green[j], blue[j]
		}
	default:
		const block = 4 * transposeBlock
		for j := 0; j < cols; j += block {
			for i := range rows {
				scatterStrided(dst[j*dstStep+i:], dstStep, src[i*srcStep+j:][:min(block, cols-j)])
			}
		}
	}
}

// The two loops below are not inlined, since their callers have too few registers left for them.

//go:noinline
func gatherStrided[T any](dst, src []T, step int) {
	at := 0
	for i := range dst {
		dst[i] = src[at]
		at += step
	}
}

//go:noinline
func scatterStrided[T any](dst []T, step int, src []T) {
	at := 0
	for _, v := range src {
		dst[at] = v
		at += step
	}
}
