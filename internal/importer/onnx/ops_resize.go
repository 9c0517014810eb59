package onnx

import (
	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/ops/vision"
	"github.com/gerun/gerun/op"
	"github.com/gerun/gerun/tensor"
)

func init() { register(table{"Resize": resize, "Upsample": upsample}) }

// interpolations has the names of every op and opset.
var interpolations = map[string]vision.Interpolation{
	"nearest": vision.InterpolateNearest, "linear": vision.InterpolateLinear, "bilinear": vision.InterpolateLinear,
	"cubic": vision.InterpolateCubic, "bicubic": vision.InterpolateCubic,
}

func resize(n *node) []graph.Port {
	if n.opset < 11 {
		return upsample(n)
	}
	o := vision.Resize{
		Axes: n.Integers("axes"),
		Mode: importer.Named(n.Node, "mode", "nearest", interpolations),
		Coordinates: importer.Named(n.Node, "coordinate_transformation_mode", "half_pixel", map[string]vision.Coordinates{
			"half_pixel": vision.HalfPixel, "half_pixel_symmetric": vision.HalfPixelSymmetric, "pytorch_half_pixel": vision.HalfPixelOrFirst,
			"tf_half_pixel_for_nn": vision.HalfPixelUnshifted, "align_corners": vision.AlignCorners, "asymmetric": vision.Asymmetric,
			"tf_crop_and_resize": vision.WithinRegion,
		}),
		Nearest: importer.Named(n.Node, "nearest_mode", "round_prefer_floor", map[string]vision.NearestRule{
			"round_prefer_floor": vision.NearestHalfDown, "round_prefer_ceil": vision.NearestHalfUp, "floor": vision.NearestFloor, "ceil": vision.NearestCeil,
		}),
		Aspect: importer.Named(n.Node, "keep_aspect_ratio_policy", "stretch", map[string]vision.AspectRule{
			"stretch": vision.AspectStretch, "not_larger": vision.AspectNotLarger, "not_smaller": vision.AspectNotSmaller,
		}),
		Antialias:      n.Flag("antialias", false),
		ExcludeOutside: n.Flag("exclude_outside", false),
		CubicA:         n.Float("cubic_coeff_a", -0.75),
		Extrapolation:  n.Float("extrapolation_value", 0),
	}
	inputs := []graph.Port{n.In(0), n.Optional(3), n.Optional(2)}
	if o.Coordinates == vision.WithinRegion {
		inputs = append(inputs, n.In(1))
	}
	return n.Emit(o, inputs...)
}

// upsample is also the first form of Resize.
func upsample(n *node) []graph.Port {
	o := vision.Resize{Mode: importer.Named(n.Node, "mode", "nearest", interpolations), Coordinates: vision.Asymmetric, Nearest: vision.NearestCeilIfShrinking}
	if o.Mode == vision.InterpolateCubic {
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
