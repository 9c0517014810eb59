package control_test

import (
	"testing"

	"github.com/gerun/gerun/internal/ops/control"
	. "github.com/gerun/gerun/internal/testing/opstest"
)

func TestAssert(t *testing.T) {
	data := I32(Shape{4}, 1, 2, 3, 4)
	Run(t, []Case{
		{Name: "holds", Op: control.Assert{}, In: Tensors{Scalar(true), data}},
		{Name: "fails", Op: control.Assert{Show: 3}, In: Tensors{Scalar(false), Scalar("too hot:"), data}, Err: "too hot: [1 2 ... 4]"},
		{Name: "control characters", Op: control.Assert{}, In: Tensors{Scalar(false), Scalar("\x1b[2J")}, Err: `"\x1b[2J"`},
	})
}
