package kernels

import (
	"fmt"
	"slices"
	"testing"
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
