package vision_test

import (
	"testing"

	"github.com/gerun/gerun/internal/ops/vision"
	. "github.com/gerun/gerun/internal/testing/opstest"
	"github.com/gerun/gerun/tensor"
)

func TestRecolour(t *testing.T) {
	rgb, hsv := F32(Shape{3, 3}, 1, 0, 0, 0.25, 0.25, 0.5, 0.5, 0.5, 0.5), F32(Shape{3, 3}, 0, 1, 1, 2.0/3, 0.5, 0.5, 0, 0, 0.5)
	RunAndSpoil(t,
		Gives("to HSV", vision.Recolour{}, Tensors{rgb}, hsv),
		Gives("to RGB", vision.Recolour{Change: vision.HSVToRGB}, Tensors{hsv}, rgb),
		Gives("hue", vision.Recolour{Change: vision.ShiftHue}, Tensors{rgb, Scalar[float32](-0.5)}, F32(Shape{3, 3}, 0, 1, 1, 0.5, 0.5, 0.25, 0.5, 0.5, 0.5)),
		Gives("saturation", vision.Recolour{Change: vision.ScaleSaturation}, Tensors{rgb, Scalar[float32](4)}, F32(Shape{3, 3}, 1, 0, 0, 0, 0, 0.5, 0.5, 0.5, 0.5)),
		Refuses("two channels", vision.Recolour{}, Tensors{F32(Shape{2}, 0, 0)}, "3 channels"))
}

func TestWarp(t *testing.T) {
	shifted := func(by float32) Tensors {
		return Tensors{F32(Shape{1, 1, 3, 1}, 1, 2, 3), F32(Shape{1, 8}, 1, 0, by, 0, 1, 0, 0, 0), tensor.Vector[int32](1, 3), Scalar[float32](9)}
	}
	row := func(values ...float32) *tensor.Tensor { return F32(Shape{1, 1, 3, 1}, values...) }
	RunAndSpoil(t,
		Gives("constant", vision.Warp{}, shifted(1), row(2, 3, 9)),
		Gives("bilinear", vision.Warp{Bilinear: true}, shifted(0.5), row(1.5, 2.5, 6)),
		Gives("reflect", vision.Warp{Edge: vision.WarpReflect}, shifted(-2), row(2, 1, 1)),
		Gives("wrap", vision.Warp{Edge: vision.WarpWrap}, shifted(1), row(2, 3, 1)),
		Gives("nearest", vision.Warp{Edge: vision.WarpNearest}, shifted(2), row(3, 3, 3)))
}
