package kernels

import (
	"fmt"
	"slices"
	"testing"

	"github.com/gerun/gerun/internal/testing/seed"
)

func TestTransposeTouchesOnlyItsElements(t *testing.T) {
	forEachISA(t, func(t *testing.T) {
		sides := []int{1, 2, 3, 7, 8, 9, 16, 63, 65, 75, 300}
		for _, rows := range sides {
			for _, cols := range sides {
				srcStep, dstStep := cols+rows%3, rows+cols%2
				src := guarded(t, make([]float32, (rows-1)*srcStep+cols))
				for i := range src {
					src[i] = float32(i + 1)
				}
				want := make([]float32, (cols-1)*dstStep+rows)
				got := guarded(t, want)
				for i := range rows * cols {
					want[i%cols*dstStep+i/cols] = src[i/cols*srcStep+i%cols]
				}
				Transpose(got, dstStep, src, srcStep, rows, cols)
				if !slices.Equal(got, want) {
					t.Fatalf("%d by %d is wrong", rows, cols)
				}
			}
		}
	})
}

func TestTransposeOfBytesTouchesOnlyItsElements(t *testing.T) {
	sides := []int{7, 8, 9, 16, 63, 65, 75}
	for _, rows := range sides {
		for _, cols := range sides {
			srcStep, dstStep := cols+rows%3, rows+cols%2
			src, want := make([]int8, (rows-1)*srcStep+cols), make([]int8, (cols-1)*dstStep+rows)
			for i := range src {
				src[i] = int8(i%251 + 1)
			}
			got := slices.Clone(want)
			for i := range rows * cols {
				want[i%cols*dstStep+i/cols] = src[i/cols*srcStep+i%cols]
			}
			Transpose(got, dstStep, src, srcStep, rows, cols)
			if !slices.Equal(got, want) {
				t.Fatalf("%d by %d is wrong", rows, cols)
			}
		}
	}
}

func TestTransposeMakesPixelsOfThreePlanes(t *testing.T) {
	forEachISA(t, func(t *testing.T) {
		for _, cols := range []int{7, 8, 9, 16, 31, LongestCall + 3, LongestCall + 8} {
			src := pixelValues(t, seed.Rand(), 3*cols+2)
			matchesTwin(t, fmt.Sprint(cols, " pixels"), 3*cols, func(dst []float32) { Transpose(dst, 3, src, cols+1, 3, cols) })
		}
	})
}

func TestCopyRowsMatchesItsTwin(t *testing.T) {
	forEachISA(t, func(t *testing.T) {
		r := seed.Rand()
		for cols := 1; cols < ShortRun+3; cols++ {
			rows, dstStep, srcStep := []int{1, 2, 1100}[cols%3], cols+r.IntN(3), r.IntN(3)*cols
			src := pixelValues(t, r, (rows-1)*srcStep+cols)
			matchesTwin(t, fmt.Sprint(cols, " columns"), (rows-1)*dstStep+cols, func(dst []float32) { CopyRows(dst, dstStep, src, srcStep, rows, cols) })
		}
	})
}

func BenchmarkTranspose(b *testing.B) {
	for _, size := range [][2]int{{3, 50176}, {50176, 3}, {64, 3136}, {3136, 64}, {128, 384}, {1024, 1024}} {
		rows, cols := size[0], size[1]
		src, dst := make([]float32, rows*cols), make([]float32, rows*cols)
		for i := range src {
			src[i] = float32(i)
		}
		b.Run(fmt.Sprintf("%dx%d", rows, cols), func(b *testing.B) {
			forEachISA(b, func(b *testing.B) {
				b.SetBytes(int64(4 * len(src)))
				for b.Loop() {
					Transpose(dst, rows, src, cols, rows, cols)
				}
			})
		})
	}
}
