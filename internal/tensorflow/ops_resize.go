package tensorflow

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/tensor"
)

func init() {
	register(table{
		"ResizeNearestNeighbor": resize(ops.InterpolateNearest),
		"ResizeBilinear":        resize(ops.InterpolateLinear),
		"ResizeBicubic":         resize(ops.InterpolateCubic),
		"ResizeArea":            resize(ops.InterpolateArea),
		"CropAndResize":         cropAndResize,
	})
}

func resize(mode ops.Interpolation) mapping {
	return func(n *node) []graph.Port {
		o := ops.Resize{Axes: []int{1, 2}, Mode: mode, Coordinates: ops.Asymmetric, Nearest: ops.NearestFloor, ByStep: true}
		corners, halves := n.flag("align_corners", false), mode != ops.InterpolateArea && n.flag("half_pixel_centers", false)
		switch {
		case corners && halves:
			return n.Fail("align_corners and half_pixel_centers cannot both be true")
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
		x := n.In(0)
		if mode != ops.InterpolateNearest && n.dtype("T", tensor.Unknown) != tensor.Float32 {
			x = n.Add(ops.Cast{To: tensor.Float32}, x)
		}
		return n.Emit(o, x, n.In(1))
	}
}

func cropAndResize(n *node) []graph.Port {
	return n.as(ops.CropAndResize{Nearest: n.choice("method", "bilinear", "nearest") == "nearest", Extrapolation: n.float("extrapolation_value", 0)})
}
