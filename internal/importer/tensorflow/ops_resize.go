package tensorflow

import (
	"slices"
	"strings"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/tensor"
)

func init() {
	register(table{
		"ResizeNearestNeighbor":     resize(ops.InterpolateNearest),
		"ResizeNearestNeighborGrad": nearestGradient,
		"ResizeBilinear":            resize(ops.InterpolateLinear),
		"ResizeBilinearGrad":        resizeGradient(ops.InterpolateLinear),
		"ResizeBicubic":             resize(ops.InterpolateCubic),
		"ResizeBicubicGrad":         resizeGradient(ops.InterpolateCubic),
		"ResizeArea":                resize(ops.InterpolateArea),
		"ScaleAndTranslate":         scaleAndTranslate,
		"CropAndResize":             cropAndResize,
	})
}

func (n *node) resizeOp(mode ops.Interpolation) ops.Resize {
	o := ops.Resize{Axes: []int{1, 2}, Mode: mode, Coordinates: ops.Asymmetric, Nearest: ops.NearestFloor, ByStep: true}
	corners, halves := n.Flag("align_corners", false), mode != ops.InterpolateArea && n.Flag("half_pixel_centers", false)
	switch {
	case corners && halves:
		n.Fail("align_corners and half_pixel_centers cannot both be true")
	case corners:
		o.Coordinates, o.Nearest = ops.AlignCorners, ops.NearestHalfUp
	case halves && mode == ops.InterpolateNearest:
		o.Coordinates = ops.HalfPixelUnshifted
	case halves:
		o.Coordinates = ops.HalfPixel
	}
	if mode == ops.InterpolateCubic {
		if o.CubicA, o.CubicSteps = -0.75, 1024; halves {
			o.CubicA, o.ExcludeOutside = -0.5, true
		}
	}
	return o
}

func resize(mode ops.Interpolation) mapping {
	return func(n *node) []graph.Port {
		x := n.In(0)
		if mode != ops.InterpolateNearest && n.dtype("T", tensor.Unknown) != tensor.Float32 {
			x = n.Add(ops.Cast{To: tensor.Float32}, x)
		}
		return n.Emit(n.resizeOp(mode), x, n.In(1))
	}
}

func nearestGradient(n *node) []graph.Port {
	return n.As(ops.ResizeGradient{Resize: n.resizeOp(ops.InterpolateNearest)})
}

func resizeGradient(mode ops.Interpolation) mapping {
	return func(n *node) []graph.Port {
		sizes := n.Add(ops.Gather{}, n.Add(ops.Shape{}, n.In(1)), n.Ints(1, 2))
		return n.Emit(ops.CastLike{}, n.Add(ops.ResizeGradient{Resize: n.resizeOp(mode)}, n.In(0), sizes), n.In(1))
	}
}

func scaleAndTranslate(n *node) []graph.Port {
	name := strings.ToLower(n.Text("kernel_type", "lanczos3"))
	filter := slices.Index([]string{
		ops.FilterBox: "box", ops.FilterTriangle: "triangle", ops.FilterGaussian: "gaussian",
		ops.FilterKeys: "keyscubic", ops.FilterMitchell: "mitchellcubic",
		ops.FilterLanczos1: "lanczos1", ops.FilterLanczos3: "lanczos3", ops.FilterLanczos5: "lanczos5",
	}, name)
	if filter < 0 {
		return n.Fail("kernel_type %q is not supported", name)
	}
	return n.As(ops.ScaleAndTranslate{Filter: ops.ImageFilter(filter), Antialias: n.Flag("antialias", true)})
}

func cropAndResize(n *node) []graph.Port {
	return n.As(ops.CropAndResize{Nearest: n.Choice("method", "bilinear", "nearest") == "nearest", Extrapolation: n.Float("extrapolation_value", 0)})
}
