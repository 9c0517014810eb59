package reduce_test

import (
	"testing"

	"github.com/gerun/gerun/internal/ops/reduce"
	. "github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

func TestCumulative(t *testing.T) {
	x := F32(Shape{2, 3}, 1, 2, 3, 4, 5, 6)
	Run(t, []Case{
		{Name: "sum", Op: reduce.Cumulative{}, In: Tensors{x, Scalar[int32](1)}, Want: Tensors{F32(Shape{2, 3}, 1, 3, 6, 4, 9, 15)}},
		{Name: "exclusive", Op: reduce.Cumulative{Exclusive: true}, In: Tensors{x, Scalar[int64](0)}, Want: Tensors{F32(Shape{2, 3}, 0, 0, 0, 1, 2, 3)}},
		{
			Name: "reverse product", Op: reduce.Cumulative{Product: true, Reverse: true},
			In: Tensors{tensor.Vector[int64](2, 3, 4), Scalar[int32](-1)}, Want: Tensors{tensor.Vector[int64](24, 12, 4)},
		},
		{Name: "empty", Op: reduce.Cumulative{}, In: Tensors{F32(Shape{2, 0}), Scalar[int32](0)}, Want: Tensors{F32(Shape{2, 0})}},
		{Name: "bad axis", Op: reduce.Cumulative{}, In: Tensors{x, Scalar[int32](2)}, Err: "axis 2 is out of range"},
		{Name: "bad type", Op: reduce.Cumulative{}, In: Tensors{tensor.Vector("a"), Scalar[int32](0)}, Err: "string is not supported"},
	})
}
