package kernels

import (
	"fmt"
	"math"
	"testing"
	"time"
)

// benchmarkChunks also reports the rate of the fastest run, which other
// programs on the machine disturb least.
func benchmarkChunks(b *testing.B, kernel chunked, multiplications int) {
	fastest := time.Duration(math.MaxInt64)
	b.ReportAllocs()
	for b.Loop() {
		start := time.Now()
		for chunk := range kernel.Split(1) {
			kernel.Run(chunk)
		}
		fastest = min(fastest, time.Since(start))
	}
	b.ReportMetric(2*float64(multiplications)/float64(fastest.Nanoseconds()), "peak-GFLOP/s")
}

func (d dice) alignedOperand(n int) []float32 {
	values := alignedFloats(n)
	copy(values, d.operand(n))
	return values
}

func BenchmarkProduct(b *testing.B) {
	for _, size := range [][3]int{{96, 64, 64}, {128, 384, 1536}, {128, 1536, 384}, {128, 32, 128}, {64, 784, 256}, {1, 256, 1024}} {
		for _, form := range []string{"packed", "plain", "transposedA", "transposedB"} {
			b.Run(fmt.Sprintf("%dx%dx%d/%s", size[0], size[1], size[2], form), func(b *testing.B) {
				forEachISA(b, func(b *testing.B) {
					d, rows, depth, columns := newDice(b), size[0], size[1], size[2]
					m := Product{Rows: rows, Depth: depth, Columns: columns, C: d.alignedOperand(rows * columns), CStride: columns}
					m.A = Matrix{Data: d.alignedOperand(rows * depth), Stride: depth}
					m.B = Matrix{Data: d.alignedOperand(depth * columns), Stride: columns}
					switch form {
					case "packed":
						m.PackedB = Pack(m.B, depth, columns)
					case "transposedA":
						m.A.Stride, m.A.Transposed = rows, true
					case "transposedB":
						m.B.Stride, m.B.Transposed = depth, true
					}
					benchmarkChunks(b, &m, rows*depth*columns)
				})
			})
		}
	}
}

// BenchmarkConv counts the multiplications of the direct method, so Winograd's
// can seem to pass the hardware's limit.
func BenchmarkConv(b *testing.B) {
	for _, s := range []ConvShape{
		squareConv(224, 7, 2, 3, 64, 1), squareConv(224, 3, 2, 3, 16, 1),
		squareConv(56, 3, 1, 64, 64, 1), squareConv(28, 3, 1, 128, 128, 1), squareConv(14, 3, 1, 256, 256, 1),
		squareConv(7, 3, 1, 512, 512, 1), squareConv(160, 3, 1, 96, 24, 1), squareConv(56, 3, 2, 128, 128, 1),
		squareConv(56, 1, 1, 64, 256, 1), squareConv(56, 1, 1, 256, 64, 1), squareConv(14, 1, 1, 1024, 256, 1),
		squareConv(7, 1, 1, 512, 2048, 1), squareConv(112, 1, 1, 16, 96, 1), squareConv(56, 1, 1, 144, 24, 1),
		squareConv(112, 3, 1, 32, 32, 32), squareConv(112, 3, 2, 96, 96, 96), squareConv(56, 3, 1, 144, 144, 144),
		squareConv(14, 3, 1, 384, 384, 384), squareConv(7, 3, 1, 960, 960, 960), squareConv(40, 5, 1, 192, 192, 192),
	} {
		axis := s.Axes[2]
		name := fmt.Sprintf("side%d_kernel%d_stride%d_%dto%d_groups%d", axis.Input, axis.Kernel, axis.Stride, s.In, s.Out, s.Groups)
		b.Run(name, func(b *testing.B) {
			forEachISA(b, func(b *testing.B) {
				d := newDice(b)
				x, w, y := d.convOperands(&s)
				c := Conv{ConvShape: s, X: d.alignedOperand(len(x)), Y: alignedFloats(len(y)), Filter: PackConvFilter(w, &s)}
				c.Bias, c.Activation.Kind = d.operand(s.Out), ActRelu
				benchmarkChunks(b, &c, s.OutputPixels()*len(w))
			})
		})
	}
}
