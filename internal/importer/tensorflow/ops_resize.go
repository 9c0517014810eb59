package tensorflow

import (
	"slices"
	"strings"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops/array"
	"github.com/gerun/gerun/internal/ops/elementwise"
	"github.com/gerun/gerun/internal/ops/indexing"
	"github.com/gerun/gerun/internal/ops/vision"
	"github.com/gerun/gerun/tensor"
)

func init() {
	register(table{
		"ResizeNearestNeighbor":     resize(vision.InterpolateNearest),
		"ResizeNearestNeighborGrad": nearestGradient,
		"ResizeBilinear":            resize(vision.InterpolateLinear),
		"ResizeBilinearGrad":        resizeGradient(vision.InterpolateLinear),
		"ResizeBicubic":             resize(vision.InterpolateCubic),
		"ResizeBicubicGrad":         resizeGradient(vision.InterpolateCubic),
		"ResizeArea":                resize(vision.InterpolateArea),
		"ScaleAndTranslate":         scaleAndTranslate,
		"CropAndResize":             cropAndResize,
	})
}

func (n *node) resizeOp(mode vision.Interpolation) vision.Resize {
	o := vision.Resize{Axes: []int{1, 2}, Mode: mode, Coordinates: vision.Asymmetric, Nearest: vision.NearestFloor, ByStep: true}
	corners, halves := n.Flag("align_corners", false), mode != vision.InterpolateArea && n.Flag("half_pixel_centers", false)
	switch {
	case corners && halves:
		n.Fail("align_corners and half_pixel_centers cannot both be true")
	case corners:
		o.Coordinates, o.Nearest = vision.AlignCorners, vision.NearestHalfUp
	case halves && mode == vision.InterpolateNearest:
		o.Coordinates = vision.HalfPixelUnshifted
	case halves:
		o.Coordinates = vision.HalfPixel
	}
	if mode == vision.InterpolateCubic {
		o.CubicA, o.CubicSteps = -0.75, 1024
		if halves {
			o.CubicA, o.ExcludeOutside = -0.5, true
		}
	}
	return o
}

func resize(mode vision.Interpolation) mapping {
	return func(n *node) []graph.Port {
		x := n.In(0)
		if mode != vision.InterpolateNearest && n.dtype("T", tensor.Unknown) != tensor.Float32 {
			x = n.Add(elementwise.Cast{To: tensor.Float32}, x)
		}
		return n.Emit(n.resizeOp(mode), x, n.In(1))
	}
}

func nearestGradient(n *node) []graph.Port {
	return n.As(vision.ResizeGradient{Resize: n.resizeOp(vision.InterpolateNearest)})
}

func resizeGradient(mode vision.Interpolation) mapping {
	return func(n *node) []graph.Port {
		sizes := n.Add(indexing.Gather{}, n.Add(array.Shape{}, n.In(1)), n.Ints(1, 2))
		return n.Emit(elementwise.CastLike{}, n.Add(vision.ResizeGradient{Resize: n.resizeOp(mode)}, n.In(0), sizes), n.In(1))
	}
}

func scaleAndTranslate(n *node) []graph.Port {
	name := strings.ToLower(n.Text("kernel_type", "lanczos3"))
	filter := slices.Index([]string{
		vision.FilterBox: "box", vision.FilterTriangle: "triangle", vision.FilterGaussian: "gaussian",
		vision.FilterKeys: "keyscubic", vision.FilterMitchell: "mitchellcubic",
		vision.FilterLanczos1: "lanczos1", vision.FilterLanczos3: "lanczos3", vision.FilterLanczos5: "lanczos5",
	}, name)
	if filter < 0 {
		return n.Fail("kernel_type %q is not supported", name)
	}
	return n.As(vision.ScaleAndTranslate{Filter: vision.ImageFilter(filter), Antialias: n.Flag("antialias", true)})
}

func cropAndResize(n *node) []graph.Port {
	return n.As(vision.CropAndResize{Nearest: n.Choice("method", "bilinear", "nearest") == "nearest", Extrapolation: n.Float("extrapolation_value", 0)})
}
