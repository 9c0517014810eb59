package ops_test

import (
	"testing"

	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

func TestTruth(t *testing.T) {
	var cases []opstest.Case
	for x, want := range map[*tensor.Tensor]bool{
		tensor.Scalar(false): false, scalar[float32](0.5): true, scalar[int64](0): false,
		tensor.Scalar(""): false, tensor.Scalar("0"): true, tensor.Vector(false): true, f32(shape{2, 0}): false,
	} {
		cases = append(cases, opstest.Case{Name: x.String(), Op: ops.Truth{}, In: list{x}, Want: list{tensor.Scalar(want)}})
	}
	opstest.Run(t, cases)
}
