package onnx

import (
	"slices"

	"github.com/gerun/gerun/graph"
	"github.com/gerun/gerun/internal/importer"
	"github.com/gerun/gerun/internal/ops/vision"
)

func init() {
	register(table{
		"GridSample": gridSample,
		"RoiAlign":   roiAlign,
		"MaxRoiPool": maxRoiPool,
		"DeformConv": deformConv,
		"AffineGrid": func(n *node) []graph.Port {
			return n.As(vision.AffineGrid{AlignCorners: n.Flag("align_corners", false)})
		},
		"NonMaxSuppression": func(n *node) []graph.Port {
			return n.As(vision.ClassSuppression{Centered: n.Flag("center_point_box", false)})
		},
	})
	registerIn(domainMicrosoft, table{"GridSample": gridSample})
}

func gridSample(n *node) []graph.Port {
	return []graph.Port{n.onImage(vision.GridSample{
		Mode: importer.Named(n.Node, "mode", "linear", interpolations),
		Padding: importer.Named(n.Node, "padding_mode", "zeros", map[string]vision.SamplePadding{
			"zeros": vision.SampleZeros, "border": vision.SampleBorder, "reflection": vision.SampleReflection,
		}),
		AlignCorners: n.Flag("align_corners", false),
	}, n.In(1))}
}

func roiAlign(n *node) []graph.Port {
	coordinates := "half_pixel"
	if n.opset < 16 {
		coordinates = "output_half_pixel"
	}
	return []graph.Port{n.onImage(vision.RoiAlign{
		Height: n.Integer("output_height", 1), Width: n.Integer("output_width", 1),
		Scale: n.Float("spatial_scale", 1), Samples: n.Integer("sampling_ratio", 0), Max: n.Choice("mode", "avg", "max") == "max",
		HalfPixel: importer.Named(n.Node, "coordinate_transformation_mode", coordinates, map[string]bool{"half_pixel": true, "output_half_pixel": false}),
	}, n.In(1), n.In(2))}
}

func deformConv(n *node) []graph.Port {
	others := []graph.Port{n.convFilter(n.In(1)), n.ChannelsLast(n.In(2)), n.Optional(3)}
	if n.Has(4) {
		others = append(others, n.ChannelsLast(n.In(4)))
	}
	return []graph.Port{n.onImage(vision.DeformConv{Window: n.convWindow(), Groups: n.convGroups(), OffsetGroups: n.Integer("offset_group", 1)}, others...)}
}

func maxRoiPool(n *node) []graph.Port {
	shape := n.Integers("pooled_shape")
	if len(shape) != 2 || slices.Min(shape) < 1 {
		return n.Fail("pooled_shape is %v, not a height and a width", shape)
	}
	return []graph.Port{n.onImage(vision.RoiPool{Height: shape[0], Width: shape[1], Scale: n.Float("spatial_scale", 1)}, n.In(1))}
}
