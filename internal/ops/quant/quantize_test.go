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
	check := func(name string, o quant.QuantizedProduct, plain op.Op, xShape, wShape Shape) {
		x, wideX := large(xShape...)
		w, wideW := large(wShape...)
		_, bias := large(wShape[len(wShape)-1])
		Run(t, []Case{{Name: name, Op: o, In: Tensors{x, w, op.Absent, op.Absent, bias}, Want: op.Must(op.Eval(t.Context(), plain, wideX, wideW, bias))}})
	}
	check("one digit", quant.QuantizedProduct{}, linear.MatMul{}, Shape{3, 40}, Shape{40, 19})
	check("two digits", quant.QuantizedProduct{}, linear.MatMul{}, Shape{3, 2000}, Shape{2000, 19})
	check("in int32", quant.QuantizedProduct{}, linear.MatMul{}, Shape{2, 20000}, Shape{20000, 2})
	check("no Winograd", quant.QuantizedProduct{Convolve: true, Groups: 1}, linear.Conv{}, Shape{1, 26, 26, 16}, Shape{3, 3, 16, 16})
}

func TestQuantizedProductParameters(t *testing.T) {
	x, w := T[uint8](Shape{2, 2}, 1, 2, 3, 4), T[int8](Shape{2, 2}, 1, -1, 2, 3)
	scaled := Tensors{x, w, op.Absent, op.Absent, op.Absent, Scalar[float32](2), F32(Shape{2}, 1, 10)}
	Run(t, []Case{
		{
			Name: "zeros by row and column", Op: quant.QuantizedProduct{}, In: Tensors{x, w, tensor.Vector[uint8](1, 2), tensor.Vector[int8](0, 1)},
			Want: Tensors{I32(Shape{2, 2}, 2, 2, 5, 2)},
		},
		{Name: "to floats", Op: quant.QuantizedProduct{}, In: scaled, Want: Tensors{F32(Shape{2, 2}, 10, 100, 22, 180)}},
		{
			Name: "to bytes", Op: quant.QuantizedProduct{}, In: slices.Concat(scaled, Tensors{Scalar[float32](4), Scalar[int8](100)}),
			Want: Tensors{T[int8](Shape{2, 2}, 102, 125, 106, 127)},
		},
		{Name: "floats", Op: quant.QuantizedProduct{}, In: Tensors{F32(Shape{1, 2}, 1, 2), w}, Err: "float32 is not supported"},
	})
}
