package ops_test

import (
	"testing"

	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

func TestCast(t *testing.T) {
	x := f32(shape{3}, -1.7, 0, 2.9)
	opstest.Run(t, []opstest.Case{
		{Name: "toward zero", Op: ops.Cast{To: tensor.Int32}, In: list{x}, Want: list{i32(shape{3}, -1, 0, 2)}},
		{Name: "to bool", Op: ops.Cast{To: tensor.Bool}, In: list{x}, Want: list{tensor.Vector(true, false, true)}},
		{Name: "same type", Op: ops.Cast{To: tensor.Float32}, In: list{x}, Want: list{x}},
		{Name: "bytes", Op: ops.Cast{To: tensor.Float32}, In: list{tensor.Vector[uint8](0, 1, 2, 3, 4, 5, 6, 255, 128)}, Want: list{floats32(0, 1, 2, 3, 4, 5, 6, 255, 128)}},
		{
			Name: "floats to text", Op: ops.Cast{To: tensor.String}, In: list{floats32(notANumber, infinite, -infinite, 0.1, 1e10, 314.15926)},
			Want: list{tensor.Vector("NaN", "INF", "-INF", "0.1", "1e+10", "314.15927")},
		},
		{Name: "integers to text", Op: ops.Cast{To: tensor.String}, In: list{scalar[int8](-3)}, Want: list{scalar("-3")}},
		{Name: "uint64 to text", Op: ops.Cast{To: tensor.String}, In: list{scalar[uint64](1 << 63)}, Want: list{scalar("9223372036854775808")}},
		{Name: "text to floats", Op: ops.Cast{To: tensor.Float32}, In: list{tensor.Vector("1e3", " 2.5", "-INF", "nan")}, Want: list{floats32(1000, 2.5, -infinite, notANumber)}},
		{Name: "text to integers", Op: ops.Cast{To: tensor.Int64}, In: list{tensor.Vector("-9007199254740993", "2.7")}, Want: list{tensor.Vector[int64](-9007199254740993, 2)}},
		{Name: "not a number", Op: ops.Cast{To: tensor.Float32}, In: list{scalar("abc")}, Err: `cannot convert "abc" to float32`},
		{Name: "not an integer", Op: ops.Cast{To: tensor.Int32}, In: list{scalar("nan")}, Err: "cannot convert"},
		{Name: "like", Op: ops.CastLike{}, In: list{x, scalar[int64](0)}, Want: list{i64(shape{3}, -1, 0, 2)}},
	})
}

func TestBitcast(t *testing.T) {
	opstest.Run(t, []opstest.Case{
		{Name: "same size", Op: ops.Bitcast{To: tensor.Int32}, In: list{floats32(1)}, Want: list{tensor.Vector[int32](0x3f800000)}},
		{Name: "smaller", Op: ops.Bitcast{To: tensor.Uint8}, In: list{scalar[uint16](0x0707)}, Want: list{tensor.Vector[uint8](7, 7)}},
		{Name: "larger", Op: ops.Bitcast{To: tensor.Uint16}, In: list{tensor.Vector[uint8](7, 7)}, Want: list{scalar[uint16](0x0707)}},
		{Name: "bool", Op: ops.Bitcast{To: tensor.Bool}, In: list{tensor.Vector[uint8](0, 7)}, Want: list{tensor.Vector(false, true)}},
		{Name: "wrong last axis", Op: ops.Bitcast{To: tensor.Float64}, In: list{floats32(1)}, Err: "last dimension of 2"},
		{Name: "another size", Op: ops.Bitcast{To: tensor.Uint8, SameSize: true}, In: list{floats32(1)}, Err: "cannot read the bytes"},
		{Name: "text", Op: ops.Bitcast{To: tensor.Complex128}, In: list{scalar("a")}, Err: "cannot read the bytes"},
	})
}
