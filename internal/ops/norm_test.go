package ops_test

import (
	"testing"

	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/internal/testing/opstest"
)

func TestNorms(t *testing.T) {
	x, scale, bias := f32(shape{2, 2}, 1, 3, 10, 2), f32(shape{2}, 2, 3), f32(shape{2}, 10, 20)
	image := f32(shape{1, 2, 2}, 1, 3, 10, 2)
	runArrayCases(t,
		gives("layer", ops.LayerNorm{Axis: -1}, list{x, scale, bias}, f32(shape{2, 2}, 8, 23, 12, 17)),
		gives("statistics", ops.LayerNorm{Axis: 1, Statistics: true}, list{x},
			f32(shape{2, 2}, -1, 1, 1, -1), f32(shape{2, 1}, 2, 6), f32(shape{2, 1}, 1, 0.25)),
		gives("a scale for each row", ops.LayerNorm{Axis: 1}, list{x, f32(shape{2, 1}, 2, 3)}, f32(shape{2, 2}, -2, 2, 3, -3)),
		gives("RMS", ops.LayerNorm{RMS: true, Epsilon: 11}, list{f32(shape{2}, 1, -3), scale}, f32(shape{2}, 0.5, -2.25)),
		refuses("a larger scale", ops.LayerNorm{}, list{scale, x}, "must broadcast to the input"),
		gives("instance", ops.GroupNorm{}, list{image, scale, bias}, f32(shape{1, 2, 2}, 8, 12, 23, 17)),
		gives("group", ops.GroupNorm{Groups: 1, Epsilon: 3.5}, list{image, scale, bias}, f32(shape{1, 2, 2}, 8.5, 9.5, 24.5, 18.5)),
		refuses("uneven groups", ops.GroupNorm{Groups: 3}, list{image, scale, bias}, "2 channels do not make 3 groups"),
		gives("response", ops.ResponseNorm{After: 1, Bias: 7, Alpha: 2, Beta: 0.5}, list{f32(shape{1, 2}, 0, 3)}, f32(shape{1, 2}, 0, 0.6)),
	)
	opstest.Run(t, []opstest.Case{
		againstFloat64(t, "long rows", ops.LayerNorm{Axis: 1}, eighths(50, 7, 111), eighths(7, 111), eighths(1, 7, 111)),
		againstFloat64(t, "long RMS rows", ops.LayerNorm{Axis: 1, RMS: true}, eighths(50, 777), eighths(777)),
		againstFloat64(t, "large groups", ops.GroupNorm{Groups: 2}, eighths(9, 6, 777), eighths(6), eighths(6)),
	})
}
