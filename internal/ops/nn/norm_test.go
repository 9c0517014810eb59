package nn_test

import (
	"testing"

	"github.com/gerun/gerun/internal/ops/nn"
	. "github.com/gerun/gerun/internal/testing/opstest"
)

func TestNorms(t *testing.T) {
	x, scale, bias := F32(Shape{2, 2}, 1, 3, 10, 2), F32(Shape{2}, 2, 3), F32(Shape{2}, 10, 20)
	image := F32(Shape{1, 2, 2}, 1, 3, 10, 2)
	RunAndSpoil(t,
		Gives("layer", nn.LayerNorm{Axis: -1}, Tensors{x, scale, bias}, F32(Shape{2, 2}, 8, 23, 12, 17)),
		Gives("statistics", nn.LayerNorm{Axis: 1, Statistics: true}, Tensors{x},
			F32(Shape{2, 2}, -1, 1, 1, -1), F32(Shape{2, 1}, 2, 6), F32(Shape{2, 1}, 1, 0.25)),
		Gives("a scale for each row", nn.LayerNorm{Axis: 1}, Tensors{x, F32(Shape{2, 1}, 2, 3)}, F32(Shape{2, 2}, -2, 2, 3, -3)),
		Gives("RMS", nn.LayerNorm{RMS: true, Epsilon: 11}, Tensors{F32(Shape{2}, 1, -3), scale}, F32(Shape{2}, 0.5, -2.25)),
		Refuses("a larger scale", nn.LayerNorm{}, Tensors{scale, x}, "must broadcast to the input"),
		Gives("instance", nn.GroupNorm{}, Tensors{image, scale, bias}, F32(Shape{1, 2, 2}, 8, 12, 23, 17)),
		Gives("group", nn.GroupNorm{Groups: 1, Epsilon: 3.5}, Tensors{image, scale, bias}, F32(Shape{1, 2, 2}, 8.5, 9.5, 24.5, 18.5)),
		Refuses("uneven groups", nn.GroupNorm{Groups: 3}, Tensors{image, scale, bias}, "2 channels do not make 3 groups"),
		Gives("response", nn.ResponseNorm{After: 1, Bias: 7, Alpha: 2, Beta: 0.5}, Tensors{F32(Shape{1, 2}, 0, 3)}, F32(Shape{1, 2}, 0, 0.6)),
	)
	Run(t, []Case{
		AgainstFloat64(t, "long rows", nn.LayerNorm{Axis: 1}, Eighths(50, 7, 111), Eighths(7, 111), Eighths(1, 7, 111)),
		AgainstFloat64(t, "long RMS rows", nn.LayerNorm{Axis: 1, RMS: true}, Eighths(50, 777), Eighths(777)),
		AgainstFloat64(t, "large groups", nn.GroupNorm{Groups: 2}, Eighths(9, 6, 777), Eighths(6), Eighths(6)),
	})
}
