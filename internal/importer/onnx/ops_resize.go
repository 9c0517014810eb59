package onnx

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/ops"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func init() { register(table{"Resize": resize, "Upsample": upsample}) }

// interpolations has the names of every op and opset.
var interpolations = map[string]ops.Interpolation{
	"nearest": ops.InterpolateNearest, "linear": ops.InterpolateLinear, "bilinear": ops.InterpolateLinear,
	"cubic": ops.InterpolateCubic, "bicubic": ops.InterpolateCubic,
}

func resize(n *node) []graph.Port {
	if n.opset < 11 {
		return upsample(n)
	}
	o := ops.Resize{
		Axes: n.Integers("axes"),
		Mode: importer.Named(n.Node, "mode", "nearest", interpolations),
		Coordinates: importer.Named(n.Node, "coordinate_transformation_mode", "half_pixel", map[string]ops.Coordinates{
			"half_pixel": ops.HalfPixel, "half_pixel_symmetric": ops.HalfPixelSymmetric, "pytorch_half_pixel": ops.HalfPixelOrFirst,
			"tf_half_pixel_for_nn": ops.HalfPixelUnshifted, "align_corners": ops.AlignCorners, "asymmetric": ops.Asymmetric,
			"tf_crop_and_resize": ops.WithinRegion,
		}),
		Nearest: importer.Named(n.Node, "nearest_mode", "round_prefer_floor", map[string]ops.NearestRule{
			"round_prefer_floor": ops.NearestHalfDown, "round_prefer_ceil": ops.NearestHalfUp, "floor": ops.NearestFloor, "ceil": ops.NearestCeil,
		}),
		Aspect: importer.Named(n.Node, "keep_aspect_ratio_policy", "stretch", map[string]ops.AspectRule{
			"stretch": ops.AspectStretch, "not_larger": ops.AspectNotLarger, "not_smaller": ops.AspectNotSmaller,
		}),
		Antialias:      n.Flag("antialias", false),
		ExcludeOutside: n.Flag("exclude_outside", false),
		CubicA:         n.Float("cubic_coeff_a", -0.75),
		Extrapolation:  n.Float("extrapolation_value", 0),
	}
	inputs := []graph.Port{n.In(0), n.Optional(3), n.Optional(2)}
	if o.Coordinates == ops.WithinRegion {
		inputs = append(inputs, n.In(1))
	}
	return n.Emit(o, inputs...)
}

// upsample is also the first form of Resize.
func upsample(n *node) []graph.Port {
	o := ops.Resize{Mode: importer.Named(n.Node, "mode", "nearest", interpolations), Coordinates: ops.Asymmetric, Nearest: ops.NearestCeilIfShrinking}
	if o.Mode == ops.InterpolateCubic {
		return n.Fail("cubic interpolation needs Resize of opset 11 or later")
	}
	scales, given := n.floatsOrInput("scales", 9, 1)
	if !given && n.opset < 7 {
		n.Require("height_scale", "width_scale")
		scales = n.Const(tensor.Vector(1, 1, n.Float("height_scale", 1), n.Float("width_scale", 1)))
	} else if !given {
		return n.Fail("the scales are missing")
	}
	return n.Emit(o, n.In(0), n.Const(op.Absent), scales)
}
