package ops_test

import (
	"testing"

	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/internal/ops/opstest"
	"github.com/gerun/gerun/tensor"
)

func TestCast(t *testing.T) {
	x := f32(shape{3}, -1.7, 0, 2.9)
	opstest.Run(t, []opstest.Case{
		{Name: "toward zero", Op: ops.Cast{To: tensor.Int32}, In: list{x}, Want: list{i32(shape{3}, -1, 0, 2)}},
		{Name: "to bool", Op: ops.Cast{To: tensor.Bool}, In: list{x}, Want: list{tensor.Vector(true, false, true)}},
		{Name: "same type", Op: ops.Cast{To: tensor.Float32}, In: list{x}, Want: list{x}},
		{Name: "like", Op: ops.CastLike{}, In: list{x, scalar[int64](0)}, Want: list{i64(shape{3}, -1, 0, 2)}},
	})
}
