package vision_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/vision"
	. "github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func TestResize(t *testing.T) {
	x, floats := F32(Shape{4}, 0, 4, 8, 20), tensor.Vector[float32]
	linear := func(coordinates vision.Coordinates) vision.Resize {
		return vision.Resize{Mode: vision.InterpolateLinear, Coordinates: coordinates}
	}
	RunAndSpoil(t,
		Gives("half pixel", linear(vision.HalfPixel), Tensors{x, Int64s(8)}, floats(0, 1, 3, 5, 7, 11, 17, 20)),
		Gives("corners", linear(vision.AlignCorners), Tensors{x, Int64s(3)}, floats(0, 6, 20)),
		Gives("asymmetric", linear(vision.Asymmetric), Tensors{x, op.Absent, floats(0.8)}, floats(0, 5, 14)),
		Gives("symmetric", linear(vision.HalfPixelSymmetric), Tensors{x, op.Absent, floats(0.4)}, floats(6)),
		Gives("lone pixel", linear(vision.HalfPixelOrFirst), Tensors{x, Int64s(1)}, floats(0)),
		Gives("region", vision.Resize{Mode: vision.InterpolateLinear, Coordinates: vision.WithinRegion, Extrapolation: -1},
			Tensors{x, Int64s(3), op.Absent, floats(0.5, 1.5)}, floats(6, 20, -1)),
		Gives("antialias", vision.Resize{Mode: vision.InterpolateLinear, Antialias: true}, Tensors{x, Int64s(2)}, floats(2.5, 13.5)),
		Gives("cubic", vision.Resize{Mode: vision.InterpolateCubic, CubicA: -0.5}, Tensors{x, Int64s(1)}, floats(5.5)),
		Gives("area", vision.Resize{Mode: vision.InterpolateArea, Coordinates: vision.Asymmetric, ByStep: true}, Tensors{x, Int64s(3)}, floats(1, 6, 17)),
		Gives("half down", vision.Resize{}, Tensors{x, Int64s(2)}, floats(0, 8)),
		Gives("half up", vision.Resize{Nearest: vision.NearestHalfUp}, Tensors{x, Int64s(2)}, floats(4, 20)),
		Gives("any type", vision.Resize{}, Tensors{I64(Shape{2, 2}, 1, 2, 3, 1<<60), Int64s(4, 3)}, I64(Shape{4, 3}, 1, 1, 2, 1, 1, 2, 3, 3, 1<<60, 3, 3, 1<<60)),
		Gives("integers", linear(vision.AlignCorners), Tensors{tensor.Vector[uint8](0, 255), Int64s(3)}, tensor.Vector[uint8](0, 127, 255)),
		Gives("proportions", vision.Resize{Aspect: vision.AspectNotLarger}, Tensors{Offsets(2, 4), Int64s(9, 2)}, F32(Shape{1, 2}, 0, 2)),
		Gives("gradient", vision.ResizeGradient{Resize: linear(vision.AlignCorners)}, Tensors{floats(1, 2, 4), Int64s(2)}, floats(2, 5)),
		Gives("translated", vision.ScaleAndTranslate{Filter: vision.FilterTriangle},
			Tensors{F32(Shape{1, 1, 2, 1}, 4, 8), Int64s(1, 3), floats(1, 1), floats(0, 0.75)}, F32(Shape{1, 1, 3, 1}, 0, 5, 8)),
		Refuses("both", vision.Resize{}, Tensors{x, Int64s(2), floats(2)}, "either sizes or scales"),
		Refuses("bad scale", vision.Resize{}, Tensors{x, op.Absent, floats(-2)}, "scale -2 is not positive"),
		Refuses("no pixels", vision.Resize{}, Tensors{floats(), Int64s(2)}, "no pixels"),
	)
}

func TestResizeIsTheSameInAnyLayout(t *testing.T) {
	eval := func(o op.Op, inputs ...*tensor.Tensor) *tensor.Tensor {
		return op.Must(op.Eval(t.Context(), o, inputs...))[0]
	}
	toLast, sizes := array.MoveAxis{From: 1, To: -1}, Int64s(7, 53)
	var cases []Case
	for mode := range vision.InterpolateCubic + 1 {
		for _, channels := range []int{3, 21} {
			x := Eighths(2, channels, 11, 19)
			want := eval(toLast, eval(vision.Resize{Mode: mode, Axes: []int{2, 3}}, x, sizes))
			cases = append(cases, Gives(fmt.Sprint(mode, channels), vision.Resize{Mode: mode, Axes: []int{1, 2}}, Tensors{eval(toLast, x), sizes}, want))
		}
	}
	Run(t, cases)
}

func TestCropAndResize(t *testing.T) {
	images, boxes := Offsets(2, 2, 3, 1), F32(Shape{2, 4}, 0, 0.25, 1, 1.25, 1, 1, 0, 0)
	RunAndSpoil(t,
		Gives("bilinear", vision.CropAndResize{Extrapolation: -1}, Tensors{images, boxes, Int64s(0, 1), Int64s(1, 3)},
			F32(Shape{2, 1, 3, 1}, 2, 3, -1, 9.5, 8.5, 7.5)),
		Gives("nearest", vision.CropAndResize{Nearest: true}, Tensors{images, boxes, Int64s(0, 1), Int64s(2, 1)}, F32(Shape{2, 2, 1, 1}, 2, 5, 10, 7)),
		Refuses("bad image", vision.CropAndResize{}, Tensors{images, boxes, Int64s(0, 2), Int64s(1, 3)}, "image index 2 is out of range"),
		Refuses("bad box", vision.CropAndResize{}, Tensors{images, F32(Shape{1, 4}, 0, 0, 1, float32(math.NaN())), Int64s(0), Int64s(1, 3)}, "not finite"),
	)
}
