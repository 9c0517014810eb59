package elementwise_test

import (
	"testing"

	"github.com/gerun/gerun/internal/ops/elementwise"
	. "github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

func TestCast(t *testing.T) {
	x := F32(Shape{3}, -1.7, 0, 2.9)
	Run(t, []Case{
		{Name: "toward zero", Op: elementwise.Cast{To: tensor.Int32}, In: Tensors{x}, Want: Tensors{I32(Shape{3}, -1, 0, 2)}},
		{Name: "to bool", Op: elementwise.Cast{To: tensor.Bool}, In: Tensors{x}, Want: Tensors{tensor.Vector(true, false, true)}},
		{Name: "same type", Op: elementwise.Cast{To: tensor.Float32}, In: Tensors{x}, Want: Tensors{x}},
		{Name: "bytes", Op: elementwise.Cast{To: tensor.Float32}, In: Tensors{tensor.Vector[uint8](0, 1, 2, 3, 4, 5, 6, 255, 128)}, Want: Tensors{Float32s(0, 1, 2, 3, 4, 5, 6, 255, 128)}},
		{
			Name: "floats to text", Op: elementwise.Cast{To: tensor.String}, In: Tensors{Float32s(NaN, Inf, -Inf, 0.1, 1e10, 314.15926)},
			Want: Tensors{tensor.Vector("NaN", "INF", "-INF", "0.1", "1e+10", "314.15927")},
		},
		{Name: "integers to text", Op: elementwise.Cast{To: tensor.String}, In: Tensors{Scalar[int8](-3)}, Want: Tensors{Scalar("-3")}},
		{Name: "uint64 to text", Op: elementwise.Cast{To: tensor.String}, In: Tensors{Scalar[uint64](1 << 63)}, Want: Tensors{Scalar("9223372036854775808")}},
		{Name: "text to floats", Op: elementwise.Cast{To: tensor.Float32}, In: Tensors{tensor.Vector("1e3", " 2.5", "-INF", "nan")}, Want: Tensors{Float32s(1000, 2.5, -Inf, NaN)}},
		{Name: "text to integers", Op: elementwise.Cast{To: tensor.Int64}, In: Tensors{tensor.Vector("-9007199254740993", "2.7")}, Want: Tensors{tensor.Vector[int64](-9007199254740993, 2)}},
		{Name: "not a number", Op: elementwise.Cast{To: tensor.Float32}, In: Tensors{Scalar("abc")}, Err: `cannot convert "abc" to float32`},
		{Name: "not an integer", Op: elementwise.Cast{To: tensor.Int32}, In: Tensors{Scalar("nan")}, Err: "cannot convert"},
		{Name: "like", Op: elementwise.CastLike{}, In: Tensors{x, Scalar[int64](0)}, Want: Tensors{I64(Shape{3}, -1, 0, 2)}},
	})
}

func TestBitcast(t *testing.T) {
	Run(t, []Case{
		{Name: "same size", Op: elementwise.Bitcast{To: tensor.Int32}, In: Tensors{Float32s(1)}, Want: Tensors{tensor.Vector[int32](0x3f800000)}},
		{Name: "smaller", Op: elementwise.Bitcast{To: tensor.Uint8}, In: Tensors{Scalar[uint16](0x0707)}, Want: Tensors{tensor.Vector[uint8](7, 7)}},
		{Name: "larger", Op: elementwise.Bitcast{To: tensor.Uint16}, In: Tensors{tensor.Vector[uint8](7, 7)}, Want: Tensors{Scalar[uint16](0x0707)}},
		{Name: "bool", Op: elementwise.Bitcast{To: tensor.Bool}, In: Tensors{tensor.Vector[uint8](0, 7)}, Want: Tensors{tensor.Vector(false, true)}},
		{Name: "wrong last axis", Op: elementwise.Bitcast{To: tensor.Float64}, In: Tensors{Float32s(1)}, Err: "last dimension of 2"},
		{Name: "another size", Op: elementwise.Bitcast{To: tensor.Uint8, SameSize: true}, In: Tensors{Float32s(1)}, Err: "cannot read the bytes"},
		{Name: "text", Op: elementwise.Bitcast{To: tensor.Complex128}, In: Tensors{Scalar("a")}, Err: "cannot read the bytes"},
	})
}
