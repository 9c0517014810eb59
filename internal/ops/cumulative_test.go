package ops_test

import (
	"testing"

	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

func TestCumulative(t *testing.T) {
	x := f32(shape{2, 3}, 1, 2, 3, 4, 5, 6)
	opstest.Run(t, []opstest.Case{
		{Name: "sum", Op: ops.Cumulative{}, In: list{x, scalar[int32](1)}, Want: list{f32(shape{2, 3}, 1, 3, 6, 4, 9, 15)}},
		{Name: "exclusive", Op: ops.Cumulative{Exclusive: true}, In: list{x, scalar[int64](0)}, Want: list{f32(shape{2, 3}, 0, 0, 0, 1, 2, 3)}},
		{
			Name: "reverse product", Op: ops.Cumulative{Product: true, Reverse: true},
			In: list{tensor.Vector[int64](2, 3, 4), scalar[int32](-1)}, Want: list{tensor.Vector[int64](24, 12, 4)},
		},
		{Name: "empty", Op: ops.Cumulative{}, In: list{f32(shape{2, 0}), scalar[int32](0)}, Want: list{f32(shape{2, 0})}},
		{Name: "bad axis", Op: ops.Cumulative{}, In: list{x, scalar[int32](2)}, Err: "axis 2 is out of range"},
		{Name: "bad type", Op: ops.Cumulative{}, In: list{tensor.Vector("a"), scalar[int32](0)}, Err: "string is not supported"},
	})
}
