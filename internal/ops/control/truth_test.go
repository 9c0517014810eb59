package control_test

import (
	"testing"

	"github.com/gerun/gerun/internal/ops/control"
	. "github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

func TestTruth(t *testing.T) {
	var cases []Case
	for x, want := range map[*tensor.Tensor]bool{
		tensor.Scalar(false): false, Scalar[float32](0.5): true, Scalar[int64](0): false,
		tensor.Scalar(""): false, tensor.Scalar("0"): true, tensor.Vector(false): true, F32(Shape{2, 0}): false,
	} {
		cases = append(cases, Case{Name: x.String(), Op: control.Truth{}, In: Tensors{x}, Want: Tensors{tensor.Scalar(want)}})
	}
	Run(t, cases)
}
