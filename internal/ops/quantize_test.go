package ops_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func TestQuantize(t *testing.T) {
	x, unsigned := f32(shape{2, 3}, 1, 3, 1e9, -4, 8, 12), opstest.T[uint8]
	rows, blocks := ops.Granularity{}, ops.Granularity{Axis: -1, Block: 2}
	opstest.Run(t, []opstest.Case{
		{Name: "tensor", Op: ops.Quantize{To: tensor.Uint8}, In: list{x, scalar[float32](2)}, Want: list{unsigned(shape{2, 3}, 0, 2, 255, 0, 4, 6)}},
		{
			Name: "axis", Op: ops.Quantize{Granularity: rows}, In: list{x, f32(shape{2}, 1, 4), tensor.Vector[int16](1, -1)},
			Want: list{opstest.T[int16](shape{2, 3}, 2, 4, 32767, -2, 1, 2)},
		},
		{
			Name: "blocks", Op: ops.Dequantize{Granularity: blocks},
			In:   list{unsigned(shape{2, 3}, 1, 2, 3, 4, 5, 6), f32(shape{2, 2}, 1, 2, 3, 4), unsigned(shape{2, 2}, 0, 1, 5, 0)},
			Want: list{f32(shape{2, 3}, 1, 2, 4, -3, 0, 24)},
		},
		{Name: "wrong scales", Op: ops.Quantize{To: tensor.Int8}, In: list{x, f32(shape{3}, 1, 1, 1)}, Err: "scales of shape [2]"},
		{Name: "range", Op: ops.QuantizeRange{}, In: list{f32(shape{2}, -10, 500)}, Want: list{scalar[float32](2), scalar[uint8](5)}},
		{Name: "no range", Op: ops.QuantizeRange{}, In: list{f32(shape{1}, 0)}, Want: list{scalar[float32](1), scalar[uint8](0)}},
	})
}

func TestQuantizedProductsAreExact(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	large := func(dims ...int) (narrow, wide *tensor.Tensor) {
		values := make([]uint8, tensor.Shape(dims).Len())
		for i := range values {
			values[i] = uint8(random.Uint32()) | 0x80
		}
		narrow = opstest.T(dims, values...)
		return narrow, op.Must(narrow.Convert(tensor.Int32))
	}
	check := func(name string, o ops.QuantizedProduct, plain op.Op, xShape, wShape shape) {
		x, wideX := large(xShape...)
		w, wideW := large(wShape...)
		_, bias := large(wShape[len(wShape)-1])
		opstest.Run(t, []opstest.Case{{Name: name, Op: o, In: list{x, w, op.Absent, op.Absent, bias}, Want: op.Must(op.Eval(t.Context(), plain, wideX, wideW, bias))}})
	}
	check("one digit", ops.QuantizedProduct{}, ops.MatMul{}, shape{3, 40}, shape{40, 19})
	check("two digits", ops.QuantizedProduct{}, ops.MatMul{}, shape{3, 2000}, shape{2000, 19})
	check("in int32", ops.QuantizedProduct{}, ops.MatMul{}, shape{2, 20000}, shape{20000, 2})
	check("no Winograd", ops.QuantizedProduct{Convolve: true, Groups: 1}, ops.Conv{}, shape{1, 26, 26, 16}, shape{3, 3, 16, 16})
}

func TestQuantizedProductParameters(t *testing.T) {
	x, w := opstest.T[uint8](shape{2, 2}, 1, 2, 3, 4), opstest.T[int8](shape{2, 2}, 1, -1, 2, 3)
	scaled := list{x, w, op.Absent, op.Absent, op.Absent, scalar[float32](2), f32(shape{2}, 1, 10)}
	opstest.Run(t, []opstest.Case{
		{
			Name: "zeros by row and column", Op: ops.QuantizedProduct{}, In: list{x, w, tensor.Vector[uint8](1, 2), tensor.Vector[int8](0, 1)},
			Want: list{i32(shape{2, 2}, 2, 2, 5, 2)},
		},
		{Name: "to floats", Op: ops.QuantizedProduct{}, In: scaled, Want: list{f32(shape{2, 2}, 10, 100, 22, 180)}},
		{
			Name: "to bytes", Op: ops.QuantizedProduct{}, In: slices.Concat(scaled, list{scalar[float32](4), scalar[int8](100)}),
			Want: list{opstest.T[int8](shape{2, 2}, 102, 125, 106, 127)},
		},
		{Name: "floats", Op: ops.QuantizedProduct{}, In: list{f32(shape{1, 2}, 1, 2), w}, Err: "float32 is not supported"},
	})
}
