package ops_test

import (
	"math"
	"testing"

	"github.com/gerun/gerun/internal/ops"
)

func TestSampling(t *testing.T) {
	x, grid := signalOf(10, 20, 40), signalOf(-2, 0.25, 1.5)
	corners := func(mode ops.Interpolation, padding ops.SamplePadding) ops.GridSample {
		return ops.GridSample{Mode: mode, Padding: padding, AlignCorners: true}
	}
	image, box := offsets(1, 4, 4, 1), f32(shape{1, 4}, 0, 0, 8, 4)
	roi := ops.RoiAlign{Height: 1, Width: 2, Scale: 0.5, HalfPixel: true}
	runArrayCases(t,
		gives("zeros", corners(ops.InterpolateLinear, ops.SampleZeros), list{x, grid}, signalOf(0, 25, 20)),
		gives("border", corners(ops.InterpolateNearest, ops.SampleBorder), list{x, grid}, signalOf(10, 20, 40)),
		gives("reflection", corners(ops.InterpolateLinear, ops.SampleReflection), list{x, grid}, signalOf(20, 25, 30)),
		gives("cubic", corners(ops.InterpolateCubic, ops.SampleBorder), list{x, signalOf(0.5)}, signalOf(30.9375)),
		gives("padding hides infinity", corners(ops.InterpolateLinear, ops.SampleZeros), list{signalOf(float32(math.Inf(1)), 1), signalOf(9)}, signalOf(0)),
		gives("x comes first", ops.GridSample{Mode: ops.InterpolateLinear}, list{image, f32(shape{1, 1, 1, 2}, 0.5, -0.25)}, f32(shape{1, 1, 1, 1}, 6.5)),
		gives("affine", ops.AffineGrid{}, list{f32(shape{1, 2, 3}, 2, 0, 1, 4, 1, 0), indexList(1, 3, 1, 2)}, f32(shape{1, 1, 2, 2}, 0, -2, 2, 2)),
		gives("regions", roi, list{image, box, indexList(0)}, f32(shape{1, 1, 2, 1}, 2.5, 4.5)),
		refuses("vast region", roi, list{image, f32(shape{1, 4}, 0, 0, 1e9, 1e9), indexList(0)}, "box 0 needs more than"),
		gives("deformed", ops.DeformConv{Groups: 1, OffsetGroups: 1},
			list{x, tapsOf(1, 10), f32(shape{1, 2, 2}, 0.5, 0, 0, 0.5), f32(shape{1}, 1), f32(shape{1, 2, 2}, 1, 1, 2, 1)}, signalOf(216, 241)),
	)
}
