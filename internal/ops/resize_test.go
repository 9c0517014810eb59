package ops_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func TestResize(t *testing.T) {
	x, floats := f32(shape{4}, 0, 4, 8, 20), tensor.Vector[float32]
	linear := func(coordinates ops.Coordinates) ops.Resize {
		return ops.Resize{Mode: ops.InterpolateLinear, Coordinates: coordinates}
	}
	runArrayCases(t,
		gives("half pixel", linear(ops.HalfPixel), list{x, indexList(8)}, floats(0, 1, 3, 5, 7, 11, 17, 20)),
		gives("corners", linear(ops.AlignCorners), list{x, indexList(3)}, floats(0, 6, 20)),
		gives("asymmetric", linear(ops.Asymmetric), list{x, op.Absent, floats(0.8)}, floats(0, 5, 14)),
		gives("symmetric", linear(ops.HalfPixelSymmetric), list{x, op.Absent, floats(0.4)}, floats(6)),
		gives("lone pixel", linear(ops.HalfPixelOrFirst), list{x, indexList(1)}, floats(0)),
		gives("region", ops.Resize{Mode: ops.InterpolateLinear, Coordinates: ops.WithinRegion, Extrapolation: -1},
			list{x, indexList(3), op.Absent, floats(0.5, 1.5)}, floats(6, 20, -1)),
		gives("antialias", ops.Resize{Mode: ops.InterpolateLinear, Antialias: true}, list{x, indexList(2)}, floats(2.5, 13.5)),
		gives("cubic", ops.Resize{Mode: ops.InterpolateCubic, CubicA: -0.5}, list{x, indexList(1)}, floats(5.5)),
		gives("area", ops.Resize{Mode: ops.InterpolateArea, Coordinates: ops.Asymmetric, ByStep: true}, list{x, indexList(3)}, floats(1, 6, 17)),
		gives("half down", ops.Resize{}, list{x, indexList(2)}, floats(0, 8)),
		gives("half up", ops.Resize{Nearest: ops.NearestHalfUp}, list{x, indexList(2)}, floats(4, 20)),
		gives("any type", ops.Resize{}, list{i64(shape{2, 2}, 1, 2, 3, 1<<60), indexList(4, 3)}, i64(shape{4, 3}, 1, 1, 2, 1, 1, 2, 3, 3, 1<<60, 3, 3, 1<<60)),
		gives("integers", linear(ops.AlignCorners), list{tensor.Vector[uint8](0, 255), indexList(3)}, tensor.Vector[uint8](0, 127, 255)),
		gives("proportions", ops.Resize{Aspect: ops.AspectNotLarger}, list{offsets(2, 4), indexList(9, 2)}, f32(shape{1, 2}, 0, 2)),
		gives("gradient", ops.ResizeGradient{Resize: linear(ops.AlignCorners)}, list{floats(1, 2, 4), indexList(2)}, floats(2, 5)),
		gives("translated", ops.ScaleAndTranslate{Filter: ops.FilterTriangle},
			list{f32(shape{1, 1, 2, 1}, 4, 8), indexList(1, 3), floats(1, 1), floats(0, 0.75)}, f32(shape{1, 1, 3, 1}, 0, 5, 8)),
		refuses("both", ops.Resize{}, list{x, indexList(2), floats(2)}, "either sizes or scales"),
		refuses("bad scale", ops.Resize{}, list{x, op.Absent, floats(-2)}, "scale -2 is not positive"),
		refuses("no pixels", ops.Resize{}, list{floats(), indexList(2)}, "no pixels"),
	)
}

func TestResizeIsTheSameInAnyLayout(t *testing.T) {
	eval := func(o op.Op, inputs ...*tensor.Tensor) *tensor.Tensor {
		return op.Must(op.Eval(t.Context(), o, inputs...))[0]
	}
	toLast, sizes := ops.MoveAxis{From: 1, To: -1}, indexList(7, 53)
	var cases []opstest.Case
	for mode := range ops.InterpolateCubic + 1 {
		for _, channels := range []int{3, 21} {
			x := eighths(2, channels, 11, 19)
			want := eval(toLast, eval(ops.Resize{Mode: mode, Axes: []int{2, 3}}, x, sizes))
			cases = append(cases, gives(fmt.Sprint(mode, channels), ops.Resize{Mode: mode, Axes: []int{1, 2}}, list{eval(toLast, x), sizes}, want))
		}
	}
	opstest.Run(t, cases)
}

func TestCropAndResize(t *testing.T) {
	images, boxes := offsets(2, 2, 3, 1), f32(shape{2, 4}, 0, 0.25, 1, 1.25, 1, 1, 0, 0)
	runArrayCases(t,
		gives("bilinear", ops.CropAndResize{Extrapolation: -1}, list{images, boxes, indexList(0, 1), indexList(1, 3)},
			f32(shape{2, 1, 3, 1}, 2, 3, -1, 9.5, 8.5, 7.5)),
		gives("nearest", ops.CropAndResize{Nearest: true}, list{images, boxes, indexList(0, 1), indexList(2, 1)}, f32(shape{2, 2, 1, 1}, 2, 5, 10, 7)),
		refuses("bad image", ops.CropAndResize{}, list{images, boxes, indexList(0, 2), indexList(1, 3)}, "image index 2 is out of range"),
		refuses("bad box", ops.CropAndResize{}, list{images, f32(shape{1, 4}, 0, 0, 1, float32(math.NaN())), indexList(0), indexList(1, 3)}, "not finite"),
	)
}
