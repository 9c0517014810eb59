package quant_test

import (
	"slices"
	"testing"

	"github.com/gerun/gerun/internal/ops/linear"
	"github.com/gerun/gerun/internal/ops/quant"
	. "github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/internal/testing/seed"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func TestQuantize(t *testing.T) {
	x, unsigned := F32(Shape{2, 3}, 1, 3, 1e9, -4, 8, 12), T[uint8]
	rows, blocks := quant.Granularity{}, quant.Granularity{Axis: -1, Block: 2}
	Run(t, []Case{
		{Name: "tensor", Op: quant.Quantize{To: tensor.Uint8}, In: Tensors{x, Scalar[float32](2)}, Want: Tensors{unsigned(Shape{2, 3}, 0, 2, 255, 0, 4, 6)}},
		{
			Name: "axis", Op: quant.Quantize{Granularity: rows}, In: Tensors{x, F32(Shape{2}, 1, 4), tensor.Vector[int16](1, -1)},
			Want: Tensors{T[int16](Shape{2, 3}, 2, 4, 32767, -2, 1, 2)},
		},
		{
			Name: "blocks", Op: quant.Dequantize{Granularity: blocks},
			In:   Tensors{unsigned(Shape{2, 3}, 1, 2, 3, 4, 5, 6), F32(Shape{2, 2}, 1, 2, 3, 4), unsigned(Shape{2, 2}, 0, 1, 5, 0)},
			Want: Tensors{F32(Shape{2, 3}, 1, 2, 4, -3, 0, 24)},
		},
		{Name: "wrong scales", Op: quant.Quantize{To: tensor.Int8}, In: Tensors{x, F32(Shape{3}, 1, 1, 1)}, Err: "scales of shape [2]"},
		{Name: "range", Op: quant.QuantizeRange{}, In: Tensors{F32(Shape{2}, -10, 500)}, Want: Tensors{Scalar[float32](2), Scalar[uint8](5)}},
		{
			Name: "long range", Op: quant.QuantizeRange{}, In: Tensors{tensor.Vector(slices.Concat(make([]float32, 5000), []float32{-10}, make([]float32, 9000), []float32{500})...)},
			Want: Tensors{Scalar[float32](2), Scalar[uint8](5)},
		},
		{Name: "no range", Op: quant.QuantizeRange{}, In: Tensors{F32(Shape{1}, 0)}, Want: Tensors{Scalar[float32](1), Scalar[uint8](0)}},
	})
}

func TestQuantizedProductsAreExact(t *testing.T) {
	random := seed.Rand()
	large := func(dims ...int) (narrow, wide *tensor.Tensor) {
		values := make([]uint8, tensor.Shape(dims).Len())
		for i := range values {
			values[i] = uint8(random.Uint32()) | 0x80
		}
		narrow = T(dims, values...)
		return narrow, op.Must(narrow.Convert(tensor.Int32))
	}
	check := func(name string, o quant.Product, plain op.Op, xShape, wShape Shape) {
		x, wideX := large(xShape...)
		w, wideW := large(wShape...)
		_, bias := large(wShape[len(wShape)-1])
		Run(t, []Case{{Name: name, Op: o, In: Tensors{x, w, op.Absent, op.Absent, bias}, Want: op.Must(op.Eval(t.Context(), plain, wideX, wideW, bias))}})
	}
	check("matrix", quant.Product{}, linear.MatMul{}, Shape{2, 3, 41}, Shape{41, 19})
	check("sums past a float's digits", quant.Product{}, linear.MatMul{}, Shape{2, 20000}, Shape{20000, 2})
	check("batches", quant.Product{}, linear.MatMul{}, Shape{2, 1, 3, 5}, Shape{4, 5, 6})
	check("a vector by a batch", quant.Product{}, linear.MatMul{}, Shape{5}, Shape{4, 5, 6})
	check("no terms", quant.Product{}, linear.MatMul{}, Shape{2, 0}, Shape{0, 3})
	check("no rows", quant.Product{}, linear.MatMul{}, Shape{0, 2}, Shape{2, 3})
	check("convolution", quant.Product{Convolve: true, Groups: 1}, linear.Conv{}, Shape{1, 26, 26, 16}, Shape{3, 3, 16, 16})
	same := linear.Window{Padding: linear.PadSameUpper}
	check("depthwise", quant.Product{Convolve: true, Window: same, Groups: 24}, linear.Conv{Window: same}, Shape{2, 9, 24}, Shape{5, 1, 24})
}

func TestBytesBetweenProducts(t *testing.T) {
	a, b, one, zero := T[uint8](Shape{2}, 3, 250), T[int8](Shape{2}, -9, 20), Scalar[float32](1), Scalar[int8](0)
	add := func(b *tensor.Tensor) Tensors {
		return Tensors{a, Scalar[float32](0.5), Scalar[uint8](1), b, one, zero, one, zero}
	}
	table := make([]int8, 256)
	table[247], table[20] = 5, -6
	Run(t, []Case{
		{Name: "add", Op: quant.Add{}, In: add(b), Want: Tensors{T[int8](Shape{2}, -8, 127)}},
		{Name: "clipped", Op: quant.Add{Clip: quant.Clip{Set: true, High: 6}}, In: add(b), Want: Tensors{T[int8](Shape{2}, 0, 6)}},
		{Name: "broadcast", Op: quant.Add{}, In: add(T[int8](Shape{2, 1}, -9, 0)), Want: Tensors{T[int8](Shape{2, 2}, -8, 116, 1, 124)}},
		{Name: "look up", Op: quant.Lookup{}, In: Tensors{b, tensor.Vector(table...)}, Want: Tensors{T[int8](Shape{2}, 5, -6)}},
		{Name: "short table", Op: quant.Lookup{}, In: Tensors{b, b}, Err: "256 bytes"},
	})
}

func TestQuantizedProductParameters(t *testing.T) {
	x, w := T[uint8](Shape{2, 2}, 1, 2, 3, 4), T[int8](Shape{2, 2}, 1, -1, 2, 3)
	scaled := Tensors{x, w, op.Absent, op.Absent, op.Absent, Scalar[float32](2), F32(Shape{2}, 1, 10)}
	Run(t, []Case{
		{
			Name: "zeros by row and column", Op: quant.Product{}, In: Tensors{x, w, tensor.Vector[uint8](1, 2), tensor.Vector[int8](0, 1)},
			Want: Tensors{I32(Shape{2, 2}, 2, 2, 5, 2)},
		},
		{
			Name: "zeros for each matrix", Op: quant.Product{},
			In:   Tensors{T[uint8](Shape{2, 1, 1}, 5, 7), T[int8](Shape{2, 1, 2}, 1, 2, 3, 4), T[uint8](Shape{2, 1, 1}, 1, 2), T[int8](Shape{2, 1, 2}, 0, 1, 1, 1)},
			Want: Tensors{I32(Shape{2, 1, 2}, 4, 4, 10, 15)},
		},
		{Name: "by a vector", Op: quant.Product{}, In: Tensors{x, tensor.Vector[int8](1, -3), tensor.Vector[uint8](1, 2)}, Want: Tensors{I32(Shape{2}, -3, -5)}},
		{
			Name: "a bias for each row", Op: quant.Product{Clip: quant.Clip{Set: true, Low: 4, High: 100}},
			In:   slices.Concat(scaled[:4], Tensors{I32(Shape{2, 1}, -5, 1)}, scaled[5:], Tensors{Scalar[float32](4), Scalar[int8](10)}),
			Want: Tensors{T[int8](Shape{2, 2}, 11, 11, 16, 35)},
		},
		{
			Name: "shifted", Op: quant.Product{}, In: slices.Concat(scaled, Tensors{op.Absent, op.Absent, F32(Shape{2}, 0.5, -1)}),
			Want: Tensors{F32(Shape{2, 2}, 10.5, 99, 22.5, 179)},
		},
		{Name: "too many zeros", Op: quant.Product{}, In: Tensors{x, w, op.Absent, tensor.Vector[int8](0, 1, 2)}, Err: "do not suit the weights"},
		{Name: "to floats", Op: quant.Product{}, In: scaled, Want: Tensors{F32(Shape{2, 2}, 10, 100, 22, 180)}},
		{
			Name: "to bytes", Op: quant.Product{}, In: slices.Concat(scaled, Tensors{Scalar[float32](4), Scalar[int8](100)}),
			Want: Tensors{T[int8](Shape{2, 2}, 102, 125, 106, 127)},
		},
		{Name: "floats", Op: quant.Product{}, In: Tensors{F32(Shape{1, 2}, 1, 2), w}, Err: "float32 is not supported"},
	})
}
