package vision_test

import (
	"math"
	"testing"

	"github.com/gerun/gerun/internal/ops/vision"
	. "github.com/gerun/gerun/internal/testing/opstest"
)

func TestSampling(t *testing.T) {
	x, grid := SignalOf(10, 20, 40), SignalOf(-2, 0.25, 1.5)
	corners := func(mode vision.Interpolation, padding vision.SamplePadding) vision.GridSample {
		return vision.GridSample{Mode: mode, Padding: padding, AlignCorners: true}
	}
	image, box := Offsets(1, 4, 4, 1), F32(Shape{1, 4}, 0, 0, 8, 4)
	roi := vision.RoiAlign{Height: 1, Width: 2, Scale: 0.5, HalfPixel: true}
	RunAndSpoil(t,
		Gives("zeros", corners(vision.InterpolateLinear, vision.SampleZeros), Tensors{x, grid}, SignalOf(0, 25, 20)),
		Gives("border", corners(vision.InterpolateNearest, vision.SampleBorder), Tensors{x, grid}, SignalOf(10, 20, 40)),
		Gives("reflection", corners(vision.InterpolateLinear, vision.SampleReflection), Tensors{x, grid}, SignalOf(20, 25, 30)),
		Gives("cubic", corners(vision.InterpolateCubic, vision.SampleBorder), Tensors{x, SignalOf(0.5)}, SignalOf(30.9375)),
		Gives("padding hides infinity", corners(vision.InterpolateLinear, vision.SampleZeros), Tensors{SignalOf(float32(math.Inf(1)), 1), SignalOf(9)}, SignalOf(0)),
		Gives("x comes first", vision.GridSample{Mode: vision.InterpolateLinear}, Tensors{image, F32(Shape{1, 1, 1, 2}, 0.5, -0.25)}, F32(Shape{1, 1, 1, 1}, 6.5)),
		Gives("affine", vision.AffineGrid{}, Tensors{F32(Shape{1, 2, 3}, 2, 0, 1, 4, 1, 0), Int64s(1, 3, 1, 2)}, F32(Shape{1, 1, 2, 2}, 0, -2, 2, 2)),
		Gives("regions", roi, Tensors{image, box, Int64s(0)}, F32(Shape{1, 1, 2, 1}, 2.5, 4.5)),
		Refuses("vast region", roi, Tensors{image, F32(Shape{1, 4}, 0, 0, 1e9, 1e9), Int64s(0)}, "box 0 needs more than"),
		Gives("deformed", vision.DeformConv{Groups: 1, OffsetGroups: 1},
			Tensors{x, TapsOf(1, 10), F32(Shape{1, 2, 2}, 0.5, 0, 0, 0.5), F32(Shape{1}, 1), F32(Shape{1, 2, 2}, 1, 1, 2, 1)}, SignalOf(216, 241)),
	)
}
